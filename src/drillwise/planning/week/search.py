"""A unit's timetable, improved one session at a time. No step breaks a most or a capacity."""

from itertools import cycle, islice, product

import numpy as np
from scipy.optimize import linear_sum_assignment

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.planning.week import grouping
from drillwise.planning.week.choice import Choice
from drillwise.planning.week.grouping import FORBIDDEN, REST
from drillwise.planning.week.units import UnitWeek
from drillwise.planning.week.valuation import Valuation

CHANGE_OF_GROUP, NEW_ROUTE = 0.001, 0.003
"""Costs, in chances of passing."""
LAX = 0.01
"""The firmness while sessions can still trade their duties."""
MOST_ROUTES, REROUTED_AT_ONCE = 1100, 50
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
        self._worth = Valuation(unit)

    def done(self) -> Indices:
        """(n_sessions, n_subjects, n_trainees) ticks."""
        menus = self.menus[np.arange(len(self.menus))[:, None], self.group]
        attends = self.group[:, None] != REST
        return menus.transpose(0, 2, 1) * (attends & ~self.unit.sits_out)

    def expected_passes(self) -> float:
        return float(self._worth.chances(self.done().sum(axis=0)).sum())

    def fill(self) -> None:
        """Until a session is planned, it is taken to hold its share of each ideal plan."""
        lengths = np.array(self.unit.sessions.lengths)
        self._worth.set_firmness(LAX / 3)
        left = lengths.sum()
        for session in np.argsort(-lengths, kind="stable"):
            left -= lengths[session]
            self._replan(session, left / lengths.sum())
        self.improve(LAX)
        self.improve()

    def improve(self, firmness: float = 1) -> None:
        self._worth.set_firmness(firmness)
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
            self._worth.set_firmness(LAX)
            self._replan(taker)
            self._worth.set_firmness(1)
            self._replan(emptied)
            self._replan(taker)
            if (total := self._total()) > best:
                best = total
            else:
                self.menus, self.group = kept
        for _ in range(2):
            self._reroute()
            self.improve()

    def _reroute(self) -> None:
        """Those who are furthest from their free plan try every way through several sessions."""
        unit, (n_sessions, n_groups, _) = self.unit, self.menus.shape
        sessions = self._rng.permutation(n_sessions)[
            : int(np.log(MOST_ROUTES) / np.log(max(n_groups, 2)))
        ]
        routes = np.array(list(product(range(n_groups), repeat=len(sessions))))
        menus = self.menus[sessions, routes]
        is_open = menus.any(axis=2).all(axis=1)
        routes, ticks = routes[is_open], menus[is_open].sum(axis=1)[..., None]
        if not len(routes):
            return
        done = self.done()
        had, elsewhere = done.sum(axis=0), np.delete(done, sessions, axis=0).sum(axis=0)
        now = self._worth.value(self._worth.sums(had))
        regret = self._worth.value(self._worth.sums(unit.ideal.astype(np.intp))) - now
        in_need = np.argsort(-regret)[: len(now) // 3 + 1]
        for who in np.array_split(in_need, len(in_need) // REROUTED_AT_ONCE + 1):
            trial = elsewhere[:, who] + ticks * ~unit.sits_out[:, who]
            fits = (trial <= unit.most[:, who]).all(axis=1)
            fits &= (unit.pools @ trial <= unit.pool_most[:, who]).all(axis=1)
            fits &= (unit.uses @ trial <= unit.uses @ had[:, who]).all(axis=1)
            values = self._worth.value(
                unit.base[:, None, who] + self._worth.terms(trial, who).sum(axis=2), who
            )
            values[~fits] = FORBIDDEN
            moves = values.max(axis=0) > now[who] + NEW_ROUTE
            self.group[np.ix_(sessions, who[moves])] = routes[values.argmax(axis=0)[moves]].T

    def _total(self) -> float:
        own = self._worth.value(self._worth.sums(self.done().sum(axis=0)))
        own += self._worth.rest * (self.group == REST).sum(axis=0)
        sizes = sum(grouping.size_cost(group, self.menus.shape[1]) for group in self.group)
        return float(own.sum(dtype=float)) - sizes

    def _replan(self, session: int, share_to_come: float = 0) -> None:
        done = self.done()
        choice = Choice(self._worth, done, session, share_to_come, self.prices)
        used = self.unit.uses @ (done.sum(axis=(0, 2)) - done[session].sum(axis=1))
        room = (self.room * (1 - share_to_come) - used).clip(0)
        n_groups, was = self.menus.shape[1], self.group[session]
        menus, values = choice.candidates(self.menus[session], was, self._rng)
        chosen = np.arange(n_groups)
        grouping.choose_menus(values, self._worth.rest, menus > 0, self.unit.at_once, chosen)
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
            np.vstack([values[it] + loyalty, self._worth.rest]) for it in (slice(n_groups), chosen)
        )
        group = grouping.assign(new)
        self._fit_capacities(new, group, menus[chosen], room)
        if score(new, group) > score(old, was):
            self.group[session] = group
            self.menus[session] = menus[chosen] * np.isin(np.arange(n_groups), group)[:, None]

    def _reuse_idle_instructor(self, values: Floats, menus: Indices, chosen: Indices) -> None:
        """One whose own menu would do next to no good takes half of the largest group."""
        own = np.vstack([values[chosen], self._worth.rest])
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
