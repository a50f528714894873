"""A block of a sheet whose columns have roles."""

from dataclasses import dataclass
from functools import cached_property

from drillwise.errors import InputError
from drillwise.records.questions import Option, Question
from drillwise.settings.reading import ColumnSettings
from drillwise.sheets.blocks import Block
from drillwise.sheets.cells import Cells, letters
from drillwise.sheets.contents import content_of
from drillwise.sheets.headers import Header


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
    format: str | None = None
    n_unreadable: int = 0
    n_read: int | None = None

    @cached_property
    def content(self) -> str | None:
        return content_of(self.cells)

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

    def one(self, *roles: str) -> Column | None:
        """The column about no subject in particular that has the first of these roles."""
        general = [column for column in self.columns if column.subject is None]
        return next((column for role in roles for column in general if column.role == role), None)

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
        self, english: str, column: Column, options: list[Option], samples: list[str]
    ) -> Question:
        shown = tuple(dict.fromkeys(samples))[:4]
        return Question(
            english, tuple(options), self.block.file, self.block.sheet, column.label, shown
        )

    def span(self) -> str:
        """Such as A2:F40."""
        places, rows = self.block.places, self.block.rows
        if not len(rows) or not places:
            return ""
        return f"{letters(places[0])}{rows[0] + 1}:{letters(places[-1])}{rows[-1] + 1}"
