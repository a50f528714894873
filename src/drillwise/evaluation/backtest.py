"""A model's forecasts of held-out results, beside two rules that need no model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from drillwise.evaluation import metrics
from drillwise.evaluation.splits import Split, SplitName, known_beforehand
from drillwise.forecasting.model import Model, fit_each
from drillwise.forecasting.options import Options
from drillwise.forecasting.timeline import timed, timed_queries
from drillwise.records import Records

_FEWEST_FOR_SD = 10


@dataclass(frozen=True)
class Backtest:
    split: SplitName
    rows: pl.DataFrame
    """trainee, subject, date, round, score, predicted, low, high, last, mean, sd, has_last."""

    @property
    def subjects(self) -> pl.DataFrame:
        """See `metrics.by_subject`."""
        return metrics.by_subject(self.rows)

    @property
    def overall(self) -> dict[str, float]:
        """The same figures over all subjects, in their standard deviations."""
        return metrics.overall(self.rows).drop("subject").row(0, named=True)


def trained(trials: Sequence[tuple[Split, Options]]) -> Iterator[Model]:
    """A model for each split's task, side by side where there is a cluster."""
    return fit_each(
        (split.known, options.model_copy(update={"task": split.task})) for split, options in trials
    )


def backtests(splits: Sequence[Split], options: Options) -> Iterator[Backtest]:
    """Asked as `plan` asks: with nothing that is known only on the day."""
    options = options.model_copy(update={"conditions": False})
    for split, model in zip(splits, trained([(it, options) for it in splits]), strict=True):
        yield Backtest(split.name, compared(model, split.known, split.held_out))


def compared(model: Model, known: Records, results: pl.DataFrame) -> pl.DataFrame:
    """The rows of a `Backtest`. Without an earlier result, `last` is the subject's mean."""
    queries = results if model.options.conditions else known_beforehand(results)
    forecasts = model.forecast(known, queries, joint=False).table
    rows = results.select("trainee", "subject", "date", "round", "score").with_columns(
        *forecasts.select("predicted", "low", "high"), last=last_results(known, queries)
    )
    # For a subject with few results or none, the model's scales borrow from similar subjects.
    sd = pl.when(pl.len() >= _FEWEST_FOR_SD, pl.std("score") > 0).then(pl.std("score"))
    subjects = known.usable.group_by("subject").agg(mean=pl.mean("score"), sd=sd)
    scales = model.layout.scales.select("subject", "centre", "scale")
    subjects = scales.join(subjects, on="subject", how="left").select(
        "subject", mean=pl.coalesce("mean", "centre"), sd=pl.coalesce("sd", pl.col("scale").abs())
    )
    return rows.join(subjects, on="subject", maintain_order="left").with_columns(
        last=pl.coalesce("last", "mean"), has_last=pl.col("last").is_not_null()
    )


def last_results(known: Records, queries: pl.DataFrame) -> pl.Series:
    """Each query's latest earlier score in the same subject, or null."""
    known, keys = timed(known), ["trainee", "subject"]
    earlier = known.usable.select(*keys, "_time", "score").sort("_time", maintain_order=True)
    asked = timed_queries(known, queries).select(*keys, "_time").with_row_index().sort("_time")
    found = asked.join_asof(
        earlier, on="_time", by=keys, allow_exact_matches=False, check_sortedness=False
    )
    return found.sort("index")["score"]
