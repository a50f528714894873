"""A table's columns as the arrays that a network takes."""

from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
import polars as pl

from drillwise.errors import InputError

UNSEEN, BLANK, FIRST_SEEN = 0, 1, 2
"""The codes within each category column."""

REACH = 5.0
"""Standard deviations beyond which a number counts no further: a cross network is a polynomial."""


@dataclass(frozen=True, eq=False)
class Fields:
    codes: np.ndarray
    """(n_rows, n_categories) int32: rows of the one embedding table that all columns share."""
    numbers: np.ndarray
    """(n_rows, n_numbers) float32, NaN where blank: standardised, or with knots in -1 to 1."""
    sizes: list[int]
    """How many rows of the table belong to each category column."""
    n_knots: int

    @property
    def spans(self) -> list[slice]:
        """Each category column's rows of the table."""
        return [slice(*ends) for ends in pairwise(accumulate(self.sizes, initial=0))]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, codes=self.codes[rows], numbers=self.numbers[rows])


@dataclass(frozen=True, eq=False)
class Encoder:
    categories: dict[str, list[str]]
    scales: dict[str, np.ndarray]
    """For each number column, (2, n_points): raw values, and what each becomes."""
    n_knots: int = 0

    @classmethod
    def fit(cls, table: pl.DataFrame, n_knots: int = 0) -> Self:
        """Numbers, booleans and dates are numbers, and anything else is a category.

        A number's embedding is linear in it, or bends at `n_knots` quantiles inside its range.
        """
        if n_knots < 0:
            raise ValueError(f"n_knots must be at least 0, not {n_knots}")
        categories, scales = {}, {}
        for name in sorted(table.columns):
            column = table[name]
            if (
                column.dtype.is_numeric()
                or column.dtype.is_temporal()
                or column.dtype == pl.Boolean
            ):
                scales[name] = _scale(_as_numbers(column), n_knots)
            else:
                # In the order met, so that renaming them changes nothing.
                seen = as_text(column).drop_nulls().unique(maintain_order=True)
                categories[name] = seen.to_list()
        return cls(categories, scales, n_knots)

    def encode(self, table: pl.DataFrame) -> Fields:
        """Columns are found by name, and others are ignored."""
        if missing := sorted({*self.categories, *self.scales} - {*table.columns}):
            raise InputError(
                "The network was trained with columns that this table lacks: {columns}",
                columns=", ".join(missing),
            )
        sizes = [FIRST_SEEN + len(seen) for seen in self.categories.values()]
        codes = np.empty((table.height, len(sizes)), np.int32)
        for index, (name, seen) in enumerate(self.categories.items()):
            codes[:, index] = sum(sizes[:index]) + _codes(as_text(table[name]), seen)
        numbers = np.empty((table.height, len(self.scales)), np.float32)
        for index, (name, scale) in enumerate(self.scales.items()):
            numbers[:, index] = np.interp(_as_numbers(table[name]), *scale)
        return Fields(codes, numbers, sizes, self.n_knots)


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        # A blank among whole numbers makes floats of them in pandas; 7.0 is still "7".
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String).replace("", None)


def _as_numbers(column: pl.Series) -> np.ndarray:
    if column.dtype in (pl.Date, pl.Datetime):
        column = column.dt.epoch("s")
    elif column.dtype == pl.Duration:
        column = column.dt.total_microseconds()
    try:
        values = column.cast(pl.Float64).to_numpy()
    except pl.exceptions.InvalidOperationError as error:
        raise InputError(
            "The column {column} held numbers in training, and now holds text.", column=column.name
        ) from error
    return np.where(np.isfinite(values), values, np.nan)


def _codes(column: pl.Series, seen: list[str]) -> np.ndarray:
    places = column.cast(pl.Enum(seen), strict=False).to_physical().cast(pl.Int32)
    codes = (places + FIRST_SEEN).fill_null(UNSEEN).to_numpy()
    return np.where(column.is_null().to_numpy(), BLANK, codes)


def _scale(values: np.ndarray, n_knots: int) -> np.ndarray:
    values = values[~np.isnan(values)]
    if len(values) == 0 or values.min() == values.max():
        return np.array([[0.0, 1.0], [0.0, 0.0]])
    if n_knots:
        levels = np.linspace(0, 1, n_knots + 2)
        knots, ties = np.unique(np.quantile(values, levels), return_inverse=True)
        return np.stack([knots, np.bincount(ties, 2 * levels - 1) / np.bincount(ties)])
    # One wild value must not squeeze all the others into a point.
    n_wild = len(values) // 100 + 1
    low, high = np.sort(values)[[n_wild, -1 - n_wild]]
    usual = values.clip(low, high) if low < high else values
    ends = np.array([-REACH, REACH])
    return np.stack([usual.mean() + ends * usual.std(), ends])
