"""Which files are read, and what is said of those that cannot be."""

import os
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter
from sheets.made import expected, results_of, save

from drillwise.errors import InputError
from drillwise.jobs.check import check
from drillwise.jobs.inputs import load
from drillwise.settings import Settings
from drillwise.sheets.grids import workbooks

SHEET = "ID|Name|Dips\nK1|Ash|9\nK2|Bay|4"
RESULTS = expected("K1 Dips=9; K2 Dips=4")


def test_only_the_users_own_tables_are_read(tmp_path):
    save(tmp_path / "tests" / "A.CSV", SHEET)
    for name in ("~$a.xlsx", ".hidden.csv", ".git/b.csv", "ours.csv"):
        save(tmp_path / name, "ID|Dips\nX|1")
    save(tmp_path / "queries.csv", "trainee|subject|attempts\nK1|Dips|2")
    save(tmp_path / "forecasts.csv", "trainee|subject|predicted|low|high\nK1|Dips|8|6|10")
    save(tmp_path / "standard.csv", "subject|sex|raw|points\nDips|M|9|60\nRun|M|800|60")
    save(tmp_path / "plans.csv", "trainee|subject|hours\nK1|Dips|2")
    (tmp_path / "notes.txt").write_text("Ask the clerk, then save again.", encoding="utf-8")
    (tmp_path / "drillwise.toml").write_text('standard = "ours.csv"', encoding="utf-8")
    check(tmp_path, tmp_path / "out")
    records = load(tmp_path).records
    assert results_of(records) == RESULTS
    assert sorted(records.problems["file"]) == [
        *("forecasts.csv", "notes.txt", "plans.csv", "queries.csv", "standard.csv")
    ]
    with pytest.raises(InputError, match="drillwise's output"):
        load(tmp_path / "out")
    with pytest.raises(InputError, match="holds the input"):
        check(tmp_path, tmp_path)


def test_the_same_table_twice_counts_once(tmp_path):
    records = load([save(tmp_path / name, SHEET) for name in ("a.csv", "b.xlsx")]).records
    assert results_of(records) == RESULTS
    assert records.problems.select("file", "value").rows() == [("b.xlsx", "a.csv")]


def test_undated_sheets_are_rounds_in_their_natural_order(tmp_path):
    for i, quarter in enumerate("一二三四"):
        for unit in "甲乙":
            save(tmp_path / f"第{quarter}季度{unit}.csv", f"学号|跳绳\n{unit}1|{i}")
    results = load(tmp_path).records.results
    assert results["_round_order"].to_list() == results["score"].to_list()


def test_a_retest_sheet_joins_its_round_and_erases_nothing(tmp_path):
    first = "学号|日期|跳绳\nA1|2026-03-05|50\nA2|2026-03-05|130"
    path = save(tmp_path / "a.xlsx", {"初测": first, "补测": "学号|日期|跳绳\nA1|2026-04-28|110"})
    records = load(path).records
    assert records.results.select("score", "round").rows() == [
        (score, "2026-03-05") for score in (50, 130, 110)
    ]


@pytest.mark.parametrize(
    "plan",
    [
        "trainee|name|subject|date|hours|chance\nK1|Ash|Dips|2026-06-01|2.5|0.4\n"
        "K2|Bay|Dips|2026-06-01||0.9",
        "训练计划\n学号|姓名|科目|日期|每周学时|预测成绩\nK1|Ash|dips|2026/6/1|2.5|8",
    ],
)
def test_a_filled_in_plan_is_the_training_table(tmp_path, plan):
    save(tmp_path / "a.csv", SHEET)
    save(tmp_path / "returned.xlsx", plan)
    records = load(tmp_path).records
    assert records.training.select("trainee", "subject", "hours").rows() == [("K1", "Dips", 2.5)]
    assert results_of(records) == RESULTS


def test_a_table_of_subjects_gives_names_units_and_marks(tmp_path):
    subjects = """
        科目编号|科目名称|单位|及格线|备注
        01|3000米|分:秒|14:30|
        02|队列||及格|新增
        03|游泳|秒||
    """
    results = "学号|科目编号|成绩\nA1|1|13.05\nA1|2|良好\nA2|3000米|14:10"
    records = load(save(tmp_path / "a.xlsx", {"表1": subjects, "表2": results})).records
    assert results_of(records) == expected("A1 3000米=785, 队列=良好; A2 3000米=850")
    assert records.subjects.select("subject", "unit", "pass_mark").rows() == [
        *[("3000米", "s", 870), ("队列", None, 1), ("游泳", "s", None)]
    ]


@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [
        ("学号|姓名|立定跳远\nK1|张三|9", "gbk", "zh-Hans"),
        ("學號|姓名|立定跳遠\nK1|張三|9", "big5", "zh-Hant"),
        ("ID|Name|Dips\nK1|José Müller|9", "cp1252", "en"),
        ("ID|Name|Dips\nK1|张三|9", "utf-16", "en"),
        ("trainee|name|subject|score\nK1|張三|仰臥起坐|9", "utf-8-sig", "zh-Hant"),
    ],
)
def test_encoding_and_language(tmp_path, text, encoding, language):
    inputs = load(save(tmp_path / "a.csv", text, encoding=encoding))
    assert inputs.records.trainees["name"][0] == text.split("K1|")[1].split("|")[0]
    assert inputs.language == language


