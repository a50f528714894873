import csv
import datetime

import openpyxl
import polars as pl
import pytest
from roster.university import University, write
from typer.testing import CliRunner

import drillwise
from drillwise.cli import app
from drillwise.errors import InputError
from drillwise.jobs.fill import fill

CN = "cn-2014-university"
NATIONAL = [
    *(
        "年级编号",
        "班级编号",
        "班级名称",
        "学籍号",
        "民族代码",
        "姓名",
        "性别",
        "出生日期",
        "家庭住址",
    ),
    *("身高", "体重", "肺活量", "50米跑", "立定跳远", "坐位体前屈", "800米跑", "1000米跑"),
    *("一分钟仰卧起坐", "引体向上"),
]
RESULTS = """\
ID,Name,Sex,Age,Date,Test Type,MDL,HRP,SDC,PLK,2MR,Alternate Event,Alternate Time
007,Ann Lee,F,20,2026-04-14,Record,150,20,2:40,2:00,24:30,,
007,Ann Lee,F,20,2026-04-28,Record,160,22,2:35,2:05,20:05,,
007,Ann Lee,F,20,2026-05-02,Diagnostic,200,30,2:10,3:00,18:00,,
008,Bo Chan,M,20,2026-04-14,Record,200,30,2:00,2:00,,5 km row,25:00
009,Cy Diaz,M,20,2026-04-14,Record,210,31,2:01,2:01,Absent,,
010,Di Eng,M,20,2026-04-14,Record,220,32,2:02,2:02,17:00,,
"""


