"""Tables with roles, joined into one set of records."""

from dataclasses import replace

import polars as pl

from drillwise.language import Language, later
from drillwise.records import Records, build_records
from drillwise.records.building import NOT_ON_ROSTER
from drillwise.records.problems import Fault
from drillwise.records.tables import named
from drillwise.records.vocabulary import word_key
from drillwise.sheets.extracting import (
    UNREADABLE_RESULT,
    general_fields,
    is_personal,
    results_of,
    training_of,
)
from drillwise.sheets.fields import Fields
from drillwise.sheets.headers import read_header
from drillwise.sheets.ids import matched_ids
from drillwise.sheets.notes import Notes, once_each
from drillwise.sheets.roles import ON_THE_DAY
from drillwise.sheets.subjects import Subjects
from drillwise.sheets.tables import Table

COPY = Fault(
    later("A table repeats one in another file."),
    later("It counts once. Delete the copy if you wish."),
)
TWO_PEOPLE = Fault(
    later("One id is given with two different names or sexes."),
    later("The rows are taken to be one person's. Correct the id if they are not."),
)


def assemble(
    tables: list[Table], notes: Notes, formats: dict[str, str], language: Language
) -> Records:
    """`formats` receives, by role, the formats that were decided."""
    subjects = Subjects(notes)
    for table in tables:
        if table.kind == "subjects":
            subjects.list_from(table)
    keyed = [table for table in tables if table.kind != "subjects"]
    read: list[tuple[Fields, dict[str, pl.Series]]] = []
    shared: dict[str, dict[str, str]] = {}
    people = []
    for table, ids in zip(keyed, matched_ids(keyed, notes), strict=True):
        # The sheets of one workbook were typed alike, but another file may come from anywhere.
        fields = Fields(table, notes, shared.setdefault(table.block.file, {}))
        general = general_fields(fields) if table.kind != "training" else {}
        general["trainee"] = table.require_key().cells.spread(ids)
        formats |= fields.formats
        read.append((fields, general))
        people.append(_people(table, ids, general))
    roster = _roster(keyed, people, notes)

    results: list[pl.DataFrame] = []
    seen: dict[tuple[int, int], str] = {}
    several = len({table.block.file for table in keyed if table.kind == "results"}) > 1
    for fields, general in read:
        table = fields.table
        if table.kind != "results":
            continue
        sexes = None
        if "sex" in roster and any(column.subject for column in table.having("score")):
            sexes = general["trainee"].replace_strict(
                roster["trainee"], roster["sex"], default=None
            )
        frames = list(results_of(fields, general, subjects, sexes))
        if several and seen.setdefault(_fingerprint(frames), table.block.file) != table.block.file:
            notes.problems.append(
                COPY.at(table.block.file, table.block.sheet, value=seen[_fingerprint(frames)])
            )
        else:
            results += frames
    training = [
        training_of(fields, general["trainee"], subjects)
        for fields, general in read
        if fields.table.kind == "training"
    ]
    listed = subjects.table()
    joined = _on_scales(_stacked(results), listed, notes)
    if not all(table.is_tidy for table in keyed if table.kind == "results"):
        joined, listed = _without_other_rows(
            joined, listed, {s.name for s in subjects.all if s.listed}
        )
        joined, roster = _steady_values_on_roster(joined, roster)
    notes.note_unused_settings()
    records = build_records(
        joined,
        roster,
        listed,
        pl.concat(training).unique(["trainee", "subject", "date"], keep="last", maintain_order=True)
        if training
        else None,
        problems=notes.problems,
        language=language,
    )
    trusted = {c.label for table in tables for c in table.columns if c.chosen.role == "attribute"}
    return replace(records, trusted=frozenset(trusted), questions=tuple(once_each(notes.deferred)))


def _people(table: Table, ids: pl.Series, general: dict[str, pl.Series]) -> pl.DataFrame:
    """What a table says of its trainees, with the row and cell that first says it."""
    personal = {
        name: values
        for name, values in general.items()
        if is_personal(name, table) and name != "trainee"
    }
    key = table.require_key()
    cells = key.cells
    if personal:
        frame = pl.DataFrame({"trainee": general["trainee"], **personal})
        rows = (
            frame.select(
                pl.struct(pl.all()).is_first_distinct() | pl.struct(pl.all()).is_last_distinct()
            )
            .to_series()
            .arg_true()
            .to_numpy()
        )
        frame = frame[rows]
    else:
        rows = cells.first_rows[cells.first_rows >= 0]
        rows.sort()
        frame = pl.DataFrame({"trainee": ids[cells.codes[rows]]})
    day = general["date"][rows] if "date" in general else pl.lit(None, pl.Datetime("us"))
    frame = frame.with_columns(_day=day, _listed=table.kind == "trainees")
    return frame.hstack(table.block.sources(key.index, rows))


