"""Faults that only the rest of the folder shows."""

import numpy as np
import polars as pl
import pytest
from sheets.made import expected, results_of, save

from drillwise.jobs.check import check
from drillwise.jobs.inputs import load

DAYS = ["2025-03-10", "2025-06-10", "2025-09-10", "2025-12-10"]


def history(n=24):
    """Four tests of simulated people, as rows under their headers."""
    random = np.random.default_rng(0)
    ability = random.normal(size=n)
    return [
        [
            ["ID", "Date", "Push-ups", "Long jump", "Deadlift"],
            *(
                [f"K{i}", day, f"{40 + 9 * a:.0f}", f"{225 + 15 * b:.0f}", f"{120 + 15 * c:.0f}"]
                for i, (a, b, c) in enumerate(ability[:, None] + random.normal(0, 0.2, (n, 3)))
            ),
        ]
        for day in DAYS
    ]


def saved(folder, tests):
    for number, rows in enumerate(tests, 1):
        save(folder / f"test{number}.csv", rows)
    return folder


def cells(checked):
    return checked.problems["file", "cell"].rows()


def scores(records):
    return records.results.sort("trainee", "subject", "date")["score"].to_list()


def test_a_sound_history_raises_nothing(tmp_path):
    checked = check(saved(tmp_path, history()))
    assert (checked.questions, cells(checked)) == ([], [])


@pytest.mark.parametrize(
    ("column", "factor", "rows"),
    [
        (3, 100, slice(1, None)),
        (3, 100, slice(1, 7)),
        (3, 2.54, slice(1, None)),
        (4, 1 / 2.20462, slice(1, None)),
    ],
)
def test_results_in_another_unit_are_asked_about_and_converted(tmp_path, column, factor, rows):
    tests = history()
    true = scores(load(saved(tmp_path, tests)).records)
    for row in tests[1][rows]:
        row[column] = f"{float(row[column]) / factor:.3f}"
    checked = check(saved(tmp_path, tests))
    [question] = checked.questions
    assert question.file == "test2.csv" and cells(checked)[0][1] == f"{'ABCDE'[column]}2"
    assert scores(load(tmp_path, yes=True).records) == pytest.approx(true, rel=0.001)
    (tmp_path / "drillwise.toml").write_text(question.options[1].toml, encoding="utf-8")
    assert scores(load(tmp_path).records) != pytest.approx(true, rel=0.001)


def test_a_sheet_of_weaker_people_is_not_in_another_unit(tmp_path):
    for name, level in (("men", 130), ("women", 58)):
        rows = [[f"{name}{i}", str(level + i)] for i in range(12)]
        save(tmp_path / f"{name}.csv", [["ID", "Deadlift"], *rows])
    assert check(tmp_path).questions == []


def test_two_protocols_are_two_subjects(tmp_path):
    tests = history()
    for rows, minutes in zip(tests, "2221", strict=True):
        rows[0][2] = f"Push-ups ({minutes} min)"
    checked = check(saved(tmp_path, tests))
    counts = dict(checked.records.results["subject"].value_counts().rows())
    assert (counts["Push-ups 2 min"], counts["Push-ups 1 min"]) == (72, 24)
    assert cells(checked) == [("test4.csv", "C2")]


@pytest.mark.parametrize("name", ["Press-ups", "俯卧撑"])
def test_one_event_under_two_names_is_asked(tmp_path, name):
    tests = history()
    tests[3][0][2] = name
    [question] = check(saved(tmp_path, tests)).questions
    assert (question.column, question.samples) == (name, ("Push-ups",))
    assert len(load(tmp_path, yes=True).records.subjects) == 3
    (tmp_path / "drillwise.toml").write_text(question.options[1].toml, encoding="utf-8")
    assert len(load(tmp_path).records.subjects) == 4


@pytest.mark.parametrize("year", ["2052", "2024", "2015"])
def test_a_mistyped_year_is_read_with_its_tables(tmp_path, year):
    tests = history()
    tests[3][5][1] = f"{year}-12-10"
    checked = check(saved(tmp_path, tests))
    assert cells(checked) == [("test4.csv", "B6")]
    assert checked.records.results["date"].dt.year().unique().to_list() == [2025]


def test_a_far_year_in_a_tidy_history_is_that_of_the_test_on_its_day(tmp_path):
    rows = [[who, "x", day, "5"] for day in DAYS for who in "ab"]
    rows[5][2] = "2095-09-10"
    checked = check(save(tmp_path / "a.csv", [["trainee", "subject", "date", "score"], *rows]))
    assert checked.records.results["round"].to_list() == sorted(DAYS * 2)
    assert cells(checked) == [("a.csv", "D7")]


def test_a_whole_test_in_the_far_future_moves_nothing(tmp_path):
    tests = history()
    for row in tests[3][1:]:
        row[1] = "2095-12-10"
    checked = check(saved(tmp_path, tests))
    assert str(checked.records.results["date"].max().date()) == DAYS[2]
    assert {file for file, _ in cells(checked)} == {"test4.csv"}


@pytest.mark.parametrize(("own", "odd"), [("2 3 2 30", 3), ("52 5 50 51", 1)])
def test_a_digit_too_many_or_too_few_is_set_aside(tmp_path, own, odd):
    tests = history()
    for rows, count in zip(tests, own.split(), strict=True):
        rows[1][2] = count
    checked = check(saved(tmp_path, tests))
    assert cells(checked) == [(f"test{odd + 1}.csv", "C2")]
    assert checked.records.results["_set_aside"].sum() == 1


