"""Rows' attributes as a mixed model takes them: keys to group by, and curves to weigh."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.rows import Rows
from drillwise.networks import Encoder

_WAVES = np.arange(1, 4)
_PRIOR_VARIANCES = np.array([0.03, 0.01, *0.02 / _WAVES**2])
"""Of the slope on a number, on its being blank, and on each wave across its range."""
_PRODUCT_VARIANCE = 0.0005
_MOST_MULTIPLIED = 8


@dataclass(frozen=True)
class Regressors:
    person: Indices
    groups: dict[str, Indices]
    """Categories, the subject, the day, and whole numbers, which may be codes."""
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

    @classmethod
    def fit(cls, rows: Rows) -> Self:
        table = rows.attributes.drop("subject")
        encoder = Encoder.fit(pl.DataFrame([column for column in table if column.n_unique() > 1]))
        names, numbers = list(encoder.scales), encoder.encode(rows.attributes).numbers
        ranges = np.reshape([np.nanquantile(x, [0.005, 0.995]) for x in numbers.T], (-1, 2))
        # Time only goes straight on: a curve through a few rounds would forecast their noise.
        ranges[[name == "time" or table[name].n_unique() <= 5 for name in names]] = 0
        whole = [name for name in names if name != "time" and (table[name] % 1 == 0).all()]
        curved = np.flatnonzero(np.ptp(ranges, axis=1))[:_MOST_MULTIPLIED]
        multiplied = np.array(list(combinations(curved, 2)), int).reshape(-1, 2)
        basis = cls(encoder, whole, ranges, multiplied, np.zeros((), np.float32))
        return replace(basis, means=basis.regressors(rows).basis.mean(axis=0))

    def regressors(self, rows: Rows) -> Regressors:
        fields = self.encoder.encode(rows.attributes)
        groups = {"subject": rows.points.subject, "day": rows.points.day}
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
