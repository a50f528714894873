import datetime
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from drillwise.errors import InputError
from drillwise.planning import coming_test
from drillwise.records import OpenQuestions, build_records
from drillwise.settings import Settings
from drillwise.simulation import simulate
from drillwise.standards import pass_mark_standard


def records_of(taken, trainees=None, **subject_columns):
    """`taken` maps each trainee to their subjects, or to a list of them for each month."""
    rows = [
        (trainee, subject, 50.0 + len(trainee) + month, datetime.date(2025, 1 + 2 * month, 1))
        for trainee, own in taken.items()
        for month, subjects in enumerate(own if isinstance(own, list) else [own])
        for subject in subjects
    ]
    results = pl.DataFrame(rows, ["trainee", "subject", "score", "date"], orient="row")
    subjects = results.select(
        pl.col("subject").unique(maintain_order=True), better=pl.lit("higher")
    )
    return build_records(results, trainees, subjects.with_columns(**subject_columns))


def subjects_by_trainee(records, **settings):
    test = coming_test(records, pass_mark_standard(records.subjects), Settings(**settings))
    return {name: set(own) for name, own in test.rows.group_by("trainee").agg("subject").rows()}


@pytest.mark.parametrize("n_trainees", [40, 600])
def test_in_a_sparse_random_sample_every_subject_applies_to_everyone(n_trainees):
    found = subjects_by_trainee(simulate(n_trainees).records)
    assert [len(own) for own in found.values()] == [15] * n_trainees


@pytest.mark.parametrize("n_women", [2, 30])
def test_women_are_not_given_what_only_men_take(n_women):
    taken = {f"m{n}": "RP" for n in range(30)} | {f"w{n}": "R" for n in range(n_women)}
    ids = [*taken, "m-new", "w-new"]
    roster = pl.DataFrame({"trainee": ids, "sex": ["M" if "m" in it else "F" for it in ids]})
    found = subjects_by_trainee(records_of(taken, roster, pass_mark=40))
    assert (found["m0"], found["m-new"]) == ({"R", "P"}, {"R", "P"})
    assert (found["w0"], found["w-new"]) == ({"R"}, {"R"})


def test_a_student_gets_their_own_course_whole_and_no_other():
    taken = {f"a{n}": "XABC" for n in range(60)} | {f"d{n}": "XDEF" for n in range(60)}
    found = subjects_by_trainee(records_of(taken | {"partial": "XA", "moved": ["XAB", "D"]}))
    assert found["a0"] == found["partial"] == set("XABC")
    assert found["d0"] == found["moved"] == set("XDEF")


def test_an_elective_applies_only_to_those_who_chose_it():
    found = subjects_by_trainee(records_of({f"t{n}": "AB" + "E" * (n < 5) for n in range(80)}))
    assert (found["t0"], found["t9"]) == (set("ABE"), set("AB"))


def test_a_subject_that_is_always_skipped_does_not_apply_but_one_missed_once_does():
    taken = {f"t{n}": ["AB"] * 4 for n in range(50)} | {"never": ["A"] * 4, "once": "A"}
    found = subjects_by_trainee(records_of(taken))
    assert (found["never"], found["once"]) == ({"A"}, {"A", "B"})


def test_many_subjects_do_not_multiply_the_rows():
    records = simulate(600, n_subjects=200).records
    assert coming_test(records, None, Settings()).rows.height < 1.1 * records.results.height


@pytest.mark.parametrize("body", ["Height (cm)", "body_fat_pct", "BMI", "体重", "腰圍", "Waist"])
def test_body_measurements_are_left_out_and_need_no_direction(body):
    taken = {f"t{n}": ("Weight throw", "High jump height", body) for n in range(5)}
    better = pl.when(pl.col("subject") != body).then("better")
    found = subjects_by_trainee(records_of(taken, better=better))
    assert found["t0"] == {"Weight throw", "High jump height"}


