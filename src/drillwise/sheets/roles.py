"""What each column holds: what its header says, as far as its cells bear that out."""

import re

import numpy as np

from drillwise.records.vocabulary import key, says, spaced
from drillwise.sheets import contents
from drillwise.sheets.dates import readings
from drillwise.sheets.tables import Column, Table

PERSONAL = ("name", "sex", "birth_date", "birth_year", "enrolment_year", "unit", "category")
ON_THE_DAY = ("age", "study_year", "height_cm", "weight_kg")
OF_A_RESULT = ("date", "round", "status", "place", "examiner", "grade", "comment")
SINGLE = {*PERSONAL, *ON_THE_DAY, *OF_A_RESULT, "subject", "subject_code", "hours", "attempt"}
SINGLE -= {"name", "round"}  # whose parts are joined
YEAR = r"(19|20)\d\d"


def assign_roles(table: Table) -> None:
    """Columns that no word or content explains are left without a role, as subjects may be."""
    for column in table.having(None):
        column.role = borne_out(column)
    _choose_id(table)
    for column in filter(_holds_packed_dates, table.having(None, "score")):
        column.role = _which_date(column)
    if not table.having("name"):
        for column in [c for c in table.having(None) if _holds_names(c, table.key)][:1]:
            column.role = "name"


def borne_out(column: Column) -> str | None:
    header, role, content = column.header, column.header.role, column.content
    if content == "national ids":
        return "national_id"
    if not header.text:
        return "ignore"
    if role in (None, "score") and not column.is_event:
        return "sex" if content == "sexes" else _which_date(column) if content == "dates" else role
    if role == "trainee" and content == "words":
        return role if re.search(r"(?i)id|no\b|number|号|號", header.text) else "name"
    if role == "unit" and content == "units":
        return "measure"
    if role == "study_year" and column.cells.mostly(YEAR + ".*"):
        return "enrolment_year"
    if role == "date" and column.cells.mostly(r"\d\d?:\d\d(:\d\d)?"):
        return "ignore"
    if role == "date" and key(header.text) == "day" and not column.cells.share(readings):
        return "attribute"
    return _for_numbers(column) if content == "measures" else role


def settle_the_rest(table: Table) -> None:
    """Unknown columns are attributes, and so is a second column for a role that takes one."""
    for column in table.having(None):
        is_contact = column.content == "codes" and column.cells.n_distinct > 0.8 * len(column.cells)
        column.role = "private" if is_contact else "attribute"
    if table.kind == "trainees":
        for column in table.having("score", "grade", "derived", "round", "place", "examiner"):
            column.role = column.role if column.is_fixed else "attribute"
    for role in SINGLE:
        for column in sorted(table.general(role), key=_fitness, reverse=True)[1:]:
            is_useless = role in ("date", "birth_date", "status", "grade", "comment")
            column.role = "ignore" if is_useless else "attribute"


def _fitness(column: Column) -> tuple[int, ...]:
    """Of a college and a class, the class is the unit; otherwise the first filled column wins."""
    n_distinct = column.cells.n_distinct
    detail = n_distinct if column.role in ("unit", "subject") else bool(n_distinct)
    is_vague = key(column.label) == "timestamp"  # when a form was sent, if there is another date
    is_coded = column.content == "codes" or (column.role, column.content) == ("subject", "measures")
    return column.is_fixed, not is_vague, column.header.is_exact, not is_coded, detail


def _for_numbers(column: Column) -> str | None:
    header, role, cells = column.header, column.header.role, column.cells
    if role == "round" and key(header.text) == "year" and cells.mostly(r"1?\d"):
        return "study_year"
    if key(header.text) == "item" and contents.is_serial(cells) and not contents.n_repeats(cells):
        return "ignore"
    if role == "birth_date" and cells.mostly(YEAR):
        return "birth_year"
    # 通信联络 and 专业 are subjects where they hold marks, whatever else their words may mean.
    is_guess = role in ("name", "private", "examiner", "place", "enrolment_year")
    if is_guess and not header.is_exact and cells.mostly(r"\d{1,3}(\.\d+)?"):
        return None
    is_label = role in ("status", "category", "attribute") and header.is_exact
    is_varied = cells.n_distinct > min(len(cells) / 2, 12)
    return None if is_label and is_varied and cells.mostly(r"[3-9]\d(\.\d+)?|100") else role


