"""Results and queries as a model sees them: codes and numbers, without names or ids."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from drillwise.forecasting.distribution import Floats, Indices

EARLIEST = -(1 << 23)
"""A day before all others."""

Findings = dict[str, Floats]
"""Named numbers for each row."""


@dataclass(frozen=True)
class Points:
    """Places in trainees' histories. The arrays share one shape."""

    person: Indices
    series: Indices
    """The person; or, where each takes very many subjects again and again, a share of them."""
    subject: Indices
    time: Floats
    """In days."""
    day: Indices

    def __getitem__(self, rows: Indices | slice) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})

    def __len__(self) -> int:
        return len(self.person)


@dataclass(frozen=True)
class Rows:
    points: Points
    attributes: pl.DataFrame
    """What is known before the test is taken."""
    standard: Floats
    """Standardised scores; NaN for queries."""
    earlier_comments: sparse.csr_array
    """(n_rows, 2 * n_comments): the latest on the trainee, then the latest in this subject."""
    comment_grams: sparse.csr_array
    """(n_comments, n_hashes)"""

    def take(self, rows: Indices) -> "Rows":
        taken = self.points[rows], self.attributes[rows], self.standard[rows]
        return Rows(*taken, self.earlier_comments[rows], self.comment_grams)


@dataclass(frozen=True)
class Estimate:
    """Standardised forecasts, by reason."""

    typical: Floats
    own_results: Floats
    related_subjects: Floats
    other: Floats
    variance: Floats
    roughness: Floats
    """How uneven the results behind a forecast are; 1 is usual."""
    loadings: Floats

    @property
    def mean(self) -> Floats:
        return self.typical + self.own_results + self.related_subjects + self.other


@dataclass(frozen=True)
class Trials:
    """A model's estimates for rows that it had not seen, and how far off they were."""

    estimate: Estimate
    errors: Floats
    subject: Indices

    def take(self, rows: Indices) -> "Trials":
        estimate = Estimate(**{name: values[rows] for name, values in vars(self.estimate).items()})
        return Trials(estimate, self.errors[rows], self.subject[rows])


def day_key(owner: Indices, day: Indices | int) -> Indices:
    """Rises with the owner and, for each owner, with the day."""
    return (owner.astype(np.int64) << 24) + (day - EARLIEST)


def last_before(owners: Indices, days: Indices, owner: Indices, day: Indices) -> Indices:
    """For each `owner` and `day`, the row of their latest earlier entry, or -1."""
    order = np.argsort(day_key(owners, days), kind="stable")
    last = np.append(-1, order)[np.searchsorted(day_key(owners, days)[order], day_key(owner, day))]
    return np.where(np.append(owners, -1)[last] == owner, last, -1)
