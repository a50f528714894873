"""What was made of each table, for the user to check."""

from dataclasses import dataclass

import numpy as np

from drillwise.national_ids import HIDDEN
from drillwise.sheets.tables import Column, Table
from drillwise.values.cells import Cells, Index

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
    unit: str | None
    is_known: bool
    """Its role is known, and not guessed."""
    reason: str
    """For its role, in English."""
    tag: str
    """Its name in the answers about its layout."""


@dataclass(frozen=True)
class TableReading:
    file: str
    sheet: str | None
    cells: str
    """Such as A2:F40."""
    kind: str | None
    """None if it was not recognised."""
    columns: list[ColumnReading]
    n_rows: int
    n_skipped: int
    """Rows of totals and examples, and rows without an id."""
    preview: list[tuple[int, list[str]]]
    """The first rows' numbers and texts, with private cells hidden."""
    layout: str
    name: str
    """Its key under [files] in drillwise.toml."""
    roles_key: tuple[str, ...]
    """Where drillwise.toml keeps the roles that apply to it."""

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
    span = f"{block.address(0, 0)}:{block.address(-1, -1)}" if preview and columns else ""
    place, counts = (block.file, block.sheet, span), (len(block.rows), block.n_skipped)
    return TableReading(
        *place, table.kind, columns, *counts, preview, table.layout, table.name, table.roles_key
    )


def _shown(cells: Cells, rows: Index, is_private: bool) -> list[str]:
    texts = cells.texts_of(cells.codes[rows])
    return [(HIDDEN if is_private else text) if text else "" for text in texts]


def _described(column: Column) -> ColumnReading:
    n_read = column.n_read
    if n_read is None:
        n_read = int(np.count_nonzero(column.cells.filled)) - column.n_unreadable
    n_blank = len(column.cells) - n_read - column.n_unreadable
    about = column.letter, column.header.text, column.role, column.subject, column.format
    counts, verdict = (n_read, n_blank, column.n_unreadable), column.verdict
    return ColumnReading(*about, *counts, column.unit, verdict.is_known, verdict.reason, column.tag)
