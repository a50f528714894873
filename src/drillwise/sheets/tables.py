"""A block of a sheet whose columns have their roles."""

from collections.abc import Sequence
from dataclasses import dataclass

from drillwise.records.questions import Option, Question
from drillwise.records.vocabulary import label_key
from drillwise.settings.reading import LayoutSettings, Role
from drillwise.sheets.evidence.rules import Verdict
from drillwise.sheets.evidence.signs import HeadedCells
from drillwise.sheets.grids.blocks import Block

IN_QUESTION = "in question"
"""The format of a column about which a question is open."""
PERSONAL = (
    *("name", "sex", "birth_date", "birth_year", "enrolment_year", "unit", "category"),
    *("roster_status", "joined", "left", "mos"),
)
ON_THE_DAY = ("age", "study_year", "height_cm", "weight_kg")
OF_A_RESULT = ("date", "round", "status", "test_type", "place", "examiner", "grade", "comment")


@dataclass(eq=False)
class Column(HeadedCells):
    verdict: Verdict
    subject: str | None = None
    """The subject that it holds the results of, or is about."""
    named_by: int | None = None
    """The index of the column that names its subjects, where a table has several such pairs."""
    format: str | None = None
    """This and the rest are found as its cells are read."""
    unit: str | None = None
    n_unreadable: int = 0
    n_read: int | None = None

    @property
    def role(self) -> Role:
        return self.verdict.role


@dataclass(eq=False)
class Table:
    block: Block
    columns: list[Column]
    kind: str | None
    """results, trainees, subjects, training, profiles or points; None if it is none of them."""
    layout: str
    """The same for all tables with these headers."""
    answers: LayoutSettings
    roles_key: tuple[str, ...]
    """Its layout's roles in the settings, or its own where its cells contradict those."""
    is_tidy: bool = False

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def general(self, role: str) -> list[Column]:
        """The columns with this role that are about no subject or retest in particular."""
        found = (column for column in self.columns if column.role == role)
        return [c for c in found if c.subject is None and not c.header.is_retest]

    def one(self, *roles: Role) -> Column | None:
        """The general column that has the first of these roles."""
        return next((column for role in roles for column in self.general(role)), None)

    def companion(self, column: Column, role: str) -> Column | None:
        """The nearest column with this role that is about the same results."""
        own = column.header
        subjects = {label_key(column.subject or ""), *([""] if own.is_retest else [])}
        found = [
            other
            for other in self.columns
            if other.role == role
            and label_key(other.subject or "") in subjects
            and other.header.is_retest == own.is_retest
            and (other.header.date, other.header.round) in ((None, None), (own.date, own.round))
        ]
        return min(found, key=lambda other: abs(other.index - column.index - 0.5), default=None)

    @property
    def year(self) -> int | None:
        """The year that its title gives, which completes dates such as 3月5日."""
        return self.block.captions[0].year

    @property
    def key(self) -> Column | None:
        """None where each row is taken for another person."""
        return self.one("trainee", "national_id", "name")

    @property
    def naming(self) -> Column | None:
        """The column that names each row's subject, which only a long table has."""
        return self.one("subject", "subject_code")

    @property
    def name(self) -> str:
        return self.block.name

    def answer_key(self, *names: str) -> tuple[str, ...]:
        return ("layouts", self.layout, *names)

    def question(
        self, english: str, column: Column, options: list[Option], samples: Sequence[str] = ()
    ) -> Question:
        shown = tuple(dict.fromkeys(samples or column.cells.sample))[:4]
        return Question(
            english, tuple(options), self.block.file, self.block.sheet, column.label, shown
        )
