"""The menus worth trying in one session, and what each would bring each trainee."""

import numpy as np

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.planning.week.grouping import FORBIDDEN, REST
from drillwise.planning.week.menus import best_menus, slot_of
from drillwise.planning.week.units import MOST_BLOCKS
from drillwise.planning.week.valuation import Valuation
from drillwise.planning.week.worth import BONUS

LIGHT_BLOCK = 0.001
"""The cost of a hard kind on two days running, one of which must then be light."""
N_SEEDS = 8
"""Trainees whose own best menus are tried."""


class Choice:
    """What menus would be worth in one session, while the others stay as they are."""

    def __init__(
        self, worth: Valuation, done: Indices, session: int, share_to_come: float, prices: Floats
    ) -> None:
        """`done` is as from `Draft`. `share_to_come` of each free plan is taken as given."""
        self.worth, unit = worth, worth.unit
        tick, length = unit.sessions.tick, unit.sessions.lengths[session]
        had = done.sum(axis=0) - done[session]
        is_tired = unit.same_kind @ done[unit.sessions.adjacent[session]].sum(axis=0) > 0
        self.pool_room = unit.pool_most - unit.pools @ had
        pooled = np.where(unit.pools[..., None] > 0, self.pool_room[:, None], np.inf).min(axis=0)
        free = np.where(unit.sits_out, length, np.minimum(unit.most - had, pooled))

        ticks = np.arange(min(length, unit.longest.max()) + 1)[:, None, None]
        terms = self.worth.terms(had + np.rint(share_to_come * unit.ideal).astype(np.intp) + ticks)
        self.sums = unit.base + terms[:, 0].sum(axis=1)
        self.changes = terms - terms[:, :1]
        """(3, n_ticks, n_subjects, n_trainees)"""
        self.changes[BONUS] -= ticks * ((prices @ unit.uses)[:, None] * ~unit.sits_out)
        self.changes[BONUS, 1:] -= LIGHT_BLOCK * (is_tired & ~unit.sits_out)
        self.changes[BONUS][ticks > free] = FORBIDDEN
        self.before = self.worth.value(self.sums)
        slot = slot_of(length * tick, tick)
        self.lengths = np.minimum(np.arange(slot, length + 1, slot)[:, None], unit.longest)

    def candidates(
        self, now: Indices, group: Indices, rng: np.random.Generator
    ) -> tuple[Indices, Floats]:
        """Menus and their values: the present ones, then the best for the present groups, for
        some trainees whom those serve poorly, and for everyone whom any of these would draw."""
        n_groups = len(now)
        blocks = self.changes[:, self.lengths, np.arange(now.shape[1])]
        gains = self.worth.value(self.sums[:, None, None] + blocks) - self.before
        # A set may do without a member who cannot join, or it may have to suit them all.
        strict, lenient = gains, np.where(gains < FORBIDDEN / 2, np.float32(-0.002), gains)

        def best_for(sets: Floats, gains: Floats) -> Indices:
            summed = sets.astype(np.float32) @ gains.reshape(-1, len(group)).T
            return best_menus(summed.reshape(len(sets), *self.lengths.shape), self.lengths)

        own = np.vstack([self.values(now), self.worth.rest])
        regret = (gains.max(axis=(0, 1)) - own.max(axis=0)).clip(0) + gains.max(axis=(0, 1)).clip(0)
        seeds = np.argsort(rng.exponential(size=len(group)) / (regret + 1e-6))[:N_SEEDS]
        members = group == np.arange(n_groups)[:, None]
        alone = seeds[:, None] == np.arange(len(group))
        sets = np.vstack([members, members | (group == REST), alone])
        first = np.vstack([best_for(sets, strict), best_for(members, lenient)])
        values = self.values(first)
        drawn = values > np.vstack([own[:-1] * ~members, self.worth.rest]).max(axis=0)
        better = values > own.max(axis=0)
        second = best_for(np.vstack([drawn, better]), lenient)
        return np.vstack([now, first, second]), np.vstack([own[:-1], values, self.values(second)])

    def values(self, menus: Indices) -> Floats:
        """(n_menus, n_trainees)"""
        unit = self.worth.unit
        subjects = np.argsort(-menus, axis=1)[:, :MOST_BLOCKS]
        blocks = self.changes[:, np.take_along_axis(menus, subjects, axis=1), subjects]
        values = self.worth.value(self.sums[:, None] + blocks.sum(axis=2)) - self.before
        pooled = (unit.pools[:, None] * menus.astype(np.float32)) @ ~unit.sits_out
        values[(pooled > self.pool_room[:, None]).any(axis=0) | (pooled[0] == 0)] = FORBIDDEN
        return values
