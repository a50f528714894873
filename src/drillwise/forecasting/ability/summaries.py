"""A few numbers per forecast about the results that it sees."""

from dataclasses import dataclass

import numpy as np

from drillwise.forecasting.distribution import Floats, Mask
from drillwise.forecasting.rows import Findings, Points

_N_FACTORS = 4


@dataclass(frozen=True)
class View:
    """Each query's view of a window of results: (batch, n_queries, n_results)."""

    visible: Mask
    weights: Floats
    variance: Floats
    """(batch, n_queries)"""
    pulls: Floats
    """K⁻¹r, where K is the covariance of the visible results."""
    sharpness: Floats
    """The diagonal of K⁻¹."""


def summaries(view: View, then: Points, now: Points, residuals: Floats, scores: Floats) -> Findings:
    """The Gaussian forecast, and what it passes over: counts, gaps, extremes and unevenness."""
    own = view.visible & (then.subject[:, None, :] == now.subject[:, :, None])
    shares = view.weights * residuals[:, None, :]
    own_share = np.vecdot(shares, own.astype(np.float32))
    found = {"own": own_share, "related": shares.sum(axis=2) - own_share, "variance": view.variance}

    powers = np.stack([np.ones_like(scores), residuals, residuals**2, scores], axis=2)
    apart = np.abs((now.time[:, :, None] - then.time[:, None, :]).astype(np.float32))
    window = np.arange(len(scores))[:, None]
    for name, mask in (("own", own), ("all", view.visible)):
        seen = mask.astype(np.float32)
        count, *sums = np.moveaxis(seen @ powers, 2, 0)
        blank = np.where(count > 0, np.float32(0), np.nan)
        mean, square, level = (total / (count + blank) for total in sums)
        hidden = (1 - seen) * np.float32(1e9)
        nearest = (apart + hidden).argmin(axis=2)
        found |= {
            f"{name}_count": count,
            f"{name}_mean": mean,
            f"{name}_spread": np.sqrt(np.maximum(square - mean**2, 0)),
            f"{name}_gap": np.abs(now.time - then.time[window, nearest]) + blank,
            f"{name}_usual_score": level,
            f"{name}_last_score": scores[window, nearest] + blank,
            f"{name}_best_score": scores[window, (hidden - scores[:, None]).argmin(axis=2)] + blank,
            f"{name}_worst_score": scores[window, (hidden + scores[:, None]).argmin(axis=2)]
            + blank,
        }
    # How far each result lies from what the others suggest. Three usual ones are imagined too.
    surprise = np.abs(view.pulls) / np.sqrt(np.maximum(view.sharpness, 1e-6))
    unevenness = np.vecdot(np.minimum(surprise, 4), seen)
    return found | {"roughness": (unevenness / 0.8 + 3) / (count + 3)}


def loadings_of(covariance: Floats, variance: Floats, real: Mask) -> Floats:
    """(batch, n, n_factors) whose dot products are near the correlations: principal axes."""
    scale = real / np.sqrt(variance)
    correlation = covariance * scale[:, :, None] * scale[:, None, :]
    diagonal = np.arange(real.shape[1])
    correlation[:, diagonal, diagonal] = 0
    shared = np.abs(correlation).max(axis=2)
    for _ in range(2):
        correlation[:, diagonal, diagonal] = shared
        values, vectors = np.linalg.eigh(correlation)
        loadings = (vectors * np.sqrt(values.clip(0))[:, None, :])[..., : -_N_FACTORS - 1 : -1]
        shared = (loadings**2).sum(axis=2)
    loadings *= np.where(loadings.sum(axis=1, keepdims=True) < 0, -1, 1)
    loadings /= np.sqrt(np.maximum(shared, 1))[..., None]
    return np.pad(loadings, [(0, 0), (0, 0), (0, _N_FACTORS - loadings.shape[2])])
