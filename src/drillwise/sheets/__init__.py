"""Spreadsheets as people save them, read into records. `reading.read` runs the stages:

1. `grids`: files as cells, and the blocks that are tables.
2. `evidence`: weights for each column's roles, from one table of rules.
3. `decision`: one assignment, each part known or guessed, and the question about the guesses.
4. `extraction`: the cells' values, by `drillwise.values`, as rows of the tidy tables.
5. `agreement`: copies, units, dates and names, compared across the folder.
"""

from drillwise.national_ids import HIDDEN, hide
from drillwise.sheets.evidence.headers import read_headers
from drillwise.sheets.grids.blocks import find_blocks
from drillwise.sheets.grids.finding import input_files
from drillwise.sheets.grids.grid import Grid, letters
from drillwise.sheets.grids.opening import read_grids
from drillwise.sheets.grids.workbooks import MOST_WORKBOOK_BYTES
from drillwise.sheets.notes import Notes
from drillwise.sheets.understanding import ColumnReading, TableReading
from drillwise.values.events import metres_in

__all__ = [
    "HIDDEN", "MOST_WORKBOOK_BYTES", "ColumnReading", "Grid", "Notes", "TableReading",
    "find_blocks", "hide", "input_files", "letters", "metres_in", "read_grids", "read_headers",
]  # fmt: skip
