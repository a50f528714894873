"""The predictive distribution: a shape for each forecast, joined by a Gaussian copula."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

Floats = NDArray[np.floating]
Indices = NDArray[np.integer]
Mask = NDArray[np.bool_]

KNOTS = np.linspace(-4, 4, 33)
"""The standard normal scores at which a shape is tabulated."""
_KNOT_GAP = KNOTS[1] - KNOTS[0]
_PER_ROW = ("centre", "spread", "shape", "subject", "floor", "ceiling", "step", "loadings")


@dataclass(frozen=True)
class Distribution:
    """Row i's result is `centre[i] + spread[i] * shapes[shape[i]](z)` for a standard normal z,
    held between `floor[i]` and `ceiling[i]`. Scores are in each subject's own unit."""

    centre: Floats
    spread: Floats
    shape: Indices
    subject: Indices
    floor: Floats
    ceiling: Floats
    step: Floats
    """1 for whole counts, 0 where results are continuous."""
    loadings: Floats
    """(n_rows, n_factors): the correlation of two rows of one trainee is their dot product."""
    shapes: Floats
    """(n_shapes, n_knots), each rising."""

    def take(self, rows: Indices | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in _PER_ROW})

    def shifted(self, change: Floats) -> Self:
        return replace(self, centre=self.centre + change)

    def quantile(self, share: float) -> Floats:
        return self._score(np.full((len(self.centre), 1), ndtri(share)))[:, 0]

    def chance_of_meeting(self, marks: Floats, higher_is_better: Mask) -> Floats:
        """The chance of each row's mark or better; NaN where the mark is NaN."""
        sign = np.where(higher_is_better, 1.0, -1.0)
        step = np.where(self.step > 0, self.step, 1.0)
        # A stepped result meets the mark from half a step short of the first value that does.
        rounded = sign * (np.ceil(sign * marks / step - 1e-9) - 0.5) * step
        line = np.where(self.step > 0, rounded, marks)
        residual = (line - self.centre) / self.spread
        shapes = self.shapes[self.shape]
        left = (shapes[:, 1:-1] < residual[:, None]).sum(axis=1)
        start, end = (shapes[np.arange(len(left)), left + side] for side in (0, 1))
        chance = ndtr(-sign * (KNOTS[left] + _KNOT_GAP * (residual - start) / (end - start)))
        worst = np.where(higher_is_better, self.floor, -self.ceiling)
        best = np.where(higher_is_better, self.ceiling, -self.floor)
        return np.select([sign * marks <= worst, sign * marks > best], [1.0, 0.0], chance)

    def sample(self, n_draws: int, seed: int = 0, *, stepped: bool = True) -> Floats:
        """(n_rows, n_draws) results. A column is one joint draw over a trainee's subjects.

        All trainees share the same random numbers, so a trainee's draws do not depend on who
        else is forecast, and draws say nothing about how two trainees vary together.
        """

        def normals(stream: int, keys: Indices) -> Floats:
            rows = [_normals(n_draws, seed, stream, key) for key in keys.tolist()]
            return np.array(rows, np.float32).reshape(len(keys), n_draws)

        subjects, subject_of_row = np.unique(self.subject, return_inverse=True)
        loadings = self.loadings.astype(np.float32)
        alone = np.sqrt(np.maximum(1 - (loadings**2).sum(axis=1, keepdims=True), 0))
        shared = loadings @ normals(0, np.arange(loadings.shape[1]))
        scores = self._score(shared + alone * normals(1, subjects)[subject_of_row])
        if stepped:
            rows = self.step > 0
            scores[rows] = np.round(scores[rows] / self.step[rows, None]) * self.step[rows, None]
        return scores

    def _score(self, z: Floats) -> Floats:
        """(n_rows, n) normal scores to results."""
        position = (z - KNOTS[0]) / _KNOT_GAP
        left = np.clip(position.astype(np.intp), 0, len(KNOTS) - 2)
        cell = left + self.shape[:, None] * len(KNOTS)
        start, end = self.shapes.take(cell), self.shapes.take(cell + 1)
        residual = start + (position - left) * (end - start)
        scores = self.centre[:, None] + self.spread[:, None] * residual
        return np.clip(scores, self.floor[:, None], self.ceiling[:, None])


@lru_cache(maxsize=4096)
def _normals(n_draws: int, *seeds: int) -> Floats:
    """Evenly spaced quantiles, shuffled: each subject's own chances are then nearly exact."""
    return np.random.default_rng(seeds).permutation(ndtri((np.arange(n_draws) + 0.5) / n_draws))
