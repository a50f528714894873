"""When each result and query is, in days, whether or not it has a date."""

from dataclasses import replace

import polars as pl

from drillwise.records import Records
from drillwise.records.tables import DATE

UNDATED_GAP = 91.0
"""Rounds without dates are taken to be a quarter apart, and before any dated one."""

_days = pl.col("date").dt.epoch("s") / 86_400


def timed(records: Records) -> Records:
    """With a `_time` for each result."""
    results, order = records.results, pl.col("_round_order")
    time = _days
    if results["date"].has_nulls():
        last_undated = order.filter(pl.col("date").is_null()).max()
        start = (_days.min().floor() - (last_undated + 1) * UNDATED_GAP).fill_null(0)
        time = pl.coalesce(_days, _days.median().over("round"), start + order * UNDATED_GAP)
    return replace(records, results=results.with_columns(_time=time))


def timed_queries(records: Records, queries: pl.DataFrame) -> pl.DataFrame:
    """With a `_time`: by date, else by round, else the trainee's usual gap after the last test."""
    blanks = {"date": pl.lit(None, DATE), "round": pl.lit(None, pl.String)}
    queries = queries.with_columns(**{k: v for k, v in blanks.items() if k not in queries})
    queries = queries.with_columns(pl.col("date").cast(DATE), pl.col("round").cast(pl.String))
    results = records.results
    dated = results["date"].count() > 0 or results.is_empty()
    if dated and not queries["date"].has_nulls():
        return queries.with_columns(_time=_days)
    rounds = results.group_by("round").agg(pl.median("_time"))
    by_round = pl.col("round").replace_strict(rounds["round"], rounds["_time"], default=None)
    visits = results.group_by("trainee", "round").agg(pl.min("_time")).sort("trainee", "_time")
    gaps = pl.col("_time").diff().filter(pl.col("trainee") == pl.col("trainee").shift())
    coming = pl.max("_time").fill_null(0) + gaps.median().fill_null(UNDATED_GAP).clip(1)
    choices = [*([_days] if dated else []), by_round, visits.select(coming).item()]
    return queries.with_columns(_time=pl.coalesce(choices).cast(pl.Float64))
