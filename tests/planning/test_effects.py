from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from planning.planted import planned

from drillwise.simulation import simulate


def effects_in(academy, **plan):
    return planned(academy.records, hours=0, **plan)[1].effects


def true_gains(academy):
    return pl.Series(academy.truth.trainability) * academy.truth.syllabus.table["sd"]


@pytest.mark.parametrize("training", ["random", "weakest"])
def test_planted_effects_are_recovered(training):
    academy = simulate(700, complete=True, training=training, yearly_rise=1)
    effects, truth = effects_in(academy), true_gains(academy)
    assert (effects["gain_is"] == "estimated").all()
    assert ((effects["low"] < truth) & (truth < effects["high"])).sum() >= 12
    assert (effects["gain"] / truth).median() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("complete", [True, False])
def test_a_rebound_of_the_weakest_is_not_taken_for_an_effect(complete):
    scores = []
    for seed in range(3):
        academy = simulate(
            700, complete=complete, results_each=20, seed=seed, training="weakest", trainability=0
        )
        effects = effects_in(academy)
        scores += list(effects["estimate"] / (effects["high"] - effects["estimate"]) * 1.96)
    assert (np.abs(scores) > 1.96).sum() <= 5
    assert abs(np.mean(scores)) < 0.4


def test_a_log_dated_a_little_off_or_kept_monthly_gives_the_same_estimates():
    records = simulate(200, complete=True, training="random").records
    expected = planned(records, hours=0)[1].effects["estimate"].to_numpy()

    def moved(days):
        return records.training.with_columns(pl.col("date") + pl.duration(days=days))

    for log in (moved(9), moved(-20), pl.concat([moved(0), moved(-30), moved(-60)])):
        found = planned(replace(records, training=log), hours=0)[1].effects["estimate"]
        assert found.to_numpy() == pytest.approx(expected)


def test_without_a_log_gains_are_assumed_and_say_so():
    records = simulate(100, complete=True).records
    _, plan = planned(records, subjects={"3000 m run": {"gain": 7}})
    doubled = planned(records, assumed_gain=0.3)[1].effects["gain"]
    assert set(plan.hours["gain_is"]) == {"assumed"}
    assert "assumed" in plan.caveat and plan.caveat in plan.summary()
    assert plan.effects["gain"][0] == 7
    assert doubled[1:].to_numpy() == pytest.approx(2 * plan.effects["gain"][1:].to_numpy())


def test_a_subject_that_the_log_cannot_tell_about_is_assumed():
    records = simulate(200, complete=True, training="random").records
    log = records.training.filter(pl.col("subject") != "Pull-ups")
    _, plan = planned(replace(records, training=log))
    assert plan.effects.filter(gain_is="assumed")["subject"].to_list() == ["Pull-ups"]
    assert "1 of 15" in plan.caveat


def test_an_even_split_is_what_the_forecast_already_holds():
    outlook, plan = planned(simulate(30, n_subjects=4, complete=True).records)
    even = plan.what_if.outcome("T0001", dict.fromkeys(outlook.rows["subject"], 1.5))
    assert even.p_pass == pytest.approx(outlook.trainees["p_pass"][0])
    assert even.subjects["predicted"].to_list() == pytest.approx(outlook.rows["predicted"][:4])
