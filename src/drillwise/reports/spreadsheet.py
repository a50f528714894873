"""Tables as Excel sheets, with real numbers, dates and times, in which text is never a formula.

XlsxWriter makes the workbook, its styles and its headers. It takes cells one at a time, which
would be most of a run's writing, so the rows are made by polars and put into its sheets.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import east_asian_width

import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from drillwise.files import atomic_file

MOST_ROWS = 1_048_575
"""Excel's limit, less the header. A longer table goes on in another sheet."""
TEXT, COUNT, FIGURE, SHARE, DAY = "@", "#,##0", "#,##0.0", "0%", "yyyy-mm-dd"
_MOST_LETTERS = 32_767
_CELLS_AT_ONCE = 500_000
_DAY_OF_1970 = 25_569
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}


class SheetColumn(NamedTuple):
    header: str
    values: pl.Series
    """Text, numbers or dates. A null is an empty cell."""
    code: str | pl.Series = "General"
    """Excel's number format, for all cells or for each."""
    words: pl.Series | None = None
    """Where not null, text in place of the value, such as "absent" among numbers."""


def score_column(
    header: str,
    scores: pl.Series,
    subject: str | pl.Series,
    subjects: pl.DataFrame,
    words: pl.Series | None = None,
) -> SheetColumn:
    """Results as people write them. `subjects` has subject, unit, decimals, clock and _scale."""
    cells = pl.DataFrame({"score": scores.cast(pl.Float64)}).with_columns(
        subject=pl.lit(subject), words=pl.lit(words, pl.String)
    )
    about = subjects.select("subject", "unit", "decimals", "clock", "_scale")
    cells = cells.join(about, on="subject", how="left", maintain_order="left")
    score, scale = pl.col("score"), pl.col("_scale")
    on_clock = pl.col("clock") & (score >= 0)
    decimals = pl.lit(".000").str.head(pl.col("decimals") + 1).str.strip_suffix(".")
    seconds = pl.when(pl.col("unit") == "s").then(pl.lit('" s"')).otherwise(pl.lit(""))
    place = score.round().cast(pl.Int64, strict=False).clip(0, scale.list.len().cast(pl.Int64) - 1)
    values, code, texts = cells.select(
        values=pl.when(on_clock).then(score / 86_400).otherwise(score),
        code=pl.when(on_clock).then("[m]:ss" + decimals).otherwise("0" + decimals + seconds),
        words=pl.coalesce("words", scale.list.get(place, null_on_oob=True)),
    )
    return SheetColumn(header, values, code, texts if texts.count() else None)


