import csv
import datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from itertools import product

import numpy as np
import polars as pl
import pytest
from standards.making import (
    EXAMPLE,
    SIXTIES,
    SOLDIER,
    STUDENT,
    one_trainee,
    records_of,
    results_of,
    table,
)

from drillwise.errors import InputError
from drillwise.jobs.standard import load_standard
from drillwise.records import build_records
from drillwise.standards import BUILT_IN, described_by, grade

CN, AFT, COMBAT = "cn-2014-university", "us-aft-2025", "us-aft-2025-combat"
built_in = cache(load_standard)
GROUPS = {
    "ACFT": {"date": datetime.date(2025, 5, 31), "mos": "11B"},
    "general": {"date": datetime.date(2025, 6, 1), "mos": "11B"},
    "combat": {"date": datetime.date(2026, 1, 1), "mos": "11B"},
}


def verdict(name, scores, who):
    return grade(one_trainee(scores, who), built_in(name)).totals["total", "grade", "passed"].row(0)


def points(name, subject, score, who, **about):
    records = one_trainee({subject: score}, who, {subject: about})
    return grade(records, built_in(name)).points["points"][0]


def shipped_tables(name):
    """The file read by a plain loop: subject, trainees, direction, and (mark, points, bonus)."""
    better, header = {}, None
    for line in csv.reader(BUILT_IN[name].read_text(encoding="utf-8-sig").splitlines()):
        if line[:1] == ["subject"]:
            header = line
        elif header and line:
            row = dict(zip(header, line, strict=True))
            if "better" in row:
                better[row["subject"]] = {"higher": 1, "lower": -1}.get(row["better"])
            elif sign := better[row["subject"]]:
                attribute = "age" if "age" in row else "study year"
                people = [
                    {"sex": sex, attribute.replace(" ", "_"): int(end or 80)} | GROUPS[group]
                    for sex, end, group in product(
                        row.get("sex") or "MF",
                        row[attribute].split("~"),
                        row.get("group", "general").split("|"),
                    )
                ]
                yield row["subject"], people, sign, list(marks_in(row))


def marks_in(row):
    for column, text in row.items():
        if text and (column.isdigit() or column.startswith(("bonus", "pass"))):
            minutes, _, seconds = text.rpartition(":")
            mark = Decimal(minutes or 0) * 60 + Decimal(seconds)
            bonus = int(column[6:]) if column.startswith("bonus") else 0
            yield mark, 100 if bonus else 60 if column == "pass" else int(column), bonus


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_threshold_is_exact_on_the_line_and_either_side(name):
    cases = []
    for subject, people, sign, marks in shipped_tables(name):
        for index, (mark, _, _) in enumerate(marks):
            step = Decimal(1).scaleb(mark.as_tuple().exponent)
            for score in (mark - step, mark - sign * step / 10, mark, mark + step):
                met = [earned for line, *earned in marks if sign * score >= sign * line]
                case = {"trainee": str(len(cases)), "subject": subject, "score": float(score)}
                cases.append(case | people[index % len(people)] | {"want": max(met or [[0, 0]])})
    assert len(cases) > 2000
    cases = table(cases)
    roster = cases.drop("subject", "score", "want", "date")
    records = build_records(cases["trainee", "subject", "score", "date"], roster)
    got = grade(records, built_in(name)).points.join(cases, on="trainee")
    assert got.height == cases.height
    assert np.array_equal(got["points", "bonus"].to_numpy(), got["want"].to_list())


def test_the_published_examples():
    assert verdict(CN, EXAMPLE, STUDENT) == (83.0, "良好", True)
    assert [points(AFT, "2MR", time, SOLDIER) for time in (1197, 1198, 1201)] == [60, 59, 58]
    assert points(AFT, "MDL", 339, {"sex": "M", "age": 22}) == 97


def test_the_best_possible_total_is_120():
    best = dict(zip(EXAMPLE, (6000, 6.5, 26, 280, 35, 160), strict=True))
    assert verdict(CN, best, STUDENT) == (120, "优秀", True)


def test_no_university_event_has_a_minimum():
    assert verdict(CN, EXAMPLE | {"引体向上": 0}, STUDENT) == (75, "及格", True)


def test_an_army_pass_needs_sixty_in_every_event():
    assert verdict(AFT, SIXTIES, SOLDIER) == (300, "GO", True)
    assert verdict(AFT, SIXTIES | {"MDL": 340, "2MR": 1198}, SOLDIER) == (339, "NO-GO", False)


def test_the_combat_standard_needs_350_on_the_mens_tables():
    woman = {"sex": "F", "age": 20}
    assert verdict(COMBAT, SIXTIES, woman) == (300, "NO-GO", False)
    assert verdict(COMBAT, SIXTIES | {"MDL": 340, "HRP": 58}, woman) == (380, "GO", True)


