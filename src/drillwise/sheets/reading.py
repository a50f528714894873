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
from drillwise.records.vocabulary import has_chinese, role_of, says, words
from drillwise.settings.reading import ReadingSettings
from drillwise.sheets.assembling import assemble
from drillwise.sheets.blocks import LONGEST_EXAMPLE, Block, find_blocks
from drillwise.sheets.cells import Grid
from drillwise.sheets.events import event_named
from drillwise.sheets.fields import Fields
from drillwise.sheets.grids import grid_in_memory, read_grids
from drillwise.sheets.kinds import is_tidy_results, read_table
from drillwise.sheets.notes import Notes, once_each
from drillwise.sheets.people import keep_people
from drillwise.sheets.subject_lists import adopt_lists
from drillwise.sheets.tables import Table
from drillwise.sheets.understanding import TableReading, describe

KINDS = ("results", "trainees", "subjects", "training")
OWN_SHEET = "drillwise"
"""Marks a workbook that drillwise wrote, of which only the filled-in plan is read back."""
MAY_BE_RESULTS = Fault(
    later("This column could hold a subject's results, and was not read as one."),
    later('If it does, give it role = "score" in drillwise.toml.'),
)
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
    own_workbooks = set()
    for i, (name, source) in enumerate(sources.items()):
        report_progress(later("Reading files"), i, len(sources))
        for grid, kind in grids_of(name, source, notes):
            found = find_blocks(grid, notes.about_file(grid.file, grid.sheet).header_row)
            blocks += [(block, kind) for block in found]
            if grid.sheet == OWN_SHEET:
                own_workbooks.add(name)
            if not found and name not in own_workbooks:
                notes.problems.append(UNRECOGNISED.at(grid.file, grid.sheet))
    beside_tidy = any(is_tidy_results(block) for block, _ in blocks)
    read_tables = [(read_table(block, notes, kind, beside_tidy), kind) for block, kind in blocks]
    adopt_lists([table for table, _ in read_tables])
    tables = [
        _with_own_rows(table, notes)
        for table, kind in read_tables
        if (table.kind == "training" or table.block.file not in own_workbooks)
        and _is_recognised(table, kind, notes)
    ]
    if not any(table.kind == "results" and len(table.block.rows) for table in tables):
        raise _no_results(sources, [block for block, _ in blocks])
    language = _language([block for block, _ in blocks])
    records, formats = assemble(tables, notes, language)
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


def _is_recognised(table: Table, chosen_kind: str | None, notes: Notes) -> bool:
    block = table.block
    is_dated = table.one("date") or any(caption.dates for caption in block.captions)
    is_example = len(block.rows) <= LONGEST_EXAMPLE and says("example", block.sheet or "")
    is_other = is_example or (table.kind == "training" and not is_dated) or _explains_headers(table)
    if table.kind and (chosen_kind or not is_other):
        return True
    notes.problems.append(UNRECOGNISED.at(block.file, block.sheet, value=_headers_of(block)))
    return False


def _explains_headers(table: Table) -> bool:
    """Whether its rows are about the columns of another table, as in a template's guide."""
    key = table.key
    if key is None or key.content != "words" or table.is_tidy or table.kind == "subjects":
        return False
    return key.cells.share(
        lambda text: role_of(text) or event_named(text).is_known
    ) > 0.6 and not key.cells.mostly(r".*\d.*")


def _with_own_rows(table: Table, notes: Notes) -> Table:
    if table.kind == "subjects":
        return table
    table = keep_people(table, notes)
    for column in (column for column in table.columns if column.may_be_results):
        block = table.block
        place = block.file, block.sheet, block.address(column.index, 0)
        notes.problems.append(MAY_BE_RESULTS.at(*place, value=column.label))
    for column in table.having("ignore"):
        # A first column without a header is the row numbers of some program.
        if column.index and not column.header.text and not column.chosen.role:
            Fields(table, notes).note(
                NO_HEADER, column, column.cells.filled.nonzero()[0][:20], show=False
            )
    return table


def _headers_of(block: Block) -> str:
    """Long numbers are left out, in case what seemed headers were someone's details."""
    return re.sub(r"\d{6,}", "…", ", ".join(" ".join(header) for header in block.headers[:10]))


def _no_results(sources: Mapping[str, object], blocks: list[Block]) -> InputError:
    if not sources:
        return InputError(
            "There are no spreadsheets to read. Give a folder of xlsx, xls, ods, CSV or TSV files."
        )
    seen = {block.file: f"{block.file} ({_headers_of(block)})" for block in blocks}
    return InputError(
        "No results were found in {files}. A table of results needs a column of ids, "
        "rows under its headers, and either a column for each subject "
        "or the columns subject and score.",
        files="; ".join(seen.get(name, name) for name in [*sources][:10]),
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
