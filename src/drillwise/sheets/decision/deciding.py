"""A block as a table: its kind, and each column's role and subject, assigned once.

The user's settings come first, then tidy headers, then the answers about the layout as far as the
cells allow them, and last the weights of the rules.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import replace
from pathlib import PurePath

from drillwise.language import later
from drillwise.records.vocabulary import folded, label_key, meaning, says
from drillwise.settings.reading import Role
from drillwise.sheets.decision import tidy
from drillwise.sheets.decision.naming import named_subjects
from drillwise.sheets.evidence.headers import Header, read_headers
from drillwise.sheets.evidence.rules import OUTDONE, Verdict, weigh
from drillwise.sheets.evidence.signs import Signs
from drillwise.sheets.evidence.survey import Survey
from drillwise.sheets.grids.blocks import Block
from drillwise.sheets.grids.grid import letters
from drillwise.sheets.notes import Notes
from drillwise.sheets.tables import OF_A_RESULT, ON_THE_DAY, PERSONAL, Column, Table

GIVEN = later("set in drillwise.toml")
TWIN = later("another column has the same header")
SINGLE = {*PERSONAL, *ON_THE_DAY, *OF_A_RESULT, "subject_code", "hours"} - {"name", "round", "unit"}
"""Roles that one column takes. The parts of a name, a round or a unit are joined."""
UNUSED_IN_A_LOG = ("attribute", "ignore", "derived")
UNFILLED = "unfilled"


def decide(
    block: Block,
    notes: Notes,
    kind: str | None,
    listed: Container[str] = (),
    is_roster: bool = False,
    given: Mapping[int, Role] | None = None,
) -> Table:
    """`kind` is what the table is known to be, and `listed` has the keys of known subjects.

    `given` has, by their places, the roles that other tables show some columns to have.
    """
    columns = _signs(block, notes, listed)
    tags = sorted({label_key(column.tag) for column in columns})
    layout = hashlib.sha256(repr((tags, block.is_headless)).encode()).hexdigest()[:8]
    answers, own_roles = notes.about_layout(layout, block.name)
    answered = {c: role for c in columns if (role := (answers.roles or {}).get(c.tag))}
    is_exception = bool(own_roles) or not all(c.allows(role) for c, role in answered.items())
    answered = {column: role for column, role in answered.items() if column.allows(role)}
    answered |= {column: own_roles[column.tag] for column in columns if column.tag in own_roles}
    for index, role in (given or {}).items():
        columns[index].given = role
    called = meaning("tables", re.sub(r"[\d\W_]+", " ", block.sheet or PurePath(block.file).stem))
    is_roster |= "trainees" in (kind, called)
    is_roster |= any(says("roster", line) for line in block.captions[0].lines)
    title = notes.about_file(block.file, block.sheet).subject

    def assigned(columns: list[Signs]) -> tuple[list[Column], str | None, bool]:
        if tidy_kind := tidy.kind_of(columns, kind, called, is_roster):
            made = _with_verdicts(columns, tidy.verdicts(columns, tidy_kind))
            return made, tidy_kind, tidy_kind != "subjects"
        survey = Survey(block, columns, is_roster)
        verdicts = [Verdict(c.given, True, GIVEN) if c.given else weigh(c, survey) for c in columns]
        made = named_subjects(_with_verdicts(columns, verdicts), survey, title)
        found = kind or _kind(made, survey, called)
        return _constrained(made, survey, found), found, False

    # An answer that agrees with the rules only confirms them, so it gives what was proposed.
    made, found, is_tidy = assigned(columns)
    wanted = {column.index: role for column, role in answered.items() if not column.given}
    while changes := {
        i: role for i, role in wanted.items() if made[i].role != role and not columns[i].given
    }:
        columns = [replace(c, given=changes.get(c.index, c.given)) for c in columns]
        made, found, is_tidy = assigned(columns)
    made = [
        replace(c, verdict=Verdict(c.role, True, GIVEN)) if c.index in wanted else c for c in made
    ]
    if is_exception:
        answers = answers.model_copy(update={"roles": own_roles})
    roles_key = ("layouts", block.name if is_exception else layout, "roles")
    return Table(block, made, found, layout, answers, roles_key, is_tidy)


def _with_verdicts(columns: list[Signs], verdicts: list[Verdict]) -> list[Column]:
    return [
        Column(c.index, c.letter, c.tag, c.header, c.cells, c.chosen, verdict)
        for c, verdict in zip(columns, verdicts, strict=True)
    ]


def _signs(block: Block, notes: Notes, listed: Container[str]) -> list[Signs]:
    columns, n_seen = [], Counter[str]()
    for i, header in enumerate(read_headers(block.headers)):
        letter = str(block.places[i] + 1) if block.is_turned else letters(block.places[i])
        chosen = notes.about_column(block.file, block.sheet, header.text, letter)
        n_seen[tag := _tag(header) or letter] += 1
        tag = f"{tag} #{n_seen[tag]}" if n_seen[tag] > 1 and "*" not in tag[-1:] else tag
        given = chosen.role or ("score" if chosen.subject else None)
        is_listed = label_key(header.name) in listed
        columns.append(Signs(i, letter, tag, header, block.columns[i], chosen, given, is_listed))
    return columns


def _tag(header: Header) -> str:
    """Next term's file has other dates and rounds in its headers, and is the same layout."""
    if occasion := header.date or header.round:
        return f"{folded(header.text).replace(folded(occasion), '').strip()}*"
    return header.text


