"""The whole of reading: files or tables in, records and what was understood out."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from drillwise.errors import EmptyFile, InputError
from drillwise.language import Language, later
from drillwise.progress import report_progress
from drillwise.records import Question, Records, build_records
from drillwise.records.problems import Fault
from drillwise.records.tables import RESULTS
from drillwise.records.vocabulary import has_chinese, label_key, role_of, words
from drillwise.settings.reading import ReadingSettings
from drillwise.sheets.agreement.copies import with_points_sheets
from drillwise.sheets.assembling import assemble
from drillwise.sheets.attendance import attendance_log, is_attendance
from drillwise.sheets.decision.folder import OWN_SHEET, decide_all
from drillwise.sheets.extraction.subjects import Subjects
from drillwise.sheets.grids.blocks import Block, find_blocks
from drillwise.sheets.grids.grid import Grid
from drillwise.sheets.grids.opening import grid_in_memory, read_grids
from drillwise.sheets.notes import Notes, once_each
from drillwise.sheets.tables import Table
from drillwise.sheets.understanding import TableReading, describe

KINDS = ("results", "trainees", "subjects", "training", "profiles")
OF_PEOPLE = ("results", "trainees", "training", "profiles", "points")
UNRECOGNISED = Fault(
    later("A table was not recognised as results, trainees, subjects or training."),
    later("It was not read. If it should be, give it a row of headers and a column of ids."),
)
UNUSABLE = Fault(later("A file cannot be used."), later("It was left out."))


@dataclass(frozen=True)
class Reading:
    records: Records
    """Provisional while there are questions, and without the files that are unusable."""
    tables: list[TableReading] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    formats: Mapping[str, str] = field(default_factory=dict)
    """By role, such as the order of day and month in dates."""
    unusable: dict[str, InputError] = field(default_factory=dict)
    no_results: InputError | None = None
    left_out: list[tuple[str, str | None]] = field(default_factory=list)


def read(
    sources: Mapping[str, Path | Any], settings: ReadingSettings, standard: Path | None = None
) -> Reading:
    """`sources` maps names to files, or the names of tidy tables to tables in memory.

    `standard` is the path of the user's own standard, whose events are known to be subjects.
    """
    notes = Notes(settings)
    blocks: list[tuple[Block, str | None]] = []
    own_workbooks = set()
    for i, (name, source) in enumerate(sources.items()):
        report_progress(later("Reading files"), i, len(sources))
        try:
            grids = [*grids_of(name, source, notes)]
        except InputError as error:
            notes.unusable[name], grids = error, []
        own_workbooks |= {name for grid, _ in grids if grid.sheet == OWN_SHEET}
        found = [(block, kind) for grid, kind in grids for block in _blocks_in(grid, notes)]
        blocks += found
    subjects, listed = Subjects(notes), {*map(label_key, settings.subjects)}
    listed |= _words_in(standard) if standard and standard.is_file() else set()
    tables = with_points_sheets(decide_all(blocks, subjects, listed, own_workbooks), notes)
    for table, block in ((table, table.block) for table in tables if table.kind is None):
        if block.file not in (*notes.unusable, *own_workbooks):
            notes.problems.append(
                UNRECOGNISED.at(block.file, block.sheet, None, _headers_of(table))
            )
    notes.problems += [UNUSABLE.at(file, value=str(why)) for file, why in notes.unusable.items()]
    language = _language([block for block, _ in blocks])
    if any(table.kind == "results" and table.having("score") for table in tables):
        records, formats = assemble([t for t in tables if t.kind in OF_PEOPLE], subjects, language)
    else:
        records = build_records(RESULTS.to_frame(), problems=notes.problems, language=language)
        formats = {}
    questions, described = once_each(notes.questions), [*map(describe, tables)]
    lack = _no_results(sources, tables) if records.results.is_empty() and not questions else None
    return Reading(records, described, questions, formats, notes.unusable, lack, notes.left_out)


def _words_in(standard: Path) -> set[str]:
    grids = read_grids(standard, standard.name, Notes(ReadingSettings()))
    texts = (text for grid in grids for column in grid.columns for text in column.words.values())
    return {label_key(name) for text in texts for name in text.split("|") if not role_of(name)}


def read_as_proposed(
    sources: Mapping[str, Path | Any], settings: ReadingSettings, standard: Path | None = None
) -> Reading:
    """A reading takes most proposals as it goes. The rest need the files to be read again."""
    while True:
        reading = read(sources, settings, standard)
        proposals = [question.options[0] for question in reading.records.questions]
        proposals += [
            q.options[0] for q in reading.questions if {"rescale", "same_as"} & {*q.options[0].key}
        ]
        values = settings.model_dump(exclude_unset=True)
        for option in proposals:
            section = reduce(
                lambda table, name: table.setdefault(name, {}), option.key[:-1], values
            )
            section[option.key[-1]] = option.value
        if values == settings.model_dump(exclude_unset=True):
            return replace(reading, questions=[], records=replace(reading.records, questions=()))
        settings = settings.model_validate(values)


def grids_of(name: str, source: Path | Any, notes: Notes) -> Iterator[tuple[Grid, str | None]]:
    """Each grid of a source, and the kind of table that the user says it is."""
    if not isinstance(source, Path):
        yield grid_in_memory(source, name), name if name != "results" else None
    elif notes.about_file(name).holds == "ignore":
        notes.left_out.append((name, None))
    else:
        n_noted = len(notes.problems) + len(notes.left_out)
        grids = [*read_grids(source, name, notes)]
        if not grids and n_noted == len(notes.problems) + len(notes.left_out):
            raise EmptyFile(later("{file} is empty."), file=name)
        for grid in grids:
            if grid.columns and is_attendance(grid.rows(np.arange(1))):
                log = attendance_log(grid.rows(np.arange(len(grid.columns[0]))), name)
                yield replace(grid_in_memory(log, name), sheet=grid.sheet), "training"
            else:
                yield grid, notes.about_file(name, grid.sheet).holds


def _blocks_in(grid: Grid, notes: Notes) -> list[Block]:
    found = find_blocks(grid, notes.about_file(grid.file, grid.sheet).header_row)
    if not found and grid.sheet != OWN_SHEET:
        notes.problems.append(UNRECOGNISED.at(grid.file, grid.sheet))
    return found


def _headers_of(table: Table) -> str:
    """Long numbers are left out, in case what seemed headers were someone's details."""
    return re.sub(
        r"\d{6,}", "…", ", ".join(filter(None, (c.header.text for c in table.columns[:10])))
    )


def _no_results(sources: Mapping[str, object], tables: list[Table]) -> InputError:
    if not sources:
        return InputError(
            "There are no spreadsheets to read. Give a folder of xlsx, xls, ods, CSV or TSV files."
        )
    seen = {t.block.file: f"{t.block.file} ({_headers_of(t)})" for t in tables}
    return InputError(
        "No results were found in {files}. A table of results needs rows under its headers, "
        "and either a column for each subject or the columns subject and score.",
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
