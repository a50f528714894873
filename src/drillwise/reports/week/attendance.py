"""A unit's attendance workbook, in the order of its printed lists. `sheets.attendance` reads it."""

from pathlib import Path

import polars as pl

from drillwise.language import _
from drillwise.reports.spreadsheet import SheetColumn, spreadsheet
from drillwise.reports.week.book import FieldBook
from drillwise.reports.week.dosing import DAY_NAMES
from drillwise.sheets.attendance import BLOCK, BLOCKS_APART, HEADER_ROW, MARK


def write_attendance(book: FieldBook, unit: str | None, blocks: pl.DataFrame, path: Path) -> None:
    """`blocks` are the unit's, with each trainee's `name`."""
    sessions = blocks.group_by("trainee", "day", maintain_order=True).agg(
        pl.col("name", "group").first(),
        blocks=pl.format(BLOCK, "subject", "minutes").str.join(BLOCKS_APART),
    )
    days = sessions["day"].replace({key: _(name) for key, name in DAY_NAMES.items()})
    columns = [
        SheetColumn(_("Trainee"), sessions["trainee"]),
        SheetColumn(_("Name"), sessions["name"]),
        SheetColumn(_("Day"), days),
        SheetColumn(_("Group"), sessions["group"]),
        SheetColumn(_("Blocks"), sessions["blocks"]),
    ]
    with spreadsheet(path) as file:
        sheet = file.table(_("Attendance"), columns, top=HEADER_ROW)
        sheet.write_string(0, 0, MARK, file.book.add_format({"font_color": "#5A6572"}))
        sheet.write_string(0, 4, unit or "", file.book.add_format({"bold": True}))
        advice = _(
            "Put ✓ or 1 under the week for whoever came, or the minutes if they left early. Leave "
            "the absent blank. Then put this file with the next test's results."
        )
        sheet.write_string(1, 0, advice)
        look = {"bold": True, "font_color": "white", "bg_color": "#1F5F78", "valign": "vcenter"}
        header = file.book.add_format({**look, "align": "center", "num_format": "m/d"})
        for n, monday in enumerate(book.term.mondays):
            sheet.write(HEADER_ROW, len(columns) + n, monday or _("Week {n}", n=n + 1), header)
        last = len(columns) + book.n_weeks - 1
        sheet.set_column(2, 3, 9)
        sheet.set_column(len(columns), last, 7, file.book.add_format({"align": "center"}))
        sheet.freeze_panes(HEADER_ROW + 1, 2)
        sheet.autofilter(HEADER_ROW, 0, HEADER_ROW + sessions.height, last)
