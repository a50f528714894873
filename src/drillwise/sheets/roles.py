"""What kind of table a block is, and what each of its columns holds.

The user's settings come first, then tidy headers, then header words as far as the cells bear
them out, and last the cells alone.
"""

import re
from pathlib import PurePath

import numpy as np

from drillwise.records.vocabulary import key, meaning, meanings, plain
from drillwise.sheets import contents
from drillwise.sheets.blocks import Block
from drillwise.sheets.cells import letters
from drillwise.sheets.dates import readings
from drillwise.sheets.events import event_named
from drillwise.sheets.headers import read_header
from drillwise.sheets.notes import Notes
from drillwise.sheets.tables import Column, Table
from drillwise.sheets.wide import assign_subjects

PERSONAL = ("name", "sex", "birth_date", "birth_year", "enrolment_year", "unit", "category")
ON_THE_DAY = ("age", "study_year", "height_cm", "weight_kg")
OF_A_RESULT = ("date", "round", "status", "place", "examiner", "grade", "comment")
TIDY = {
    "results": ({"trainee", "subject", "score"}, {*OF_A_RESULT, *PERSONAL, *ON_THE_DAY}),
    "training": ({"trainee", "subject", "hours"}, {"date"}),
    "queries": ({"trainee", "subject"}, {"score", *OF_A_RESULT, *PERSONAL, *ON_THE_DAY}),
    "trainees": ({"trainee"}, {*PERSONAL, *ON_THE_DAY}),
}
"""Each tidy table's needed and optional headers."""
SINGLE = (
    "trainee",
    "subject",
    "subject_code",
    "hours",
    "attempt",
    *PERSONAL[1:],
    *ON_THE_DAY,
    *OF_A_RESULT,
)
MEASURES = ("measures", "statuses")


def read_table(block: Block, notes: Notes, kind: str | None, beside_tidy: bool = False) -> Table:
    """`kind` is what the table is known to be; `beside_tidy`, whether the results are tidy."""
    columns = []
    for i, (parts, cells) in enumerate(zip(block.headers, block.columns, strict=True)):
        letter, header = letters(block.places[i]), read_header(parts)
        chosen = notes.about_column(block.file, block.sheet, header.text, letter)
        role = chosen.role or ("score" if chosen.subject else None)
        columns.append(Column(i, letter, header, cells, chosen, role, is_fixed=role is not None))
    table = Table(block, columns, kind)
    named = meaning("tables", re.sub(r"[\d\W_]+", "", block.sheet or PurePath(block.file).stem))
    if kind == "subjects" or (kind is None and _lists_subjects(table, named)):
        table.kind = "subjects"
        return table
    is_roster = kind == "trainees" or (kind is None and (named == "trainees" or beside_tidy))
    if tidy := _tidy_kind(table, is_roster):
        table.kind, table.is_tidy = tidy, True
        _assign_tidy(table)
        return table
    for column in table.columns:
        if not column.is_fixed:
            column.role = _borne_out(column)
    _choose_key(table)
    table.kind = kind or _kind(table, is_roster)
    if table.kind == "results":
        assign_subjects(table, notes.about_file(block.file, block.sheet).subject)
        if not table.having("score"):
            is_list = table.one("subject", "subject_code", "date") or not table.one(
                "trainee", "national_id"
            )
            table.kind = None if is_list else "trainees"
    _settle_the_rest(table)
    return table


def is_tidy_results(block: Block) -> bool:
    return TIDY["results"][0] <= {_tidy_name(parts[-1]) for parts in block.headers if parts}


def subject_field(column: Column) -> str | None:
    """What a column of a table of subjects holds, where it is not an attribute."""
    if column.header.role == "subject_code":
        return "code"
    text = column.header.text
    return meanings("headers", "subjects").get(key(re.sub(r"\(.*\)", "", plain(text))))


def _tidy_name(text: str) -> str:
    return text.lower().replace(" ", "_")


