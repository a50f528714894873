"""Rows' attributes as a mixed model takes them: keys to group by, and curves to weigh."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.rows import FROM_HISTORY, Rows
from drillwise.networks import Encoder

_WAVES = np.arange(1, 4)
_PRIOR_VARIANCES = np.array([0.03, 0.01, *0.02 / _WAVES**2])
"""Of the slope on a number, on its being blank, and on each wave across its range."""
_PRODUCT_VARIANCE = 0.0005
_MOST_MULTIPLIED = 8
_FEW_ROUNDS = 12
_COLLINEAR = 0.9
_SMALL_ROUND = 0.25
"""A round with less than this share of the usual results is a make-up of the one before."""


@dataclass(frozen=True)
class Regressors:
    person: Indices
    groups: dict[str, Indices]
    """Categories, the subject, the day, the round, and whole numbers, which may be codes."""
    basis: Floats


@dataclass(frozen=True)
class Basis:
    encoder: Encoder
    whole: list[str]
    ranges: Floats
    """(n_numbers, 2): where each number's curve bends. Past it the curve goes straight on."""
    multiplied: Indices
    """(n_products, 2)"""
    means: Floats
    round_edges: Floats = field(default_factory=lambda: np.empty(0))
    """When each round starts, and the day after the last. Empty where levels are not followed."""
    left_to_levels: list[str] = field(default_factory=list)
    """Numbers that only count the rounds. A slope on one would carry every gain on for ever."""

    @classmethod
    def fit(cls, rows: Rows, saw_retests: bool) -> tuple[Self, Regressors]:
        edges = round_edges(rows) if saw_retests else np.empty(0)
        left = _counting_rounds(rows, edges) if len(edges) else []
        table = rows.attributes.drop("subject", *left)
        encoder = Encoder.fit(pl.DataFrame([column for column in table if column.n_unique() > 1]))
        names, numbers = list(encoder.scales), encoder.encode(rows.attributes).numbers
        ranges = np.reshape([np.nanquantile(x, [0.005, 0.995]) for x in numbers.T], (-1, 2))
        # Time only goes straight on: a curve through a few rounds would forecast their noise.
        ranges[[name == "time" or table[name].n_unique() <= 5 for name in names]] = 0
        whole = [name for name in names if name != "time" and (table[name] % 1 == 0).all()]
        curved = np.flatnonzero(np.ptp(ranges, axis=1))[:_MOST_MULTIPLIED]
        multiplied = np.array(list(combinations(curved, 2)), int).reshape(-1, 2)
        basis = cls(encoder, whole, ranges, multiplied, np.zeros((), np.float32), edges, left)
        regressors = basis.regressors(rows)
        means = regressors.basis.mean(axis=0)
        return replace(basis, means=means), replace(regressors, basis=regressors.basis - means)

    def regressors(self, rows: Rows) -> Regressors:
        fields = self.encoder.encode(rows.attributes)
        groups = {"subject": rows.points.subject, "day": rows.points.day}
        groups["round"] = np.searchsorted(self.round_edges[1:], rows.points.time, "right")
        groups |= dict(zip(self.encoder.categories, fields.codes.T, strict=True))
        for name in self.whole:
            groups[name] = (
                rows.attributes[name].cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
            )

        numbers, (low, high) = np.nan_to_num(fields.numbers), self.ranges.T.astype(np.float32)
        within = np.clip(numbers, low, high)
        across = (within - low) / np.maximum(high - low, 1e-6)
        waves = [np.sin(np.float32(np.pi * n) * across) for n in _WAVES]
        products = within[:, self.multiplied[:, 0]] * within[:, self.multiplied[:, 1]]
        basis = np.hstack([numbers, np.isnan(fields.numbers), *waves, products], dtype=np.float32)
        return Regressors(rows.points.person, groups, basis - self.means)

    def columns(self) -> pl.DataFrame:
        """For each column of the basis: its prior variance, and what sort it is."""
        personal = [not name.startswith("subjects.") for name in self.encoder.scales]
        single = [(v, False, own) for v in _PRIOR_VARIANCES for own in personal]
        products = [
            (_PRODUCT_VARIANCE, True, personal[a] or personal[b]) for a, b in self.multiplied
        ]
        schema = {"variance": pl.Float64, "product": pl.Boolean, "personal": pl.Boolean}
        return pl.DataFrame(single + products, schema, orient="row").with_row_index()


def round_edges(rows: Rows) -> Floats:
    """As in `Basis`. Empty where there is only one round."""
    starts, times = np.unique(np.floor(rows.round_starts)), rows.points.time
    sizes = np.bincount(np.searchsorted(starts[1:], times, "right"), minlength=len(starts))
    usual = np.median(np.repeat(sizes, sizes))
    starts = starts[sizes >= _SMALL_ROUND * usual]
    return np.append(starts, np.floor(times.max()) + 1) if len(starts) > 1 else np.empty(0)


def _counting_rounds(rows: Rows, edges: Floats) -> list[str]:
    number = pl.lit(np.searchsorted(edges[1:], rows.points.time, "right"))
    numbers = [column for column in rows.attributes if column.dtype.is_numeric()]
    counting = {
        column.name
        for column in numbers
        if abs(pl.select(pl.corr(pl.lit(column), number)).item() or 0) > _COLLINEAR
    }
    if "practice" in counting:
        counting |= {*FROM_HISTORY, "time", "season"}
    elif len(edges) <= _FEW_ROUNDS + 1:
        counting |= {"time", "season"}
    else:
        counting -= {"time"}  # Many intakes over many rounds show a trend well.
    return [column.name for column in numbers if column.name in counting]
