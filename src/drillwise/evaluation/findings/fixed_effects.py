"""Least squares on crossed groupings, for many outcomes at once."""

import numpy as np
from scipy import sparse

from drillwise.forecasting.conjugate_gradients import conjugate_gradients
from drillwise.forecasting.distribution import Floats, Indices

_MOST_STEPS = 200
_TOLERANCE = 1e-5


def indicators(codes: Indices) -> sparse.csr_array:
    """(n_rows, n_groups)"""
    return sparse.csr_array((np.ones(len(codes), np.float32), codes, np.arange(len(codes) + 1)))


class FixedEffects:
    """The effects of `wanted` groups, with a free effect for each group of the other groupings.

    The wanted effects are shrunk by a hundredth, so that whatever the others can explain as
    well goes to the others. `absorbed` is solved in closed form, and may have very many groups.
    """

    def __init__(self, wanted: Indices, absorbed: Indices, others: list[Indices]) -> None:
        self._n_wanted = wanted.max() + 1
        self._design = sparse.hstack([*map(indicators, [wanted, *others])], format="csr")
        self._absorbed = indicators(absorbed)
        self._shares = (1 / np.bincount(absorbed)[:, None]).astype(np.float32)
        self._sizes = self._design.sum(axis=0)[:, None].astype(float)
        ridge = 0.01 * self._sizes[:, 0] * (np.arange(len(self._sizes)) < self._n_wanted)
        self._gram = (self._design.T @ self._design + sparse.diags_array(ridge)).tocsr()
        self._overlap = (self._absorbed.T @ self._design).tocsr().astype(float)

    def fit(self, outcomes: Floats) -> tuple[Floats, Floats]:
        """(n_rows, n) outcomes to (n_wanted, n) effects and (n_rows, n) residuals."""
        totals = self._design.T @ self._within(outcomes)
        effects = conjugate_gradients(
            self._curvature,
            lambda residual: residual / self._sizes,
            totals.astype(float),
            _MOST_STEPS,
            _TOLERANCE**2 * len(outcomes),
        )
        residuals = self._within(outcomes - self._design @ effects.astype(np.float32))
        return effects[: self._n_wanted], residuals

    def _within(self, values: Floats) -> Floats:
        return values - self._absorbed @ (self._absorbed.T @ values * self._shares)

    def _curvature(self, effects: Floats) -> Floats:
        return self._gram @ effects - self._overlap.T @ (self._overlap @ effects * self._shares)
