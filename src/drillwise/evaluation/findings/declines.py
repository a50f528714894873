"""Whose latest test fell short of its forecast by more than noise."""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from drillwise.evaluation.backtest import last_results
from drillwise.evaluation.findings.direction import with_sign
from drillwise.evaluation.splits import known_beforehand
from drillwise.forecasting.model import Model
from drillwise.records import Records

FALSE_FLAG_RATE = 0.005
_FEWEST_TO_RESCALE = 50
_GONE_AFTER = timedelta(days=365)
_FLAGGED = pl.Schema(
    {
        "trainee": pl.String(),
        "round": pl.String(),
        "date": pl.Datetime("us"),
        "n_results": pl.UInt32(),
        "n_below": pl.UInt32(),
        "chance": pl.Float64(),
        "subject": pl.String(),
        **dict.fromkeys(("score", "predicted", "low", "high", "last"), pl.Float64()),
    }
)


@dataclass(frozen=True)
class Declines:
    flagged: pl.DataFrame
    """A row for each trainee who fell, least likely by chance first.

    trainee, round, date: their latest test.
    n_results, n_below: its results, and those worse than their 90% interval.
    chance: of so bad a test, had nothing changed.
    subject, score, predicted, low, high, last: their most surprising result, its forecast, and
        their result before it (null if there was none).
    """
    n_checked: int
    """Trainees tested in the data's last year, with an earlier test to be compared with."""
    rate: float
    """At most this share of unchanged trainees is flagged, on average."""

    @property
    def n_by_chance(self) -> float:
        return self.rate * self.n_checked


def declines(records: Records, model: Model, rate: float = FALSE_FLAG_RATE) -> Declines:
    """Compare each trainee's latest round with a forecast from their earlier ones.

    `model` may have been trained on all of `records`: it then knows of hard days and harsh
    examiners, so a fall that everyone shared is not held against one trainee.
    """
    order = pl.col("_round_order")
    spans = records.usable.group_by("trainee").agg(
        _first=order.min(), _last=order.max(), _seen=pl.max("date")
    )
    gone = pl.col("_seen") < pl.max("_seen") - _GONE_AFTER
    spans = spans.filter(pl.col("_first") < pl.col("_last"), ~gone.fill_null(False))
    rows = records.results.join(spans, on="trainee", maintain_order="left")
    known = replace(records, results=rows.filter(order < pl.col("_last")))
    latest = replace(records, results=rows.filter(order == pl.col("_last"))).usable
    latest = latest.sort("date", maintain_order=True)
    latest = latest.unique(["trainee", "subject"], keep="last", maintain_order=True)
    latest = with_sign(latest, records)
    if latest.is_empty():
        return Declines(_FLAGGED.to_frame(), 0, rate)

    tests = _tests(_surprises(model, known, latest))
    # Half of the rate goes to a fall across the board, and half to a collapse in one subject.
    n = pl.col("n_results")
    either = 2 * pl.min_horizontal("across", n * pl.col("as_bad"))
    tests = tests.with_columns(chance=pl.when(n > 1).then(either).otherwise("as_bad"))
    flagged = tests.filter(pl.col("chance") < rate).sort("chance", "trainee")
    return Declines(flagged.select(*_FLAGGED).cast(_FLAGGED), tests.height, rate)


def _surprises(model: Model, known: Records, latest: pl.DataFrame) -> pl.DataFrame:
    """Each result's normal score `z` under its forecast, and its `loadings`; higher is better."""
    queries = known_beforehand(latest)
    forecasts = model.forecast(known, queries)
    scores, sign = latest["score"].to_numpy(), latest["_sign"].to_numpy()
    as_good, as_bad = (
        forecasts.distribution.chance_of_meeting(scores, upwards)
        for upwards in (sign > 0, sign < 0)
    )
    # Counts and capped marks tie, so a result stands in the middle of its equals.
    z = ndtri(np.clip((as_bad + 1 - as_good) / 2, 1e-6, 1 - 1e-6))
    loadings = forecasts.distribution.loadings * sign[:, None]
    return latest.select("trainee", "round", "date", "subject", "score", "_sign").with_columns(
        *forecasts.table.select("predicted", "low", "high"),
        *(pl.Series(f"loading_{k}", column) for k, column in enumerate(loadings.T)),
        last=last_results(known, queries),
        z=z,
        as_bad=np.maximum(as_bad, 1e-6),
    )


def _tests(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each trainee, with their worst result and the chance `across` all results."""
    loadings, score = pl.col("^loading_.*$"), pl.col("score")
    below = pl.when(pl.col("_sign") > 0).then(score < pl.col("low"))
    tests = (
        rows.sort("z")
        .group_by("trainee")
        .agg(
            pl.first("round", "date", "subject", "score", "predicted", "low", "high", "last"),
            loadings.sum() ** 2 - (loadings**2).sum(),
            pl.first("as_bad"),
            pl.sum("z"),
            n_results=pl.len(),
            n_below=below.otherwise(score > pl.col("high")).sum(),
        )
    )
    variance = pl.col("n_results") + pl.sum_horizontal(loadings, 0).clip(0)
    z = tests.select(pl.col("z") / variance.sqrt()).to_series().to_numpy()
    if len(z) >= _FEWEST_TO_RESCALE:
        # Most trainees have not changed, so the middle of them shows what noise really is.
        low, middle, high = np.quantile(z, ndtr([-1, 0, 1]))
        z = (z - min(middle, 0)) / max((high - low) / 2, 1)
    return tests.with_columns(across=ndtr(z))
