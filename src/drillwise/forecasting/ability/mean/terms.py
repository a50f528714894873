"""One term of a mixed linear model, as a matrix X that is never written out."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from drillwise.forecasting.ability.precision import Precision
from drillwise.forecasting.distribution import Floats, Indices


@dataclass(frozen=True)
class Term:
    """Adds `values[i] · effects[level[i]]` to row i; level -1 adds nothing."""

    level: Indices
    values: Floats
    n_levels: int

    def times(self, effects: Floats) -> Floats:
        """X·effects. (n_levels, width, k) -> (n_rows, k)"""
        if self._width == 1:
            return self._matrix @ effects[:, 0]
        products = np.zeros((len(self.level), effects.shape[2]), np.float32)
        for (rows, values), effect in zip(self._by_level, effects, strict=True):
            np.matmul(values, effect, out=products[rows])
        return products.take(self._sorting[1], axis=0)

    def pulled_back(self, by_row: Floats) -> Floats:
        """Xᵀ·by_row. (n_rows, k) -> (n_levels, width, k)"""
        if self._width == 1:
            return (self._matrix.T @ by_row)[:, None]
        by_row = by_row.take(self._sorting[0], axis=0)
        return np.array([values.T @ by_row[rows] for rows, values in self._by_level])

    def information(self, precision: Precision) -> Floats:
        """(n_levels, width, width): the diagonal blocks of XᵀQX."""
        return self.pulled_back(precision.times(self.values, self.level))

    def evidence(self, surprises: Floats, person: Indices) -> float:
        """In standard errors: how far different trainees at one level are surprised alike."""
        known = self.level >= 0
        visits, visit = np.unique(self.level[known] << 32 | person[known], return_inverse=True)
        agreement = chance = 0.0
        for values in self.values[known].T:
            scores = np.bincount(visit, values * surprises[known])
            sums, squares, fourths = (
                np.bincount(visits >> 32, p)
                for p in (scores, scores * scores, np.square(scores * scores))
            )
            agreement += (sums**2 - squares).sum()
            chance += 2 * (squares**2 - fourths).sum()
        return agreement / np.sqrt(max(chance, 0) + 1e-9)

    @property
    def _width(self) -> int:
        return self.values.shape[1]

    @cached_property
    def _matrix(self) -> sparse.csr_array:
        values, ends = self.values[:, 0] * (self.level >= 0), np.arange(len(self.level) + 1)
        return sparse.csr_array((values, self.level.clip(0), ends), (len(values), self.n_levels))

    @cached_property
    def _sorting(self) -> tuple[Indices, Indices]:
        """The rows in order of level, and the way back."""
        order = np.argsort(self.level, kind="stable")
        return order, np.argsort(order)

    @cached_property
    def _by_level(self) -> list[tuple[slice, Floats]]:
        """Dense blocks multiply several times faster than a sparse matrix of them."""
        order = self._sorting[0]
        edges = np.searchsorted(self.level[order], np.arange(self.n_levels + 1))
        return [(slice(a, b), self.values[order[a:b]]) for a, b in pairwise(edges)]
