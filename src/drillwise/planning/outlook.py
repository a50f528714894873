"""What the next test holds if training goes on as usual, and who is most at risk."""

import datetime
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from drillwise.forecasting.forecasts import Forecasts
from drillwise.planning.coming import ComingTest
from drillwise.planning.prospects import N_DRAWS, Chances, Prospects
from drillwise.planning.similar import among_similar
from drillwise.records import Records
from drillwise.workers import spread


@dataclass(frozen=True)
class Outlook:
    """Scores are in each subject's unit. What is unknown is null, never NaN."""

    date: datetime.date | None
    """Of the next test; None where the results have no dates."""
    rows: pl.DataFrame
    """A row for each trainee and subject that applies to them, in the roster's order.

    trainee, subject, date, predicted, low, high, no_history and the REASONS: as in `Forecasts`
    higher_is_better
    trainable   false for a body measurement that the standard scores
    last        their latest result
    similar     the mean forecast for trainees of the same sex, age and category
    standing    the forecast's lead over `similar`, in standard deviations; negative is behind
    pass_mark, must_pass
    margin      the forecast's lead over the pass mark; negative is on the failing side
    p_pass      the chance of meeting the pass mark
    """
    trainees: pl.DataFrame
    """A row for each trainee, in the roster's order.

    trainee
    rank        1 for the most at risk: by `p_pass`, and those without one by `standing`
    p_pass      the chance of passing overall; null without a standard that can judge them
    total       the expected total; null unless the standard gives points
    standing    their subjects' standings in one figure, in which the weakest count most
    subject     the subject that most endangers them
    """
    prospects: Prospects
    """The same rows as plain arrays."""

    @property
    def forecasts(self) -> Forecasts:
        return Forecasts(self.rows, self.prospects.distribution)

    @property
    def has_standard(self) -> bool:
        return self.trainees["p_pass"].count() > 0

    def risk_list(self, places: int | None = None) -> pl.DataFrame:
        """The first `places` trainees by rank, each with the columns of `rows` for their
        `subject`. Its chance and standing are `subject_p_pass` and `subject_standing`."""
        rows = self.rows.rename({name: f"subject_{name}" for name in ("p_pass", "standing")})
        listed = self.trainees.sort("rank").slice(0, places)
        return listed.join(rows, on=["trainee", "subject"], maintain_order="left")


def look_ahead(records: Records, test: ComingTest, forecasts: Forecasts, seed: int = 0) -> Outlook:
    """`forecasts` answers `test.queries`."""
    forecasts = replace(forecasts, table=forecasts.table.with_columns(test.rows["date"]))
    similar = among_similar(records, forecasts)
    sign = np.where(test.rows["higher_is_better"], 1.0, -1.0)
    predicted, sd = forecasts.table["predicted"].to_numpy(), similar["sd"].to_numpy()
    standing = sign * (predicted - similar["similar"].to_numpy()) / sd
    starts = np.append(test.rows["trainee"].is_first_distinct().arg_true(), test.rows.height)
    prospects = Prospects(
        starts.astype(np.intp),
        forecasts.distribution,
        test.scorer,
        sign,
        standing,
        sd,
        test.has_points,
        seed,
    )
    chances = all_chances(prospects)
    marks = test.scorer.pass_marks if test.scorer else np.full(len(sign), np.nan)
    rows = forecasts.table.with_columns(
        *test.rows.select("higher_is_better", "trainable"),
        last=_last_results(records, test.rows),
        similar=similar["similar"],
        standing=standing,
        pass_mark=marks,
        must_pass=test.scorer.must_pass if test.scorer else False,
        margin=sign * (predicted - marks),
        p_pass=chances.subject,
    ).fill_nan(None)
    return Outlook(test.date, rows, _ranked(rows, chances), prospects)


def all_chances(prospects: Prospects) -> Chances:
    """Everyone's chances, shard by shard."""
    shards = list(prospects.shards(N_DRAWS // 2))
    whole = Chances(np.empty(len(prospects.sign)), *np.empty((2, prospects.n_trainees)))
    answers = spread(Prospects.chances, map(prospects.take, shards))
    for shard, part in zip(shards, answers, strict=True):
        whole.subject[prospects.rows_of(shard)] = part.subject
        whole.overall[shard], whole.total[shard] = part.overall, part.total
    return whole


def _last_results(records: Records, rows: pl.DataFrame) -> pl.Series:
    keys = ["trainee", "subject"]
    results = records.usable.select(*keys, "score", "_round_order", "date")
    latest = results.sort("_round_order", "date", maintain_order=True).unique(keys, keep="last")
    return rows.join(latest, on=keys, how="left", maintain_order="left")["score"]


def _ranked(rows: pl.DataFrame, chances: Chances) -> pl.DataFrame:
    # A likely failure in a must-pass subject decides the test; other subjects only cost points.
    risk = 1 - pl.col("p_pass")
    danger = pl.when("must_pass").then(risk).otherwise(risk / 4)
    by_danger = rows.select("trainee", "subject", "standing", danger=danger).sort(
        -pl.col("danger").round(4), "standing", nulls_last=True, maintain_order=True
    )
    worst = by_danger.unique("trainee", keep="first").select("trainee", "subject")
    soft_minimum = -(-pl.col("standing")).exp().mean().log()
    people = rows.group_by("trainee", maintain_order=True).agg(
        standing=soft_minimum, failures=risk.sum()
    )
    people = people.with_columns(p_pass=chances.overall, total=chances.total).fill_nan(None)
    # Among those with next to no chance, whoever will fail more subjects comes first.
    keys = pl.col("p_pass").clip(0.01), "total", -pl.col("failures"), "standing"
    order = pl.arg_sort_by(keys, nulls_last=True, maintain_order=True)
    return people.join(worst, on="trainee", maintain_order="left").select(
        "trainee", (order.arg_sort() + 1).alias("rank"), "p_pass", "total", "standing", "subject"
    )
