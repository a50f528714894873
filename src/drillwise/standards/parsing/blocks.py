"""A standard's cells, sorted into its four kinds of rows by the headers above them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from drillwise.errors import InputError
from drillwise.records.vocabulary import key
from drillwise.standards.parsing.notation import number

Sheet = tuple[str | None, Iterable[Sequence[tuple[str, str]]]]
"""A sheet's name, and its rows as pairs of a cell's address and its text."""

_HEADERS = {
    "rule": "rule|规则",
    "value": "value|值|取值",
    "subject": "subject|event|科目|课目|项目",
    "also called": "also called|other names|别名",
    "unit": "unit|单位|计量单位",
    "better": "better|方向",
    "weight": "weight|权重",
    "pass points": "pass points|及格分|合格分",
    "must pass": "must pass|必须及格|必须合格",
    "compulsory": "compulsory|不可免测",
    "define group": "define group|定义组别",
    "instead of": "instead of|替代",
    "pass": "pass|pass mark|go|及格线|合格线",
    "grade": "grade|等级",
    "total": "total|from total|总分",
    "passes": "passes|通过|是否通过",
    "from": "from|valid from|生效日期",
    "until": "until|valid until|截止日期",
    "note": "note|notes|comment|remarks|备注|说明",
}
_ATTRIBUTES = {
    "sex": "sex|gender|性别",
    "age": "age|年龄",
    "study_year": "study year|year|年级",
    "category": "category|人员类别|类别",
    "unit": "roster unit|所在单位",
    "height_cm": "height cm|身高",
    "weight_kg": "weight kg|体重",
}
_COLUMNS = {
    "rules": {"rule", "value"},
    "tables": {"subject", "also called", "unit", "better", "weight", "pass points", "must pass"}
    | {"instead of", "compulsory", "pass", "from", "until"},
    "groups": {"define group", "from", "until"},
    "grades": {"grade", "total", "passes", "from", "until"},
}
_MARKS = {
    "rules": {"rule", "value"},
    "groups": {"define group"},
    "tables": {"subject"},
    "grades": {"grade", "total"},
}


def meaning(text: str, words: Mapping[str, str]) -> str | None:
    """The entry of `words` that lists the text among its spellings."""
    return _by_spelling(tuple(words.items())).get(key(text))


@cache
def _by_spelling(words: tuple[tuple[str, str], ...]) -> dict[str, str]:
    return {word: name for name, listed in reversed(words) for word in key(listed).split("|")}


@dataclass(frozen=True)
class Cell:
    text: str
    place: str


@dataclass
class Row:
    kind: str
    place: str
    named: dict[str, Cell] = field(default_factory=dict)
    attributes: dict[str, Cell] = field(default_factory=dict)
    points: dict[float, Cell] = field(default_factory=dict)
    bonus: dict[float, Cell] = field(default_factory=dict)


class Faults(list[tuple[str, InputError]]):
    """Everything wrong with a file, so that one reading reports it all."""

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.append((place, error))

    def __str__(self) -> str:
        lines = list(dict.fromkeys(f"  {place}: {error}" for place, error in self))
        return "\n".join(lines[:30] + ["  …"] * (len(lines) > 30))


def rows_of(sheets: Iterable[Sheet], faults: Faults) -> Iterator[Row]:
    for name, rows in sheets:
        kind, columns, strays = None, {}, []
        for texts in rows:
            cells = {
                column: Cell(text.strip(), f"{name}!{address}" if name else address)
                for column, (address, text) in enumerate(texts)
                if text.strip(" \t\r\n\u3000\xa0-–—/")
            }
            first = next(iter(cells.values()), None)
            if first is None or len({cell.text for cell in cells.values()}) == 1:
                continue  # a title or a remark
            if found := _kind_of_header(cells.values()):
                kind, columns = found, _columns(found, cells, faults)
            elif kind:
                yield _row(Row(kind, first.place), cells, columns, faults)
            else:
                strays.append(first.place)
        if kind is None and len(strays) > 1:
            message = InputError(
                "These rows have no header. It needs “subject”, or “grade” and “total”, "
                "or “rule” and “value”."
            )
            faults.append((strays[0], message))


def _kind_of_header(cells: Iterable[Cell]) -> str | None:
    names = {meaning(cell.text, _HEADERS) for cell in cells if not cell.text[0].isdigit()}
    return next((kind for kind, marks in _MARKS.items() if marks <= names), None)


Column = tuple[str, str | float]
"""Which part of a Row a column fills, and under which key."""


def _columns(kind: str, cells: Mapping[int, Cell], faults: Faults) -> dict[int, Column]:
    columns: dict[int, Column] = {}
    for index, cell in cells.items():
        column = _column(kind, cell.text)
        if column in columns.values() and column != ("named", "note"):
            faults.append((cell.place, InputError("“{text}” is given twice.", text=cell.text)))
        columns[index] = column
    return columns


def _column(kind: str, text: str) -> Column:
    name = meaning(text, _HEADERS)
    if name and (name == "note" or name in _COLUMNS[kind]):
        return "named", name
    scored = re.fullmatch(r"(?i)(bonus|加分|\+)?\s*([\d.,]+)\s*(?:分|points?|pts)?", text)
    if kind == "tables" and scored and (points := number(scored[2])) is not None:
        return "bonus" if scored[1] else "points", points
    return "attributes", meaning(text, _ATTRIBUTES) or text


def _row(row: Row, cells: Mapping[int, Cell], columns: Mapping[int, Column], faults: Faults) -> Row:
    for index, cell in cells.items():
        if index in columns:
            part, name = columns[index]
            getattr(row, part)[name] = cell
        else:
            faults.append((cell.place, InputError("“{text}” has no header.", text=cell.text)))
    return row
