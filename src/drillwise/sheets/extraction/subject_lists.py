"""The rows of a table of subjects."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from drillwise.errors import InputError
from drillwise.records.tables import SUBJECTS
from drillwise.records.vocabulary import meaning
from drillwise.sheets.evidence.headers import time_hint_in
from drillwise.sheets.extraction.fields import UNREADABLE, FieldReader, attribute_name
from drillwise.sheets.extraction.subjects import BOUNDS, Subject, hinted, unit_named
from drillwise.values.contents import is_measure, status_of
from drillwise.values.scales import is_grade_word

NAMES = ("code", "subject", "name")


def listed_in(fields: FieldReader) -> Iterator[Subject]:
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
        own_code = code if code != header.name else None
        yield Subject(header.name, own_code, unit, row, time_hint, listed_unit=unit)


def _values(fields: FieldReader) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for column in fields.table.columns:
        field: str = column.role
        if field in (*NAMES, *SUBJECTS):
            found[field] = column.cells.by_row().to_list()
        elif field != "ignore":
            name = attribute_name(column.label, {*found, *NAMES, *SUBJECTS})
            found[name] = fields.read(column).to_list()
        if field == "better" or field in BOUNDS:
            is_bad = column.cells.where(lambda text, field=field: not _fits(field, text))  # type: ignore[misc]
            fields.note(UNREADABLE, column, np.flatnonzero(is_bad))
    return found


def _fits(field: str, text: str) -> bool:
    fits = (
        meaning("directions", text)
        if field == "better"
        else is_measure(text) or is_grade_word(text)
    )
    return bool(fits) or status_of(text) == "blank"
