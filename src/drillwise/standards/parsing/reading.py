"""A standard from the cells of its file. The format is in docs/standards.md."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from math import inf
from pathlib import Path
from typing import Any, TypeVar, cast

from drillwise.errors import InputError
from drillwise.records import units
from drillwise.records.vocabulary import label_key, words
from drillwise.standards.parsing import notation
from drillwise.standards.parsing.blocks import Cell, Faults, Row, Sheet, meaning, rows_of
from drillwise.standards.parsing.lines import evident_kind, lines_of, marks_of, texts_of
from drillwise.standards.parsing.validation import validate
from drillwise.standards.standard import (
    GROUP,
    Condition,
    Event,
    GradeLine,
    Group,
    Kind,
    Rules,
    ScoreTable,
    Standard,
    first_day,
)

Value = TypeVar("Value")

_RULES = {
    "total": "total|总分",
    "decimals": "decimals|小数位|小数位数",
    "retest": "retest|补测|补考",
    "exempt": "exempt|免测|免考",
    "unfinished": "unfinished|未完成",
    "required": "required|必考|应考科目",
    "period": "period|计分周期",
    "retest of": "retest of|补测范围",
    "make-ups": "make-ups|补测次数",
    "make-up cap": "make-up cap|补测最高分",
    "temporary profile": "temporary profile|临时免测",
    "years": "years|学制",
    "final year share": "final year share|毕业学年占比",
    "graduation total": "graduation total|毕业分数线",
}
_INCOMPLETE = {"incomplete": "incomplete|不完整"}
_CHOICES = {
    "total": {"sum": "sum|求和", "mean": "mean|average|平均"},
    "decimals": {str(n): str(n) for n in range(5)},
    "retest": {"latest": "latest|last|最近", "best": "best|最好", "first": "first|首次"},
    "exempt": {**_INCOMPLETE, "rescale": "rescale|折算", "pass": "pass|及格|合格"},
    "unfinished": {**_INCOMPLETE, "zero": "zero|零分"},
    "required": {"all": "all|全部", "held": "held|已组织"},
    "period": {"round": "round|轮次", "academic year": "academic year|学年"},
    "retest of": {"event": "event|单项", "whole test": "whole test|whole|全部"},
    "make-ups": {str(n): str(n) for n in range(10)},
    "temporary profile": {"exempt": "exempt|免测", **_INCOMPLETE},
    "years": {str(n): str(n) for n in range(2, 13)},
}
"""The rules that are not listed take any amount."""
_GROUP_HEADERS = {GROUP: "group|组别"}
_BETTER = {**words("cells")["directions"], "band": "band|区间"}
_OF_EVENT = ("unit", "better", "instead of")


def read_standard(sheets: Iterable[Sheet], path: Path) -> Standard:
    """Raises one InputError that lists every fault with its cell."""
    faults = Faults()
    rows = defaultdict(list)
    for row in rows_of(sheets, faults):
        rows[row.kind].append(row)
    groups = tuple(
        Group(
            _parsed(_needed(row, "define group", faults), str, "", faults), _conditions(row, faults)
        )
        for row in rows["groups"]
    )
    if groups:  # otherwise a column of that name is the roster's
        _refer_to(groups, [*rows["tables"], *rows["grades"]], faults)
    tables = _tables(rows["tables"], faults)
    grades = [_grade(row, faults) for row in rows["grades"]]
    rules = _rules(rows["rules"], faults)
    tables.sort(key=first_day, reverse=True)
    grades.sort(key=first_day, reverse=True)
    standard = Standard(path.stem, tuple(tables), tuple(grades), rules, path, groups)
    if not faults:
        validate(standard, faults)
    if faults:
        raise InputError("{path} cannot be used as a standard:\n{faults}", path=path, faults=faults)
    return standard


def _refer_to(groups: tuple[Group, ...], rows: list[Row], faults: Faults) -> None:
    named = _one_of({group.name: group.name for group in groups})
    for row in rows:
        for header in [name for name in row.attributes if meaning(name, _GROUP_HEADERS)]:
            cell = row.attributes[GROUP] = row.attributes.pop(header)
            for name in notation.alternatives(cell.text):
                _parsed(Cell(name, cell.place), named, "", faults)


def _parsed(
    cell: Cell | None, parse: Callable[[str], Value], blank: Value, faults: Faults
) -> Value:
    if cell:
        with faults.at(cell.place):
            return parse(cell.text)
    return blank


def _needed(row: Row, column: str, faults: Faults) -> Cell | None:
    if column not in row.named:
        faults.append((row.place, InputError("This row needs a “{column}”.", column=column)))
    return row.named.get(column)


def _one_of(spellings: Mapping[str, str]) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if name := meaning(text, spellings):
            return name
        raise InputError(
            "“{text}” should be one of: {words}.", text=text, words=", ".join(spellings)
        )

    return parse


def _rules(rows: list[Row], faults: Faults) -> Rules:
    chosen: dict[str, Any] = {}
    for row in rows:
        rule = _parsed(_needed(row, "rule", faults), _one_of(_RULES), None, faults)
        if rule in chosen:
            faults.append((row.place, InputError("“{text}” is given twice.", text=rule)))
        if rule and (cell := _needed(row, "value", faults)):
            if rule in _CHOICES:
                word = _parsed(cell, _one_of(_CHOICES[rule]), "0", faults)
                chosen[rule] = int(word) if word.isdigit() else word
            else:
                chosen[rule] = _parsed(cell, notation.amount, 0.5, faults)
    rules = Rules(**{re.sub("[ -]", "_", rule): value for rule, value in chosen.items()})
    if rules.graduation_total is not None and not (rules.years and 0 < rules.final_year_share <= 1):
        message = InputError(
            "A graduation total needs the rule “years”, and a final year share of up to 100%."
        )
        faults.append((rows[0].place, message))
    return rules


def _conditions(row: Row, faults: Faults) -> tuple[Condition, ...]:
    conditions = []
    for attribute, cell in sorted(row.attributes.items()):
        with faults.at(cell.place):
            conditions.append(notation.condition(attribute, cell.text))
    start = _parsed(row.named.get("from"), notation.day, -inf, faults)
    stop = _parsed(row.named.get("until"), notation.day, inf, faults) + 1
    if start >= stop:
        faults.append((row.place, InputError("This row ends before it starts.")))
    if (start, stop) != (-inf, inf):
        conditions.append(Condition("date", spans=((start, stop),)))
    return tuple(conditions)


def _grade(row: Row, faults: Faults) -> GradeLine:
    return GradeLine(
        _parsed(_needed(row, "grade", faults), str, "", faults),
        _parsed(row.named.get("total"), notation.amount, 0.0, faults),
        _parsed(_needed(row, "passes", faults), notation.yes, False, faults),
        _conditions(row, faults),
        row.place,
    )


def _tables(rows: list[Row], faults: Faults) -> list[ScoreTable]:
    rows_by_event = defaultdict(list)
    subject = None
    for row in rows:  # a blank subject continues the one above
        if subject := row.named.get("subject") or subject or _needed(row, "subject", faults):
            row.named["subject"] = subject
            rows_by_event[label_key(subject.text)].append(row)
    shared = {name: _shared_cells(own, faults) for name, own in rows_by_event.items()}
    tables = []
    for name, own in rows_by_event.items():
        cells = shared[name]
        if cell := cells.get("instead of"):
            main = shared.get(label_key(cell.text), cells)
            if "instead of" in main:
                message = InputError("“{text}” should be one of the main subjects.", text=cell.text)
                faults.append((cell.place, message))
            inherited = {
                it: main[it] for it in ("weight", "pass points", "must pass") if it in main
            }
            cells = inherited | cells | {"instead of": main["subject"]}
        scored = [row for row in own if marks_of(row)]
        if not scored:
            faults.append((own[0].place, InputError("This subject has no row of marks.")))
        elif event := _event(cells, own, faults):
            tables += [_table(row, event, cells | row.named, faults) for row in scored]
    return tables


def _shared_cells(rows: list[Row], faults: Faults) -> dict[str, Cell]:
    """What holds for all of a subject's rows: its unit and the like, and rows without marks."""
    shared = {"subject": rows[0].named["subject"]}
    for row in rows:
        scored = bool(marks_of(row))
        if not scored and _conditions(row, faults):
            faults.append((row.place, InputError("This row has conditions and no marks.")))
        for column, cell in row.named.items():
            if column in _OF_EVENT or not (scored or column in ("note", "also called")):
                first = shared.setdefault(column, cell)
                if label_key(first.text) != label_key(cell.text):
                    message = InputError("This disagrees with {cell}.", cell=first.place)
                    faults.append((cell.place, message))
    return shared


