"""Times, numbers, dates and words, in a format that is decided for the whole column."""

import datetime

import pytest
import xlsxwriter
from sheets.made import results_of, save

from drillwise.jobs.check import check
from drillwise.jobs.inputs import load
from drillwise.records import OpenQuestions, require_directions
from drillwise.settings import Settings


def column(tmp_path, header, cells, *others, suffix=".csv"):
    rows = [["ID", header, *others[::2]]]
    rows += [[f"K{i:03}", cell, *others[1::2]] for i, cell in enumerate(cells)]
    return save(tmp_path / f"a{suffix}", rows)


def minutes(*pairs):
    return [datetime.timedelta(minutes=m, seconds=s) for m, s in pairs]


TELLING = [f"{m}.{s:02}" for m in (3, 4) for s in range(1, 60, 5)]


@pytest.mark.parametrize(
    ("header", "cells", "scores"),
    [
        ("1000米", ["3'45\"", "3′5″", "4分", "3分45秒5", "3：45.5"], [225, 185, 240, 225.5, 225.5]),
        ("Course", ["1h02m03s", "12 min 30 s", "1:02:03", "59:59"], [3723, 750, 3723, 3599]),
        ("50m", ['7"5', "7秒45", "8.1", "9''2", "7.9s"], [7.5, 7.45, 8.1, 9.2, 7.9]),
        ("1000m run", ["0:03:45", "4:01:00", "3:50"], [225, 241, 230]),
        ("1000m run", ["3:45:00 AM", "4:01:00 AM"], [225, 241]),
        ("1000m run", ["3:45:20", "4:01:75"], [225.2, 241.75]),
        ("20 km march", ["3:45", "4:01"], [13500, 14460]),
        ("Marathon", ["3:45:00", "4:01:12"], [13500, 14472]),
        ("1000米跑", ["3:45", "3.5", "4"], [225, 230, 240]),
        ("1000米跑", TELLING, [m * 60 + s for m in (3, 4) for s in range(1, 60, 5)]),
        ("1000米跑", ["3.75", "3.9", "4.25", "3.8"], [225, 234, 255, 228]),
        ("1000米跑", ["225", "268", "291", "240"], [225, 268, 291, 240]),
        ("400m (s)", ["205", "268", "291", "240"], [205, 268, 291, 240]),
        ("1000米跑(秒)", ["325", "341"], [325, 341]),
        ("3公里(如13分05秒填1305)", ["1305", "1259"], [785, 779]),
        ("Run (mmss)", ["1305", "959"], [785, 599]),
        ("Run (min.sec)", ["13.05", "9.5"], [785, 590]),
        ("800米（3.45表示3分45秒）", ["3.45", "3.2"], [225, 200]),
        ("2 mile run (mm:ss)", ["14.3", "15.05"], [870, 905]),
        ("5 km (minutes)", ["22.75", "25.5", "21.9"], [1365, 1530, 1314]),
        ("5公里(分)", ["22", "25"], [1320, 1500]),
        ("1000m run", ["0.002604167", "0.002777778"], [225, 240]),
        ("100m", ["13.45", "12.3"], [13.45, 12.3]),
        ("10米×4往返跑", ["10.45", "11.3"], [10.45, 11.3]),
        ("12分钟跑", ["2450", "2810"], [2450, 2810]),
        ("Station 4", ["2:05:00", "0:45:00"], [125, 45]),
        ("Station 4", ["0:04:00", "0:05:00"], [240, 300]),
        ("Plank", ["1:30", "45", "2:05"], [90, 45, 125]),
        ("Shot (m)", ["8,25", "7", "10,6"], [8.25, 7, 10.6]),
        ("Vital capacity", ["3,808", "950", "4 120"], [3808, 950, 4120]),
        ("Reach", ["1.5E+01", "-2", ".5"], [15, -2, 0.5]),
    ],
)
def test_scores(tmp_path, header, cells, scores):
    checked = check(column(tmp_path, header, cells))
    assert all(question.layout for question in checked.questions)
    records = checked.records
    assert records.results["score"].to_list() == pytest.approx(scores)
    assert records.problems.is_empty()


