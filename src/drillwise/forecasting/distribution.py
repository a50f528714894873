"""The predictive distribution: a shape for each forecast, joined by a Gaussian copula."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

Floats = NDArray[np.floating]
Indices = NDArray[np.integer]
Mask = NDArray[np.bool_]

KNOTS = np.linspace(-4, 4, 33)
"""The standard normal scores at which a shape is tabulated."""
_FIRST_KNOT, _KNOT_GAP = float(KNOTS[0]), float(KNOTS[1] - KNOTS[0])
SHARED = ("round", "round and subject", "unit", "unit and subject")
"""The luck that trainees have in common."""
_OPTIONAL = ("shared", "fell", "fall_chance", "fall", "unmixed", "trainee", "unit")
_NEEDED = ("centre", "spread", "shape", "subject", "floor", "ceiling", "step", "loadings")
_FACTOR, _OWN, _FALL, _FIRST_SHARED = range(4)
"""Streams of random numbers."""


@dataclass(frozen=True)
class Distribution:
    """Row i's result is `centre[i] + spread[i] * shapes[shape[i]](z)` for a standard normal z,
    held between `floor[i]` and `ceiling[i]`. Scores are in each subject's own unit."""

    centre: Floats
    spread: Floats
    shape: Indices
    subject: Indices
    floor: Floats
    ceiling: Floats
    step: Floats
    """1 for whole counts, 0 where results are continuous."""
    loadings: Floats
    """(n_rows, n_factors): the correlation of two rows of one trainee is their dot product."""
    shapes: Floats
    """(n_shapes, n_knots), each rising."""
    shared: Floats = field(default_factory=lambda: np.zeros((0, len(SHARED)), np.float32))
    """(n_rows, 4): each row's correlation with each kind of SHARED luck."""
    fell: Mask = field(default_factory=lambda: np.zeros(0, bool))
    """Whether the trainee has had a sudden fall, and is not back."""
    fall_chance: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    fall: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    unmixed: Indices = field(default_factory=lambda: np.zeros(0, np.int32))
    """Where a fall may last or come, `shape` is a mixture: the `unmixed` shape, moved by `fall`
    spreads with `fall_chance`, in all of a trainee's subjects at once."""
    trainee: Indices = field(default_factory=lambda: np.zeros(0, np.uint16))
    unit: Indices = field(default_factory=lambda: np.zeros(0, np.uint16))
    """Any numbers: rows with the same one get the same random numbers."""

    def __post_init__(self) -> None:
        for name in _OPTIONAL:
            if len(values := getattr(self, name)) == 0:
                zeros = np.zeros((len(self.centre), *values.shape[1:]), values.dtype)
                object.__setattr__(self, name, zeros)

    @classmethod
    def stacked(cls, first: Self, second: Self) -> Self:
        """The rows of both."""
        n = len(first.shapes)
        second = replace(second, shape=second.shape + n, unmixed=second.unmixed + n)
        both = (first, second)
        return cls(
            **{name: np.concatenate([vars(it)[name] for it in both]) for name in vars(first)}
        )

    def take(self, rows: Indices | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in _NEEDED + _OPTIONAL})

    def shifted(self, change: Floats) -> Self:
        return replace(self, centre=self.centre + change)

    def quantile(self, share: float) -> Floats:
        position = (ndtri(share) - _FIRST_KNOT) / _KNOT_GAP
        left = int(np.clip(position, 0, len(KNOTS) - 2))
        start, end = self.shapes[self.shape, left], self.shapes[self.shape, left + 1]
        residual = start + (position - left) * (end - start)
        return np.clip(self.centre + self.spread * residual, self.floor, self.ceiling)

    def chance_of_meeting(self, marks: Floats, higher_is_better: Mask) -> Floats:
        """The chance of each row's mark or better; NaN where the mark is NaN."""
        sign = np.where(higher_is_better, 1.0, -1.0)
        step = np.where(self.step > 0, self.step, 1.0)
        # A stepped result meets the mark from half a step short of the first value that does.
        rounded = sign * (np.ceil(sign * marks / step - 1e-9) - 0.5) * step
        line = np.where(self.step > 0, rounded, marks)
        residual = (line - self.centre) / self.spread
        chance = ndtr(-sign * normal_score(self.shapes[self.shape], residual[:, None])[:, 0])
        mixing = np.flatnonzero(self.fall_chance)
        weights, moves = _two_outcomes(self.fall_chance[mixing], self.fall[mixing])
        z = normal_score(self.shapes[self.unmixed[mixing]], residual[mixing, None] - moves)
        chance[mixing] = np.vecdot(weights, ndtr(-sign[mixing, None] * z))
        worst = np.where(higher_is_better, self.floor, -self.ceiling)
        best = np.where(higher_is_better, self.ceiling, -self.floor)
        return np.select([sign * marks <= worst, sign * marks > best], [1.0, 0.0], chance)

    def sample(self, n_draws: int, seed: int = 0, *, stepped: bool = True) -> Floats:
        """(n_rows, n_draws) results. A column is one possible test, of everyone together.

        Each trainee has random numbers of their own, which do not depend on who else is forecast.
        """
        nobody = np.zeros_like(self.subject)

        def normals(stream: int, whose: Indices, which: Indices = nobody) -> Floats:
            return _normals(n_draws, (seed, stream), whose, which)

        loadings = np.hstack([self.loadings, self.shared], dtype=np.float32)
        alone = np.sqrt(np.maximum(1 - (loadings**2).sum(axis=1, keepdims=True), 0))
        z = alone * normals(_OWN, self.trainee, self.subject)
        sources = [(_FACTOR, self.trainee, nobody + k) for k in range(self.loadings.shape[1])]
        for whose in (nobody, self.unit):
            for which in (nobody, self.subject):
                sources.append((_FIRST_SHARED + len(sources), whose, which))
        for loading, source in zip(loadings.T, sources, strict=True):
            if loading.any():
                draws = normals(*source)
                draws *= loading[:, None]
                z += draws

        mixing = np.flatnonzero(self.fall_chance)
        chance, shape = self.fall_chance[mixing, None], self.shape.copy()
        lasts = normals(_FALL, self.trainee[mixing], nobody[mixing]) < ndtri(chance)
        shape[mixing] = self.unmixed[mixing]
        scores = _between_knots(self.centre[:, None] + self.spread[:, None] * self.shapes[shape], z)
        scores[mixing] += (lasts - chance) * (self.fall * self.spread)[mixing, None]
        np.clip(scores, self.floor[:, None], self.ceiling[:, None], out=scores)
        if stepped:
            rows = self.step > 0
            scores[rows] = np.round(scores[rows] / self.step[rows, None]) * self.step[rows, None]
        return scores


