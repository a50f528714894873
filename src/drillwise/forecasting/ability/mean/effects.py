"""A mixed linear model's effects, with their variances learnt from the data.

Generalised least squares by conjugate gradients, solved at once for all rows and for each fold
left out, so that every row also gets a value from effects that never saw its trainee.
"""

import numpy as np

from drillwise.forecasting.ability.mean.terms import DesignMatrix, Term
from drillwise.forecasting.ability.precision import Precision
from drillwise.forecasting.conjugate_gradients import conjugate_gradients
from drillwise.forecasting.distribution import Floats, Indices
from drillwise.workers import on_threads

_PRIOR_WEIGHT = 1.0
_STEPS_A_ROUND = 10
_CONVERGED = 0.3
"""About twice the log likelihood that further steps could gain."""


class Effects:
    def __init__(self, fold: Indices) -> None:
        self.terms: list[Term] = []
        self.variances: list[Floats] = []
        self._shapes: list[Floats] = []
        self._precision: Precision | None = None
        self._informations: list[Floats] = []
        self._fold = fold
        self._used = (fold[:, None] != np.arange(-1, fold.max() + 1)).astype(np.float32)
        self._solution = np.zeros((0, self._used.shape[1]), np.float32)

    def add(self, terms: list[Term], variances: list[Floats]) -> None:
        self.terms += terms
        self.variances += variances
        self._shapes += [variance / variance.sum() for variance in variances]
        self._design = DesignMatrix(self.terms)
        n_new = self._design.n_effects - len(self._solution)
        self._solution = np.pad(self._solution, [(0, n_new), (0, 0)])

    @property
    def values(self) -> list[Floats]:
        """(n_levels, width) for each term, from all rows."""
        return [block[..., 0] for block in self._design.split(self._solution)]

    def cross_fitted(self) -> Floats:
        return self._design.times(self._solution)[np.arange(len(self._fold)), self._fold + 1]

    def improve(self, targets: Floats, precision: Precision, n_rounds: int) -> None:
        if precision is not self._precision:
            self._precision, self._informations = precision, []
        informations = self._informations
        informations += on_threads(
            lambda term: term.information(precision), self.terms[len(informations) :]
        )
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

    def _solve(self, targets: Floats, precision: Precision, posteriors: list[Floats]) -> None:
        """Some steps on from the last solution, preconditioned by each level's own posterior."""
        variances = list(map(np.tile, self.variances, map(len, posteriors)))
        penalty = 1 / np.concatenate(variances, dtype=np.float32)[:, None]

        def pulled_back(rows: Floats) -> Floats:
            return self._design.pulled_back(precision.times(rows) * self._used)

        def curvature(direction: Floats) -> Floats:
            return pulled_back(self._design.times(direction)) + penalty * direction

        def preconditioned(gradient: Floats) -> Floats:
            return np.concatenate(list(map(_times, posteriors, self._design.split(gradient))))

        misfit = targets[:, None].astype(np.float32) - self._design.times(self._solution)
        gradient = pulled_back(misfit) - penalty * self._solution
        self._solution += conjugate_gradients(
            curvature, preconditioned, gradient, _STEPS_A_ROUND, _CONVERGED
        )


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