def test_times_that_a_workbook_holds_as_times(tmp_path):
    true, mistaken = minutes((3, 45), (4, 1.5)), minutes((23 * 60 + 8, 0), (25 * 60 + 10, 0))
    for cells, seconds in ((true, [225, 241.5]), (mistaken, [1388, 1510])):
        records = load(column(tmp_path, "Course", cells, suffix=".xlsx")).records
        assert records.results["score"].to_list() == seconds
        assert records.subjects["unit"].to_list() == ["s"]


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("1000m run", "3:45", "3:75"),
        ("1000米(分.秒)", "3.45", "3.75"),
        ("Dips", "12", "1O"),
        ("Dips", "12", "about 12"),
        ("Dips", "12", "#DIV/0!"),
        ("Dips", "12", "inf"),
        ("Dips", "12", "Good"),
        ("Jump (cm)", "212", "12 kg"),
        ("Drill", "Good", "7"),
    ],
)
def test_a_slip_is_a_problem_in_its_cell(tmp_path, header, good, bad):
    checked = check(column(tmp_path, header, [good, bad, good, "", good]))
    assert checked.problems.select("cell", "value").rows() == [("B3", bad)]
    read = checked.tables[0].columns[1]
    assert (read.n_read, read.n_blank, read.n_unreadable) == (3, 1, 1)
    assert checked.records.results["_cell"].to_list() == ["B2", "B4", "B6"]


@pytest.mark.parametrize(
    "cells",
    [
        ["2026/3/5", "2026.03.21"],
        ["2026年3月5日 星期四", "2026年03月21日"],
        ["20260305", "1150321"],
        ["46086", "46102.0"],
        ["05/03/2026", "21/03/2026"],
        ["3/5/26", "3/21/26"],
        ["5th March 2026", "Sat, 21 Mar 2026"],
        ["05MAR26", "2026-Mar-21"],
        ["2026-03-05T00:00:00+08:00", "21.03.2026 12:00 AM"],
    ],
)
def test_dates(tmp_path, cells):
    records = load(column(tmp_path, "Date", cells, "Dips", "9")).records
    assert [str(day) for day in records.results["date"].dt.date()] == ["2026-03-05", "2026-03-21"]


def test_dates_that_a_spreadsheet_has_swapped_are_pointed_out(tmp_path):
    records = load(column(tmp_path, "Date", ["2026-11-03", "13/03/2026"], "Dips", "9")).records
    assert records.problems.select("cell", "value").rows() == [("B2", "2026-11-03")]


def test_a_date_keeps_its_time_of_day(tmp_path):
    cells = ["2026-03-05 14:30:05", "2026/3/5 2:30 PM", "46086.25"]
    dates = load(column(tmp_path, "Date", cells, "Dips", "9")).records.results["date"]
    assert [str(time) for time in dates.dt.time()] == ["14:30:05", "14:30:00", "06:00:00"]


@pytest.mark.parametrize(
    ("header", "cells", "field", "values"),
    [
        ("性别(0女1男)", ["0", "1"], "sex", ["F", "M"]),
        ("Sex (1=F, 2=M)", ["1", "2"], "sex", ["F", "M"]),
        ("Gender (1 = female)", ["1", "0"], "sex", ["F", "M"]),
        ("性別", ["1", "2"], "sex", ["M", "F"]),
        ("Group 1", ["Boy", "Girl"], "sex", ["M", "F"]),
        ("年级", ["41", "44"], "study_year", [1, 4]),
        ("年級", ["大二", "三年級"], "study_year", [2, 3]),
        ("年级", ["2024级", "2025级"], "enrolment_year", [2024, 2025]),
        ("Height", ["1.75", "1.6"], "height_cm", [175, 160]),
        ("Height (in)", ["70", "65"], "height_cm", [177.8, 165.1]),
        ("体重(斤)", ["130", "101"], "weight_kg", [65, 50.5]),
        ("身高", ["175", "17", "160"], "height_cm", [175, None, 160]),
        ("年龄", ["19岁", "20"], "age", [19, 20]),
    ],
)
def test_what_is_said_of_trainees(tmp_path, header, cells, field, values):
    records = load(column(tmp_path, header, cells, "Dips", "9")).records
    assert records.trainees[field].to_list() == values
    assert records.subjects["subject"].to_list() == ["Dips"]
    assert len(records.problems) == values.count(None)


@pytest.mark.parametrize(
    ("header", "cell", "unit", "better"),
    [
        ("5 km run", "25:10", "s", "lower"),
        ("平板支撑", "1:30", "s", "higher"),
        ("Cooper test (m)", "2400", "m", "higher"),
        ("6-minute run", "1100", None, "higher"),
        ("Gate vaults (reps)", "9", "reps", "higher"),
        ("Navigation errors (count)", "2", "reps", "lower"),
        ("100米射击", "44", None, "higher"),
        ("心肺適能(800公尺)", "4'30", "s", "lower"),
        ("Station 4 (s)", "31", "s", None),
        ("Station 4", "31", None, None),
        ("1000米跑", "85", None, None),
    ],
)
def test_unit_and_direction(tmp_path, header, cell, unit, better):
    records = load(column(tmp_path, header, [cell, cell]), yes=True).records
    assert records.subjects.select("unit", "better").row(0) == (unit, better)


