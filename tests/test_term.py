"""The officer's guide from start to end: what one run hands out comes back as the next's input."""

import datetime
import shutil

import openpyxl
import polars as pl

import drillwise
from drillwise.reports.wording import Scores
from drillwise.sheets.attendance import HEADER_ROW


def tick_everyone_in(workbook, target):
    book = openpyxl.load_workbook(workbook)
    for row in book.active.iter_rows(min_row=HEADER_ROW + 2, min_col=6):
        for cell in row:
            cell.value = "✓"
    book.save(target)


def fill_in(workbook, target, forecasts):
    """Everyone gets their forecast, typed as their page shows it."""
    book = openpyxl.load_workbook(workbook)
    for sheet in book:
        rows = sheet.iter_rows()
        headers = next([cell.value for cell in row] for row in rows if row[0].value == "ID")
        for row in rows:
            for subject, typed in forecasts.get(row[0].value, []):
                (place,) = (n for n, it in enumerate(headers) if (it or "").startswith(subject))
                row[place].value = typed
    book.save(target)


def test_a_second_term(tmp_path):
    first = drillwise.demo(tmp_path / "first", trainees=60, complete=True)
    academy = shutil.copytree(tmp_path / "first" / "academy", tmp_path / "academy")
    for workbook in (tmp_path / "first" / "week").glob("*.xlsx"):
        tick_everyone_in(workbook, academy / workbook.name)
    before = first.briefing
    scores = Scores(before.subjects)
    typed = {
        trainee: [
            (subject, scores.about(value, subject).removesuffix(" s")) for subject, value in own
        ]
        for trainee, own in before.forecasts["trainee", "subject", "predicted"]
        .rows_by_key("trainee")
        .items()
    }
    fill_in(tmp_path / "first" / "score-sheets.xlsx", academy / "Spring.xlsx", typed)

    second = drillwise.run(academy, tmp_path / "second")  # which would raise any question
    after, records = second.briefing, second.planned.inputs.records
    assert after.last_test == before.next_test < after.next_test - datetime.timedelta(days=60)
    assert after.n_results == before.n_results + before.forecasts.height
    assert after.last_graded == before.register.height
    log = records.training.filter(pl.col("date") > before.last_test)
    assert log["hours"].sum() == before.totals["hours"]
    old = first.grades.totals.select("trainee", "date", "total", "passed")
    assert old.join(second.grades.totals, on=old.columns, how="anti", nulls_equal=True).is_empty()
    assert after.field_book.last_test == after.last_test
