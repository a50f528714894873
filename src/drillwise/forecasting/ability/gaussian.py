"""Fitting the Gaussian model's mean and covariance."""

from typing import NamedTuple

import numpy as np

from drillwise.forecasting.ability.covariance import Covariance
from drillwise.forecasting.ability.falls import find_falls
from drillwise.forecasting.ability.fanning import Fanning
from drillwise.forecasting.ability.mean.basis import Basis
from drillwise.forecasting.ability.mean.effects import Effects
from drillwise.forecasting.ability.mean.typical import Typical
from drillwise.forecasting.ability.precision import Precision
from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.rows import Rows


class Gaussian(NamedTuple):
    typical: Typical
    fanning: Fanning
    covariance: Covariance
    residuals: Floats
    fallen: Floats
    """The part of each residual that is a fall, which the fit leaves out."""
    unknown: Floats
    """The variance owed to groups that nobody else is in."""


def fit_gaussian(
    history: Rows,
    fold: Indices,
    saw_retests: bool,
    upwards: Floats | None,
    random: np.random.Generator,
) -> Gaussian:
    """The mean and the covariance in turn, since each is best fitted knowing the other."""
    points, scores = history.points, history.standard
    basis, regressors = Basis.fit(history, saw_retests)
    typical, effects = Typical.start(basis, regressors), Effects(fold)

    def residuals_of(typical: Typical, precision: Precision, n_rounds: int) -> Floats:
        if new := typical.groupings[len(effects.terms) :]:
            effects.add([grouping.term(regressors) for grouping in new], [g.variance for g in new])
        effects.improve(scores, precision, n_rounds)
        return scores - effects.cross_fitted()

    covariance = Covariance.initial(points, saw_retests, random)
    precision = covariance.precision(points, np.ones(len(scores), np.float32))
    residuals = residuals_of(typical, precision, n_rounds=2)
    fallen: Floats = np.zeros(len(scores))
    if upwards is not None:
        fallen = find_falls(points, residuals, precision, upwards)
        scores, residuals = scores - fallen, residuals - fallen
    fanning = Fanning.fit(points.subject, scores - residuals, residuals)
    spread = fanning.spread(points.subject, scores - residuals)
    covariance = covariance.fitted(points, residuals / spread, random)
    precision = covariance.precision(points, spread)
    surprises = precision.times(residuals_of(typical, precision, n_rounds=1)[:, None])[:, 0]
    typical = typical.grown(regressors, surprises)
    residuals = residuals_of(typical, precision, n_rounds=5)
    typical = typical.solved(effects, regressors, history)
    unknown = typical.given(effects.terms, points).unknown.sum(axis=1)
    return Gaussian(typical, fanning, covariance, residuals + fallen, fallen, unknown)
