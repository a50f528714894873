"""Model files that a release wrote, from simulated data, must keep their answers.

Never write the models again: add new ones for a new format. The answers are that release's.
"""

from pathlib import Path

import polars as pl
import pytest

import drillwise

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("name", ["format-1-default", "format-1-cross-deepfm", "format-2-default"])
def test_a_stored_model_keeps_its_answers(name):
    expected = pl.read_csv(STORED / f"{name}.csv")
    queries = expected.select("trainee", "subject", "date")
    answers = drillwise.predict(STORED / "academy", STORED / f"{name}.safetensors", queries)
    for column in ("predicted", "low", "high"):
        assert answers[column].to_list() == pytest.approx(expected[column].to_list(), rel=1e-4)
