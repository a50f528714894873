"""Gaps, overlaps and lines out of order in a standard that has been read."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, islice, pairwise
from math import inf
from typing import TypeVar

from drillwise.errors import InputError
from drillwise.records.roster import ON_THE_DAY
from drillwise.records.vocabulary import word_key
from drillwise.standards.parsing.blocks import Faults
from drillwise.standards.parsing.sharing import sharing
from drillwise.standards.standard import (
    Condition,
    GradeLine,
    ScoreTable,
    Standard,
    first_day,
    spans_of,
)

Found = Iterator[tuple[str, InputError]]
Item = ScoreTable | GradeLine
AnyItem = TypeVar("AnyItem", bound=Item)
MOST_LISTED = 100


def validate(standard: Standard, faults: Faults) -> None:
    if not standard.tables:
        message = InputError("No table was found. It needs a header with “subject” and points.")
        faults.append(("A1", message))
        return
    rivals: dict[object, list[Item]] = defaultdict(list)
    for table in standard.tables:
        rivals[table.event].append(table)
        faults.extend(_faults_in_lines(table))
    for grade in standard.grades:
        rivals[grade.word].append(grade)
    for items in rivals.values():
        faults.extend(_overlaps(items))
        faults.extend(_gaps(items))
    faults.extend(_faults_in_grades(standard))


def _faults_in_lines(table: ScoreTable) -> Found:
    kind, lines = table.event.kind, table.lines
    if table.must_pass and all(line.points < table.pass_points for line in lines):
        message = InputError(
            "This subject must be passed, and no mark earns its {points:g} pass points.",
            points=table.pass_points,
        )
        yield table.cell, message
    if kind == "words":
        for one, other in combinations(lines, 2):
            if word_key(one.word or "") == word_key(other.word or ""):
                yield other.cell, InputError("“{text}” is given twice.", text=other.word)
    elif kind == "band":
        yield from _faults_in_bands(table)
    else:
        for less, more in pairwise(sorted(lines, key=lambda line: line.points + line.bonus)):
            if more.low < less.low or more.high > less.high:
                message = InputError(
                    "This mark earns more than the one in {cell}, yet is easier.", cell=less.cell
                )
                yield more.cell, message


def _faults_in_bands(table: ScoreTable) -> Found:
    for one, other in pairwise(sorted(table.lines, key=lambda line: line.low)):
        steps = (other.low - one.high) * 10**table.event.decimals
        if steps < 0.5:
            yield other.cell, InputError("This overlaps {cell}.", cell=one.cell)
        elif steps > 1.5:
            yield other.cell, InputError("There is a gap after {cell}.", cell=one.cell)


def _faults_in_grades(standard: Standard) -> Found:
    passable = [grade.passes for grade in standard.grades]
    if not any(passable or [table.must_pass for table in standard.tables]):
        message = InputError("Nothing says who passes. Add a grade that passes, or “must pass”.")
        yield (standard.grades or standard.tables)[0].cell, message
    rivals = list(_rivals(standard.grades))
    for one, other in [*rivals, *(pair[::-1] for pair in rivals)]:
        if one.passes and not other.passes and other.total >= one.total:
            message = InputError("This grade fails, yet is not below {cell}.", cell=one.cell)
            yield other.cell, message
        elif (one.passes, one.total) == (other.passes, other.total) and one.word < other.word:
            yield other.cell, InputError("This overlaps {cell}.", cell=one.cell)


def _overlaps(items: Sequence[Item]) -> Found:
    for one, other in islice(_rivals(items), MOST_LISTED):
        yield other.cell, InputError("This overlaps {cell}.", cell=one.cell)


def _rivals(items: Sequence[AnyItem]) -> Iterator[tuple[AnyItem, AnyItem]]:
    """Pairs that are meant for someone in common. A row that starts on a later date replaces the
    other, and so is no rival."""
    by_start = defaultdict(list)
    for item in items:
        by_start[first_day(item)].append(item)
    for alike in by_start.values():
        for one, other in sharing([item.conditions for item in alike]):
            yield alike[one], alike[other]


def _gaps(items: Sequence[Item]) -> Found:
    """Rows for ages 17~21 and 23~26 leave out 22, unless a third row covers it."""
    ranged = {each.attribute for item in items for each in item.conditions if _is_range(each)}
    for name in sorted(ranged):
        alike = defaultdict(list)
        for item in items:
            alike[tuple(each for each in item.conditions if each.attribute != name)].append(item)
        covers = [_Cover(own, name) for own in alike.values()]
        last = max(cover.ends[-1] for cover in covers)
        doubts = [
            (index, stop, item.cell)
            for index, own in enumerate(alike.values())
            for item in own
            for each in item.conditions
            if each.attribute == name and _is_range(each)
            for _, stop in each.spans
            if stop < last and covers[index].next_after(stop)[0] > stop
        ]
        others = defaultdict(list)
        for one, other in sharing(list(alike)) if doubts else ():
            others[one].append(other)
            others[other].append(one)
        for index, stop, cell in doubts:
            start, beyond = min(covers[it].next_after(stop) for it in (index, *others[index]))
            if stop < start < inf:
                yield beyond, InputError("There is a gap after {cell}.", cell=cell)


class _Cover:
    """The spans of one attribute that some rows cover."""

    def __init__(self, items: Sequence[Item], name: str) -> None:
        spans = sorted((end, start, it.cell) for it in items for start, end in spans_of(it, name))
        self.ends = [end for end, _, _ in spans] or [-inf]
        starts = ((start, cell) for _, start, cell in reversed(spans))
        self.earliest = list(accumulate(starts, min, initial=(inf, "")))[::-1]

    def next_after(self, stop: float) -> tuple[float, str]:
        """The earliest start, with its cell, among the spans that go on past `stop`."""
        return self.earliest[min(bisect_right(self.ends, stop), len(self.earliest) - 1)]


def _is_range(condition: Condition) -> bool:
    """Categories 1 and 3 are codes, with nothing between them."""
    wide = any(stop - start > 1 for start, stop in condition.spans)
    return wide or condition.attribute in (*ON_THE_DAY, "date")