def _lists_subjects(table: Table, named: str | None) -> bool:
    fields = [subject_field(column) for column in table.columns]
    roles = {column.header.role for column in table.columns}
    names = [c for c, f in zip(table.columns, fields, strict=True) if f in ("code", "subject")]
    if not names or "trainee" in roles or "national_id" in roles:
        return False
    # A scoring standard names subjects too, but has points.
    is_standard = roles & {"points", "score", "sex"} or any(
        "points" in c.label.lower() for c in table.columns
    )
    return named == "subjects" or (
        not is_standard and not contents.n_repeats(names[0].cells) and len({*fields} - {None}) > 1
    )


def _tidy_kind(table: Table, is_roster: bool) -> str | None:
    names = {_tidy_name(column.header.text) for column in table.columns}
    if any(
        column.chosen.role in ("trainee", "subject", "score") or column.chosen.subject
        for column in table.columns
    ):
        return None
    for kind, (needed, _) in TIDY.items():
        if needed <= names and table.kind in (None, kind):
            if kind == "queries" and not table.kind:
                return None
            if kind != "trainees" or (is_roster and (table.kind or not _names_events(table))):
                return kind
    return None


def _names_events(table: Table) -> bool:
    return any(
        column.header.role in (None, "score")
        and event_named(column.header.name).is_known
        and column.content in MEASURES
        for column in table.columns
    )


def _assign_tidy(table: Table) -> None:
    """Exact headers win, and the other columns are attributes unless they are private."""
    needed, optional = TIDY[str(table.kind)]
    free = (needed | optional) - {column.role for column in table.columns}
    for column in table.having(None):
        name = _tidy_name(column.header.text)
        if name in free:
            column.role, column.is_fixed = name, True
            free.remove(name)
    typed_by_hand = any(c.is_fixed and c.header.text.istitle() for c in table.columns)
    for column in table.having(None):
        role = column.header.role
        if role == "national_id" or (column.cells.has_secrets and column.content == "national ids"):
            column.role = "national_id"
        elif role == "private" or not column.header.text:
            column.role = role or "ignore"
        elif (
            typed_by_hand
            and role in free
            and role not in ("round", "grade")
            and _borne_out(column) == role
        ):
            column.role = role
            free.remove(role)
        else:
            column.role = "attribute"
    for column in table.having("unit"):
        if table.kind != "trainees" and column.content == "units":
            column.role = "measure"


def _borne_out(column: Column) -> str | None:
    """The role that the header suggests, or a better one where the cells belie it."""
    header, role, content = column.header, column.header.role, column.content
    if content == "national ids":
        return "national_id"
    if not header.text:
        return "ignore"
    if role in (None, "score") and not event_named(header.name).is_known:
        return "sex" if content == "sexes" else _which_date(column) if content == "dates" else role
    if role == "trainee" and content == "words":
        return role if re.search(r"(?i)id|no\b|number|号|號", header.text) else "name"
    if role == "unit" and content == "units":
        return "measure"
    if role == "study_year" and column.cells.mostly(r"(19|20)\d\d.*"):
        return "enrolment_year"
    if role == "date" and column.cells.mostly(r"\d\d?:\d\d(:\d\d)?"):
        return "ignore"
    if role == "date" and key(header.text) == "day" and not column.cells.share(readings):
        return "attribute"
    return _for_numbers(column) if content == "measures" else role


def _for_numbers(column: Column) -> str | None:
    header, role, cells = column.header, column.header.role, column.cells
    if role == "round" and key(header.text) == "year" and cells.mostly(r"1?\d"):
        return "study_year"
    if role == "birth_date" and cells.mostly(r"(19|20)\d\d"):
        return "birth_year"
    # 通信联络 is a subject, for all that it has a word for contact details in it.
    is_guess = role in ("name", "private", "examiner", "place", "enrolment_year")
    if is_guess and not header.is_exact and cells.mostly(r"\d{1,3}(\.\d+)?"):
        return None
    if role in ("status", "category") and cells.n_distinct > len(cells) / 2 > 2:
        return None
    return role


def _which_date(column: Column) -> str:
    """Tests fall on a few recent days; birthdays on nearly as many as there are people."""
    years = [date.year for text in column.cells.sample for date in readings(text).values()]
    is_spread = len({*years}) > 1 and column.cells.n_distinct > 0.7 * min(len(column.cells), 500)
    return "birth_date" if is_spread and np.median(years) < 2016 else "date"