def book_of(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def values(path):
    return list(openpyxl.load_workbook(path).active.values)


@pytest.fixture
def army(tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "aft.csv").write_text(RESULTS)
    (folder / "drillwise.toml").write_text('standard = "us-aft-2025"')
    return folder


def test_the_national_template_reads_back_as_the_same_results(tmp_path):
    for name in ("in", "back"):
        (tmp_path / name).mkdir()
    university = University(tmp_path / "in", 6)
    university.open_year(2026)
    university.hold_tests()
    template = book_of(tmp_path / "template.xlsx", [NATIONAL])
    filled = fill(tmp_path / "in", template, out := tmp_path / "back/upload.xlsx")
    assert (filled.n_rows, filled.incomplete.height) == (24, 0)
    first = dict(
        zip(NATIONAL, next(row for row in values(out) if row[3] == "20230000"), strict=True)
    )
    assert (first["年级编号"], first["性别"], first["1000米跑"], first["800米跑"][1]) == (
        44,
        "2",
        None,
        "'",
    )
    original, back = (drillwise.grade(tmp_path / it, standard=CN) for it in ("in", "back"))
    columns = "trainee", "subject", "score", "points"
    assert set(back.points[columns].rows()) == set(original.points[columns].rows())
    assert set(back.totals["trainee", "total"].rows()) == set(
        original.totals["trainee", "total"].rows()
    )


def test_an_own_template_keeps_its_layout_and_gets_the_counting_results(army, tmp_path):
    header = [
        "DoD ID",
        "Name",
        "Deadlift (kg)",
        "MDL Points",
        "Plank (s)",
        "2MR",
        "Alt Event",
        "Alt Time",
        "Total",
        "Check",
    ]
    rows = [["Upload"], header, [7, "Lee, Ann"], ["008"], ["009"], ["099", "Nobody"]]
    rows[2] += [None] * 7 + ["=C3*2"]
    template = book_of(army / "template.xlsx", rows)
    before = template.read_bytes()
    filled = fill(army, template, out := tmp_path / "out.xlsx")
    assert template.read_bytes() == before
    totals = drillwise.grade(army / "aft.csv", standard="us-aft-2025").totals
    total = totals.filter(trainee="007")["total"][-1]
    title, _, ann, bo, cy, _ = values(out)
    assert title[0] == "Upload"
    assert ann == (7, "Lee, Ann", 72.574779, 84, 125, "20:05", None, None, total, "=C3*2")
    assert (bo[1], bo[5:8], cy[5], cy[8]) == (
        "Bo Chan",
        (None, "5 km row", "25:00"),
        "absent",
        None,
    )
    listed = filled.incomplete["row", "trainee", "lacks"].rows()
    assert [row[:2] for row in listed] == [(5, "009"), (6, None), (None, "010")]
    assert listed[0][2] == "2MR (absent)"


@pytest.mark.parametrize(
    ("header", "example", "want"),
    [
        ("2MR", "18'30\"", "20'05\""),
        ("2MR", "18分30秒", "20分05秒"),
        ("2MR", 18.3, "20.05"),
        ("2MR", 1110, 1205),
        ("2MR (min.sec)", None, "20.05"),
        ("2MR", datetime.time(0, 18, 30), datetime.timedelta(seconds=1205)),
    ],
)
def test_times_are_written_as_the_templates_own_are(army, tmp_path, header, example, want):
    rows = [["ID", header], ["Example", example], ["007"]]
    fill(army, book_of(tmp_path / "t.xlsx", rows), tmp_path / "out.xlsx")
    assert values(tmp_path / "out.xlsx")[2][1] == want


def test_a_text_template_keeps_its_encoding_and_may_name_people_and_events_by_row(army, tmp_path):
    (template := tmp_path / "t.csv").write_bytes(
        "姓名;科目;成绩;得分\r\nAnn Lee;硬拉;;\r\n".encode("gbk")
    )
    done = CliRunner().invoke(
        app, ["fill", str(army), "--template", str(template), "--out", str(tmp_path / "o.csv")]
    )
    assert "Rows filled in: 1." in done.output
    assert (tmp_path / "o.csv").read_bytes().decode("gbk").splitlines()[1] == "Ann Lee;硬拉;160;84"


def test_without_a_standard_the_latest_results_are_filled(tmp_path):
    results = pl.DataFrame({"trainee": ["a", "b"], "subject": "Rope", "score": [3, 4]})
    write(template := tmp_path / "t.csv", [["ID", "rope", "Grade"]])
    fill(results, template, tmp_path / "o.csv")
    with (tmp_path / "o.csv").open() as file:
        assert list(csv.reader(file))[1:] == [["a", "3", ""], ["b", "4", ""]]


def test_bad_templates_and_places_are_refused(army, tmp_path):
    good = book_of(tmp_path / "good.xlsx", [["ID", "2MR"]])
    (broken := tmp_path / "broken.xlsx").write_text("no workbook")
    other = book_of(tmp_path / "other.xlsx", [["ID", "Chess"]])
    for template, out, message in (
        (broken, tmp_path / "o.xlsx", "cannot be read"),
        (other, tmp_path / "o.xlsx", "no header row"),
        (good, good, "is the template"),
        (good, army / "o.xlsx", "would be read with the results"),
        (good, tmp_path / "o.csv", "is a .xlsx file"),
    ):
        with pytest.raises(InputError, match=message):
            fill(army, template, out)
    assert not list(tmp_path.rglob("o.*"))


def test_a_subject_outside_the_standard_is_filled_too(army, tmp_path):
    (army / "ruck.csv").write_text("ID,Date,Pull-ups (reps)\n010,2026-04-15,12\n")
    fill(
        army,
        book_of(tmp_path / "t.xlsx", [["ID", "MDL", "Pull-ups"], ["010"]]),
        tmp_path / "o.xlsx",
    )
    assert values(tmp_path / "o.xlsx")[1] == ("010", 220, 12)


def test_a_serial_number_is_not_taken_for_the_id_of_someone_with_another_name(army, tmp_path):
    rows = [["ID", "Name", "MDL"], [7, "Di Eng"], [8, "Bo Chan"]]
    filled = fill(army, book_of(tmp_path / "t.xlsx", rows), tmp_path / "o.xlsx")
    assert [row[2] for row in values(tmp_path / "o.xlsx")[1:]] == [None, 200]
    assert filled.incomplete["row"][0] == 2
