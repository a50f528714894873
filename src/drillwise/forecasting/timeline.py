"""When each result and query is, in days, whether or not it has a date."""

import datetime
from dataclasses import replace

import polars as pl

from drillwise.records import Records
from drillwise.records.tables import DATE

QUARTER = datetime.timedelta(days=91)
"""Rounds without dates are taken to be a quarter apart, and before any dated one."""

_days = pl.col("date").dt.epoch("s") / 86_400


def timed(records: Records) -> Records:
    """With a `_time` for each result."""
    results, order = records.results, pl.col("_round_order")
    time = _days
    if results["date"].has_nulls():
        last_undated = order.filter(pl.col("date").is_null()).max()
        start = (_days.min().floor() - (last_undated + 1) * QUARTER.days).fill_null(0)
        time = pl.coalesce(_days, _days.median().over("round"), start + order * QUARTER.days)
    return replace(records, results=results.with_columns(_time=time))


def usual_gap(records: Records) -> datetime.timedelta:
    """The time between a trainee's tests; a quarter if nobody has had two."""
    tests = records.results.group_by("trainee", "_round_order").agg(pl.col("date").min())
    tests = tests.drop_nulls().sort("trainee", "date")
    days = tests["date"].diff().dt.total_days().filter(~tests["trainee"].is_first_distinct())
    # Below the median, since a missed test makes a gap too long and nothing makes one too short.
    gap = days.filter(days > 0).quantile(0.4)
    return datetime.timedelta(days=gap) if gap else QUARTER


def next_test_date(records: Records, planned: datetime.date | None = None) -> datetime.date | None:
    """The `planned` date until there are results from that day or later, and otherwise the usual
    gap after the last result. None where nothing has a date."""
    last = records.last_test
    if last is None or (planned and planned > last):
        return planned
    return last + usual_gap(records)


def timed_queries(
    records: Records, queries: pl.DataFrame, planned: datetime.date | None = None
) -> pl.DataFrame:
    """With a `_time`: by date, else by a round that was held, else that of the next test."""
    blanks = {"date": pl.lit(None, DATE), "round": pl.lit(None, pl.String)}
    queries = queries.with_columns(**{k: v for k, v in blanks.items() if k not in queries})
    queries = queries.with_columns(pl.col("date").cast(DATE), pl.col("round").cast(pl.String))
    results = records.results
    dated = results["date"].count() > 0 or results.is_empty()
    if dated and not queries["date"].has_nulls():
        return queries.with_columns(_time=_days)
    rounds = results.group_by("round").agg(pl.median("_time"))
    by_round = pl.col("round").replace_strict(rounds["round"], rounds["_time"], default=None)
    coming = pl.lit(next_test_date(records, planned), DATE)
    queries = queries.with_columns(
        date=pl.coalesce("date", pl.when(by_round.is_null()).then(coming))
    )
    after_the_last = results.select(pl.max("_time").fill_null(0)).item() + QUARTER.days
    choices = [*([_days] if dated else []), by_round, after_the_last]
    return queries.with_columns(_time=pl.coalesce(choices).cast(pl.Float64))
