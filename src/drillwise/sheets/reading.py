"""The whole of reading: files or tables in, records and what was understood out."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from drillwise.errors import InputError
from drillwise.language import Language, later
from drillwise.progress import report_progress
from drillwise.records import Question, Records
from drillwise.records.problems import Fault
from drillwise.records.vocabulary import has_chinese, words
from drillwise.settings.reading import ReadingSettings
from drillwise.sheets.assembling import assemble
from drillwise.sheets.blocks import Block, find_blocks
from drillwise.sheets.cells import Grid
from drillwise.sheets.contents import is_serial
from drillwise.sheets.fields import Fields
from drillwise.sheets.grids import grid_in_memory, read_grids
from drillwise.sheets.notes import Notes, once_each
from drillwise.sheets.people import keep_people
from drillwise.sheets.roles import is_tidy_results, read_table
from drillwise.sheets.tables import Table
from drillwise.sheets.understanding import TableReading, describe

KINDS = ("results", "trainees", "subjects", "training")
UNRECOGNISED = Fault(
    later("A table was not recognised as results, trainees, subjects or training."),
    later("It was not read. If it should be, give it a row of headers and a column of ids."),
)
NO_HEADER = Fault(
    later("A cell is in a column that has no header."),
    later("It was not read. Give the column a header, or check that the row is not shifted."),
)


@dataclass(frozen=True)
class Reading:
    records: Records
    """Provisional while there are questions."""
    tables: list[TableReading]
    questions: list[Question]
    formats: dict[str, str]
    """By role, such as the order of day and month in dates."""


def read(sources: Mapping[str, Path | Any], settings: ReadingSettings) -> Reading:
    """`sources` maps names to files, or the names of tidy tables to tables in memory."""
    notes = Notes(settings)
    blocks: list[tuple[Block, str | None]] = []
    for i, (name, source) in enumerate(sources.items()):
        report_progress(later("Reading files"), i, len(sources))
        for grid, kind in grids_of(name, source, notes):
            found = find_blocks(grid, notes.about_file(grid.file, grid.sheet).header_row)
            blocks += [(block, kind) for block in found]
            if not found:
                notes.problems.append(UNRECOGNISED.at(grid.file, grid.sheet))
    beside_tidy = any(is_tidy_results(block) for block, _ in blocks)
    tables = [
        table for block, kind in blocks if (table := _recognised(block, kind, notes, beside_tidy))
    ]
    if not any(table.kind == "results" and len(table.block.rows) for table in tables):
        raise _no_results(sources, [block for block, _ in blocks])
    formats: dict[str, str] = {}
    language = _language([block for block, _ in blocks])
    records = assemble(tables, notes, formats, language)
    if records.results.is_empty() and not notes.questions:
        raise _no_results(sources, [block for block, _ in blocks])
    return Reading(
        records, [describe(table) for table in tables], once_each(notes.questions), formats
    )


def grids_of(name: str, source: Path | Any, notes: Notes) -> Iterator[tuple[Grid, str | None]]:
    """Each grid of a source, and the kind of table that the user says it is."""
    if not isinstance(source, Path):
        yield grid_in_memory(source, name), name if name != "results" else None
    elif notes.about_file(name).holds != "ignore":
        yield from (
            (grid, notes.about_file(name, grid.sheet).holds)
            for grid in read_grids(source, name, notes)
        )


def _recognised(block: Block, kind: str | None, notes: Notes, beside_tidy: bool) -> Table | None:
    table = read_table(block, notes, kind, beside_tidy)
    is_plan = (
        table.kind == "training"
        and not kind
        and not table.one("date")
        and not any(c.dates for c in block.captions)
    )
    if table.kind is None or is_plan:
        headers = ", ".join(column.label for column in table.columns[:8])
        notes.problems.append(
            UNRECOGNISED.at(
                block.file, block.sheet, value=None if re.search(r"\d{6}", headers) else headers
            )
        )
        return None
    if table.kind == "subjects":
        return table
    table = keep_people(table, notes)
    for column in table.having("ignore"):
        if (
            not column.header.text
            and not column.chosen.role
            and not is_serial(column.cells)
            and column.index
        ):
            rows = column.cells.filled.nonzero()[0][:20]
            Fields(table, notes).note(NO_HEADER, column, rows, show=False)
    return table


def _no_results(sources: Mapping[str, object], blocks: list[Block]) -> InputError:
    if not sources:
        return InputError(
            "There are no spreadsheets to read. Give a folder of xlsx, xls, ods, CSV or TSV files."
        )
    seen = {
        block.file: f"{block.file} ({', '.join(' '.join(header) for header in block.headers[:10])})"
        for block in blocks
    }
    return InputError(
        "No results were found in {files}. A table of results needs a column of ids, "
        "rows under its headers, and either a column for each subject "
        "or the columns subject and score.",
        files="; ".join(
            re.sub(r"\d{6,}", "…", seen.get(name, name)) if name in seen else name
            for name in [*sources][:10]
        ),
    )


def _language(blocks: list[Block]) -> Language:
    """By the headers, or where none is Chinese, by the words under them too."""
    texts = [text for block in blocks for header in block.headers for text in header]
    if not any(block.is_chinese for block in blocks):
        cells = (text for block in blocks for column in block.columns for text in column.sample[:9])
        texts += [text for text in cells if has_chinese(text) or not re.search(r"\d", text)]
    chinese = [text for text in texts if has_chinese(text)]
    if len(chinese) <= 0.25 * len(texts):
        return "en"
    pairs = [pair for pair in words("script")["pairs"].split() if pair[0] != pair[1]]
    used = set("".join(chinese))
    n_traditional, n_simplified = (sum(pair[side] in used for pair in pairs) for side in (0, 1))
    return "zh-Hant" if n_traditional > n_simplified else "zh-Hans"
