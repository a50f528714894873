"""The typical result for such a trainee on such a day: smooth slopes and group effects."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from drillwise.forecasting.ability.basis import Basis, Regressors
from drillwise.forecasting.ability.effects import Effects
from drillwise.forecasting.ability.terms import Term
from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.rows import Rows

MOST_ADDED = 5
_MOST_PAIRED = 6
_MOST_SLOPES = 120
_MOST_SLOPE_PAIRS = 4_000_000
_LEAST_EVIDENCE = 2.0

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

    def _keys(self, rows: Regressors) -> Indices:
        keys = np.zeros(len(rows.person), np.int64)
        for name in self.columns:
            keys = keys * 2_654_435_761 + rows.groups[name]
        return keys


@dataclass(frozen=True)
class Typical:
    basis: Basis
    groupings: list[Grouping]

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
        for name in [*basis.encoder.categories, *(["day"] if np.ptp(rows.groups["day"]) else [])]:
            groupings += _effects_of(name)
        return cls(basis, _supported(groupings, rows))

    def grown(self, rows: Regressors, surprises: Floats) -> Self:
        """With the further groupings (a school's cohort, a slope by sex) that errors call for."""
        n_levels = {name: len(np.unique(keys)) for name, keys in rows.groups.items()}
        whole = self.basis.whole
        personal = [n for n in rows.groups if not n.startswith("subject") and n_levels[n] > 1]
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

    def solved(self, effects: Effects) -> Self:
        learnt = zip(self.groupings, effects.variances, effects.values, strict=True)
        return replace(self, groupings=[replace(g, variance=v, effects=e) for g, v, e in learnt])

    def predict(self, rows: Rows) -> tuple[Floats, Floats]:
        """The mean, and the variance owed to groups never seen: a coming test day, say."""
        regressors = self.basis.regressors(rows)
        mean, unknown = np.zeros((2, len(rows.points)))
        for grouping in self.groupings:
            term = grouping.term(regressors)
            known = term.level >= 0
            mean += known * np.einsum("ij,ij->i", term.values, grouping.effects[term.level])
            if grouping.slopes is None:
                unknown += ~known * grouping.variance
        return mean, unknown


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
