"""The first stage: one trainee's standardised results, taken as jointly Gaussian."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from drillwise.forecasting.ability.basis import Basis
from drillwise.forecasting.ability.conditioning import condition
from drillwise.forecasting.ability.covariance import Covariance
from drillwise.forecasting.ability.effects import Effects
from drillwise.forecasting.ability.tastes import Tastes
from drillwise.forecasting.ability.typical import Typical
from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.options import Task
from drillwise.forecasting.rows import Findings, Rows

MANY_SUBJECTS = 25
"""From this many, a few shared abilities no longer describe how subjects go together."""

_TRUSTED = {"own": 1, "related": 1, "taste": 0, "level": 0}
"""How much each finding moves a forecast, until cross-fitted rows show otherwise."""
_DOUBT = 0.2
_UNSEEN_DRIFT = 0.25
"""One test cannot show how much trainees change by the next. This share of the variance among
them is assumed, which is about what first and second meets in two sports show."""


@dataclass(frozen=True)
class Ability:
    task: Task
    typical: Typical
    covariance: Covariance
    tastes: Tastes | None
    trust: dict[str, float]
    saw_retests: bool

    @classmethod
    def fit(
        cls, task: Task, history: Rows, fold: Indices, random: np.random.Generator
    ) -> tuple[Self, Findings]:
        """The model, and findings for each row as if it had been a query."""
        points, scores = history.points, history.standard
        typical, covariance, residuals = _fit_gaussian(history, fold, random)
        found = condition(covariance, task, points, residuals, scores)
        found["typical"] = scores - residuals
        found["variance"] += typical.predict(history)[1]
        tastes = None
        if len(np.unique(points.subject)) >= MANY_SUBJECTS and np.ptp(fold):
            tastes, suited = Tastes.fit(task, points, residuals, fold, random)
            found |= suited
        saw_retests = bool(np.mean(found["own_count"] > 0) > 0.02)
        return cls(task, typical, covariance, tastes, _trust(found, residuals), saw_retests), found

    def findings(self, history: Rows, queries: Rows, joint: bool = False) -> Findings:
        past, asked, scores = history.points, queries.points, history.standard
        residuals = scores - self.typical.predict(history)[0]
        found = condition(self.covariance, self.task, past, residuals, scores, asked, joint)
        found["typical"], unknown = self.typical.predict(queries)
        if not self.saw_retests:
            unknown += _UNSEEN_DRIFT * self.covariance.variance(asked) * (found["own_count"] > 0)
        found["loadings"] *= np.sqrt(found["variance"] / (found["variance"] + unknown))[:, None]
        found["variance"] += unknown
        if self.tastes:
            found |= self.tastes.findings(self.task, past, residuals, asked)
        return found

    def shifts(self, found: Findings) -> tuple[Floats, Floats]:
        """What the trainee's results add to the typical one: in this subject, and in others."""
        shifts = {name: weight * found[name].astype(float) for name, weight in self.trust.items()}
        return shifts.pop("own"), np.sum(list(shifts.values()), axis=0)


def _fit_gaussian(
    history: Rows, fold: Indices, random: np.random.Generator
) -> tuple[Typical, Covariance, Floats]:
    """The mean and the covariance in turn, since each is best fitted knowing the other."""
    points, scores = history.points, history.standard
    basis = Basis.fit(history)
    regressors = basis.regressors(history)
    typical, effects = Typical.start(basis, regressors), Effects(fold)

    def residuals_of(typical: Typical, precision: sparse.csr_array, n_rounds: int) -> Floats:
        new = typical.groupings[len(effects.terms) :]
        effects.add([grouping.term(regressors) for grouping in new], [g.variance for g in new])
        effects.improve(scores, precision, n_rounds)
        return scores - effects.cross_fitted()

    covariance = Covariance.initial(points, random)
    residuals = residuals_of(typical, covariance.precision(points), n_rounds=2)
    covariance = covariance.fitted(points, residuals, random)
    precision = covariance.precision(points)
    typical = typical.grown(regressors, precision @ residuals_of(typical, precision, n_rounds=1))
    residuals = residuals_of(typical, precision, n_rounds=5)
    return typical.solved(effects), covariance, residuals


def _trust(found: Findings, residuals: Floats) -> dict[str, float]:
    """A ridge regression, in which wild residuals count as merely large ones."""
    names = [name for name in _TRUSTED if name in found]
    prior, spread = np.array([_TRUSTED[name] for name in names]), np.sqrt(found["variance"])
    findings = np.column_stack([found[name] / spread for name in names])
    left = np.clip(residuals / spread - findings @ prior, -4, 4)
    change = np.linalg.solve(
        findings.T @ findings + np.eye(len(names)) / _DOUBT**2, left @ findings
    )
    return dict(zip(names, (prior + change).tolist(), strict=True))
