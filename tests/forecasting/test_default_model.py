import datetime
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from forecasting import made_up
from polars.testing import assert_frame_equal

from drillwise.forecasting import shards
from drillwise.forecasting.model import fit
from drillwise.forecasting.options import Options
from drillwise.records import build_records
from drillwise.simulation import simulate

EVERYTHING = made_up.records(n_trainees=600, n_rounds=4)
PAST, FUTURE = made_up.last_round(EVERYTHING)
QUICK = Options(epochs=1, layers=1, width=8, embedding=2)


@pytest.fixture(scope="module")
def model():
    return fit(PAST)


def ask(model, records, trainee, subject, days_on=0):
    date = FUTURE["date"][0] + datetime.timedelta(days=days_on)
    query = pl.DataFrame({"trainee": trainee, "subject": subject, "date": date})
    return model.forecast(records, query).table.row(0, named=True)


def test_the_task_follows_from_the_data(model):
    assert model.task == "next"
    assert fit(made_up.records(n_trainees=20, n_rounds=1), QUICK).task == "fill"


def test_it_beats_the_last_result_with_honest_intervals(model):
    table = model.forecast(PAST, FUTURE).table
    last = made_up.last_round(PAST)[1]["score"]
    assert made_up.error(FUTURE, table["predicted"]) < 0.93 * made_up.error(FUTURE, last)
    assert 0.87 < made_up.coverage(FUTURE, table) < 0.93


def test_later_results_never_change_an_earlier_forecast(model):
    earlier = PAST.usable.filter(_round_order=1)
    changed = pl.when(pl.col("_round_order") >= 1).then(pl.col("score") / 2).otherwise("score")
    rewritten = replace(EVERYTHING, results=EVERYTHING.results.with_columns(changed))
    before, after = (model.forecast(records, earlier).table for records in (PAST, rewritten))
    assert_frame_equal(before, after, abs_tol=1e-3)


def test_a_new_result_counts_without_retraining(model):
    slower = pl.when(trainee="001", subject="run", _round_order=3).then(pl.col("score") + 60)
    results = EVERYTHING.results.with_columns(slower.otherwise("score"))
    before = ask(model, EVERYTHING, "001", "run", 90)
    after = ask(model, replace(EVERYTHING, results=results), "001", "run", 90)
    assert 10 < after["own_results"] - before["own_results"] < 50
    assert after["typical"] == before["typical"]


def test_a_new_subject_counts_without_retraining(model):
    tables = made_up.tables(n_trainees=60)
    rowing = tables["results"].filter(subject="run").with_columns(subject=pl.lit("row"))
    tables["results"] = pl.concat([tables["results"], rowing.with_columns(pl.col("score") / 10)])
    table = model.forecast(build_records(**tables), rowing.head(60).drop("date")).table
    assert np.corrcoef(table["predicted"], rowing["score"].tail(60))[0, 1] > 0.7
    assert abs(table["predicted"].mean() - 80) < 3


def test_a_new_trainee_is_forecast_from_attributes_with_a_wider_interval(model):
    roster = pl.DataFrame({"trainee": ["he", "she"], "sex": ["M", "F"]})
    records = replace(PAST, trainees=pl.concat([PAST.trainees, roster], how="diagonal"))
    he, she, known = (ask(model, records, who, "push-ups") for who in ("he", "she", "001"))
    assert he["predicted"] - she["predicted"] == pytest.approx(8, abs=2.5)
    assert he["no_history"] and not known["no_history"]
    assert he["own_results"] == he["related_subjects"] == 0
    assert he["high"] - he["low"] > 1.5 * (known["high"] - known["low"])


def test_intervals_widen_with_time(model):
    def width(days):
        later = FUTURE.with_columns(pl.col("date") + datetime.timedelta(days=days))
        table = model.forecast(PAST, later).table.filter(subject="run")
        return (table["high"] - table["low"]).median()

    assert width(-80) < width(0) < width(200) < width(1000)


def test_chances_are_calibrated_in_both_directions(model):
    marks = FUTURE.join(EVERYTHING.subjects, on="subject", maintain_order="left")
    higher, mark = (marks["better"] == "higher").to_numpy(), marks["pass_mark"].to_numpy()
    chance = model.forecast(PAST, FUTURE).distribution.chance_of_meeting(mark, higher)
    passed = np.where(higher, FUTURE["score"] >= mark, FUTURE["score"] <= mark)
    for rows in (higher & (chance < 0.5), ~higher & (chance < 0.5), chance >= 0.5):
        assert chance[rows].mean() == pytest.approx(passed[rows].mean(), abs=0.08)


def test_a_new_trainees_subjects_are_drawn_together(model):
    queries = pl.DataFrame({"trainee": "new", "subject": ["push-ups", "run"]})
    draws = model.forecast(PAST, queries).distribution.sample(4000)
    assert np.corrcoef(draws)[0, 1] == pytest.approx(-0.49 / 0.91, abs=0.1)


def test_shards_change_nothing(model, monkeypatch):
    whole = model.forecast(PAST, FUTURE).table
    monkeypatch.setattr(shards, "ROWS_A_SHARD", 1500)
    assert_frame_equal(model.forecast(PAST, FUTURE).table, whole, abs_tol=1e-3)


def test_a_sample_holds_whole_trainees():
    assert shards.sample(PAST, 0, 900).results["trainee"].unique_counts().to_list() == [9] * 100


