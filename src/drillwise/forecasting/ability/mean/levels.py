"""What a whole round shares, and where that level will be at the next test.

A series of round levels is a Gaussian process with five parts: each round's luck, a random walk,
the season, a steady trend, and gains from practice that die away. A few rounds cannot say how
large each part is, so the forecast averages over a grid of sizes, weighted by how well each
explains the rounds so far. Sizes are in a subject's standard deviations.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.special import softmax

from drillwise.forecasting.distribution import Floats, Indices

_PRIORS = (
    {0.01: 0.2, 0.05: 0.2, 0.1: 0.3, 0.2: 0.23, 0.4: 0.07},  # luck
    {0.01: 0.55, 0.07: 0.35, 0.2: 0.1},  # the walk's step
    {0.0: 0.8, 0.1: 0.15, 0.3: 0.05},  # the season
    {0.03: 0.35, 0.2: 0.25, 0.7: 0.25, 2.0: 0.15},  # the trend, in a year
    {0.0: 0.45, 0.2: 0.35, 0.7: 0.2},  # the first gain from practice
    {0.15: 0.5, 0.5: 0.5},  # each further gain, as a share of the one before
)
_SIZES = np.array(list(product(*_PRIORS)))
_LOG_PRIOR = np.log(list(product(*(prior.values() for prior in _PRIORS)))).sum(axis=1)
_MOST_ROUNDS = 12
_HORIZONS = np.array([0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4, 6, 8])
"""In usual gaps between rounds. No trend is followed further."""
_OTHER_SUBJECTS = 4
"""How many subjects' worth of evidence one subject takes from the rest."""
_UNFORESEEN = 0.07
"""A few rounds can be calm by chance, and the next may still be unlike them all."""
_YEAR = 365.25


@dataclass(frozen=True)
class Levels:
    """The forecast at some times to come. The last column is for subjects added since."""

    times: Floats
    means: Floats
    """(n_times, n_subjects + 1)"""
    common_variance: Floats
    """(n_times,): of what all subjects share."""
    own_variance: Floats
    """(n_times, n_subjects + 1)"""
    coming_gain: float
    """From the last round to the next, over all subjects."""

    @classmethod
    def fit(cls, times: Floats, levels: Floats, noise: Floats, upwards: Floats) -> Self:
        """`levels` is (n_rounds, n_subjects), NaN where a round lacks a subject, and `noise` the
        variance of one round's estimates. `upwards` is -1 where a lower level is the better."""
        first = max(len(times) - _MOST_ROUNDS, 0)
        times, levels, noise = times[first:], levels[first:] * upwards, noise[first:]
        ahead = times[-1] + np.median(np.diff(times)) * _HORIZONS
        common = np.nanmean(levels, axis=1, keepdims=True)
        own = np.nan_to_num(levels - common)
        n_subjects = (~np.isnan(levels)).any(axis=0).sum()
        rounds = _Rounds(times, ahead, first)
        mean, variance = rounds.forecast(common, noise / n_subjects, lean=0.5, scale=1)
        own_mean, own_variance = rounds.forecast(own, noise, lean=0, scale=0.7)
        own_variance *= 1 - 1 / n_subjects
        return cls(
            ahead,
            np.hstack([(mean + own_mean) * upwards, mean]),
            variance[:, 0] + _UNFORESEEN**2,
            np.hstack([own_variance, own_variance.mean(axis=1, keepdims=True)]),
            float(np.interp(1, _HORIZONS, mean[:, 0]) - common[-1, 0]),
        )

    def at(self, time: Floats, subject: Indices) -> tuple[Floats, Floats]:
        """Each row's level, and (n_rows, 2) its variance: shared by all subjects, and its own."""
        place = np.interp(time, self.times, np.arange(len(self.times)))
        before = np.minimum(place.astype(int), len(self.times) - 2)
        subject = np.minimum(subject, self.means.shape[1] - 1)

        def between(table: Floats) -> Floats:
            start, end = table[before, subject], table[before + 1, subject]
            return start + (place - before) * (end - start)

        common = np.interp(time, self.times, self.common_variance)
        return between(self.means), np.column_stack([common, between(self.own_variance)])


@dataclass(frozen=True)
class _Rounds:
    held: Floats
    ahead: Floats
    """Times in days."""
    n_earlier: int
    """Rounds before the first of these, in which practice has had its effect."""

    def forecast(
        self, series: Floats, noise: Floats, lean: float, scale: float
    ) -> tuple[Floats, Floats]:
        """(n_held, n_series) levels to their means and variances, (n_ahead, n_series).

        Practice is expected to gain `lean` times its size, and all sizes are times `scale`.
        """
        n = len(self.held)
        practice, covariance = self._prior()
        expected = lean * practice[..., None]
        # The first term leaves the series' own average free.
        covariance = 25 + scale**2 * covariance
        known = covariance[:, :n, :n] + np.diag(noise)
        inverse, departures = np.linalg.inv(known), series - expected[:, :n]
        pulls, between = inverse @ departures, covariance[:, n:, :n]
        means = expected[:, n:] + between @ pulls
        variances = np.diagonal(covariance, 0, 1, 2)[:, n:] - np.vecdot(between @ inverse, between)

        fits = -0.5 * ((departures * pulls).sum(axis=1) + np.linalg.slogdet(known)[1][:, None])
        others = fits.sum(axis=1, keepdims=True) - fits
        borrowed = min(_OTHER_SUBJECTS / series.shape[1], 1) * others
        weights = softmax(_LOG_PRIOR[:, None] + fits + borrowed, axis=0)[:, None]
        mean = (weights * means).sum(axis=0)
        return mean, (weights * (variances[..., None] + (means - mean) ** 2)).sum(axis=0)

    def _prior(self) -> tuple[Floats, Floats]:
        """For each row of sizes: the curve of practice, and the covariance among all the times."""
        luck, walk, season, trend, gain, kept = _SIZES.T[..., None, None]
        days = np.append(self.held, self.ahead) - self.held[0]
        years, steps = days / _YEAR, days / np.median(np.diff(self.held))
        n = len(self.held)
        n_taken = self.n_earlier + np.append(np.arange(n), n - 1 + np.maximum(_HORIZONS, 1))
        practice = gain * (1 - kept**n_taken) / (1 - kept)
        covariance = (
            luck**2 * np.eye(len(days))
            + walk**2 * np.minimum.outer(steps, steps)
            + season**2 * np.cos(2 * np.pi * np.subtract.outer(years, years))
            + trend**2 * np.outer(years, years)
            + practice * practice.mT
        )
        return practice[:, 0], covariance
