"""The simulated academy as the files that an officer would keep."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import xlsxwriter

from drillwise.files import atomic_file
from drillwise.language import Language, _, later, speaking
from drillwise.settings import SETTINGS_FILE
from drillwise.simulation import year
from drillwise.simulation.academy import Academy

_ROSTER = later("ID|Name|Sex|Date of birth|Enrolment year|Height (cm)|Weight (kg)|Unit|Category")
_SUBJECTS = later("Subject|Type|Unit|Better|Pass mark|Minimum|Maximum")
_RESULTS = later("No.|ID|Name|Date|{subject}|Examiner|Comment")
_TRAINING = later("ID|Subject|Date|Weekly hours")
_FILES = later("Roster|Subjects|Training log")
_WORDS = later("M|F|higher|lower|absent|exempt|active|graduated|left|s|reps|points|cm|m|min:sec")
_COMING_AND_GOING = later("Enrolment status|Date joined|Date left")
_TRANSFERS = later("ID|Name|Unit")
_PROFILES = later("ID|Subject|From|Until")
_RETESTS = later("ID|Subject|Date|Result|Test type")
_STANDARD = later("Academy standard.csv")
_CLOCKS = later("{minutes}:{seconds:02}|{minutes}'{seconds:02}\"")
POOL_SHARE = 0.1
"""The pool's weekly trainee-hours, for each trainee."""
REMEDIAL_SHARE = 1 / 30


class _Sheet(NamedTuple):
    name: str
    title: str
    headers: str
    rows: Iterable[Sequence[Any]]


def write_workbooks(
    academy: Academy, folder: str | Path, language: Language = "en", *, staying: int | None = None
) -> None:
    """A roster, subjects, a workbook for each round, any training log, and drillwise.toml.

    Times are typed in two ways, and the last round has a few typing slips. Given how many are
    `staying`, the rest leave, and a year's other files, a standard and a week are added.
    """
    folder, tables = Path(folder), replace(academy, language=language).tables
    with speaking(language):
        words = dict(zip(_WORDS.split("|"), _(_WORDS).split("|"), strict=True))
        subjects, roster = tables["subjects"], _(_ROSTER)
        if staying is not None:
            tables = year.lived_through(tables, staying)
            roster += "|" + _(_COMING_AND_GOING)
            _write_the_year(academy, tables, folder)
        plain = [
            (
                roster,
                tables["trainees"].with_columns(pl.col(pl.String).exclude("name").replace(words)),
            ),
            (_(_SUBJECTS), subjects.with_columns(pl.col("unit", "better").replace(words))),
            (_(_TRAINING), tables.get("training")),
        ]
        for name, (headers, table) in zip(_(_FILES).split("|"), plain, strict=True):
            if table is not None:
                title = _("Simulated academy: {what}", what=name)
                if headers is roster and staying is not None:
                    title += f" {year.INTAKE_DAY}"
                _write(folder / f"{name}.xlsx", [_Sheet(name, title, headers, table.iter_rows())])

        results = tables["results"].join(
            tables["trainees"]["trainee", "name"], on="trainee", maintain_order="left"
        )
        rounds = results.partition_by("round")
        for held in rounds:
            label, by_subject = held["round"][0], held.partition_by("subject", as_dict=True)
            sheets = [
                _score_sheet(rows, subject, words, slip=held is rounds[-1] and index < 4)
                for index, subject in enumerate(subjects.iter_rows(named=True))
                if (rows := by_subject.get((subject["subject"],))) is not None
            ]
            _write(folder / _("Tests {round}.xlsx", round=label), sheets)
        with atomic_file(folder / SETTINGS_FILE) as draft:
            draft.write_text(_settings(tables, staying), encoding="utf-8")


