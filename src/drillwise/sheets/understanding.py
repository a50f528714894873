"""What was made of each table, for the user to check."""

from dataclasses import dataclass

import numpy as np

from drillwise.sheets.cells import Cells, Index
from drillwise.sheets.privacy import HIDDEN
from drillwise.sheets.tables import Column, Table

PREVIEW_ROWS = 6


@dataclass(frozen=True)
class ColumnReading:
    """`n_read`, `n_blank` and `n_unreadable` add up to the table's rows."""

    letter: str
    header: str
    role: str
    subject: str | None
    format: str | None
    n_read: int
    n_blank: int
    n_unreadable: int


@dataclass(frozen=True)
class TableReading:
    file: str
    sheet: str | None
    cells: str
    """Such as A2:F40."""
    kind: str
    columns: list[ColumnReading]
    n_rows: int
    n_skipped: int
    """Rows of totals and examples, and rows without an id."""
    preview: list[tuple[int, list[str]]]
    """The first rows' numbers and texts, with private cells hidden."""

    @property
    def n_results(self) -> int:
        return sum(column.n_read for column in self.columns if column.role == "score")


def describe(table: Table) -> TableReading:
    block = table.block
    first = np.arange(min(len(block.rows), PREVIEW_ROWS))
    texts = [
        _shown(column.cells, first, column.role in ("national_id", "private"))
        for column in table.columns
    ]
    preview = [(int(block.rows[row]) + 1, [column[row] for column in texts]) for row in first]
    columns = [_described(column) for column in table.columns]
    return TableReading(
        block.file,
        block.sheet,
        table.span(),
        str(table.kind),
        columns,
        len(block.rows),
        block.n_skipped,
        preview,
    )


def _shown(cells: Cells, rows: Index, is_private: bool) -> list[str]:
    texts = cells.texts[cells.codes[rows]].to_list()
    return [(HIDDEN if is_private else text) if text else "" for text in texts]


def _described(column: Column) -> ColumnReading:
    n_read = column.n_read
    if n_read is None:
        n_read = int(np.count_nonzero(column.cells.filled)) - column.n_unreadable
    n_blank = len(column.cells) - n_read - column.n_unreadable
    return ColumnReading(
        column.letter,
        column.header.text,
        str(column.role),
        column.subject,
        column.format,
        n_read,
        n_blank,
        column.n_unreadable,
    )
