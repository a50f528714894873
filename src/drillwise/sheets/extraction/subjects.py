"""The subjects: those listed in a table, and those met in results, each under one name."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from drillwise.language import later
from drillwise.records.questions import Option, Question
from drillwise.records.tables import SUBJECTS
from drillwise.records.units import canonical
from drillwise.records.vocabulary import BRACKETS, label_key, meaning, plain, says
from drillwise.sheets.evidence.headers import Header, read_header
from drillwise.sheets.notes import Notes
from drillwise.values.cells import Cells
from drillwise.values.events import direction, event_named
from drillwise.values.scales import likely_order, scale_for
from drillwise.values.times import DECIMAL_MINUTES, MINUTES_SECONDS
from drillwise.values.typed import score_in, typed_score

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
    format: str | None = None
    """How its results are typed, and so its pass mark and bounds too."""
    listed_unit: str | None = None
    is_listed: bool = False
    """The user has named it as a subject."""
    has_numbers: bool = False
    words: dict[str, None] = field(default_factory=dict)
    place: tuple[str, str | None] | None = None
    detail: str = ""
    """What a header has in brackets, which may be the event: 心肺適能(800公尺)."""

    @property
    def event_name(self) -> str:
        return self.name if event_named(self.name).is_known else self.detail or self.name

    @property
    def names(self) -> list[str]:
        return [name for name in (self.code, self.name) if name]


@dataclass
class Subjects:
    notes: Notes
    all: list[Subject] = field(default_factory=list)
    protocols: dict[str, list[str]] = field(default_factory=dict)
    """By the key of a name, the ways in which headers say that it was tested."""
    _exact: dict[str, Subject] = field(default_factory=dict)
    _loose: dict[str, Subject] = field(default_factory=dict)

    def find(self, label: str) -> Subject | None:
        label = self.notes.about_subject(label).same_as or label
        return (
            self._exact.get(label)
            or self._loose.get(label_key(label))
            or self._loose.get(label.lstrip("0"))
        )

    def is_listed(self, label: str) -> bool:
        return (subject := self.find(label)) is not None and subject.is_listed

    def named(self, label: str, code: str | None = None) -> Subject:
        name = self.notes.about_subject(label).same_as or label
        return self.find(label) or self.add(Subject(name, None if code in self._exact else code))

    def by_protocol(self, header: Header) -> str:
        """Sit-ups for one minute are not sit-ups for two. A listed name stays with the first."""
        known = self.protocols.get(label_key(header.name), [])
        is_first = known[:1] == [label_key(header.protocol)] and self.is_listed(header.name)
        is_other = len(known) > 1 and header.protocol and not is_first
        return f"{header.name} {header.protocol}" if is_other else header.name

    def add(self, subject: Subject) -> Subject:
        self.all.append(subject)
        for name in subject.names:
            self._exact.setdefault(name, subject)
            self._loose.setdefault(label_key(name), subject)
        if subject.code and subject.code.isdecimal():
            self._loose.setdefault(subject.code.lstrip("0"), subject)
        return subject

    def add_listed(self, listed: Iterable[Subject]) -> None:
        for subject in listed:
            is_alias = self.notes.about_subject(subject.name).same_as not in (None, subject.name)
            if subject.names[0] not in self._exact and not is_alias:
                self.add(subject).is_listed = True

    def names_in(self, cells: Cells) -> pl.Series:
        """For each row, the name of the subject that its cell means; null if that is unknown."""
        found = cells.mapped(lambda label: self.find(label) or self.find(hinted(label).name))
        return cells.spread([subject and subject.name for subject in found])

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

    def table(self, medians: Mapping[str, float]) -> pl.DataFrame:
        rows = [self._row(subject, medians.get(subject.name)) for subject in self.all]
        return pl.DataFrame(rows or None, schema_overrides=SUBJECTS, infer_schema_length=None)

    def _row(self, subject: Subject, median: float | None) -> dict[str, Any]:
        chosen, scale = self.notes.about_subject(*subject.names), self.scale_of(subject)
        unit = subject.unit or (chosen.unit and unit_named(chosen.unit))
        unit = None if scale else unit or event_named(subject.event_name).unit
        stated = "higher" if scale else meaning("directions", subject.listed.get("better") or "")
        row = {**subject.listed, "subject": subject.name, "_code": subject.code, "_scale": scale}
        row |= {
            "unit": unit,
            "better": chosen.better or stated or direction(subject.event_name, unit),
        }
        row |= {"minimum": "0", "maximum": str(len(scale) - 1)} if scale else {}
        for name in BOUNDS:
            if (given := getattr(chosen, name)) is not None:
                row[name] = typed_score(
                    given if isinstance(given, str) else f"{given:.15g}",
                    row,
                    median,
                    subject.format,
                )
            elif (typed := row.get(name)) is not None:
                is_in_minutes = subject.listed_unit == "min" and unit == "s"
                way = subject.format if subject.format == MINUTES_SECONDS else DECIMAL_MINUTES
                row[name] = score_in(typed, row, median, way if is_in_minutes else subject.format)
        return row


def hinted(label: str) -> Header:
    """A subject's name in a cell, less a bracketed unit or hint. Other brackets are part of it."""
    if hints := re.findall(BRACKETS, plain(label)):
        header = read_header((label,))
        is_hint = header.unit or header.is_retest
        is_hint = is_hint or any(
            meaning("sexes", h[1:-1]) or says("other_unit", h[1:-1]) for h in hints
        )
        if is_hint and header.name and header.role not in ("points", "grade", "date"):
            return header
    return Header(label, label)


def unit_named(text: str) -> str:
    """Words that drillwise does not know, and those for points, stay as the user has them."""
    unit = canonical(text)
    return str(unit) if unit not in (text.casefold(), "points") else text