def test_a_table_of_subjects_is_known_by_its_codes(tmp_path):
    subjects = "Ref|Description|Measured in\nE01|Log carry|seconds\nE02|Dips|reps"
    results = "ID|Event|Result\nK1|E01|61\nK1|E02|9"
    records = load(save(tmp_path / "a.xlsx", {"Key": subjects, "Log": results})).records
    assert results_of(records) == expected("K1 Log carry=61, Dips=9")
    assert records.subjects["unit"].to_list() == ["s", "reps"]


def test_two_subjects_under_one_code_stay_two(tmp_path):
    path = save(tmp_path / "a.csv", "ID|Event code|Event|Result\nK1|E1|Dips|9\nK1|E1|Burpees|30")
    assert results_of(load(path).records) == expected("K1 Dips=9, Burpees=30")


def test_only_the_plan_is_read_from_a_workbook_of_drillwises_own(tmp_path):
    save(tmp_path / "a.csv", SHEET)
    plan = "ID|Subject|Date|Weekly hours\nK1|Dips|2026-06-01|2"
    save(tmp_path / "b.xlsx", {"drillwise": "Notes", "Register": "ID|Dips\nK1|7", "Plans": plan})
    records = load(tmp_path).records
    assert (results_of(records), len(records.training), len(records.problems)) == (RESULTS, 1, 0)


def test_an_open_document_sheet(tmp_path):
    def row(*cells):
        inside = "".join(f"<table:table-cell {cell}/>" for cell in cells)
        return f"<table:table-row>{inside}</table:table-row>"

    text = 'office:value-type="string" office:string-value="{}"'.format
    time = 'office:value-type="time" office:time-value="PT00H03M45S"'
    rows = row(text("ID"), text("Run")) + row(text("K1"), time)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="s">{rows}</table:table>')
    assert results_of(load(tmp_path).records) == ["K1 Run=225"]


def test_a_protected_workbook_is_refused(tmp_path):
    entry = "<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>"
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", entry)
        archive.writestr("content.xml", "scrambled")
    with pytest.raises(InputError, match=r"a\.ods is protected by a password"):
        load(tmp_path)


def test_an_error_cell_is_a_problem(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["ID", "Dips"], ["K1", 9], ["K2"]]):
            sheet.write_row(number, 0, row)
        sheet.write_formula("B3", "=1/0", value="#DIV/0!")
    assert load(tmp_path).records.problems.select("cell", "value").rows() == [("B3", "#DIV/0!")]


