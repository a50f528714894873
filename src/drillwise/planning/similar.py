"""How a forecast stands against those of trainees of the same sex, age and category."""

import polars as pl

from drillwise.forecasting.forecasts import Forecasts
from drillwise.records import Records, values_on_day

PULL = 5
"""A group's figure is pulled towards the wider group's with the weight of this many trainees."""


def among_similar(records: Records, forecasts: Forecasts) -> pl.DataFrame:
    """For each forecast, what is `similar` trainees' mean and the `sd` of their results."""
    people = forecasts.table.select("trainee", "date").unique("trainee")
    age = values_on_day(records, people)["age"]
    # Bands widen with age: one year at 8, two at 20, five at 50.
    people = people.select("trainee", age_band=(age.floor().log1p() * 10).floor()).join(
        records.trainees.select("trainee", "sex", "category"), on="trainee"
    )
    rows = forecasts.table.select("trainee", "subject", "predicted").join(
        people, on="trainee", how="left", maintain_order="left"
    )
    shape = forecasts.distribution
    doubt = pl.Series((shape.quantile(0.84) - shape.quantile(0.16)) / 2)
    keys = ["subject", "sex", "age_band", "category"]
    similar = _narrowed(rows, rows["predicted"], keys)
    variance = _narrowed(rows, (rows["predicted"] - similar) ** 2 + doubt**2, keys[:2])
    return pl.DataFrame({"similar": similar, "sd": variance.sqrt().clip(1e-6)})


def _narrowed(rows: pl.DataFrame, values: pl.Series, keys: list[str]) -> pl.Series:
    """The mean of `values` in ever smaller groups, each of which corrects the one before."""
    value, mean = pl.col("value"), pl.col("mean")
    rows = rows.with_columns(value=values).with_columns(mean=value.mean().over(keys[0]))
    for depth in range(2, len(keys) + 1):
        correction = (value - mean).sum() / (pl.len() + PULL)
        rows = rows.with_columns(mean + correction.over(keys[:depth]))
    return rows["mean"]
