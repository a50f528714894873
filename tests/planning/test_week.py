from collections import defaultdict
from dataclasses import replace

import polars as pl
import pytest
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st
from planning.planted import planned, scored_by

from drillwise.errors import InputError
from drillwise.settings.week import DAYS
from drillwise.simulation import simulate

RUN, PULL_UPS, SHOOTING, SPRINT = "3000 m run", "Pull-ups", "Rifle shooting", "100 m sprint"
SIT_UPS, OBSTACLES = "Sit-ups", "400 m obstacle course"
KINDS = {
    RUN: "endurance",
    OBSTACLES: "endurance",
    PULL_UPS: "strength",
    SPRINT: "speed",
    SIT_UPS: "core",
}
WEEK = {"sessions": {"mon": 90, "tue": 60, "wed": 60, "thu": 90, "fri": 60}, "groups": 4}


def in_units(records, n_units):
    unit = pl.format("Unit {}", pl.int_range(pl.len()) % n_units)
    return replace(records, trainees=records.trainees.with_columns(unit=unit))


RECORDS = in_units(simulate(30, n_subjects=6, n_rounds=2, complete=True).records, 2)


def check_sessions(blocks, week):
    """Every rule of a session, by plain loops. Returns each trainee's hours by subject."""
    menus, groups, hours = defaultdict(dict), defaultdict(set), defaultdict(dict)
    hard_days = defaultdict(set)
    for block in blocks.iter_rows(named=True):
        trainee, day, subject = block["trainee"], block["day"], block["subject"]
        assert 1 <= block["group"] <= week["groups"]
        assert 15 <= block["minutes"] <= {SIT_UPS: 45, SHOOTING: 120}.get(subject, 60)
        groups[trainee, day].add(block["group"])
        menus[block["unit"], day, block["group"]].setdefault(trainee, {})[subject] = block[
            "minutes"
        ]
        hours[trainee][subject] = hours[trainee].get(subject, 0) + block["minutes"] / 60
        if subject in KINDS and not block["light"]:
            hard_days[trainee, KINDS[subject]].add(DAYS.index(day))
    assert all(len(own) == 1 for own in groups.values())
    for (_unit, day, _group), members in menus.items():
        menu = {subject: n for own in members.values() for subject, n in own.items()}
        assert len(menu) <= 3 and sum(menu.values()) <= week["sessions"][day]
        # Only in a single group does anyone sit a block out.
        assert all(own.items() <= menu.items() for own in members.values())
        assert week["groups"] == 1 or all(own == menu for own in members.values())
    assert not any((day + 1) % 7 in days for days in hard_days.values() for day in days)
    return hours


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    st.dictionaries(st.sampled_from(DAYS), st.sampled_from([30, 45, 50, 60, 90, 120]), min_size=1),
    st.integers(1, 4),
    st.sampled_from([0, 0.5, 1]),
    st.integers(0, 30),
    st.integers(0, 40),
    st.sampled_from([{}, {RUN: 1}, {SHOOTING: 0.5, PULL_UPS: 0.5}]),
)
def test_no_timetable_breaks_a_limit_or_a_recovery_rule(sessions, groups, least, own, shared, pin):
    week = {"sessions": sessions, "groups": groups}
    limits = {
        "subjects": {OBSTACLES: {"least": least}, SPRINT: {"capacity": own, "instructors": 1}},
        "facilities": {"range": {"subjects": [SHOOTING, SPRINT], "capacity": shared}},
        "trainees": {
            "T0001": {"injured": [RUN, PULL_UPS]},
            "T0002": {"hours": 1},
            "T0003": {"pinned": pin | {OBSTACLES: least}},
        },
    }
    try:
        plan = planned(RECORDS, week=week, **limits)[1]
    except InputError:
        reject()
    blocks = plan.timetable.blocks
    hours = check_sessions(blocks, week)
    total = {name: sum(it.get(name, 0) for it in hours.values()) for name in (SPRINT, SHOOTING)}
    assert total[SPRINT] <= own + 1e-9 and sum(total.values()) <= shared + 1e-9
    at_once = blocks.filter(subject=SPRINT).group_by("unit", "day").agg(pl.n_unique("group"))
    assert (at_once["group"] == 1).all()
    assert not {RUN, PULL_UPS} & hours["T0001"].keys()
    assert sum(hours["T0002"].values()) <= 1 + 1e-9
    pinned = {name: n for name, n in (pin | {OBSTACLES: least}).items() if n}
    assert hours["T0003"] == pytest.approx(pinned)
    for trainee, subject, planned_hours in plan.rows["trainee", "subject", "hours"].iter_rows():
        assert planned_hours == pytest.approx(hours[trainee].get(subject, 0))
        assert planned_hours <= {SIT_UPS: 2, SHOOTING: 6}.get(subject, 3)
        assert subject != OBSTACLES or planned_hours >= least - 1e-9