def test_a_hidden_sheet_is_named_and_not_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for name in ("now", "old"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["ID", "Dips"])
            sheet.write_row(1, 0, [name, 9])
        sheet.hide()
    records = load(tmp_path).records
    assert (results_of(records), records.problems["sheet"].to_list()) == (["now Dips=9"], ["old"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xlsx", b"", "is empty"),
        ("a.xlsx", b"Dear all", "not a spreadsheet"),
        ("a.csv", b"%PDF-1.7", "not a spreadsheet"),
        ("a.xlsx", b"PK\x03\x04 cut short", "damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        ("a.xls", b"<html><table></table></html>", "web page"),
        ("a.csv", b'ID,Dips\nK1,"9\nK2,4\n', "quotation mark.*line 2"),
        ("a.csv", b"\x00\xff\x01\x93" * 50, "not text"),
        ("a.csv", b"", "is empty"),
        ("a.csv", b"ID,Dips\n", "headers only"),
        ("a.csv", b"trainee,subject,score\n", "headers only"),
        ("a.csv", b"x," * 6000, "5,000 columns"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_unusable_files_are_refused_by_name(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause) as raised:
        load(tmp_path)
    assert name in str(raised.value)


def test_limits_are_checked_before_a_workbook_is_unpacked(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "ID")
        sheet.write_column("XFD1048500", ["a stray cell"] * 50)
    with pytest.raises(InputError, match="50,000,000 cells"):
        load(tmp_path)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("filler", bytes(200_000))
    monkeypatch.setattr(workbooks, "MOST_UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match="when unpacked"):
        load(tmp_path)


def test_the_command_shows_and_writes_what_it_read(tmp_path):
    def drillwise(*arguments):
        command = [sys.executable, "-X", "utf8", "-m", "drillwise", "check", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path)

    save(tmp_path / "in" / "a.csv", "ID|Name|Date|Run\nK1|=1+1|03/04/2026|12:30\nK2|Bay||x")
    asked = drillwise("in", "--out", "out")
    assert asked.returncode == 2 and 'Date = "day-first"' in asked.stderr
    assert "results: Run" in asked.stdout and "a.csv, D3: x" in asked.stdout
    assert not (tmp_path / "out").exists()

    save(tmp_path / "in" / "a.csv", "ID|Name|Date|Run\nK1|=1+1|2026-04-03|12:30")
    assert drillwise("in", "--out", "out").returncode == 0
    written = {p.name: p.read_text(encoding="utf-8-sig") for p in (tmp_path / "out").iterdir()}
    assert written["results.csv"].startswith("trainee,subject,date,score,status")
    assert "K1,Run,2026-04-03,750.0,measured" in written["results.csv"]
    assert "K1,'=1+1" in written["trainees.csv"]


def test_every_unusable_file_is_named_at_once_and_the_rest_can_be_read(tmp_path):
    save(tmp_path / "good.csv", SHEET)
    bad = {"a.csv": b"", "b.csv": b"ID,Dips\n", "c.xlsx": b"PK\x03\x04", "d.xlsx": b"%PDF-1.7"}
    for name, content in bad.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError) as raised:
        load(tmp_path)
    for cause in ("a.csv is empty", "b.csv has headers", "c.xlsx is damaged", "d.xlsx is not a"):
        assert cause in str(raised.value)
    assert check(tmp_path).unusable.keys() == bad.keys()
    records = load(tmp_path, yes=True).records
    assert (results_of(records), sorted(records.problems["file"])) == (RESULTS, [*bad])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems restrict links and names")
def test_links_are_followed_and_odd_names_are_read(tmp_path):
    save(tmp_path / "elsewhere" / os.fsdecode("成绩.csv".encode("gbk")), SHEET)
    (folder := tmp_path / "in").mkdir()
    (folder / "linked").symlink_to(tmp_path / "elsewhere")
    (folder / "loop").symlink_to(folder)
    assert results_of(check(folder, tmp_path / "out").records) == RESULTS
    (folder / "autumn.csv").symlink_to(tmp_path / "gone.csv")
    with pytest.raises(InputError, match=r"autumn\.csv is a link that leads nowhere"):
        load(folder)


def test_deeply_nested_settings_are_an_error_of_one_line(tmp_path):
    (tmp_path / "drillwise.toml").write_text("a = " + "[" * 5000, encoding="utf-8")
    with pytest.raises(InputError, match="is not TOML"):
        load(tmp_path)


def test_a_workbook_is_read_as_it_shows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["ID", "K1", "K2", "K3"])
        sheet.write_column("B1", ["Theory", 0.65, 0.575], book.add_format({"num_format": "0.0%"}))
        sheet.write_formula("B4", "=B2+B3", value="")
        sheet.write("XFD1000000", "x")
    records = load(tmp_path).records
    assert results_of(records) == expected("K1 Theory=65; K2 Theory=57.5")
    assert records.problems["cell"].to_list() == ["B4", "XFD1000000"]


def test_commas_in_a_long_comment_are_not_columns(tmp_path):
    save(tmp_path / "a.csv", [["ID", "Dips", "Comment"], ["K1", "9", "so, " * 6000]])
    assert results_of(load(tmp_path).records) == ["K1 Dips=9"]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_chinese_headers_over_numbers_alone(tmp_path, encoding):
    rows = [[str(2025000 + i), "170", str(3000 + i), "7.5"] for i in range(450)]
    save(tmp_path / "a.csv", [["学号", "身高", "肺活量", "50米跑"], *rows], encoding=encoding)
    assert load(tmp_path).records.subjects["subject"].to_list() == ["肺活量", "50米跑"]


def test_a_files_name_never_overrules_its_cells(tmp_path):
    for name in ("courses.csv", "roster.csv"):
        assert results_of(load(save(tmp_path / name, SHEET)).records) == RESULTS


def test_a_setting_reaches_only_the_file_or_sheet_that_it_names(tmp_path):
    save(tmp_path / "Q 1.csv", "ID|Dips\nK1|1")
    save(tmp_path / "Q_1.xlsx", {"Old": "ID|Dips\nK1|2", "New": SHEET})
    left_out = {name: {"holds": "ignore"} for name in ("Q 1.csv", "Q_1.xlsx/Old")}
    checked = check(tmp_path, settings=Settings(files=left_out))
    assert results_of(checked.records) == RESULTS
    assert checked.left_out == [("Q 1.csv", None), ("Q_1.xlsx", "Old")]


def test_points_do_not_stand_in_for_results_that_are_left_out(tmp_path):
    path = save(tmp_path / "a.xlsx", "学号|跳绳|<|俯卧撑|<\n^|成绩|得分|成绩|得分\nA1|120|70|30|80")
    settings = Settings(columns={"跳绳 成绩": {"role": "ignore"}})
    assert results_of(load(path, settings).records) == ["A1 俯卧撑=30"]


@pytest.mark.parametrize("header", ["Hours planned", "计划学时", "計畫時數"])
def test_a_returned_plan_keeps_the_hours_that_were_planned(tmp_path, header):
    save(tmp_path / "a.csv", SHEET)
    save(tmp_path / "b.csv", f"ID|Subject|Date|Weekly hours|{header}\nK1|Dips|2026-06-01|1|2.5")
    assert load(tmp_path).records.training["hours", "planned"].rows() == [(1, 2.5)]
