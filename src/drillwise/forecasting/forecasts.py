"""What a model answers."""

from dataclasses import dataclass, field, replace

import polars as pl

from drillwise.forecasting.distribution import Distribution, Indices

REASONS = ("typical", "own_results", "related_subjects", "other")
"""They add up to `predicted`, in the subject's unit."""


@dataclass(frozen=True)
class Forecasts:
    """A row per query, in the queries' order."""

    table: pl.DataFrame
    """trainee, subject, date, predicted, low, high, no_history, and the REASONS."""
    distribution: Distribution
    assumptions: list[str] = field(default_factory=list)
    """What the data could not show. English, translated when shown."""

    def take(self, rows: Indices) -> "Forecasts":
        return replace(self, table=self.table[rows], distribution=self.distribution.take(rows))