def test_recorded_points_show_which_way_is_better(tmp_path):
    rows = [[f"K{n}", f"{30 + n}", f"{90 - 3 * n}"] for n in range(6)]
    records = load(save(tmp_path / "a.csv", [["ID", "Station 4", "Points"], *rows])).records
    assert records.subjects["better"].to_list() == ["lower"]
    assert records.results["_recorded_points"].to_list() == [90, 87, 84, 81, 78, 75]


def test_grade_words_are_on_one_scale_in_every_file(tmp_path):
    save(tmp_path / "1.csv", "学号|队列\nA1|及格\nA2|優秀")
    save(tmp_path / "2.csv", "学号|队列\nA1|中等\nA2|不及格")
    records = load(tmp_path).records
    assert records.subjects["_scale"].to_list() == [["不及格", "及格", "中等", "良好", "優秀"]]
    assert records.results["score"].to_list() == [1, 4, 2, 0]
    assert records.subjects.select("better", "minimum", "maximum").row(0) == ("higher", 0, 4)


def test_a_subject_keeps_one_unit_and_one_name(tmp_path):
    save(tmp_path / "1.csv", "ID|Long jump (cm)|Push-ups\nA1|231|20")
    save(tmp_path / "2.csv", "ID|LONG JUMP (m)|Pushups\nA1|2.43|22")
    results = load(tmp_path).records.results.sort("subject", maintain_order=True)
    assert results.select("subject", "score").rows() == [
        *[("Long jump", 231), ("Long jump", 243), ("Push-ups", 20), ("Push-ups", 22)]
    ]


@pytest.mark.parametrize(
    ("header", "cells", "others", "field", "answers"),
    [
        ("1000米跑", ["3.45", "4.1"], (), "score", [[225, 250], [207, 246], [3.45, 4.1]]),
        ("1000m run", ["325", "410"], (), "score", [[325, 410], [205, 250], [325, 410]]),
        ("Swim (min)", ["3.3", "4.15"], (), "score", [[198, 249], [210, 255], [3.3, 4.15]]),
        ("Load (kg)", ["4,348", "3,912"], (), "score", [[4348, 3912], [4.348, 3.912]]),
        ("肺活量(ml)", ["3.808", "4.120"], (), "score", [[3.808, 4.12], [3808, 4120]]),
        ("Shooting", ["Green", "Amber"], (), "score", [[0, 1], [1, 0]]),
        ("Date", ["03/04/2026", "05/06/2026"], ("Dips", "9"), "month", [[4, 6], [3, 5]]),
        ("Sex", ["0", "1"], ("Dips", "9"), "sex", [["F", "M"], ["M", "F"]]),
    ],
)
def test_each_answer_to_a_question_settles_it(tmp_path, header, cells, others, field, answers):
    column(tmp_path, header, cells, *others)
    [question] = check(tmp_path).questions
    assert question.file == "a.csv" and header.startswith(question.column)
    for option, answer in zip(question.options, answers, strict=True):
        (tmp_path / "drillwise.toml").write_text(option.toml, encoding="utf-8")
        checked = check(tmp_path)
        results = checked.records.results
        found = {
            "score": results["score"],
            "month": results["date"].dt.month(),
            "sex": checked.records.trainees["sex"],
        }
        assert found[field].to_list() == answer
        assert not checked.questions and checked.problems.is_empty()


def test_all_questions_come_at_once_and_each_only_once(tmp_path):
    for name in ("a.csv", "b.csv"):
        save(tmp_path / name, f"ID|Date|1000m run\n{name}1|03/04/2026|3.45")
    with pytest.raises(OpenQuestions) as raised:
        load(tmp_path)
    lines = [question.options[0].toml for question in raised.value.questions]
    assert [line.split(".formats.")[1] for line in lines] == [
        *('Date = "day-first"', '"1000m run" = "minutes.seconds"')
    ]
    assert all(line in str(raised.value) for line in lines)
    (tmp_path / "drillwise.toml").write_text("\n".join(lines), encoding="utf-8")
    assert load(tmp_path).records.results["score"].to_list() == [225, 225]


def test_a_forecast_asks_neither_sex_codes_nor_directions(tmp_path):
    records = load(column(tmp_path, "Sex", ["0", "1"], "Station 4 (s)", "9")).records
    assert records.trainees.select("sex", "sex code").rows() == [(None, "0"), (None, "1")]
    with pytest.raises(OpenQuestions) as raised:
        require_directions(records)
    assert [question.column for question in raised.value.questions] == ["Sex", "Station 4"]


