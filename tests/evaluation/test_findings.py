from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom

from drillwise.evaluation.findings import declines, examiners, track_record, units_by_subject
from drillwise.evaluation.findings.fixed_effects import FixedEffects
from drillwise.forecasting.model import fit
from drillwise.records import build_records
from drillwise.simulation import simulate
from drillwise.standards import grade, pass_mark_standard


def most_by_chance(n, rate):
    return binom.ppf(0.995, n, rate)


def with_results(records, **columns):
    return replace(records, results=records.results.with_columns(**columns))


@pytest.fixture(scope="module")
def steady():
    return simulate(1200, 4, 3, complete=True, comments="none")


@pytest.fixture(scope="module")
def model(steady):
    return fit(steady.records)


def test_units_match_a_count_by_hand():
    results = pl.DataFrame(
        [
            ("a", "1", "2026-01-05", 700.0, "measured"),
            ("b", "1", "2026-01-05", 800.0, "measured"),
            ("a", "2", "2026-04-05", 790.0, "measured"),
            ("a", "2", "2026-04-09", 690.0, "measured"),
            ("b", "2", "2026-04-05", None, "absent"),
            ("c", "2", "2026-04-05", 740.0, "measured"),
            ("d", "2", "2026-04-05", 900.0, "measured"),
        ],
        ["trainee", "round", "date", "score", "status"],
        orient="row",
    ).with_columns(subject=pl.lit("run"))
    records = build_records(
        results,
        pl.DataFrame({"trainee": [*"abcd"], "unit": ["A", "A", "A", None]}),
        pl.DataFrame({"subject": ["run"], "better": ["lower"], "pass_mark": [750.0]}),
    )
    grades = grade(records, pass_mark_standard(records.subjects))
    unit, unattached = units_by_subject(records, grades).to_dicts()
    now = {"n_trainees": 3, "n_tested": 2, "mean": 715, "n_passed": 2, "pass_rate": 1}
    change = {"change": -35, "pass_rate_change": 0.5, "n_both": 1, "paired_change": -10}
    assert unit.items() >= (now | change).items()
    assert unattached.items() >= {"unit": None, "pass_rate": 0, "change": None}.items()
    everyone = units_by_subject(records, together=True)
    assert everyone["n_tested", "n_judged", "pass_rate"].rows() == [(3, 0, None)]


@pytest.mark.parametrize("rate", [0.005, 0.05])
def test_unchanged_trainees_are_flagged_at_the_stated_rate(steady, model, rate):
    found = declines(steady.records, model, rate)
    assert found.n_checked == 1200
    assert found.n_by_chance / 3 <= found.flagged.height <= most_by_chance(1200, rate)


def test_planted_declines_are_found(model):
    academy = simulate(1200, 4, 3, complete=True, comments="none", declines=0.03)
    fallen = set(academy.records.trainees.filter(academy.truth.declined)["trainee"])
    flagged = set(declines(academy.records, model).flagged["trainee"])
    assert len(flagged & fallen) >= 0.8 * len(fallen) > 0
    assert len(flagged - fallen) <= most_by_chance(1200, 0.005)


@pytest.mark.parametrize(("seconds", "is_flagged"), [(150, True), (-150, False)])
def test_one_slow_run_is_a_decline_and_a_quick_one_is_not(steady, model, seconds, is_flagged):
    run = pl.col("subject") == "3000 m run"
    that = (pl.col("trainee") == "T0002") & run & (pl.col("_round_order") == 2)
    records = with_results(steady.records, score=pl.col("score") + seconds * that)
    flagged = declines(records, model).flagged.filter(run, trainee="T0002")
    assert flagged.height == is_flagged


def test_a_trainee_who_left_long_ago_is_not_checked(steady, model):
    back = pl.duration(days=400 * (pl.col("trainee") == "T0002"))
    assert (
        declines(with_results(steady.records, date=pl.col("date") - back), model).n_checked == 1199
    )


