"""Forecasts of a wholly unseen test, against planted truth."""

import datetime

import numpy as np
import polars as pl
import pytest
from forecasting import made_up
from polars.testing import assert_frame_equal
from scipy.special import ndtr

import drillwise
from drillwise.evaluation.findings import track_record
from drillwise.forecasting.ability.mean.levels import Levels
from drillwise.forecasting.model import fit
from drillwise.forecasting.options import Options
from drillwise.forecasting.second_stage import correction
from drillwise.forecasting.timeline import next_test_date
from drillwise.jobs.inputs import load
from drillwise.jobs.standard import with_standard
from drillwise.planning import coming_test, look_ahead
from drillwise.records import build_records
from drillwise.settings import Settings

GAP = datetime.timedelta(days=91)
NOISE = 0.4


def abilities(n_trainees, n_subjects=4, seed=0):
    """With NOISE, results have a variance of 1."""
    random = np.random.default_rng(seed)
    own = random.normal(size=(n_trainees, n_subjects))
    return (1 - NOISE**2) ** 0.5 * (0.8 * random.normal(size=(n_trainees, 1)) + 0.6 * own)


def taken(ability, n_tests, seed=1):
    """(n_tests, n_trainees, n_subjects)"""
    return ability + np.random.default_rng(seed).normal(0, NOISE, (n_tests, *ability.shape))


def academy(levels, pass_mark=37.0, maximum=None, names="ABCD", **columns):
    """Scores are 50 + 10 * level. `columns` are attributes of the results."""
    test, trainee, subject = np.indices(levels.shape).reshape(3, -1)
    subjects = pl.DataFrame({"subject": [*names[: levels.shape[2]]]})
    results = pl.DataFrame(
        {
            "trainee": [f"{number:03}" for number in trainee],
            "subject": subjects["subject"][subject],
            "date": [made_up.FIRST_DAY + GAP * int(number) for number in test],
            "score": (50 + 10 * levels).clip(None, maximum).ravel(),
            **{name: np.broadcast_to(it, levels.shape).ravel() for name, it in columns.items()},
        }
    )
    people = results.select("trainee").unique(maintain_order=True)
    return build_records(
        results,
        trainees=people.with_columns(unit=(pl.row_index() % 3).cast(pl.String)),
        subjects=subjects.with_columns(
            better=pl.lit("higher"), pass_mark=pass_mark, maximum=pl.lit(maximum, pl.Float64)
        ),
    )


def outlook_of(records, model=None, settings=None, seed=0):
    standard = with_standard(load(records), None)[1]
    test = coming_test(records, standard, settings or Settings())
    model = model or fit(records, Options(conditions=False))
    return look_ahead(records, test, model.forecast(records, test.queries), seed)


def mean_level(outlook):
    return (outlook.rows["predicted"].mean() - 50) / 10


@pytest.mark.parametrize("task", ["fill", "next"])
@pytest.mark.parametrize("n_subjects", [1, 4])
def test_after_one_test_the_cohort_is_no_more_spread_out(task, n_subjects):
    first = taken(abilities(600, n_subjects), 1)
    records = academy(first)
    outlook = outlook_of(records, fit(records, Options(task=task)))
    draws = outlook.prospects.distribution.sample(200)[::n_subjects]
    assert 0.9 < draws.std(axis=0).mean() / (10 * first[0, :, 0].std()) <= 1.01
    failed = (first[0] < -1.3).any(axis=1).sum()
    assert 0.75 * failed < outlook.summary["expected_failures"].item() < 1.02 * failed
    assert "only one test" in outlook.assumptions[0]


def test_a_few_make_ups_are_not_a_second_test():
    tables = academy(taken(abilities(200), 1))
    first = tables.results["trainee", "subject", "date", "score"]
    again = first.filter(pl.col("score") < 37).with_columns(
        pl.col("score") + 8, pl.col("date") + datetime.timedelta(days=30)
    )
    records = build_records(pl.concat([first, again]), subjects=tables.subjects)
    assert "only one test" in outlook_of(records).assumptions[0]


@pytest.mark.parametrize(
    ("levels", "least", "most"),
    [([-1.2, -0.5, -0.1, 0], -0.05, 0.17), ([-1.2, -0.9, -0.6, -0.3, 0], 0.22, 0.36)],
    ids=["early gains stop", "steady ones go on"],
)
def test_the_level_follows_its_kind_of_trend(levels, least, most):
    results = taken(abilities(120), len(levels)) + np.reshape(levels, (-1, 1, 1))
    outlook = outlook_of(academy(results))
    assert least < mean_level(outlook) - results[-1].mean() < most
    assert "a rise" in outlook.assumptions[0]


def test_a_season_comes_round_again():
    times, levels = 182.6 * np.arange(6), np.array([[0, 0.4] * 3]).T
    level, _ = Levels.fit(times, levels, np.full(6, 1e-3), np.ones(1)).at(times[-1:] + 182.6, [0])
    assert level == pytest.approx(0, abs=0.08)


