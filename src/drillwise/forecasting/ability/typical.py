"""The typical result for such a trainee on such a day: smooth slopes and group effects."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from drillwise.forecasting.ability.effects import Effects, Term
from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.rows import Rows
from drillwise.networks import Encoder

_WAVES = np.arange(1, 3 + 1)
_MOST_PAIRED = 6
_MOST_ADDED = 4
_LEAST_EVIDENCE = 3.0


@dataclass(frozen=True)
class Design:
    """Rows as a mixed model takes them."""

    person: Indices
    groups: dict[str, Indices]
    """Categories, the subject, the day, and whole numbers, which may be codes."""
    basis: Floats


@dataclass(frozen=True)
class Grouping:
    columns: list[str]
    """Rows that agree in all of these share a level; without any, all rows do."""
    variance: Floats
    slopes: Indices | None = None
    """Columns of the basis; None for one effect per level."""
    levels: Indices = field(default_factory=lambda: np.zeros(1, np.int64))
    effects: Floats = field(default_factory=lambda: np.empty(0))

    def keys(self, design: Design) -> Indices:
        keys = np.zeros(len(design.person), np.int64)
        for name in self.columns:
            keys = keys * 2_654_435_761 + design.groups[name]
        return keys

    def found_in(self, design: Design) -> Self:
        """With the levels that trainees share: one trainee's alone is their own ability."""
        keys, first, level = np.unique(self.keys(design), return_index=True, return_inverse=True)
        shared = np.bincount(level, design.person != design.person[first][level]) > 0
        return replace(self, levels=keys[shared]) if self.columns else self

    def term(self, design: Design) -> Term:
        keys = self.keys(design)
        place = np.searchsorted(self.levels[:-1], keys)
        ones = np.ones((len(keys), 1), np.float32)
        values = ones if self.slopes is None else design.basis[:, self.slopes]
        return Term(np.where(self.levels[place] == keys, place, -1), values, len(self.levels))


@dataclass(frozen=True)
class Typical:
    encoder: Encoder
    whole: list[str]
    ranges: Floats
    """(n_numbers, 2): where each number's curve bends. Past it the curve goes straight on."""
    basis_columns: Indices
    basis_means: Floats
    groupings: list[Grouping]

    @classmethod
    def start(cls, rows: Rows) -> Self:
        """With the usual groupings, not yet solved."""
        table = rows.attributes.drop("subject")
        encoder = Encoder.fit(table[[column.name for column in table if column.n_unique() > 1]])
        names, numbers = list(encoder.scales), encoder.encode(rows.attributes).numbers
        ranges = np.reshape([np.nanquantile(x, [0.005, 0.995]) for x in numbers.T], (-1, 2))
        ranges[[name == "time" or table[name].n_unique() <= 3 for name in names]] = 0
        whole = [name for name in names if name != "time" and (table[name] % 1 == 0).all()]
        basis = _basis(numbers, ranges)
        kept = np.flatnonzero(basis.std(axis=0) > 1e-3)
        typical = cls(encoder, whole, ranges, kept, basis[:, kept].mean(axis=0), [])

        prior = np.repeat([0.03, 0.01, *(0.02 / _WAVES**2.0)], len(names))[kept]
        personal = typical._personal_slopes()
        groupings = [
            Grouping([], np.ones(1)),
            Grouping(["subject"], np.full(1, 0.1)),
            Grouping([], prior, np.arange(len(kept))),
            Grouping(["subject"], 0.3 * prior[personal], personal),
        ]
        for name in [*encoder.categories, *(["day"] if np.ptp(rows.points.day) else [])]:
            groupings += _effects_of(name)
        return typical._with(groupings, typical.design(rows))

    def grown(self, design: Design, surprises: Floats) -> Self:
        """With the further groupings (a school's cohort, a slope by sex) that errors call for."""

        def evidence(grouping: Grouping) -> float:
            found = grouping.found_in(design)
            if not found.levels.size or not found.variance.size:
                return 0
            return found.term(design).evidence(surprises, design.person)

        n_levels = {name: len(np.unique(keys)) for name, keys in design.groups.items()}
        names = [name for name in design.groups if name != "subject" and n_levels[name] > 1]
        personal = [name for name in names if not name.startswith("subjects.")]
        paired = sorted(personal, key=lambda name: name in self.whole)[:_MOST_PAIRED]
        slopes = self._personal_slopes()
        candidates = [
            *(g for name in self.whole if n_levels[name] > 2 for g in _effects_of(name)),
            *(g for pair in combinations(paired, 2) for g in _effects_of(*pair)),
            *(
                Grouping(columns, np.full(len(slopes), 0.002), slopes)
                for name in paired
                if n_levels[name] <= 4
                for columns in ([name], [name, "subject"])
            ),
        ]
        ranked = sorted(
            zip(map(evidence, candidates), candidates, strict=True), key=lambda c: -c[0]
        )
        return self._with([g for z, g in ranked[:_MOST_ADDED] if z > _LEAST_EVIDENCE], design)

    def solved(self, effects: Effects) -> Self:
        learnt = zip(self.groupings, effects.variances, effects.values, strict=True)
        return replace(self, groupings=[replace(g, variance=v, effects=e) for g, v, e in learnt])

    def design(self, rows: Rows) -> Design:
        fields = self.encoder.encode(rows.attributes)
        groups = {"subject": rows.points.subject, "day": rows.points.day}
        groups |= dict(zip(self.encoder.categories, fields.codes.T, strict=True))
        for name in self.whole:
            groups[name] = (
                rows.attributes[name].cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
            )
        basis = _basis(fields.numbers, self.ranges)[:, self.basis_columns] - self.basis_means
        return Design(rows.points.person, groups, basis)

    def predict(self, rows: Rows) -> tuple[Floats, Floats]:
        """The mean, and the variance owed to groups never seen: a coming test day, say."""
        design = self.design(rows)
        mean, unknown = np.zeros((2, len(rows.points)))
        for grouping in self.groupings:
            term = grouping.term(design)
            known = term.level >= 0
            mean += known * np.einsum("ij,ij->i", term.values, grouping.effects[term.level])
            if grouping.slopes is None:
                unknown += ~known * grouping.variance
        return mean, unknown

    def _with(self, groupings: list[Grouping], design: Design) -> Self:
        found = (grouping.found_in(design) for grouping in groupings if grouping.variance.size)
        return replace(self, groupings=self.groupings + [g for g in found if g.levels.size])

    def _personal_slopes(self) -> Indices:
        """The basis's columns that vary within a subject."""
        personal = np.array([not name.startswith("subjects.") for name in self.encoder.scales])
        number = self.basis_columns % max(len(personal), 1)
        return np.flatnonzero(personal.astype(bool)[number])


def _effects_of(*columns: str) -> list[Grouping]:
    """One effect on all subjects, and one on each."""
    overall, each = (
        Grouping([*columns], np.full(1, 0.03)),
        Grouping([*columns, "subject"], np.full(1, 0.02)),
    )
    return [overall] if columns[0].startswith("subjects.") else [overall, each]


def _basis(numbers: Floats, ranges: Floats) -> Floats:
    """Each number, whether it is blank, and sine waves across its range."""
    low, high = ranges.T.astype(np.float32)
    across = np.clip((np.nan_to_num(numbers) - low) / np.maximum(high - low, 1e-6), 0, 1)
    waves = [np.sin(np.float32(np.pi * n) * across) * (high > low) for n in _WAVES]
    return np.hstack([np.nan_to_num(numbers), np.isnan(numbers), *waves], dtype=np.float32)
