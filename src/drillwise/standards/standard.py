"""What a standard says, before it meets anyone's records."""

from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import Literal, Self

import polars as pl

from drillwise.language import later

Kind = Literal["higher", "lower", "band", "words"]
Span = tuple[float, float]
"""From the first number up to, but without, the second."""
GROUP = "_group"
"""The attribute that holds the name of the first of a standard's groups that a trainee is in."""


@dataclass(frozen=True)
class Condition:
    """An attribute is one of `words`, or lies in one of `spans`. Dates count days from 1970.

    In a group's conditions, a word that ends in `*` stands for all that start so.
    """

    attribute: str
    words: frozenset[str] = frozenset()
    spans: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Threshold:
    """Results from `low` to `high`, or the result `word`, earn these points."""

    points: float
    low: float = -inf
    high: float = inf
    word: str | None = None
    bonus: float = 0
    cell: str = ""

    @classmethod
    def at(cls, mark: float, better: str, points: float, bonus: float = 0, cell: str = "") -> Self:
        low, high = (mark, inf) if better == "higher" else (-inf, mark)
        return cls(points, low, high, None, bonus, cell)


@dataclass(frozen=True)
class Event:
    name: str
    kind: Kind
    unit: str | None = None
    other_names: tuple[str, ...] = ()
    instead_of: str | None = None
    decimals: int = 0
    """A banded result is rounded to as many decimals as its bands have."""

    @property
    def slot(self) -> str:
        """An event and its substitutes fill one place in a test."""
        return self.instead_of or self.name


@dataclass(frozen=True)
class ScoreTable:
    """How one event is scored for those who meet all the conditions."""

    event: Event
    lines: tuple[Threshold, ...]
    conditions: tuple[Condition, ...] = ()
    weight: float = 1
    pass_points: float = 60
    must_pass: bool = False
    cell: str = ""
    compulsory: bool = False
    """An exemption from it leaves the test incomplete, whatever the rule for others."""


@dataclass(frozen=True)
class GradeLine:
    word: str
    total: float
    passes: bool
    conditions: tuple[Condition, ...] = ()
    cell: str = ""


@dataclass(frozen=True)
class Group:
    """Those known to meet all the conditions. A blank meets none, and no date is the latest."""

    name: str
    conditions: tuple[Condition, ...] = ()


@dataclass(frozen=True)
class Rules:
    total: Literal["sum", "mean"] = "sum"
    decimals: int = 1
    retest: Literal["latest", "best", "first"] = "latest"
    exempt: Literal["incomplete", "rescale", "pass"] = "incomplete"
    unfinished: Literal["incomplete", "zero"] = "incomplete"
    required: Literal["all", "held"] = "all"
    period: Literal["round", "academic year"] = "round"
    retest_of: Literal["event", "whole test"] = "event"
    make_ups: int | None = None
    """Where given, only a test that was not passed may be taken again, and so many times."""
    make_up_cap: float | None = None
    temporary_profile: Literal["exempt", "incomplete"] = "exempt"
    years: int | None = None
    """Of the course."""
    final_year_share: float = 0.5
    graduation_total: float | None = None


@dataclass(frozen=True)
class Standard:
    """Where several tables or grade lines fit one trainee, the earlier in the tuple applies."""

    name: str
    tables: tuple[ScoreTable, ...] = field(repr=False)
    grades: tuple[GradeLine, ...] = ()
    rules: Rules = Rules()
    path: Path | None = None
    """The file it was read from; None for pass marks."""
    groups: tuple[Group, ...] = ()

    @property
    def events(self) -> list[Event]:
        return list(dict.fromkeys(table.event for table in self.tables))


def spans_of(item: ScoreTable | GradeLine, attribute: str) -> tuple[Span, ...]:
    return next((it.spans for it in item.conditions if it.attribute == attribute), ((-inf, inf),))


def first_day(item: ScoreTable | GradeLine) -> float:
    return spans_of(item, "date")[0][0]


def pass_mark_standard(subjects: pl.DataFrame) -> Standard | None:
    """Every subject with a mark and a direction must be passed; the total is the share passed."""
    marked = subjects.select("subject", "better", "pass_mark").drop_nulls()
    tables = tuple(
        ScoreTable(Event(name, better), (Threshold.at(mark, better, 100),), must_pass=True)
        for name, better, mark in marked.iter_rows()
    )
    rules = Rules(total="mean", exempt="rescale", required="held")
    return Standard(later("Pass marks"), tables, rules=rules) if tables else None
