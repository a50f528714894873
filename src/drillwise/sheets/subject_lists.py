"""Tables of subjects: telling one, and reading its rows."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from drillwise.errors import InputError
from drillwise.records.tables import SUBJECTS
from drillwise.records.vocabulary import key, meaning, meanings, plain
from drillwise.sheets import contents
from drillwise.sheets.fields import UNREADABLE, Fields, attribute_name
from drillwise.sheets.headers import time_hint_in
from drillwise.sheets.scales import is_grade_word
from drillwise.sheets.subjects import BOUNDS, Subject, hinted, unit_named
from drillwise.sheets.tables import Column, Table

NAMES = ("code", "subject", "name")


def is_one(table: Table, kind_by_name: str | None) -> bool:
    """Whether a table's headers, or the name of its sheet, show that it lists subjects."""
    fields = {_field(column): column for column in reversed(table.columns)}
    roles = {column.header.role for column in table.columns}
    names = fields.get("code") or fields.get("subject")
    if kind_by_name == "subjects" and not roles & {"score", "hours"}:
        return bool(names or fields.get("name"))
    # A scoring standard names subjects too, but has points.
    has_points = any("points" in column.label.lower() for column in table.columns)
    if not names or has_points or roles & {"trainee", "national_id", "points", "score", "sex"}:
        return False
    return not contents.n_repeats(names.cells) and len(fields.keys() - {None}) > 1


def adopt_lists(tables: list[Table]) -> None:
    """Whatever its headers, a table that has a row for each code in the results lists subjects."""
    named = [set(t.naming.cells.sample) for t in tables if t.kind == "results" and t.naming]
    for table in tables:
        if table.kind in (None, "trainees") and not table.is_tidy and len(table.block.rows) < 5000:
            for column in table.columns[:2]:
                codes = set(column.cells.texts.to_list())
                is_key = column.content != "measures" and not contents.n_repeats(column.cells)
                if is_key and any(used and used <= codes for used in named) and not table.naming:
                    table.kind, column.role, column.is_fixed = "subjects", "code", True
                    break


def listed_in(fields: Fields) -> Iterator[Subject]:
    values = _values(fields)
    if not values.keys() & NAMES:
        raise InputError("{file} needs the column subject.", file=fields.table.name)
    rows = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
    given = ((row, [name for field in NAMES if (name := row.pop(field, None))]) for row in rows)
    by_code = {names[0]: (names[-1], row) for row, names in given if names}
    n_named = Counter(name for name, _ in by_code.values())
    for code, (name, row) in by_code.items():
        # Two subjects may share a name, and must stay two.
        shown = name if n_named[name] == 1 or name == code else f"{name} {code}"
        unit, header = row.pop("unit", None), hinted(shown)
        time_hint = time_hint_in(unit or "") or header.time_hint
        unit = unit_named(unit) if unit else header.unit
        yield Subject(header.name, code if code != header.name else None, unit, row, time_hint)


def _field(column: Column) -> str | None:
    """What a column of a table of subjects holds, going by its header."""
    if column.header.role in ("subject_code", "trainee"):
        return "code"
    return meanings("headers", "subjects").get(key(re.sub(r"\(.*\)", "", plain(column.label))))


def _values(fields: Fields) -> dict[str, list[Any]]:
    columns = [column for column in fields.table.columns if column.header.text]
    is_tidy = any(column.label == "subject" for column in columns)
    found: dict[str, list[Any]] = {}
    for column in sorted(columns, key=lambda c: (not c.is_fixed, c.label.lower() != _field(c))):
        field = _field(column) or (_by_content(column, columns) if not is_tidy else None)
        if column.is_fixed:
            field = {"subject_code": "code"}.get(str(column.role), column.role)
        if field == "ignore":
            continue
        if (
            field not in (*NAMES, *SUBJECTS)
            or field in found
            or (is_tidy and column.label != field)
        ):
            column.role = "attribute"
            found[attribute_name(column.label, {*found, *NAMES, *SUBJECTS})] = fields.read(
                column
            ).to_list()
            continue
        column.role = field
        found[str(field)] = column.cells.by_row().to_list()
        if field == "better" or field in BOUNDS:
            is_bad = column.cells.where(lambda text, field=field: not _fits(field, text))  # type: ignore[misc]
            fields.note(UNREADABLE, column, np.flatnonzero(is_bad))
    return found


def _by_content(column: Column, columns: list[Column]) -> str | None:
    if column.content == "units":
        return "unit"
    is_named = any(_field(other) in ("subject", "name") for other in columns)
    is_own = column.content == "words" and not contents.n_repeats(column.cells)
    return "name" if is_own and not is_named and column.header.role != "comment" else None


def _fits(field: str | None, text: str) -> bool:
    if field == "better":
        return bool(meaning("directions", text)) or contents.status_of(text) == "blank"
    return contents.is_measure(text) or is_grade_word(text) or contents.status_of(text) == "blank"
