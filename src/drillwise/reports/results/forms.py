"""An academy's own upload template: its cells, and what each of its columns asks for."""

import codecs
import csv
import datetime
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import openpyxl
from python_calamine import CalamineError, CalamineWorkbook

from drillwise.errors import InputError
from drillwise.records import units
from drillwise.records.vocabulary import BRACKETS, folded, has_chinese, key, pattern, plain, role_of
from drillwise.sheets.grids.opening import encoding_of

MOST_BYTES = 20_000_000
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_PARTS = {
    "points": "得分|分数|评分|points|pts",
    "grade": "等级|grade",
    "bonus": "附加分|加分|bonus",
    "score": "成绩|raw|rawscore|result|score",
}
"""What may follow an event's name in a header, or stand under it."""
_WHOLE = {
    "total": "总分|学年总分|总成绩|total|totalscore|totalpoints",
    "grade": "等级|总分等级|等级评定|总评|grade|go/nogo|pass/fail|overall",
    "bonus": "附加分|加分|bonus|bonuspoints",
    "mos": "mos",
    "alternate": "alt(ernate)?event",
    "alternate_score": "alt(ernate)?(event)?(time|result)",
}
_CLOCK = re.compile(r"\d+(:|['′’]|分)\d\d(?:\.\d+)?([\"″”]|''|秒)?")


class Form:
    """A workbook in memory, whatever the file was, and the way to save it again."""

    def __init__(self, path: Path) -> None:
        self.suffix = path.suffix.lower()
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise InputError("{path} is not a template file of up to 20 MB.", path=path)
        try:
            if self.suffix in (".xlsx", ".xlsm"):
                self.book = openpyxl.load_workbook(
                    path, keep_vba=self.suffix == ".xlsm", rich_text=True
                )
            elif self.suffix in TEXT_SUFFIXES:
                self.book = _book_of({"Sheet1": self._rows_of_text(path.read_bytes())})
            else:  # nothing writes the older formats, so only their values are kept
                old = CalamineWorkbook.from_path(path)
                sheets = (old.get_sheet_by_name(name) for name in old.sheet_names)
                self.book = _book_of(
                    {it.name: it.to_python(skip_empty_area=False) for it in sheets}
                )
                self.suffix = ".xlsx"
        except (
            zipfile.BadZipFile,
            CalamineError,
            csv.Error,
            KeyError,
            ValueError,
            SyntaxError,
        ) as error:
            raise InputError("{path} cannot be read as a spreadsheet.", path=path) from error

    def _rows_of_text(self, content: bytes) -> list[list[str]]:
        self.encoding = "utf_8_sig" if content.startswith(codecs.BOM_UTF8) else encoding_of(content)
        text = content.decode(self.encoding)
        self.separator = max(",\t;", key=text[:2000].count)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=self.separator))

    def save(self, path: Path) -> None:
        if self.suffix not in TEXT_SUFFIXES:
            self.book.save(path)
            return
        with path.open("w", encoding=self.encoding, errors="replace", newline="") as file:
            writer = csv.writer(file, delimiter=self.separator, lineterminator=self.newline)
            writer.writerows(self.book.active.values)


def _book_of(sheets: dict[str, Sequence[Sequence[Any]]]) -> openpyxl.Workbook:
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row, values in enumerate(rows, 1):
            for column, value in enumerate(values, 1):
                put(sheet.cell(row, column), None if value == "" else value)
    return book


def put(cell: Any, value: object) -> None:
    """Text stays text, even if it starts as a formula does."""
    cell.value = value
    if isinstance(value, str):
        cell.data_type = "s"


def text_of(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else plain(str(value))


@dataclass(frozen=True)
class FormColumn:
    number: int
    header: str
    role: str | None
    """Of a column about the person or the whole test."""
    event: str
    """The header less its `part`, which may be an event's name."""
    part: str
    samples: tuple[Any, ...]
    """Cells that are filled in already, which show how the academy writes them."""

    @property
    def unit(self) -> str | None:
        hints = (hint[1:-1] for hint in re.findall(BRACKETS, plain(self.header)))
        return next(filter(None, map(units.known_unit, hints)), None)

    def time_form(self, usual: str) -> str:
        """ "seconds", "minutes", "cell" for Excel's own times, or a form for `words.clock`."""
        for value in self.samples:
            if isinstance(value, datetime.time | datetime.timedelta):
                return "cell"
            if found := _CLOCK.fullmatch(str(value).strip()):
                return f"{{minutes}}{found[1]}{{seconds}}{found[2] or ''}"
        header = folded(self.header)
        if pattern("units", "minutes.seconds").search(header):
            return "{minutes}.{seconds}"
        if hint := pattern("units", "clock").search(header):
            return "{minutes}:{seconds}" if ":" in hint[0] else usual
        numbers = [float(it) for it in map(str, self.samples) if re.fullmatch(r"\d+(\.\d+)?", it)]
        if self.unit == "s" or (numbers and min(numbers) >= 60):
            return "seconds"
        return "minutes" if self.unit == "min" else "{minutes}.{seconds}" if numbers else usual

    def sex_codes(self, is_national: bool) -> dict[str, object]:
        seen = {text_of(value) for value in self.samples}
        for male, female in ("12", "男女", "MF", ("Male", "Female")):
            if seen & {male, female}:
                return {"M": male, "F": female}
        male, female = "12" if is_national else "男女" if has_chinese(self.header) else "MF"
        return {"M": male, "F": female}


def header_of(sheet: Any) -> tuple[list[FormColumn], int] | None:
    """The columns under the first row that asks who a person is, and the first row below them."""
    rows = [
        list(map(text_of, row))
        for row in sheet.iter_rows(
            max_row=min(sheet.max_row, 30), max_col=min(sheet.max_column, 500), values_only=True
        )
    ]
    for index, row in enumerate(rows):
        if sum(map(bool, row)) < 2 or not {"trainee", "national_id", "name"} & {*map(role_of, row)}:
            continue
        below = rows[index + 1] if rows[index + 1 :] else []
        has_two_rows = sum(key(text) in "|".join(_PARTS.values()).split("|") for text in below) > 1
        first, columns, above = index + 2 + has_two_rows, [], ""
        for number, text in enumerate(row, 1):
            under = below[number - 1] if has_two_rows else ""
            above = text or (under and above)
            if header := f"{above} {under}".strip():
                cells = sheet.iter_rows(
                    first, min(first + 50, sheet.max_row), number, number, values_only=True
                )
                columns.append(
                    _column(number, header, tuple(it for (it,) in cells if it is not None))
                )
        return columns, first
    return None


def _column(number: int, header: str, samples: tuple[Any, ...]) -> FormColumn:
    bare = re.sub(BRACKETS, "", folded(header)).strip(" *")
    whole = (name for name, words in _WHOLE.items() if re.fullmatch(words, key(bare)))
    role = next(whole, None) or role_of(header)
    for part, words in _PARTS.items():
        if found := re.fullmatch(f"(.+?)[ :：]*(?:{words})", bare):
            return FormColumn(number, header, role, found[1], part, samples)
    return FormColumn(number, header, role, bare, "score", samples)
