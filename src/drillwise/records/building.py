"""Tidy tables in, clean records out, with every action listed."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from drillwise.errors import InputError
from drillwise.language import Language, later
from drillwise.records import tables
from drillwise.records.outliers import IMPLAUSIBLE, PLAUSIBLE, implausible, set_aside
from drillwise.records.problems import Fault, describe_result, gathered
from drillwise.records.rounds import with_rounds
from drillwise.records.tables import MEASURED, SOURCE, Records, conform

DUPLICATE = Fault(
    later("A result is given twice."), later("It counts once. Delete the copy if you wish.")
)
SAME_DAY = Fault(
    later("A trainee has a second, different result in a subject on the same day."),
    later("Both are kept. Delete one if it is a mistake."),
)
NOT_ON_ROSTER = Fault(
    later("A trainee is not on the roster."),
    later("Their results are kept. Add them to the roster, or correct the id."),
)


def build_records(
    results: pl.DataFrame,
    trainees: pl.DataFrame | None = None,
    subjects: pl.DataFrame | None = None,
    training: pl.DataFrame | None = None,
    *,
    profiles: pl.DataFrame | None = None,
    listings: pl.DataFrame | None = None,
    problems: Sequence[pl.DataFrame] = (),
    language: Language = "en",
) -> Records:
    """Type and clean tidy tables. Text such as "3:45" or "absent" is for `sheets` to read."""
    if missing := [name for name in ("trainee", "subject", "score") if name not in results]:
        raise InputError("The results have no column “{column}”.", column=missing[0])
    found = list(problems)
    results = _without_implausible(_with_statuses(conform(results, tables.RESULTS)), found)
    training = conform(training, tables.TRAINING).drop_nulls(["trainee", "subject", "hours"])
    trainees = _without_implausible(_roster(trainees), found)
    subjects = _named_subjects(subjects)
    results, training = (by_subject_name(table, subjects) for table in (results, training))

    n_listed = len(trainees)
    trainees, trainee_index = _covering(trainees, "trainee", results, training)
    subjects, subject_index = _covering(subjects, "subject", results, training)
    if 0 < n_listed < len(trainees):
        strangers = results.filter(trainee_index >= n_listed).unique(
            "trainee", keep="first", maintain_order=True
        )
        found.append(NOT_ON_ROSTER.in_rows(strangers, pl.col("trainee")))

    results = results.with_columns(
        _pair=trainee_index.cast(pl.Int64) * len(subjects) + subject_index,
        _subject=subject_index,
        _day=pl.col("date").dt.date().cast(pl.Int32),
        _retest=pl.col("_retest").fill_null(False) if "_retest" in results else pl.lit(False),
    )
    results = _without_copies(with_rounds(results), found)
    impossible, faults = set_aside(results, subjects, results["_subject"])
    results = results.with_columns(pl.col("_set_aside").fill_null(False) | impossible).drop(
        "_pair", "_subject", "_day", "_retest", "_attempt", strict=False
    )
    return Records(
        *(trainees, subjects, results, training, gathered(found + faults), language),
        profiles=by_subject_name(conform(profiles, tables.PROFILES), subjects),
        listings=conform(listings, tables.LISTINGS),
    )


def by_subject_name(table: pl.DataFrame, subjects: pl.DataFrame) -> pl.DataFrame:
    """Put subjects' names in place of their codes."""
    coded = subjects.filter(
        pl.col("_code").is_not_null(), ~pl.col("_code").is_in(subjects["subject"].implode())
    )
    if coded.is_empty():
        return table
    return table.with_columns(pl.col("subject").replace(coded["_code"], coded["subject"]))


