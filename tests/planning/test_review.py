from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from drillwise.planning.learning import review
from drillwise.planning.learning.review import review_training
from drillwise.simulation.remedial import remedial_term
from drillwise.standards import grade, pass_mark_standard

RECORDS, TRUE = remedial_term(500, 3, "weakest", 1, seed=0)


def reviewed(records):
    return review_training(records, pass_mark_standard(records.subjects))


def first_row(records):
    return reviewed(records).programme.row(0, named=True)


@pytest.mark.parametrize("effect", [0, 1])
def test_the_interval_covers_the_truth_and_a_rebound_is_no_effect(effect):
    terms = [remedial_term(400, 2, "weakest", effect, seed) for seed in range(10)]
    found = [(true, *reviewed(it).programme["extra", "low", "high"].row(0)) for it, true in terms]
    true, extra, low, high = np.array(found).T
    assert ((low <= true) & (true <= high)).sum() >= 9
    assert extra.mean() == pytest.approx(true.mean(), abs=3)
    assert (low > 0).sum() >= 8 if effect else (low > 0).sum() <= 1


def test_the_counts_agree_with_the_grades_and_with_each_other():
    programme, trained = reviewed(RECORDS).programme, RECORDS.training["trainee"].implode()
    totals = grade(RECORDS, pass_mark_standard(RECORDS.subjects)).totals
    passed = totals.filter(pl.col("trainee").is_in(trained), round="last")["passed"].sum()
    assert programme["trainees", "passed", "attended"].row(0) == (100, passed, 400)
    assert (programme["expected"] + programme["extra"] == programme["passed"]).all()
    assert programme.filter(by="unit")["trainees", "passed"].sum().row(0) == (100, passed)
    assert programme.filter(by="subject")["trainees"].sum() == 200


def test_whoever_did_not_improve_is_named():
    scores = {
        (t, s, r): x
        for t, s, r, x in RECORDS.results["trainee", "subject", "_round_order", "score"].rows()
    }
    lower = set(RECORDS.subjects.filter(better="lower")["subject"])
    expected = set()
    for trainee, subject in RECORDS.training["trainee", "subject"].rows():
        change = scores[trainee, subject, 2] - scores[trainee, subject, 1]
        if (-change if subject in lower else change) <= 0:
            expected.add((trainee, subject))
    assert set(reviewed(RECORDS).not_improved["trainee", "subject"].rows()) == expected != set()


def test_hours_that_everyone_has_are_not_extra():
    everyone = RECORDS.results.filter(round="last").select("trainee", "subject", "date", hours=0.25)
    log = pl.concat([RECORDS.training, everyone], how="diagonal")
    found = first_row(replace(RECORDS, training=log))
    assert found["trainees"] == 100 and found["extra"] == pytest.approx(
        first_row(RECORDS)["extra"], abs=1
    )


def test_a_log_kept_every_week_gives_the_same_answer():
    weekly = [
        RECORDS.training.with_columns(pl.col("date") - pl.duration(weeks=n)) for n in range(13)
    ]
    assert first_row(replace(RECORDS, training=pl.concat(weekly))) == first_row(RECORDS)


def test_hours_under_a_general_name_count_for_every_subject():
    records, _true = remedial_term(400, 3, "all", 1, seed=1)
    log = records.training.group_by("trainee", "date").agg(pl.sum("hours"), subject=pl.lit("PT"))
    assert first_row(replace(records, training=log)) == pytest.approx(first_row(records))


def test_attendance_is_set_against_the_plan():
    log = RECORDS.training.with_columns(planned=2.5)
    stayed_away = log.head(1).with_columns(trainee=pl.lit("T0500"), hours=0.0)
    found = first_row(replace(RECORDS, training=pl.concat([log, stayed_away])))
    assert (found["attended"], found["planned"]) == (400, 502.5)


def test_where_the_data_cannot_tell_it_says_so():
    last = RECORDS.results.filter(round="last")
    alike = last.select("trainee", "subject", "date", hours=1.0)
    few = RECORDS.results.filter(
        pl.col("trainee").is_in(RECORDS.training["trainee"].unique().sort()[:4].implode())
    )
    for caveat, changes in [
        (review.NO_LOG, {"training": RECORDS.training.clear()}),
        (
            review.NO_LOG,
            {"training": RECORDS.training.with_columns(pl.col("date") - pl.duration(days=91))},
        ),
        (review.NO_EARLIER_TEST, {"results": last}),
        (review.NO_COMPARISON, {"training": alike}),
        (review.NO_COMPARISON, {"results": few}),
    ]:
        found = reviewed(replace(RECORDS, **changes))
        assert (found.caveat, found.programme["extra"][0]) == (caveat, None)


def test_without_a_standard_only_gains_are_told():
    found = review_training(RECORDS, None)
    assert found.caveat == review.NO_STANDARD and found.programme["passed"].count() == 0
    assert found.programme["gain"].count() == 6
