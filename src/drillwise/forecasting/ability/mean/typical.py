"""The typical result for such a trainee on such a day: smooth slopes and group effects."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from drillwise.forecasting.ability.mean.basis import Basis, Regressors
from drillwise.forecasting.ability.mean.effects import Effects
from drillwise.forecasting.ability.mean.levels import Levels
from drillwise.forecasting.ability.mean.terms import Term
from drillwise.forecasting.distribution import SHARED, Floats, Indices
from drillwise.forecasting.rows import Points, Rows

MOST_ADDED = 5
_MOST_PAIRED = 6
_MOST_SLOPES = 120
_MOST_SLOPE_PAIRS = 4_000_000
_LEAST_EVIDENCE = 2.0
_RESULT_NOISE = 0.15
"""About the variance of one result, given its trainee's others."""

_personal, _product = pl.col("personal"), pl.col("product")


@dataclass(frozen=True)
class Grouping:
    columns: list[str]
    """Rows that agree in all of these share a level; without any, all rows do."""
    variance: Floats
    slopes: Indices | None = None
    """Columns of the basis; None for one effect per level."""
    levels: Indices = field(default_factory=lambda: np.zeros(1, np.int64))
    centres: Floats = field(default_factory=lambda: np.zeros((1, 1), np.float32))
    """Each level's mean of those columns, so that a slope cannot pass for the level's effect."""
    effects: Floats = field(default_factory=lambda: np.empty(0))

    def found_in(self, rows: Regressors) -> Self:
        """With the levels that trainees share: one trainee's alone is their own ability."""
        if not self.columns:
            return self
        keys, first, level = np.unique(self._keys(rows), return_index=True, return_inverse=True)
        shared = np.bincount(level, rows.person != rows.person[first][level]) > 0
        if self.slopes is None:
            return replace(self, levels=keys[shared])
        # Each level costs the square of its slopes. Straight ones come first, and are kept.
        width = min(int((_MOST_SLOPE_PAIRS / len(keys)) ** 0.5), _MOST_SLOPES)
        slopes = self.slopes[:width]
        sums = np.array([np.bincount(level, rows.basis[:, column]) for column in slopes])
        centres = (sums / np.bincount(level)).T[shared].astype(np.float32)
        return type(self)(self.columns, self.variance[:width], slopes, keys[shared], centres)

    def term(self, rows: Regressors) -> Term:
        keys = self._keys(rows)
        place = np.searchsorted(self.levels[:-1], keys)
        values: Floats = np.ones((len(keys), 1), np.float32)
        if self.slopes is not None:
            values = rows.basis[:, self.slopes] - self.centres[place]
        return Term(np.where(self.levels[place] == keys, place, -1), values, len(self.levels))

    def effect_on(self, term: Term) -> Floats:
        return (term.level >= 0) * np.einsum("ij,ij->i", term.values, self.effects[term.level])

    def _keys(self, rows: Regressors) -> Indices:
        keys = np.zeros(len(rows.person), np.int64)
        for name in self.columns:
            keys = keys * 2_654_435_761 + rows.groups[name]
        return keys


class Expected(NamedTuple):
    mean: Floats
    unknown: Floats
    """(n_rows, 4): the variance owed to groups never seen, by how it is SHARED."""
    wander: Floats
    """(n_rows, 2): the variance of a coming round's level, in all subjects and in each."""


