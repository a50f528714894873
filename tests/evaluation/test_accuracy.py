import math
from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import drillwise
from drillwise.cli import app
from drillwise.evaluation import metrics
from drillwise.evaluation.backtest import backtests, last_results
from drillwise.evaluation.splits import NoSplit, new_trainees, next_test, random_split
from drillwise.forecasting.options import Options
from drillwise.records import build_records
from drillwise.simulation import simulate

SPLITS = [random_split, next_test, new_trainees]
KEYS = ["trainee", "subject", "round"]


@pytest.fixture(scope="module")
def academy():
    return simulate(150, 4, 3, complete=True, comments="signal", absences=0.02)


def rounds(*taken):
    """Each round is a list of trainees, who score the round's number."""
    rows = [
        (str(trainee), "run", float(number), f"Round {number}")
        for number, trainees in enumerate(taken, start=1)
        for trainee in trainees
    ]
    return build_records(pl.DataFrame(rows, ["trainee", "subject", "score", "round"], orient="row"))


def test_metrics_match_a_sum_by_hand():
    rows = pl.DataFrame(
        [
            ("a", 10, 2, 13, 10, 6, 9, 14, True),
            ("a", 20, 2, 16, 22, 6, 15, 19, False),
            ("b", 500, 100, 400, 500, 700, 300, 500, True),
        ],
        ["subject", "score", "sd", "predicted", "last", "mean", "low", "high", "has_last"],
        orient="row",
    )
    first = metrics.by_subject(rows).row(0, named=True)
    assert first == pytest.approx(
        {"subject": "a", "n": 2, "rmse": math.sqrt(12.5), "mae": 3.5, "coverage": 0.5}
        | {"last_rmse": math.sqrt(2), "last_mae": 1, "with_last": 0.5}
        | {"mean_rmse": math.sqrt(106), "mean_mae": 9}
    )
    overall = metrics.overall(rows).select("rmse", "mae", "coverage").row(0)
    assert overall == pytest.approx((math.sqrt(7.25 / 3), 1.5, 2 / 3))


@pytest.mark.parametrize("make", SPLITS)
def test_nothing_about_a_held_out_outcome_reaches_a_forecast(academy, make):
    records = academy.records
    split = make(records)
    assert split.known.results.join(split.held_out, on=KEYS).is_empty()
    held = pl.struct(KEYS).is_in(split.held_out.select(pl.struct(KEYS)).to_series().implode())
    other = {"score": 1.0, "grade": "A", "comment": "worn out", "_recorded_points": 3.0}
    results = records.results.with_columns(
        pl.when(held).then(pl.lit(value)).otherwise(name).alias(name)
        for name, value in other.items()
    )
    splits = split, make(replace(records, results=results))
    before, after = (test.rows for test in backtests(splits, Options()))
    assert set(after["score"]) == {1.0}
    assert_frame_equal(before.drop("score"), after.drop("score"), rel_tol=1e-4)


def test_new_trainees_have_no_history_and_the_seed_chooses_them(academy):
    first, second = (new_trainees(academy.records, seed) for seed in (0, 1))
    assert first.held_out["trainee"].n_unique() == 30
    assert not set(first.held_out["trainee"]) & set(first.known.results["trainee"])
    assert set(first.held_out["trainee"]) != set(second.held_out["trainee"])


def test_a_small_retest_is_not_taken_for_the_last_test():
    split = next_test(rounds(range(50), range(1, 50), range(3)))
    assert set(split.known.results["round"]) == {"Round 1"}
    assert dict(split.held_out["round"].value_counts().rows()) == {"Round 2": 49, "Round 3": 1}


def test_a_split_that_the_data_does_not_allow_says_why():
    assert next_test(rounds(range(50))) == NoSplit("next", "There is only one test round.")
    with pytest.raises(drillwise.InputError, match="too few results"):
        drillwise.evaluate(rounds(range(6)))


@pytest.mark.parametrize("n_new", [1, 4])
def test_new_subjects_are_tested_only_where_they_make_up_the_last_test(academy, n_new):
    results = academy.tables["results"]
    new = (pl.col("round") == "2026-Q4") & (pl.col("subject").rank("dense") <= n_new)
    results = results.with_columns(
        subject=pl.when(new).then(pl.col("subject") + " II").otherwise("subject")
    )
    split = next_test(build_records(results))
    subjects = next(backtests([split], Options())).subjects
    assert subjects["subject"].str.ends_with("II").to_list() == (
        [True] * 4 if n_new == 4 else [False] * 3
    )
    assert subjects["mean_rmse"].is_finite().sum() == subjects.height


def test_same_as_last_time_never_looks_ahead():
    records = rounds("ab", "a", "ab")
    queries = pl.DataFrame(
        {"trainee": [*"aabbc"], "round": ["Round 3", "Round 1", "Round 3", None, "Round 2"]}
    )
    found = last_results(records, queries.with_columns(subject=pl.lit("run")))
    assert found.to_list() == [2, None, 1, 3, None]


def test_the_command_shows_and_writes_every_split(academy, tmp_path):
    renamed = pl.col("subject").replace("Pull-ups", "[red]=Pull[/]")
    for name, table in academy.tables.items():
        table.with_columns([renamed] * ("subject" in table)).write_csv(tmp_path / f"{name}.csv")
    arguments = ["evaluate", tmp_path, "--out", tmp_path / "out", "--language", "zh-Hans"]
    done = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert done.output.count("[red]=Pull[/]") == done.output.count("总体（标准差）") == 3
    table = pl.read_csv(tmp_path / "out" / "accuracy.csv")
    overall = table.filter(pl.col("subject").is_null())
    assert overall["split"].to_list() == ["random", "next", "new"]
    assert overall["n"].sum() == pl.read_csv(tmp_path / "out" / "held_out.csv").height
    assert (overall["rmse"] < overall["last_rmse"])[:2].all()
    assert all(f"{rmse:.3f}" in done.output for rmse in overall["rmse"])
