"""The tables that an officer edits, as a workbook with real numbers, dates and times."""

import datetime
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from drillwise.files import atomic_file
from drillwise.language import _
from drillwise.reports import answer
from drillwise.reports.briefing import Briefing
from drillwise.reports.wording import Scores
from drillwise.reports.workbook_columns import CHANGE, COLUMNS, RENAMED, SCORE, SHEETS, TEXT

WORKBOOK = "workbook.xlsx"
MOST_ROWS = 1_048_575
"""Excel's limit, less the header. A longer table goes on in another sheet."""
MOST_RESULT_COLUMNS = 2000
SECONDS_A_DAY = 86_400

_RESULT = "result of "


def write_workbook(briefing: Briefing, tables: Mapping[str, pl.DataFrame], path: Path) -> None:
    """`tables` are from `exports.tables_of`. Empty ones, and empty columns, are left out."""
    tables = {**tables, "register": _with_results(briefing, tables["register"])}
    with atomic_file(path) as draft:
        try:
            with xlsxwriter.Workbook(draft, {"constant_memory": True, "use_zip64": True}) as book:
                writer = _Writer(book, Scores(briefing.subjects))
                writer.cover(list(_notes(briefing)))
                for name, title in SHEETS.items():
                    for n, part in enumerate(tables[name].iter_slices(MOST_ROWS), 1):
                        writer.table(_(title) + f" {n}" * (n > 1), name, part)
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as a full disk


def _notes(briefing: Briefing) -> Iterator[str]:
    yield answer.headline(briefing)
    if briefing.simulated:
        yield _("Simulated data: these trainees and their results are made up.")
    yield from answer.details(briefing)
    yield from answer.cautions(briefing)
    yield ""
    yield _("The register ends with each trainee's latest result in each subject.")
    yield _(
        "To learn what an hour really gains, correct the weekly hours in the sheet “{sheet}” to "
        "those trained, and put this workbook with the next test's results. Keep this first "
        "sheet: it tells drillwise to read only the plans.",
        sheet=_(SHEETS["plans"]),
    )


def _with_results(briefing: Briefing, register: pl.DataFrame) -> pl.DataFrame:
    latest = briefing.history.drop_nulls("score").unique(["trainee", "subject"], keep="last")
    tested = briefing.subjects.join(latest, on="subject", how="semi", maintain_order="left")
    columns = (_RESULT + tested["subject"]).head(MOST_RESULT_COLUMNS)
    wide = latest.with_columns(column=_RESULT + pl.col("subject")).pivot(
        "column", on_columns=columns, index="trainee", values="score"
    )
    return register.join(wide, on="trainee", how="left", maintain_order="left")


class _Writer:
    def __init__(self, book: xlsxwriter.Workbook, scores: Scores) -> None:
        self.book, self.scores = book, scores
        self.style = cache(
            lambda code: book.add_format({"num_format": code, "indent": int(code == TEXT)})
        )
        look = {"bold": True, "font_color": "white", "bg_color": "#1F5F78", "valign": "vcenter"}
        self.header = book.add_format({**look, "text_wrap": True, "align": "center"})

    def cover(self, lines: list[str]) -> None:
        sheet = self.book.add_worksheet("drillwise")
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, 80)
        sheet.fit_to_pages(1, 0)
        for row, line in enumerate(lines):
            size = 11 if row else 16
            look = {"text_wrap": True, "valign": "top", "font_size": size, "bold": not row}
            sheet.set_row(row, 1.5 * size * (1 + _width(line) * size // 800))
            sheet.write_string(row, 0, line, self.book.add_format(look))

    def table(self, title: str, name: str, table: pl.DataFrame) -> None:
        table = pl.DataFrame(
            column
            for column in table
            if (column.name in COLUMNS or column.name.startswith(_RESULT))
            # A plan without dates keeps the column, to be filled in before it is returned.
            and (column.count() or (name, column.name) == ("plans", "date"))
        )
        sheet = self.book.add_worksheet(title)
        sheet.set_row(0, 32)
        for place, column in enumerate(table):
            label = self._label(name, column.name)
            texts = column.drop_nulls().head(200 * (column.dtype == pl.String))
            width = max(11, _width(label) // 2 + 6, *(_width(text) + 3 for text in texts))
            sheet.set_column(place, place, min(width, 70))
            sheet.write_string(0, place, label, self.header)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, table.height, table.width - 1)
        sheet.repeat_rows(0)
        sheet.set_landscape()
        sheet.fit_to_pages(1 + table.width // 20, 0)
        self._cells(sheet, _in_words(table))

    def _label(self, table: str, column: str) -> str:
        if column in COLUMNS:
            return _(RENAMED.get((table, column), COLUMNS[column][0]))
        subject = column.removeprefix(_RESULT)
        return f"{subject} ({unit})" if (unit := self.scores.unit(subject)) else subject

    def _cells(self, sheet: Any, table: pl.DataFrame) -> None:
        columns = table.columns
        subjects = table["subject"] if "subject" in columns else [""] * table.height
        for row, (subject, values) in enumerate(zip(subjects, table.iter_rows(), strict=True), 1):
            for place, value in enumerate(values):
                if value is None:
                    continue
                if (column := columns[place]) not in COLUMNS:
                    value, code = self._score(value, column.removeprefix(_RESULT), SCORE)
                elif (code := COLUMNS[column][1]) in (SCORE, CHANGE):
                    value, code = self._score(value, subject, code)
                # `write` would take text such as =1+1 for a formula.
                if isinstance(value, str):
                    sheet.write_string(row, place, value, self.style(TEXT))
                elif isinstance(value, datetime.date):
                    sheet.write_datetime(row, place, value, self.style(code))
                else:
                    sheet.write_number(row, place, value, self.style(code))

    def _score(self, value: float, subject: str, kind: str) -> tuple[float | str, str]:
        """A cell's value and its number format."""
        about = self.scores.subjects[subject]
        decimals = "." + "0" * about["decimals"] if about["decimals"] else ""
        unit = '" s"' * (about["unit"] == "s")
        if kind == CHANGE:
            return value, "+{0};-{0};{0}".format(f"0{decimals or '.0'}{unit}")
        if about["_scale"]:
            return self.scores.score(value, subject), TEXT
        if about["clock"] and value >= 0:
            return value / SECONDS_A_DAY, f"[m]:ss{decimals}"
        return value, f"0{decimals}{unit}"


def _in_words(table: pl.DataFrame) -> pl.DataFrame:
    flags = [name for name, dtype in table.schema.items() if dtype == pl.Boolean]
    words = [pl.when(name).then(pl.lit(_("yes"))).alias(name) for name in flags]
    if "gain_is" in table.columns:
        words.append(
            pl.col("gain_is").replace({it: _(it) for it in table["gain_is"].unique() if it})
        )
    return table.with_columns(words)


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)
