"""Blank sheets to print or type into, which read back as results with no question."""

import datetime
import re
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from drillwise.files import atomic_file
from drillwise.language import _
from drillwise.reports.results import words
from drillwise.reports.results.pack import Pack

NEXT_TEST, RETESTS = "score-sheets.xlsx", "retest-sheets.xlsx"
RETEST_AFTER = datetime.timedelta(days=14)
"""The date that a retest's sheet starts with."""
_HEADER_ROW = 2
_MANY_SUBJECTS = 30


def write_score_sheets(pack: Pack, path: Path, *, retests: bool = False) -> bool:
    """A sheet for each unit. Writes nothing, and returns False, if nobody has anything to take."""
    entries = pack.entries.filter(is_retest=retests)
    own = entries.group_by("trainee").agg(events="subject")
    people = pack.entrants.join(own, on="trainee", maintain_order="left")
    if people.is_empty():
        return False
    day = (pack.last_day and pack.last_day + RETEST_AFTER) if retests else pack.next_test
    fixed = {
        _("ID"): pl.col("trainee"),
        _("Name"): pl.col("name"),
        _("Sex"): pl.col("sex").replace(words.sexes()),
        _("Unit"): pl.col("unit"),
        _("Date"): pl.lit(day, pl.Date),
    }
    if retests:
        # With its round named, a retest counts for that test whenever it is held.
        rounds = pack.people.select("trainee", pl.col("round").fill_null(strategy="min"))
        people = people.join(rounds, on="trainee", maintain_order="left")
        fixed |= {_("Test round"): pl.col("round"), _("Test type"): pl.lit(_("Retest"))}
    people = people.with_columns(**{f"_{n}": it for n, it in enumerate(fixed.values())})
    columns = {
        it: f"_{n}" for n, it in enumerate(fixed) if people[f"_{n}"].count() or it == _("Date")
    }
    unweighed = pack.events.filter("is_bmi", "open").join(people, on="trainee", how="semi")
    is_weighed = pack.takes_bmi and not (
        retests and unweighed.is_empty() and not pack.count("absent")
    )
    body = [_("Height (cm)"), _("Weight (kg)")] * is_weighed
    heading = _("Score sheet for retests") if retests else _("Score sheet")
    with atomic_file(path) as draft, xlsxwriter.Workbook(draft, {"in_memory": True}) as book:
        writer = _SheetWriter(book, pack.subjects, columns, body)
        for rows in people.partition_by("unit"):
            writer.write(heading, rows)
    return True


class _SheetWriter:
    def __init__(
        self,
        book: xlsxwriter.Workbook,
        subjects: pl.DataFrame,
        fixed: dict[str, str],
        body: list[str],
    ) -> None:
        self.book, self.subjects, self.fixed, self.body = book, subjects, fixed, body
        self.names: set[str] = {"drillwise", "history"}  # ours, and one that Excel reserves
        ruled = {"border": 1, "border_color": "#8D969F", "valign": "vcenter"}
        self.title = book.add_format({"bold": True, "font_size": 14})
        self.header = book.add_format(
            {**ruled, "bold": True, "text_wrap": True, "align": "center", "bg_color": "#E8EDF2"}
        )
        # As text, a typed 12:30 stays twelve and a half minutes and an id keeps its zeros.
        self.text = book.add_format({"num_format": "@", "valign": "vcenter"})
        self.date = book.add_format(
            {"num_format": "yyyy-mm-dd", "align": "center", "valign": "vcenter"}
        )
        self.open = book.add_format({"valign": "vcenter"})
        self.shaded = book.add_format({"num_format": "@", "bg_color": "#D5D9DD"})

    def write(self, heading: str, people: pl.DataFrame) -> None:
        unit = people["unit"][0]
        sheet = self.book.add_worksheet(self._name(unit or _("All trainees")))
        taken = people["events"].explode().unique()
        subjects = self.subjects.filter(pl.col("subject").is_in(taken.implode())).to_dicts()
        headers = [*self.fixed, *self.body, *map(words.header, subjects)]
        sheet.write_string(0, 0, heading, self.title)
        sheet.set_default_row(22)
        sheet.set_row(_HEADER_ROW, 62)
        for place, header in enumerate(headers):
            sheet.write_string(_HEADER_ROW, place, header, self.header)
        for place, name in enumerate(self.fixed.values()):
            self._column(sheet, place, people[name])
        first = len(self.fixed) + len(self.body)
        if self.body:
            sheet.set_column(len(self.fixed), first - 1, 9)
        takers = people["events"].to_frame().with_row_index().explode("events")
        rows_of = dict(takers.group_by("events").agg("index").iter_rows())
        for place, about in enumerate(subjects, first):
            self._event(sheet, place, about["clock"], {*rows_of[about["subject"]]}, people.height)
        sheet.freeze_panes(_HEADER_ROW + 1, 2)
        sheet.repeat_rows(_HEADER_ROW)
        sheet.print_area(0, 0, _HEADER_ROW + people.height, len(headers) - 1)
        sheet.hide_gridlines(0)
        sheet.set_landscape()
        sheet.set_margins(0.4, 0.4, 0.5, 0.7)
        sheet.fit_to_pages(1 + len(headers) // 30, 0)
        sheet.set_footer("&L" + _("Grader's signature:") + "&R&P / &N")

    def _event(self, sheet: Any, place: int, is_time: bool, takers: set[int], n_rows: int) -> None:
        """Cells are shaded but for its `takers`. Of hundreds of electives, writing every shaded
        cell would take seconds, so one that few take is shaded as a column."""
        is_rare = self.subjects.height > _MANY_SUBJECTS and len(takers) < n_rows / 4
        plain = self.text if is_time else self.open
        sheet.set_column(place, place, 11, self.shaded if is_rare else plain)
        below = _HEADER_ROW + 1
        if is_rare:
            for row in (*range(_HEADER_ROW), *(below + n for n in takers)):
                sheet.write_blank(row, place, None, plain)
        else:
            for n in set(range(n_rows)) - takers:
                sheet.write_blank(below + n, place, None, self.shaded)

    def _column(self, sheet: Any, place: int, values: pl.Series) -> None:
        if values.dtype == pl.Date:
            sheet.set_column(place, place, 12, self.date)
            hint = _("Change this to the day on which the test was taken.")
            cells = _HEADER_ROW + 1, place, _HEADER_ROW + len(values), place
            sheet.data_validation(*cells, {"validate": "any", "input_message": hint})
            write, style = sheet.write_datetime, self.date
        else:
            longest = max((values.str.len_bytes() + values.str.len_chars()).drop_nulls(), default=0)
            sheet.set_column(place, place, min(max(longest // 2 + 2, 7), 40))
            write, style = sheet.write_string, self.text
        for row, value in enumerate(values, _HEADER_ROW + 1):
            if value is not None:
                write(row, place, value, style)

    def _name(self, unit: str) -> str:
        """Excel takes 31 characters, none of a few signs, and no name twice."""
        stem = " ".join(re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", unit).split())[-26:].strip() or "-"
        name, n = stem, 1
        while name.lower() in self.names:
            name = f"{stem} {(n := n + 1)}"
        self.names.add(name.lower())
        return name
