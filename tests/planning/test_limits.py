import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning.planted import planned

from drillwise.errors import InputError
from drillwise.simulation import simulate

RUN, PULL_UPS, SHOOTING, SPRINT = "3000 m run", "Pull-ups", "Rifle shooting", "100 m sprint"
SIT_UPS = "Sit-ups"
RECORDS = simulate(60, n_subjects=5, n_rounds=2, complete=True).records


def hours_of(plan, trainee):
    return dict(plan.hours.filter(trainee=trainee)["subject", "hours"].rows())


def halves(most):
    return st.integers(0, 2 * most).map(lambda n: n / 2)


@settings(max_examples=20)
@given(halves(12), halves(1), halves(4), st.integers(0, 60), st.integers(0, 90))
def test_a_plan_never_breaks_a_limit(hours, least, extra, capacity, shared):
    least = min(least, hours)
    _, plan = planned(
        RECORDS,
        hours=hours,
        subjects={RUN: {"least": least, "most": least + extra}, SPRINT: {"capacity": capacity}},
        facilities={"range": {"subjects": [SHOOTING, SPRINT], "capacity": shared}},
    )
    grid = plan.rows.pivot("subject", index="trainee", values="hours").drop("trainee")
    assert grid[RUN].is_between(least, least + extra).all()
    assert grid.drop(RUN).to_numpy().max() <= max(hours / 2, 0.5)
    assert grid[SPRINT].sum() <= capacity
    assert grid[SPRINT].sum() + grid[SHOOTING].sum() <= shared
    assert (grid.to_numpy() % 0.5 == 0).all()
    assert (grid.sum_horizontal() + plan.trainees["spare"] == hours).all()
    unlimited = plan.limits.rows.filter(pl.col("subject").is_in([PULL_UPS, SIT_UPS]))
    room = unlimited.group_by("trainee", maintain_order=True).agg(pl.sum("most"))["most"]
    assert (plan.trainees["hours"] >= room.clip(0, hours)).all()


def test_everyone_gets_all_their_hours_and_plans_differ():
    _, plan = planned(RECORDS)
    assert plan.trainees["hours"].to_list() == [6] * 60
    assert plan.rows.group_by("trainee").agg("hours")["hours"].n_unique() > 30


@pytest.mark.parametrize(
    ("n_subjects", "limits", "expected", "spare"),
    [
        (1, {}, [3], 3),
        (1, {"most_share": 1, "activities": {"running": {"most": 6}}}, [6], 0),
        (2, {"hours": 2.5}, [1, 1], 0.5),
        (2, {"hours": 0.5}, [0.5], 0),
        (3, {"hours": 0}, [], 0),
    ],
)
def test_few_subjects_and_odd_hours(n_subjects, limits, expected, spare):
    _, plan = planned(simulate(20, n_subjects, complete=True).records, **limits)
    assert list(hours_of(plan, "T0001").values()) == expected
    assert plan.trainees["spare"][0] == spare
    assert ("most_share" in plan.summary()[-1]) == (spare > 0)


def test_a_trainees_hours_beat_their_groups_which_beat_everyones():
    groups = [
        {"where": {"unit": "Company 01"}, "hours": 8},
        {"where": {"unit": "Company 01", "enrolment_year": 2026}, "hours": 10},
    ]
    _, plan = planned(RECORDS, groups=groups, trainees={"T0001": {"hours": 2}})
    for person in RECORDS.trainees.join(plan.trainees, on="trainee").iter_rows(named=True):
        own = 10 if person["enrolment_year"] == 2026 else 8
        expected = own if person["unit"] == "Company 01" else 6
        assert person["hours"] == (2 if person["trainee"] == "T0001" else expected)


def test_injuries_and_pinned_plans():
    favourite = next(iter(hours_of(planned(RECORDS)[1], "T0001")))
    people = {"T0001": {"injured": [favourite]}, "T0002": {"pinned": {RUN: 4.5}}}
    outlook, plan = planned(RECORDS, trainees=people)
    assert favourite not in hours_of(plan, "T0001")
    assert sum(hours_of(plan, "T0001").values()) == 6
    assert favourite in outlook.rows.filter(trainee="T0001")["subject"]
    assert hours_of(plan, "T0002") == {RUN: 4.5}
    assert plan.trainees.filter("pinned")["trainee"].to_list() == ["T0002"]


def test_whoever_capacity_leaves_short_is_listed():
    _, plan = planned(RECORDS, subjects={SPRINT: {"capacity": 10}})
    free = {trainee: plan.what_if.best_hours(trainee) for trainee in plan.trainees["trainee"]}
    wanted = {trainee: own.get(SPRINT, 0) for trainee, own in free.items()}
    short = {who for who, hours in wanted.items() if hours_of(plan, who).get(SPRINT, 0) < hours}
    assert set(plan.unserved.filter(subject=SPRINT)["trainee"]) == short != set()
    assert plan.capacities.rows() == [(SPRINT, 10, sum(wanted.values()), 10)]
    assert (plan.trainees["hours"] == 6).all()


def test_groups_follow_the_forecast_and_the_instructors():
    _, plan = planned(RECORDS, instructors=2, subjects={RUN: {"instructors": 4, "least": 0.5}})
    counts = dict(plan.groups.group_by("subject").len().rows())
    assert counts.pop(RUN) == 4
    assert max(counts.values()) == 2
    runners = plan.hours.filter(subject=RUN).sort("predicted", "group", descending=[True, False])
    assert runners["group"].to_list() == [1] * 15 + [2] * 15 + [3] * 15 + [4] * 15
    assert plan.groups["hours"].sum() == 360


@pytest.mark.parametrize(
    ("limits", "named"),
    [
        ({"subjects": {"3000m run": {}}}, "“3000m run”.*3000 m run"),
        ({"facilities": {"pool": {"subjects": ["Swim"], "capacity": 1}}}, "“Swim”"),
        ({"trainees": {"T9": {}}}, "“T9”"),
        ({"trainees": {"T0001": {"injured": ["Knee"]}}}, "“Knee”"),
        ({"groups": [{"where": {"unit": "Z"}, "hours": 1}]}, "unit = Z"),
        ({"groups": [{"where": {"platoon": 1}, "hours": 1}]}, "platoon = 1"),
        ({"subjects": {RUN: {"least": 2, "most": 1}}}, "at least 2 hours and at most 1"),
        ({"subjects": {RUN: {"least": 4}, SPRINT: {"least": 3}}}, "T0001 has 6.* 7: 3000 m run 4"),
        ({"subjects": {RUN: {"least": 1, "capacity": 59}}}, "3000 m run takes 59 .* need 60"),
        ({"trainees": {"T0002": {"pinned": {RUN: 6.5}}}}, "T0002 has 6 hours"),
        ({"activities": {"rowing": {"most": 2}}}, "“rowing” needs `subjects`"),
        (
            {"trainees": {"T0002": {"pinned": {RUN: 2}}}, "subjects": {RUN: {"most": 1}}},
            "T0002's pinned plan has 2 hours in 3000 m run",
        ),
    ],
)
def test_a_conflict_or_an_unknown_name_is_named(limits, named):
    with pytest.raises(InputError, match=named):
        planned(RECORDS, **limits)
