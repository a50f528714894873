"""A simulated term in which only the weakest fifth have extra hours."""

import datetime
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from drillwise.records import Records, build_records
from drillwise.simulation.academy import LAST_TEST, simulate
from drillwise.simulation.truth import training_gain

N_SUBJECTS = 6
STRICTER = 0.7
"""Standard deviations by which the pass marks are raised, so that the weakest often fail."""


def remedial_term(
    n_trainees: int,
    n_rounds: int,
    hours_in: Literal["weakest", "failed", "all"],
    effect: float,
    seed: int,
) -> tuple[Records, int]:
    """The records after the last of `n_rounds` tests, and the passes that were due to the hours.

    The fifth with the worst result in the test before share 4 hours among their two weakest
    subjects, among those that they failed, or among all. An `effect` of 1 is `simulate`'s.
    """
    academy = simulate(
        n_trainees, N_SUBJECTS, n_rounds - 1, complete=True, seed=seed, comments="none"
    )
    tables, truth = dict(academy.tables), academy.truth
    sign = np.where(truth.syllabus.higher_is_better, 1, -1)
    sd = truth.syllabus.table["sd"].to_numpy()
    marks = tables["subjects"]["pass_mark"].to_numpy() + sign * STRICTER * sd
    last = tables["results"]["score"].tail(n_trainees * N_SUBJECTS).to_numpy()
    lead = sign * (last.reshape(n_trainees, N_SUBJECTS) - marks) / sd
    chosen = {
        "weakest": lead.argsort(axis=1).argsort(axis=1) < 2,
        "failed": (lead < 0) | (lead == lead.min(axis=1, keepdims=True)),
        "all": np.ones(lead.shape, bool),
    }[hours_in]
    is_weakest = lead.min(axis=1).argsort().argsort() < n_trainees // 5
    hours = is_weakest[:, None] * 4 * chosen / chosen.sum(axis=1, keepdims=True)

    gain = training_gain(hours, truth.trainability) - training_gain(0 * hours, truth.trainability)
    trained = replace(truth, next_level=truth.next_level + effect * gain)
    scores, without = (it.next_test(seed=seed)[0] for it in (trained, truth))
    n_passed = [(sign * (it - marks) >= 0).all(axis=1).sum() for it in (scores, without)]

    rows = tables["results"].tail(hours.size).select("trainee", "subject")
    rows = rows.with_columns(date=pl.lit(LAST_TEST + datetime.timedelta(days=91)))
    coming = rows.with_columns(
        score=scores.ravel(), round=pl.lit("last"), status=pl.lit("measured")
    )
    records = build_records(
        pl.concat([tables["results"].drop("examiner"), coming], how="diagonal_relaxed"),
        tables["trainees"],
        tables["subjects"].with_columns(pass_mark=marks),
        rows.with_columns(hours=hours.ravel()).filter(pl.col("hours") > 0),
    )
    return records, int(n_passed[0] - n_passed[1])
