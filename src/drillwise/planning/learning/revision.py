"""Forecasts revised by the training log, which the model does not see.

A result that a burst of training lifted will fade, and one that had none will not. The log's
regression knows that, and the model knows other things, so past results decide how far to move
from the model's forecast towards the regression's.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from drillwise.forecasting.forecasts import Forecasts
from drillwise.planning.learning.study import Study

MOST_CHECKED = 12_000
CAUTION = 10
"""Added to the evidence for staying with the model, in squared standard deviations."""


def revised(
    forecasts: Forecasts, study: Study, forecast: Callable[[pl.DataFrame], Forecasts]
) -> Forecasts:
    """`forecast` is the model's answer to queries, each from the results before its date."""
    if study.past.is_empty():
        return forecasts
    past = study.past.sort("order", "trainee", "subject").tail(MOST_CHECKED)
    past = _beside(past, forecast(past.select("trainee", "subject", "date")))
    missed = pl.col("level") - pl.col("model")
    missed -= missed.mean().over("subject", "order")
    gap = pl.col("gap")
    trust = past.select((missed * gap).sum() / ((gap**2).sum() + CAUTION)).item()
    coming = _beside(study.coming.with_columns(order=0), forecasts)
    gained = np.clip(trust, 0, 1) * gap.fill_null(0) * pl.col("sd") - pl.col("cut")
    change = coming.select(gained * pl.col("sign"))

    distribution = forecasts.distribution.shifted(change.to_numpy()[:, 0])
    bounds = pl.lit(distribution.floor), pl.lit(distribution.ceiling)
    predicted = (pl.col("predicted") + change.to_series()).clip(*bounds)
    table = forecasts.table.with_columns(
        predicted=predicted,
        low=pl.min_horizontal(predicted, pl.lit(distribution.quantile(0.05))),
        high=pl.max_horizontal(predicted, pl.lit(distribution.quantile(0.95))),
        other=pl.col("other") + predicted - pl.col("predicted"),
    )
    return replace(forecasts, table=table, distribution=distribution)


def _beside(rows: pl.DataFrame, forecasts: Forecasts) -> pl.DataFrame:
    """With the `model`'s level, and the `gap` from it to the regression's. Each round's mean
    stays the model's."""
    model = pl.lit(forecasts.table["predicted"]) * pl.col("sign") / pl.col("sd")
    gap = pl.col("expected") - pl.col("model")
    return rows.with_columns(model=model).with_columns(
        gap=gap - gap.mean().over("subject", "order")
    )
