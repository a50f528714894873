"""A mixed linear model's effects, with their variances learnt from the data.

Generalised least squares by conjugate gradients, solved at once for all rows and for each fold
left out, so that every row also gets a value from effects that never saw its trainee.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from drillwise.forecasting.distribution import Floats, Indices

_PRIOR_WEIGHT = 1.0
_STEPS_A_ROUND = 10


@dataclass(frozen=True)
class Term:
    """Adds `values[i] · effects[level[i]]` to row i; level -1 adds nothing."""

    level: Indices
    values: Floats
    n_levels: int

    def matrix(self) -> sparse.csr_array:
        width, known = self.values.shape[1], self.level >= 0
        columns = (self.level[known, None] * width + np.arange(width)).astype(np.int32)
        ends = np.append(0, np.cumsum(known) * width).astype(np.int32)
        shape = (len(known), self.n_levels * width)
        return sparse.csr_array((self.values[known].ravel(), columns.ravel(), ends), shape=shape)

    def information(self, precision: sparse.csr_array) -> Floats:
        """(n_levels, width, width): the diagonal blocks of XᵀQX."""
        same = np.repeat(self.level, np.diff(precision.indptr)) == self.level[precision.indices]
        within = sparse.csr_array((precision.data * same, precision.indices, precision.indptr))
        width = self.values.shape[1]
        return (self.matrix().T @ (within @ self.values)).reshape(self.n_levels, width, width)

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


class Effects:
    def __init__(self, fold: Indices) -> None:
        self.terms: list[Term] = []
        self.variances: list[Floats] = []
        self._shapes: list[Floats] = []
        self._fold = fold
        self._used = (fold[:, None] != np.arange(-1, fold.max() + 1)).astype(np.float32)
        self._design = sparse.csr_array((len(fold), 0), dtype=np.float32)
        self._solution = np.zeros((0, self._used.shape[1]), np.float32)

    def add(self, terms: list[Term], variances: list[Floats]) -> None:
        self.terms += terms
        self.variances += variances
        self._shapes += [variance / variance.sum() for variance in variances]
        self._design = sparse.hstack([self._design, *map(Term.matrix, terms)], format="csr")
        n_new = self._design.shape[1] - len(self._solution)
        self._solution = np.pad(self._solution, [(0, n_new), (0, 0)])

    @property
    def values(self) -> list[Floats]:
        """(n_levels, width) for each term, from all rows."""
        return [block[..., 0] for block in self._blocks(self._solution)]

    def cross_fitted(self) -> Floats:
        return (self._design @ self._solution)[np.arange(len(self._fold)), self._fold + 1]

    def improve(self, targets: Floats, precision: sparse.csr_array, n_rounds: int) -> None:
        informations = [term.information(precision) for term in self.terms]
        for round_number in range(n_rounds):
            posteriors = [
                _inverse(information + np.diag(1 / variance).astype(np.float32))
                for information, variance in zip(informations, self.variances, strict=True)
            ]
            self._solve(targets, precision, posteriors)
            if round_number < n_rounds - 1:
                self.variances = list(
                    map(_learnt, self.values, posteriors, self.variances, self._shapes)
                )

    def _solve(
        self, targets: Floats, precision: sparse.csr_array, posteriors: list[Floats]
    ) -> None:
        """Some steps on from the last solution, preconditioned by each level's own posterior."""
        variances = list(map(np.tile, self.variances, map(len, posteriors)))
        penalty = 1 / np.concatenate(variances, dtype=np.float32)[:, None]

        def pulled_back(rows: Floats) -> Floats:
            return self._design.T @ (precision @ rows * self._used)

        misfit = targets[:, None].astype(np.float32) - self._design @ self._solution
        slope = pulled_back(misfit) - penalty * self._solution
        direction, last = np.zeros_like(slope), np.float32(1)
        for _ in range(_STEPS_A_ROUND):
            blocks = zip(posteriors, self._blocks(slope), strict=True)
            eased = np.concatenate([_times(posterior, block) for posterior, block in blocks])
            size = np.einsum("ij,ij->j", slope, eased) + 1e-12
            direction, last = eased + size / last * direction, size
            bent = pulled_back(self._design @ direction) + penalty * direction
            step = size / (np.einsum("ij,ij->j", direction, bent) + 1e-9)
            self._solution += step * direction
            slope -= step * bent

    def _blocks(self, stacked: Floats) -> list[Floats]:
        ends = np.cumsum([term.n_levels * term.values.shape[1] for term in self.terms])
        parts = zip(self.terms, np.split(stacked, ends[:-1]), strict=True)
        return [
            part.reshape(term.n_levels, term.values.shape[1], stacked.shape[1])
            for term, part in parts
        ]


def _inverse(matrices: Floats) -> Floats:
    return 1 / matrices if matrices.shape[1] == 1 else np.linalg.inv(matrices)


def _times(matrices: Floats, blocks: Floats) -> Floats:
    products = matrices * blocks if matrices.shape[1] == 1 else matrices @ blocks
    return products.reshape(-1, blocks.shape[2])


def _learnt(effects: Floats, posterior: Floats, variance: Floats, shape: Floats) -> Floats:
    """MacKay's update, squares over degrees of freedom, with a term's columns drawn together."""
    squares = (effects**2).sum(axis=0)
    freedom = np.maximum(1 - np.diagonal(posterior, 0, 1, 2) / variance, 0).sum(axis=0)
    pooled = shape * ((squares / shape).sum() + 0.2 * variance.sum()) / (freedom.sum() + 0.2)
    return np.maximum((squares + _PRIOR_WEIGHT * pooled) / (freedom + _PRIOR_WEIGHT), 1e-6)
