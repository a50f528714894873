"""What users stored with release 0.1.0 opens whole.

That release wrote the settings, the returned workbook and the briefing in stored/0.1.0, for a
simulated academy, and `answers` is what it read from them. Never write these files again.
"""

import tomllib
from pathlib import Path

import polars as pl
import pytest

import drillwise
from drillwise.language import speaking
from drillwise.reports import pages
from drillwise.reports.briefing import Briefing
from drillwise.reports.exports import tables_of
from drillwise.reports.workbook import write_workbook
from drillwise.settings import read_settings

STORED = Path(__file__).with_name("stored") / "0.1.0"
ACADEMY = STORED / "academy"


def assert_as_answered(table, name):
    path = STORED / "answers" / f"{name}.csv"
    then = pl.read_csv(path, schema_overrides={"trainee": pl.String}, try_parse_dates=True)
    now = table.select(then.columns).with_columns(pl.col("date").dt.date())
    assert sorted(now.rows(), key=repr) == sorted(then.rows(), key=repr)


@pytest.fixture(scope="module")
def done():
    return drillwise.run(ACADEMY)


def test_every_setting_is_kept():
    def assert_within(written, read):
        for key, value in written.items():
            if isinstance(value, dict):
                assert_within(value, read[key])
            else:
                assert read[key] == value, key

    written = tomllib.loads((ACADEMY / "drillwise.toml").read_text(encoding="utf-8"))
    assert_within(written, read_settings(ACADEMY).model_dump())


def test_the_answers_in_the_settings_still_settle_the_reading(done):
    records = done.planned.inputs.records
    assert_as_answered(records.results, "results")
    assert records.problems.is_empty()


def test_the_limits_in_the_settings_still_hold(done):
    plans = done.planned.plan.hours

    def hours(**equal):
        return dict(plans.filter(**equal).group_by("subject").agg(pl.sum("hours")).rows())

    assert hours(trainee="0011") == {"3000 m run": 2, "Pull-ups": 1.5, "Map reading": 0.5}
    assert "Pull-ups" not in hours(trainee="0012") and "Map reading" not in hours(trainee="0014")
    assert sum(hours(trainee="0013").values()) == 2 and sum(hours(trainee="0026").values()) == 3
    assert hours(subject="Pull-ups")["Pull-ups"] <= 18
    assert done.briefing.risk_list.height == 4


def test_the_standard_gives_the_same_verdicts(done):
    assert_as_answered(done.grades.totals, "totals")


def test_the_returned_workbook_is_the_same_training_log(done):
    assert_as_answered(done.planned.inputs.records.training, "training")


@pytest.mark.parametrize("language", ["en", "zh-Hans"])
def test_a_briefing_still_gives_every_page_and_table(tmp_path, language):
    briefing = Briefing.load(STORED / "reports")
    with speaking(language):
        pages.write_pages(briefing, tmp_path)
        write_workbook(briefing, tables_of(briefing), tmp_path / "workbook.xlsx")
    sheets = "".join(path.read_text(encoding="utf-8") for path in tmp_path.glob("trainees/*"))
    assert sheets.count("<article") == briefing.register.height == 16
    report = (tmp_path / pages.REPORT).read_text(encoding="utf-8")
    assert all(name in report for name in briefing.risk_list["name"])
    assert "None" not in report + sheets