@pytest.mark.parametrize(
    "change",
    [{"epochs": 2}, {"batch": 64}, {"layers": 2}, {"width": 4}, {"embedding": 3}, {"dropout": 0.5}],
)
def test_each_setting_has_an_effect(change):
    records = made_up.records(n_trainees=30)
    usual, changed = (fit(records, QUICK.model_copy(update=c)) for c in ({}, change))
    queries = records.usable
    assert not usual.forecast(records, queries).table.equals(
        changed.forecast(records, queries).table
    )


def test_awkward_columns_do_no_harm(model):
    tables = made_up.tables(n_trainees=600, n_rounds=4)
    row = pl.row_index()
    tables["results"] = tables["results"].with_columns(
        huge=1e9 + row % 7,
        constant=1,
        blank=pl.lit(None, pl.Float64),
        holes=pl.when(row % 5 > 0).then(row % 11),
        type=(row % 2).cast(pl.String),
        keys=row.cast(pl.String),
        time=row % 13,
    )
    past, future = made_up.last_round(build_records(**tables))
    awkward = fit(past)
    clean = made_up.error(FUTURE, model.forecast(PAST, FUTURE).table["predicted"])
    for queries in (future.with_columns(type=pl.lit("unseen")), future["trainee", "subject"]):
        predicted = awkward.forecast(past, queries).table["predicted"]
        assert made_up.error(future, predicted) < 1.03 * clean


def test_a_group_effect_in_a_pair_of_attributes_is_found():
    tables, random = made_up.tables(n_trainees=900, n_rounds=1), np.random.default_rng(0)
    number = pl.col("trainee").cast(pl.Int64)
    school, cohort = number % 9, number // 9 % 5
    tables["trainees"] = tables["trainees"].with_columns(school=school, cohort=2000 + cohort)
    effect = pl.lit(pl.Series(random.normal(0, 90, 45))).gather(school * 5 + cohort)
    raised = pl.col("score") + effect * (pl.col("subject") == "run")
    tables["results"] = tables["results"].with_columns(raised)
    past, new = made_up.split(build_records(**tables), number >= 720)
    runs = new.filter(subject="run")
    assert made_up.error(runs, fit(past, QUICK).forecast(past, runs).table["predicted"]) < 0.65


def test_a_level_that_rises_is_followed():
    tables = made_up.tables(n_rounds=5)
    rise = (pl.col("date") - made_up.FIRST_DAY).dt.total_days() / 9
    raised = pl.col("score") + rise * (pl.col("subject") == "push-ups")
    tables["results"] = tables["results"].with_columns(raised)
    past, future = made_up.last_round(build_records(**tables))
    future = future.filter(subject="push-ups")
    table = fit(past).forecast(past, future).table
    assert table["predicted"].mean() == pytest.approx(future["score"].mean(), abs=2)


@pytest.mark.parametrize(("n_trainees", "most_covered"), [(10, 0.995), (100, 0.98)])
def test_one_test_spread_over_days_forecasts_the_next(n_trainees, most_covered):
    misses, covered = [], []
    for seed in range(4):
        past, future = made_up.last_round(simulate(n_trainees, 5, 2, True, seed).records)
        table = fit(past, QUICK.model_copy(update={"epochs": None})).forecast(past, future).table
        last = future.join(past.usable, on=["trainee", "subject"], maintain_order="left")
        misses.append([made_up.error(future, v) for v in (table["predicted"], last["score_right"])])
        covered.append(made_up.coverage(future, table))
    forecast, same_as_last = np.mean(misses, axis=0)
    assert forecast < same_as_last and 0.87 < np.mean(covered) < most_covered


def test_tastes_are_learnt_among_many_sparse_subjects():
    random = np.random.default_rng(0)
    trainee, subject = np.nonzero(random.random((500, 120)) < 0.2)
    suited = np.vecdot(random.normal(size=(500, 2))[trainee], random.normal(size=(120, 2))[subject])
    score = 70 + 5 * suited + random.normal(0, 4, len(trainee))
    records = build_records(pl.DataFrame({"trainee": trainee, "subject": subject, "score": score}))
    past, held = made_up.split(records, pl.row_index() % 7 == 0)
    table = fit(past, QUICK).forecast(past, held).table
    assert ((table["predicted"] - held["score"]) ** 2).mean() ** 0.5 < 5.2 < 8 < score.std()


def test_a_go_or_no_go_forecast_is_its_chance():
    tables = made_up.tables()
    go = (pl.col("score") > 70).cast(pl.Float64)
    records = build_records(tables["results"].filter(subject="theory").with_columns(score=go))
    forecasts = fit(records, QUICK).forecast(records, records.usable)
    ones = np.ones(records.usable.height)
    chance = forecasts.distribution.chance_of_meeting(ones, ones > 0)
    np.testing.assert_allclose(chance, forecasts.table["predicted"], atol=0.011)


@pytest.mark.parametrize(
    ("comments", "language", "limits"),
    [
        ("signal", "en", (0, 0.97)),
        ("signal", "zh-Hans", (0, 0.97)),
        ("noise", "en", (0.999, 1.001)),
    ],
)
def test_comments_help_only_where_they_tell_something(comments, language, limits):
    academy = simulate(500, 4, complete=True, comments=comments, language=language)
    past, future = made_up.last_round(academy.records)
    silent = replace(past, results=past.results.with_columns(comment=pl.lit(None, pl.String)))
    with_them, without = (
        made_up.error(future, fit(records, QUICK).forecast(records, future).table["predicted"])
        for records in (past, silent)
    )
    assert limits[0] < with_them / without < limits[1]
