"""What planned hours bring against the usual training, and where points come cheapest."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Floats, Mask
from drillwise.planning.hours.objective import expected_points
from drillwise.planning.hours.problem import Problem, worth
from drillwise.planning.outlook import Outlook, all_chances
from drillwise.planning.prospects import Chances

NEGLIGIBLE, NOTICEABLE = 0.001, 0.01
"""Losses of chance: one that no page would show, and one beyond the error of the draws."""


class Comparison(NamedTuple):
    problem: Problem
    """In which the plans of those who gain nothing stand for their usual training."""
    chances: Chances
    predicted: Floats
    held_back: Mask
    """(n_trainees,)"""


def compare(outlook: Outlook, problem: Problem, hours: Floats, is_pinned: Mask) -> Comparison:
    """The usual split is an average, in any fraction of an hour. Where no plan within the limits
    matches it, neither could any real training, so the plan is credited with no change. Nor is one
    of those who are left out of a remedial plan. A pinned plan is shown for what it is."""
    owner = problem.prospects.owner
    before = Chances(
        outlook.rows["p_pass"].to_numpy(),
        *(outlook.trainees[name].to_numpy() for name in ("p_pass", "total")),
    )
    after = all_chances(problem.under(hours))
    loss = before.overall - after.overall
    is_left_out = problem.budget == 0
    same = ((loss > NEGLIGIBLE) | is_left_out) & ~is_pinned
    own_worth = worth(hours[problem.rows_at(problem.served_by)], problem.halving)
    problem = replace(
        problem,
        usual=np.where(same[owner], own_worth, problem.usual),
        narrowing=np.where(same[owner], 1, problem.narrowing),
    )
    chances = Chances(
        np.where(same[owner], before.subject, after.subject),
        np.where(same | ((loss > 0) & ~is_pinned), before.overall, after.overall),
        np.where(same, before.total, after.total),
    )
    shape = problem.prospects.distribution
    predicted = outlook.rows["predicted"].to_numpy() + problem.change(hours)
    held_back = same & ~is_left_out & (loss > NOTICEABLE)
    return Comparison(problem, chances, predicted.clip(shape.floor, shape.ceiling), held_back)


def cheapest_points(outlook: Outlook, problem: Problem, hours: Floats) -> pl.DataFrame:
    """For each trainee, null unless the total endangers them more than any one subject does:

    points_short   the passing total less the expected one; negative with points to spare
    cheapest       of the subjects in their plan, that in which an hour brings the most points
    """
    prospects, people = problem.prospects, outlook.trainees
    if not prospects.has_points or (scorer := prospects.scorer) is None:
        return people.with_columns(
            points_short=pl.lit(None, pl.Float64), cheapest=pl.lit(None, pl.String)
        ).select("points_short", "cheapest")
    none, one = (expected_points(problem.under(0 * hours + n), scorer)[0] for n in (0, 1))
    gained = np.bincount(problem.rows_at(problem.served_by), one - none, len(hours))
    rows = outlook.rows.with_columns(gained=gained, planned=hours > 0, can=problem.most > 0)
    own = rows.group_by("trainee", maintain_order=True).agg(
        cheapest=pl.col("subject").sort_by("planned", "can", "trainable", "gained").last(),
        decisive=((1 - pl.col("p_pass")) * pl.col("must_pass")).sum(),
    )
    own = own.with_columns(
        people["p_pass"], points_short=scorer.pass_total - people["total"].to_numpy()
    )
    by_total = pl.col("points_short").is_finite() & (
        pl.col("decisive") <= (1 - pl.col("p_pass")) / 2
    )
    by_total &= (pl.col("p_pass") < 1) | (pl.col("decisive") == 0)
    return own.select(pl.when(by_total).then(name) for name in ("points_short", "cheapest"))
