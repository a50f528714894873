"""Plans are compared with usual training under the same limits, and say where to start."""

import polars as pl
import pytest
from planning.planted import planned, scored_by

import drillwise
from drillwise.settings import Settings
from drillwise.simulation import simulate

RUN, PULL_UPS = "3000 m run", "Pull-ups"


@pytest.fixture(scope="module")
def logged():
    records = simulate(300, 6, complete=True, training="weakest", yearly_rise=-1).records
    return drillwise.plan(records)


def again(logged, **settings):
    return drillwise.plan(logged.inputs.records, model=logged.model, settings=Settings(**settings))


def failures(plan):
    return (1 - plan.trainees["p_pass", "p_pass_after"].to_numpy()).sum(axis=0)


def test_nobody_is_shown_as_worse_off_and_few_would_be(logged):
    people = logged.plan.trainees
    assert (people["p_pass_after"] >= people["p_pass"]).all()
    assert people["held_back"].mean() < 0.01


def test_the_usual_hours_of_someone_weak_in_everything_are_a_possible_week():
    records = simulate(400, results_each=20, training="weakest", declines=0.1, fall=3).records
    plan = planned(records)[1]
    usual = plan.rows.group_by("trainee").agg(pl.sum("usual_hours"))["usual_hours"]
    assert usual.to_list() == pytest.approx([6] * 400)
    assert plan.trainees["held_back"].mean() < 0.03


def test_usual_training_keeps_to_a_tight_capacity_too(logged):
    scarce = {name: {"capacity": 40} for name in logged.plan.effects["subject"]}
    plan = again(logged, plan={"subjects": scarce}).plan
    assert plan.rows.group_by("subject").agg(pl.sum("usual_hours"))[
        "usual_hours"
    ].max() == pytest.approx(40)
    usual, after = failures(plan)
    assert failures(logged.plan)[0] < usual and after < 0.95 * usual


def test_a_remedial_plan_leaves_everyone_else_as_they_were(logged):
    made = again(logged, remedial_places=25, plan={"remedial_only": True})
    people = made.plan.trainees.join(made.outlook.trainees["trainee", "rank"], on="trainee")
    listed, others = people.filter(pl.col("rank") <= 25), people.filter(pl.col("rank") > 25)
    assert set(listed["hours"]) == {6} and set(others["hours"]) == {0}
    assert others["p_pass_after"].equals(others["p_pass"])
    assert listed["p_pass_after"].sum() > 1.1 * listed["p_pass"].sum()


def test_a_pin_that_an_injury_overtakes_is_dropped_and_listed(logged):
    own = {"pinned": {RUN: 2, PULL_UPS: 1}, "injured": [RUN]}
    made = again(logged, plan={"trainees": {"T0002": own}})
    assert made.plan.hours.filter(trainee="T0002")["subject", "hours"].rows() == [(PULL_UPS, 1)]
    assert made.inputs.records.problems["value"].to_list() == ["T0002, 3000 m run"]


def test_under_a_total_the_advice_is_where_points_come_cheapest():
    records, standard = scored_by("cn-2014-university", 40)
    outlook, plan = planned(records, standard, subjects={"sit_and_reach": {"gain": 15}})
    people = plan.trainees
    assert people["points_short"].to_list() == pytest.approx(
        list(59.95 - outlook.trainees["total"])
    )
    assert (
        people.join(
            plan.hours, left_on=["trainee", "cheapest"], right_on=["trainee", "subject"]
        ).height
        == 40
    )
    assert (people["cheapest"] == "sit_and_reach").mean() > 0.6


def test_where_one_event_decides_the_test_points_are_not_the_advice():
    outlook, plan = planned(*scored_by("us-aft-2025", 40))
    assert plan.trainees.filter(outlook.trainees["p_pass"] < 0.9)["cheapest"].count() == 0
