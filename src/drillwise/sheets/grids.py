"""Files and tables in memory, as grids of cells."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from drillwise.errors import InputError
from drillwise.language import _, later
from drillwise.records.problems import Fault
from drillwise.records.questions import Option
from drillwise.sheets.cells import Cells, Grid
from drillwise.sheets.notes import Notes
from drillwise.sheets.privacy import hide

MOST_TEXT_BYTES = 4 * 2**30
MOST_WORKBOOK_BYTES = 256 * 2**20
MOST_UNPACKED_BYTES = 2**30
MOST_WORKBOOK_CELLS = 50_000_000
MOST_ROWS = 50_000_000
MOST_COLUMNS = 5_000

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030", "cp950", "cp1252")
SEPARATORS = [",", ";", "\t", "|"]
SNIFFED_BYTES = 2**20
SNIFFED_LINES = 40

HIDDEN_SHEET = Fault(
    later("A sheet is hidden."), later("It was not read. Unhide it if it holds results.")
)


def read_grids(path: Path, name: str, notes: Notes) -> Iterator[Grid]:
    """Going by content, since exports often have the wrong extension."""
    with path.open("rb") as file:
        start = file.read(SNIFFED_BYTES)
    is_text = path.suffix.lower() in (".csv", ".tsv", ".txt")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        _refuse_above(MOST_WORKBOOK_BYTES, path.stat().st_size, later("bytes"), name)
        yield from _workbook(path, name, notes)
    elif not is_text and start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<"):
        raise InputError(
            "{file} is a web page or XML under another name. Open it and save it as xlsx.",
            file=name,
        )
    elif is_text or (path.suffix.lower() == ".xls" and b"\t" in start[:1000]):
        _refuse_above(MOST_TEXT_BYTES, path.stat().st_size, later("bytes"), name)
        yield _text_file(path, start, name, notes)
    else:
        raise _damaged(name)


def grid_in_memory(table: Any, name: str) -> Grid:
    """From a polars or pandas table."""
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if isinstance(table, pl.DataFrame):
        names, columns = table.columns, [_of_series(column) for column in table]
    elif hasattr(table, "iloc") and hasattr(table, "columns"):
        table = table.reset_index() if any(table.index.names) else table
        names = [str(header) for header in table.columns]
        columns = [_of_pandas(column) for _, column in table.items()]
    else:
        raise InputError("{name} is not a polars or pandas table.", name=name)
    return Grid(name, None, columns, [hide(header) for header in names])


def _of_pandas(column: Any) -> Cells:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return _of_series(pl.Series(column.to_numpy(), nan_to_null=True))
    return Cells.of_values([None, *column.astype(object).where(column.notna(), None)])


def _of_series(column: pl.Series) -> Cells:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        return Cells.of_values([None, *column.to_list()])
    return Cells.of(pl.concat([pl.Series([None], dtype=pl.String), column.cast(pl.String)]))


def _workbook(path: Path, name: str, notes: Notes) -> Iterator[Grid]:
    import python_calamine as calamine

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            _refuse_above(MOST_UNPACKED_BYTES, unpacked, later("bytes when unpacked"), name)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        for about in book.sheets_metadata:
            title = hide(about.name)
            holds = notes.about_file(name, title).holds
            if about.typ != calamine.SheetTypeEnum.WorkSheet or holds == "ignore":
                continue
            if about.visible != calamine.SheetVisibleEnum.Visible and not holds:
                notes.problems.append(HIDDEN_SHEET.at(name, title))
                continue
            try:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                merges = sheet.merged_cell_ranges
            except calamine.MergedCellsNotSupported:
                sheet, merges = book.get_sheet_by_name(about.name, load_merged_cells=False), []
            if sheet.end:
                n_rows, n_columns = sheet.end[0] + 1, sheet.end[1] + 1
                _refuse_above(MOST_COLUMNS, n_columns, later("columns"), name)
                _refuse_above(MOST_WORKBOOK_CELLS, n_rows * n_columns, later("cells"), name)
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                yield _of_rows(_unmerged(rows, merges), name, title)
    except (calamine.CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        if "limit exceeded" in str(error):
            _refuse_above(MOST_WORKBOOK_CELLS, MOST_WORKBOOK_CELLS + 1, later("cells"), name)
        raise _unopened(path, name) from error


def _unopened(path: Path, name: str) -> InputError:
    """Only when it goes by a file's extension does calamine say why it cannot open it."""
    import python_calamine as calamine

    with suppress(calamine.CalamineError, OSError):
        try:
            calamine.CalamineWorkbook.from_path(path).close()
        except calamine.PasswordError:
            return InputError(
                "{file} is protected by a password. Save a copy without one.", file=name
            )
    return _damaged(name)