def test_fixed_effects_match_dense_least_squares():
    random = np.random.default_rng(0)
    wanted, absorbed, other = (random.permutation(300) % n for n in (4, 60, 7))
    outcomes = random.normal(size=(300, 2)).astype(np.float32)
    design = np.hstack([np.eye(codes.max() + 1)[codes] for codes in (wanted, absorbed, other)])
    ridge = np.sqrt(0.01 * 75) * np.eye(4, design.shape[1])
    exact = np.linalg.lstsq(np.vstack([design, ridge]), np.vstack([outcomes, np.zeros((4, 2))]))[0]
    effects, residuals = FixedEffects(wanted, absorbed, [other]).fit(outcomes)
    np.testing.assert_allclose(effects, exact[:4], atol=2e-3)
    np.testing.assert_allclose(residuals, outcomes - design @ exact, atol=2e-3)


@pytest.mark.parametrize("complete", [True, False])
def test_planted_examiners_are_found(complete):
    academy = simulate(600 if complete else 3600, 6, complete=complete, examiner_bias=0.35)
    found = examiners(academy.records).sort("examiner")
    planted = academy.truth.examiner_bias
    verdicts = np.select([planted > 0, planted < 0], ["generous", "harsh"], "in line")
    assert found["verdict"].to_list() == verdicts.tolist()
    np.testing.assert_allclose(found["bias"], planted, atol=0.12)


@pytest.mark.parametrize("sharing", [("trainee",), ("examiner", "date", "subject"), ("date",)])
def test_fair_examiners_are_flagged_at_the_stated_rate_though_sittings_share_luck(sharing):
    missed = []
    for seed in range(12):
        records = simulate(200, 5, 4, complete=True, seed=seed).records
        group = records.results.select(pl.struct(sharing).rank("dense")).to_series()
        luck = np.random.default_rng(seed).normal(0, 0.4, group.max() + 1)[group]
        lucky = pl.col("score") + pl.std("score").over("subject") * luck
        found = examiners(with_results(records, score=lucky), rate=0.1)
        missed += ((found["low"] > 0) | (found["high"] < 0)).drop_nulls().to_list()
    assert len(missed) > 130
    assert sum(missed) <= most_by_chance(len(missed), 0.1)


def test_an_examiner_of_the_weakest_is_not_called_harsh(steady):
    """In the last round one examiner takes whoever is weakest over all rounds."""
    records = steady.records
    level = pl.col("score").mean().over("trainee", "subject")
    weak = (level < pl.col("score").quantile(0.2).over("subject")) & (pl.col("_round_order") == 2)
    examiner = pl.when(weak, subject="Pull-ups").then(pl.lit("remedial")).otherwise("examiner")
    found = examiners(with_results(records, examiner=examiner)).filter(examiner="remedial")
    assert found["verdict"].item() == "in line"


@pytest.mark.parametrize(
    ("column", "tied_to"), [("unit", "unit"), ("subject", "subject"), ("round", "sitting")]
)
def test_an_examiner_who_goes_with_something_else_is_inseparable(steady, column, tied_to):
    records = steady.records
    rows = records.results.join(records.trainees, on="trainee", maintain_order="left")
    found = examiners(with_results(records, examiner=rows[column]))
    assert set(found["verdict", "tied_to", "bias"].rows()) == {("inseparable", tied_to, None)}


def test_the_track_record_is_on_the_last_round_even_without_dates(steady):
    record = track_record(with_results(steady.records, date=pl.lit(None, pl.Datetime("us"))))
    assert (record.split, set(record.rows["round"])) == ("next", {"2026-Q4"})
    overall = record.overall
    assert overall["rmse"] < overall["last_rmse"] < overall["mean_rmse"]
    assert overall["with_last"] == 1
    assert overall["coverage"] == pytest.approx(0.9, abs=0.03)


def test_one_bare_round_gives_what_it_can():
    results = simulate(150, 4, 1, complete=True).tables["results"]
    records = build_records(results["trainee", "subject", "score"])
    record = track_record(records)
    assert (record.split, record.rows.height, record.overall["with_last"]) == ("random", 120, 0)
    fallen = declines(records, fit(records))
    assert (fallen.n_checked, fallen.flagged["trainee"].len()) == (0, 0)
    assert examiners(records)["verdict"].is_empty()
    assert units_by_subject(records)["n_tested"].to_list() == [150] * 4
    assert track_record(build_records(results["trainee", "subject", "score"].head(6))) is None
