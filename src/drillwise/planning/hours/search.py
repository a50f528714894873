"""Each trainee's best plan, for a shard of trainees at once and with no regard to capacity."""

import numpy as np

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.planning.hours.objective import Objective
from drillwise.planning.hours.problem import Problem

_BETTER = 1e-12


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
    shape = len(problem.budget), -1
    least, most = problem.least.reshape(shape), problem.most.reshape(shape)
    due = np.minimum(problem.budget, most.sum(axis=1))
    best = _improved(objective, _greedy(objective, least, most, due, 1), least, most)
    if problem.prospects.has_points:
        other = _improved(objective, _greedy(objective, most, least, due, -1), least, most)
        who = np.arange(len(best))
        better = _value(objective, who, other) > _value(objective, who, best) + _BETTER
        best[better] = other[better]
    return best


def _greedy(objective: Objective, start: Indices, end: Indices, due: Indices, by: int) -> Indices:
    steps = start.copy()
    while (who := np.flatnonzero(steps.sum(axis=1) != due)).size:
        values = _changing_one(objective, who, steps[who], (steps[who] + by).clip(0))
        values[steps[who] == end[who]] = -np.inf
        steps[who, values.argmax(axis=1)] += by
    return steps


def _improved(objective: Objective, steps: Indices, least: Indices, most: Indices) -> Indices:
    who = np.arange(len(steps))
    while who.size:
        moved = _best_move(objective, who, steps[who], least[who], most[who])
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


def _best_move(
    objective: Objective, who: Indices, steps: Indices, least: Indices, most: Indices
) -> Indices:
    best = steps.copy()
    bar = _value(objective, who, steps) + _BETTER
    movable = (steps - least).cumsum(axis=1)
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
        values[raised > most[live]] = -np.inf
        values[each, source] = -np.inf
        target = values.argmax(axis=1)
        trial[each, target] += size
        better = values[each, target] > bar[live]
        best[live[better]], bar[live[better]] = trial[better], values[each, target][better]
    return best
