"""The subjects: those listed in a table, and those met in results, each under one name."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from drillwise.language import later
from drillwise.records.questions import Option, Question
from drillwise.records.tables import SUBJECTS
from drillwise.records.units import canonical
from drillwise.records.vocabulary import label_key, meaning, word_key
from drillwise.sheets.cells import Cells
from drillwise.sheets.events import direction, event_named
from drillwise.sheets.fields import UNREADABLE, Fields
from drillwise.sheets.headers import time_hint_in
from drillwise.sheets.notes import Notes
from drillwise.sheets.numbers import read_numbers
from drillwise.sheets.roles import subject_field
from drillwise.sheets.scales import likely_order, scale_for
from drillwise.sheets.tables import Table
from drillwise.sheets.times import parse_clock

BOUNDS = ("pass_mark", "minimum", "maximum")


@dataclass(eq=False)
class Subject:
    name: str
    code: str | None = None
    unit: str | None = None
    """The unit in which its scores are kept."""
    listed: dict[str, Any] = field(default_factory=dict)
    """What the table of subjects says, with bounds as they were typed."""
    time_hint: str | None = None
    has_numbers: bool = False
    words: dict[str, None] = field(default_factory=dict)
    place: tuple[str, str | None] | None = None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.code, self.name) if name]


@dataclass
class Subjects:
    notes: Notes
    all: list[Subject] = field(default_factory=list)
    _exact: dict[str, Subject] = field(default_factory=dict)
    _loose: dict[str, Subject] = field(default_factory=dict)

    def find(self, label: str) -> Subject | None:
        return (
            self._exact.get(label)
            or self._loose.get(label_key(label))
            or self._loose.get(label.lstrip("0"))
        )

    def named(self, label: str, code: str | None = None) -> Subject:
        return self.find(label) or self.add(Subject(label, code))

    def add(self, subject: Subject) -> Subject:
        self.all.append(subject)
        for name in subject.names:
            self._exact.setdefault(name, subject)
            self._loose.setdefault(label_key(name), subject)
        if subject.code and subject.code.isdecimal():
            self._loose.setdefault(subject.code.lstrip("0"), subject)
        return subject

    def list_from(self, table: Table) -> None:
        fields = Fields(table, self.notes)
        found: dict[str, list[Any]] = {}
        exact_first = sorted(table.columns, key=lambda c: c.label.lower() != subject_field(c))
        is_tidy = any(column.label == "subject" for column in table.columns)
        for column in exact_first:
            name = subject_field(column)
            if not name or name in found or (is_tidy and column.label != name):
                column.role, name = "attribute", attribute_name(column.label, {*found, *SUBJECTS})
            else:
                column.role = name
            if column.header.text:
                found[name] = (
                    fields.read(column).to_list()
                    if column.role == "attribute"
                    else column.cells.by_row().to_list()
                )
            if name == "better":
                fields.note(
                    UNREADABLE,
                    column,
                    np.flatnonzero(
                        column.cells.where(lambda text: not meaning("directions", text))
                    ),
                )
            elif name in BOUNDS:
                fields.note(
                    UNREADABLE,
                    column,
                    np.flatnonzero(
                        column.cells.where(
                            lambda text: (
                                _bound(text, None, None) is None
                                and not meaning("statuses", text)
                                and not scale_for([text])
                            )
                        )
                    ),
                )
        rows = [dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True)]
        names = [
            (row.pop("code", None), row.pop("subject", None), row.pop("name", None)) for row in rows
        ]
        pairs = [
            (given[0], given[-1]) if (given := [*filter(None, three)]) else None for three in names
        ]
        codes_of: dict[str, set[str]] = {}
        for code, name in filter(None, pairs):
            codes_of.setdefault(name, set()).add(code)
        for row, pair in zip(rows, pairs, strict=True):
            if pair and pair[0] not in self._exact:
                code, name = pair
                # Two subjects may share a name, and must stay two.
                shown = name if len(codes_of[name]) == 1 else f"{name} {code}"
                unit = row.pop("unit", None)
                self.add(
                    Subject(
                        shown,
                        code if code != shown else None,
                        unit and _unit(unit),
                        row,
                        time_hint_in(unit or ""),
                    )
                )

    def scale_of(self, subject: Subject) -> list[str] | None:
        """Its grade words, worst first. If their order is not known, that is asked."""
        if chosen := self.notes.about_subject(*subject.names).scale:
            return chosen
        if not subject.words or subject.has_numbers:
            return None
        if scale := scale_for(subject.words):
            return scale
        order = likely_order(subject.words)
        if len(order) == 1:
            return order
        key = ("subjects", subject.name, "scale")
        options = (
            Option("{words}", key, way, {"words": " < ".join(way)}) for way in (order, order[::-1])
        )
        english = later("In which order do the words of “{column}” go, from worst to best?")
        file, sheet = subject.place or (None, None)
        self.notes.questions.append(Question(english, tuple(options), file, sheet, subject.name))
        return order

    def table(self) -> pl.DataFrame:
        rows = []
        for subject in self.all:
            chosen, scale = self.notes.about_subject(*subject.names), self.scale_of(subject)
            unit = (
                None
                if scale
                else subject.unit
                or (chosen.unit and _unit(chosen.unit))
                or event_named(subject.name).unit
            )
            stated = meaning("directions", subject.listed.get("better") or "")
            better = chosen.better or (
                "higher" if scale else stated or direction(subject.name, unit)
            )
            bounds = {name: _bound(subject.listed.get(name), unit, scale) for name in BOUNDS}
            if scale:
                bounds |= {"minimum": 0, "maximum": len(scale) - 1}
            bounds |= chosen.model_dump(include={*BOUNDS}, exclude_none=True)
            known = {"subject": subject.name, "_code": subject.code, "_scale": scale}
            rows.append({**subject.listed, **bounds, **known, "unit": unit, "better": better})
        return (
            pl.DataFrame(rows, schema_overrides=SUBJECTS, infer_schema_length=None)
            if rows
            else SUBJECTS.to_frame()
        )


def attribute_name(label: str, taken: set[str]) -> str:
    """A column's header, changed only as far as it must be to stand beside the others."""
    name = label.lstrip("_") or "column"
    while name in taken:
        name += "_"
    return name


def _unit(text: str) -> str:
    """Words that drillwise does not know, and those for points, stay as the user has them."""
    unit = canonical(text)
    return str(unit) if unit not in (text.casefold(), "points") else text


def _bound(text: str | None, unit: str | None, scale: list[str] | None) -> float | None:
    if text is None:
        return None
    keys = [word_key(word) for word in scale or ()]
    if word_key(text) in keys:
        return keys.index(word_key(text))
    if clock := parse_clock(text) if unit in ("s", None) else None:
        return next(iter(clock.readings.values()))
    number = read_numbers(Cells.of_values([text]), canonical(unit)).values[0]
    return None if np.isnan(number) else float(number)
