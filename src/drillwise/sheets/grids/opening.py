"""Files and tables in memory, as grids of cells."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from drillwise.errors import EmptyFile, InputError
from drillwise.language import later
from drillwise.national_ids import hide
from drillwise.records.questions import Option
from drillwise.sheets.grids.grid import MOST_COLUMNS, Grid, refuse_above
from drillwise.sheets.grids.workbooks import MOST_WORKBOOK_BYTES, workbook_grids
from drillwise.sheets.notes import Notes
from drillwise.values.cells import Cells

MOST_TEXT_BYTES = 4 * 2**30
MOST_ROWS = 50_000_000
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950", "cp1252"]
SNIFFED_BYTES = 2**20
SNIFFED_ROWS = 40
SHORT_TEXT = 20_000
"""Up to this many characters, Python is through a file before polars has started."""


def read_grids(path: Path, name: str, notes: Notes) -> Iterator[Grid]:
    """Going by content, since exports often have the wrong extension."""
    try:
        with path.open("rb") as file:
            start = file.read(SNIFFED_BYTES)
    except FileNotFoundError:
        raise InputError("{file} is a link that leads nowhere.", file=name) from None
    except OSError as error:
        raise InputError("{file} cannot be opened: {why}", file=name, why=error.strerror) from None
    opening, suffix = start.lstrip(b"\xef\xbb\xbf \r\n"), path.suffix.lower()
    if not opening:
        raise EmptyFile(later("{file} is empty."), file=name)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        refuse_above(MOST_WORKBOOK_BYTES, path.stat().st_size, later("bytes"), name)
        yield from workbook_grids(path, name, notes)
    elif opening[:9].lower().startswith((b"<html", b"<!doctype", b"<?xml", b"<table", b"<meta")):
        raise InputError(
            "{file} is a web page or XML under another name. Open it and save it as xlsx.",
            file=name,
        )
    elif not start.startswith(b"%PDF") and (
        suffix in (".csv", ".tsv", ".txt") or (suffix == ".xls" and b"\t" in start[:1000])
    ):
        refuse_above(MOST_TEXT_BYTES, path.stat().st_size, later("bytes"), name)
        yield _text_file(path, start, name, notes)
    else:
        raise InputError("{file} is not a spreadsheet. Save it as xlsx or CSV.", file=name)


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


def encoding_of(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # The likeliest is first, but bytes that are valid UTF-8 are nothing else.
    found = [match.encoding for match in from_bytes(content, cp_isolation=ENCODINGS, threshold=1)]
    return found[0] if found and "utf_8" not in found else "utf8"


def _text_file(path: Path, start: bytes, name: str, notes: Notes) -> Grid:
    chosen = notes.about_file(name)
    if len(start) == SNIFFED_BYTES:  # end with a whole character, in UTF-16 too
        start = start[: start.rfind(b"\n") // 2 * 2 if b"\0" in start else start.rfind(b"\n")]
    encoding = chosen.encoding or encoding_of(start)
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
    sample = start.lstrip("\ufeff").replace("\0", "")
    widths = {mark: _widths(sample, mark) for mark in separator or ",;\t|"}
    # The separator gives the most rows the same number of cells.
    separator = max(widths, key=lambda mark: _commonest(widths[mark]))
    width = max(widths[separator], default=1)
    refuse_above(MOST_COLUMNS, width, later("columns"), name)
    if (
        len(start) > SHORT_TEXT
        and "\n" in start
        and f'{separator} "' not in start
        and separator.isascii()
    ):
        try:
            table = pl.read_csv(
                path if path.as_posix().isprintable() else path.read_bytes(),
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
            refuse_above(MOST_ROWS, len(table), later("rows"), name)
            return Grid(name, None, [Cells.of(table.drop_in_place(c)) for c in table.columns])
    text = path.read_text(encoding=encoding).lstrip("\ufeff")
    return Grid.of_rows(_lenient_rows(text, separator, name), name, None)


def _lenient_rows(text: str, separator: str, name: str) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(islice(reader, MOST_ROWS + 1))
    except csv.Error as error:
        raise csv.Error(len(rows) + 1) from error
    refuse_above(MOST_ROWS, len(rows), later("rows"), name)
    refuse_above(MOST_COLUMNS, max(map(len, rows), default=0), later("columns"), name)
    return rows


def _widths(sample: str, separator: str) -> list[int]:
    rows = csv.reader(io.StringIO(sample[: csv.field_size_limit()], ""), delimiter=separator)
    return [*map(len, islice(filter(None, rows), SNIFFED_ROWS))]


def _commonest(widths: list[int]) -> tuple[int, int]:
    return max(((n, width) for width, n in Counter(widths).items() if width > 1), default=(0, 0))
