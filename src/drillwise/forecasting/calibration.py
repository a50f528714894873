"""How far off a forecast may be, learnt from errors on rows that the model had not seen."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from drillwise.forecasting.distribution import KNOTS, Distribution, Floats, Indices, mixed
from drillwise.forecasting.rows import Estimate, Trials

_LEVELS = np.array([-1.0, -0.35, 0.35, 1.0])
"""Errors have another shape near a floor or a ceiling, so forecasts are banded by level."""
_N_BANDS = len(_LEVELS) + 1
_PRIOR_ROWS = 40
_PRIOR_ROWS_OF_SHAPE = 150
_SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16
_MOST_SHARED = 0.9
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class Calibration:
    """log spread = ½ log variance + Cross-DeepFM's + slopes · signs + the subject's offset and
    slope by level."""

    slopes: Floats
    by_subject: Floats
    """(n_subjects + 1, 2); the last row, like the last shapes, is for subjects added since."""
    family: Indices
    """Each subject's shapes: its own, or those of all that are marked alike."""
    shapes: Floats
    """(n_families, n_bands, n_knots)"""

    @classmethod
    def fit(cls, trials: Trials, scales: pl.DataFrame) -> Self:
        estimate, errors, subject = trials.estimate, trials.errors, trials.subject
        shared, (side, line) = scales["shared"].to_numpy(), _censored(trials, scales)
        signs, level = _signs(estimate), _level(estimate)
        keys = np.append(np.where(shared, -1, np.arange(len(shared))), len(shared))
        family = np.unique(keys, return_inverse=True)[1]
        fitted = cls(np.zeros(signs.shape[1]), np.zeros((len(keys), 2)), family, np.empty(0))
        penalty = np.diag([10.0, *[_PRIOR_ROWS] * (signs.shape[1] - 1)])
        offsets = np.stack([np.ones(len(level)), level])

        def surprise() -> Floats:
            # The score of a Laplace likelihood, capped so that one wild error cannot rule.
            return np.minimum(np.abs(errors) / (0.8 * fitted.spread(estimate, subject)), 6) - 1

        for _ in range(6):
            # Of an error on a bound it is only known that it reached that far.
            errors = _completed(errors, side, line, fitted.spread(estimate, subject))
            pull = signs.T @ surprise() - penalty @ fitted.slopes
            fitted.slopes[:] += np.linalg.solve(signs.T @ signs + penalty, pull)
            # Whatever the sample says, less certainty about ability must widen the interval.
            fitted.slopes[1] = max(fitted.slopes[1], -0.3)
            for values, column in zip(offsets, fitted.by_subject.T, strict=True):
                pull = np.bincount(subject, values * surprise(), len(keys)) - _PRIOR_ROWS * column
                column += pull / (np.bincount(subject, values**2, len(keys)) + _PRIOR_ROWS)

        scaled, band = errors / fitted.spread(estimate, subject), _band(estimate)
        overall = _shape(scaled, KNOTS)
        by_band = [_shape(scaled[band == number], overall) for number in range(_N_BANDS)]
        cell = family[subject] * _N_BANDS + band
        ends = np.cumsum(np.bincount(cell, minlength=(family.max() + 1) * _N_BANDS))
        cells = np.split(scaled[np.argsort(cell)], ends[:-1])
        shapes = [_shape(found, by_band[number % _N_BANDS]) for number, found in enumerate(cells)]
        return replace(fitted, shapes=np.reshape(shapes, (-1, _N_BANDS, len(KNOTS))))

    def spread(self, estimate: Estimate, subject: Indices) -> Floats:
        offset, slope = self.by_subject.take(subject, axis=0, mode="clip").T
        change = _signs(estimate) @ self.slopes + offset + slope * _level(estimate)
        return np.sqrt(estimate.variance) * np.exp(change + estimate.log_spread)

    def distribution(
        self, estimate: Estimate, subject: Indices, scales: pl.DataFrame
    ) -> Distribution:
        """In each subject's own unit."""
        names = ("centre", "scale", "floor", "ceiling", "step")
        centre, scale, floor, ceiling, step = (scales[name].to_numpy()[subject] for name in names)
        rising = self.shapes.reshape(-1, len(KNOTS))
        shapes = np.vstack([rising, -rising[:, ::-1], KNOTS])
        shape = self.family.take(subject, mode="clip") * _N_BANDS + _band(estimate)
        shape += (scale < 0) * len(rising)
        centre = centre + scale * estimate.mean
        own_spread = estimate.narrowing * self.spread(estimate, subject)
        variance = own_spread**2 + estimate.wander
        spread = np.abs(scale) * np.sqrt(variance)

        # The mean of a go/no-go result is its chance, and leaves nothing to calibrate.
        either = (step > 0) & (ceiling - floor == step)
        chance = np.clip(centre[either] - floor[either], 0.01, 0.99)
        spread[either], shape[either] = 0.5, len(shapes) - 1
        centre[either] = floor[either] + 0.5 + 0.5 * ndtri(chance)

        fall_chance = (estimate.fall_chance * ~either).round(3)
        fall = (2 * scale * estimate.fall_size / spread).round() / 2
        # Most rows differ in none of these, and can share a mixture.
        outcomes = pl.DataFrame({"shape": shape, "chance": fall_chance, "fall": fall})
        distinct = outcomes.filter(pl.col("chance") > 0).unique(maintain_order=True)
        mixtures = mixed(shapes[distinct["shape"]], *distinct["chance", "fall"].to_numpy().T)
        places = outcomes.join(
            distinct.with_row_index(offset=len(shapes)),
            outcomes.columns,
            "left",
            maintain_order="left",
        )
        unmixed, shape = shape, places["index"].fill_null(places["shape"]).to_numpy()

        luck = estimate.luck / variance[:, None]
        luck /= np.maximum(luck.sum(axis=1, keepdims=True) / _MOST_SHARED, 1)
        sign = np.sign(scale)[:, None]
        loadings = sign * estimate.loadings * np.sqrt(1 - luck.sum(axis=1, keepdims=True))
        return Distribution(
            *(centre, spread, shape, subject, floor, ceiling, step),
            loadings=loadings.astype(np.float32),
            shapes=np.vstack([shapes, mixtures]),
            shared=(sign * np.sqrt(luck)).astype(np.float32),
            fall_chance=fall_chance.astype(np.float32),
            fell=estimate.fell > 0,
            fall=fall.astype(np.float32),
            unmixed=unmixed,
        )


