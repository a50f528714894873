"""Small results with a known structure."""

import datetime
from dataclasses import replace

import numpy as np
import polars as pl

from drillwise.records import build_records

FIRST_DAY = datetime.datetime(2025, 1, 6)
SUBJECTS = pl.DataFrame(
    {
        "subject": ["push-ups", "run", "theory", "swim"],
        "unit": ["reps", "s", "marks", "s"],
        "better": ["higher", "lower", "higher", "lower"],
        "pass_mark": [25.0, 860.0, 60.0, None],
        "maximum": [None, None, 100.0, None],
    }
)


def tables(n_trainees=200, n_rounds=3, seed=0):
    """Three subjects that share an ability. Men do 8 more push-ups. Nobody has swum."""
    random = np.random.default_rng(seed)
    shape = n_rounds, n_trainees, 3
    level = 0.7 * random.normal(size=(n_trainees, 1)) + 0.5 * random.normal(size=shape[1:])
    level = level + 0.2 * random.normal(size=shape).cumsum(axis=0) + 0.3 * random.normal(size=shape)
    male = np.arange(n_trainees) % 2
    scores = [30, 800, 78] + level * [10, -60, 14] + np.outer(male, [8, 0, 0])
    turn, trainee, subject = np.indices(shape).reshape(3, -1)
    ids = pl.Series([f"{number:03}" for number in range(n_trainees)])
    results = pl.DataFrame(
        {
            "trainee": ids[trainee],
            "subject": SUBJECTS["subject"][subject],
            "date": [FIRST_DAY + datetime.timedelta(days=90 * int(t)) for t in turn],
            "score": scores.round().clip(0, [np.inf, np.inf, 100]).ravel(),
        }
    )
    trainees = pl.DataFrame({"trainee": ids, "sex": np.where(male, "M", "F")})
    return {"results": results, "trainees": trainees, "subjects": SUBJECTS}


def records(**options):
    return build_records(**tables(**options))


def split(records, held):
    """The records without the held results, and those results."""
    results = records.usable.with_columns(_held=held)
    seen, unseen = (results.filter(_held=side).drop("_held") for side in (False, True))
    return replace(records, results=seen), unseen


def last_round(records):
    return split(records, pl.col("_round_order") == pl.max("_round_order"))


def error(truth, predicted):
    """RMSE in standard deviations of each subject."""
    misses = (pl.col("score") - predicted) / pl.std("score").over("subject")
    return truth.select((misses**2).mean().sqrt()).item()


def coverage(truth, table):
    return truth["score"].is_between(table["low"], table["high"]).mean()
