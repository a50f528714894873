"""What a trainee's other results say about one result, by Gaussian conditioning.

For `next` a forecast sees the results of earlier days; for `fill`, all but the row itself.
"""

from collections.abc import Iterator

import numpy as np

from drillwise.forecasting.ability.batches import (
    inverted,
    padded,
    runs,
    similar,
    transposed,
    whitening,
)
from drillwise.forecasting.ability.covariance import Covariance
from drillwise.forecasting.ability.falls import fall_evidence
from drillwise.forecasting.ability.summaries import View, loadings_of, summaries
from drillwise.forecasting.distribution import Floats, Indices, Mask
from drillwise.forecasting.options import Task
from drillwise.forecasting.rows import Findings, Points, day_key
from drillwise.workers import on_threads

WINDOW = 128
"""The most results that one forecast sees, so that time is linear in a history's length."""
_STRIDE = WINDOW // 2
_PAIRS_AT_ONCE = 100_000


def condition(
    covariance: Covariance,
    task: Task,
    past: Points,
    residuals: Floats,
    scores: Floats,
    upwards: Floats | None = None,
    queries: Points | None = None,
    joint: bool = False,
) -> Findings:
    """Findings for each query, or without queries for each past row. Given which way is
    `upwards` in each subject, they include the evidence of a fall."""
    asked = past if queries is None else queries
    if len(asked) == 0:
        nobody = Points(*np.zeros((5, 1), int))
        found = condition(covariance, task, past, residuals, scores, upwards, nobody)
        return {name: values[:0] for name, values in found.items()}
    # Padding points at row 0, which must exist even where nobody has a history.
    known = past if len(past) else asked
    residuals, scores = (np.append(v, 0).astype(np.float32) for v in (residuals, scores))

    def answer(windows: tuple[Indices, Mask, Indices, Mask]) -> tuple[Indices, Findings]:
        rows, real, targets, wanted = windows
        then, now = known[rows], asked[targets]
        visible = real[:, None, :] & wanted[:, :, None]
        among = covariance.among(then, real)
        found = {"loadings": np.empty((*targets.shape, 0), np.float32)}
        if task == "fill" and queries is None:
            itself = (targets - rows[:, :1]) * wanted
            view = _all_but(among, residuals[rows], visible, itself)
            between = among[np.arange(len(among))[:, None], itself]
        else:
            if task == "next":
                visible &= then.day[:, None, :] < now.day[:, :, None]
            between = covariance.between(now, then)
            whiten = whitening(among)
            view = _the_first(whiten, residuals[rows], visible, between, covariance.variance(now))
            if upwards is not None:
                found |= fall_evidence(view, whiten, residuals[rows], then, now, upwards)
            if joint:
                left = covariance.between(now, now) - view.weights @ between.mT
                found["loadings"] = loadings_of(left, view.variance, wanted)
        found |= summaries(view, then, now, residuals[rows], scores[rows])
        # With a weight on this, good results can repeat better than poor ones, or worse.
        sizes = np.abs(residuals[rows]) - 0.8 * np.sqrt(np.diagonal(among, 0, 1, 2))
        found["asymmetry"] = np.matvec(view.weights, sizes)
        own = view.visible & (then.subject[:, None, :] == now.subject[:, :, None])
        found["own_alone"] = _from_alone(between * own, among, residuals[rows])
        return targets[wanted], {name: values[wanted] for name, values in found.items()}

    answers: Findings = {}
    for places, found in on_threads(answer, _windows(task, past, asked)):
        for name, values in found.items():
            if name not in answers:
                answers[name] = np.empty((len(asked), *values.shape[1:]), np.float32)
            answers[name][places] = values
    return answers


def _from_alone(between: Floats, among: Floats, residuals: Floats) -> Floats:
    """The best forecast from one mean of the results, weighted by `between`."""
    variance = np.vecdot(between @ among, between) + 1e-12
    return np.matvec(between, residuals) * np.vecdot(between, between) / variance


def _the_first(
    whiten: Floats, residuals: Floats, visible: Mask, between: Floats, prior_variance: Floats
) -> View:
    """Each query sees a window's first rows, whose Cholesky factor is a corner of the whole's."""
    seen = visible.astype(np.float32)
    reach = between @ transposed(whiten) * seen
    pulls = ((whiten @ residuals[..., None]).mT * seen) @ whiten
    variance = np.maximum(prior_variance - np.vecdot(reach, reach), 1e-4)
    return View(visible, reach @ whiten * seen, variance, pulls, sharpness=seen @ whiten**2)


def _all_but(among: Floats, residuals: Floats, visible: Mask, itself: Indices) -> View:
    """Each row sees all the others, by taking it out of the inverse."""
    precision = inverted(among)
    alpha, diagonal = (precision @ residuals[..., None])[..., 0], np.diagonal(precision, 0, 1, 2)
    window = np.arange(len(among))[:, None]
    visible = visible & (itself[..., None] != np.arange(among.shape[1]))
    variance = 1 / diagonal[window, itself]
    weights = -precision[window, itself] * variance[..., None] * visible
    pulls = alpha[:, None, :] + weights * alpha[window, itself][..., None]
    sharpness = diagonal[:, None, :] + weights * precision[window, itself]
    return View(visible, weights, variance, pulls, sharpness)


def _windows(
    task: Task, past: Points, asked: Points
) -> Iterator[tuple[Indices, Mask, Indices, Mask]]:
    """Padded batches of windows of history, each with the queries that it answers."""
    start, end = (np.searchsorted(past.series, asked.series, side) for side in ("left", "right"))
    if task == "next":
        place = np.searchsorted(day_key(past.series, past.day), day_key(asked.series, asked.day))
        skipped = np.maximum(-(-(place - start - WINDOW) // _STRIDE) * _STRIDE, 0)
    else:
        times = [day_key(points.series, 0) + points.time for points in (past, asked)]
        place = np.arange(len(past)) if asked is past else np.searchsorted(times[0], times[1])
        skipped = (place - start - _STRIDE // 2) // _STRIDE * _STRIDE
        skipped = np.clip(skipped, 0, np.maximum(end - start - WINDOW, 0))
    length = np.minimum(end - start - skipped, WINDOW)
    # A trainee without history has an empty window of their own.
    start = np.where(length > 0, start + skipped, -1 - asked.series)
    order = np.argsort(start, kind="stable")
    first, count = runs(start[order], WINDOW)
    start, length = start[order[first]], length[order[first]]
    for batch in similar(length, count, budget=_PAIRS_AT_ONCE):
        places, wanted = padded(first[batch], count[batch])
        yield *padded(start[batch], length[batch]), order[places], wanted
