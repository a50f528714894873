import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import safetensors
import safetensors.numpy
from forecasting import made_up

import drillwise
from drillwise import InputError
from drillwise.forecasting import model_file

EXAMINER, NATIONAL_ID = "Examiner Madeup", "11010519491231002X"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, tables = tmp_path_factory.mktemp("academy"), made_up.tables(n_trainees=40)
    examiner = pl.lit(EXAMINER) + (pl.row_index() % 2).cast(pl.String)
    tables["results"] = tables["results"].with_columns(examiner=examiner)
    national_id = pl.when(trainee="007").then(pl.lit(NATIONAL_ID))
    tables["trainees"] = tables["trainees"].with_columns(national_id=national_id)
    for name, table in tables.items():
        table.write_csv(folder / f"{name}.csv")
    return folder


@pytest.fixture(scope="module")
def model(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "academy.model"
    drillwise.train(folder, path, epochs=1)
    return path


def test_predict_answers_in_order_without_loading_jax(folder, model, tmp_path):
    (tmp_path / "q.csv").write_text("trainee,subject\n007,run\nnew,swim\n001,theory\n007,run\n")
    command = [sys.executable, "-X", "importtime", "-m", "drillwise", "predict", folder]
    options = ["--model", model, "--queries", tmp_path / "q.csv", "--out", tmp_path / "p.csv"]
    done = subprocess.run([*command, *options], capture_output=True, text=True, check=True)
    table = pl.read_csv(tmp_path / "p.csv", schema_overrides={"trainee": pl.String})
    assert table.columns[:6] == ["trainee", "subject", "predicted", "low", "high", "p_pass"]
    assert table["trainee"].to_list() == ["007", "new", "001", "007"]
    assert table["p_pass"].is_null().to_list() == [False, True, False, False]
    assert "polars" in done.stderr and " jax" not in done.stderr


def test_pandas_tables_give_the_folders_answer(folder, model):
    import pandas as pd

    tables = {p.stem: pd.read_csv(p, dtype={"trainee": str}) for p in folder.iterdir()}
    queries = pd.DataFrame({"trainee": ["007"], "subject": ["run"]})
    assert drillwise.predict(tables, model, queries).equals(
        drillwise.predict(folder, model, queries)
    )


def test_a_model_holds_no_name_or_id(model):
    assert not any(text.encode() in model.read_bytes() for text in (EXAMINER, NATIONAL_ID, '"007"'))


def test_a_misspelt_or_impossible_option_is_an_error(folder):
    with pytest.raises(InputError, match="epoks"):
        drillwise.train(folder, epoks=3)
    with pytest.raises(InputError, match="dropout"):
        drillwise.train(folder, dropout=1)


def test_a_users_file_is_never_written_over(folder, model):
    results = folder / "results.csv"
    before = results.read_bytes()
    with pytest.raises(InputError, match="not a model"):
        drillwise.train(folder, results)
    with pytest.raises(InputError, match="not a forecast"):
        drillwise.predict(folder, model, results, results)
    assert results.read_bytes() == before
    assert model_file.is_replaceable(model)


def test_an_edited_forecast_is_kept(folder, model, tmp_path):
    queries, out = pl.DataFrame({"trainee": ["007"], "subject": ["run"]}), tmp_path / "p.csv"
    drillwise.predict(folder, model, queries, out)
    written = out.read_bytes()
    drillwise.predict(folder, model, queries, out)
    assert list(tmp_path.rglob("p.csv")) == [out]
    out.write_bytes(written + b"my own note")
    drillwise.predict(folder, model, queries, out)
    assert {it.read_bytes() for it in tmp_path.rglob("p.csv")} == {
        written,
        written + b"my own note",
    }


def test_a_model_names_no_class(model):
    assert not any(name in model.read_bytes() for name in (b"Blend", b"Ability", b"Network"))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: b"trainee,subject,score\n",
        lambda data: safetensors.numpy.save({"weight": np.ones(3)}),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(model, tmp_path, spoil):
    (tmp_path / "bad").write_bytes(spoil(model.read_bytes()))
    with pytest.raises(InputError, match="damaged, or is not a drillwise model"):
        model_file.load(tmp_path / "bad")


def test_a_newer_file_is_refused(tmp_path):
    about = {"drillwise": json.dumps({"format": model_file.FORMAT + 1})}
    safetensors.numpy.save_file({"anything": np.ones(1)}, tmp_path / "newer", about)
    with pytest.raises(InputError, match="newer drillwise"):
        model_file.load(tmp_path / "newer")
