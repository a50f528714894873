"""A trainee's age, study year, body, unit and job as they were on a day."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from drillwise.language import later
from drillwise.records.problems import Fault, gathered
from drillwise.records.roster.calendar import (
    GONE,
    academic_year,
    dated_listings,
    days_of,
    is_real,
    real_dates,
)
from drillwise.records.tables import DATE, MEASURED, Records

ON_THE_DAY = ("age", "study_year", "height_cm", "weight_kg")
LISTED = ("unit", "category", "mos")
"""Words that hold until a later table gives others."""

MOVED = Fault(
    later("A sheet of results puts a trainee in another unit than the undated roster does."),
    later("The sheet is taken to be the newer. If the roster is, put its date in its file name."),
)


def values_on_day(records: Records, rows: pl.DataFrame) -> pl.DataFrame:
    """Age, study year, height and weight for each row of trainee and date, in order.

    A row's own value wins. Otherwise it comes from a birth date or enrolment year, the latest
    table up to that day, or the roster counted back or on from the day that it speaks of. The
    whole part of an age is exact on birthdays.
    """
    own = [name for name in ON_THE_DAY if rows.schema.get(name) == pl.Float64]
    days = rows.select(
        "trainee", *own, *({"round"} & {*rows.columns}), date=real_dates(records, rows)
    )
    # A trainee's results of one test mostly lie together, and have the same values.
    run = days.select(pl.struct(pl.all()).rle_id()).to_series()
    return _values_on(records, days.filter(run.is_first_distinct()), own)[run]


def _values_on(records: Records, days: pl.DataFrame, own: list[str]) -> pl.DataFrame:
    roster = records.trainees
    if roster.schema.get("birth_year") != pl.Float64:
        roster = roster.with_columns(birth_year=pl.lit(None, pl.Float64))
    roster = roster.select("trainee", "birth_date", "birth_year", "enrolment_year", *ON_THE_DAY)
    people = days.select("trainee", "date").join(
        roster, on="trainee", how="left", maintain_order="left"
    )
    day = pl.col("date")
    computed = {
        "age": _age(pl.col("birth_date"), day),
        "study_year": academic_year(day) - pl.col("enrolment_year") + 1,
    }
    values = []
    for name in ON_THE_DAY:
        last = _last_recorded(records, days, name)
        elapsed = _years_between(pl.lit(last["date"]), day, name)
        choices = [
            *([pl.lit(days[name])] if name in own else []),
            pl.when(elapsed.fill_null(0) == 0).then(pl.lit(last["value"])),
            computed.get(name, pl.lit(None)),
            pl.lit(last["value"]) + elapsed,
        ]
        if name in computed and roster[name].count():
            choices.append(pl.lit(_counted_from_roster(records, days, name)))
        elif name not in computed and records.listings[name].count():
            # What a later sheet of results says of the body was not known on the day.
            listed = (
                records.listings.filter("is_roster")
                .drop_nulls(name)
                .unique("trainee", keep="first")
            )
            own_value = pl.col("trainee").replace_strict(
                listed["trainee"], listed[name], default=None
            )
            people = people.with_columns(own_value.alias(name))
        choices.append(pl.col(name))
        if name == "age":
            choices.insert(0, computed["age"])
            choices.append(day.dt.year() + day.dt.ordinal_day() / 366 - pl.col("birth_year") - 0.5)
        values.append(pl.coalesce(choices).cast(pl.Float64).alias(name))
    return people.with_columns(values).select(ON_THE_DAY)


def listed_on_day(records: Records, rows: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Those of LISTED that are named, for each row of trainee and date; `_units` comes with `unit`.

    Each is what the latest table up to that day says, else the first one after it.
    """
    found = rows.select("trainee").join(
        records.trainees, on="trainee", how="left", maintain_order="left"
    )
    listings, columns = dated_listings(records), []
    for name in names:
        own = [name, "_units"] if name == "unit" else [name]
        said = listings.drop_nulls(name)
        if said.select("trainee", name).unique()["trainee"].is_duplicated().any():
            then = _as_of(days_of(records, rows), said.select("trainee", "day", *own))
            known = pl.lit(then[name].is_not_null())
            found = found.with_columns(
                pl.when(known).then(pl.lit(then[it])).otherwise(it).alias(it) for it in own
            )
        columns += own
    return found.select(columns)


def with_latest(records: Records) -> Records:
    """The records with their listings dated, and each trainee as the newest table has them."""
    told = (name for name in (*LISTED, *ON_THE_DAY, "status") if records.listings[name].count())
    if not any(told):
        return records
    listings = dated_listings(records)
    trainees, units = records.trainees, listings.drop_nulls("unit")
    for said, columns in (
        (units, ["unit", "_units"]),
        *((listings.drop_nulls(name), [name]) for name in ("category", "mos")),
        (_statuses_said(records, listings), ["status"]),
    ):
        latest = said.select("trainee", *columns).unique("trainee", keep="last")
        trainees = trainees.update(latest, on="trainee", include_nulls=True)
    on_roster = units.filter("is_roster").unique("trainee", keep="last")
    on_roster = on_roster.filter(~pl.col("is_stated")).select("trainee", listed="unit")
    moved = units.unique("trainee", keep="last", maintain_order=True).join(
        on_roster, on="trainee", maintain_order="left"
    )
    moves = MOVED.in_rows(
        moved.filter(pl.col("unit") != pl.col("listed")),
        pl.format("{}: {} → {}", "trainee", "listed", "unit"),
    )
    problems = gathered([records.problems, moves])
    return replace(records, trainees=trainees, listings=listings, problems=problems)


