import datetime
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import drillwise
from drillwise.errors import InputError
from drillwise.jobs.standard import load_standard
from drillwise.records import OpenQuestions

SHEET = """\
学号,性别,年级,测试日期,身高(cm),体重(kg),肺活量(ml),50米跑(秒),坐位体前屈(cm),立定跳远(米),引体向上/仰卧起坐,1000米/800米
007,男,1,2026-10-15,175,68,4300,7.1,17.7,2.48,15,3'42"
008,女,3,2026-10-15,160,50,1700,11.0,3.0,1.40,20,5'00"
009,男,1,2026-10-15,175,68,4300,7.1,17.7,2.48,缺考,3'42"
"""
MARKS = "trainee,subject,score\na,rope,12\nb,rope,9\n"


def folder_with(tmp_path, **files):
    folder = tmp_path / "academy"
    folder.mkdir()
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text, encoding="utf-8")
    return folder


def command(*arguments):
    line = [sys.executable, "-X", "utf8", "-m", "drillwise", "grade", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, encoding="utf-8", check=False)


def test_a_wide_sheet_is_graded_from_the_command_line(tmp_path):
    folder, out = folder_with(tmp_path, sheet_csv=SHEET), tmp_path / "out"
    done = command(folder, "--standard", "cn-2014-university", "--out", out)
    assert done.returncode == 0, done.stderr
    assert "通过 1 人，未通过 1 人，成绩不全 1 人" in done.stdout
    totals, points = (
        pl.read_csv(out / f"{it}.csv", infer_schema=False) for it in ("totals", "points")
    )
    assert totals.columns[:5] == ["trainee", "date", "total", "grade", "passed"]
    assert totals[:, :5].rows() == [
        ("007", "2026-10-15", "83.0", "良好", "true"),
        ("008", "2026-10-15", "31.0", "不及格", "false"),
        ("009", "2026-10-15", None, None, None),
    ]
    assert points.columns[:6] == ["trainee", "subject", "date", "score", "points", "bonus"]
    assert points["file", "cell", "to_next_text"].row(0) == ("sheet.csv", "G2", "250 ml")
    again = drillwise.grade(folder, standard=out / "standard.csv")
    assert again.totals["total"].to_list() == [83, 31, None]


def test_an_unknown_standard_exits_2_and_lists_the_built_in_ones(tmp_path):
    done = command(
        folder_with(tmp_path, a_csv=MARKS), "--standard", "aft", "--out", tmp_path / "out"
    )
    assert (done.returncode, "us-aft-2025" in done.stderr) == (2, True)
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("in_settings", [False, True])
def test_a_standard_among_the_results_is_not_read_as_results(tmp_path, in_settings):
    own = "subject,better,must pass,100,60\nrope,higher,yes,12,10\n"
    settings = 'standard = "own.csv"' * in_settings
    folder = folder_with(tmp_path, results_csv=MARKS, own_csv=own, drillwise_toml=settings)
    grades = drillwise.grade(folder, standard=None if in_settings else "own.csv")
    assert grades.totals["total", "passed"].rows() == [(100, True), (0, False)]
    assert grades.problems.is_empty()


def test_pass_marks_need_a_direction_and_grading_needs_a_standard():
    results = pl.DataFrame({"trainee": ["a", "b"], "subject": "zq", "score": [12, 9]})
    subjects = pl.DataFrame({"subject": ["zq"], "pass_mark": [10]})
    with pytest.raises(InputError, match="nothing to grade by"):
        drillwise.grade(results)
    with pytest.raises(OpenQuestions, match="zq"):
        drillwise.grade({"results": results, "subjects": subjects})
    tables = {"results": results, "subjects": subjects.with_columns(better=pl.lit("lower"))}
    assert drillwise.grade(tables).totals["passed"].to_list() == [False, True]


def test_a_workbook_with_times_as_a_spreadsheet_stores_them(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "評分表"
    book.active.append(["體能測驗評分標準"])
    book.active.merge_cells("A1:F1")
    book.active.append(["科目", "方向", "性別", "生效日期", "100分", "60分"])
    start = datetime.date(2026, 9, 1)
    book.active.append(
        ["五公里", "越快越好", "男", start, datetime.time(19, 30), datetime.time(23)]
    )
    slow = datetime.timedelta(hours=26, minutes=15)
    book.active.append([None, None, "女", start, datetime.time(22, 5), slow])
    grades = book.create_sheet("等級")
    grades.append(["等級", "總分", "通過"])
    grades.append(["合格", 60, True])
    book.save(tmp_path / "own.xlsx")
    standard = load_standard(tmp_path / "own.xlsx")
    marks = [(line.high, line.cell) for table in standard.tables for line in table.lines]
    assert marks == [
        (1170, "評分表!E3"),
        (1380, "評分表!F3"),
        (1325, "評分表!E4"),
        (1575, "評分表!F4"),
    ]
    assert (standard.grades[0].word, standard.grades[0].passes) == ("合格", True)


def test_the_manuals_example_is_a_valid_standard(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/standards.md").read_text(encoding="utf-8")
    (tmp_path / "own.csv").write_text(re.search("```csv\n(.*?)```", manual, re.S)[1], "utf-8")
    tables = {
        "trainees": pl.DataFrame({"trainee": ["a"], "sex": "M", "age": 25, "category": "Command"}),
        "results": pl.DataFrame(
            {
                "trainee": "a",
                "subject": ["三公里", "Pull-ups", "Map reading"],
                "score": [690, 14, 75],
            }
        ),
    }
    totals = drillwise.grade(tables, standard=tmp_path / "own.csv").totals
    assert totals["total", "grade", "to_next_grade"].row(0) == (265, "Pass", 5)