def test_the_range_of_a_level_holds_over_nine_in_ten():
    random, times, held = np.random.default_rng(0), 91.0 * np.arange(5), []
    for luck in np.linspace(0.05, 0.25, 200):
        levels = random.normal(0, luck, (5, 1))
        fitted = Levels.fit(times[:4], levels[:4], np.full(4, 1e-3), np.ones(1))
        mean, variances = fitted.at(times[4:], [0])
        held.append(abs(levels[4] - mean) < 1.645 * variances.sum() ** 0.5)
    assert 0.9 <= np.mean(held) <= 0.98  # It also allows for what no round has shown.


def test_shared_luck_widens_the_count_as_it_would_the_truth():
    ability, luck = abilities(150, 3), np.array([0.25, -0.3, 0.2, -0.2, 0.05])
    calm, lucky = (
        outlook_of(academy(taken(ability, 5) + size * luck[:, None, None])) for size in (0, 1)
    )
    days = np.random.default_rng(2).normal(0, luck.std(ddof=1), (500, 1, 1))
    truth = np.quantile(
        (taken(ability, 500, 3) + days < -1.3).any(axis=2).sum(axis=1), [0.05, 0.95]
    )
    width = pl.col("high") - pl.col("low")
    assert 0.8 < lucky.summary.select(width).item() / np.ptp(truth) < 1.6
    assert calm.summary.select(width).item() < 0.5 * np.ptp(truth)
    assert lucky.units["expected_failures"].sum() == pytest.approx(lucky.summary[0, 1])
    assert lucky.units.select(pl.col("expected_failures").is_between("low", "high").all()).item()


@pytest.mark.parametrize(
    ("earlier", "least", "most"), [("none", 0.35, 0.6), ("lasted", 0, 0.2), ("passed", 0.75, 0.97)]
)
def test_a_fall_is_weighed_by_earlier_falls(earlier, least, most):
    ability = abilities(150)
    ability[:3] = 1.0
    results = taken(ability, 4)
    results[3, :3] -= 3.5
    results[{"none": slice(0), "lasted": slice(2, 4), "passed": slice(2, 3)}[earlier], 3:17] -= 3.5
    outlook = outlook_of(academy(results))
    fallen = outlook.trainees.head(3)
    assert fallen["p_pass"].is_between(least, most).all()
    assert fallen["fell"].all() and outlook.trainees["fell"][17:].sum() <= 1
    assert outlook.trainees["fell"][3:17].mean() == pytest.approx(
        float(earlier == "lasted"), abs=0.15
    )
    assert any("equally likely" in it for it in outlook.assumptions) == (earlier == "none")
    if earlier == "none":
        assert (fallen["rank"] <= outlook.n_listed(None)).all()


def test_a_few_falls_leave_the_others_forecasts_alone():
    results = taken(abilities(200, 8), 4)
    fallen = results.copy()
    fallen[3, :8] -= 3.5
    usual, after = (
        outlook_of(academy(it, names="ABCDEFGH")).trainees[8:] for it in (results, fallen)
    )
    new_falls = 8 / (3 * 200)
    assert after["p_pass"].mean() == pytest.approx(usual["p_pass"].mean() - new_falls, abs=0.012)


@pytest.mark.parametrize("n_tests", [1, 4])
def test_a_pass_mark_at_the_maximum_can_be_likely(n_tests):
    ability = abilities(300, 2)
    outlook = outlook_of(academy(taken(ability, n_tests), pass_mark=52.0, maximum=52.0))
    chance, truth = outlook.rows["p_pass"], ndtr((ability.ravel() - 0.2) / NOISE)
    assert chance.top_k(30).mean() > (0.8 if n_tests == 1 else 0.88)
    assert chance.mean() == pytest.approx(truth.mean(), abs=0.04)
    later = (50 + 10 * taken(ability, 50, 5)).clip(None, 52)
    assert outlook.rows["predicted"].mean() == pytest.approx(later.mean(), abs=0.5 + (n_tests == 1))


def test_names_and_seeds_do_not_move_the_figures():
    results = taken(abilities(240), 3)
    records = academy(results)
    model = fit(records)
    assert model.predictor.correction.members
    usual, renamed = outlook_of(records, model), outlook_of(academy(results, names="跑丁乙A"))
    assert_frame_equal(usual.summary, renamed.summary, rel_tol=1e-4)
    np.testing.assert_allclose(usual.trainees["p_pass"], renamed.trainees["p_pass"], atol=0.005)
    counts = [outlook_of(records, model, seed=seed).summary[0, 1] for seed in range(3)]
    assert np.ptp(counts) < 0.005 * counts[0]