def _censored(trials: Trials, scales: pl.DataFrame) -> tuple[Floats, Floats]:
    """For each trial: 1 or -1 if its error is only a least or a greatest one, and that error."""
    names = ("centre", "scale", "floor", "ceiling", "step", "bottom", "top")
    centre, scale, floor, ceiling, step, bottom, top = scales[names].to_numpy()[trials.subject].T
    mean = trials.estimate.mean
    score, lines = centre + scale * (mean + trials.errors), [floor + step / 2, ceiling - step / 2]
    heaped = [(score < lines[0]) & ~np.isnan(bottom), (score > lines[1]) & ~np.isnan(top)]
    side = np.select(heaped, [-1, 1]) * np.sign(scale)
    return side, (np.select(heaped, lines, score) - centre) / scale - mean


def _completed(errors: Floats, side: Floats, line: Floats, spread: Floats) -> Floats:
    """Censored errors are spread evenly over the normal tail beyond their line."""
    rows = np.flatnonzero(side)
    evenly = (np.arange(1, len(rows) + 1) * _GOLDEN_RATIO) % 1
    start = side[rows] * line[rows] / spread[rows]
    errors = errors.copy()
    errors[rows] = -side[rows] * spread[rows] * ndtri_exp(np.log(evenly) + log_ndtr(-start))
    return errors


def _level(estimate: Estimate) -> Floats:
    return np.clip(estimate.level, -2.5, 2.5)


def _band(estimate: Estimate) -> Indices:
    return np.searchsorted(_LEVELS, estimate.level)


def _signs(estimate: Estimate) -> Floats:
    """What foretells the size of an error."""
    level, typical = _level(estimate), np.clip(estimate.typical_level, -2.5, 2.5)
    logs = np.log(estimate.variance), np.log(estimate.roughness)
    return np.column_stack([np.ones(len(level)), *logs, level, level**2, typical])


def _shape(errors: Floats, prior: Floats) -> Floats:
    """Quantiles at the knots, drawn towards the prior's where few errors lie so far out."""
    if len(errors) == 0:
        return prior
    shares = ndtr(KNOTS)
    seen = np.interp(shares * (len(errors) + 1), np.arange(1, len(errors) + 1), np.sort(errors))
    beyond = len(errors) * np.minimum(shares, 1 - shares)
    trust = np.minimum(len(errors) / (len(errors) + _PRIOR_ROWS_OF_SHAPE), beyond / (beyond + 2))
    middle = len(KNOTS) // 2
    # Gaps are blended, not values, so that the shape keeps rising into the tails.
    gap_trust = np.minimum(trust[1:], trust[:-1])
    departures = np.convolve(gap_trust * np.diff(seen - prior), _SMOOTHING, "same")
    gaps = np.maximum(np.diff(prior) + departures, 0.1 * np.diff(prior))
    shape = np.append(0, np.cumsum(gaps))
    return (
        shape - shape[middle] + trust[middle] * seen[middle] + (1 - trust[middle]) * prior[middle]
    )
