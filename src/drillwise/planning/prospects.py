"""The next test as plain arrays, which can be cut into shards and sent to workers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from drillwise.forecasting.distribution import Distribution, Floats, Indices, Mask
from drillwise.standards import Scorer

N_DRAWS = 640
SAFE = 0.25 / N_DRAWS
"""A row with less chance of failing is unlikely to fail in any draw, so it needs none."""
SHARD_CELLS = 1_000_000


class Chances(NamedTuple):
    """NaN where there is no mark, standard or total."""

    subject: Floats
    """(n_rows,) of meeting the pass mark."""
    overall: Floats
    total: Floats
    """(n_trainees,) the expected total."""


@dataclass(frozen=True)
class Prospects:
    """A trainee's rows are adjacent. In a shard, all trainees have the same number of rows."""

    starts: Indices
    """(n_trainees + 1,) each trainee's first row."""
    distribution: Distribution
    scorer: Scorer | None
    sign: Floats
    """(n_rows,) 1 where higher is better, else -1."""
    standing: Floats
    """(n_rows,) the forecast's lead over similar trainees, in units of `sd`."""
    sd: Floats
    """(n_rows,) the standard deviation of results among similar trainees."""
    has_points: bool
    seed: int

    @property
    def n_trainees(self) -> int:
        return len(self.starts) - 1

    @property
    def owner(self) -> Indices:
        return np.repeat(np.arange(self.n_trainees), np.diff(self.starts))

    def shards(self, cells_per_row: int, among: Indices | None = None) -> Iterator[Indices]:
        trainees = np.arange(self.n_trainees) if among is None else among
        counts = np.diff(self.starts)[trainees]
        for count in np.unique(counts):
            alike = trainees[counts == count]
            size = max(SHARD_CELLS // (cells_per_row * int(count)), 1)
            yield from np.split(alike, range(size, len(alike), size))

    def rows_of(self, shard: Indices) -> Indices:
        count = self.starts[shard[0] + 1] - self.starts[shard[0]]
        return (self.starts[shard, None] + np.arange(count)).ravel()

    def take(self, shard: Indices) -> Self:
        rows = self.rows_of(shard)
        return replace(
            self,
            starts=np.arange(len(shard) + 1) * (len(rows) // len(shard)),
            distribution=self.distribution.take(rows),
            scorer=self.scorer and self.scorer.take(rows),
            sign=self.sign[rows],
            standing=self.standing[rows],
            sd=self.sd[rows],
        )

    def chances(self) -> Chances:
        """Of a shard, by joint draws over each trainee's subjects."""
        return self.drawn()[0]

    def drawn(self) -> tuple[Chances, Mask]:
        """The chances, and (n_trainees, N_DRAWS) who fails in each draw."""
        unknown = np.full(self.n_trainees, np.nan)
        if (scorer := self.scorer) is None:
            nobody = np.zeros((self.n_trainees, N_DRAWS), bool)
            return Chances(np.full(len(self.sign), np.nan), unknown, unknown), nobody
        subject = self.distribution.chance_of_meeting(scorer.pass_marks, scorer.higher_is_better)
        risk = np.where(scorer.must_pass, 1 - subject, 0)
        drawn = np.flatnonzero(scorer.applies & (self.has_points | (risk > SAFE)))
        points, allowed = scorer.parts(
            self.distribution.take(drawn).sample(N_DRAWS, self.seed), drawn
        )
        fails = np.zeros((len(subject), N_DRAWS), bool)
        fails[drawn] = ~allowed
        shape = self.n_trainees, len(subject) // self.n_trainees
        seen = np.count_nonzero(fails, axis=1) / N_DRAWS
        risk = np.where(np.isnan(risk), seen, risk)
        fails_any = fails.reshape(*shape, -1).any(axis=1)
        overall = _passing_all(risk.reshape(shape), seen.reshape(shape), fails_any.mean(axis=1))
        total = unknown
        if self.has_points:
            added = np.zeros((len(subject), N_DRAWS))
            added[drawn] = points
            totals = scorer.fixed[:, None] + added.reshape(*shape, -1).sum(axis=1)
            short = ~fails_any & (totals < scorer.pass_total[:, None])
            overall *= 1 - short.sum(axis=1) / np.maximum((~fails_any).sum(axis=1), 1)
            total = np.where(scorer.judged, totals.mean(axis=1), np.nan)
            fails_any |= short
        overall = np.where(scorer.judged, overall * scorer.fixed_ok, np.nan)
        failed = (fails_any | ~scorer.fixed_ok[:, None]) & scorer.judged[:, None]
        return Chances(subject, overall, total), failed


def _passing_all(risk: Floats, seen: Floats, seen_any: Floats) -> Floats:
    """From (n_trainees, n_subjects) exact risks, and the shares of draws that fail each or any.

    Draws only say how far the risks overlap. That leaves far less noise than counting the draws
    that pass, and tells apart trainees who pass in all draws, or in none.
    """

    def hazard(share: Floats) -> Floats:
        return -np.log1p(-np.minimum(share, 1 - 1e-15))

    overlap = (hazard(seen_any) + SAFE) / (hazard(seen).sum(axis=1) + SAFE)
    chance = np.exp(-np.where(seen_any < 1, overlap, 1) * hazard(risk).sum(axis=1))
    return np.minimum(chance, 1 - risk.max(axis=1))
