"""What a plan is worth to one trainee, in a form that is smooth and quick to search.

Counting joint draws would be too coarse: a half hour often changes none of them. Here a
trainee's subjects share one normal factor, their form on the day. Given that, subjects are
independent, so the logs of their chances add up, and so do their points' means and variances.
A plan is thus a sum of one vector of terms per subject, and its value a function of that sum.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtri

from drillwise.forecasting.distribution import KNOTS, Floats, Indices
from drillwise.planning.hours.limits import STEP
from drillwise.planning.hours.problem import Problem
from drillwise.planning.prospects import Prospects
from drillwise.standards import Scorer

FORMS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
LOG_WEIGHTS = np.log(_WEIGHTS / _WEIGHTS.sum())
N_TERMS = 4 + len(FORMS)
BONUS, MEAN, SHARED_SD, OWN_VARIANCE = range(4)
LOG_CHANCES = slice(4, None)
N_QUANTILES = 32
SMOOTHING = 1.5
"""In normal scores."""

FAR_BELOW = 0.1
"""The weight of nearing a line that is still out of reach, beside the chance itself."""
POINTS = 0.05
"""A hundredth more points is worth 0.05% of chance, so points decide only for the safe."""
LIFT = 3e-4
"""The weight of lifting weak subjects, which decides where neither chance nor points do."""


@dataclass(frozen=True)
class Objective:
    terms: Floats
    """(n_trainees, n_subjects, n_levels, N_TERMS), where level k is k steps of hours."""
    needed: Floats
    """(n_trainees,) the points that their subjects must add up to; -inf if none."""

    @classmethod
    def of(cls, problem: Problem) -> Self:
        """Of a shard."""
        problem = _smoothed(problem)
        now, n_levels = problem.prospects, problem.most.max() + 1
        levels = [problem.under(np.full(len(now.sign), k * STEP)) for k in range(n_levels)]
        terms = np.zeros((len(now.sign), n_levels, N_TERMS))
        shaped = terms.reshape(now.n_trainees, -1, n_levels, N_TERMS)
        # The mean of exp(-standing): the weaker and the less sure, the more there is to lift.
        relative_spread = np.minimum(now.distribution.spread / now.sd, 1.5)
        weakness = np.stack(
            [np.exp(relative_spread**2 / 2 - it.standing.clip(-30)) for it in levels], axis=1
        )
        weakness = weakness.reshape(shaped.shape[:3])
        shaped[..., BONUS] = -LIFT * weakness
        needed = np.full(now.n_trainees, -np.inf)
        if (scorer := now.scorer) is None:
            return cls(_credited(shaped, problem), needed)

        judged = scorer.judged
        shaped[judged, ..., BONUS] /= weakness[judged, :, 0].mean(axis=1)[:, None, None]
        loading = _form_loadings(now)[:, None]
        must = np.flatnonzero(
            scorer.must_pass & judged[scorer.owner] & ~np.isnan(scorer.pass_marks)
        )
        for k, level in enumerate(levels):
            terms[must, k, LOG_CHANCES] = _log_chances(level, scorer, must, loading[must])
        if now.has_points:
            mean, variance = np.stack([expected_points(it, scorer) for it in levels], axis=2)
            terms[..., MEAN] = mean
            terms[..., SHARED_SD] = loading * np.sqrt(variance)
            terms[..., OWN_VARIANCE] = (1 - loading**2) * variance
            needed[judged] = (scorer.pass_total - scorer.fixed)[judged]
            size = np.maximum(shaped[..., 0, MEAN].sum(axis=1), np.maximum(needed, 1))
            shaped[judged, ..., BONUS] /= 100
            shaped[..., BONUS] += POINTS * shaped[..., MEAN] / size[:, None, None]
        return cls(_credited(shaped, problem), needed)

    def at(self, who: Indices, steps: Indices) -> Floats:
        """(n_who, n_subjects, N_TERMS) the terms of (n_who, n_subjects) steps."""
        _, n_subjects, n_levels, _ = self.terms.shape
        row = who[:, None] * n_subjects + np.arange(n_subjects)
        cell = row * n_levels + np.minimum(steps, n_levels - 1)
        return self.terms.reshape(-1, N_TERMS).take(cell, axis=0)

    def value(self, who: Indices, sums: Floats) -> Floats:
        """(n_who, n_plans) the values of (n_who, n_plans, N_TERMS) summed terms."""
        logs = sums[..., LOG_CHANCES] + LOG_WEIGHTS
        if np.isfinite(self.needed).any():
            lead = sums[..., MEAN, None] + sums[..., SHARED_SD, None] * FORMS
            lead -= self.needed[who, None, None]
            logs += log_ndtr(lead / np.sqrt(sums[..., OWN_VARIANCE, None] + 0.05))
        top = logs.max(axis=2)
        log_chance = top + np.log(np.exp(logs - top[..., None]).sum(axis=2))
        return np.exp(log_chance) - FAR_BELOW * np.log1p(-log_chance) + sums[..., BONUS]


def _smoothed(problem: Problem) -> Problem:
    """Hours go by the slope of a chance. A shape's slope is noisy, being made of past errors."""
    distribution = problem.prospects.distribution
    middles = (KNOTS[1:] + KNOTS[:-1]) / 2
    near = np.exp(-(((middles[:, None] - middles) / SMOOTHING) ** 2) / 2)
    gaps = np.diff(distribution.shapes) @ (near / near.sum(axis=0))
    shapes = np.pad(gaps.cumsum(axis=1), ((0, 0), (1, 0)))
    shapes += np.average(distribution.shapes - shapes, 1, np.exp(-(KNOTS**2) / 2), keepdims=True)
    prospects = replace(problem.prospects, distribution=replace(distribution, shapes=shapes))
    return replace(problem, prospects=prospects)


