import polars as pl
import pytest
from typer.testing import CliRunner

import drillwise
from drillwise.cli import app
from drillwise.forecasting import model_file
from drillwise.forecasting.forecasts import REASONS
from drillwise.simulation import simulate


@pytest.fixture(scope="module")
def academy():
    return simulate(600, complete=True, training="weakest")


@pytest.fixture(scope="module")
def planned(academy):
    return drillwise.plan(academy.records)


def test_plans_bring_most_of_what_knowing_the_truth_would(academy, planned):
    truth, hours = academy.truth, planned.plan.rows["hours"].to_numpy().reshape(600, 15)
    even, best = truth.pass_rate(), truth.pass_rate(truth.best_hours())
    assert (truth.pass_rate(hours) - even) / (best - even) > 0.65
    assert planned.plan.trainees["p_pass_after"].mean() == pytest.approx(
        truth.pass_rate(hours), abs=0.03
    )


def test_forecasts_revised_by_the_log_still_add_up(academy, planned):
    rows = planned.outlook.rows
    plain = planned.model.forecast(academy.records, rows["trainee", "subject", "date"]).table
    assert not rows["predicted"].equals(plain["predicted"])
    assert rows[REASONS].sum_horizontal().to_list() == pytest.approx(rows["predicted"].to_list())
    assert rows["predicted"].is_between(rows["low"], rows["high"]).all()


def test_a_plan_comes_back_as_the_next_training_table(academy, planned, tmp_path):
    folder, out = tmp_path / "academy", tmp_path / "out"
    folder.mkdir()
    earlier = academy.tables["results"].filter(pl.col("round") != "2026-Q4")
    earlier.write_csv(folder / "results.csv")
    academy.tables["subjects"].write_csv(folder / "subjects.csv")
    model_file.save(planned.model, tmp_path / "model")
    options = ["--out", str(out), "--hours", "4", "--model", str(tmp_path / "model")]
    answer = CliRunner().invoke(app, ["plan", str(folder), *options, "--language", "zh-Hans"])
    assert "假定值" in answer.output
    plans = pl.read_csv(out / "plans.csv")
    assert plans.columns[:3] == ["trainee", "subject", "hours"]
    assert plans.group_by("trainee").agg(pl.sum("hours"))["hours"].to_list() == [4] * 600

    (out / "plans.csv").rename(folder / "plans.csv")
    academy.tables["results"].write_csv(folder / "results.csv")
    effects = drillwise.plan(folder, model=planned.model).plan.effects
    assert effects["results"].to_list() == [600] * 15


def test_hours_round_down_to_a_half_and_impossible_ones_are_refused(academy, planned):
    made = drillwise.plan(academy.records, hours=1.9, model=planned.model).plan
    assert set(made.trainees["hours"]) == {1.5}
    with pytest.raises(drillwise.InputError, match="--hours"):
        drillwise.plan(academy.records, hours=-1)
