"""Spreadsheets as people save them, read into records. `reading.read` runs the steps:

1. Cells: `finding`, `grids`, `cells`, `privacy`.
2. Table blocks: `header_rows`, `blocks`, `captions`.
3. Column roles: `kinds`, `headers`, `contents`, `roles`, `layouts`, `wide`.
4. Values: `fields`, `outcomes`, `scores`, and the parsers `numbers`, `times`, `dates`, `scales`.
5. Records: `people`, `ids`, `extracting`, `rosters`, `subjects`, `assembling`.
"""

from drillwise.sheets.blocks import find_blocks
from drillwise.sheets.cells import Grid, letters
from drillwise.sheets.finding import input_files
from drillwise.sheets.grids import MOST_WORKBOOK_BYTES, read_grids
from drillwise.sheets.headers import read_headers
from drillwise.sheets.notes import Notes
from drillwise.sheets.privacy import hide
from drillwise.sheets.understanding import ColumnReading, TableReading

__all__ = [
    "MOST_WORKBOOK_BYTES",
    "ColumnReading",
    "Grid",
    "Notes",
    "TableReading",
    "find_blocks",
    "hide",
    "input_files",
    "letters",
    "read_grids",
    "read_headers",
]