def _write_the_year(academy: Academy, tables: year.Tables, folder: Path) -> None:
    retests = tables["retests"].with_columns(kind=pl.lit(_("Retest")))
    files = {
        _("Transfers {day}", day=year.TRANSFER_DAY): (_TRANSFERS, tables["transfers"]),
        _("Medical profiles"): (_PROFILES, tables["profiles"]),
        _("Retest results"): (_RETESTS, retests),
    }
    for name, (headers, table) in files.items():
        if table.height:
            title = _("Simulated academy: {what}", what=name)
            _write(folder / f"{name}.xlsx", [_Sheet(name, title, _(headers), table.iter_rows())])
    with (
        atomic_file(folder / _(_STANDARD)) as draft,
        draft.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        csv.writer(file).writerows(year.standard_rows(academy.truth.syllabus))


def _score_sheet(
    rows: pl.DataFrame, subject: Mapping[str, Any], words: Mapping[str, str], slip: bool
) -> _Sheet:
    on_the_clock = subject["unit"] == "s" and subject["pass_mark"] > 60
    clocks = _(_CLOCKS).split("|")

    def typed(score: float | None, examiner: str, status: str) -> str | float:
        if score is None:
            return words[status]
        if not on_the_clock:
            return score
        minutes, seconds = divmod(int(score), 60)
        return clocks[examiner.endswith("7")].format(minutes=minutes, seconds=seconds)

    cells = [typed(*row) for row in rows["score", "examiner", "status"].iter_rows()]
    if slip and (measured := np.flatnonzero(rows["score"].fill_null(0) > 0)).size > 20:
        # A stray key makes a time unreadable, and a doubled one makes a number impossible.
        row = measured[len(measured) // 2]
        cells[row] = f"{cells[row]}o" if on_the_clock else float(cells[row]) * 100
    name = subject["subject"]
    header = f"{name} ({words['min:sec' if on_the_clock else subject['unit']]})"
    comments = rows.get_column("comment", default=pl.Series([None] * rows.height))
    people = rows["trainee", "name", "date"].iter_columns()
    columns = range(1, rows.height + 1), *people, cells, rows["examiner"], comments
    title = _("Simulated academy: {what}", what=f"{rows['round'][0]} {name}")
    return _Sheet(name, title, _(_RESULTS, subject=header), zip(*columns, strict=True))


def _write(path: Path, sheets: list[_Sheet]) -> None:
    options = {"default_date_format": "yyyy-mm-dd", "strings_to_urls": False}
    with atomic_file(path) as draft, xlsxwriter.Workbook(draft, options) as book:
        heading = book.add_format({"bold": True, "font_size": 14, "align": "center"})
        header = book.add_format({"bold": True, "bottom": 1, "bg_color": "#E8EDF2"})
        for name, title, headers, rows in sheets:
            sheet, columns = book.add_worksheet(name), headers.split("|")
            sheet.merge_range(0, 0, 0, len(columns) - 1, title, heading)
            sheet.write_row(2, 0, columns, header)
            for index, column in enumerate(columns):
                sheet.set_column(index, index, max(16, len(column) + 2))
            sheet.freeze_panes(3, 0)
            for index, row in enumerate(rows, start=3):
                sheet.write_row(index, 0, row)


def _settings(tables: year.Tables, staying: int | None) -> str:
    n_trainees, pool = staying or tables["trainees"].height, _("200 m swim")
    lines = [
        "# " + _("Settings for the simulated academy. Change them and run drillwise again."),
        f"remedial_places = {max(round(n_trainees * REMEDIAL_SHARE), 10)}",
        "\n[plan]\nhours = 6",
    ]
    if staying is not None:
        lines.insert(1, f'standard = "{_(_STANDARD)}"')
        lines.append(
            "\n[week]\nsessions = { mon = 90, tue = 60, wed = 60, thu = 90, fri = 60 }\ngroups = 4"
        )
    if pool in tables["subjects"]["subject"]:
        lines.append(f'\n[plan.subjects."{pool}"]\ncapacity = {round(n_trainees * POOL_SHARE)}')
    return "\n".join(lines) + "\n"
