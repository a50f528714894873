"""A day for each round and each list of names, even where the files give none."""

import datetime

import polars as pl

from drillwise.records.roster.units import without_doubtful_units
from drillwise.records.tables import DATE, LISTINGS, Records, conform

FIRST_MONTH_OF_STUDY = 8
"""An intake is often tested in August, before its first term."""
UNDATED_GAP = 91
"""Rounds without any date are taken to be this many days apart, and before all others."""
TURNOVER = 0.05
"""The share of people who come, and who go, that marks a new year's roster."""
GONE = ("suspended", "left", "graduated")

_LONG_AGO = datetime.date(1800, 1, 1)
_TABLE = pl.concat_str("_file", "_sheet", separator="/", ignore_nulls=True).alias("table")


def academic_year(day: pl.Expr) -> pl.Expr:
    """The calendar year in which it starts."""
    return day.dt.year() - (day.dt.month() < FIRST_MONTH_OF_STUDY).cast(pl.Int32)


def is_real(day: pl.Expr) -> pl.Expr:
    """False for the days that only keep undated rounds in order."""
    return day.dt.year() > _LONG_AGO.year + 100


def dated_rounds(records: Records) -> pl.DataFrame:
    """round, _round_order, and its first `day` and `last_day`, earliest first.

    An undated round whose file is named for a year is taken to be in that autumn.
    """
    date = pl.col("date").dt.date()
    rounds = records.results.group_by("_round_order").agg(
        pl.col("round", "_file", "_sheet").first(), day=date.min(), last_day=date.max()
    )
    years = records.listings.select("_file", "_sheet", "year").drop_nulls("year").unique()
    years = years.select(_TABLE, "year").unique("table")
    order = pl.col("_round_order")
    guess = pl.coalesce(
        pl.date("year", 10, 1) + pl.duration(days=order),
        pl.lit(_LONG_AGO) + pl.duration(days=order.clip(0, 400) * UNDATED_GAP),
    )
    rounds = rounds.with_columns(_TABLE).join(years, on="table", how="left")
    days = pl.col("day", "last_day").fill_null(guess)
    return rounds.select("round", "_round_order", days).sort("_round_order")


def days_of(records: Records, rows: pl.DataFrame) -> pl.DataFrame:
    """trainee and `day`: a row's date, else its round's day, else null."""
    day = pl.col("date").cast(pl.Date) if "date" in rows else pl.lit(None, pl.Date)
    if "round" in rows and rows.select(day.has_nulls()).item():
        rounds = dated_rounds(records)
        of_round = pl.col("round").cast(pl.String)
        day = day.fill_null(of_round.replace_strict(rounds["round"], rounds["day"], default=None))
    return rows.select("trainee", day=day)


def real_dates(records: Records, rows: pl.DataFrame) -> pl.Series:
    """Each row's date, else its round's day where that is in a known year."""
    day = pl.col("day")
    return days_of(records, rows).select(date=pl.when(is_real(day)).then(day).cast(DATE))["date"]


def day_after_undated(records: Records) -> datetime.date | None:
    """About when the next round is, where the last two are known only by their years."""
    days = dated_rounds(records).filter(is_real(pl.col("day")))["day"].tail(2).to_list()
    return days[1] + (days[1] - days[0]) if days[1:] else None


def sittings(records: Records) -> pl.DataFrame:
    """A row of `dated_rounds` for each trainee with any result or mark in that round."""
    sat = records.results.select("trainee", "_round_order").unique()
    return sat.join(dated_rounds(records), on="_round_order")


