"""Cells that are well formed and not meant: codes for no result, and mistyped years."""

import datetime

import polars as pl

from drillwise.language import later
from drillwise.records.problems import Fault, describe_result
from drillwise.sheets.extraction.rosters import sexes_of
from drillwise.sheets.extraction.subjects import Subjects
from drillwise.sheets.notes import Notes
from drillwise.values.events import event_named

CODE = Fault(
    later("A number seems to be a code for no result."),
    later("It is taken for an absence. Type absent, or correct the cell."),
)
ZEROS = Fault(
    later("All of a trainee's results in a test are 0, as an absence is often typed."),
    later("They are set aside from forecasts. Type absent, or correct the cells."),
)
FILLER = Fault(
    later("All the men, or all the women, have 0 in a subject."),
    later("It is taken not to be theirs, and those cells are treated as blank."),
)
WRONG_YEAR = Fault(
    later("A date's year is not that of the other dates in its table."),
    later("It is read with their year. Correct the cell."),
)
FUTURE = Fault(
    later("A date is years after every other test, and has not come yet."),
    later("Its results were left out. Correct the date."),
)
CODES = [-1.0, -9.0, -99.0, -999.0, -9999.0, 999.0, 9999.0]


def without_codes(
    results: pl.DataFrame, subjects: Subjects, roster: pl.DataFrame, notes: Notes
) -> pl.DataFrame:
    """Nobody jumps 0 cm, though many do 0 pull-ups."""
    score, subject, is_code = pl.col("score"), pl.col("subject"), pl.col("_code")
    if not results.select(((score <= 0) | (score == 999) | (score == 9999)).any()).item():
        return results
    if "sex" in roster:
        results = _without_others_events(results, sexes_of(results["trainee"], roster), notes)
    events = [(own, event_named(own.event_name)) for own in subjects.all]
    signed = [own.name for own, event in events if event.least == "negative"]
    positive = [
        own.name
        for own, event in events
        if event.least == "positive" or (event.better == "lower" and own.unit == "s")
        if own.unit != "points"
    ]
    found = (score == 0) & subject.is_in(positive)
    if results.select(score.is_in(CODES).any()).item():
        real = score.filter(~score.is_in(CODES))
        is_below = (real.min() >= 0) & (real.median() > 3) & ~subject.is_in(signed)
        is_apart = pl.when(score < 0).then(is_below).otherwise(score > 3 * real.max())
        found |= score.is_in(CODES) & is_apart.over("subject")
    results = results.with_columns(_code=found.fill_null(False))
    # A whole row of them is an absence, whatever each could be alone.
    sitting = [name for name in ("trainee", "date", "round", "_table") if name in results]
    rows = results.with_row_index().filter(score.is_not_null())
    rows = rows.filter(pl.col("trainee").is_in(rows.filter(score == 0)["trainee"].implode()))
    is_empty = (score <= 0).all() & (pl.len() >= 3 - is_code.any())
    rows = rows.filter(is_empty.over(sitting)).with_columns(is_code.any().over(sitting))
    zeros = rows.filter(~is_code)
    zeros = (
        zeros if len(zeros) < 0.3 * len(results) else zeros.clear()
    )  # or the work is not yet done
    results = results.with_columns(
        results["_code"].scatter(rows["index"], rows["_code"]),
        _set_aside=pl.repeat(False, len(results), eager=True).scatter(zeros["index"], True),
    )
    notes.problems.append(ZEROS.in_rows(zeros, describe_result()))
    notes.problems.append(CODE.in_rows(results.filter(is_code), describe_result()))
    absent = pl.when(is_code).then(pl.lit("absent")).otherwise("status")
    return results.with_columns(score=pl.when(~is_code).then(score), status=absent).drop("_code")


def _without_others_events(results: pl.DataFrame, sexes: pl.Series, notes: Notes) -> pl.DataFrame:
    """Some exports fill the other sex's events with 0."""
    rows = results.select("subject", is_zero=pl.col("score") == 0, sex=sexes)
    share = pl.when(pl.len() >= 5).then(pl.col("is_zero").mean()).over("subject", "sex")
    rows = rows.with_columns(share=share)
    is_others = (pl.col("share") > 0.98) & (pl.col("share").min().over("subject") < 0.7)
    is_filler = rows.select((is_others & pl.col("is_zero")).fill_null(False)).to_series()
    first = results.filter(is_filler).unique("subject", keep="first", maintain_order=True)
    notes.problems.append(FILLER.in_rows(first, describe_result()))
    return results.filter(~is_filler)


def with_meant_years(dates: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A table's dates, and the few that were moved, as only their year set them apart."""
    years = dates.dt.year()
    usual = years.mode().max() if years.min() != years.max() else None
    if usual is None or (years != usual).sum() > max(1, 0.05 * len(dates)) or len(dates) < 5:
        return dates, dates.clear().cast(pl.Boolean)
    rest = dates.filter(years == usual)
    moved = pl.select(
        pl.lit(dates).dt.offset_by(pl.format("{}y", pl.lit(usual) - years))
    ).to_series()
    week = datetime.timedelta(days=7)
    is_slip = (years != usual) & moved.is_between(rest.min() - week, rest.max() + week)  # type: ignore[operator]
    is_slip = is_slip.fill_null(False) & (rest.max() - rest.min() < 18 * week)  # type: ignore[operator]
    return moved.zip_with(is_slip, dates), is_slip


def without_future(results: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Whatever the table, a test that is years off, and years after the rest, was not held."""
    soon = datetime.datetime.now() + datetime.timedelta(days=366)
    if "date" not in results or not results.select((pl.col("date") > soon).any()).item():
        return results
    days = results["date"].drop_nulls().unique().sort()
    starts = days.filter((days.diff() > datetime.timedelta(days=3 * 366)) & (days > soon))
    if starts.is_empty():
        return results
    # One that falls on an earlier test's day but for its year was of that test.
    held = {(day.month, day.day): day for day in days.filter(days < starts[0])}
    meant = {day: held.get((day.month, day.day)) for day in days.filter(days >= starts[0])}
    date = pl.col("date")
    far = results.filter(date >= starts[0]).with_columns(
        meant=date.replace_strict(meant, return_dtype=days.dtype)
    )
    notes.problems.append(WRONG_YEAR.in_rows(far.drop_nulls("meant"), date.dt.date()))
    notes.problems.append(FUTURE.in_rows(far.filter(pl.col("meant").is_null()), date.dt.date()))
    mended = date.replace_strict(meant, default=date, return_dtype=days.dtype)
    return results.filter(date.is_null() | mended.is_not_null()).with_columns(mended)
