"""Queries: rows with a result's columns but no outcome, read as the records were."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from drillwise.errors import InputError
from drillwise.national_ids import hide
from drillwise.records import OpenQuestions, Records
from drillwise.records.tables import RESULTS, conform
from drillwise.settings.reading import ReadingSettings
from drillwise.sheets.decision.deciding import decide
from drillwise.sheets.extraction.fields import FieldReader
from drillwise.sheets.extraction.identities import ids_of, same_spelling
from drillwise.sheets.extraction.results import general_fields
from drillwise.sheets.extraction.subjects import Subject, Subjects
from drillwise.sheets.grids.blocks import find_blocks
from drillwise.sheets.notes import Notes
from drillwise.sheets.reading import grids_of
from drillwise.sheets.tables import Column, Table

OUTCOME = ("score", "status", "grade", "comment")


def read_queries(
    source: Path | Any,
    records: Records,
    settings: ReadingSettings,
    formats: Mapping[str, str],
    yes: bool,
) -> pl.DataFrame:
    """`formats` are those of the records, for what a few queries cannot decide alone."""
    name = hide(source.name) if isinstance(source, Path) else "queries"
    if isinstance(source, Path) and not source.is_file():
        raise InputError("{path} does not exist.", path=hide(str(source)))
    notes = Notes(
        settings.model_copy(
            update={"files": {k: v for k, v in settings.files.items() if v.holds != "ignore"}}
        )
    )
    tables = [
        decide(block, notes, "queries")
        for grid, _ in grids_of(name, source, notes)
        for block in find_blocks(grid, has_headings=False)
    ]
    tables = [table for table in tables if table.key and table.naming]
    if not tables:
        raise InputError("{file} needs the columns trainee and subject.", file=name)
    subjects = Subjects(notes)
    for subject, code in records.subjects.select("subject", "_code").iter_rows():
        subjects.add(Subject(subject, code))
    queries = [
        _queries(FieldReader(table, notes, dict(formats)), records, subjects) for table in tables
    ]
    if notes.questions and not yes:
        raise OpenQuestions(notes.questions)
    return conform(pl.concat(queries, how="diagonal_relaxed"), RESULTS).drop(OUTCOME)


def _queries(fields: FieldReader, records: Records, subjects: Subjects) -> pl.DataFrame:
    table = fields.table
    key, naming = table.key, table.naming
    assert key is not None and naming is not None
    known = records.trainees["trainee"]
    ids = ids_of(key, fields.notes.settings.pseudonym_key)
    if not ids.drop_nulls().is_in(known.implode()).all():
        # Where 007 meets the records' 7, it is the query that gives way.
        [listed, ids] = same_spelling([known, ids], [True, False])
        ids = ids.replace(listed.filter(listed != known), known.filter(listed != known))

    own = {"trainee": key.cells.spread(ids), "subject": subjects.names_in(naming.cells)}
    general = general_fields(fields, {**records.trainees.schema, **records.results.schema})
    _refuse(table, key, own["trainee"].is_null())
    _refuse(table, naming, own["subject"].is_null())
    if (date := table.one("date")) and date.n_unreadable and not fields.notes.questions:
        _refuse(table, date, general["date"].is_null() & pl.Series(date.cells.filled))
    return pl.DataFrame(own | general).hstack(table.block.sources(naming.index))


def _refuse(table: Table, column: Column, is_bad: pl.Series) -> None:
    """Each query gets a row of the answer, so none can be left out."""
    if not is_bad.any():
        return
    first = is_bad.arg_true()[0]
    text = column.cells.text(first)
    place = {"file": table.name, "cell": table.block.address(column.index, first)}
    if text is None:
        raise InputError(
            "{file}: cell {cell} is blank. Each query needs a trainee and a subject.", **place
        )
    if column.role == "date":
        raise InputError(
            "{file}: “{value}” in cell {cell} is not a date. Type it as 2026-03-05.",
            value=text,
            **place,
        )
    raise InputError(
        "{file}: the subject “{value}” in cell {cell} is in neither the subjects nor the results.",
        value=text,
        **place,
    )