def _roster(tables: list[Table], people: list[pl.DataFrame], notes: Notes) -> pl.DataFrame:
    """A row for each trainee. A roster's word wins, and otherwise the latest."""
    said = _stacked(sorted(people, key=lambda frame: not frame["_listed"].any()))
    if any(table.kind == "trainees" for table in tables):
        listed = said.filter("_listed")["trainee"]
        strangers = said.filter(~pl.col("trainee").is_in(listed.implode())).unique(
            "trainee", keep="first", maintain_order=True
        )
        notes.problems.append(NOT_ON_ROSTER.in_rows(strangers, pl.col("trainee")))
    fields = [name for name in said.columns if not name.startswith("_") and name != "trainee"]
    order = said["trainee"].unique(maintain_order=True).to_frame()
    if not fields:
        return order
    for name in {"name", "sex"} & {*fields}:
        own = pl.col(name).str.replace_all(r"[\s,.]", "").str.to_lowercase()
        others = said.drop_nulls(name).filter(
            ~pl.col("trainee").is_first_distinct(), pl.struct("trainee", own).is_first_distinct()
        )
        notes.problems.append(TWO_PEOPLE.in_rows(others, pl.format("{}: {}", "trainee", name)))
    latest = (
        said.select(named(n) for n in ("trainee", "_listed", "_day", *fields))
        .sort("_listed", "_day", maintain_order=True)
        .drop("_listed", "_day")
    )
    return order.join(
        latest.group_by("trainee").last(ignore_nulls=True),
        on="trainee",
        how="left",
        maintain_order="left",
    )


def _stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    return (
        frames[0] if len(frames) == 1 else pl.concat(frames, how="diagonal_relaxed", rechunk=True)
    )


def _fingerprint(frames: list[pl.DataFrame]) -> tuple[int, int]:
    """The same for the same results, in whatever order and kind of file."""
    parts = ("trainee", "subject", "score", "date", "round", "status", "_word")
    hashes = [
        frame.select(name for name in parts if name in frame).hash_rows().to_numpy()
        for frame in frames
    ]
    return sum(map(len, hashes)), sum(int(each.sum()) for each in hashes) % 2**64


def _on_scales(results: pl.DataFrame, subjects: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Give each grade word its place on its subject's scale as a score."""
    if "_word" not in results:
        return results
    scales = {
        name: [*map(word_key, scale or ())]
        for name, scale in subjects.select("subject", "_scale").iter_rows()
    }
    used = results.select("subject", "_word").drop_nulls().unique()
    places = [
        scales[name].index(word_key(word)) if word_key(word) in scales[name] else None
        for name, word in used.iter_rows()
    ]
    results = results.join(
        used.with_columns(_place=pl.Series(places, dtype=pl.Float64)),
        on=["subject", "_word"],
        how="left",
        maintain_order="left",
    )
    is_stray = pl.col("_word").is_not_null() & pl.col("_place").is_null()
    notes.problems.append(UNREADABLE_RESULT.in_rows(results.filter(is_stray), pl.col("_word")))
    return (
        results.filter(~is_stray)
        .with_columns(score=pl.coalesce("_place", "score"))
        .drop("_word", "_place")
    )


def _without_other_rows(
    results: pl.DataFrame, subjects: pl.DataFrame, listed: set[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A long table may have rows for height, weight and totals among those for subjects."""
    roles = {name: read_header((name,)) for name in subjects["subject"] if name not in listed}
    others = {
        name: header.role
        for name, header in roles.items()
        if header.is_exact and header.role in ("height_cm", "weight_kg", "age", "derived")
    }
    for name, role in others.items():
        if role != "derived":
            occasion = [
                key for key in ("trainee", "date", "round", "_file", "_sheet") if key in results
            ]
            value = pl.col("score").filter(pl.col("subject") == name).last().over(occasion)
            results = results.with_columns(
                pl.coalesce(value, *([role] if role in results else [])).alias(str(role))
            )
    is_subject = ~pl.col("subject").is_in([*others])
    return (
        (results.filter(is_subject), subjects.filter(is_subject)) if others else (results, subjects)
    )


def _steady_values_on_roster(
    results: pl.DataFrame, roster: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """An age, year, height or weight that is the same in all a trainee's rows is theirs."""
    for name in ON_THE_DAY:
        if name in results:
            values = results.select("trainee", name).drop_nulls().unique()
            if not values["trainee"].is_duplicated().any():
                own = roster["trainee"].replace_strict(
                    values["trainee"], values[name], default=None, return_dtype=pl.Float64
                )
                roster = roster.with_columns(
                    (own.fill_null(roster[name]) if name in roster else own).alias(name)
                )
                # A dated age stays with its results too, since it tells the age on other days.
                if "date" not in results or name in ("height_cm", "weight_kg"):
                    results = results.drop(name)
    return results, roster
