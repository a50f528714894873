"""What can be seen of one column by itself: in its header, and in its cells."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from drillwise.records.units import known_unit
from drillwise.records.vocabulary import key, meaning, pattern, says, spaced
from drillwise.settings.reading import ColumnSettings, Role
from drillwise.sheets.evidence import shapes
from drillwise.sheets.evidence.headers import OF_A_SUBJECT, Header
from drillwise.values.cells import Cells
from drillwise.values.contents import content_of, is_measure, status_of
from drillwise.values.dates import readings
from drillwise.values.events import KnownEvent, event_named
from drillwise.values.scores import MOST_GRADE_WORDS

MARK = r"\d{1,3}(\.\d+)?"
SCHOOL_YEAR = r"\d|1[0-3]"
PHONE = r"1[3-9]\d{9}|\+?(\(?\d{2,4}\)?[ .-]){2,3}\d{3,4}|\+\d{9,}"
_NEVER_MARKS = ("name", "private", "examiner", "place", "enrolment_year", "unit", "comment", "date")


@dataclass(eq=False)
class HeadedCells:
    """A column before anything is made of it."""

    index: int
    letter: str
    tag: str
    """Its name in the answers about its layout: the header, less any date or round."""
    header: Header
    cells: Cells
    chosen: ColumnSettings

    @property
    def label(self) -> str:
        return self.header.text or self.letter


@dataclass(eq=False)
class Signs(HeadedCells):
    given: Role | None = None
    """The role that the settings, an answer or a tidy header gives it."""
    is_listed: bool = False
    """A table of subjects, the settings or the standard names it as a subject."""

    @cached_property
    def content(self) -> str | None:
        return content_of(self.cells)

    @cached_property
    def event(self) -> KnownEvent:
        return event_named(self.header.name)

    @cached_property
    def word(self) -> Role | None:
        """The role that it is given or its header suggests, unless its cells belie the header."""
        role, cells = cast(Role | None, self.header.role), self.cells
        if self.given not in (None, "ignore"):
            return self.given
        if self.header.role == "instead_score":
            return "score"
        if self.content != "measures" or role in OF_A_SUBJECT[:3]:
            return role
        # 通信联络 and 专业 are subjects where they hold marks, whatever else their words may mean.
        if role in _NEVER_MARKS and not self.header.is_exact and cells.mostly(MARK):
            return None
        if role in ("unit", "place", "subject") and self.header.unit:
            return None
        is_varied = cells.n_distinct > min(len(cells) / 2, 12)
        is_label = role in ("status", "category", "attribute", "subject") and self.header.is_exact
        is_label &= not pattern("headers", "attribute").search(
            spaced(self.label)
        )  # such as a waist
        is_marked = is_label and is_varied and cells.mostly(r"[3-9]\d(\.\d+)?|100|.*\d[:h].*")
        is_marked |= (
            role == "subject" and cells.n_distinct > max(12, len(cells) / 5) and cells.mostly(MARK)
        )
        return None if is_marked or self.is_listed else role

    @cached_property
    def is_outcome(self) -> bool:
        """Its cells could be results."""
        if self.content in ("measures", "statuses", "grades", None):
            return self.content is not None
        if self.header.role == "instead_score":  # times, among which GO and NO-GO may be most
            return True
        if self.has("(?i:true|false)") and "_" in self.label:
            return False  # a program's flag, such as plank_not_attempted
        is_few_words = self.content == "words" and self.cells.n_distinct <= MOST_GRADE_WORDS
        is_named = self.event.is_known or self.header.unit or self.is_listed
        is_named = is_named and self.word in (None, "score") and not self.event.is_vague
        return bool(is_named and (is_few_words or self.cells.share(is_measure) >= 0.2))

    @cached_property
    def rawness(self) -> int:
        """Of the columns about one subject, the one that is highest in this holds its results."""
        if self.given == "score":
            return 6
        if self.word not in (None, "score") or not self.is_outcome:
            return {"points": 1, "grade": 0}.get(str(self.word), -1)
        if self.content == "grades" and self.word:
            return 1
        is_bare = self.word is None
        return 5 if self.header.is_best else 4 if is_bare else 3 if self.header.is_raw else 2

    @cached_property
    def stem(self) -> str:
        """What "Run time", "Run (s)" and "Run score" have in common."""
        *first, last = spaced(self.header.name).replace(" in ", " ").split() or [""]
        is_measure_word = first and (says("bare_measure", last) or known_unit(last))
        return key("".join(first) if is_measure_word else self.header.name)

    @cached_property
    def is_serial(self) -> bool:
        return shapes.is_serial(self.cells)

    @cached_property
    def n_repeats(self) -> int:
        return shapes.n_repeats(self.cells)

    @cached_property
    def is_numbering(self) -> bool:
        return bool(says("numbering", spaced(self.header.text)))

    @cached_property
    def date_role(self) -> Role | None:
        """Tests fall on a few recent days; birthdays on nearly as many as there are people."""
        cells = self.cells
        # Only its coming again tells 20260305 from someone's number.
        is_packed = self.content == "codes" and not self.is_numbering and self.n_repeats > 0
        if self.content != "dates" and not (is_packed and cells.share(readings) > 0.95):
            return None
        if bound := meaning("bounds of a stay", self.header.text):
            return cast(Role, bound)
        years = [date.year for text in cells.sample for date in readings(text).values()]
        is_spread = len({*years}) > 1 and cells.n_distinct > 0.7 * min(len(cells), 500)
        if is_spread and np.median(years) < 2016:
            return "birth_date"
        return "ignore" if says("not_a_test_day", self.label) else "date"

    @cached_property
    def names_events(self) -> bool:
        return self.cells.share(lambda text: event_named(text).is_known) > 0.5

    @cached_property
    def is_rating(self) -> bool:
        """A few small whole numbers, as a questionnaire's answers and the codes of groups are."""
        cells = self.cells
        return len(cells) >= 10 and cells.n_distinct <= 8 and cells.mostly("[0-5]")

    @property
    def is_in_marks(self) -> bool:
        return self.header.unit in (None, "points")

    @property
    def has_absences(self) -> bool:
        return any(status_of(text) in ("absent", "exempt") for text in self.cells.words.values())

    @property
    def is_vague_grade(self) -> bool:
        """Single letters may as well be platoons, and yes or no the answers to anything."""
        is_lettered = (
            self.cells.mostly("[A-E甲乙丙丁]") and not self.cells.containing("[F+-]").any()
        )
        return self.content == "grades" and (is_lettered or self.is_yes_or_no)

    @property
    def is_yes_or_no(self) -> bool:
        return self.cells.mostly(r"(?i:y(es)?|no?|是|否)")

    @property
    def holds_standings(self) -> bool:
        return self.cells.share(lambda text: meaning("standings", text)) >= 0.5

    @property
    def holds_titles(self) -> bool:
        """Such as a soldier's rank or pay grade, which no test made."""
        return self.content in ("words", "codes") and self.header.text.isascii()

    def has(self, form: str) -> bool:
        return self.cells.mostly(form)

    def is_headed(self, words: str) -> bool:
        return re.fullmatch(words, key(self.header.text)) is not None

    def allows(self, role: Role) -> bool:
        """Whether the cells leave room for an answer that was given about another file."""
        contents = {
            "score": ("measures", "statuses", "grades", "words", "codes"),
            "trainee": ("measures", "codes", "words", "emails", "national ids"),
            "name": ("words", "codes"),
            "sex": ("sexes", "measures", "words"),
        }.get(role, (self.content,))
        is_prose = self.content == "words" and self.cells.n_distinct > MOST_GRADE_WORDS
        if role == "score" and is_prose and not self.is_outcome:
            return False
        if role in ("date", "birth_date") and self.content:
            return self.cells.share(lambda text: readings(text, 2000)) > 0.5
        return self.content in (None, *contents)