def dated_listings(records: Records) -> pl.DataFrame:
    """The listings, earliest first, with their `table` and the `day` that each speaks of.

    `is_stated` where the table gives its date or year. Otherwise a roster belongs to the last
    round that its people sat in full numbers, or `is_newer` than all rounds. Days and doubtful
    units take whole tables to judge, so call this before keeping only some trainees' rows.
    """
    listings = records.listings
    if "day" in listings.columns:  # the reader has done this
        return listings
    if listings.is_empty():
        known = records.trainees.select(name for name in LISTINGS if name in records.trainees)
        listings = conform(known.with_columns(is_roster=True), LISTINGS)
    listings = listings.with_columns(_TABLE, day=pl.col("date").dt.date())
    sat = sittings(records)
    undated = listings.filter("is_roster", pl.col("day").is_null())
    of_sheets = records.results.group_by("_file", "_sheet").agg(pl.col("_round_order").max())
    of_sheets = of_sheets.join(dated_rounds(records), on="_round_order")
    last_seen = sat.group_by("trainee").agg(last_seen=pl.col("day").max())
    listings = (
        listings.join(_roster_days(undated, sat), on="table", how="left", maintain_order="left")
        .join(of_sheets.select(_TABLE, sheet_day="day"), on="table", how="left")
        .join(last_seen, on="trainee", how="left", maintain_order="left")
    )
    # A roster keeps the age and year of those who have gone as they were at the end, unless it
    # has moved them up with their class.
    roster_day, seen = pl.col("roster_day"), pl.col("last_seen")
    is_frozen = pl.col("status").is_in(GONE) | ((roster_day - seen).dt.total_days() > 500)
    of_class = pl.col("study_year").filter(~is_frozen.fill_null(False))
    is_promoted = (of_class.min() == pl.col("study_year")) & (of_class.max() == of_class.min())
    is_frozen &= ~is_promoted.over("table", "unit").fill_null(False)
    is_stated = pl.col("day").is_not_null() | pl.col("year").is_not_null()
    day = pl.coalesce("day", "roster_day", "sheet_day", seen, pl.lit(_LONG_AGO))
    return (
        listings.with_columns(
            day=day,
            values_day=pl.when(is_frozen & ~is_stated).then(seen.fill_null(day)).otherwise(day),
            is_stated=is_stated,
            is_newer=pl.col("is_roster")
            & (
                pl.col("is_newer").fill_null(False)
                | (day > pl.lit(sat["last_day"].max(), pl.Date)).fill_null(False)
            ),
        )
        .drop("roster_day", "sheet_day", "last_seen")
        .pipe(without_doubtful_units)
        # On one day, a short list amends a long one, and a sheet of results both.
        .sort(
            "day", ~pl.col("is_roster"), -pl.len().over("table").cast(pl.Int64), maintain_order=True
        )
    )


def _roster_days(members: pl.DataFrame, sat: pl.DataFrame) -> pl.DataFrame:
    """table, roster_day, is_newer. A list of all who were ever here has no day."""
    day, year = pl.col("day"), pl.col("year")
    members = members.select("table", "trainee", "year", "status", "study_year")
    tested = members.join(sat, on="trainee", how="semi").group_by("table").agg(n=pl.len())
    turnout = members.join(sat, on="trainee").filter(
        year.is_null() | ~is_real(day) | (day.dt.year() == year) | (academic_year(day) == year)
    )
    turnout = turnout.group_by("table", "day", "last_day").len().join(tested, on="table")
    best = (
        turnout.filter(
            pl.col("len") >= 0.9 * pl.col("len").max().over("table"),
            pl.col("len") * 2 > pl.col("n"),
        )
        .group_by("table")
        .agg(day.max(), pl.col("last_day").max())
    )
    tables = members.group_by("table").agg(year.first()).join(best, on="table", how="left")
    tables = tables.join(tested, on="table", how="left")
    newest = pl.lit(tables["day"].max(), pl.Date)
    is_current = (day == newest).fill_null(False) | pl.col("n").is_null()
    current = members.join(tables.filter(is_current), on="table", how="semi")
    new = current.join(sat.filter(day <= newest), on="trainee", how="anti")
    staying = current.filter(~pl.col("status").is_in(GONE).fill_null(False))
    sitters = sat.filter(day == newest)
    has_turned = (
        new.height > TURNOVER * current.height
        and sitters.join(staying, on="trainee", how="anti").height > TURNOVER * sitters.height
    )
    after = pl.lit(sat["last_day"].max(), pl.Date) + pl.duration(days=1)
    if has_turned and new["study_year"].median() == 1:
        after = pl.max_horizontal(after, pl.date(academic_year(newest) + 1, 9, 1))
    is_newer = is_current & has_turned
    return tables.select(
        "table",
        roster_day=pl.coalesce(pl.when(is_newer).then(after), day, pl.date(year, 9, 1)),
        is_newer=is_newer,
    )
