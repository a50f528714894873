"""How one trainee's results vary together, fitted by marginal likelihood.

The covariance of results in subjects s and s', a time Δt apart, is

    stable[s,s'] + Σ drifting[s,s'] · exp(−|Δt|/ℓ) + same_day[s,s'] · [same day] + noise[s]

with each matrix low rank plus diagonal. Results with a time of day get a second, faster drift.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from drillwise.forecasting.ability.batches import inverted, padded, runs, similar, transposed
from drillwise.forecasting.ability.precision import Blocks, Precision
from drillwise.forecasting.distribution import Floats, Indices, Mask
from drillwise.forecasting.rows import Points
from drillwise.workers import on_threads

_LONGEST_RUN = 40
_PAIRS_A_STEP = 30_000
_PAIRS_A_PRODUCT = 200_000
_N_STEPS = 150
_RANK = 4
_OWN_PARAMETERS_FROM = 200
_ALWAYS_OWN = 24
_LOADING_PRIOR_SD = 0.2
_LOG_PRIOR_SD = 0.7
_JITTER = 1e-4
_LONGEST_TEST = 60
"""In days."""


@dataclass(frozen=True)
class Covariance:
    kind: Indices
    """Each subject's row of parameters. Rare and unseen subjects share row 0."""
    loadings: Floats
    """(n_parts, n_kinds, rank)"""
    log_own: Floats
    """(n_parts, n_kinds): the diagonals."""
    log_noise: Floats
    log_spans: Floats
    """ℓ of each drift, in days; empty where nobody was tested on two days."""

    @classmethod
    def initial(cls, points: Points, saw_retests: bool, random: np.random.Generator) -> Self:
        counts = np.append(np.bincount(points.subject), 0)
        few = np.count_nonzero(counts) <= _ALWAYS_OWN
        own = counts >= (1 if few else _OWN_PARAMETERS_FROM)
        gaps = np.diff(points.time)[np.diff(points.series) == 0]
        overnight = np.diff(points.day)[np.diff(points.series) == 0] > 0
        sorts = gaps[overnight], gaps[~overnight & (gaps > 0)]
        spans = [5 * np.median(sort) for sort in sorts if len(sort)]
        if not saw_retests and is_one_test(points):
            spans = []
        shares = np.array([0.5, *[0.3, 0.1][: len(spans)], 0.1] if spans else [1.0])
        # More factors than subjects and trainees can pin down would swallow the noise too.
        rank = min((np.count_nonzero(counts) + 1) // 2, max(points.person.max() // 15, 1), _RANK)
        own_shares = np.append(0.28, 0.15 * shares[1:])
        loadings = random.normal(0, 0.1, (len(shares), own.sum() + 1, rank))
        loadings[..., 0] = 0.55
        return cls(
            kind=np.where(own, own.cumsum(dtype=np.int64), 0),
            loadings=(loadings * np.sqrt(shares)[:, None, None]).astype(np.float32),
            log_own=np.log(np.outer(own_shares, np.ones(own.sum() + 1)), dtype=np.float32),
            log_noise=np.full(own.sum() + 1, np.log(0.15), np.float32),
            log_spans=np.log(spans, dtype=np.float32),
        )

    def kind_of(self, points: Points) -> Indices:
        return self.kind.take(points.subject, mode="clip")

    def noise(self, points: Points) -> Floats:
        return np.exp(self.log_noise)[self.kind_of(points)] + np.float32(_JITTER)

    def variance(self, points: Points) -> Floats:
        signal = ((self.loadings**2).sum(axis=-1) + np.exp(self.log_own)).sum(axis=0)
        return signal[self.kind_of(points)] + self.noise(points)

    def between(self, a: Points, b: Points) -> Floats:
        """(batch, n_a, n_b), without noise."""
        return _Pairs(self, a, b).total

    def among(self, points: Points, real: Mask) -> Floats:
        """(batch, n, n), with the identity in padded places."""
        return _padded(self.between(points, points), self.noise(points), real)

    def precision(self, points: Points, spread: Floats) -> Precision:
        """The inverse over all rows, each times its `spread`. Runs are taken to be independent."""
        starts, lengths = runs(points.series, _LONGEST_RUN)

        def blocks_of(batch: Indices) -> Blocks:
            rows, real = padded(starts[batch], lengths[batch])
            inverse = inverted(self.among(points[rows], real))
            return Blocks(rows, real, inverse / (spread[rows, None] * spread[rows][:, None]))

        return Precision(list(on_threads(blocks_of, similar(lengths, budget=_PAIRS_A_PRODUCT))))

    def fitted(
        self, points: Points, residuals: Floats, random: np.random.Generator, *, again: bool = False
    ) -> Self:
        """Adam on the log posterior, over batches of trainees. Fitting `again` is shorter."""
        n_steps = _N_STEPS // 5 if again else _N_STEPS
        starts, lengths = runs(points.series, _LONGEST_RUN)
        order = random.permutation(len(starts))
        starts, lengths = starts[order], lengths[order]
        batches = list(similar(lengths, budget=_PAIRS_A_STEP))
        values = {name: getattr(self, name).copy() for name in _FITTED}
        current = replace(self, **values)
        moments = {name: np.zeros((2, *value.shape), np.float32) for name, value in values.items()}
        epochs = [random.permutation(len(batches)) for _ in range(-(-n_steps // len(batches)))]
        for step, number in enumerate(np.concatenate(epochs)[:n_steps], start=1):
            rows, real = padded(starts[batches[number]], lengths[batches[number]])
            gradients = current.gradients(points[rows], residuals[rows] * real, real)
            rate = min(step / 5, 1.0, 1.5 * (1 - step / (n_steps + 1)))
            for name, (pace, pull) in _FITTED.items():
                gradient = gradients[name] + pull(values[name]) / len(batches)
                mean, square = moments[name]
                mean += 0.15 * (gradient - mean)
                square += 0.02 * (gradient**2 - square)
                values[name] -= rate * pace * mean / (np.sqrt(square / (1 - 0.98**step)) + 1e-6)
        return current

    def gradients(self, points: Points, residuals: Floats, real: Mask) -> dict[str, Floats]:
        """The gradient of the negative log likelihood, ½ tr((K⁻¹ − ααᵀ) ∂K) for α = K⁻¹r."""
        pairs, kind = _Pairs(self, points, points), self.kind_of(points)
        inverse = inverted(_padded(pairs.total, self.noise(points), real))
        alpha = inverse @ residuals[..., None].astype(np.float32)
        outer = (inverse - alpha * alpha.mT) * (0.5 * real[..., None].astype(np.float32))
        by_kind = sparse.csc_array(
            (np.ones(kind.size, np.float32), kind.ravel(), np.arange(kind.size + 1)),
            shape=(len(self.log_noise), kind.size),
        )
        loadings, own = [], []
        for part, closeness in enumerate(pairs.closeness):
            weighted = outer * closeness
            by_row = 2 * weighted @ self.loadings[part][kind]
            loadings.append(by_kind @ by_row.reshape(kind.size, -1))
            own.append(by_kind @ np.vecdot(weighted, pairs.same_subject).ravel())
        drifts = [np.vdot(outer * pairs.apart, part) for part in pairs.parts[1:-1]]
        return {
            "loadings": np.stack(loadings),
            "log_own": np.stack(own) * np.exp(self.log_own),
            "log_noise": by_kind @ np.diagonal(outer, 0, 1, 2).ravel() * np.exp(self.log_noise),
            "log_spans": np.array(drifts) / np.exp(self.log_spans),
        }


class _Pairs:
    """The parts of the covariance between two padded batches of points."""

    def __init__(self, covariance: Covariance, a: Points, b: Points) -> None:
        self.same_subject = (a.subject[:, :, None] == b.subject[:, None, :]).astype(np.float32)
        self.closeness: list[Floats | Mask] = [np.ones((), np.float32)]
        if len(covariance.log_spans):
            self.apart = np.abs((a.time[:, :, None] - b.time[:, None, :]).astype(np.float32))
            # Capped, since the denormal numbers past it are very slow.
            decays = (np.minimum(self.apart / span, 30) for span in np.exp(covariance.log_spans))
            self.closeness += [np.exp(-decay) for decay in decays]
            self.closeness.append(a.day[:, :, None] == b.day[:, None, :])
        kind_a, kind_b = covariance.kind_of(a), covariance.kind_of(b)
        matrices = zip(covariance.loadings, np.exp(covariance.log_own), self.closeness, strict=True)
        self.parts = []
        for loadings, own, closeness in matrices:
            shared = loadings[kind_a] @ transposed(loadings[kind_b])
            self.parts.append((shared + own[kind_a][..., None] * self.same_subject) * closeness)
        self.total = sum(self.parts[1:], self.parts[0])


def is_one_test(points: Points) -> bool:
    return bool(np.ptp(np.quantile(points.day, [0.1, 0.9])) <= _LONGEST_TEST)


def _padded(signal: Floats, noise: Floats, real: Mask) -> Floats:
    covariance = signal * (real[:, :, None] & real[:, None, :])
    diagonal = np.arange(real.shape[1])
    covariance[:, diagonal, diagonal] += np.where(real, noise, 1)
    return covariance


def _pull_loadings(loadings: Floats) -> Floats:
    return (loadings - loadings.mean(axis=1, keepdims=True)) / _LOADING_PRIOR_SD**2 + loadings


def _pull_logs(logs: Floats) -> Floats:
    return (logs - logs.mean(axis=-1, keepdims=True)) / _LOG_PRIOR_SD**2 + 0.3 * (logs + 2.5)


_FITTED: dict[str, tuple[float, Callable[[Floats], Floats]]] = {
    "loadings": (0.03, _pull_loadings),
    "log_own": (0.12, _pull_logs),
    "log_noise": (0.12, _pull_logs),
    "log_spans": (0.12, np.zeros_like),
}
"""Each parameter's step size, and the gradient of its prior: subjects are drawn together."""