@pytest.mark.parametrize(
    ("walk", "want"), [(1860, (300, "GO", True)), (1861, (240, "NO-GO", False))]
)
def test_an_alternate_event_stands_for_the_run(walk, want):
    assert verdict(AFT, SIXTIES | {"2MR": "exempt", "2.5-mile walk": walk}, SOLDIER) == want


def test_bmi_rounds_half_up_as_on_paper():
    bodies = list(product(range(150, 201, 5), range(400, 1200)))
    roster = {f"{h} {w}": STUDENT | {"height_cm": h, "weight_kg": w / 10} for h, w in bodies}
    records = records_of([r for name in roster for r in results_of(name, {"50米": 7})], roster)
    got = grade(records, built_in(CN)).points.filter(subject="BMI")
    assert got.height == len(bodies)
    for name, score, earned in got["trainee", "score", "points"].iter_rows():
        height, weight = map(Decimal, name.split())
        bmi = (weight * 1000 / height**2).quantize(Decimal("0.1"), ROUND_HALF_UP)
        assert score == float(bmi)
        assert earned == (60 if bmi >= 28 else 100 if Decimal("17.9") <= bmi < 24 else 80)


def test_totals_round_half_up_as_on_paper():
    rng = np.random.default_rng(0)
    centre, spread = [3300, 8.8, 6, 212, 9, 265], [500, 0.6, 4, 15, 3, 20]
    draws = rng.normal(centre, spread, (3000, 6)).round(1).clip(0)
    results = [
        row
        for name, scores in enumerate(draws.tolist())
        for row in results_of(str(name), dict(zip(EXAMPLE, scores, strict=True)))
    ]
    grades = grade(records_of(results, {str(n): STUDENT for n in range(3000)}), built_in(CN))
    percent = dict(zip([*EXAMPLE, "BMI"], [15, 20, 10, 10, 10, 20, 15], strict=True))
    sums = dict.fromkeys(grades.totals["trainee"], Decimal(0))
    for name, subject, earned, bonus in grades.points[
        "trainee", "subject", "points", "bonus"
    ].rows():
        sums[name] += Decimal(earned) * percent[subject] / 100 + Decimal(bonus)
    want = [total.quantize(Decimal("0.1"), ROUND_HALF_UP) for total in sums.values()]
    assert grades.totals["total"].to_list() == list(map(float, want))
    assert grades.totals["passed"].to_list() == [total >= 60 for total in want]


@pytest.mark.parametrize(
    ("name", "score", "spellings"),
    [
        (
            CN,
            7.1,
            ["50米", "50公尺", "５０米跑（秒）", "50m", "50-Meter Dash", "run_50m", "男子50米"],
        ),
        (CN, 222, ["1000公尺跑", "1000 m run", "耐力跑", "800米/1000米", "男1000/女800米"]),
        (CN, 15, ["引體向上", "Pull-ups", "pull_up", "仰卧起坐(女)/引体向上(男)", "Pull-ups reps"]),
        (CN, 17.7, ["坐姿體前彎", "Sit & Reach", "sit_and_reach"]),
        (CN, 248, ["立定跳遠", "Standing long jump"]),
        (AFT, 148, ["SDC", "Sprint/Drag/Carry", "sprint_drag_carry", "SDC time"]),
        (AFT, 150, ["3 Repetition Maximum Deadlift (MDL)", "硬舉", "deadlift"]),
        (AFT, 1197, ["Two Mile Run", "2-mile run", "兩英里跑"]),
    ],
)
def test_subjects_are_recognised_and_keep_their_names(name, score, spellings):
    for spelling in spellings:
        got = grade(one_trainee({spelling: score}, STUDENT | SOLDIER), built_in(name)).points
        assert got["subject", "points"].row(0) == (spelling, 80 if name == CN else 60)


def test_a_shared_column_is_resolved_by_sex():
    roster = {"he": STUDENT, "she": STUDENT | {"sex": "F"}}
    results = [row for name in roster for row in results_of(name, {"1000米/800米": 273})]
    got = grade(records_of(results, roster), built_in(CN)).points.filter(pl.col("subject") != "BMI")
    assert got["points", "pass_mark"].rows() == [(50, 272), (60, 274)]


def test_a_lookalike_does_not_replace_the_real_event():
    scores = SIXTIES | {"push_ups": 70}
    assert verdict(AFT, scores, SOLDIER) == (300, "GO", True)
    del scores["HRP"]
    assert verdict(AFT, scores, SOLDIER) == (340, "GO", True)


def test_other_units_are_converted_exactly():
    assert points(CN, "立定跳远", 2.48, STUDENT, unit="m") == 80
    assert points(CN, "立定跳远", 2.47, STUDENT, unit="米") == 78
    assert points(CN, "肺活量", 4.3, STUDENT, unit="L") == 80
    assert points(CN, "1000米", 3.7, STUDENT, unit="min") == 80
    assert points(AFT, "MDL", 154.2214058, SOLDIER, unit="kg") == 100
    assert points(AFT, "MDL", 154.2, SOLDIER, unit="kg") == 98