def test_a_fall_in_every_subject_is_true(tmp_path):
    tests = history()
    tests[3][1][2:] = ["4", "150", "12"]
    assert not load(saved(tmp_path, tests)).records.results["_set_aside"].any()


@pytest.mark.parametrize(
    ("row", "statuses"),
    [("0 0 0", "aaa"), ("0 210 100", "mmm"), ("30 0 100", "mam"), ("-1 210 999", "ama")],
)
def test_codes_for_no_result_are_absences(tmp_path, row, statuses):
    tests = history()[:1]
    tests[0][1][2:] = row.split()
    checked = check(saved(tmp_path, tests))
    own = checked.records.results.filter(trainee="K0")["status"]
    assert "".join(status[0] for status in own) == statuses
    assert len(checked.problems) == statuses.count("a")


def test_a_reach_may_be_minus_one(tmp_path):
    rows = [[f"K{i}", text] for i, text in enumerate(["-1", "12", "15", "9", "20"])]
    assert (
        load(save(tmp_path / "a.csv", [["ID", "Sit and reach"], *rows])).records.usable.height == 5
    )


def test_zeros_that_fill_the_other_sexs_event_are_blank(tmp_path):
    men = [[f"M{i}", "M", str(i), "0"] for i in range(6)]
    women = [[f"F{i}", "F", "0", str(30 + i)] for i in range(6)]
    records = load(save(tmp_path / "a.csv", [["ID", "Sex", "Pull-ups", "Sit-ups"], *men, *women]))
    assert records.records.results["score"].to_list() == [*range(6), *range(30, 36)]


@pytest.mark.parametrize(
    "names",
    [
        ["Initial", "Midterm", "Final"],
        ["Autumn 2025", "Spring 2026", "Autumn 2026"],
        ["Week 2", "Week 9", "Week 10"],
        ["期初", "期中", "期末"],
    ],
)
def test_names_give_the_order_of_undated_tests(tmp_path, names):
    for turn, name in enumerate(names):
        save(tmp_path / f"{name}.xlsx", f"ID|Dips\nK1|{turn + 1}")
    assert load(tmp_path).records.results.sort("_round_order")["round"].to_list() == names


@pytest.mark.parametrize("names", [["Camp", "Barracks"], ["Autumn", "Spring"]])
def test_names_that_give_no_order_are_a_question(tmp_path, names):
    for turn, name in enumerate(names):
        save(tmp_path / f"{name}.csv", f"ID|Dips\nK1|{turn + 1}")
    [question] = check(tmp_path).questions
    for option in question.options:
        (tmp_path / "drillwise.toml").write_text(option.toml, encoding="utf-8")
        assert (
            load(tmp_path).records.results.sort("_round_order")["round"].to_list() == option.value
        )


def test_sheets_that_repeat_a_test_by_class_or_subject_count_once(tmp_path):
    [header, *rows] = [[row[0], *row[2:]] for row in history()[0]]
    by_subject = [["ID", "Score"], *(row[:2] for row in rows)]
    sheets = {"A": [header, *rows[:9]], "All": [header, *rows], "Push-ups": by_subject}
    checked = check(save(tmp_path / "a.xlsx", sheets))
    assert checked.records.results["round"].value_counts()["count"].to_list() == [72]
    assert (checked.questions, cells(checked)) == ([], [])


def test_a_corrected_copy_is_no_second_test(tmp_path):
    rows = [[row[0], *row[2:]] for row in history()[0]]
    save(tmp_path / "a.csv", rows)
    rows[3][1] = "33"
    checked = check(save(tmp_path / "b.csv", rows).parent)
    assert checked.records.results["round"].value_counts()["count"].to_list() == [73]
    assert ("b.csv", "B4") in cells(checked)


@pytest.mark.parametrize(("name", "n_questions"), [("Points", 0), ("Sheet2", 1)])
def test_a_sheet_of_points_is_no_round(tmp_path, name, n_questions):
    sheets = {name: "ID|MDL|SDC\nK1|88|76\nK2|70|81", "Raw": "ID|MDL|SDC\nK1|280|2:19\nK2|190|2:08"}
    checked = check(save(tmp_path / "a.xlsx", sheets))
    assert results_of(checked.records) == expected("K1 MDL=280, SDC=139; K2 MDL=190, SDC=128")
    assert checked.records.results["_recorded_points"].to_list() == [88, 70, 76, 81]
    assert len(checked.questions) == n_questions


def test_an_unfilled_list_and_a_ranking_add_nothing(tmp_path):
    sheets = {
        "Results": "ID|Name|Dips\nK1|Ash|9\nK2|Bay|4",
        "Spare": "ID|Name|Dips\nK1|Ash|",
        "Order": "ID|Name|Total\nK1|Ash|88\nK2|Bay|61",
    }
    records = load(save(tmp_path / "a.xlsx", sheets)).records
    assert results_of(records) == expected("K1 Dips=9; K2 Dips=4")
    assert records.problems["sheet"].to_list() == ["Order"]


def test_a_file_without_headers_takes_its_siblings(tmp_path):
    tests = history()[:2]
    tests[1] = tests[1][1:]
    checked = check(saved(tmp_path, tests))
    assert "no headers" in checked.questions[0].details[0]
    assert checked.records.results.group_by("subject").agg(pl.len())["len"].to_list() == [48] * 3


def test_subjects_with_and_without_pass_marks_stand_together(tmp_path):
    save(tmp_path / "subjects.csv", "subject|pass_mark\nPush-ups|\nLong jump|210.5\nDeadlift|0")
    assert not check(saved(tmp_path, history())).questions
