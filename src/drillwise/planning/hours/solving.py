"""Everyone's plans: each trainee's own best, shard by shard, then cut to fit the capacities."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from drillwise.forecasting.distribution import Indices
from drillwise.language import later
from drillwise.planning.hours.limits import Limits
from drillwise.planning.hours.objective import N_TERMS
from drillwise.planning.hours.problem import Problem
from drillwise.planning.hours.search import best_steps, best_steps_and_values
from drillwise.progress import report_progress
from drillwise.workers import spread

Answer = TypeVar("Answer")


def solve(problem: Problem, limits: Limits) -> tuple[Indices, Indices]:
    """Each row's steps with no regard to capacity, and within it."""
    wanted = np.zeros_like(problem.least)
    if not limits.capacities:
        for rows, best in _by_shard(best_steps, problem):
            wanted[rows] = best
        return wanted, wanted
    values = np.zeros((len(wanted), problem.most.max()))
    for rows, (best, worth) in _by_shard(best_steps_and_values, problem):
        wanted[rows], values[rows, : worth.shape[1]] = best, worth
    steps = wanted.copy()
    if any(wanted[it.rows].sum() > it.steps for it in limits.capacities):
        from drillwise.planning.hours.capacity import share_out

        owner = problem.prospects.owner
        most = share_out(limits, owner, values)
        cut = np.unique(owner[wanted > most])
        for rows, best in _by_shard(best_steps, replace(problem, most=most), cut):
            steps[rows] = best
    return wanted, steps


def _by_shard(
    work: Callable[[Problem], Answer], problem: Problem, among: Indices | None = None
) -> Iterator[tuple[Indices, Answer]]:
    shards = list(problem.prospects.shards(N_TERMS * (int(problem.most.max()) + 1), among))
    for done, answer in enumerate(spread(work, map(problem.take, shards))):
        report_progress(later("Planning hours"), done, len(shards))
        yield problem.prospects.rows_of(shards[done]), answer
