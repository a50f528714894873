"""Everything that decides a plan, as plain arrays."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.planning.prospects import Prospects

_PER_ROW = ("gain", "usual", "narrowing", "least", "most", "pool", "pool_most", "served_by")


def worth(hours: Floats, halving: float) -> Floats:
    """Diminishing returns: what weekly hours buy, as a multiple of what the first one buys."""
    rate = -np.log(2) / halving
    return np.expm1(rate * hours) / np.expm1(rate)


@dataclass(frozen=True)
class Problem:
    prospects: Prospects
    gain: Floats
    """(n_rows,) what the first weekly hour improves the result by."""
    usual: Floats
    """(n_rows,) the `worth` of the usual training, which the forecast already includes."""
    narrowing: Floats
    """(n_rows,) the share of the forecast's spread that is left once the hours are known."""
    halving: float
    budget: Indices
    least: Indices
    most: Indices
    pool: Indices
    pool_most: Indices
    served_by: Indices
    """As in `Limits`."""

    def rows_at(self, places: Indices) -> Indices:
        """(n_rows,) places among each row's trainee's rows, as rows of the whole."""
        return self.prospects.starts[self.prospects.owner] + places

    def take(self, shard: Indices) -> Self:
        rows = self.prospects.rows_of(shard)
        per_row = {name: getattr(self, name)[rows] for name in _PER_ROW}
        prospects = self.prospects.take(shard)
        return replace(self, prospects=prospects, budget=self.budget[shard], **per_row)

    def change(self, hours: Floats) -> Floats:
        """(n_rows,) how far these hours move each forecast."""
        hours = hours[self.rows_at(self.served_by)]
        return self.prospects.sign * self.gain * (worth(hours, self.halving) - self.usual)

    def under(self, hours: Floats) -> Prospects:
        now, change = self.prospects, self.change(hours)
        spread = now.distribution.spread * self.narrowing
        return replace(
            now,
            distribution=replace(now.distribution.shifted(change), spread=spread),
            standing=now.standing + now.sign * change / now.sd,
        )
