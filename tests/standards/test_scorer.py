import datetime
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from standards.making import (
    EXAMPLE,
    SIXTIES,
    SOLDIER,
    STUDENT,
    one_trainee,
    outcome,
    records_of,
    results_of,
    standard_of,
)

from drillwise.forecasting.distribution import KNOTS, Distribution
from drillwise.jobs.standard import load_standard
from drillwise.planning.prospects import Prospects
from drillwise.standards import Scorer, grade, scorer
from drillwise.standards.ladders import Ladders
from drillwise.standards.standard import Event, ScoreTable, Threshold


@pytest.fixture(scope="module", params=["cn-2014-university", "us-aft-2025"])
def case(request):
    """Mixed trainees whose results, in shuffled order, lie about the pass lines."""
    rng = np.random.default_rng(0)
    centre = SIXTIES if "aft" in request.param else EXAMPLE
    centre = {
        name.replace("引体向上", "引体向上/仰卧起坐"): score for name, score in centre.items()
    }
    centre = {name.replace("1000米跑", "耐力跑"): score for name, score in centre.items()}
    roster = {
        f"trainee{n}": STUDENT
        | {
            "sex": "MF"[n % 2],
            "age": 18 + n % 40,
            "study_year": 1 + n % 4,
            "weight_kg": 50 + n % 45,
        }
        for n in range(200)
    }
    results = [
        row
        for name in roster
        for row in results_of(
            name, {s: round(x * rng.uniform(0.7, 1.4)) for s, x in centre.items()}
        )
    ]
    records = records_of([results[i] for i in rng.permutation(len(results))], roster)
    standard = load_standard(request.param)
    scores = records.results["score"].to_numpy()[:, None]
    return scorer(records, standard, records.results), scores, grade(records, standard)


def test_the_scorer_agrees_with_the_grades(case):
    coming, scores, grades = case
    total, passed = outcome(coming, np.hstack([scores * 0.9, scores]))
    assert list(coming.trainees) == grades.totals["trainee"].to_list()
    assert total[:, 1].tolist() == grades.totals["total"].to_list()
    assert passed[:, 1].tolist() == grades.totals["passed"].to_list()
    assert 0 < passed[:, 1].mean() < 1
    assert coming.complete.all()


def test_a_forecast_with_no_doubt_gives_the_grades_verdicts(case):
    coming, scores, grades = case
    rows = np.argsort(coming.owner, kind="stable")
    ones, sign = np.ones(len(rows)), np.where(coming.higher_is_better[rows], 1.0, -1.0)
    certain = Distribution(
        *(scores[rows, 0] + 0.01 * sign, 1e-4 * ones, *np.zeros((2, len(rows)), int)),
        *(-np.inf * ones, np.inf * ones, 0 * ones, np.zeros((len(rows), 1)), KNOTS[None]),
    )
    starts = np.searchsorted(coming.owner[rows], np.arange(len(coming.trainees) + 1))
    chances = Prospects(starts, certain, coming.take(rows), sign, ones, ones, True, 0).chances()
    assert np.allclose(chances.overall, grades.totals["passed"], atol=0.01)
    assert np.allclose(chances.total, grades.totals["total"], atol=0.051)


def test_a_pass_mark_is_the_last_result_that_earns_sixty(case):
    coming = case[0]
    worse = coming.pass_marks + np.where(coming.higher_is_better, -0.01, 0.01)
    steps = coming.ladders.steps(coming.ladder, np.column_stack([coming.pass_marks, worse]))
    points = coming.ladders.points[steps]
    assert (points[:, 0] >= 60).all()
    assert (points[:, 1] < 60).all()


def test_a_share_of_the_trainees_travels_without_ids(case):
    coming, scores, _ = case
    rows = np.flatnonzero(coming.owner % 7 == 0)
    sent = pickle.dumps(coming.take(rows))
    assert b"trainee1" not in sent
    share = Scorer.from_arrays(pickle.loads(sent).arrays())
    assert np.array_equal(outcome(share, scores[rows])[0], outcome(coming, scores)[0][::7])


def test_the_next_test_uses_the_age_on_its_own_day():
    records = one_trainee(SIXTIES, {"sex": "M", "birth_date": datetime.date(2005, 1, 1)})
    standard = load_standard("us-aft-2025")
    days = [datetime.date(2026, 12, 31), datetime.date(2027, 1, 1)]
    rows = [records.results.filter(subject="PLK").with_columns(date=day) for day in days]
    assert [scorer(records, standard, row).pass_marks[0] for row in rows] == [90, 85]


def test_events_that_are_left_out_are_made_up_by_the_others():
    records = one_trainee({"肺活量": 4300, "800米": 200, "chess": 1}, STUDENT)
    coming = scorer(records, load_standard("cn-2014-university"), records.results)
    assert coming.applies.tolist() == [True, False, False]
    assert (coming.judged[0], coming.complete[0]) == (True, False)
    assert outcome(coming, np.array([[4300.0], [200], [1]]))[0].item() == (80 + 100) / 2


def test_a_trainee_will_take_the_alternative_that_they_took_last():
    results = [
        *results_of("walker", {"2MR": 1000}, date=datetime.date(2026, 1, 1), round="winter"),
        *results_of("walker", {"walk": 1800}),
    ]
    records = records_of(results, {"walker": SOLDIER, "new": SOLDIER})
    rows = pl.DataFrame({"trainee": ["walker"] * 2 + ["new"] * 2, "subject": ["walk", "2MR"] * 2})
    coming = scorer(records, load_standard("us-aft-2025"), rows.with_columns(date=None))
    assert coming.applies.tolist() == [True, False, False, True]


def test_no_verdict_is_forecast_for_a_trainee_who_cannot_be_placed():
    standard = standard_of("subject,sex,better,must pass,60\nx,M,higher,yes,1\ny,,higher,yes,1")
    records = one_trainee({"x": 2, "y": 2})
    coming = scorer(records, standard, records.results)
    total, passed = outcome(coming, np.full((2, 1), 2.0))
    assert (coming.judged[0], np.isnan(total.item()), passed.item()) == (False, True, False)
    assert (
        outcome(scorer(records, standard, records.results.clear()), np.empty((0, 3)))[0].size == 0
    )


@given(
    st.lists(st.integers(-(10**7), 10**7), min_size=1, max_size=30, unique=True),
    st.sampled_from(["higher", "lower"]),
)
def test_a_ladder_matches_a_plain_loop_however_its_marks_are_spaced(thousandths, better):
    sign = 1 if better == "higher" else -1
    marks = sorted(thousandths, key=lambda mark: sign * mark)
    lines = tuple(Threshold.at(mark / 1000, better, rank + 1) for rank, mark in enumerate(marks))
    ladders = Ladders.build([ScoreTable(Event("x", better), lines)])
    scores = [mark + off for mark in marks for off in (-1, 0, 1)] + [-np.inf, np.inf]
    got = ladders.points[ladders.steps(np.zeros(1, int), np.array([scores]) * 0.001)]
    assert got[0].tolist() == [sum(sign * x >= sign * mark for mark in marks) for x in scores]
