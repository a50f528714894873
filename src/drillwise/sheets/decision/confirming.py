"""The one question about a layout of which anything is guessed."""

from drillwise.language import later
from drillwise.records.questions import Detail, Option, Question
from drillwise.sheets.tables import Column, Table

NOT_USED = ("ignore", "derived", "private", "national_id")
MOST_NAMED = 40


def confirmation(table: Table, doubts_people: bool) -> Question | None:
    """Asked once the cells are read, since the proposal gives their units."""
    answered = table.answers.roles
    guessed = {c.tag: c.role for c in table.columns if not c.verdict.is_known}
    is_doubtful = doubts_people or table.block.is_headless
    if not guessed and (answered is not None or not is_doubtful):
        return None
    options = (
        Option(later("Yes, read it so"), table.roles_key, {**(answered or {}), **guessed}),
        Option(later("Leave this table out"), ("files", table.name, "holds"), "ignore"),
    )
    block, english = (
        table.block,
        later("This layout is new. Is this how to read it? A question mark follows each guess."),
    )
    about = table.layout, _proposal(table), tuple(column.tag for column in table.columns)
    return Question(english, options, block.file, block.sheet, None, (), *about)


def _proposal(table: Table) -> tuple[Detail, ...]:
    key, results = table.key, table.having("score")
    keys = table.general("name") if key and key.role == "name" else [key] if key else []
    unused = [
        c for c in table.columns if c.role in NOT_USED and c not in keys and c.cells.n_distinct
    ]
    others = [c for c in table.columns if c not in keys and c.role not in ("score", *NOT_USED)]
    people = later("People: one for each row, linked to no other file")
    if key:
        by_name = later("People: by their names in {columns}, in every file")
        people = by_name if key.role == "name" else later("People: by {columns}")
    is_borrowed = table.block.is_headless and any(table.block.headers)
    headless = (
        later("It has no headers, so it takes those of a table like it")
        if is_borrowed
        else later("It has no headers, so its columns go by their letters")
    )
    lines = [
        (later("Results: {columns}"), results),
        (later("Also read: {columns}"), others),
        (later("Left out: {columns}"), unused),
    ]
    return (
        *([Detail(headless)] if table.block.is_headless else []),
        Detail(people, _shown(keys)),
        *(Detail(english, _shown(columns)) for english, columns in lines if columns),
    )


def _shown(columns: list[Column]) -> str:
    shown = [
        f"{c.subject if c.role == 'score' and c.subject else c.label}"
        f"{f' [{c.unit}]' if c.unit else ''}{'' if c.verdict.is_known else '?'}"
        for c in columns
    ]
    shown = [*dict.fromkeys(shown)]
    return ", ".join(shown[:MOST_NAMED]) + ", …" * (len(shown) > MOST_NAMED)
