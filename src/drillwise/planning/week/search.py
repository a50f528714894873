"""A unit's timetable, improved one session at a time. No step breaks a most or a capacity."""

from itertools import cycle, islice

import numpy as np
from scipy.optimize import linear_sum_assignment

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.planning.hours.objective import FAR_BELOW
from drillwise.planning.week import grouping
from drillwise.planning.week.grouping import FORBIDDEN, REST
from drillwise.planning.week.menus import best_menus, slot_of
from drillwise.planning.week.units import MOST_BLOCKS, UnitWeek
from drillwise.planning.week.worth import BONUS, log_chance_of

# Costs, in chances of passing.
REQUIRED_HOUR = 40
RUNNING_HOUR = 1
ABSENCE = 1
IDLE_HOUR = 0.008
CHANGE_OF_GROUP = 0.001
LIGHT_BLOCK = 0.001
"""For a hard kind on two days running, one of which must then be light."""
HARM = 1
"""The extra weight of any chance that a trainee would lose against the usual training."""

LAX = 0.01
"""The share of the first three costs that is counted while sessions can still trade duties."""
N_SEEDS = 8
TRAINEES_A_REBUILD, MOST_REBUILDS = 4, 40
"""A small unit is soon well served, and there are many of them."""


class Draft:
    """`menus` is (n_sessions, n_groups, n_subjects), and `group` is (n_sessions, n_trainees)."""

    def __init__(self, unit: UnitWeek, n_groups: int, room: Floats) -> None:
        """`room` is the unit's share of each capacity."""
        self.unit, self.room, self.prices = unit, room, np.zeros(len(room))
        n_sessions, (n_subjects, n_trainees) = len(unit.sessions.lengths), unit.most.shape
        self.menus = np.zeros((n_sessions, n_groups, n_subjects), np.intp)
        self.group = np.full((n_sessions, n_trainees), REST)
        self._rng = np.random.default_rng(0)
        self._cells = np.arange(unit.most.size).reshape(unit.most.shape)
        self._set_firmness(1)
        self._usual_chance = np.exp(log_chance_of(self._sums(unit.usual)))

    def done(self) -> Indices:
        """(n_sessions, n_subjects, n_trainees) ticks."""
        menus = self.menus[np.arange(len(self.menus))[:, None], self.group]
        attends = self.group[:, None] != REST
        return menus.transpose(0, 2, 1) * (attends & ~self.unit.sits_out)

    def expected_passes(self) -> float:
        return float(np.exp(log_chance_of(self._sums(self.done().sum(axis=0)))).sum())

    def fill(self) -> None:
        """Until a session is planned, it is taken to hold its share of each ideal plan."""
        lengths = np.array(self.unit.sessions.lengths)
        self._set_firmness(LAX / 3)
        left = lengths.sum()
        for session in np.argsort(-lengths, kind="stable"):
            left -= lengths[session]
            self._replan(session, left / lengths.sum())
        self.improve(LAX)
        self.improve()

    def improve(self, firmness: float = 1) -> None:
        self._set_firmness(firmness)
        for session in range(len(self.menus)):
            self._replan(session)

    def rebuild(self) -> None:
        """Empty one session, so that another can take over its work, and keep what is better."""
        n_sessions = len(self.menus)
        pairs = [
            (a, (a + gap) % n_sessions) for gap in range(1, n_sessions) for a in range(n_sessions)
        ]
        n_rebuilds = min(self.group.shape[1] // TRAINEES_A_REBUILD, MOST_REBUILDS)
        best = self._total()
        for taker, emptied in islice(cycle(pairs), n_rebuilds):
            kept = self.menus.copy(), self.group.copy()
            self.group[emptied] = REST
            self._set_firmness(LAX)
            self._replan(taker)
            self._set_firmness(1)
            self._replan(emptied)
            self._replan(taker)
            if (total := self._total()) > best:
                best = total
            else:
                self.menus, self.group = kept
        self.improve()

    def _total(self) -> float:
        own = self._value(self._sums(self.done().sum(axis=0)))
        own += self._rest * (self.group == REST).sum(axis=0)
        sizes = sum(grouping.size_cost(group, self.menus.shape[1]) for group in self.group)
        return float(own.sum(dtype=float)) - sizes

    def _set_firmness(self, firmness: float) -> None:
        unit, hour = self.unit, 60 / self.unit.sessions.tick
        ticks = np.arange(unit.added.shape[1])[:, None, None]
        short = REQUIRED_HOUR * (unit.required - ticks).clip(0)
        short += RUNNING_HOUR * (unit.least - ticks).clip(0)
        added = unit.added.copy()
        added[BONUS] += (IDLE_HOUR * np.minimum(ticks, unit.most) - firmness * short) / hour
        self._added = added.reshape(3, -1)
        self._rest = np.float32(-firmness * ABSENCE) * unit.attends_all

    def _terms(self, ticks: Indices) -> Floats:
        """(3, ..., n_subjects, n_trainees)"""
        return self._added.take(
            np.minimum(ticks, self.unit.most) * self._cells.size + self._cells, 1
        )

    def _sums(self, ticks: Indices) -> Floats:
        return self.unit.base + self._terms(ticks).sum(axis=1)

    def _value(self, sums: Floats) -> Floats:
        """As in `Objective.value`."""
        log_chance = log_chance_of(sums)
        chance = np.exp(np.maximum(log_chance, -30))
        harm = np.maximum(self._usual_chance - chance, 0)
        return chance - HARM * harm - FAR_BELOW * np.log1p(-log_chance) + sums[BONUS]

    def _replan(self, session: int, share_to_come: float = 0) -> None:
        choice = _Choice(self, session, share_to_come)
        n_groups, was = self.menus.shape[1], self.group[session]
        menus, values = choice.candidates(self.menus[session], was)
        chosen = np.arange(n_groups)
        grouping.choose_menus(values, self._rest, menus > 0, self.unit.at_once, chosen)
        self._reuse_idle_instructor(values, menus, chosen)
        others = np.delete(self.group, session, axis=0)
        stays = (others[:, None] == np.arange(n_groups)[:, None]).sum(axis=0)
        loyalty = CHANGE_OF_GROUP * stays / max(len(others), 1)
        # Groups keep the number that most of their members have in the other sessions.
        members = values[chosen] >= values[chosen].max(axis=0) - CHANGE_OF_GROUP
        chosen = chosen[linear_sum_assignment(loyalty @ members.T, maximize=True)[1]]

        def score(worth: Floats, group: Indices) -> float:
            own = worth[group, np.arange(len(group))]
            return float(own.sum()) - grouping.size_cost(group, n_groups)

        old, new = (
            np.vstack([values[it] + loyalty, self._rest]) for it in (slice(n_groups), chosen)
        )
        group = grouping.assign(new)
        self._fit_capacities(new, group, menus[chosen], choice.room)
        if score(new, group) > score(old, was):
            self.group[session] = group
            self.menus[session] = menus[chosen] * np.isin(np.arange(n_groups), group)[:, None]

    def _reuse_idle_instructor(self, values: Floats, menus: Indices, chosen: Indices) -> None:
        """One whose own menu would do next to no good takes half of the largest group."""
        own = np.vstack([values[chosen], self._rest])
        best = own.argmax(axis=0)
        lead = np.diff(np.sort(own, axis=0)[-2:], axis=0)[0]
        idle = np.bincount(best, lead, len(own))[:-1].argmin()
        sizes = np.bincount(best, minlength=len(own))[:-1]
        trial = chosen.copy()
        trial[idle] = chosen[sizes.argmax()]
        relief = grouping.size_cost(np.where(best < len(chosen), best, REST), len(chosen))
        is_staffed = ((menus[trial] > 0).sum(axis=0) <= self.unit.at_once).all()
        if is_staffed and lead[best == idle].sum() < min(relief, grouping.SMALL_GROUP_COST):
            chosen[:] = trial

    def _fit_capacities(self, values: Floats, group: Indices, menus: Indices, room: Floats) -> None:
        """A capacity's price rises when a session wants too much of it, and otherwise falls."""
        menus = np.pad(menus, ((0, 1), (0, 0)))
        uses = (self.unit.uses[:, None] * menus) @ ~self.unit.sits_out
        everyone, rise = np.arange(len(group)), np.zeros(len(room))
        while (over := np.flatnonzero(uses[:, group, everyone].sum(axis=1) > room)).size:
            rise[over[0]] = grouping.make_room(values, group, uses[over[0]], room[over[0]])
        self.prices = np.where(rise > 0, self.prices + 0.5 * rise.clip(0, 0.01), 0.8 * self.prices)


class _Choice:
    """What menus would be worth in one session, while the others stay as they are."""

    def __init__(self, draft: Draft, session: int, share_to_come: float) -> None:
        self.draft, unit = draft, draft.unit
        tick, length = unit.sessions.tick, unit.sessions.lengths[session]
        done = draft.done()
        had = done.sum(axis=0) - done[session]
        is_tired = unit.same_kind @ done[unit.sessions.adjacent[session]].sum(axis=0) > 0
        self.pool_room = unit.pool_most - unit.pools @ had
        pooled = np.where(unit.pools[..., None] > 0, self.pool_room[:, None], np.inf).min(axis=0)
        free = np.where(unit.sits_out, length, np.minimum(unit.most - had, pooled))
        self.room = (draft.room * (1 - share_to_come) - unit.uses @ had.sum(axis=1)).clip(0)

        ticks = np.arange(min(length, unit.longest.max()) + 1)[:, None, None]
        terms = draft._terms(had + np.rint(share_to_come * unit.ideal).astype(np.intp) + ticks)
        self.sums = unit.base + terms[:, 0].sum(axis=1)
        self.changes = terms - terms[:, :1]
        """(3, n_ticks, n_subjects, n_trainees)"""
        self.changes[BONUS] -= ticks * ((draft.prices @ unit.uses)[:, None] * ~unit.sits_out)
        self.changes[BONUS, 1:] -= LIGHT_BLOCK * (is_tired & ~unit.sits_out)
        self.changes[BONUS][ticks > free] = FORBIDDEN
        self.before = draft._value(self.sums)
        slot = slot_of(length * tick, tick)
        self.lengths = np.minimum(np.arange(slot, length + 1, slot)[:, None], unit.longest)

    def candidates(self, now: Indices, group: Indices) -> tuple[Indices, Floats]:
        """Menus and their values: the present ones, then the best for the present groups, for
        some trainees whom those serve poorly, and for everyone whom any of these would draw."""
        draft, n_groups = self.draft, len(now)
        blocks = self.changes[:, self.lengths, np.arange(now.shape[1])]
        gains = draft._value(self.sums[:, None, None] + blocks) - self.before
        # A set may do without a member who cannot join, or it may have to suit them all.
        strict, lenient = gains, np.where(gains < FORBIDDEN / 2, np.float32(-0.002), gains)

        def best_for(sets: Floats, gains: Floats) -> Indices:
            summed = sets.astype(np.float32) @ gains.reshape(-1, len(group)).T
            return best_menus(summed.reshape(len(sets), *self.lengths.shape), self.lengths)

        own = np.vstack([self.values(now), draft._rest])
        regret = (gains.max(axis=(0, 1)) - own.max(axis=0)).clip(0) + gains.max(axis=(0, 1)).clip(0)
        seeds = np.argsort(draft._rng.exponential(size=len(group)) / (regret + 1e-6))[:N_SEEDS]
        members = group == np.arange(n_groups)[:, None]
        alone = seeds[:, None] == np.arange(len(group))
        sets = np.vstack([members, members | (group == REST), alone])
        first = np.vstack([best_for(sets, strict), best_for(members, lenient)])
        values = self.values(first)
        drawn = values > np.vstack([own[:-1] * ~members, draft._rest]).max(axis=0)
        better = values > own.max(axis=0)
        second = best_for(np.vstack([drawn, better]), lenient)
        return np.vstack([now, first, second]), np.vstack([own[:-1], values, self.values(second)])

    def values(self, menus: Indices) -> Floats:
        """(n_menus, n_trainees)"""
        unit = self.draft.unit
        subjects = np.argsort(-menus, axis=1)[:, :MOST_BLOCKS]
        blocks = self.changes[:, np.take_along_axis(menus, subjects, axis=1), subjects]
        values = self.draft._value(self.sums[:, None] + blocks.sum(axis=2)) - self.before
        pooled = (unit.pools[:, None] * menus.astype(np.float32)) @ ~unit.sits_out
        values[(pooled > self.pool_room[:, None]).any(axis=0) | (pooled[0] == 0)] = FORBIDDEN
        return values
