"""Tables with roles, joined into one set of records."""

from dataclasses import replace
from functools import partial

import polars as pl

from drillwise.language import Language, later
from drillwise.records import Records, build_records
from drillwise.records.problems import Fault
from drillwise.records.vocabulary import word_key
from drillwise.sheets import rosters
from drillwise.sheets.days import order_in_titles
from drillwise.sheets.extracting import (
    UNREADABLE_RESULT,
    General,
    general_fields,
    results_of,
    training_of,
)
from drillwise.sheets.fields import Fields
from drillwise.sheets.headers import read_header
from drillwise.sheets.ids import matched_ids
from drillwise.sheets.notes import Notes, once_each
from drillwise.sheets.subject_lists import listed_in
from drillwise.sheets.subjects import Subjects
from drillwise.sheets.tables import Table

COPY = Fault(
    later("A table repeats one in another file."),
    later("It counts once. Delete the copy if you wish."),
)


def assemble(
    tables: list[Table], notes: Notes, language: Language
) -> tuple[Records, dict[str, str]]:
    """The records, and by role the formats that were decided."""
    subjects = Subjects(notes)
    for table in tables:
        if table.kind == "subjects":
            subjects.add_listed(listed_in(Fields(table, notes)))
    read = _general([table for table in tables if table.kind != "subjects"], notes)
    roster = rosters.roster_of([rosters.mentions(f.table, general) for f, general in read], notes)
    of_results = [(fields, general) for fields, general in read if fields.table.kind == "results"]
    results = _results(of_results, subjects, roster, notes)
    logs = [training_of(f, g["trainee"], subjects) for f, g in read if f.table.kind == "training"]
    training = (
        pl.concat(logs).unique(["trainee", "subject", "date"], keep="last", maintain_order=True)
        if logs
        else None
    )
    if not all(fields.table.is_tidy for fields, _ in of_results):
        results, roster = rosters.with_steady_values(_without_other_rows(results, subjects), roster)
    listed = subjects.table()
    results = _on_scales(results, listed, notes)
    listed = _directions_from_points(listed, results)
    notes.note_unused_settings()
    records = build_records(
        results, roster, listed, training, problems=notes.problems, language=language
    )
    trusted = {c.label for table in tables for c in table.columns if c.chosen.role == "attribute"}
    records = replace(
        records, trusted=frozenset(trusted), questions=tuple(once_each(notes.deferred))
    )
    return records, {role: way for fields, _ in read for role, way in fields.formats.items()}


def _general(tables: list[Table], notes: Notes) -> list[tuple[Fields, General]]:
    # The sheets of one workbook were typed alike, but another file may come from anywhere.
    formats: dict[str, dict[str, str]] = {table.block.file: {} for table in tables}
    for table in tables:
        if order := order_in_titles(table):
            formats[table.block.file]["date"] = order
    read = []
    for table, ids in zip(tables, matched_ids(tables, notes), strict=True):
        fields = Fields(table, notes, formats[table.block.file])
        general = general_fields(fields) if table.kind != "training" else {}
        read.append((fields, {"trainee": table.require_key().cells.spread(ids), **general}))
    return read


def _results(
    read: list[tuple[Fields, General]], subjects: Subjects, roster: pl.DataFrame, notes: Notes
) -> pl.DataFrame:
    has_several_files = len({fields.table.block.file for fields, _ in read}) > 1
    frames: list[pl.DataFrame] = []
    seen: dict[tuple[int, int], str] = {}
    for fields, general in read:
        block = fields.table.block
        sexes = partial(rosters.sexes_of, general["trainee"], roster)
        found = list(results_of(fields, general, subjects, sexes))
        first = (
            seen.setdefault(_fingerprint(found), block.file) if has_several_files else block.file
        )
        if first == block.file:
            frames += found
        else:
            notes.problems.append(COPY.at(block.file, block.sheet, value=first))
    return pl.concat(frames, how="diagonal_relaxed", rechunk=len(frames) > 1)


def _fingerprint(frames: list[pl.DataFrame]) -> tuple[int, int]:
    """The same for the same results, in whatever order and kind of file."""
    parts = ("trainee", "subject", "score", "date", "round", "status", "_word")
    hashes = [frame.select(name for name in parts if name in frame).hash_rows() for frame in frames]
    return sum(map(len, hashes)), sum(int(each.to_numpy().sum()) for each in hashes) % 2**64


def _on_scales(results: pl.DataFrame, subjects: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Give each grade word its place on its subject's scale as a score."""
    if "_word" not in results:
        return results
    places = {
        (subject, word_key(word)): place
        for subject, scale in subjects.select("subject", "_scale").iter_rows()
        for place, word in enumerate(scale or ())
    }
    used = results.select("subject", "_word").drop_nulls().unique()
    found = [places.get((subject, word_key(word))) for subject, word in used.iter_rows()]
    used = used.with_columns(_place=pl.Series(found, dtype=pl.Float64))
    results = results.join(used, on=["subject", "_word"], how="left", maintain_order="left")
    is_stray = pl.col("_word").is_not_null() & pl.col("_place").is_null()
    notes.problems.append(UNREADABLE_RESULT.in_rows(results.filter(is_stray), pl.col("_word")))
    scored = results.filter(~is_stray).with_columns(score=pl.coalesce("_place", "score"))
    return scored.drop("_word", "_place")


def _directions_from_points(subjects: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """The points beside a subject's results show which way is better."""
    if "_recorded_points" not in results or not subjects["better"].has_nulls():
        return subjects
    pairs = results.select("subject", "score", "_recorded_points").drop_nulls().unique()
    agreement = pl.corr("score", "_recorded_points", method="spearman").fill_nan(0)
    way = (
        pl.when(agreement > 0.8).then(pl.lit("higher")).when(agreement < -0.8).then(pl.lit("lower"))
    )
    found = pairs.group_by("subject").agg(way=way, n=pl.len()).filter(pl.col("n") >= 5)
    shown = pl.col("subject").replace_strict(found["subject"], found["way"], default=None)
    return subjects.with_columns(pl.col("better").fill_null(shown))


def _without_other_rows(results: pl.DataFrame, subjects: Subjects) -> pl.DataFrame:
    """A long table may have rows for height, weight and totals among those for subjects."""
    occasion = list(filter(results.__contains__, ("trainee", "date", "round", "_file", "_sheet")))
    for subject in [subject for subject in subjects.all if not subject.is_listed]:
        header, is_it = read_header((subject.name,)), pl.col("subject") == subject.name
        if header.is_exact and header.role in ("height_cm", "weight_kg", "age", "derived"):
            if (role := str(header.role)) != "derived":
                value = pl.col("score").filter(is_it).last().over(occasion)
                results = results.with_columns(
                    pl.coalesce(value, *filter(results.__contains__, [role])).alias(role)
                )
            results = results.filter(~is_it)
            subjects.all.remove(subject)
    return results
