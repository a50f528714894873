"""What kind of table a block is: results, trainees, subjects, training, or none of them.

The user's settings come first, then tidy headers, then header words as far as the cells bear
them out, and last the cells alone.
"""

import re
from pathlib import PurePath

from drillwise.records.vocabulary import meaning, says
from drillwise.sheets import roles, subject_lists
from drillwise.sheets.blocks import Block
from drillwise.sheets.cells import letters
from drillwise.sheets.headers import read_headers
from drillwise.sheets.layouts import assign_subjects
from drillwise.sheets.notes import Notes
from drillwise.sheets.roles import OF_A_RESULT, ON_THE_DAY, PERSONAL
from drillwise.sheets.tables import Column, Table

TIDY = {
    "results": ({"trainee", "subject", "score"}, {*OF_A_RESULT, *PERSONAL, *ON_THE_DAY}),
    "training": ({"trainee", "subject", "hours"}, {"date"}),
    "queries": ({"trainee", "subject"}, {"score", *OF_A_RESULT, *PERSONAL, *ON_THE_DAY}),
    "trainees": ({"trainee"}, {*PERSONAL, *ON_THE_DAY}),
}
"""Each tidy table's needed and optional headers."""


def read_table(block: Block, notes: Notes, kind: str | None, beside_tidy: bool = False) -> Table:
    """`kind` is what the table is known to be; `beside_tidy`, whether the results are tidy."""
    table = Table(block, _columns(block, notes), kind)
    name = re.sub(r"[\d\W_]+", " ", block.sheet or PurePath(block.file).stem)
    if kind == "subjects" or (not kind and subject_lists.is_one(table, meaning("tables", name))):
        table.kind = "subjects"
        return table
    lines = block.captions[0].lines
    is_roster = kind == "trainees" or beside_tidy or meaning("tables", name) == "trainees"
    is_roster = is_roster or any(says("roster", line) for line in lines)
    if tidy := _tidy_kind(table, is_roster):
        table.kind, table.is_tidy = tidy, True
        _assign_tidy(table)
        return table
    roles.assign_roles(table)
    table.kind = kind or _kind(table, is_roster)
    if table.kind == "results":
        assign_subjects(table, notes.about_file(block.file, block.sheet).subject)
        if not table.having("score"):
            has_ids = table.one("trainee", "national_id")
            table.kind = "trainees" if has_ids and not (table.naming or table.one("date")) else None
    roles.settle_the_rest(table)
    return table


def is_tidy_results(block: Block) -> bool:
    return TIDY["results"][0] <= {_tidy_name(parts[-1]) for parts in block.headers if parts}


def _columns(block: Block, notes: Notes) -> list[Column]:
    columns = []
    for i, header in enumerate(read_headers(block.headers)):
        letter = str(block.places[i] + 1) if block.is_turned else letters(block.places[i])
        chosen = notes.about_column(block.file, block.sheet, header.text, letter)
        role = chosen.role or ("score" if chosen.subject else None)
        cells = block.columns[i]
        columns.append(Column(i, letter, header, cells, chosen, role, chosen.subject, bool(role)))
    return columns


def _tidy_name(text: str) -> str:
    return text.lower().replace(" ", "_")


def _tidy_kind(table: Table, is_roster: bool) -> str | None:
    if table.having("trainee", "subject", "score"):
        return None  # the user has said otherwise
    names = {_tidy_name(column.header.text) for column in table.columns}
    fitting = (k for k, (needed, _) in TIDY.items() if needed <= names and table.kind in (None, k))
    kind = next(fitting, None)
    if table.kind or kind in ("results", "training"):
        return kind
    return kind if kind == "trainees" and is_roster and not _names_events(table) else None


def _names_events(table: Table) -> bool:
    return any(
        c.header.role in (None, "score") and c.is_event and c.is_outcome for c in table.columns
    )


def _assign_tidy(table: Table) -> None:
    """Exact headers win, and the other columns are attributes unless they are private."""
    needed, optional = TIDY[str(table.kind)]
    free = (needed | optional) - {column.role for column in table.columns}
    for column in table.having(None):
        if (name := _tidy_name(column.header.text)) in free:
            column.role, column.is_fixed = name, True
            free.remove(name)
    # Someone who types "Trainee" may well type "Gender" or "Test date" beside it.
    is_by_hand = any(column.is_fixed and column.label.istitle() for column in table.columns)
    free = free - {"round", "grade"} if is_by_hand else set()
    for column in table.having(None):
        role = roles.borne_out(column)
        is_kept = role in ("national_id", "private", *free) or not column.header.text
        column.role = role if is_kept else "attribute"
        free.discard(str(role))
    for column in table.having("unit"):
        if table.kind != "trainees" and column.content == "units":
            column.role = "measure"


def _kind(table: Table, is_roster: bool) -> str | None:
    if not table.key or not len(table.block.rows):
        return None
    scores = table.having("score")
    if table.naming and table.having("hours") and not any(c.header.is_exact for c in scores):
        return "training"
    if is_roster and not (table.naming or scores or _names_events(table)):
        return "trainees" if table.one("trainee", "national_id") else None
    return "results"
