"""Tables whose headers say what they are: the tidy tables, and lists of subjects."""

import re
from typing import cast

from drillwise.language import later
from drillwise.records.vocabulary import key, meaning, meanings, plain
from drillwise.settings.reading import Role
from drillwise.sheets.evidence.rules import BOTH, Verdict
from drillwise.sheets.evidence.signs import PHONE, Signs
from drillwise.sheets.tables import OF_A_RESULT, ON_THE_DAY, PERSONAL
from drillwise.values.dates import readings

EXACT = later("a tidy table's header")
HEADERS = {
    "results": ({"trainee", "subject", "score"}, {*OF_A_RESULT, *PERSONAL, *ON_THE_DAY}),
    "training": ({"trainee", "subject", "hours"}, {"date"}),
    "profiles": ({"trainee", "subject"}, {"from", "until", "instead"}),
    "queries": ({"trainee", "subject"}, {"score", *OF_A_RESULT, *PERSONAL, *ON_THE_DAY}),
    "trainees": ({"trainee"}, {*PERSONAL, *ON_THE_DAY}),
}
"""Each tidy table's needed and optional headers."""


def tidy_name(text: str) -> str:
    return text.lower().replace(" ", "_")


def kind_of(
    columns: list[Signs], known: str | None, called: str | None, is_roster: bool
) -> str | None:
    """`known` is the user's word, and `called` what the name of the sheet or file suggests."""
    if known == "subjects" or (not known and _lists_subjects(columns, called)):
        return "subjects"
    if any(column.given in ("trainee", "subject", "score") for column in columns):
        return None  # the user has said otherwise
    names = {tidy_name(column.header.text) for column in columns}
    fitting = [kind for kind, (needed, _) in HEADERS.items() if needed <= names]
    if known or fitting[:1] in (["results"], ["training"]):
        return next((kind for kind in fitting if known in (None, kind)), None)
    if "profiles" in fitting:
        return "profiles" if called == "profiles" or names & HEADERS["profiles"][1] else None
    return "trainees" if fitting and is_roster and not _has_events(columns) else None


def _has_events(columns: list[Signs]) -> bool:
    return any(c.word in (None, "score") and c.event.is_known and c.is_outcome for c in columns)


def subject_field(column: Signs) -> str | None:
    """What a column of a list of subjects holds, going by its header."""
    if column.header.role in ("subject_code", "trainee"):
        return "code"
    return meanings("headers", "subjects").get(key(re.sub(r"\(.*\)", "", plain(column.label))))


def _lists_subjects(columns: list[Signs], called: str | None) -> bool:
    fields = {subject_field(column): column for column in reversed(columns)}
    roles = {column.header.role for column in columns}
    names = fields.get("code") or fields.get("subject")
    if called == "subjects" and not roles & {"score", "hours", "date", "sex"}:
        others = [column for column in columns if not subject_field(column)]
        return bool(names or fields.get("name")) and not _has_events(others)
    # A scoring standard names subjects too, but has points.
    has_points = any("points" in column.label.lower() for column in columns)
    if not names or has_points or roles & {"trainee", "national_id", "points", "score", "sex"}:
        return False
    return not names.n_repeats and len(fields.keys() - {None}) > 1


def verdicts(columns: list[Signs], kind: str) -> list[Verdict]:
    """Exact headers win, and the other columns are attributes unless they are private."""
    if kind == "subjects":
        return subject_verdicts(columns)
    free = set().union(*HEADERS[kind]) - {column.given for column in columns}
    exact = {}
    for column in columns:
        name = tidy_name(column.header.text)
        name = "roster_status" if (name, kind) == ("status", "trainees") else name
        if not column.given and name in free and _fits(column, name):
            exact[column] = name
            free.remove(name)
    # Someone who types "Trainee" may well type "Gender" or "Test date" beside it.
    is_by_hand = any(column.label.istitle() for column in exact)
    free = free - {"round", "grade"} if is_by_hand else set()
    found = []
    for column in columns:
        role = column.given or exact.get(column) or _other(column, free)
        free.discard(role)
        is_measure = role == "unit" and kind != "trainees" and column.content == "units"
        found.append(Verdict(cast(Role, "measure" if is_measure else role), True, EXACT))
    return found


def _fits(column: Signs, name: str) -> bool:
    """These headers have other meanings too, such as "left" over a hand's grip."""
    if name in ("joined", "left"):
        return column.content in ("dates", None) or column.cells.share(readings) > 0.5
    section = {"roster_status": "standings", "test_type": "kinds of test"}.get(name)
    return (
        not section or not column.content or any(meaning(section, t) for t in column.cells.sample)
    )


def _other(column: Signs, free: set[str]) -> str:
    if column.content == "national ids":
        return "national_id"
    if column.content == "emails" or (column.content != "dates" and column.cells.mostly(PHONE)):
        return "private"
    if column.word in ("national_id", "private", *free):
        return str(column.word)
    return "attribute" if column.header.text else "ignore"


def subject_verdicts(columns: list[Signs]) -> list[Verdict]:
    """The roles are the names of the table of subjects."""
    is_tidy = any(column.label == "subject" for column in columns)
    is_named = any(subject_field(column) in ("subject", "name") for column in columns)
    found: dict[Signs, str] = {}
    for column in sorted(columns, key=lambda c: (not c.given, c.label.lower() != subject_field(c))):
        field = subject_field(column)
        if is_tidy:
            field = field if field == column.label else None
        elif not field and column.content == "units":
            field = "unit"
        elif not (field or is_named or column.n_repeats) and column.content == "words":
            field = "name" if column.word != "comment" else None
        field = "code" if column.given == "subject_code" else column.given or field
        is_new = field and field not in found.values()
        found[column] = str(field) if is_new else "attribute" if column.header.text else "ignore"
    return [Verdict(cast(Role, found[column]), True, BOTH) for column in columns]
