import datetime
import shutil
from dataclasses import replace

import openpyxl
import polars as pl
import pytest
from reports.awkward import NAMES

from drillwise.jobs.inputs import load
from drillwise.language import _, speaking
from drillwise.reports import spreadsheet, workbook
from drillwise.reports.exports import tables_of


def written(briefing, path):
    workbook.write_workbook(briefing, tables_of(briefing), path)
    return openpyxl.load_workbook(path)


def columns(sheet):
    return {header: list(cells) for header, *cells in sheet.iter_cols(values_only=True)}


@pytest.fixture(scope="module")
def book(done, out):
    return openpyxl.load_workbook(out / "workbook.xlsx")


def test_totals_are_the_briefings(done, book):
    for name in ("Plans", "Register", "Groups", "Units"):
        assert sum(columns(book[name])["Weekly hours"]) == done.briefing.totals["hours"]
    expected = sum(columns(book["Units"])["Expected to fail"])
    assert expected == pytest.approx(done.briefing.totals["expected_failures"], abs=0.01)
    assert columns(book["Risk list"])["ID"] == done.briefing.risk_list["trainee"].to_list()


def test_times_and_dates_are_real_and_text_stays_text(done, book):
    register = columns(book["Register"])
    run = done.planned.inputs.records.usable.filter(trainee="007", subject="3000 m run")
    time = register["3000 m run"][register["ID"].index("007")]
    assert time == datetime.timedelta(seconds=run.sort("date")["score"][-1])
    assert columns(book["Plans"])["Date"][0].date() == done.briefing.next_test
    assert set(columns(book["Plans"])["The gain is"]) == {"assumed"}
    assert set(NAMES) <= set(register["Name"])
    for sheet in book.worksheets[1:]:
        assert sheet.freeze_panes == "B2"
        assert sheet.auto_filter.ref == sheet.dimensions
        assert all(cell.data_type != "f" for row in sheet for cell in row)


def test_a_long_table_goes_on_in_another_sheet(done, tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheet, "MOST_ROWS", 40)
    book = written(done.briefing, tmp_path / "book.xlsx")
    assert [book[name].max_row for name in ("Register", "Register 2")] == [41, 9]


def test_grade_words_are_shown_as_words(done, tmp_path):
    words = pl.when(pl.col("subject") == "Pull-ups").then(pl.lit([f"w{n}" for n in range(99)]))
    briefing = replace(done.briefing, subjects=done.briefing.subjects.with_columns(_scale=words))
    shown = columns(written(briefing, tmp_path / "book.xlsx")["Register"])["Pull-ups (reps)"]
    assert all(word.startswith("w") for word in shown)


@pytest.mark.parametrize("language", ["en", "zh-Hans", "zh-Hant"])
def test_the_filled_in_workbook_returns_as_training_and_nothing_else(
    done, folder, tmp_path, language
):
    returned = shutil.copytree(folder, tmp_path / "academy")
    with speaking(language):
        book = written(done.briefing, returned / "workbook.xlsx")
        book[_("Plans")]["C2"] = 9.5
    book.save(returned / "workbook.xlsx")
    before, after = load(folder).records, load(returned).records
    plans = tables_of(done.briefing)["plans"]
    plans[0, "hours"] = 9.5
    keys = "trainee", "subject", "hours", pl.col("date").cast(pl.Date)
    assert sorted(after.training.select(keys).rows()) == sorted(plans.select(keys).rows())
    assert after.results.height == before.results.height
    assert after.trainees.equals(before.trainees)
    assert after.problems.height == before.problems.height


def test_plans_csv_returns_as_training(done, folder, out, tmp_path):
    returned = shutil.copytree(folder, tmp_path / "academy")
    shutil.copy(out / "plans.csv", returned)
    assert load(returned).records.training["hours"].sum() == 48 * 6