def _with_statuses(results: pl.DataFrame) -> pl.DataFrame:
    score, status = pl.col("score"), pl.col("status")
    if results["status"].null_count() == len(results) and not results["score"].has_nulls():
        results = results.with_columns(status=pl.lit(MEASURED))
    else:
        # Absent is never zero, and a measured result without a score is no result.
        results = results.with_columns(
            score=pl.when(status.fill_null(MEASURED) == MEASURED).then(score),
            status=pl.when(status != MEASURED)
            .then(status)
            .when(score.is_not_null())
            .then(pl.lit(MEASURED)),
        )
    needed = ["trainee", "subject", "status"]
    return results.drop_nulls(needed) if any(results[n].has_nulls() for n in needed) else results


def _without_implausible(table: pl.DataFrame, found: list[pl.DataFrame]) -> pl.DataFrame:
    for name in PLAUSIBLE:
        if name in table and table[name].count() and (bad := implausible(name, table[name])).any():
            value = pl.format(f"{{}}, {name}: {{}}", "trainee", name)
            found.append(IMPLAUSIBLE.in_rows(conform(table.filter(bad), SOURCE), value))
            table = table.with_columns(pl.when(~bad).then(name).alias(name))
    return table


def _roster(trainees: pl.DataFrame | None) -> pl.DataFrame:
    roster = conform(trainees, tables.TRAINEES).drop("national_id", strict=False)
    return roster.drop_nulls("trainee").unique("trainee", keep="last", maintain_order=True)


def _named_subjects(subjects: pl.DataFrame | None) -> pl.DataFrame:
    table = conform(subjects, tables.SUBJECTS).drop_nulls("subject")
    table = table.unique("subject", keep="last", maintain_order=True)
    if "name" not in table:
        return table
    code, name = pl.col("subject"), pl.col("name").cast(pl.String)
    # Two subjects may share a name, and must stay two.
    shown = pl.when(name.is_duplicated()).then(pl.format("{} {}", name, code)).otherwise(name)
    return table.with_columns(
        subject=pl.coalesce(shown, code), _code=pl.when(name.is_not_null()).then(code)
    ).drop("name")


def _covering(
    table: pl.DataFrame, key: str, results: pl.DataFrame, training: pl.DataFrame
) -> tuple[pl.DataFrame, pl.Series]:
    """The table with a row for each key in use, and each result's row in it."""
    index = results[key].cast(pl.Enum(table[key]), strict=False).to_physical()
    others = pl.concat([results[key].filter(index.is_null()), training[key]])
    unlisted = others.unique(maintain_order=True).to_frame()
    unlisted = unlisted.join(table, on=key, how="anti", maintain_order="left")
    if len(unlisted):
        table = pl.concat([table, unlisted], how="diagonal")
        index = results[key].cast(pl.Enum(table[key])).to_physical()
    return table, index.cast(pl.UInt32)


def _without_copies(results: pl.DataFrame, found: list[pl.DataFrame]) -> pl.DataFrame:
    """Drop exact copies, and report other results that share a trainee, subject and day."""
    if results.is_empty():
        return results
    occasion = pl.coalesce(pl.col("_day") + 2**20, "_round_order").cast(pl.Int64)
    keys = results.select(pl.col("_pair") * 2**22 + occasion).to_series()
    ordered = np.sort(keys.to_numpy())
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(shared):
        return results
    alike = results.with_columns(_key=keys).with_row_index("_row")
    alike = alike.filter(keys.is_in(pl.Series(shared).implode()))
    same = "_key", "date", "round", "score", "status", pl.col("^_(retest|attempt)$")
    is_copy = ~pl.struct(*same).is_first_distinct()
    copies, kept = alike.filter(is_copy), alike.filter(~is_copy)
    seconds = kept.filter(~pl.col("_key").is_first_distinct(), ~pl.col("_retest"))
    found += [
        DUPLICATE.in_rows(copies, describe_result()),
        SAME_DAY.in_rows(seconds, describe_result()),
    ]
    if copies.is_empty():
        return results
    return results.filter(pl.repeat(True, len(results), eager=True).scatter(copies["_row"], False))
