"""The objective in three additive terms, which is quick enough to compare whole timetables.

About each trainee's best free plan, the log of the chance of meeting every pass mark is nearly a
sum over subjects. So is the total's lead over its line, and so is the bonus.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.planning.hours import objective as full
from drillwise.planning.hours.problem import Problem

LOG_CHANCE, LEAD, BONUS = range(3)
_LOGISTIC = 1.702
"""Scales a normal score so that the logistic curve follows the normal one."""


class Worth(NamedTuple):
    """A plan's terms are its trainee's `base`, plus each row's `added` at its hours."""

    base: Floats
    """(n_trainees, 3)"""
    added: Floats
    """(n_rows, n_levels, 3), by half hours."""


def worth_near(shard: tuple[Problem, Indices]) -> Worth:
    """For a shard's problem, and the steps of its best free plans."""
    problem, steps = shard
    objective = full.Objective.of(problem)
    terms, who = objective.terms, np.arange(len(problem.budget))
    chosen = objective.at(who, steps.reshape(len(who), -1))
    sums = chosen.sum(axis=1)
    change = terms - chosen[:, :, None]
    logs = sums[:, full.LOG_CHANCES] + full.LOG_WEIGHTS
    log_chance = logsumexp(logs, axis=1)
    given_form = np.exp(logs - log_chance[:, None])
    ratio = np.einsum(
        "tslf,tf->tsl", np.exp(change[..., full.LOG_CHANCES].clip(-80, 80)), given_form
    )
    sd = np.sqrt(sums[:, full.SHARED_SD] ** 2 + sums[:, full.OWN_VARIANCE] + 0.05) / _LOGISTIC
    lead = np.minimum((sums[:, full.MEAN] - objective.needed) / sd, 1e3)
    added = [np.log(ratio), change[..., full.MEAN] / sd[:, None, None], change[..., full.BONUS]]
    return Worth(
        np.column_stack([log_chance, lead, np.zeros(len(who))]),
        np.stack(added, axis=3).reshape(len(steps), -1, 3),
    )


def log_chance_of(terms: Floats) -> Floats:
    """From (3, ...) summed terms."""
    lead = terms[LEAD]
    reaching_total = np.minimum(lead, 0) - np.log1p(np.exp(-np.minimum(np.abs(lead), 30)))
    return np.minimum(terms[LOG_CHANCE], 0) + reaching_total