def _which_date(column: Column) -> str:
    """Tests fall on a few recent days; birthdays on nearly as many as there are people."""
    years = [date.year for text in column.cells.sample for date in readings(text).values()]
    is_spread = len({*years}) > 1 and column.cells.n_distinct > 0.7 * min(len(column.cells), 500)
    if is_spread and np.median(years) < 2016:
        return "birth_date"
    return "ignore" if says("not_a_test_day", column.label) else "date"


def _choose_id(table: Table) -> None:
    """Of several columns that could be the id, the best is; and one under any header may be."""
    ids = [c for c in table.having("trainee") if c.cells.n_distinct or not len(c.cells)]
    others = [*table.having(None), *table.having("subject_code", "ignore")]
    others = [] if ids else [column for column in others if _holds_ids(column, table)]
    ids = ids or sorted(others, key=_doubts_as_id)[:1]
    for column in table.having("trainee"):
        column.role = "ignore"
    if ids:
        max(ids, key=_fitness_as_id).role = "trainee"


def _doubts_as_id(column: Column) -> tuple[bool, ...]:
    return _holds_packed_dates(column), contents.is_serial(column.cells), column.content != "codes"


def _fitness_as_id(column: Column) -> tuple[bool, ...]:
    is_filled = 2 * np.count_nonzero(column.cells.filled) > len(column.cells)
    is_serial, is_vague = contents.is_serial(column.cells), key(column.label) in ("id", "编号")
    return column.is_fixed, bool(is_filled), not is_serial, not is_vague, column.content == "codes"


def _holds_ids(column: Column, table: Table) -> bool:
    cells = column.cells
    if column.is_fixed or column.is_event or not column.header.text or cells.mostly(r"1[3-9]\d{9}"):
        return False
    if column.role == "subject_code" and key(column.label) not in ("code", "代码"):
        return False
    is_numbering = column.role is None and bool(says("numbering", spaced(column.label)))
    n_names = max((name.cells.n_distinct for name in table.having("name")), default=5)
    may_repeat = table.naming not in (None, column) or (
        is_numbering and cells.n_distinct >= n_names
    )
    if column.content == "codes":
        return column.index == 0 or may_repeat or not contents.n_repeats(cells)
    if contents.n_repeats(cells) and not may_repeat:
        return False
    if contents.is_serial(cells) or not cells.mostly(r"\d{3,}"):
        return is_numbering and column.index == 0 and cells.mostly(r".*\d.*")
    # Ids are handed out in turn, where results scatter.
    numbers = np.unique(cells.numbers[cells.numbers > 0])
    is_run = len(numbers) >= 5 and np.mean(np.diff(numbers) == 1) > 0.8 and numbers[0] > 100
    leads = column.index == 0 or column.role == "ignore"
    return is_numbering or (not contents.n_repeats(cells) and (leads or bool(is_run)))


def _holds_packed_dates(column: Column) -> bool:
    """Such as 20260305, which only its coming again tells from someone's number."""
    cells = column.cells
    is_code = column.content == "codes" and not says("numbering", spaced(column.label))
    return is_code and cells.share(readings) > 0.95 and contents.n_repeats(cells) > 0


def _holds_names(column: Column, ids: Column | None) -> bool:
    """Words that are as many as the people, and one to each, are not a kind of anything."""
    cells = column.cells
    if column.content != "words" or column.is_event or not cells.mostly(r"\D{1,30}"):
        return False
    if ids and contents.n_repeats(ids.cells, cells) < 0.95 * contents.n_repeats(ids.cells):
        return False
    return cells.n_distinct >= max(0.8 * (ids.cells.n_distinct if ids else len(cells)), 3)
