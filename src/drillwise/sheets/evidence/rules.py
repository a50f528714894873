"""The one table of rules. Each adds its weight to a role for every column of which it holds.

A header's own word weighs 6, and a telling part of one 4. A role is known when it has at least
`SURE` and leads every rival by `LEAD`; otherwise it is a guess, which the user confirms.
"""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from drillwise.language import later
from drillwise.records.vocabulary import key, meaning, role_of, says, spaced
from drillwise.settings.reading import Role
from drillwise.sheets.evidence import shapes
from drillwise.sheets.evidence.signs import PHONE, SCHOOL_YEAR, Signs
from drillwise.sheets.evidence.survey import OF_AN_OCCASION, Survey

SURE, LEAD = 4, 2
NO_ROLE: Role = "ignore"
YEAR, CLOCK = r"(19|20)\d\d", r"\d\d?:\d\d(:\d\d)?( [AP]M)?"

HEADER = later("its header")
CELLS = later("its cells")
BOTH = later("its header and its cells")
EVENT = later("a known event or course")
LISTED = later("listed as a subject")
MEASURED = later("has a unit of measure")
SCORED = later("has points or a grade beside it")
UNKNOWN = later("its header is not known")
ABOUT = later("is about the results beside it")
ADDS_UP = later("made from other columns")
ALONE = later("no other column holds results")
TELLS_APART = later("tells the people apart")
VARIES = later("differs among one person's rows")
OUTDONE = later("another column does this better")
PLACE = later("its place in the table")


Test = Callable[[Signs, Survey], object]
"""Of a column `c`, in the table `t`."""


class Rule(NamedTuple):
    role: Role
    weight: int
    reason: str
    holds: Test = lambda c, t: True


def _is_unknown(c: Signs, t: Survey) -> bool:
    """It could hold a subject's results, and its header says nothing for that."""
    is_named = c.word or c.event.is_known or c.is_listed or any(c.header.occasion)
    return c in t.wide_results and not is_named and c not in t.scored


def _is_bare(c: Signs, t: Survey) -> bool:
    """A word such as "Score" or "Time", beside subjects that have names."""
    is_plain = c.word == "score" and not c.stem and not any(c.header.occasion)
    return is_plain and c in t.wide_results and t.has_named_results and c not in t.pairs


def _stands_alone(c: Signs, t: Survey) -> bool:
    """Named points or a named grade, with no column of results to be about."""
    return bool(c.word in ("points", "grade") and c.stem and not t.owner(c) and not t.naming)


def _is_dropped_by_a_word(c: Signs, t: Survey) -> bool:
    """As "Total reps" would be, which is a result of its own unless it adds up."""
    is_worded = c.word in ("derived", "ignore", "attribute") and not c.header.is_exact
    return is_worded and c.content == "measures" and not (c.is_serial or t.naming or t.adds_up(c))


def _repeats_owner(c: Signs, t: Survey) -> bool:
    owner = t.owner(c)
    is_plain = owner and (not c.stem or owner.header.is_raw)
    return bool(owner and (is_plain or shapes.moves_with(c.cells, owner.cells)))


def _is_converted(c: Signs, t: Survey) -> bool:
    """As "Jump" is beside "Jump in metres", and a second "Essay" that is the first in per cent."""
    return any(
        (other.header.unit and key(other.header.name).startswith(f"{c.stem}in"))
        or (other.index < c.index and shapes.is_in_proportion(c.cells, other.cells))
        for other in t.namesakes.get(c.stem, ())
        if other.header.occasion == c.header.occasion and other in t.wide_results
    )


def _dated(role: Role, weight: int) -> Rule:
    return Rule(role, weight, CELLS, lambda c, t: c.date_role == role)