def test_a_title_that_reads_both_ways_is_asked(tmp_path):
    save(tmp_path / "a.xlsx", {"Q1": "Test of 03/04/2026\nID|Dips\nK1|9"})
    [question] = check(tmp_path).questions
    (tmp_path / "drillwise.toml").write_text(question.options[1].toml, encoding="utf-8")
    assert str(load(tmp_path).records.results["date"][0].date()) == "2026-04-03"


def test_any_decision_can_be_overridden(tmp_path):
    save(tmp_path / "a.csv", "Tag|Total|Locker|Q\nx|50|12|3\ny|61|14|4")
    settings = """
        columns.Tag.role = "trainee"
        columns.Locker.role = "attribute"
        files."a.csv".columns.B.subject = "Powerlifting total"
        files."a.csv".date = 2026-03-05
        subjects.Q = {better = "lower", unit = "faults", maximum = 3}
        subjects.Nothing.better = "lower"
    """
    (tmp_path / "drillwise.toml").write_text(settings, encoding="utf-8")
    records = load(tmp_path).records
    assert records.subjects.select("subject", "unit", "better").rows() == [
        *[("Powerlifting total", None, None), ("Q", "faults", "lower")]
    ]
    assert records.trainees.select("trainee", "Locker").rows() == [("x", 12), ("y", 14)]
    assert records.results["date"].dt.day().to_list() == [5] * 4
    assert sorted(records.problems["value"]) == ["Nothing", "y, Q: 4"]


def test_two_races_show_minutes_and_seconds_together(tmp_path):
    rows = [[f"A{s}", f"{3 + s % 2}.{s}", f"{4 - s % 2}.{s}"] for s in range(11, 23)]
    records = load(save(tmp_path / "a.csv", [["学号", "800米", "1000米"], *rows])).records
    assert {"A11 800米=251", "A11 1000米=191"} <= {*results_of(records)}


def test_seconds_that_mostly_lie_within_one_hundred_are_not_minutes_and_seconds(tmp_path):
    rows = [[f"A{seconds}", str(seconds)] for seconds in range(105, 161)]
    records = load(save(tmp_path / "a.csv", [["ID", "SDC"], *rows])).records
    assert records.results["score"].to_list() == [*range(105, 161)]


@pytest.mark.parametrize(
    ("header", "cells", "mark", "seconds"),
    [
        ("3000 m run", ["12:10", "13:05"], "12:30:00", 750),
        ("3000 m run", ["12:10", "13:05"], "0:12:30", 750),
        ("Marathon", ["3:40:10", "4:05:00"], "4:00", 14400),
        ("1000米(分.秒)", ["3.45", "4.1"], "4.32", 272),
        ("1000米(分.秒)", ["3.45", "4.1"], "272", 272),
        ("Theory", ["0.55", "0.7"], "60%", 0.6),
        ("Long jump (cm)", ["210", "231"], "2.1 m", 210),
        ("Long jump (cm)", ["7'1\"", "80 in"], "6'0\"", 182.88),
    ],
)
def test_a_pass_mark_is_read_as_its_results_are(tmp_path, header, cells, mark, seconds):
    column(tmp_path, header, cells)
    name = header.split("(")[0].strip()
    given = load(tmp_path, Settings(subjects={name: {"pass_mark": mark}}))
    save(tmp_path / "subjects.csv", f"subject|pass_mark\n{name}|{mark}")
    for inputs in (given, load(tmp_path)):
        assert inputs.records.subjects["pass_mark"].to_list() == [pytest.approx(seconds)]


@pytest.mark.parametrize("date_1904", [False, True])
def test_times_of_24_minutes_or_more_in_either_date_system(tmp_path, date_1904):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": date_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["ID", "K1", "K2", "K3"])
        typed = [(23 * 60 + 8) / 1440, 1, (25 * 60 + 10) / 1440]
        sheet.write_column("B1", ["5 km run", *typed], book.add_format({"num_format": "h:mm"}))
    assert load(tmp_path).records.results["score"].to_list() == [1388, 1440, 1510]


@pytest.mark.parametrize("height", ["74", "6-2", "6'2\""])
def test_inches_and_pounds_are_converted(tmp_path, height):
    records = load(column(tmp_path, "Weight", ["110"], "Height", height, "Dips", "9")).records
    assert records.trainees["height_cm", "weight_kg"].row(0) == pytest.approx(
        (187.96, 49.895), 1e-4
    )


def test_a_problem_quotes_a_time_as_it_was_typed(tmp_path):
    column(tmp_path, "3000 m run", ["12'10\"", "13'50\""])
    records = load(tmp_path, Settings(subjects={"3000 m run": {"maximum": "13:00"}})).records
    assert records.problems["value"].to_list() == ["K001, 3000 m run: 13'50\""]