def _between_knots(at_knots: Floats, z: Floats) -> Floats:
    """(n, n_knots) values, at (n, k) normal scores."""
    position = (z - _FIRST_KNOT) / _KNOT_GAP
    left = np.clip(np.floor(position), 0, len(KNOTS) - 2)
    cell = left.astype(np.intp) + np.arange(len(z))[:, None] * len(KNOTS)
    values = at_knots.take(cell)
    values += (position - left) * (at_knots.take(cell + 1) - values)
    return values


def normal_score(shapes: Floats, residuals: Floats) -> Floats:
    """The z at which each of (n, n_knots) shapes reaches its (n, k) residuals."""
    left = (shapes[:, None, 1:-1] < residuals[..., None]).sum(axis=2)
    start, end = (np.take_along_axis(shapes, left + side, axis=1) for side in (0, 1))
    return KNOTS[left] + _KNOT_GAP * (residuals - start) / (end - start)


def mixed(shapes: Floats, fall_chance: Floats, fall: Floats) -> Floats:
    """Each shape, moved by `fall` with that chance, and keeping its mean."""
    weights, moves = _two_outcomes(fall_chance, fall)
    grid = np.sort(np.hstack([shapes + move[:, None] for move in moves.T]), axis=1)
    below = sum(
        weight[:, None] * ndtr(normal_score(shapes, grid - move[:, None]))
        for weight, move in zip(weights.T, moves.T, strict=True)
    )
    scores = ndtri(np.clip(below, 1e-12, 1 - 1e-12))
    rows = [np.interp(KNOTS, z, values) for z, values in zip(scores, grid, strict=True)]
    return np.reshape(rows, (-1, len(KNOTS))) + 1e-4 * KNOTS


def _two_outcomes(chance: Floats, fall: Floats) -> tuple[Floats, Floats]:
    """(n, 2) chances and moves: the fall lasts, or it does not."""
    chances = np.column_stack([chance, 1 - chance])
    return chances, fall[:, None] * np.column_stack([1 - chance, -chance])


def _normals(n_draws: int, stream: tuple[int, int], whose: Indices, which: Indices) -> Floats:
    """(n_rows, n_draws): the shuffle for `which`, entered at a place that depends on `whose`."""
    kinds, kind = np.unique(which, return_inverse=True)
    shuffles = [_shuffle(n_draws, *stream, number) for number in kinds.tolist()]
    twice = np.tile(np.array(shuffles, np.float32).reshape(len(kinds), n_draws), 2)
    mixed = (whose.astype(np.uint64) + 1) * (2 * (which.astype(np.uint64) * 16 + stream[1]) + 1)
    start = (mixed * np.uint64(0x9E3779B97F4A7C15) >> 32) % n_draws
    return sliding_window_view(twice, n_draws, axis=1)[kind, start.astype(np.intp)]


@lru_cache(maxsize=4096)
def _shuffle(n_draws: int, *seeds: int) -> Floats:
    """Evenly spaced quantiles, shuffled: each subject's own chances are then nearly exact."""
    return np.random.default_rng(seeds).permutation(ndtri((np.arange(n_draws) + 0.5) / n_draws))