def test_what_is_known_only_on_the_day_neither_flatters_nor_harms():
    results = taken(abilities(100), 4)
    on_the_day = {
        "flag": np.where(results < 0, "weak", "fine"),
        "weight_kg": 70 - 5 * results.mean(axis=2, keepdims=True),
    }
    plain, flagged = academy(results), academy(results, **on_the_day)
    without, with_them = (track_record(it).overall for it in (plain, flagged))
    assert with_them["rmse"] == pytest.approx(without["rmse"], rel=0.04)
    assert with_them["coverage"] == pytest.approx(without["coverage"], abs=0.03)

    past, future = made_up.last_round(flagged)
    model, bare = fit(past), future["trainee", "subject", "date"]
    unaware, aware = (model.forecast(past, it).table["predicted"] for it in (bare, future))
    assert made_up.error(future, unaware) == pytest.approx(without["rmse"], rel=0.04)
    assert made_up.error(future, aware) < 0.9 * without["rmse"]
    some = future.with_columns(pl.when(pl.row_index() % 3 == 0).then("flag"))
    expected = np.where(some["flag"].is_null(), unaware, aware)
    np.testing.assert_allclose(model.forecast(past, some).table["predicted"], expected, rtol=1e-5)


def test_a_category_given_after_a_test_does_not_foretell_it():
    results = taken(abilities(100), 3)
    plain = academy(results)
    remedial = pl.Series(np.where(results[-1].mean(axis=1) < results[-2].mean(axis=1), "R", "G"))
    first, last = (
        plain.trainees.select("trainee", date=pl.lit(date), category=category, is_roster=True)
        for date, category in (
            (made_up.FIRST_DAY, pl.lit("G")),
            (made_up.FIRST_DAY + 2 * GAP, remedial),
        )
    )
    moved = build_records(
        plain.results["trainee", "subject", "date", "score"],
        trainees=plain.trainees.with_columns(category=remedial),
        subjects=plain.subjects,
        listings=pl.concat([first, last]),
    )
    assert_frame_equal(track_record(moved).rows, track_record(plain).rows, rel_tol=1e-4)


@pytest.mark.parametrize("days_after_the_last", [-400, 0, 30, None])
def test_plan_and_predict_share_a_date_that_moves_on_once_it_has_passed(days_after_the_last):
    records = academy(taken(abilities(20), 3))
    last = (made_up.FIRST_DAY + 2 * GAP).date()
    planned = (
        None if days_after_the_last is None else last + datetime.timedelta(days_after_the_last)
    )
    is_stale = days_after_the_last in (-400, 0)
    expected = planned if days_after_the_last == 30 else last + GAP
    assert next_test_date(records, planned) == expected

    settings, model = Settings(next_test=planned), fit(records)
    outlook = outlook_of(records, model, settings)
    assert (outlook.date, outlook.passed_date) == (expected, planned if is_stale else None)
    queries = outlook.rows["trainee", "subject"]
    answers = drillwise.predict(records, model, queries, settings=settings)
    assert_frame_equal(answers["date", "predicted"], outlook.rows["date", "predicted"])


def test_own_results_are_the_reason_where_there_are_some():
    records = academy(taken(abilities(60, 12), 3), names="ABCDEFGHIJKL")
    weakest = outlook_of(records).rows.bottom_k(40, by="predicted")
    assert (weakest["own_results"] < weakest["related_subjects"]).all()


def test_cross_deepfm_learns_a_mean_and_a_spread_that_the_first_stage_cannot(monkeypatch):
    """Those who were best at the last test slip, and one unit's results are erratic."""
    results = taken(abilities(450), 5)
    erratic = np.arange(450) % 3 == 0
    results[:, erratic] += np.random.default_rng(4).normal(0, 0.8, (5, 150, 4))
    for test in range(1, 5):
        results[test] -= 1.2 * (results[test - 1] > 0.7)
    past, future = made_up.last_round(academy(results))
    is_erratic = np.repeat(erratic, 4)

    def tried(*members):
        monkeypatch.setattr(correction, "MEMBERS", members)
        table = fit(past).forecast(past, future).table
        width = (table["high"] - table["low"]).to_numpy()
        ratio = width[is_erratic].mean() / width[~is_erratic].mean()
        return made_up.error(future, table["predicted"]), ratio

    usual = made_up.error(future, fit(past).forecast(past, future).table["predicted"])
    (error, ratio), (first_error, first_ratio) = tried("network"), tried()
    assert max(usual, error) < 0.97 * first_error
    assert ratio > 1.1 * first_ratio


def test_a_fall_is_drawn_in_all_subjects_at_once():
    results = taken(np.ones((100, 4)) + abilities(100) / 2, 3)
    results[2, 0] -= 4
    distribution = outlook_of(academy(results)).prospects.distribution.take(slice(4))
    fails = distribution.sample(2000) < 37
    assert fails.all(axis=0).mean() > 0.4 and (~fails).all(axis=0).mean() > 0.4
    chances = distribution.chance_of_meeting(np.full(4, 37.0), np.ones(4, bool))
    np.testing.assert_allclose(1 - fails.mean(axis=1), chances, atol=0.03)
