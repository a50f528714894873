"""Results and queries as a model sees them: codes and numbers, without names or ids."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from drillwise.forecasting.distribution import SHARED, Floats, Indices

EARLIEST = -(1 << 23)
"""A day before all others."""

FROM_HISTORY = ("practice", "service", "rest")
"""Attributes: the number of earlier tests, and the times since the first and the last."""

SAME_TEST_DAYS = 6
"""A trainee's results no further apart belong to one test."""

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
    upwards: Floats
    """(n_subjects,): 1 where a higher standardised score is better, else -1. It is 0 if unknown,
    and for go or no-go, where one failure is no fall."""
    round_starts: Floats
    """The time of each round's first result, in order."""

    def take(self, rows: Indices) -> "Rows":
        names = ("points", "attributes", "standard", "earlier_comments")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})


@dataclass(frozen=True)
class Estimate:
    """Standardised forecasts by reason, what foretells their errors, and how those go together."""

    typical: Floats
    own_results: Floats
    related_subjects: Floats
    other: Floats

    level: Floats
    typical_level: Floats
    """The mean and the typical result by which errors are calibrated."""
    variance: Floats
    roughness: Floats
    """How uneven the results behind a forecast are; 1 is usual."""
    log_spread: Floats
    """As Cross-DeepFM predicts it, relative to the variance."""
    narrowing: Floats
    """The share of the calibrated spread that applies."""
    wander: Floats
    """The variance of the round's level, which comes on top: errors in training have none."""

    loadings: Floats
    luck: Floats
    """(n_rows, 4): the variances that are SHARED with other trainees."""
    fell: Floats
    fall_chance: Floats
    fall_size: Floats
    """As in `falls.Weighed`."""

    @classmethod
    def of(cls, mean: Floats) -> Self:
        """A bare forecast, with no reasons and nothing known about its error."""
        zeros = np.zeros(len(mean))
        values = dict.fromkeys(cls.__dataclass_fields__, zeros)
        values |= dict.fromkeys(("variance", "roughness", "narrowing"), zeros + 1)
        values |= {
            "other": mean,
            "level": mean,
            "loadings": np.empty((len(mean), 0), np.float32),
            "luck": np.zeros((len(mean), len(SHARED))),
        }
        return cls(**values)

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