def _unmerged(
    rows: list[list[Any]], merges: Iterable[tuple[tuple[int, int], tuple[int, int]]]
) -> list[list[Any]]:
    """Every cell of a merged range holds its value."""
    for (top, left), (bottom, right) in merges:
        if top < len(rows) and left < len(rows[top]):
            values = [rows[top][left]] * len(rows[top][left : right + 1])
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = values
    return rows


def _of_rows(rows: Sequence[Sequence[object]], name: str, sheet: str | None) -> Grid:
    return Grid(name, sheet, [Cells.of_values(column) for column in zip_longest(*rows)])


def _text_file(path: Path, start: bytes, name: str, notes: Notes) -> Grid:
    import chardet

    chosen = notes.about_file(name)
    detected = chardet.detect(start, max_bytes=SNIFFED_BYTES, include_encodings=ENCODINGS)
    encoding = chosen.encoding or detected["encoding"] or "utf-8"
    encoding = "utf8" if encoding in ("ascii", "utf-8", "utf-8-sig") else encoding  # polars' name
    try:
        return _parsed(path, encoding, start.decode(encoding, "ignore"), name, chosen.separator)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            "{file} is not text in the encoding {encoding}. Save it as CSV in UTF-8, "
            "or name its encoding in drillwise.toml: {line}",
            file=name,
            encoding=encoding,
            line=Option("", ("files", name, "encoding"), "gb18030").toml,
        ) from error
    except csv.Error as error:
        raise InputError(
            "{file} has a quotation mark that is misplaced or never closed, in line {line}.",
            file=name,
            line=error,
        ) from error


def _parsed(path: Path, encoding: str, start: str, name: str, separator: str | None) -> Grid:
    lines = start.lstrip("\ufeff").splitlines()[:SNIFFED_LINES]
    separator = separator or _separator(lines)
    width = max((line.count(separator) + 1 for line in lines), default=1)
    _refuse_above(MOST_COLUMNS, width, later("columns"), name)
    if "\n" in start and f'{separator} "' not in start and separator.isascii():
        try:
            table = pl.read_csv(
                path,
                encoding=encoding,
                has_header=False,
                separator=separator,
                schema=dict.fromkeys(map(str, range(width)), pl.String),
                missing_columns="insert",
                glob=False,
            )
        except pl.exceptions.PolarsError:
            pass  # rows of uneven length, or times such as 7"5: left to the lenient reader
        else:
            _refuse_above(MOST_ROWS, len(table), later("rows"), name)
            return Grid(name, None, [Cells.of(table.drop_in_place(c)) for c in table.columns])
    text = path.read_text(encoding=encoding).lstrip("\ufeff")
    return _of_rows(_lenient_rows(text, separator, name), name, None)


def _lenient_rows(text: str, separator: str, name: str) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(islice(reader, MOST_ROWS + 1))
    except csv.Error as error:
        raise csv.Error(len(rows) + 1) from error
    _refuse_above(MOST_ROWS, len(rows), later("rows"), name)
    _refuse_above(MOST_COLUMNS, max(map(len, rows), default=0), later("columns"), name)
    return rows


def _separator(lines: list[str]) -> str:
    import clevercsv

    sample = "\n".join(line[:2000] for line in lines).replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _refuse_above(limit: int, amount: int, things: str, name: str) -> None:
    if amount > limit:
        raise InputError(
            "{file} has more than {limit} {things}, which is the most that is read. "
            "Delete stray cells far from the table, or split the file.",
            file=name,
            limit=format(limit, ","),
            things=_(things),
        )


def _damaged(name: str) -> InputError:
    return InputError(
        "{file} is damaged, or is not a spreadsheet. Open it and save it again as xlsx or CSV.",
        file=name,
    )
