"""A block of a sheet whose columns have roles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from drillwise.errors import InputError
from drillwise.records.questions import Option, Question
from drillwise.records.vocabulary import label_key
from drillwise.settings.reading import ColumnSettings
from drillwise.sheets.blocks import Block
from drillwise.sheets.cells import Cells
from drillwise.sheets.contents import content_of
from drillwise.sheets.events import event_named
from drillwise.sheets.headers import Header

IN_QUESTION = "in question"
"""The format of a column about which a question is open."""


@dataclass(eq=False)
class Column:
    index: int
    letter: str
    header: Header
    cells: Cells
    chosen: ColumnSettings
    role: str | None = None
    subject: str | None = None
    """The subject that it holds the results of, or is about."""
    is_fixed: bool = False
    """The user or a tidy header gave the role, so nothing may change it."""
    named_by: int | None = None
    """The index of the column that names its subjects, where a table has several such pairs."""
    may_be_results: bool = False
    """It was not taken for a subject, though its cells would allow that."""
    format: str | None = None
    n_unreadable: int = 0
    n_read: int | None = None

    @cached_property
    def content(self) -> str | None:
        return content_of(self.cells)

    @property
    def is_outcome(self) -> bool:
        """Its cells could be results."""
        return self.content in ("measures", "statuses", "grades")

    @property
    def is_event(self) -> bool:
        """Its header names a well-known event."""
        return event_named(self.header.name).is_known

    @property
    def label(self) -> str:
        return self.header.text or self.letter


@dataclass(eq=False)
class Table:
    block: Block
    columns: list[Column]
    kind: str | None = None
    """results, trainees, subjects or training; None if it is none of them."""
    is_tidy: bool = False

    def having(self, *roles: str | None) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def general(self, role: str) -> list[Column]:
        """The columns with this role that are about no subject or retest in particular."""
        return [c for c in self.having(role) if c.subject is None and not c.header.is_retest]

    def one(self, *roles: str) -> Column | None:
        """The general column that has the first of these roles."""
        return next((column for role in roles for column in self.general(role)), None)

    def companion(self, column: Column, role: str) -> Column | None:
        """The nearest column with this role that is about the same results."""
        own = column.header
        subjects = {
            label_key(name)
            for name in (column.subject or "", own.name)
            if name or not column.subject
        }
        subjects |= {""} if own.is_retest else set()
        found = [
            other
            for other in self.having(role)
            if label_key(other.subject or "") in subjects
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
        return self.one("trainee", "national_id", "name")

    def require_key(self) -> Column:
        if self.key is None:
            raise InputError("{file} has no column of ids. Name one “trainee”.", file=self.name)
        return self.key

    @property
    def naming(self) -> Column | None:
        """The column that names each row's subject, which only a long table has."""
        return self.one("subject", "subject_code")

    @property
    def name(self) -> str:
        """As drillwise.toml names it."""
        return "/".join(filter(None, (self.block.file, self.block.sheet)))

    def setting(self, column: Column, name: str) -> tuple[str, ...]:
        return ("files", self.block.file, "columns", column.label, name)

    def question(
        self, english: str, column: Column, options: list[Option], samples: Sequence[str] = ()
    ) -> Question:
        shown = tuple(dict.fromkeys(samples or column.cells.sample))[:4]
        return Question(
            english, tuple(options), self.block.file, self.block.sheet, column.label, shown
        )

    def span(self) -> str:
        """Such as A2:F40."""
        block = self.block
        return (
            f"{block.address(0, 0)}:{block.address(-1, -1)}"
            if len(block.rows) and block.places
            else ""
        )
