import itertools
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from planning.planted import normal_forecasts, planned, scored_by
from scipy.optimize import Bounds, LinearConstraint, milp

from drillwise.planning import WhatIf, prospects
from drillwise.planning.hours import capacity
from drillwise.planning.hours.objective import Objective
from drillwise.records import build_records
from drillwise.simulation import simulate

CASES = ["no standard", "pass marks", "us-aft-2025-combat", "cn-2014-university"]


def case(name, n_trainees):
    if name not in CASES[:2]:
        return scored_by(name, n_trainees)
    tables = simulate(n_trainees, 4, complete=True, yearly_rise=-3).tables
    subjects = tables["subjects"].drop(["pass_mark"] if name == "no standard" else [])
    return build_records(tables["results"], tables["trainees"], subjects), None


def every_plan(n_subjects, budget=6, most=3):
    plans = itertools.product(range(most + 1), repeat=n_subjects)
    return np.array([plan for plan in plans if sum(plan) == budget])


def drawn_chances(problem, plans):
    """One trainee's chance under each plan, by counting joint draws that pass the standard."""
    draws, scorer = problem.prospects.distribution.sample(6000, 9), problem.prospects.scorer
    chances = []
    for plan in plans:
        points, allowed = scorer.parts(draws + problem.change(plan / 2)[:, None])
        reaches = scorer.fixed + points.sum(axis=0) >= scorer.pass_total
        chances.append((reaches & allowed.all(axis=0) & scorer.fixed_ok).mean())
    return np.array(chances)


def leads(*by_trainee, **plan):
    """A plan for trainees whose forecasts lead the marks by these many forecast errors."""
    rows = [(f"T{n}", "ABCD"[s], x) for n, own in enumerate(by_trainee) for s, x in enumerate(own)]
    results = pl.DataFrame(rows, ["trainee", "subject", "score"], orient="row")
    subjects = pl.DataFrame({"subject": results["subject"].unique().sort(), "better": "higher"})
    records = build_records(
        results.with_columns(score=100), None, subjects.with_columns(pass_mark=100)
    )
    gains = {name: {"gain": 0.4} | plan.pop(name, {}) for name in subjects["subject"]}

    def forecast(_, queries):
        return normal_forecasts(queries, 100 + results["score"], 1)

    return planned(records, forecast=forecast, subjects=gains, **plan)


@pytest.mark.parametrize("name", CASES)
def test_small_plans_match_exhaustive_search(name):
    _, plan = planned(*case(name, 60), hours=3, assumed_gain=0.3)
    least, most = (it.reshape(60, -1) for it in (plan.limits.least, plan.limits.most))
    objective, found = (
        Objective.of(plan.what_if.problem),
        plan.what_if.steps.astype(int).reshape(60, -1),
    )
    for trainee, steps in enumerate(found):
        plans = np.vstack([steps, every_plan(len(steps))])
        plans = plans[((plans >= least[trainee]) & (plans <= most[trainee])).all(axis=1)]
        who = np.full(len(plans), trainee)
        values = objective.value(who, objective.at(who, plans).sum(axis=1, keepdims=True))
        assert values[0] == pytest.approx(values.max(), abs=1e-9)


@pytest.mark.parametrize("name", CASES[1:])
def test_plans_and_their_chances_hold_under_joint_draws(name):
    _, plan = planned(*case(name, 60), hours=2, assumed_gain=0.4)
    after, found = plan.trainees["p_pass_after"], plan.what_if.steps.astype(int).reshape(60, -1)
    for trainee in (after - 0.5).abs().arg_sort()[:3]:
        plans = np.vstack([found[trainee], every_plan(found.shape[1], 4, 2)])
        own = plan.what_if.problem.take(np.array([trainee]))
        chances = drawn_chances(
            own, plans[((plans >= own.least) & (plans <= own.most)).all(axis=1)]
        )
        assert chances[0] > chances.max() - 0.02 > chances.min()
        assert after[trainee] == pytest.approx(chances[0], abs=0.04)


@pytest.mark.parametrize(
    ("people", "slack"),
    [
        *((people, 1e-9) for people in np.random.default_rng(0).normal(0.8, 1.2, (4, 4, 3))),
        # The programme values each step with the trainee's other hours held fixed.
        ([(0.1, 1, 2), (-0.5, 0.4, 0.9), (0.6, 0.5, 2), (1.5, 3, 3)], 0.007),
    ],
)
def test_shared_capacity_matches_exhaustive_search(people, slack):
    _, plan = leads(*people, hours=2, A={"capacity": 2})
    objective, plans = Objective.of(plan.what_if.problem), every_plan(3, 4, 2)

    def value(steps):
        who = np.arange(4)
        return objective.value(who, objective.at(who, steps).sum(axis=1, keepdims=True)).sum()

    together = map(np.array, itertools.product(plans, repeat=4))
    best = max(value(steps) for steps in together if steps[:, 0].sum() <= 4)
    assert value(plan.what_if.steps.astype(int).reshape(4, 3)) == pytest.approx(best, abs=slack)


