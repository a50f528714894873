import datetime

import numpy as np
import polars as pl
import pytest

from drillwise.records import build_records, feature_columns, values_on_day
from drillwise.reports.csv_files import write_csv

RANDOM = np.random.default_rng(0)
DAY = datetime.date(2026, 3, 2)


def one_subject(scores, trainees=None, **subject):
    results = pl.DataFrame(
        {
            "trainee": trainees or range(len(scores)),
            "subject": "x",
            "score": np.array(scores, float),
        }
    )
    return build_records(results, subjects=pl.DataFrame({"subject": ["x"], **subject}))


def aside(records):
    assert (
        records.results["_set_aside"].sum()
        == records.problems["advice"].str.contains("set aside").sum()
    )
    return records.results.filter("_set_aside")["score"].to_list()


RUNS = RANDOM.normal(850, 80, 300).round()
RACE = {"unit": "s", "better": "lower"}


@pytest.mark.parametrize(
    ("usual", "true", "impossible", "subject"),
    [
        (RUNS, [620, 1500, 2900], [0, 128, 85000, -5], RACE),
        (RANDOM.normal(9, 2, 300), [0, 2, 16], [402], {"unit": "m"}),
        (
            RANDOM.normal(220, 20, 300),
            [0, 90, 320],
            [2.2, 2200],
            {"unit": "cm", "better": "higher"},
        ),
        (RANDOM.normal(12, 7, 300), [-25, 40], [185, -999], {"unit": "cm"}),
        (RANDOM.normal(85, 5, 300).clip(0, 100), [0, 3], [850], {}),
        (RANDOM.normal(15, 4, 300), [100], [101, -1], {"minimum": 0, "maximum": 100}),
        ([0] * 280 + [*RANDOM.integers(1, 9, 20)], [22], [738], {"unit": "reps"}),
        (RANDOM.normal(15, 4, 300), [95], [950], {"unit": "%"}),
        (RUNS, [330], [128], {}),
        ([1] * 300, [5, 10], [99], {}),
        (RANDOM.lognormal(3, 1.2, 3000), [], [], {}),
        ([10, 12, 11, 13, 9, 12], [45], [], {}),
        ([10, 12, 11, 13, 9, 12], [], [1200], {}),
        ([1, 2], [900], [], {}),
    ],
)
def test_only_impossible_results_are_set_aside(usual, true, impossible, subject):
    records = one_subject([*usual, *true, *impossible], **subject)
    assert aside(records) == impossible
    assert len(records.results) == len(usual) + len(true) + len(impossible)


def test_a_trainee_who_is_always_far_out_is_believed():
    usual = RANDOM.integers(4, 9, 200).tolist()
    assert aside(one_subject([*usual, 31, 33])) == [31, 33]
    assert aside(one_subject([*usual, 31, 33], [*range(200), 999, 999])) == []


def test_a_large_subject_is_judged_by_a_sample():
    assert aside(one_subject([*np.tile(RUNS, 40), 128], **RACE)) == [128]


def results_on(*rows):
    """Each row is a trainee, a subject, days after the first day, and a score."""
    table = pl.DataFrame(rows, ["trainee", "subject", "days", "score"], orient="row")
    return table.with_columns(date=DAY + pl.duration(days="days")).drop("days")


def test_copies_count_once_and_different_results_both_stay():
    records = build_records(
        results_on((7, "x", 0, 5), (7, "x", 0, 5), (7, "x", 0, 6), (7, "x", 1, 5))
    )
    assert records.results.select("trainee", "score").rows() == [("7", 5), ("7", 6), ("7", 5)]
    assert records.problems["value"].to_list() == ["7, x: 5", "7, x: 6"]


def test_absent_is_never_zero_and_a_blank_is_no_result():
    results = results_on(("a", "x", 0, 0.0), ("b", "x", 0, None), ("c", "x", 0, float("nan")))
    records = build_records(results.with_columns(status=pl.Series(["absent", None, "measured"])))
    assert records.results.select("trainee", "score", "status").rows() == [("a", None, "absent")]