RULES: dict[Test, list[Rule]] = {
    lambda c, t: c is t.ids: [
        Rule("trainee", 3, TELLS_APART),
        Rule("trainee", 2, BOTH, lambda c, t: c.is_numbering and c.content == "codes"),
        Rule("trainee", 4, TELLS_APART, lambda c, t: c.word not in (None, "trainee")),
        Rule("trainee", 4, BOTH, lambda c, t: c.content == "emails"),
    ],
    lambda c, t: c is not t.ids: [
        Rule("national_id", 20, CELLS, lambda c, t: c.content == "national ids"),
        Rule("ignore", 8, OUTDONE, lambda c, t: c.word == "trainee" and c not in t.names),
        Rule("ignore", 8, CELLS, lambda c, t: c.word == "name" and c not in t.names),
        Rule("name", 8, BOTH, lambda c, t: c.word == "trainee" and c in t.names),
        Rule("name", 3, TELLS_APART, lambda c, t: c.word is None and c in t.names),
        Rule("private", 8, CELLS, lambda c, t: c.content == "emails"),
        Rule("private", 8, CELLS, lambda c, t: not (c.word or c.date_role) and c.has(PHONE)),
        Rule("attribute", 8, OUTDONE, lambda c, t: c.word == "subject" and c not in t.namings),
        Rule("attribute", 8, OUTDONE, lambda c, t: c.word == "subject_code" and not t.naming),
    ],
    # The cells narrow what the header says.
    lambda c, t: c.word: [
        Rule("birth_year", 8, BOTH, lambda c, t: c.word == "birth_date" and c.has(YEAR)),
        Rule("enrolment_year", 8, BOTH, lambda c, t: c.word == "study_year" and c.has(YEAR + ".*")),
        Rule("study_year", 8, BOTH, lambda c, t: c.is_headed("year|grade") and c.has(SCHOOL_YEAR)),
        Rule("roster_status", 8, BOTH, lambda c, t: c.word == "status" and c.holds_standings),
        Rule("measure", 8, BOTH, lambda c, t: c.word == "unit" and c.content == "units"),
        Rule("ignore", 9, BOTH, lambda c, t: c.word == "date" and c.has(CLOCK)),
        Rule("round", 7, CELLS, lambda c, t: c.word == "date" and not t.may_hold_dates(c)),
        Rule("attribute", 8, BOTH, lambda c, t: c.is_headed("rank|grade") and c.holds_titles),
        Rule("attempt", 12, BOTH, lambda c, t: c.is_headed("rep") and c.is_serial),
        Rule("ignore", 8, CELLS, lambda c, t: c.is_headed("item") and c.is_serial),
    ],
    # The header names no role.
    lambda c, t: c.word in (None, "score") and c is not t.ids: [
        Rule("sex", 5, CELLS, lambda c, t: c.content == "sexes"),
        *(_dated(role, 3) for role in ("date", "birth_date", "ignore")),
        *(_dated(role, 4) for role in ("joined", "left")),
        Rule("ignore", 1, UNKNOWN, lambda c, t: c not in t.candidates),
        Rule("ignore", 5, CELLS, lambda c, t: not c.content),
        Rule("ignore", 5, CELLS, lambda c, t: c.is_serial and c not in t.candidates),
    ],
    lambda c, t: t.naming and not t.long_results: [
        Rule("from", 8, BOTH, lambda c, t: meaning("bounds of a profile", c.label) == "from"),
        Rule("until", 8, BOTH, lambda c, t: meaning("bounds of a profile", c.label) == "until"),
    ],
    # A row for each result.
    lambda c, t: c in t.namings and c.word not in ("subject_code", "instead"): [
        Rule("subject", 3, VARIES),
        Rule("subject", 4, VARIES, lambda c, t: c.word in ("name", *OF_AN_OCCASION)),
        Rule("subject", 8, BOTH, lambda c, t: t.pairs),
    ],
    lambda c, t: c in t.long_results or c in t.pairs: [
        Rule("score", 3, PLACE),
        Rule("score", 6, BOTH, lambda c, t: c.word or any(c.header.occasion)),
    ],
    lambda c, t: t.naming and c in t.candidates and c not in (t.naming, *t.long_results): [
        Rule("attribute", 2, UNKNOWN, lambda c, t: not c.word),
        Rule("derived", 3, OUTDONE, lambda c, t: c.word and (c.stem or c.header.is_raw)),
        Rule("points", 4, ABOUT, lambda c, t: c.word and not (c.stem or c.header.is_raw)),
        Rule("grade", 6, ABOUT, lambda c, t: c.word and c.content == "grades"),
    ],
    # A column for each subject.
    lambda c, t: c in t.wide_results: [
        Rule("score", 2, UNKNOWN),
        Rule("score", 3, EVENT, lambda c, t: c.event.is_known and not c.event.is_vague),
        Rule("score", 6, LISTED, lambda c, t: c.is_listed),
        Rule("score", 3, MEASURED, lambda c, t: c.header.unit),
        Rule("score", 3, SCORED, lambda c, t: c in t.scored),
        Rule("score", 3, BOTH, lambda c, t: c.header.is_exact and not _is_bare(c, t)),
        Rule("score", 3, CELLS, lambda c, t: c.has_absences),
        Rule("score", 3, CELLS, lambda c, t: c.content == "grades" and not c.is_vague_grade),
        Rule("derived", 9, ADDS_UP, _is_converted),
    ],
    _is_unknown: [
        Rule("attribute", 3, PLACE, lambda c, t: c.is_numbering or t.is_among_keys(c)),
        Rule("attribute", 3, CELLS, lambda c, t: c.is_rating and t.has_finer_results),
        Rule("attribute", 3, PLACE, lambda c, t: t.is_called_roster and not c.is_rating),
        Rule("ignore", 3, CELLS, lambda c, t: c.is_yes_or_no or c.has(YEAR)),
        Rule("ignore", 3, PLACE, lambda c, t: c.is_vague_grade and t.leads_named_results(c)),
        Rule("status", 6, CELLS, lambda c, t: c.content == "statuses" and c is t.wide_results[0]),
    ],
    lambda c, t: c in t.wide_results and c.stem and not (c.event.is_known or c.is_listed): [
        Rule("derived", 3, ADDS_UP, lambda c, t: t.is_weighted(c)),
        Rule("derived", 6, ADDS_UP, lambda c, t: c.is_in_marks and t.adds_up(c)),
    ],
    _is_bare: [
        Rule("derived", 6, PLACE, lambda c, t: c.header.is_exact and c.content == "measures"),
        Rule("grade", 9, PLACE, lambda c, t: c.content in ("grades", "words")),
        Rule("ignore", 3, PLACE, lambda c, t: c.is_headed("time|时间")),
    ],
    lambda c, t: t.owner(c): [
        Rule("points", 3, ABOUT, lambda c, t: c.word == "score"),
        Rule("points", 3, ABOUT, lambda c, t: c.word == "score" and _repeats_owner(c, t)),
        Rule("grade", 9, ABOUT, lambda c, t: c.rawness >= 0 and c.content in ("grades", "words")),
    ],
    _stands_alone: [
        Rule("score", 5, PLACE, lambda c, t: c.is_outcome),
        Rule("score", 4, BOTH, lambda c, t: c.is_outcome and c.header.is_exact),
        Rule("score", 2, EVENT, lambda c, t: c.is_outcome and c.event.is_known),
        Rule("derived", 14, ABOUT, lambda c, t: role_of(c.header.name)),
    ],
    _is_dropped_by_a_word: [
        Rule("score", 3, CELLS),
        Rule("score", 2, MEASURED, lambda c, t: says("amount", spaced(c.label))),
    ],
    lambda c, t: c is t.last_resort: [Rule("score", 7, ALONE)],
    lambda c, t: t.is_outdone(c): [Rule("ignore", 20, OUTDONE)],
}
"""By the columns that they are about."""


class Verdict(NamedTuple):
    role: Role
    is_known: bool
    reason: str


def weigh(column: Signs, survey: Survey) -> Verdict:
    rules = [rule for is_about, own in RULES.items() if is_about(column, survey) for rule in own]
    if column.word not in (None, "score"):
        rules.append(Rule(column.word, 6 if column.header.is_exact else 4, HEADER))
    held = sorted((rule for rule in rules if rule.holds(column, survey)), key=lambda r: -r.weight)
    weights: Counter[Role] = Counter()
    for rule in held:
        weights[rule.role] += rule.weight
    (role, weight), (_, next_weight), *_ = [*weights.most_common(), *[(NO_ROLE, 0)] * 2]
    reason = next((rule.reason for rule in held if rule.role == role), UNKNOWN)
    return Verdict(role, weight >= SURE and weight - next_weight >= LEAD, reason)