def _event(cells: Mapping[str, Cell], rows: list[Row], faults: Faults) -> Event | None:
    texts = texts_of(rows)
    evident = evident_kind(texts)
    better = _parsed(cells.get("better"), _one_of(_BETTER), None, faults)
    kind = evident if evident == "words" else better or evident
    if kind is None:
        if "better" not in cells:
            message = InputError("Say under “better” whether higher or lower is better.")
            faults.append((rows[0].place, message))
        return None
    unit = _parsed(cells.get("unit"), str, None, faults)
    if units.factor(unit, "s") and (unit or any(map(notation.clock, texts))):
        unit = "s"
    ends = (
        [end for text in texts for end in notation.ends(text) or [text]] if kind == "band" else []
    )
    names = (row.named["also called"].text for row in rows if "also called" in row.named)
    return Event(
        cells["subject"].text,
        cast(Kind, kind),
        units.canonical(unit),
        tuple(name for text in names for name in notation.alternatives(text)),
        _parsed(cells.get("instead of"), str, None, faults),
        min(max(map(notation.decimals, ends), default=0), 6),
    )


def _table(row: Row, event: Event, cells: Mapping[str, Cell], faults: Faults) -> ScoreTable:
    pass_points = _parsed(cells.get("pass points"), notation.amount, ScoreTable.pass_points, faults)
    return ScoreTable(
        event,
        lines_of(row, event, _parsed(cells.get("unit"), str, "", faults), pass_points, faults),
        _conditions(row, faults),
        _parsed(cells.get("weight"), notation.amount, 1.0, faults),
        pass_points,
        _parsed(cells.get("must pass"), notation.yes, False, faults),
        row.place,
        _parsed(cells.get("compulsory"), notation.yes, False, faults),
    )