def test_units_that_cannot_be_right_are_refused():
    with pytest.raises(InputError, match="recorded in reps, and the standard scores it in cm"):
        points(CN, "立定跳远", 248, STUDENT, unit="reps")
    with pytest.raises(InputError, match=r"立定跳远 has results from 2\.48"):
        points(CN, "立定跳远", 2.48, STUDENT)
    with pytest.raises(InputError, match=r"1000米 has results from 3\.42"):
        points(CN, "1000米", 3.42, STUDENT, unit="s")


def test_the_standard_fills_only_blank_directions_and_units():
    records = one_trainee(
        {"50米": 7, "立定跳远": 2.4, "游泳": 9}, STUDENT, {"立定跳远": {"unit": "m"}}
    )
    subjects = described_by(records, built_in(CN)).subjects["subject", "better", "unit"]
    assert set(subjects.rows()) == {
        ("50米", "lower", "s"),
        ("立定跳远", "higher", "m"),
        ("游泳", None, None),
    }


def test_age_is_that_of_the_test_day():
    days = [datetime.date(2026, 6, day) for day in (14, 15)]
    results = [
        row for day in days for row in results_of("a", {"MDL": 339}, date=day, round=str(day))
    ]
    roster = {"a": {"sex": "M", "birth_date": datetime.date(2004, 6, 15)}}
    assert grade(records_of(results, roster), built_in(AFT)).points["points"].to_list() == [98, 97]


def test_study_year_and_weight_are_those_of_the_test_day():
    results = [
        *results_of("a", EXAMPLE, date=datetime.date(2025, 10, 1), round="2", weight_kg=68),
        *results_of("a", EXAMPLE, date=datetime.date(2026, 10, 1), round="3", weight_kg=90),
    ]
    roster = {"a": {"sex": "M", "enrolment_year": 2024, "height_cm": 175, "weight_kg": 75}}
    got = grade(records_of(results, roster), built_in(CN)).points
    assert got.filter(subject="BMI")["points"].to_list() == [100, 60]
    assert got.filter(subject="引体向上")["points"].to_list() == [80, 76]


@pytest.mark.parametrize("blank", ["sex", "study_year", "weight_kg"])
def test_a_blank_attribute_is_reported_and_never_guessed(blank):
    grades = grade(one_trainee(EXAMPLE, STUDENT | {blank: None}), built_in(CN))
    assert grades.totals["total", "grade", "passed"].row(0) == (None, None, None)
    assert blank in grades.problems["value"].item()
    assert grades.outstanding.height == 1


def test_a_trainee_outside_every_table_is_incomplete():
    grades = grade(one_trainee(SIXTIES, {"sex": "M", "age": 16}), built_in(AFT))
    assert grades.totals["passed"].to_list() == [None]
    assert grades.problems["cause"].str.contains("no table").sum() == 5
    assert grades.outstanding["reason"].to_list() == ["unscored"]


def test_points_name_their_table_cell_and_the_distance_to_the_next_line():
    got = grade(one_trainee({"Pull-ups": 8, "1000米": 284}, STUDENT), built_in(CN)).points
    assert got["to_pass_text"].to_list() == ["2 pull-ups", "12 s", None]
    assert got["points", "next_points", "next_score", "to_next"].row(1) == (50, 60, 272, 12)
    lines = list(csv.reader(BUILT_IN[CN].read_text(encoding="utf-8-sig").splitlines()))
    cells = [lines[int(cell[1:]) - 1][ord(cell[0]) - 65] for cell in got["standard_cell"]]
    assert cells == ["8", "4:52", "17.9~23.9"]


@pytest.mark.parametrize(
    ("weight", "want"), [(50, (17.9, 1.6)), (75, (23.9, 0.6)), (90, (27.9, 1.5))]
)
def test_the_next_band_may_lie_on_either_side(weight, want):
    got = grade(one_trainee(EXAMPLE, STUDENT | {"weight_kg": weight}), built_in(CN)).points
    assert got.filter(subject="BMI")["next_score", "to_next"].row(0) == want


def test_recorded_points_that_differ_are_shown_beside_the_tables():
    results = [
        *results_of("a", {"肺活量": 4300}, _recorded_points=80, _cell="C2"),
        *results_of("a", {"引体向上": 21}, _recorded_points=102, _cell="E2"),
        *results_of("a", {"50米": 7.1}, _recorded_points=85, _cell="G2"),
    ]
    grades = grade(records_of(results, {"a": STUDENT}), built_in(CN))
    assert grades.points["points", "recorded_points", "cell"].row(2) == (80, 85, "G2")
    assert grades.problems["cell", "value"].rows() == [("G2", "a, 50米: 7.1 (85 ≠ 80)")]


def test_a_standard_that_scores_nothing_names_both_sets_of_subjects():
    with pytest.raises(InputError, match=r"chess.*Deadlift"):
        grade(one_trainee({"chess": 3}, SOLDIER), built_in(AFT))