@dataclass(frozen=True)
class Typical:
    basis: Basis
    groupings: list[Grouping]
    levels: Levels | None = None

    @classmethod
    def start(cls, basis: Basis, rows: Regressors) -> Self:
        """With the usual groupings, not yet solved."""
        curves = _varying(basis, rows).filter(~_product)
        groupings = [
            Grouping([], np.ones(1)),
            Grouping(["subject"], np.full(1, 0.1)),
            _slopes([], curves, share=1),
            _slopes(["subject"], curves.filter(_personal), share=0.3),
        ]
        n_rounds, n_days = (len(np.unique(rows.groups[name])) for name in ("round", "day"))
        times = ["round"] * (n_rounds > 1) + ["day"] * (n_days > n_rounds)
        for name in [*basis.encoder.categories, *times]:
            groupings += _effects_of(name)
        return cls(basis, _supported(groupings, rows))

    def grown(self, rows: Regressors, surprises: Floats) -> Self:
        """With the further groupings (a school's cohort, a slope by sex) that errors call for."""
        n_levels = {name: len(np.unique(keys)) for name, keys in rows.groups.items()}
        del n_levels["round"]
        whole = self.basis.whole
        personal = [n for n in n_levels if not n.startswith("subject") and n_levels[n] > 1]
        paired = sorted(personal, key=lambda name: name in whole)[:_MOST_PAIRED]
        columns = _varying(self.basis, rows).filter(_personal)
        candidates = [
            *(g for name in whole if n_levels[name] > 2 for g in _effects_of(name)),
            *(g for pair in combinations(paired, 2) for g in _effects_of(*pair)),
        ]
        for each in ([], ["subject"]):
            candidates.append(_slopes(each, columns.filter(_product), share=1))
            few = (name for name in paired if n_levels[name] <= 4 and name != "day")
            candidates += [_slopes([name, *each], columns.filter(~_product), 0.1) for name in few]
        candidates = _supported(candidates, rows)
        evidence = np.array([g.term(rows).evidence(surprises, rows.person) for g in candidates])
        best = [candidates[i] for i in np.argsort(-evidence) if evidence[i] > _LEAST_EVIDENCE]
        return replace(self, groupings=self.groupings + best[:MOST_ADDED])

    def solved(self, effects: Effects, regressors: Regressors, rows: Rows) -> Self:
        learnt = zip(self.groupings, effects.variances, effects.values, strict=True)
        groupings = [replace(g, variance=v, effects=e) for g, v, e in learnt]
        if len(self.basis.round_edges) == 0:
            return replace(self, groupings=groupings)
        of_its_time = np.zeros(len(rows.points))
        for grouping, term in zip(groupings, effects.terms, strict=True):
            if {"round", "day"} & {*grouping.columns}:
                of_its_time += grouping.effect_on(term)
        levels = _levels(of_its_time, regressors.groups["round"], rows)
        return replace(self, groupings=groupings, levels=levels)

    def predict(self, rows: Rows) -> Expected:
        regressors = self.basis.regressors(rows)
        return self.given((grouping.term(regressors) for grouping in self.groupings), rows.points)

    def given(self, terms: Iterable[Term], points: Points) -> Expected:
        """From each grouping's term."""
        mean, unknown = np.zeros(len(points)), np.zeros((len(points), len(SHARED)))
        for grouping, term in zip(self.groupings, terms, strict=True):
            mean += grouping.effect_on(term)
            if grouping.slopes is None and "round" not in grouping.columns:
                unknown[:, self._sharing(grouping)] += (term.level < 0) * grouping.variance
        wander = np.zeros((len(points), 2))
        if self.levels:
            ahead = points.time >= self.basis.round_edges[-1]
            level, wander[ahead] = self.levels.at(points.time[ahead], points.subject[ahead])
            mean[ahead] += level
        return Expected(mean, unknown, wander)

    def _sharing(self, grouping: Grouping) -> int:
        """Who shares an effect that is not known. A day within a round is taken for a unit's."""
        others = {name for name in grouping.columns if not name.startswith("subject")}
        whom = "round" if others <= (set() if self.levels else {"day"}) else "unit"
        return SHARED.index(whom if len(others) == len(grouping.columns) else f"{whom} and subject")


def _levels(of_its_time: Floats, number: Indices, rows: Rows) -> Levels:
    """From the mean of the effects of each round and its days, in each subject."""
    shape = number.max() + 1, len(rows.upwards)
    cell = np.ravel_multi_index((number, rows.points.subject), shape)
    counts, sums = (
        np.bincount(cell, v, np.prod(shape)).reshape(shape) for v in (None, of_its_time)
    )
    times = np.bincount(number, rows.points.time) / counts.sum(axis=1)
    noise = _RESULT_NOISE * (counts > 0).sum(axis=1) / counts.sum(axis=1)
    levels = sums / np.where(counts > 0, counts, np.nan)
    return Levels.fit(times, levels, noise, np.where(rows.upwards < 0, -1, 1))


def _varying(basis: Basis, rows: Regressors) -> pl.DataFrame:
    return basis.columns().filter(pl.Series(rows.basis.std(axis=0) > 1e-3))


def _slopes(columns: list[str], curves: pl.DataFrame, share: float) -> Grouping:
    return Grouping(columns, share * curves["variance"].to_numpy(), curves["index"].to_numpy())


def _effects_of(*columns: str) -> list[Grouping]:
    """One effect on all subjects, and one on each."""
    overall = Grouping([*columns], np.full(1, 0.03))
    each = Grouping([*columns, "subject"], np.full(1, 0.02))
    return [overall] if columns[0].startswith("subjects.") else [overall, each]


def _supported(groupings: list[Grouping], rows: Regressors) -> list[Grouping]:
    found = (grouping.found_in(rows) for grouping in groupings if grouping.variance.size)
    return [grouping for grouping in found if grouping.levels.size]