def test_an_unknown_direction_is_asked():
    with pytest.raises(OpenQuestions, match="“A”"):
        subjects_by_trainee(records_of({"t": "AB"}, better=pl.lit(None, pl.String)))


def test_an_exempt_subject_is_no_part_of_the_test():
    plan = {"trainees": {"t": {"exempt": ["A"]}}}
    found = subjects_by_trainee(records_of({"t": "AB", "u": "AB"}), plan=plan)
    assert found == {"t": {"B"}, "u": {"A", "B"}}


def test_the_date_is_stated_or_follows_the_usual_gap():
    records = records_of({"t": ["A", "A", "A"], "u": ["A", "", "A"]})
    stated = datetime.date(2026, 2, 3)
    assert coming_test(records, None, Settings(next_test=stated)).date == stated
    gap = coming_test(records, None, Settings()).date - datetime.date(2025, 5, 1)
    assert 59 <= gap.days <= 61
    undated = build_records(records.results["trainee", "subject", "score"], None, records.subjects)
    assert coming_test(undated, None, Settings()).date is None


def test_no_results_is_an_error():
    results = pl.DataFrame({"trainee": "t", "subject": "A", "score": np.nan, "status": "absent"})
    with pytest.raises(InputError, match="no measured results"):
        coming_test(build_records(results), None, Settings())


def test_an_exemption_in_the_results_lasts_until_a_result_or_a_setting_ends_it():
    marks = {"fit": "mmm", "hurt": "mmx", "healed": "mxm", "cleared": "mmx", "away": "mma"}
    rows = [
        (trainee, subject, datetime.date(2025, 1 + 3 * n, 1), mark)
        for trainee, own in marks.items()
        for subject, statuses in {"A": own, "B": "mmm", "rained off": "mmx"}.items()
        for n, mark in enumerate(statuses)
    ]
    results = pl.DataFrame(rows, ["trainee", "subject", "date", "status"], orient="row")
    results = results.with_columns(
        pl.col("status").replace({"m": "measured", "x": "exempt", "a": "absent"}),
        score=pl.when(status="m").then(50.0),
    )
    subjects = results.select(pl.col("subject").unique(), better=pl.lit("higher"))
    plan = {"trainees": {"cleared": {"exempt": []}, "hurt": {"hours": 4}}}
    found = subjects_by_trainee(build_records(results, None, subjects), plan=plan)
    assert found.pop("hurt") == {"B", "rained off"}
    assert list(found.values()) == [{"A", "B", "rained off"}] * 4


def test_a_stated_date_whose_results_are_in_gives_way_to_the_test_after():
    records = records_of({"t": ["A", "A", "A"]})
    held = datetime.date(2025, 5, 1)
    test = coming_test(records, None, Settings(next_test=held))
    assert (test.date, test.passed_date) == (coming_test(records, None, Settings()).date, held)
    assert test.date > held
    assert coming_test(records, None, Settings(next_test=test.date)).passed_date is None


def test_a_subject_that_has_been_dropped_is_not_planned_but_a_seasonal_one_is():
    found = subjects_by_trainee(records_of({f"t{n}": ["AO", "AOS", "A", "A"] for n in range(12)}))
    assert "O" not in found["t0"]
    assert {"A", "S"} <= found["t0"]


def test_an_exemption_that_was_ended_returns_with_a_later_mark():
    records = records_of({"t": ["AB", "AB"], "u": ["AB", "AB"]})
    is_marked = (pl.col("trainee") == "t") & (pl.col("subject") == "A")
    status = pl.when(is_marked).then(pl.lit("exempt")).otherwise("status")
    records = replace(records, results=records.results.with_columns(status=status))
    for ended, want in (("2025-01-01", {"B"}), ("2025-03-01", {"A", "B"})):
        plan = {"trainees": {"t": {"exemption_ended": {"A": ended}}}}
        assert subjects_by_trainee(records, plan=plan)["t"] == want
