import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from drillwise import CrossDeepFMRegressor


def small(**parameters):
    usual = {"layers": 1, "width": 8, "embedding": 4, "dropout": 0.0, "random_state": 0}
    return CrossDeepFMRegressor(**usual | parameters)


def simulated():
    random = np.random.default_rng(0)
    unit, age = random.integers(5, size=600), random.normal(size=600)
    columns = {
        "unit": [None if code == 0 else str(code) for code in unit],
        "age": [None if index % 40 == 0 else value for index, value in enumerate(age.tolist())],
    }
    return columns, 100 + unit % 2 * age + unit


COLUMNS, SCORES = simulated()
ROWS = [list(row) for row in zip(*COLUMNS.values(), strict=True)]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks_pass():
    outcomes = check_estimator(small(max_epochs=40, learning_rate=0.02), on_fail=None)
    assert len(outcomes) > 40
    assert [(o["check_name"], o["exception"]) for o in outcomes if o["status"] == "failed"] == []


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype({"unit": float}).astype({"unit": "category"}),
        pd.DataFrame(COLUMNS).astype(object),
        pd.DataFrame(ROWS),
        pl.DataFrame(COLUMNS).cast({"unit": pl.Categorical}),
        np.array(ROWS, object),
        ROWS,
    ],
)
def test_every_form_of_a_table_gives_the_same_answer(table):
    reference = small().fit(pl.DataFrame(COLUMNS), SCORES)
    assert reference.score(pl.DataFrame(COLUMNS), SCORES) > 0.97
    expected = reference.predict(pl.DataFrame(COLUMNS))
    np.testing.assert_allclose(small().fit(table, SCORES).predict(table), expected, atol=1e-6)


def test_columns_are_matched_by_name_and_otherwise_by_place():
    model = small().fit(pd.DataFrame(COLUMNS), SCORES)
    expected = model.predict(pd.DataFrame(COLUMNS))
    np.testing.assert_array_equal(model.predict(pl.DataFrame(COLUMNS)[["age", "unit"]]), expected)
    with pytest.warns(UserWarning, match="feature names"):
        np.testing.assert_array_equal(model.predict(ROWS), expected)
    with pytest.raises(ValueError, match="lacks: age"):
        model.predict(pd.DataFrame(COLUMNS)[["unit"]])


def test_dates_and_durations_from_pandas_are_numbers():
    days = pd.to_timedelta(np.arange(100), "D")
    table = pd.DataFrame({"day": pd.Timestamp("2025-01-01", tz="UTC") + days, "served": days})
    assert small().fit(table, np.arange(100)).score(table, np.arange(100)) > 0.95


def test_a_grid_search_finds_the_setting_that_learns():
    search = GridSearchCV(small(), {"learning_rate": [1e-7, 0.01]}, cv=2)
    assert search.fit(pd.DataFrame(COLUMNS), SCORES).best_params_ == {"learning_rate": 0.01}


def test_wrong_parameters_are_refused():
    with pytest.raises(TypeError, match="dropuot"):
        CrossDeepFMRegressor(dropuot=0.1)
    for name in ["kind", "width", "n_knots", "validation_fraction"]:
        with pytest.raises(ValueError, match=f"{name} must be"):
            small(**{name: -1}).fit(ROWS, SCORES)


def test_a_wide_table_is_learnt():
    table = np.random.default_rng(0).normal(size=(2000, 150))
    scores = table[:, :20].sum(axis=1)
    model = small(embedding=16, epochs=30).fit(table[:1600], scores[:1600])
    assert model.score(table[1600:], scores[1600:]) > 0.9
