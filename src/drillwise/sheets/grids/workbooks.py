"""A workbook's sheets as grids."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import python_calamine as calamine

from drillwise.errors import InputError
from drillwise.language import later
from drillwise.national_ids import hide
from drillwise.records.problems import Fault
from drillwise.sheets.grids.as_shown import Faults, as_shown
from drillwise.sheets.grids.grid import MOST_COLUMNS, Grid, refuse_above
from drillwise.sheets.notes import Notes

MOST_WORKBOOK_BYTES = 256 * 2**20
MOST_UNPACKED_BYTES = 2**30
MOST_WORKBOOK_CELLS = 50_000_000
HIDDEN_SHEET = Fault(
    later("A sheet is hidden."), later("It was not read. Unhide it if it holds results.")
)
Merges = list[tuple[tuple[int, int], tuple[int, int]]]
_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, KeyError, RuntimeError, ValueError)


def workbook_grids(path: Path, name: str, notes: Notes) -> Iterator[Grid]:
    try:
        source, faults = io.BytesIO(path.read_bytes()), Faults()
        if source.read(2) == b"PK":
            archive = zipfile.ZipFile(source)
            unpacked = sum(member.file_size for member in archive.infolist())
            refuse_above(MOST_UNPACKED_BYTES, unpacked, later("bytes when unpacked"), name)
            changed, faults = as_shown(archive)
            source = changed or source
        source.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(source)
        titles = [about.name for about in book.sheets_metadata if _is_wanted(about, name, notes)]
        # calamine parses the next sheet on another core while this one's cells are made. A lone
        # sheet has nothing to overlap with, and would only wait for the thread to start.
        with ThreadPoolExecutor(1) as thread:
            parsed = (thread.map if titles[1:] else map)(partial(_parsed, book), titles)
            for title, (sheet, merges) in zip(titles, parsed, strict=True):
                shown = hide(title)
                notes.problems += [
                    f.in_cells(name, shown, cells) for f, cells in faults.get(title, ())
                ]
                if sheet.end:
                    n_rows, n_columns = sheet.end[0] + 1, sheet.end[1] + 1
                    refuse_above(MOST_COLUMNS, n_columns, later("columns"), name)
                    refuse_above(MOST_WORKBOOK_CELLS, n_rows * n_columns, later("cells"), name)
                    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                    yield Grid.of_rows(_unmerged(rows, merges), name, shown)
    except InputError:
        raise
    except (calamine.CalamineError, *_DAMAGE) as error:
        if "limit exceeded" in str(error):
            refuse_above(MOST_WORKBOOK_CELLS, MOST_WORKBOOK_CELLS + 1, later("cells"), name)
        raise _unopened(path, name) from error


def _is_wanted(about: calamine.SheetMetadata, name: str, notes: Notes) -> bool:
    title = hide(about.name)
    holds = notes.about_file(name, title).holds
    if holds == "ignore":
        notes.left_out.append((name, title))
    elif about.visible != calamine.SheetVisibleEnum.Visible and not holds:
        notes.problems.append(HIDDEN_SHEET.at(name, title))
    else:
        return about.typ == calamine.SheetTypeEnum.WorkSheet
    return False


def _parsed(book: calamine.CalamineWorkbook, title: str) -> tuple[calamine.CalamineSheet, Merges]:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        return sheet, sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(title, load_merged_cells=False), []


def _unmerged(rows: list[list[Any]], merges: Merges) -> list[list[Any]]:
    """Every cell of a merged range holds its value."""
    for (top, left), (bottom, right) in merges:
        if top < len(rows) and left < len(rows[top]):
            values = [rows[top][left]] * len(rows[top][left : right + 1])
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = values
    return rows


def _unopened(path: Path, name: str) -> InputError:
    """Only when it goes by a file's extension does calamine say why it cannot open it."""
    with suppress(calamine.CalamineError, OSError, UnicodeError):
        try:
            calamine.CalamineWorkbook.from_path(path).close()
        except calamine.PasswordError:
            return InputError(
                "{file} is protected by a password. Save a copy without one.", file=name
            )
    return InputError("{file} is damaged. Open it and save it again as xlsx or CSV.", file=name)
