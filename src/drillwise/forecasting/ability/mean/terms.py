"""The terms of a mixed linear model, as a matrix X that is never written out."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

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
        products = np.zeros((len(self.level), effects.shape[2]), np.float32)
        for (rows, values), effect in zip(self._by_level, effects, strict=True):
            np.matmul(values, effect, out=products[rows])
        return products.take(self._sorting[1], axis=0)

    def pulled_back(self, by_row: Floats) -> Floats:
        """Xᵀ·by_row. (n_rows, k) -> (n_levels, width, k)"""
        by_row = by_row.take(self._sorting[0], axis=0)
        return np.array([values.T @ by_row[rows] for rows, values in self._by_level])

    def information(self, precision: Precision) -> Floats:
        """(n_levels, width, width): the diagonal blocks of XᵀQX."""
        weighted = precision.times(self.values, self.level)
        if self.width > 1:
            return self.pulled_back(weighted)
        sums = np.bincount(self.level + 1, (self.values * weighted)[:, 0], self.n_levels + 1)
        return sums[1:, None, None].astype(np.float32)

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
    def width(self) -> int:
        return self.values.shape[1]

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


class DesignMatrix:
    """All the terms side by side. Their effects lie end to end in an (n_effects, k) array."""

    def __init__(self, terms: list[Term]) -> None:
        sizes = [term.n_levels * term.width for term in terms]
        spans = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        self.n_effects, self._terms = sum(sizes), list(zip(terms, spans, strict=True))
        self._slopes = [(term, span) for term, span in self._terms if term.width > 1]
        # One pass over the rows serves all the other terms, in half the time of a pass for each.
        plain = [(term, span) for term, span in self._terms if term.width == 1]
        values = np.column_stack([term.values[:, 0] * (term.level >= 0) for term, _ in plain])
        places = np.column_stack([span.start + term.level.clip(0) for term, span in plain])
        ends = np.arange(len(values) + 1) * len(plain)
        shape = len(values), self.n_effects
        self._plain = sparse.csr_array((values.ravel(), places.ravel(), ends), shape)

    def times(self, effects: Floats) -> Floats:
        """(n_effects, k) -> (n_rows, k)"""
        products = self._plain @ effects
        for term, span in self._slopes:
            products += term.times(effects[span].reshape(term.n_levels, term.width, -1))
        return products

    def pulled_back(self, by_row: Floats) -> Floats:
        """(n_rows, k) -> (n_effects, k)"""
        sums = self._plain.T @ by_row
        for term, span in self._slopes:
            sums[span] = term.pulled_back(by_row).reshape(-1, by_row.shape[1])
        return sums

    def split(self, effects: Floats) -> list[Floats]:
        """(n_levels, width, k) for each term."""
        return [effects[span].reshape(term.n_levels, term.width, -1) for term, span in self._terms]