def _credited(terms: Floats, problem: Problem) -> Floats:
    """A measurement's terms move to the subject whose hours serve it."""
    rows, source = terms.reshape(-1, *terms.shape[2:]), problem.rows_at(problem.served_by)
    served = np.flatnonzero(source != np.arange(len(source)))
    np.add.at(rows, source[served], rows[served])
    rows[served] = 0
    return terms


def _form_loadings(prospects: Prospects) -> Floats:
    """(n_rows,) each row's correlation with what its trainee's subjects have most in common."""
    loadings = prospects.distribution.loadings * prospects.sign[:, None]
    loadings = loadings.reshape(prospects.n_trainees, len(loadings) // prospects.n_trainees, -1)
    common = loadings.sum(axis=1, keepdims=True)
    common /= np.linalg.norm(common, axis=2, keepdims=True) + 1e-12
    return (loadings * common).sum(axis=2).ravel().clip(-0.9, 0.9)


def _log_chances(prospects: Prospects, scorer: Scorer, rows: Indices, loading: Floats) -> Floats:
    """(n_rows, n_forms) of meeting the pass mark."""
    chance = prospects.distribution.take(rows).chance_of_meeting(
        scorer.pass_marks[rows], scorer.higher_is_better[rows]
    )
    lead = ndtri(chance.clip(1e-300, 1 - 1e-15))[:, None]
    return log_ndtr((lead + loading * FORMS) / np.sqrt(1 - loading**2))


def expected_points(prospects: Prospects, scorer: Scorer) -> NDArray[np.floating]:
    """(2, n_rows) the mean and variance of what each row adds, given that it allows a pass."""
    shape = prospects.distribution
    shares = (np.arange(N_QUANTILES) + 0.5) / N_QUANTILES
    scores = np.stack([shape.quantile(share) for share in shares], axis=1)
    stepped = shape.step > 0
    step = shape.step[stepped, None]
    scores[stepped] = np.round(scores[stepped] / step) * step
    points, allowed = scorer.parts(scores)
    weights = allowed + 1e-6
    weights /= weights.sum(axis=1, keepdims=True)
    mean = (weights * points).sum(axis=1)
    return np.stack([mean, (weights * (points - mean[:, None]) ** 2).sum(axis=1)])
