"""Gaps, overlaps and lines out of order in a standard that has been read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, permutations, product

from drillwise.errors import InputError
from drillwise.records.features import ON_THE_DAY
from drillwise.records.vocabulary import word_key
from drillwise.standards.blocks import Faults
from drillwise.standards.standard import Condition, GradeLine, Standard, Table, first_day, spans_of

Found = Iterator[tuple[str, InputError]]
Item = Table | GradeLine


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


def _faults_in_lines(table: Table) -> Found:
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


def _faults_in_bands(table: Table) -> Found:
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
    for one, other in permutations(standard.grades, 2):
        if first_day(one) != first_day(other) or not _share_someone(
            one.conditions, other.conditions
        ):
            continue
        if one.passes and not other.passes and other.total >= one.total:
            message = InputError("This grade fails, yet is not below {cell}.", cell=one.cell)
            yield other.cell, message
        elif (one.passes, one.total) == (other.passes, other.total) and one.word < other.word:
            yield other.cell, InputError("This overlaps {cell}.", cell=one.cell)


def _overlaps(items: Sequence[Item]) -> Found:
    """A row that starts on a later date replaces the other, and so is no overlap."""
    for one, other in combinations(items, 2):
        if first_day(one) == first_day(other) and _share_someone(one.conditions, other.conditions):
            yield other.cell, InputError("This overlaps {cell}.", cell=one.cell)


def _gaps(items: Sequence[Item]) -> Found:
    """Rows for ages 17~21 and 23~26 leave out 22, unless a third row covers it."""
    for item in items:
        for condition in filter(_is_range, item.conditions):
            name = condition.attribute
            rest = tuple(each for each in item.conditions if each.attribute != name)
            spans = [
                (span, other.cell)
                for other in items
                if _share_someone(rest, other.conditions)
                for span in spans_of(other, name)
            ]
            for _, stop in condition.spans:
                beyond = [(start, cell) for (start, end), cell in spans if end > stop]
                if beyond and min(beyond)[0] > stop:
                    yield min(beyond)[1], InputError("There is a gap after {cell}.", cell=item.cell)


def _is_range(condition: Condition) -> bool:
    """Categories 1 and 3 are codes, with nothing between them."""
    wide = any(stop - start > 1 for start, stop in condition.spans)
    return wide or condition.attribute in (*ON_THE_DAY, "date")


def _share_someone(these: Sequence[Condition], those: Sequence[Condition]) -> bool:
    return all(
        one.words & other.words
        or any(a < d and c < b for (a, b), (c, d) in product(one.spans, other.spans))
        for one, other in product(these, those)
        if one.attribute == other.attribute
    )