def test_an_ordinary_week_is_full_and_its_groups_are_steady_and_workable():
    records = in_units(simulate(120, n_subjects=6, complete=True).records, 1)
    plan = planned(records, week=WEEK, trainees={"T0001": {"injured": [RUN]}})[1]
    hours = check_sessions(plan.timetable.blocks, WEEK)
    assert all(own.get(RUN, 0) >= 0.5 for who, own in hours.items() if who != "T0001")
    members = plan.timetable.blocks.unique(["trainee", "day"])
    assert members.height == 5 * 120 and plan.trainees["hours"].mean() > 5.95
    assert members.group_by("day", "group").len()["len"].max() <= 45
    assert members.group_by("trainee").agg(pl.n_unique("group"))["group"].mean() < 2.2


def test_the_gain_of_another_instructor_is_that_of_another_group():
    records = in_units(simulate(80, n_subjects=6, complete=True, yearly_rise=-1.5).records, 1)
    one, two = (planned(records, week=WEEK | {"groups": n}, assumed_gain=0.3)[1] for n in (1, 2))
    gained = (two.trainees["p_pass_after"] - one.trainees["p_pass_after"]).sum()
    assert one.timetable.another_instructor == pytest.approx(gained, rel=0.4) and gained > 1
    assert any("more instructor" in line for line in one.summary())


def test_a_mixed_class_with_one_teacher_runs_together():
    records, standard = scored_by("cn-2014-university", 20)
    week = {"sessions": {"tue": 45, "thu": 90}, "groups": 1}
    blocks = planned(records, standard, week=week)[1].timetable.blocks
    runs = blocks.filter(pl.col("subject").is_in(["run_800m", "run_1000m"]))
    assert runs["trainee"].n_unique() == 20
    assert runs.select("day", "minutes").n_unique() == runs["day"].n_unique()
    assert set(blocks.join(records.trainees, "trainee").filter(subject="pull_up")["sex"]) <= {"M"}


def test_pins_that_only_an_exact_week_meets_are_met():
    pins = {
        "T0001": {RUN: 3, SHOOTING: 2.5, SIT_UPS: 0.5},
        "T0003": {PULL_UPS: 2.5, SPRINT: 2.5, RUN: 1},
    }
    week = {"sessions": {"mon": 70, "tue": 50, "wed": 70, "thu": 100, "fri": 70}, "groups": 3}
    plan = planned(RECORDS, week=week, trainees={who: {"pinned": it} for who, it in pins.items()})[
        1
    ]
    hours = check_sessions(plan.timetable.blocks, week)
    assert all(hours[who] == pytest.approx(own) for who, own in pins.items())
    assert (plan.trainees["hours"] > 4).all()


@pytest.mark.parametrize(
    ("sessions", "limits", "named"),
    [
        ({"mon": 60}, {"subjects": {RUN: {"least": 2}}}, "T0001 has 1 hours.*3000 m run 2"),
        ({"mon": 120}, {"subjects": {SIT_UPS: {"least": 1}}}, r"\+14 \(Sit-ups 1 h .* 45 min"),
        (
            {"mon": 60},
            {
                "trainees": {
                    f"T000{n}": {"pinned": {s: 1}}
                    for n, s in [(1, RUN), (3, SPRINT), (5, SHOOTING), (2, RUN)]
                }
            },
            "Unit 0: with groups = 2.*(T000[135].*){3}",
        ),
    ],
)
def test_a_week_that_cannot_be_met_names_the_conflict(sessions, limits, named):
    with pytest.raises(InputError, match=named):
        planned(RECORDS, week={"sessions": sessions, "groups": 2}, **limits)


def test_a_week_sets_the_hours_unless_the_settings_give_fewer():
    week = {"sessions": dict.fromkeys(DAYS[:5], 90), "groups": 2}
    assert planned(RECORDS, week=week)[1].trainees["hours"].median() == 7.5
    assert planned(RECORDS, week=week, hours=3)[1].trainees["hours"].max() == 3
    assert planned(RECORDS, week=week, hours=0)[1].timetable.blocks.is_empty()


def test_a_remedial_week_has_only_those_on_the_risk_list():
    outlook, plan = planned(RECORDS, week=WEEK, places=7, remedial_only=True)
    listed = outlook.trainees.filter(pl.col("rank") <= 7)
    assert set(plan.timetable.blocks["trainee"]) == set(listed["trainee"])


def test_squads_train_together_at_the_level_that_the_week_names():
    path = pl.concat_list(pl.lit("A Company"), "unit")
    records = replace(RECORDS, trainees=RECORDS.trainees.with_columns(_units=path))
    for level, units in [(1, {"A Company"}), (3, {"Unit 0", "Unit 1"})]:
        week = {"sessions": {"mon": 60}, "groups": 2, "level": level}
        assert set(planned(records, week=week)[1].timetable.blocks["unit"]) == units
