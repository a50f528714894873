"""Outlooks and plans from forecasts that a test states itself."""

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import KNOTS, Distribution
from drillwise.forecasting.forecasts import Forecasts
from drillwise.planning import coming_test, look_ahead, make_plan
from drillwise.settings import Settings
from drillwise.standards import pass_mark_standard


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


def planned(records, standard=None, forecast=from_own_means, **plan):
    """The outlook and the plan, by the pass marks unless a standard is given."""
    settings = Settings.model_validate({"plan": plan})
    test = coming_test(records, standard or pass_mark_standard(records.subjects), settings)
    outlook = look_ahead(records, test, forecast(records, test.queries))
    return outlook, make_plan(records, outlook, settings.plan)
