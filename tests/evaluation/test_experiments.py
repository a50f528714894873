import re
from xml.etree import ElementTree

import polars as pl
import pytest
from typer.testing import CliRunner

import drillwise
from drillwise.cli import app
from drillwise.evaluation import experiments
from drillwise.evaluation.backtest import trained
from drillwise.evaluation.experiments import Experiments, Setting
from drillwise.forecasting.options import Options
from drillwise.simulation import simulate


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """The command, with the trials that it asked for. Each run trains one small network in place
    of them all, since compiling every shape takes a minute."""
    folder, asked = tmp_path_factory.mktemp("academy"), []
    simulate(60, 3, 2, complete=True).tables["results"].write_csv(folder / "results.csv")

    def quickly(trials):
        asked.extend(trials)
        splits = {options.seed: split for split, options in trials}
        small = [(split, Options(kind="fm", epochs=5)) for split in splits.values()]
        models = dict(zip(splits, trained(small), strict=True))
        return (models[options.seed] for _, options in trials)

    arguments = [folder, "--out", folder / "out", "--runs", 2, "--seed", 7, "--language", "zh-Hant"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(experiments, "trained", quickly)
        CliRunner().invoke(app, ["experiments", *map(str, arguments)], catch_exceptions=False)
    return folder / "out", asked


def test_each_setting_is_trained_once_a_run_on_that_runs_split(done):
    options = [it for _, it in done[1]]
    assert len({it.model_dump_json() for it in options}) == len(options) == 2 * 27
    assert {it.layers for it in options} == {None, *range(2, 11)}
    assert {it.dropout for it in options if it.kind == "dcn"} == {0.1, 0.3, 0.5, 0.7, 0.9}
    assert [it.kind for it in options if not it.residual] == ["cross-deepfm"] * 2
    held = {(it.seed, tuple(split.held_out["score"])) for split, it in done[1]}
    assert sorted(seed for seed, _ in held) == [7, 8]
    assert len({scores for _, scores in held}) == 2


def test_the_page_stands_alone_and_agrees_with_the_tables(done):
    out = done[0]
    page = (out / "experiments.html").read_text(encoding="utf-8")
    assert set(re.findall(r'(?:src|href)="(\w*)', page)) == {"data"}
    sizes = {"comparison": 6, "ablation": 2, "depth": 9, "dropout": 15, "claims": 4, "runs": 54}
    assert {name: pl.read_csv(out / f"{name}.csv").height for name in sizes} == sizes
    first = pl.read_csv(out / "comparison.csv").row(0, named=True)
    assert f"{first['rmse']:.3f}" in page
    assert f"± {first['rmse_sd']:.3f}" in page
    assert "網路層數" in "".join(ElementTree.parse(out / "depth.svg").getroot().itertext())


def test_summaries_and_claims_compare_the_right_settings():
    errors = {
        Setting(): (0.9, 0.6),
        Setting("dcn"): (1.0, 1.0),
        Setting("deepfm"): (0.9, 0.6),
        Setting(residual=False): (1.8, 1.2),
        Setting(layers=2): (5.0, 5.0),
    }
    found = Experiments(
        pl.DataFrame(
            setting._asdict() | {"run": run, "rmse": error, "mae": error / 2}
            for setting, pair in errors.items()
            for run, error in enumerate(pair)
        )
    )
    assert found.claims["lower"].to_list() == pytest.approx([0.25, 0, 0.5, 0.5])
    assert found.claims["lower_sd"].to_list() == pytest.approx([0.3 / 2**0.5, 0, 0, 0])
    assert found.ablation.row(1) == pytest.approx((True, 0.75, 0.3 / 2**0.5, 0.375, 0.15 / 2**0.5))


@pytest.mark.parametrize("options", [{"runs": 0}, {"seed": -1}, {}])
def test_unusable_input_is_refused(options):
    results = pl.DataFrame({"trainee": ["a", "b"], "subject": "run", "score": [1, 2]})
    cause = next(iter(options), "too few results")
    with pytest.raises(drillwise.InputError, match=cause):
        drillwise.experiments(results, **options)
