"""What an hour buys in each subject: estimated from the training log, or else assumed."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import ndtr

from drillwise.forecasting.distribution import Floats
from drillwise.language import later
from drillwise.planning.hours.limits import Limits
from drillwise.planning.hours.problem import worth
from drillwise.planning.hours.usual import even_split
from drillwise.planning.learning.study import FOUND, HALVINGS, Study
from drillwise.planning.outlook import Outlook
from drillwise.settings.planning import PlanningSettings

ASSUMED, ESTIMATED = later("assumed"), later("estimated")


@dataclass(frozen=True)
class TrainingEffects:
    table: pl.DataFrame
    """As in `Plan.effects`."""
    usual_hours: Floats
    gain: Floats
    usual: Floats
    narrowing: Floats
    halving: float
    """As in `Problem`."""


def effects_of_training(
    outlook: Outlook, study: Study | None, limits: Limits, settings: PlanningSettings
) -> TrainingEffects:
    prospects = outlook.prospects
    source = prospects.starts[prospects.owner] + limits.column("served_by")
    is_served = source != np.arange(len(source))
    rows = outlook.rows.select("trainee", "subject", "trainable", sd=prospects.sd)
    if study:
        study = study.within(limits)
        found, halving = study.found, study.halving
        hours, usual = study.coming["hours"].to_numpy(), study.coming["usual"].to_numpy()
    else:
        found, halving = pl.DataFrame(schema=FOUND), settings.halving_hours or HALVINGS[0]
        hours = even_split(limits)
        usual = worth(hours, halving)
    moved = rows.filter(pl.col("trainable") | pl.Series(is_served))
    subjects = moved.group_by("subject", maintain_order=True).agg((pl.col("sd") ** 2).mean().sqrt())
    table = _to_plan_with(subjects.join(found, "subject", "left", maintain_order="left"), settings)
    gains = rows.join(table, on="subject", how="left", maintain_order="left")["gain"].fill_null(0)
    gain = gains.to_numpy() * np.where(is_served, limits.column("helps"), 1)
    # Part of a forecast's doubt is about the hours that the trainee will get. A plan settles that.
    varies = study.coming["varies"].to_numpy() if study else 0
    settled = (gain * varies / prospects.distribution.spread) ** 2
    return TrainingEffects(
        table, hours, gain, usual[source], np.sqrt(1 - settled.clip(0, 0.5)), halving
    )


def _to_plan_with(subjects: pl.DataFrame, settings: PlanningSettings) -> pl.DataFrame:
    estimate, error, sd = (subjects[name].to_numpy() for name in ("estimate", "error", "sd"))
    known = ~np.isnan(estimate)
    gain = np.full(len(sd), settings.assumed_gain)
    if known.any():
        gain[known] = _pooled((estimate / sd)[known], (error / sd)[known], settings.assumed_gain)
    stated = [getattr(settings.subjects.get(name), "gain", None) for name in subjects["subject"]]
    own = pl.Series(stated, dtype=pl.Float64)
    return subjects.select(
        "subject",
        gain=own.fill_null(pl.Series(gain * sd)),
        gain_is=pl.Series(
            np.where(known & own.is_null().to_numpy(), ESTIMATED, ASSUMED), dtype=pl.String
        ),
        estimate="estimate",
        low=pl.col("estimate") - 1.96 * pl.col("error"),
        high=pl.col("estimate") + 1.96 * pl.col("error"),
        results="results",
    )


def _pooled(slope: Floats, error: Floats, assumed: float) -> Floats:
    """Vague estimates lean on the other subjects' and on the assumption. Training does no harm."""
    prior = 0.1**2
    excess = max(((slope - slope.mean()) ** 2 - error**2).sum(), 0)
    between = (excess + 2 * prior) / (len(slope) + 1)
    weights = 1 / np.append(between + error**2, prior)
    centre = np.average(np.append(slope, assumed), weights=weights)
    trust = between / (between + error**2)
    mean, sd = centre + trust * (slope - centre), np.sqrt(trust) * error + 1e-9
    above_zero = mean * ndtr(mean / sd) + sd * np.exp(-((mean / sd) ** 2) / 2) / np.sqrt(2 * np.pi)
    return np.maximum(above_zero, 1e-3)