def test_overlapping_facilities_get_the_optimum_of_the_whole_programme(monkeypatch):
    solved, gaps = capacity._solved, []

    def beside_a_plain_solve(programme):
        taken, within = solved(programme), LinearConstraint(programme.uses, ub=programme.room)
        plain = milp(-programme.value, constraints=within, integrality=1, bounds=Bounds(0, 1))
        gaps.append(1 + programme.value @ taken / plain.fun)
        assert (programme.uses @ taken <= programme.room).all()
        return taken

    monkeypatch.setattr(capacity, "_solved", beside_a_plain_solve)
    monkeypatch.setattr(capacity, "SAMPLE", 5)
    shared = {pair: {"subjects": list(pair), "capacity": 20.5} for pair in ("AB", "BC", "AC")}
    leads(*np.random.default_rng(0).normal(1, 1, (40, 4)), facilities=shared)
    assert gaps == pytest.approx([0], abs=2e-4)


def test_someone_far_below_a_line_comes_before_the_safe():
    _, plan = leads((-8, 1, 1, 1), (3.5, 4, 4, 4), (3.4, 4, 4, 4), A={"capacity": 3})
    assert plan.hours.filter(subject="A")["trainee", "hours"].rows() == [("T0", 3)]
    assert set(plan.unserved["trainee"]) == {"T1", "T2"}
    assert not plan.unserved["at_risk"].any()


def test_the_safe_train_for_points():
    _, plan = planned(*scored_by("cn-2014-university", 300))
    safe = plan.trainees.filter(pl.col("p_pass") > 0.999)
    assert safe.height > 5
    assert (safe["total_after"] > safe["total"]).mean() > 0.9


def test_a_standard_says_who_takes_what():
    records, standard = scored_by("cn-2014-university", 10)
    rows = planned(records, standard)[0].rows.join(records.trainees, on="trainee")
    assert set(rows.filter(subject="pull_up")["sex"]) == {"M"}
    assert set(rows.filter(subject="run_800m")["sex"]) == {"F"}


def test_someone_the_standard_cannot_judge_still_gets_a_plan():
    records, standard = scored_by("us-aft-2025", 10)
    roster = records.trainees.with_columns(pl.when(pl.col("trainee") != "T3").then("age"))
    outlook, plan = planned(replace(records, trainees=roster), standard)
    assert plan.trainees.filter(trainee="T3")["hours", "p_pass"].row(0) == (6, None)
    assert outlook.risk_list()["trainee"][-1] == "T3"
    assert "cannot judge 1 " in plan.summary()[-1]


def test_without_a_standard_weakness_is_judged_among_the_same_sex():
    rng = np.random.default_rng(0)
    roster = pl.DataFrame({"trainee": map(str, range(200)), "sex": ["F", "M"] * 100})
    results = roster.join(pl.DataFrame({"subject": list("ABCD")}), how="cross")
    behind = 40 * ((pl.col("sex") == "F") & (pl.col("subject") == "A"))
    results = results.with_columns(score=pl.Series(rng.normal(100, 10, 800)) - behind).drop("sex")
    subjects = pl.DataFrame({"subject": list("ABCD"), "better": "higher"})
    outlook, plan = planned(build_records(results, roster, subjects))
    women = plan.rows.join(roster, on="trainee").filter(sex="F")
    assert women.filter(subject="A")["hours"].mean() == pytest.approx(1.5, abs=0.3)
    assert pl.select(pl.corr(outlook.rows["standing"], plan.rows["hours"])).item() < -0.7
    assert outlook.risk_list()["standing"].is_sorted()


def test_the_risk_list_names_the_subject_and_the_distance():
    outlook, _ = leads((3, 2, 3), (2, 1, -1), (0, 3, 3), (-6, 5, 5), (-3, -3, -3))
    listed = outlook.risk_list(4)
    assert listed["trainee"].to_list() == ["T4", "T3", "T1", "T2"]
    assert listed["subject", "margin"][2:].rows() == [("C", -1), ("A", 0)]
    assert listed["subject_p_pass"][3] == pytest.approx(0.5)


@pytest.mark.parametrize("name", CASES[1::2])
def test_shards_do_not_change_the_answer(name, monkeypatch):
    records, standard = case(name, 30)
    scarce = {records.subjects["subject"][0]: {"capacity": 8}}
    whole = planned(records, standard, subjects=scarce)[1]
    monkeypatch.setattr(prospects, "SHARD_CELLS", 3000)
    sharded = planned(records, standard, subjects=scarce)[1]
    assert sharded.rows.equals(whole.rows)
    assert sharded.trainees["p_pass_after"].to_list() == pytest.approx(
        whole.trainees["p_pass_after"].to_list()
    )


@pytest.mark.parametrize("name", CASES)
def test_a_saved_what_if_agrees_with_the_plan(name, tmp_path):
    _, plan = planned(*case(name, 20))
    plan.what_if.save(tmp_path / "state")
    what_if = WhatIf.load(tmp_path / "state")
    person = plan.trainees.sort("p_pass").row(2, named=True)
    trainee = person["trainee"]
    hours = dict(plan.hours.filter(trainee=trainee)["subject", "hours"].rows())
    as_planned, idle = what_if.outcome(trainee), what_if.outcome(trainee, {})
    assert (as_planned.p_pass, as_planned.total) == pytest.approx(
        (person["p_pass_after"], person["total_after"])
    )
    assert what_if.outcome(trainee, hours).subjects.equals(as_planned.subjects)
    assert name == "no standard" or idle.p_pass < as_planned.p_pass
    assert what_if.best_hours(trainee) == hours
    hurt = next(iter(hours))
    assert hurt not in what_if.best_hours(trainee, [hurt])