def _choose_key(table: Table) -> None:
    """Of several columns that could be the id, the best is; and one under any header may be."""
    if not table.having("trainee"):
        unknown = [c for c in table.having(None) if not event_named(c.header.name).is_known]
        for column in [*unknown, *table.having("subject_code", "ignore")]:
            numbers = contents.row_numbers(column.cells)
            leads = column.index == 0 or column.header.role == "ignore"
            is_long = (
                column.content == "measures"
                and leads
                and bool(np.all((numbers >= 100) & (numbers % 1 == 0)))
            )
            is_unique = (
                table.having("subject") or not contents.n_repeats(column.cells) or column.index == 0
            )
            is_phone = column.cells.mostly(r"1[3-9]\d{9}")
            is_spare = column.role != "subject_code" or key(column.label) in ("code", "代码")
            if (
                (column.content == "codes" or (is_long and not contents.n_repeats(column.cells)))
                and is_unique
                and is_spare
                and not is_phone
                and not column.is_fixed
                and column.header.text
            ):
                column.role = "trainee"
                break
    ids = table.having("trainee")
    if len(ids) > 1:
        best = max(
            ids,
            key=lambda c: (
                c.is_fixed,
                c.cells.filled.mean() > 0.5,
                not contents.is_serial(c.cells),
                c.content == "codes",
                len(c.label) > 2 or "学" in c.label,
            ),
        )
        for column in ids:
            column.role = "trainee" if column is best else "ignore"
    elif (
        ids
        and not ids[0].is_fixed
        and not ids[0].cells.n_distinct
        and table.having("national_id", "name")
    ):
        ids[0].role = "ignore"
    if not table.having("name"):
        for column in table.having(None):
            if _holds_names(column, table.key):
                column.role = "name"
                break


def _holds_names(column: Column, ids: Column | None) -> bool:
    """Words that are as many as the people are not a kind of anything."""
    n_people = ids.cells.n_distinct if ids else len(column.cells)
    is_short = column.cells.share(lambda text: len(text) <= 30 and not re.search(r"\d", text)) > 0.9
    is_own = ids is None or contents.n_repeats(
        ids.cells, column.cells
    ) >= 0.95 * contents.n_repeats(ids.cells)
    return (
        column.content == "words"
        and is_short
        and is_own
        and column.cells.n_distinct >= max(0.8 * n_people, 3)
    )


def _kind(table: Table, is_roster: bool) -> str | None:
    if not table.key or not len(table.block.rows):
        return None
    if (
        table.having("subject", "subject_code")
        and table.having("hours")
        and not any(c.header.is_exact for c in table.having("score"))
    ):
        return "training"
    if (
        is_roster
        and not _names_events(table)
        and not table.having("subject", "subject_code", "score")
    ):
        return "trainees" if table.one("trainee", "national_id") else None
    return "results"


def _settle_the_rest(table: Table) -> None:
    """Unknown columns are attributes, and so is a second column for a role that takes one."""
    for column in table.having(None):
        is_contact = column.content == "codes" and column.cells.n_distinct > 0.8 * len(column.cells)
        column.role = "private" if is_contact else "attribute"
    if table.kind == "trainees":
        for column in table.having(
            "grade", "derived", "score", "round", "place", "examiner", "hours"
        ):
            column.role = column.role if column.is_fixed else "attribute"
    for role in SINGLE:
        rivals = [
            column
            for column in table.having(role)
            if column.subject is None and not column.header.is_retest
        ]
        if len(rivals) > 1:
            # Of a college and a class, the class is the unit.
            best = max(
                rivals,
                key=lambda c: (
                    c.is_fixed,
                    c.header.is_exact,
                    c.content != "codes",
                    c.cells.n_distinct if role in ("unit", "subject") else bool(c.cells.n_distinct),
                ),
            )
            for column in rivals:
                if column is not best and role != "round":
                    column.role = (
                        "ignore"
                        if role in ("date", "grade", "comment", "birth_date", "status")
                        else "attribute"
                    )
