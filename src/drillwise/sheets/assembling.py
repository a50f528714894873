"""Tables with roles, set against each other and joined into one set of records."""

from dataclasses import replace

import polars as pl

from drillwise.language import Language
from drillwise.records import Records, build_records
from drillwise.records.roster import with_latest
from drillwise.sheets.agreement import copies, history, magnitudes, slips
from drillwise.sheets.decision.confirming import confirmation
from drillwise.sheets.decision.deciding import GIVEN
from drillwise.sheets.extraction import joining, profiles, rosters
from drillwise.sheets.extraction.days import order_in_titles
from drillwise.sheets.extraction.fields import FieldReader
from drillwise.sheets.extraction.identities import identify
from drillwise.sheets.extraction.joining import Read
from drillwise.sheets.extraction.results import (
    general_fields,
    training_of,
)
from drillwise.sheets.extraction.subjects import Subjects
from drillwise.sheets.notes import Notes, once_each
from drillwise.sheets.tables import Column, Table
from drillwise.values.numbers import plain_number


def assemble(
    tables: list[Table], subjects: Subjects, language: Language
) -> tuple[Records, dict[str, str]]:
    """The records, and by role the formats that were decided."""
    notes = subjects.notes
    ids, guessed = identify(tables, notes)
    read = _general(tables, ids, notes)

    def of_kind(kind: str) -> Read:
        return [(fields, general) for fields, general in read if fields.table.kind == kind]

    said = rosters.all_mentions([rosters.mentions(f.table, general) for f, general in read])
    roster = rosters.roster_of(said, notes)
    limits = [found for f, g in of_kind("results") for found in profiles.alternate_events(f, g)]
    results = joining.all_results(of_kind("results"), subjects, roster)
    results = joining.with_points(results, of_kind("points"), subjects)
    limits += [profiles.listed_profiles(f, g["trainee"], subjects) for f, g in of_kind("profiles")]
    logs = [training_of(f, g["trainee"], subjects) for f, g in of_kind("training")]
    is_tidy = all(fields.table.is_tidy for fields, _ in of_kind("results"))
    if not is_tidy:
        results, roster = rosters.with_steady_values(
            joining.without_other_rows(results, subjects), roster
        )
    asked = (confirmation(table, table in guessed) for table in tables)
    notes.questions[:0] = filter(None, asked)

    results = slips.without_future(copies.without_copies(results, notes), notes)
    results = slips.without_codes(results, subjects, roster, notes)
    sample = magnitudes.sample_of(results)
    medians = dict(sample.group_by("subject").agg(pl.col("score").median()).rows())
    marks = {s.name: plain_number(s.listed.get("pass_mark") or "") or 0.0 for s in subjects.all}
    results = magnitudes.in_one_size(results, sample, marks, notes).drop("_table")
    listed = subjects.table(medians)
    results = joining.on_scales(results, listed, notes)
    n_noted = len(notes.problems)
    records = build_records(
        results,
        roster,
        joining.directions_from_points(listed, results),
        joining.joined(logs, "trainee", "subject", "date"),
        profiles=joining.joined(limits),
        listings=rosters.listings_of(said),
        problems=notes.problems,
        language=language,
    )
    if any(records.listings[name].count() for name in ("unit", "category", "status", "mos")):
        records = with_latest(records)
    if not is_tidy:
        records = history.in_order(records, notes)
    if len(of_kind("results")) > 1 and not is_tidy:
        history.ask_about_names(records, medians, notes)
    notes.note_unused_settings()
    records = replace(
        records,
        problems=_as_typed(pl.concat([records.problems, *notes.problems[n_noted:]]), tables),
        trusted=frozenset(
            c.label for t in tables for c in t.having("attribute") if _is_vouched_for(c)
        ),
        changing=rosters.changing_attributes(said, records.results["_round_order"].n_unique()),
        questions=tuple(once_each(notes.deferred)),
    )
    return records, {role: way for fields, _ in read for role, way in fields.formats.items()}


def _is_vouched_for(column: Column) -> bool:
    """Whether the user has made it an attribute, against what its header suggests."""
    is_overruled = column.verdict.reason == GIVEN and column.header.role not in (None, "attribute")
    return bool(column.chosen.role) or is_overruled


def _general(tables: list[Table], ids: list[pl.Series], notes: Notes) -> Read:
    # The sheets of one workbook were typed alike, but another file may come from anywhere.
    formats: dict[str, dict[str, str]] = {table.block.file: {} for table in tables}
    for table in tables:
        if order := order_in_titles(table):
            formats[table.block.file]["date"] = order
    read = []
    for table, trainees in zip(tables, ids, strict=True):
        fields = FieldReader(table, notes, formats[table.block.file])
        general = general_fields(fields) if table.kind in ("results", "trainees") else {}
        if "date" in general and (column := table.one("date")) and not table.is_tidy:
            general["date"], is_slip = slips.with_meant_years(general["date"])
            fields.note(slips.WRONG_YEAR, column, is_slip.arg_true().to_numpy())
        read.append((fields, {"trainee": trainees, **general}))
    return read


def _as_typed(problems: pl.DataFrame, tables: list[Table]) -> pl.DataFrame:
    """A problem with a time quotes its cell, and not the seconds that it was read as."""
    troubled = {*problems["file", "sheet"].unique().rows()}
    cells = [
        table.block.sources(column.index).with_columns(text=column.cells.by_row())
        for table in tables
        if (table.block.file, table.block.sheet) in troubled
        for column in table.having("score")
        if column.format not in (None, "number")
    ]
    if not cells:
        return problems
    place = ["file", "sheet", "cell"]
    texts = pl.concat(cells).rename({f"_{name}": name for name in place})
    problems = problems.join(texts, on=place, how="left", nulls_equal=True, maintain_order="left")
    quoted = pl.col("value").str.extract(r"^(.*: )-?[0-9.]+$") + pl.col("text")
    return problems.with_columns(value=pl.coalesce(quoted, "value")).drop("text")
