"""A sheet as columns of cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from drillwise.errors import InputError
from drillwise.language import _
from drillwise.values.cells import Cells, Index

MOST_COLUMNS = 5_000


@dataclass(frozen=True)
class Grid:
    """A sheet, a text file or a table in memory, from its cell A1."""

    file: str
    sheet: str | None
    columns: list[Cells]
    names: list[str] | None = None
    """The headers of a table in memory, whose first row is left blank in their place."""
    is_turned: bool = False
    """Its columns are the sheet's rows."""

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[object]], file: str, sheet: str | None) -> "Grid":
        return cls(file, sheet, [Cells.of_values(column) for column in zip_longest(*rows)])

    def turned(self) -> "Grid":
        rows = zip(
            *(column.spread(column.secrets).to_list() for column in self.columns), strict=True
        )
        return Grid(self.file, self.sheet, [*map(Cells.of_values, rows)], is_turned=True)

    def rows(self, numbers: Index) -> list[tuple[str | None, ...]]:
        texts = (column.texts_of(column.codes[numbers]) for column in self.columns)
        return list(zip(*texts, strict=True))


def letters(column: int) -> str:
    """0 is A, and 26 is AA."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def refuse_above(limit: int, amount: int, things: str, name: str) -> None:
    if amount > limit:
        raise InputError(
            "{file} has more than {limit} {things}, which is the most that is read. "
            "Delete stray cells far from the table, or split the file.",
            file=name,
            limit=format(limit, ","),
            things=_(things),
        )
