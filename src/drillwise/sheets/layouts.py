"""Where a table names its subjects: in a column (long), in its headers (wide), or in its title."""

import re
from dataclasses import replace
from itertools import pairwise

from drillwise.records.vocabulary import folded, key, pattern, plain, role_of, says
from drillwise.sheets import contents
from drillwise.sheets.dates import DATE_IN_TEXT
from drillwise.sheets.events import event_named
from drillwise.sheets.headers import read_header
from drillwise.sheets.tables import Column, Table
from drillwise.sheets.wide import assign_wide, keep_best_attempt

_OF_AN_OCCASION = ("unit", "category", "attempt")


def assign_subjects(table: Table, chosen_subject: str | None) -> None:
    """Give the role "score" to the columns of results, with a subject unless a column names it."""
    _find_subject_column(table)
    if _assign_pairs(table):
        return
    naming = table.having("subject", "subject_code")
    if table.naming and _assign_long(table):
        return
    if any(column.is_fixed or key(column.label) in ("subject", "科目") for column in naming):
        return  # a list of queries or forecasts
    for column in naming:
        column.role = None if column.is_outcome else "attribute"
    assign_wide(table)
    if not table.having("score"):
        for column in table.having("points", "grade")[:1]:
            column.role = "score" if column.is_outcome else column.role
    unnamed = [column for column in table.having("score") if column.subject is None]
    if len(unnamed) < len(table.having("score")):
        _place_beside_named(unnamed)
    elif unnamed:
        _name_by_title(unnamed, table, chosen_subject)


def _find_subject_column(table: Table) -> None:
    """Under any header: words that differ within a trainee, beside one column of results."""
    ids = table.key
    measures = _outcomes(table, None, "score")
    if table.naming or ids is None or len(measures) > 2 or any(c.is_event for c in measures):
        return
    for column in [*table.having(None, "name"), *table.having(*_OF_AN_OCCASION)]:
        # 50米 and 1000米 look like results, but stand before the column that is headed as such.
        is_before = any(c.role == "score" and c.index > column.index for c in measures)
        may_name = column.content in ("words", "codes") or (is_before and _names_events(column))
        if may_name and column is not ids and not column.is_fixed:
            # A station may be an event, but people also change units between tests.
            is_unit = column.role in _OF_AN_OCCASION
            same = [ids.cells, *(c.cells for c in table.having("date", "round") if is_unit)]
            differs = contents.n_repeats(*same, column.cells) < 0.8 * contents.n_repeats(*same)
            if differs or (_names_events(column) and not is_unit):
                column.role = "subject"
                return


def _outcomes(table: Table, *roles: str | None) -> list[Column]:
    return [
        c
        for c in table.having(*roles)
        if c.is_outcome and (c.role or not contents.is_serial(c.cells))
    ]


def _names_events(column: Column) -> bool:
    return column.cells.share(lambda text: event_named(text).is_known) > 0.5


def _assign_pairs(table: Table) -> bool:
    """Chosen events: a column that names one and a column of its results, again and again."""
    pairs = [
        (naming, score)
        for naming, score in pairwise(table.columns)
        if score.header.role == "score"
        and score.is_outcome
        and naming.content == "words"
        and _names_events(naming)
    ]
    others = [c for c in table.columns if c.is_event and c.is_outcome]
    if len(pairs) < (1 if others else 2):
        return False
    for naming, score in pairs:
        naming.role, naming.subject, score.role = "subject", "", "ignore"
    assign_wide(table)
    for naming, score in pairs:
        score.role, score.named_by = "score", naming.index
    _place_beside_named([c for c in table.having("score") if not c.subject and c.named_by is None])
    return True


def _assign_long(table: Table) -> bool:
    scores = [column for column in table.having("score") if column.is_fixed] or _long_scores(table)
    for column in table.having("score") if scores else ():
        column.role = "derived" if column.header.name or column.header.is_raw else "points"
        column.role = "grade" if column.content == "grades" else column.role
    for column in scores:
        column.role = "score"
    keep_best_attempt(scores)
    return bool(scores)