def _kind(columns: list[Column], survey: Survey, called: str | None) -> str | None:
    roles = {column.role for column in columns if column.subject is None or column.role == "score"}
    has_ids = bool(roles & {"trainee", "national_id"})
    is_long = bool(roles & {"subject", "subject_code"})
    if not len(survey.block.rows):
        return None
    if is_long and survey.is_log:
        return "training" if survey.person else None
    if "score" in roles:
        return "results"
    if is_long and has_ids and (roles & {"from", "until", "instead"} or called == "profiles"):
        return "profiles"
    is_awaited = (
        c.word == "score" or c.event.is_known or c.is_listed or c.header.unit
        for c in survey.saying(None, "score")
        if not c.content
    )
    if any(is_awaited) and not survey.is_called_roster:
        return UNFILLED
    is_roster = not is_long and (survey.is_called_roster or "date" not in roles)
    return "trainees" if has_ids and is_roster else None


def _constrained(columns: list[Column], survey: Survey, kind: str | None) -> list[Column]:
    """A role that takes one column goes to the fittest, and two of one subject stay two."""

    def fitness(column: Column) -> tuple[bool, ...]:
        signs = survey.columns[column.index]
        is_vague = signs.is_headed("timestamp")  # when a form was sent, if there is another date
        return bool(signs.given), bool(signs.content), not is_vague, column.header.is_exact

    taken: Counter[object] = Counter()
    kept = {}
    for column in sorted(columns, key=fitness, reverse=True):
        role, header = column.role, column.header
        if role == "score" and column.subject:
            about = label_key(column.subject), header.occasion, header.detail
            taken[about] += 1
            if taken[about] > 1:
                twin = Verdict(role, bool(survey.columns[column.index].given), TWIN)
                column = replace(column, verdict=twin, subject=f"{column.subject} {taken[about]}")
        elif role in SINGLE and column.subject is None and not header.is_retest:
            taken[role] += 1
            is_useless = role in ("date", "birth_date", "status", "grade", "comment")
            if taken[role] > 1:
                spare = Verdict(
                    "ignore" if is_useless else "attribute", column.verdict.is_known, OUTDONE
                )
                column = replace(column, verdict=spare)
        if kind == "training" and role in UNUSED_IN_A_LOG:
            column = replace(column, verdict=column.verdict._replace(is_known=True))
        if kind == "trainees" and role in ("score", "grade", "round", "place", "examiner"):
            column = replace(column, verdict=column.verdict._replace(role="attribute"))
        kept[column.index] = column
    return [kept[index] for index in sorted(kept)]
