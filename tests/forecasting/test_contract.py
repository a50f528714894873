"""What every kind of model promises."""

from dataclasses import replace
from typing import get_args

import numpy as np
import polars as pl
import pytest
from forecasting import made_up
from polars.testing import assert_frame_equal

from drillwise.errors import InputError
from drillwise.forecasting import model_file
from drillwise.forecasting.forecasts import REASONS
from drillwise.forecasting.model import fit
from drillwise.forecasting.options import Kind, Options
from drillwise.records import build_records

SMALL = {"layers": 2, "width": 16, "embedding": 4}
PAST, FUTURE = made_up.last_round(made_up.records())


@pytest.fixture(scope="module", params=get_args(Kind))
def model(request):
    return fit(PAST, Options(kind=request.param, **SMALL))


def predicted(model, records=PAST, queries=FUTURE):
    return model.forecast(records, queries).table["predicted"]


def test_it_beats_the_subjects_mean(model):
    assert made_up.error(FUTURE, predicted(model)) < 0.85


def test_intervals_hold_the_forecast_and_most_results(model):
    table = model.forecast(PAST, FUTURE).table
    assert table["predicted"].is_between(table["low"], table["high"]).all()
    assert 0.8 < made_up.coverage(FUTURE, table) < 0.97
    assert table["low"].min() >= 0
    assert table.filter(subject="theory")["high"].max() <= 100


def test_reasons_add_up(model):
    table = model.forecast(PAST, FUTURE).table
    np.testing.assert_allclose(table[list(REASONS)].sum_horizontal(), table["predicted"])


def test_a_reloaded_model_predicts_the_same(model, tmp_path):
    model_file.save(model, tmp_path / "model")
    reloaded = model_file.load(tmp_path / "model")
    assert_frame_equal(
        reloaded.forecast(PAST, FUTURE).table, model.forecast(PAST, FUTURE).table, check_exact=True
    )


def test_the_seed_decides(model):
    assert predicted(fit(PAST, model.options)).equals(predicted(model))
    reseeded = fit(PAST, model.options.model_copy(update={"seed": 1}))
    assert not predicted(reseeded).equals(predicted(model))


def test_the_order_of_rows_and_columns_changes_nothing(model):
    def reordered(table):
        return table.reverse().select(reversed(table.columns))

    records = replace(PAST, results=reordered(PAST.results), trainees=reordered(PAST.trainees))
    answers = predicted(fit(records, model.options), records, reordered(FUTURE))
    np.testing.assert_allclose(answers.reverse(), predicted(model), rtol=1e-5)


def test_a_forecast_does_not_depend_on_the_other_queries(model):
    alone = predicted(model, queries=FUTURE[100])
    np.testing.assert_allclose(alone, predicted(model)[100], rtol=1e-5)
    assert predicted(model, queries=FUTURE.clear()).is_empty()


def test_a_querys_own_outcome_is_not_read(model):
    told = FUTURE.with_columns(score=1e6, grade=pl.lit("A"), comment=pl.lit("superb"))
    assert predicted(model, queries=told).equals(predicted(model))


def test_unseen_trainees_and_listed_subjects_get_sane_forecasts(model):
    queries = pl.DataFrame({"trainee": ["new", "000"], "subject": ["run", "swim"]})
    table = model.forecast(PAST, queries).table
    assert table["no_history"].to_list() == [True, False]
    assert table["predicted"].is_between(600, 1000).all()


def test_an_unknown_subject_is_named(model):
    with pytest.raises(InputError, match="fencing"):
        predicted(model, queries=pl.DataFrame({"trainee": ["000"], "subject": ["fencing"]}))


def test_shuffled_scores_give_no_skill(model):
    shuffled = pl.col("score").shuffle(0).over("subject")
    records = replace(PAST, results=PAST.results.with_columns(shuffled))
    assert made_up.error(FUTURE, predicted(fit(records, model.options), records)) > 0.97


@pytest.mark.parametrize("n_rows", [1, 2, 9])
def test_a_few_rows_predict_on_their_scale(model, n_rows):
    results = pl.DataFrame({"trainee": [f"{n % 4}" for n in range(n_rows)], "subject": "run"})
    records = build_records(results.with_columns(score=800 + 3 * pl.row_index()))
    assert predicted(fit(records, model.options), records, results).is_between(700, 900).all()
