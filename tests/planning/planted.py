"""Outlooks and plans from forecasts that a test states itself."""

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import KNOTS, Distribution
from drillwise.forecasting.forecasts import Forecasts
from drillwise.jobs.standard import load_standard
from drillwise.planning import coming_test, look_ahead, make_plan
from drillwise.planning.learning.study import study_log
from drillwise.records import build_records
from drillwise.settings import Settings
from drillwise.standards import described_by, pass_mark_standard


def normal_forecasts(queries, centre, spread, loading=0.4):
    n_rows = queries.height
    spread = np.broadcast_to(spread, n_rows).astype(float)
    distribution = Distribution(
        centre=np.asarray(centre, float),
        spread=spread,
        shape=np.zeros(n_rows, int),
        subject=queries["subject"].rank("dense").to_numpy(),
        floor=np.full(n_rows, -np.inf),
        ceiling=np.full(n_rows, np.inf),
        step=np.zeros(n_rows),
        loadings=np.broadcast_to(loading, n_rows).astype(float)[:, None],
        shapes=KNOTS[None],
    )
    table = queries.with_columns(
        predicted=distribution.centre,
        low=distribution.quantile(0.05),
        high=distribution.quantile(0.95),
    )
    return Forecasts(table, distribution)


def from_own_means(records, queries, spread=0.5):
    """Each trainee's own mean, else the subject's, give or take `spread` standard deviations."""
    results = records.usable
    own = results.group_by("trainee", "subject").agg(own=pl.mean("score"))
    everyone = results.group_by("subject").agg(mean=pl.mean("score"), sd=pl.std("score"))
    rows = queries.join(own, on=["trainee", "subject"], how="left", maintain_order="left")
    rows = rows.join(everyone, on="subject", maintain_order="left")
    rows = rows.join(records.subjects, on="subject", maintain_order="left")
    loading = np.where(rows["better"].fill_null("") == "lower", -0.4, 0.4)
    sd = rows["sd"].fill_null(1).clip(1e-3).to_numpy()
    return normal_forecasts(queries, rows["own"].fill_null(rows["mean"]), spread * sd, loading)


def planned(records, standard=None, forecast=from_own_means, week=None, places=None, **plan):
    """The outlook and the plan, by the pass marks unless a standard is given."""
    settings = Settings.model_validate({"plan": plan, "week": week, "remedial_places": places})
    test = coming_test(records, standard or pass_mark_standard(records.subjects), settings)
    outlook = look_ahead(records, test, forecast(records, test.queries))
    return outlook, make_plan(
        records, test, outlook, settings, study_log(records, test.rows, settings.plan)
    )


EVENTS = {
    "us-aft-2025": {
        "deadlift": ("lb", 210, 45),
        "hand_release_push_up": ("reps", 28, 9),
        "sprint_drag_carry": ("s", 130, 14),
        "plank": ("s", 140, 35),
        "two_mile_run": ("s", 1080, 90),
    },
    "cn-2014-university": {
        "vital_capacity": ("ml", 3400, 500),
        "run_50m": ("s", 8.6, 0.7),
        "sit_and_reach": ("cm", 9, 5),
        "standing_long_jump": ("cm", 205, 20),
        "pull_up": ("reps", 7, 3),
        "sit_up_1min": ("reps", 32, 8),
        "run_1000m": ("s", 275, 25),
        "run_800m": ("s", 265, 22),
    },
}


def scored_by(name, n_trainees):
    """Random results near a built-in standard's pass lines, and that standard."""
    rng = np.random.default_rng(0)
    ids = [f"T{number}" for number in range(n_trainees)]
    events = EVENTS[name.removesuffix("-combat")]
    results = pl.concat(
        pl.DataFrame({"trainee": ids, "subject": event, "score": rng.normal(mean, sd, n_trainees)})
        for event, (_, mean, sd) in events.items()
    ).with_columns(pl.col("score").abs())
    roster = pl.DataFrame({"trainee": ids, "sex": np.where(np.arange(n_trainees) % 5, "M", "F")})
    roster = roster.with_columns(age=20, study_year=1, height_cm=172, weight_kg=65)
    subjects = pl.DataFrame({"subject": list(events), "unit": [it[0] for it in events.values()]})
    standard = load_standard(name)
    return described_by(build_records(results, roster, subjects), standard), standard
