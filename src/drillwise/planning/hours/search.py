"""Each trainee's best plan, for a shard of trainees at once and with no regard to capacity."""

from typing import NamedTuple, Self

import numpy as np

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.planning.hours.objective import Objective
from drillwise.planning.hours.problem import Problem

_BETTER = 1e-12


class _Bounds(NamedTuple):
    """A problem's limits, with a row for each trainee."""

    budget: Indices
    least: Indices
    most: Indices
    pool: Indices
    pool_most: Indices

    @classmethod
    def of(cls, problem: Problem) -> Self:
        per_row = problem.least, problem.most, problem.pool, problem.pool_most
        return cls(problem.budget, *(it.reshape(len(problem.budget), -1) for it in per_row))

    def room(self, who: Indices, steps: Indices) -> Indices:
        """(n_who, n_subjects) the steps that each subject could still take."""
        pool = self.pool[who] + np.arange(len(who))[:, None] * steps.shape[1]
        pooled = np.bincount(pool.ravel(), steps.ravel())[pool].astype(np.intp)
        return np.minimum(self.most[who] - steps, self.pool_most[who] - pooled)


def best_steps(problem: Problem) -> Indices:
    """(n_rows,)"""
    return _search(Objective.of(problem), problem).ravel()


def best_steps_and_values(problem: Problem) -> tuple[Indices, Floats]:
    """Also (n_rows, n_levels - 1) what each step adds while other subjects keep their hours."""
    objective = Objective.of(problem)
    steps = _search(objective, problem)
    everyone = np.arange(len(steps))
    n_levels = objective.terms.shape[2]
    values = [_changing_one(objective, everyone, steps, 0 * steps + k) for k in range(n_levels)]
    return steps.ravel(), np.diff(np.stack(values, axis=2)).reshape(steps.size, n_levels - 1)


def _search(objective: Objective, problem: Problem) -> Indices:
    """Hand out steps one by one, then move runs of them between subjects while that helps.

    Points come in jumps, so a gain may only start after a few steps. A second search finds
    those by starting from the most in every subject and taking steps away.
    """
    bounds = _Bounds.of(problem)
    best = _improved(objective, _adding(objective, bounds), bounds)
    if problem.prospects.has_points:
        other = _improved(objective, _removing(objective, bounds), bounds)
        who = np.arange(len(best))
        better = _value(objective, who, other) > _value(objective, who, best) + _BETTER
        best[better] = other[better]
    return best


def _adding(objective: Objective, bounds: _Bounds) -> Indices:
    steps, who = bounds.least.copy(), np.arange(len(bounds.least))
    while True:
        can_rise = bounds.room(who, steps[who]) > 0
        goes_on = can_rise.any(axis=1) & (steps[who].sum(axis=1) < bounds.budget[who])
        if not (who := who[goes_on]).size:
            return steps
        values = _changing_one(objective, who, steps[who], steps[who] + 1)
        steps[who, np.where(can_rise[goes_on], values, -np.inf).argmax(axis=1)] += 1


def _removing(objective: Objective, bounds: _Bounds) -> Indices:
    steps, who = bounds.most.copy(), np.arange(len(bounds.most))
    while True:
        is_over = bounds.room(who, steps[who]) < 0
        # An activity with too many hours comes first, as that may be enough.
        is_over[~is_over.any(axis=1) & (steps[who].sum(axis=1) > bounds.budget[who])] = True
        can_fall = is_over & (steps[who] > bounds.least[who])
        goes_on = can_fall.any(axis=1)
        if not (who := who[goes_on]).size:
            return steps
        values = _changing_one(objective, who, steps[who], (steps[who] - 1).clip(0))
        steps[who, np.where(can_fall[goes_on], values, -np.inf).argmax(axis=1)] -= 1


def _improved(objective: Objective, steps: Indices, bounds: _Bounds) -> Indices:
    who = np.arange(len(steps))
    while who.size:
        moved = _best_move(objective, who, steps[who], bounds)
        changed = (moved != steps[who]).any(axis=1)
        steps[who] = moved
        who = who[changed]
    return steps


def _value(objective: Objective, who: Indices, steps: Indices) -> Floats:
    return objective.value(who, objective.at(who, steps).sum(axis=1, keepdims=True))[:, 0]


def _changing_one(objective: Objective, who: Indices, steps: Indices, to: Indices) -> Floats:
    """(n_who, n_subjects) the value of the plan if that one subject has `to` steps."""
    now = objective.at(who, steps)
    sums = objective.at(who, to)
    sums -= now
    sums += now.sum(axis=1, keepdims=True)
    return objective.value(who, sums)


def _best_move(objective: Objective, who: Indices, steps: Indices, bounds: _Bounds) -> Indices:
    best = steps.copy()
    bar = _value(objective, who, steps) + _BETTER
    movable = (steps - bounds.least[who]).cumsum(axis=1)
    # Each movable step stands for one move: itself and the steps above it in its subject.
    for nth in range(movable.max(initial=0)):
        live = np.flatnonzero(movable[:, -1] > nth)
        source = (movable[live] > nth).argmax(axis=1)
        size = movable[live, source] - nth
        each = np.arange(len(live))
        trial = steps[live]
        trial[each, source] -= size
        raised = trial + size[:, None]
        values = _changing_one(objective, who[live], trial, raised)
        values[bounds.room(who[live], trial) < size[:, None]] = -np.inf
        values[each, source] = -np.inf
        target = values.argmax(axis=1)
        trial[each, target] += size
        better = values[each, target] > bar[live]
        best[live[better]], bar[live[better]] = trial[better], values[each, target][better]
    return best