class Spreadsheet:
    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self.book = book
        """For whatever else XlsxWriter can add."""
        self.bodies: dict[str, tuple[list[SheetColumn], int]] = {}
        look = {"bold": True, "font_color": "white", "bg_color": "#1F5F78", "valign": "vcenter"}
        self._header = book.add_format({**look, "text_wrap": True, "align": "center"})
        self._style = cache(self._new_style)

    def notes(self, title: str, lines: Sequence[str]) -> None:
        """A sheet of sentences, of which the first is a heading."""
        sheet = self.book.add_worksheet(title)
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, 80)
        sheet.fit_to_pages(1, 0)
        for row, line in enumerate(lines):
            size = 11 if row else 16
            look = {"text_wrap": True, "valign": "top", "font_size": size, "bold": not row}
            sheet.set_row(row, 1.5 * size * (1 + _width(line) * size // 800))
            sheet.write_string(row, 0, line, self.book.add_format(look))

    def table(self, title: str, columns: Sequence[SheetColumn], top: int = 0) -> Any:
        """Returns the XlsxWriter sheet, whose first `top` rows are left free for captions."""
        most = MOST_ROWS - top
        sheets = []
        for n, start in enumerate(range(0, len(columns[0].values) or 1, most), 1):
            part = [_sliced(column, start, most) for column in columns]
            sheets.append(self._sheet(title + f" {n}" * (n > 1), part, top))
        return sheets[0]

    def _sheet(self, title: str, columns: list[SheetColumn], top: int) -> Any:
        sheet = self.book.add_worksheet(title)
        sheet.set_row(top, 32)
        for place, (header, values, *_rest) in enumerate(columns):
            texts = values.drop_nulls().head(200 * (values.dtype == pl.String))
            width = max(11, _width(header) // 2 + 6, *(_width(text) + 3 for text in {*texts}))
            sheet.set_column(place, place, min(width, 70))
            sheet.write_string(top, place, header, self._header)
        sheet.freeze_panes(top + 1, 1)
        sheet.autofilter(top, 0, top + len(columns[0].values), len(columns) - 1)
        sheet.repeat_rows(top)
        sheet.set_landscape()
        sheet.fit_to_pages(1 + len(columns) // 20, 0)
        styled = [column._replace(code=self._styles_of(column)) for column in columns]
        self.bodies[f"xl/worksheets/sheet{sheet.index + 1}.xml"] = styled, top + 2
        return sheet

    def _styles_of(self, column: SheetColumn) -> pl.Series:
        """The number of each cell's style, as text."""
        values, code = column.values, column.code
        if values.dtype == pl.String:
            code = TEXT
        elif values.dtype.is_temporal():
            code = DAY
        if isinstance(code, str):
            return pl.repeat(self._style(code), len(values), eager=True)
        styles = {it: self._style(it) for it in code.drop_nulls().unique(maintain_order=True)}
        return code.replace_strict(styles, default="0", return_dtype=pl.String)

    def _new_style(self, code: str) -> str:
        style = self.book.add_format({"num_format": code, "indent": int(code == TEXT)})
        return str(style._get_xf_index())


@contextmanager
def spreadsheet(path: Path) -> Iterator[Spreadsheet]:
    frame = io.BytesIO()
    with xlsxwriter.Workbook(frame, {"in_memory": True}) as book:
        yield (made := Spreadsheet(book))
    with (
        atomic_file(path) as draft,
        zipfile.ZipFile(frame) as parts,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as whole,
    ):
        for name in parts.namelist():
            if name not in made.bodies:
                whole.writestr(name, parts.read(name))
                continue
            columns, first_row = made.bodies[name]
            may_pass_2_gb = len(columns) * len(columns[0].values) > 10_000_000
            with whole.open(name, "w", force_zip64=may_pass_2_gb) as part:
                part.writelines(_filled(parts.read(name), columns, first_row))


def _filled(sheet: bytes, columns: list[SheetColumn], first_row: int) -> Iterator[bytes]:
    n_rows = len(columns[0].values)
    corner = f"{xl_col_to_name(len(columns) - 1)}{first_row + n_rows - 1}"
    sheet = re.sub(b'<dimension ref="[^"]*"', f'<dimension ref="A1:{corner}"'.encode(), sheet)
    head, end, tail = sheet.partition(b"</sheetData>")
    yield head
    step = max(1, _CELLS_AT_ONCE // len(columns))
    for start in range(0, n_rows, step):
        numbers = pl.int_range(start, min(start + step, n_rows), eager=True) + first_row
        row = pl.col("row")
        cells = [_cell(_sliced(it, start, step), xl_col_to_name(n)) for n, it in enumerate(columns)]
        line = pl.concat_str(pl.format('<row r="{}">', row), *cells, ignore_nulls=True) + "</row>"
        rows = pl.DataFrame({"row": numbers.cast(pl.String)})
        yield rows.select(line.str.join().cast(pl.Binary)).item()
    yield end + tail


def _cell(column: SheetColumn, letters: str) -> pl.Expr:
    values, style = column.values, pl.lit(column.code)

    def text(texts: pl.Series) -> pl.Expr:
        shown = pl.lit(texts).str.head(_MOST_LETTERS)
        shown = shown.str.replace_all("_x[0-9A-Fa-f]{4}_", "_x005F$0").str.replace_many(_ESCAPES)
        form = f'<c r="{letters}{{}}" s="{{}}" t="inlineStr"><is><t xml:space="preserve">{{}}'
        return pl.format(form + "</t></is></c>", "row", style, shown)

    if values.dtype == pl.String:
        cell = text(values)
    else:
        number = pl.lit(values)
        if values.dtype.is_temporal():
            number = number.cast(pl.Date).cast(pl.Int32) + _DAY_OF_1970
        elif values.dtype.is_float():
            number = pl.when(number.is_finite()).then(number)
        cell = pl.format(f'<c r="{letters}{{}}" s="{{}}"><v>{{}}</v></c>', "row", style, number)
    return cell if column.words is None else pl.coalesce(text(column.words), cell)


def _sliced(column: SheetColumn, start: int, length: int) -> SheetColumn:
    header, values, code, words = column
    return SheetColumn(
        header,
        values.slice(start, length),
        code if isinstance(code, str) else code.slice(start, length),
        None if words is None else words.slice(start, length),
    )


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)
