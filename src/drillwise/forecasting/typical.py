"""The typical result for such a trainee on such a day: smooth slopes and group effects."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.effects import Effects, Term
from drillwise.forecasting.rows import Rows
from drillwise.networks import Encoder
from drillwise.forecasting.covariance import H

_N_WAVES = H("WAVES", 3)


@dataclass(frozen=True)
class Grouping:
    columns: list[str]
    """Rows that agree in all of these share a level; without any, all rows do."""
    slopes: Indices | None
    """Columns of the basis; None for one effect per level."""
    levels: Indices
    variance: Floats
    effects: Floats


@dataclass(frozen=True)
class Typical:
    encoder: Encoder
    ranges: Floats
    """(n_numbers, 2): where each number's curve bends. Past it the curve goes straight on."""
    basis_columns: Indices
    basis_means: Floats
    groupings: list[Grouping]

    @classmethod
    def start(cls, rows: Rows, fold: Indices) -> tuple[Self, Effects]:
        """The terms that these rows can support, and a solver for their effects."""
        table = _with_groups(rows)
        varying = [
            column.name for column in table if column.n_unique() > 1 or column.name == "subject"
        ]
        encoder = Encoder.fit(table[[name for name in varying if _is_useful(table[name])]])
        fields = encoder.encode(table)
        ranges = np.reshape([np.nanquantile(x, [0.005, 0.995]) for x in fields.numbers.T], (-1, 2))
        names = list(encoder.scales)
        few_values = np.array(
            [name == "time" or table[name].n_unique() <= 3 for name in names], bool
        )
        ranges[few_values] = 0
        basis = _basis(fields.numbers, ranges)
        kept = np.flatnonzero(basis.std(axis=0) > 1e-3)
        typical = cls(encoder, ranges, kept, basis[:, kept].mean(axis=0), [])

        prior = np.repeat(
            [H("P1", 0.03), 0.01, *(H("P2", 0.02) / np.arange(1, _N_WAVES + 1) ** H("PD", 2.0))],
            len(names),
        )[kept]
        personal = np.flatnonzero(
            np.tile([not name.startswith("subjects.") for name in names], 2 + _N_WAVES)[kept]
        )
        wanted: list[tuple[list[str], Indices | None, Floats]] = [
            ([], None, np.ones(1)),
            (["subject"], None, np.full(1, 0.1)),
            ([], np.arange(len(kept)), prior),
            (["subject"], personal, prior[personal] * H("P3", 0.3)),
        ]
        for name in sorted(set(encoder.categories) - {"subject"}):
            wanted.append(([name], None, np.full(1, 0.03)))
            if not name.startswith("subjects."):
                wanted.append(([name, "subject"], None, np.full(1, 0.02)))
        groupings = []
        for columns, slopes, variance in wanted:
            visits = pl.DataFrame(
                {"key": typical._keys(fields.codes, columns), "person": rows.points.person}
            )
            # A level that one trainee has to themselves is that trainee's own ability.
            shared = visits.group_by("key").agg(pl.n_unique("person")).filter(pl.col("person") > 1)
            if len(variance) and (shared.height or not columns):
                levels = (shared if columns else visits.head(1))["key"].sort().to_numpy()
                groupings.append(Grouping(columns, slopes, levels, variance, np.empty(0)))
        typical = replace(typical, groupings=groupings)
        return typical, Effects(typical._terms(rows), [g.variance for g in groupings], fold)

    def solved(self, effects: Effects) -> Self:
        learnt = zip(self.groupings, effects.variances, effects.values, strict=True)
        return replace(self, groupings=[replace(g, variance=v, effects=e) for g, v, e in learnt])

    def predict(self, rows: Rows) -> tuple[Floats, Floats]:
        """The mean, and the variance owed to groups never seen: a coming test day, say."""
        mean, unknown = np.zeros((2, len(rows.points)))
        for grouping, term in zip(self.groupings, self._terms(rows), strict=True):
            known = term.level >= 0
            mean += known * np.einsum("ij,ij->i", term.values, grouping.effects[term.level])
            if grouping.slopes is None:
                unknown += ~known * grouping.variance
        return mean, unknown

    def _terms(self, rows: Rows) -> list[Term]:
        fields = self.encoder.encode(_with_groups(rows))
        basis = _basis(fields.numbers, self.ranges)[:, self.basis_columns] - self.basis_means
        terms = []
        for grouping in self.groupings:
            keys = self._keys(fields.codes, grouping.columns)
            place = np.searchsorted(grouping.levels[:-1], keys)
            level = np.where(grouping.levels[place] == keys, place, -1)
            values = (
                np.ones((len(keys), 1), np.float32)
                if grouping.slopes is None
                else basis[:, grouping.slopes]
            )
            terms.append(Term(level, values, len(grouping.levels)))
        return terms

    def _keys(self, codes: Indices, columns: list[str]) -> Indices:
        keys = np.zeros(len(codes), np.int64)
        for name in columns:
            keys = keys << 31 | codes[:, list(self.encoder.categories).index(name)]
        return keys


def _with_groups(rows: Rows) -> pl.DataFrame:
    return rows.attributes.with_columns(day=pl.Series(rows.points.day).cast(pl.String))


def _is_useful(column: pl.Series) -> bool:
    return True


def _basis(numbers: Floats, ranges: Floats) -> Floats:
    """Each number, whether it is blank, and sine waves across its range."""
    low, high = ranges.T.astype(np.float32)
    across = np.nan_to_num(np.clip((numbers - low) / np.maximum(high - low, 1e-6), 0, 1)) * (
        high > low
    )
    waves = [np.sin(np.float32(np.pi * n) * across) for n in range(1, _N_WAVES + 1)]
    return np.hstack([np.nan_to_num(numbers), np.isnan(numbers), *waves], dtype=np.float32)