def _statuses_said(records: Records, listings: pl.DataFrame) -> pl.DataFrame:
    """Whoever has results well after a dated table said that they had gone, has come back."""
    said = listings.drop_nulls("status")
    measured = records.results.select("trainee", "date", "status").filter(status=MEASURED)
    last = measured.group_by("trainee").agg(last=pl.col("date").max().dt.date())
    said = said.join(last, on="trainee", how="left", maintain_order="left")
    is_back = (
        pl.col("is_stated")
        & pl.col("status").is_in(GONE)
        & ((pl.col("last") - pl.col("day")).dt.total_days() > 60)
    )
    said = said.with_columns(status=pl.when(is_back).then(pl.lit("active")).otherwise("status"))
    # What an undated roster says of leaving holds against a sheet of the same round.
    return said.sort("day", "is_roster", maintain_order=True)


def _age(born: pl.Expr, day: pl.Expr) -> pl.Expr:
    def in_years(date: pl.Expr) -> pl.Expr:
        return date.dt.year() * 372 + date.dt.month().cast(pl.Int32) * 31 + date.dt.day()

    days = in_years(day) - in_years(born)
    return days // 372 + days % 372 / 372


def _years_between(then: pl.Expr, day: pl.Expr, name: str) -> pl.Expr:
    """By how much the value has grown."""
    if name == "age":
        return (day - then).dt.total_days() / 365.25
    return academic_year(day) - academic_year(then) if name == "study_year" else pl.lit(0.0)


def _as_of(days: pl.DataFrame, said: pl.DataFrame) -> pl.DataFrame:
    """For each of `days`, the trainee's last row of `said` up to then, else their first."""
    since = pl.when(~pl.col("trainee").is_first_distinct()).then(pl.col("day").cast(pl.Int32))
    said = said.with_columns(since=since.fill_null(-(2**30))).sort("since", maintain_order=True)
    asked = days.select("trainee", since=pl.col("day").cast(pl.Int32).fill_null(2**30))
    asked = asked.with_row_index().sort("since")
    return asked.join_asof(said, on="since", by="trainee", check_sortedness=False).sort("index")


def _counted_from_roster(records: Records, rows: pl.DataFrame, name: str) -> pl.Series:
    """A listed age or study year, moved by the whole years from its listing to each row."""
    said = dated_listings(records).drop_nulls(name)
    said = said.filter(pl.col("is_roster") | ~pl.col("is_roster").any().over("trainee"))
    if name == "study_year":
        said = _no_later_than_the_first_years(records, said)
    days = days_of(records, rows)
    found = _as_of(days, said.select("trainee", "day", "values_day", name))
    then, day = pl.col("values_day"), pl.lit(days["day"])
    years = _years_between(then, day, name)
    # Yearly tests fall a few weeks short of a year apart as often as beyond it.
    whole = pl.when(is_real(then) & is_real(day)).then(years.sign() * (years.abs() + 0.1).floor())
    return found.select((pl.col(name) + whole.fill_null(0)).clip(1)).to_series()


def _no_later_than_the_first_years(records: Records, said: pl.DataFrame) -> pl.DataFrame:
    """An undated roster is of the year in which those whom it calls first-years were first seen."""
    first = records.results.group_by("trainee").agg(first=pl.col("date").min().dt.date())
    said = said.join(first, on="trainee", how="left", maintain_order="left")
    latest = pl.col("first").filter(pl.col("study_year") == 1).median().over("table").cast(pl.Date)
    day = pl.col("values_day")
    return said.with_columns(
        values_day=pl.when("is_stated").then(day).otherwise(pl.min_horizontal(day, latest))
    )


def _last_recorded(records: Records, days: pl.DataFrame, name: str) -> pl.DataFrame:
    """For each row, the latest `value` given with a result or on a dated roster up to that day,
    and its `date`."""
    schema = pl.Schema({"trainee": pl.String(), "date": DATE, "value": pl.Float64()})
    given, results, listings = schema.to_frame(), records.results, records.listings
    is_with_results = results.schema.get(name) == pl.Float64 and results[name].count() > 0
    if listings[name].count():
        # The reader takes a height or weight that never changes away from its results.
        is_on_sheets = name in ("height_cm", "weight_kg") and not is_with_results
        is_dated = pl.when("is_roster").then("is_stated").otherwise(is_on_sheets)
        stated = dated_listings(records).lazy().filter(is_dated, pl.col(name).is_not_null())
        given = stated.select("trainee", date=pl.col("day").cast(DATE), value=name).collect()
    if is_with_results:
        beside = results.select(
            "trainee", "round", "_round_order", date=real_dates(records, results), value=name
        )
        beside = beside.drop_nulls("value").sort("_round_order", maintain_order=True)
        given = pl.concat([given, beside], how="diagonal")
    given = given.drop_nulls("value")
    if given.is_empty():
        return given.select("value", "date").clear(len(days))
    # Undated results come before all days, and an undated row after all results.
    day = pl.col("date").dt.date().cast(pl.Int32).alias("day")
    history = given.with_columns(day.fill_null(-(2**30))).unique(
        ["trainee", "day"], keep="last", maintain_order=True
    )
    asked = days_of(records, days).with_columns(
        pl.when(is_real(pl.col("day"))).then(pl.col("day").cast(pl.Int32)).fill_null(2**30)
    )
    latest = (
        asked.with_row_index()
        .sort("day")
        .join_asof(history.sort("day"), on="day", by="trainee", check_sortedness=False)
        .sort("index")
        .select("value", "date")
    )
    if "round" not in days or "round" not in given:
        return latest
    undated = given.filter(pl.col("date").is_null()).unique(["trainee", "round"], keep="last")
    in_round = days.select("trainee", "round").join(
        undated, on=["trainee", "round"], how="left", maintain_order="left"
    )
    return latest.with_columns(value=pl.coalesce(in_round["value"], "value"))