def _long_scores(table: Table) -> list[Column]:
    """Mostly one column; but several may be dates, rounds, attempts, or times beside counts."""
    worded, unknown = table.having("score"), _outcomes(table, None)
    if any(column.is_event for column in worded + unknown):
        return []
    has_plain = any(c.header.unit or not c.header.name for c in worded if not c.header.round)
    if not has_plain and (total := _course_total(table, unknown)):
        return [total]
    occasions = [
        c for c in worded + unknown if any(c.header.occasion) and (c.role or not c.header.name)
    ]
    worded = [column for column in worded if column not in occasions]
    worded = [column for column in worded if column.content != "grades"] or worded
    raw = [column for column in worded if column.header.is_raw] or worded[:1]
    if found := ([column for column in raw if column.header.is_exact][:1] or raw) + occasions:
        return found
    # With tidy headers and no score, a column of numbers is an attribute of queries.
    is_tidy = {"trainee", "subject"} <= {column.label for column in table.columns}
    lone = unknown if len(unknown) == 1 and not is_tidy else []
    points = table.having("points")
    if lone and points and points[0].index == lone[0].index + 1:
        return lone  # a result comes before its points
    return (points or lone or table.having("grade"))[:1]


def _course_total(table: Table, unknown: list[Column]) -> Column | None:
    """The total of a row's coursework and exam, rather than of a trainee's subjects."""
    totals = [c for c in table.columns if c.is_outcome and says("course_total", c.label)]
    if not totals or table.key is None:
        return None
    if n_repeats := contents.n_repeats(table.key.cells):
        is_own = contents.n_repeats(table.key.cells, totals[-1].cells) < 0.8 * n_repeats
    else:
        is_own = len(unknown) <= 1
    return totals[-1] if is_own else None


def _place_beside_named(unnamed: list[Column]) -> None:
    """Beside named subjects, a bare score is their total and a bare time is that of the day."""
    for column in unnamed:
        if column.header.is_exact and not column.is_fixed:
            column.role = "derived"
        elif key(column.label) in ("time", "时间") and not column.is_fixed:
            column.role = "ignore"
        else:
            _name_by_header(column)


def _name_by_header(column: Column) -> None:
    """Midterm and final are subjects, unless they are known to be times at which one was taken."""
    column.subject = column.header.round or column.label
    column.header = replace(column.header, round=None)


def _name_by_title(unnamed: list[Column], table: Table, chosen: str | None) -> None:
    caption = table.block.captions[0]
    titles = [_subject_in(line) for line in caption.lines]
    events = (title for title in titles if event_named(read_header((title,)).name).is_known)
    known = chosen or caption.facts.get("subject") or next(events, None)
    own_name = titles[-2 if table.block.sheet else -1 :][:1]
    for column in unnamed:
        title = known or next(filter(None, own_name + titles), None)
        if title is None or (column.header.round and not known):
            _name_by_header(column)
            continue
        header, about = column.header, read_header((title,))
        column.subject = chosen or about.name or title
        unit, hint = header.unit or about.unit, header.time_hint or about.time_hint
        column.header = replace(header, unit=unit, time_hint=hint)


def _subject_in(line: str) -> str:
    """A title less its date, unit, round and the words that any title has."""
    text = plain(line.split("\t")[0])
    others = [pattern("cells", name) for name in ("unit", "round", "plain_title", "retest")]
    for other in (DATE_IN_TEXT, *others, re.compile(r"20\d\d年|[男女][生子]|\(\W*\)")):
        for found in reversed([*other.finditer(folded(text))]):
            text = plain(f"{text[: found.start()]} {text[found.end() :]}")
    return text.strip(" _-:,") if len(text) <= 40 and role_of(text) != "date" else ""