def test_implausible_attributes_are_blanked_and_listed():
    trainees = pl.DataFrame(
        {"trainee": ["a", "b"], "birth_year": [1905, 2005], "height_cm": [180, 17]}
    )
    records = build_records(results_on(("a", "x", 0, 1)), trainees)
    assert records.trainees.select("birth_year", "height_cm").rows() == [(None, 180), (2005, None)]
    assert records.problems["value"].str.head(1).to_list() == ["a", "b"]


@pytest.mark.parametrize(
    ("sittings", "rounds"),
    [
        ([("abcd", "x", 0), ("abcd", "y", 3), ("a", "x", 14), ("abcd", "x", 90)], [0, 0, 0, 1]),
        ([("abcd", "x", 0), ("abcd", "x", 7), ("abcd", "x", 14)], [0, 1, 2]),
        (
            [(who, "x", 7 * w + d) for w in range(3) for d, who in enumerate("abcde")],
            sorted([0, 1, 2] * 5),
        ),
        ([(who, "x", 10 * i) for i, who in enumerate("abcdef")], [0] * 6),
    ],
)
def test_a_round_spans_days_until_people_take_its_subjects_again(sittings, rounds):
    rows = [(who, subject, day, day) for people, subject, day in sittings for who in people]
    results = build_records(results_on(*rows)).results
    assert results.unique("date", maintain_order=True)["_round_order"].to_list() == rounds


def test_named_rounds_go_by_date_and_else_by_number():
    results = results_on(("a", "x", 9, 1), ("a", "x", 0, 2)).with_columns(
        round=pl.Series(["Week 2", "Week 10"])
    )
    assert build_records(results).results["_round_order"].to_list() == [1, 0]
    assert build_records(results.drop("date").reverse()).results["_round_order"].to_list() == [1, 0]


def test_values_on_a_day_come_from_no_later_day():
    trainees = pl.DataFrame(
        {
            "trainee": ["a"],
            "birth_date": [datetime.date(2004, 3, 3)],
            "enrolment_year": [2024],
            "weight_kg": [60],
        }
    )
    results = results_on(("a", "x", 1, 1), ("b", "x", 0, 1)).with_columns(
        weight_kg=pl.Series([70, None]), age=pl.Series([None, 30.0])
    )
    rows = results_on(
        ("a", "x", 0, 0), ("a", "x", 1, 0), ("a", "x", 183, 0), ("b", "x", 366, 0), ("c", "x", 0, 0)
    )
    values = values_on_day(build_records(results, trainees), rows)
    assert values.select(pl.col("age").floor(), "study_year", "weight_kg").rows() == [
        *[(21, 2, 60), (22, 2, 70), (22, 3, 70), (31, None, None), (None, None, None)]
    ]


def test_a_column_made_from_the_score_is_no_feature_under_any_name():
    scores = RANDOM.normal(50, 10, 100)
    results = pl.DataFrame({"trainee": range(100), "subject": "x", "score": scores})
    results = results.with_columns(
        x1=(200 - scores**1.2).round(), x2=scores + RANDOM.normal(0, 5, 100)
    )
    assert feature_columns(build_records(results))["results"] == ["x2"]


def test_csv_files_keep_text_inert(tmp_path):
    texts = ["=1+1", "+cmd", "@a", "-2+3", "-2.5", "张三"]
    noon = datetime.datetime(2026, 3, 2, 12)
    write_csv(
        pl.DataFrame({"=x": texts, "day": noon.replace(hour=0), "at": noon, "n": -1}),
        tmp_path / "a.csv",
    )
    lines = (tmp_path / "a.csv").read_text(encoding="utf-8").splitlines()
    assert lines[:2] == ["\ufeff'=x,day,at,n", "'=1+1,2026-03-02,2026-03-02 12:00:00,-1"]
    assert [line.split(",")[0] for line in lines[2:]] == ["'+cmd", "'@a", "'-2+3", "-2.5", "张三"]
