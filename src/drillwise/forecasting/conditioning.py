"""What a trainee's other results say about one result.

This is the only place that decides which results a forecast may see: for `next`, those of
earlier days; for `fill`, all but the row itself.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from drillwise.forecasting.batches import Mask, padded, runs, similar
from drillwise.forecasting.covariance import Covariance, H
from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.options import Task
from drillwise.forecasting.rows import Points, day_key

_WINDOW = H("WIN", 128)
"""The most results that one forecast sees, so that time is linear in a history's length."""
_STRIDE = _WINDOW // 2
_PAIRS_AT_ONCE = 100_000
_N_FACTORS = 4


def condition(
    covariance: Covariance,
    task: Task,
    past: Points,
    residuals: Floats,
    scores: Floats,
    queries: Points | None = None,
    joint: bool = False,
) -> dict[str, Floats]:
    """For each query, or else each past row: shifts of the mean, a variance and summaries."""
    asked = past if queries is None else queries
    answers: dict[str, Floats] = defaultdict(lambda: np.empty(len(asked), np.float32))
    loadings = np.zeros((len(asked), _N_FACTORS * joint), np.float32)
    # A last row stands in where a trainee has no history.
    residuals, scores = (np.append(v, 0).astype(np.float32) for v in (residuals, scores))
    known = past if len(past) else asked
    for rows, real, targets, wanted in _windows(task, past, asked):
        then, now = known[rows], asked[targets]
        visible = real[:, None, :] & wanted[:, :, None]
        among = covariance.among(then, real)
        if task == "fill" and queries is None:
            itself = (targets - rows[:, :1]) * wanted
            visible &= itself[:, :, None] != np.arange(rows.shape[1])
            inverse = np.linalg.inv(among)[np.arange(len(rows))[:, None], itself]
            variance = 1 / np.take_along_axis(inverse, itself[..., None], axis=2)[..., 0]
            weights = -inverse * variance[..., None] * visible
        else:
            if task == "next":
                visible &= then.day[:, None, :] < now.day[:, :, None]
            # Rows are in time order, and the Cholesky factor of the first rows is its corner.
            whiten = np.linalg.inv(np.linalg.cholesky(among))
            reach = covariance.between(now, then) @ np.ascontiguousarray(whiten.mT) * visible
            variance = covariance.variance(now) - (reach**2).sum(axis=2)
            weights = reach @ whiten * visible
            if joint:
                left = covariance.between(now, now) - reach @ reach.mT
                loadings[targets[wanted]] = _loadings(left, variance, wanted)[wanted]
        own = visible & (then.subject[:, None, :] == now.subject[:, :, None])
        shares = weights * residuals[rows][:, None, :]
        own_shift = np.vecdot(shares, own.astype(np.float32))
        found = {
            "own": own_shift,
            "related": shares.sum(axis=2) - own_shift,
            "variance": np.maximum(variance, 1e-4),
            **_summaries(then, now, visible, own, weights, residuals[rows], scores[rows]),
        }
        for name, values in found.items():
            answers[name][targets[wanted]] = values[wanted]
    return {**answers, "loadings": loadings}


def _windows(
    task: Task, past: Points, asked: Points
) -> Iterator[tuple[Indices, Mask, Indices, Mask]]:
    """Padded batches of windows of history, each with the queries that it answers."""
    start, end = (np.searchsorted(past.series, asked.series, side) for side in ("left", "right"))
    if task == "next":
        place = np.searchsorted(day_key(past.series, past.day), day_key(asked.series, asked.day))
        skipped = np.maximum(-(-(place - start - _WINDOW) // _STRIDE) * _STRIDE, 0)
    else:
        place = (
            np.arange(len(past))
            if asked is past
            else np.searchsorted(
                day_key(past.series, 0) + past.time, day_key(asked.series, 0) + asked.time
            )
        )
        skipped = (place - start - _STRIDE // 2) // _STRIDE * _STRIDE
        skipped = np.clip(skipped, 0, np.maximum(end - start - _WINDOW, 0))
    start = np.where(end > start, start + skipped, -1)
    length = np.minimum(end - start, _WINDOW) * (start >= 0)
    order = np.argsort(start, kind="stable")
    first, count = runs(start[order], _WINDOW)
    start, length = start[order[first]], length[order[first]]
    for batch in similar(length, count, budget=_PAIRS_AT_ONCE):
        places, wanted = padded(first[batch], count[batch])
        yield *padded(start[batch], length[batch]), order[places], wanted


def _loadings(covariance: Floats, variance: Floats, real: Mask) -> Floats:
    """(batch, n, n_factors) whose dot products are near the correlations: principal axes."""
    scale = real / np.sqrt(np.maximum(variance, 1e-4))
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


def _summaries(
    then: Points,
    now: Points,
    visible: Mask,
    own: Mask,
    weights: Floats,
    residuals: Floats,
    scores: Floats,
) -> dict[str, Floats]:
    """What a Gaussian model passes over: counts, gaps, extremes and unevenness."""
    powers = np.stack([np.ones_like(scores), residuals, residuals**2, scores], axis=2)
    apart = np.abs((now.time[:, :, None] - then.time[:, None, :]).astype(np.float32))
    found = {}
    for name, mask in (("own", own), ("all", visible)):
        sums = mask.astype(np.float32) @ powers
        count = sums[..., 0]
        _, mean, square, level = np.moveaxis(
            sums / np.where(count > 0, count, np.nan)[..., None], 2, 0
        )
        nearest = np.where(mask, apart, np.inf).argmin(axis=2)
        blank = np.where(count > 0, 0, np.nan)
        found |= {
            f"{name}_count": count,
            f"{name}_mean": mean,
            f"{name}_level": level,
            f"{name}_spread": np.sqrt(np.maximum(square - mean**2, 0)),
            f"{name}_gap": np.take_along_axis(apart, nearest[..., None], 2)[..., 0] + blank,
            f"{name}_best": np.where(mask, scores[:, None, :], -np.inf).max(axis=2) + blank,
            f"{name}_worst": np.where(mask, scores[:, None, :], np.inf).min(axis=2) + blank,
            f"{name}_last": np.take_along_axis(scores, nearest, 1) + blank,
        }
    shift = weights @ residuals[..., None]
    away = residuals[:, None, :] - shift
    found["skew"] = np.vecdot(weights, np.abs(away) * away)
    found["rough"] = np.vecdot(np.abs(weights), np.abs(away))
    found["same_day"] = (visible & (apart < 0.5)).sum(axis=2)
    return found
