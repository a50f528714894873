"""The usual training, within the same hours and capacities as the plan that is compared with it."""

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Floats
from drillwise.planning.hours.limits import STEP, Limits

_PASSES = 8


def even_split(limits: Limits) -> Floats:
    """(n_rows,) hours. What one subject has no room for is shared among the others."""
    most = limits.column("free_most").copy()
    hours: Floats = np.zeros(len(most))
    for _ in range(_PASSES):
        is_open = hours < most - 1e-9
        left = limits.column("hours") - _by_trainee(limits, hours)
        if not (left * is_open > 1e-6).any():
            break
        hours = np.minimum(hours + left / np.maximum(_by_trainee(limits, is_open * 1.0), 1), most)
        cut = _within_capacities(limits, hours)
        most[cut < hours] = cut[cut < hours]
        hours = cut
    return hours


def cut_to_fit(limits: Limits, hours: Floats) -> Floats:
    """(n_rows,) logged hours within what the user's settings now allow."""
    hours = np.minimum(hours, limits.column("stated_most"))
    share = limits.column("hours") / np.maximum(_by_trainee(limits, hours), 1e-9)
    return _within_capacities(limits, hours * np.minimum(share, 1))


def _by_trainee(limits: Limits, values: Floats) -> Floats:
    """(n_rows,) the sum over each row's trainee."""
    owner = limits.rows.select(pl.col("trainee").rle_id()).to_series().to_numpy()
    return np.bincount(owner, values)[owner]


def _within_capacities(limits: Limits, hours: Floats) -> Floats:
    hours = hours.copy()
    for capacity in limits.capacities:
        if (used := hours[capacity.rows].sum()) > capacity.steps * STEP:
            hours[capacity.rows] *= capacity.steps * STEP / used
    return hours
