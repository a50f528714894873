import datetime

import polars as pl
import pytest
from planning.planted import planned, scored_by

from drillwise.planning.coaching import doses
from drillwise.planning.coaching.activities import built_in, coaching_of
from drillwise.planning.coaching.doses import Best, TrainingTerm
from drillwise.records import build_records
from drillwise.settings.planning import PlanningSettings
from drillwise.simulation import simulate

NAMES = {
    "running": [
        "Two-mile run",
        "2MR",
        "1000米跑",
        "800公尺跑走",
        "男子1000米",
        "3000m",
        "PACER",
        "Mile run/walk",
        "肺活量",
        "BMI",
    ],
    "sprints": ["50米跑", "100 m sprint", "run_50m", "50 m run", "一百公尺"],
    "sprint-drag-carry": ["Sprint-drag-carry", "SDC", "冲刺拖拽搬运"],
    "plank": ["Plank", "平板支撑", "棒式"],
    "push-ups": ["Hand-release push-up", "伏地挺身", "俯卧撑"],
    "pull-ups": ["Pull-ups", "引體向上"],
    "sit-ups": ["一分钟仰卧起坐", "仰臥起坐", "sit_up_1min"],
    "lifting": ["Deadlift", "MDL", "硬舉"],
    "jumps": ["立定跳遠", "Standing long jump"],
    "stretching": ["坐姿體前彎", "sit_and_reach"],
    "agility": ["Shuttle run", "10米×4往返跑"],
    "swimming": ["200 m swim", "200米游泳"],
    "marching": ["2.5-mile walk", "12-mile ruck"],
    "practice": ["Rifle shooting", "戰傷救護", "Foot drill"],
    "theory": ["Running theory"],
    None: ["Calculus", "Module 7", "Leadership", "Brunch", "Arrow"],
}


@pytest.mark.parametrize("activity", NAMES)
def test_subjects_find_their_activity_in_each_language(activity):
    found = coaching_of(NAMES[activity], PlanningSettings())
    assert dict(found["subject", "activity"].rows()) == dict.fromkeys(NAMES[activity], activity)


def test_nobody_planks_for_hours_and_everyone_fit_runs():
    records, standard = scored_by("us-aft-2025", 60)
    rows = planned(records, standard, trainees={"T0": {"injured": ["two_mile_run"]}})[1].rows
    assert rows.filter(subject="plank")["hours"].max() == 1
    running = rows.filter(subject="two_mile_run")["hours"]
    assert running[0] == 0 and running[1:].min() == 0.5


def test_vital_capacity_is_served_by_running_and_never_drilled():
    records, standard = scored_by("cn-2014-university", 20)
    plan = planned(records, standard)[1]
    assert plan.rows.filter(subject="vital_capacity")["hours"].sum() == 0

    def capacity(**hours):
        subjects = plan.what_if.outcome("T1", hours).subjects
        return subjects.filter(subject="vital_capacity")["predicted"].item()

    assert capacity(run_1000m=3) > capacity() == capacity(vital_capacity=3, pull_up=3)


@pytest.mark.parametrize("week", [None, {"sessions": {"mon": 120, "wed": 120, "fri": 120}}])
def test_subjects_of_one_activity_share_its_weekly_most(week):
    tables = simulate(20, 4, complete=True).tables
    renamed = pl.col("subject").replace({"100 m sprint": "5000 m run"})
    results, subjects = (tables[name].with_columns(renamed) for name in ("results", "subjects"))
    gains = {"3000 m run": {"gain": 1000}}
    rows = planned(build_records(results, None, subjects), week=week, subjects=gains)[1].rows
    assert (
        rows.filter(activity="running").group_by("trainee").agg(pl.sum("hours"))["hours"].max() == 3
    )


def test_users_change_an_activity_or_add_their_own():
    records = simulate(30, 5, complete=True).records
    own = {"subjects": ["Rifle shooting", "Pull-ups"], "kind": "strength", "most": 0.5}
    activities = {"sit-ups": {"most": 0}, "Range circuit": own}
    rows = planned(records, activities=activities, subjects={"100 m sprint": {"most": 4}})[1].rows
    most = dict(
        rows.group_by("trainee", "activity")
        .agg(pl.sum("hours"))
        .group_by("activity")
        .max()["activity", "hours"]
        .rows()
    )
    assert most["sit-ups"] == 0 and most["Range circuit"] == 0.5 and most["sprints"] > 3


@pytest.mark.parametrize(
    ("activity", "place", "best", "expected"),
    [
        ("running", 1, Best(960, "s", 3218), [119, 118, 116, 119]),  # an eighth, less 0 to 4 s
        ("running", 0, Best(960, "s", 3218), [600, 590, 576, 600]),  # by the mile
        ("running", 1, Best(270, "s", 1000), [116, 114, 112, 116]),  # slower than their race
        ("lifting", 0, Best(200, "lb", None), [130, 140, 150, 130]),
        ("lifting", 0, Best(90, "kg", None), [60, 62.5, 67.5, 60]),
        ("pull-ups", 0, Best(20, "reps", None), [10, 11, 12, 10]),
        ("plank", 0, Best(150, "s", None), [75, 90, 105, 90]),
        ("running", 1, Best(85, "points", 3000), [None] * 4),
        ("running", 1, Best(700, "s", None), [None] * 4),
        ("lifting", 0, Best(20, "reps", None), [None] * 4),
        ("pull-ups", 0, Best(None, "reps", None), [None] * 4),
    ],
)
def test_a_dose_comes_from_the_trainees_own_result(activity, place, best, expected):
    exercise = built_in()[activity].exercises[place]
    assert [doses.figure_of(activity, exercise, best, n, False) for n in range(4)] == expected


@pytest.mark.parametrize("minutes", [15, 30, 60])
def test_every_exercise_fits_its_block_builds_up_and_eases_off(minutes):
    for exercise in (it for activity in built_in().values() for it in activity.exercises):
        *building, last = (doses.sets_of(exercise, n, minutes, False) for n in range(4))
        assert building == sorted(building) and last <= building[0]
        assert building[-1] * exercise.each <= minutes
        assert doses.sets_of(exercise, 2, minutes, True) <= building[-1]


@pytest.mark.parametrize("n_days", [1, 9, 20, 45, 91, 94, 365])
def test_the_terms_stages_cover_each_week_up_to_the_test(n_days):
    last = datetime.date(2026, 3, 2)
    test = last + datetime.timedelta(days=n_days)
    term = TrainingTerm.before(test, last, None)
    weeks = [n for stage in term.stages for n in range(stage.first_week, stage.last_week + 1)]
    assert weeks == list(range(1, term.n_weeks + 1)) and term.n_weeks <= 16
    assert term.stages[-1].number == doses.TAPER and term.start.weekday() == 0
    assert 3 <= (test - term.mondays[-1]).days <= 9
    assert term.start > last or term.n_weeks == 1
