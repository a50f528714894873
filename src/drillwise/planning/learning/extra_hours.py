"""What extra hours did for the results of one test, as draws that carry the doubt.

The weakest are chosen, and would have rebounded anyway. So each subject's results are regressed on
hours, allowing for the record by which trainees were chosen. The draws are a multiplier bootstrap
over trainees, which keeps together the subjects of one trainee's good or bad day.
"""

from typing import NamedTuple

import numpy as np

from drillwise.forecasting.distribution import Floats, Indices

N_DRAWS = 400
FEWEST_SPARE = 5
"""Degrees of freedom."""


class Multipliers(NamedTuple):
    """Standard normal numbers, (n, N_DRAWS) each."""

    trainees: Floats
    units: Floats

    @classmethod
    def drawn(cls, n_trainees: int, n_units: int) -> "Multipliers":
        rng = np.random.default_rng(0)
        halves = (rng.standard_normal((n, N_DRAWS // 2), np.float32) for n in (n_trainees, n_units))
        return cls(*(np.hstack([half, -half]) for half in halves))


def slope_draws(
    level: Floats, dose: Floats, known: Floats, trainee: Indices, unit: Indices, luck: Multipliers
) -> Floats | None:
    """(N_DRAWS,) what a dose of 1 adds to the level. None if `known` all but decides the dose."""
    columns = np.column_stack([level, dose, known])
    columns -= columns.mean(axis=0)
    explained, known = columns[:, :2], columns[:, 2:]
    # A slight ridge, as some features are constant or repeat others.
    solver = np.linalg.solve(known.T @ known + 0.01 * np.eye(known.shape[1]), known.T)
    level, left = (explained - known @ (solver @ explained)).T
    leverage = np.einsum("ij,ji->i", known, solver) + 1 / len(level)
    spare, spread = len(level) - leverage.sum() - 1, left @ left
    if spare < FEWEST_SPARE or spread < 0.01 * max(dose.max() ** 2, 1e-9):
        return None
    weights = left / spread
    slope = weights @ level
    residual = level - slope * left
    variance = residual @ residual / spare
    influence = weights * residual / np.sqrt(1 - (leverage + left * weights).clip(0, 0.9))
    # No less than the classical error, and widened as Student's t is in a small sample.
    influence *= max(1, np.sqrt(variance / spread / (influence @ influence + 1e-12))) * (
        1 + 1.3 / spare
    )
    shared = np.bincount(unit, weights, len(luck.units)) * _unit_sd(residual, variance, unit)
    return slope + influence @ luck.trainees[trainee] + shared @ luck.units


def _unit_sd(residual: Floats, variance: float, unit: Indices) -> float:
    """Of what a unit's results share, such as their examiner. It matters if hours went by unit."""
    sizes, sums = np.bincount(unit), np.bincount(unit, residual)
    excess = (sums**2 / sizes.clip(1)).sum() - variance * (np.count_nonzero(sizes) - 1)
    return float(np.sqrt(max(excess, 0) / max(len(unit) - (sizes**2).sum() / len(unit), 1)))
