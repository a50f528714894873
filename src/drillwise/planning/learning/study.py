"""What a training log shows, by one regression for each subject.

The weak are given more hours and would have rebounded anyway. So results and hours are both
first explained by the record that the officer had when allotting them, and the effect is the
slope between what is left of each.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.planning.hours.limits import Limits
from drillwise.planning.hours.problem import worth
from drillwise.planning.hours.usual import cut_to_fit
from drillwise.planning.learning import training_log
from drillwise.records import Records
from drillwise.settings.planning import PlanningSettings

HALVINGS = (2.0, 0.5, 1.0, 1.5, 3.0, 5.0, 10.0, 30.0)
"""Hours after which a further hour buys half as much. The first stands unless the log objects."""
FEWEST = 10
"""Results with hours, and also spare degrees of freedom, that an estimate needs."""
WIDEST_ERROR = 0.3
"""In standard deviations. An estimate any vaguer says less than an assumption does."""
FOUND = {"subject": pl.String, "estimate": pl.Float64, "error": pl.Float64, "results": pl.Int64}


@dataclass(frozen=True)
class Study:
    found: pl.DataFrame
    """For each subject that the log can tell about, what the first hour buys, in its unit."""
    halving: float
    coming: pl.DataFrame
    """For each coming row: subject, sign, sd, and
    usual      the `worth` of the hours that such a record used to bring
    hours      those hours
    cut        how far today's limits, by cutting those hours, lower the result, in its unit
    varies     the standard deviation of that worth among trainees with such a record
    expected   the level that the regression expects under those; null without an estimate"""
    past: pl.DataFrame
    """Logged sittings, with the `level` that they would have had under the usual hours, and the
    one `expected` by a regression that left them out."""

    def within(self, limits: Limits) -> Self:
        """With the usual hours cut to fit the limits that the plan must keep."""
        before, usual = self.coming["hours"].to_numpy(), self.coming["usual"].to_numpy()
        hours = cut_to_fit(limits, before)
        kept = (worth(hours, self.halving) + 1e-9) / (worth(before, self.halving) + 1e-9)
        gains = self.coming.join(self.found, on="subject", how="left", maintain_order="left")
        cut = gains["cut"] + gains["estimate"].fill_null(0).clip(0) * pl.Series(usual * (1 - kept))
        return replace(
            self, coming=self.coming.with_columns(hours=hours, usual=usual * kept, cut=cut)
        )


class _Fit(NamedTuple):
    """The last axis has an entry for each halving."""

    slope: Floats
    error: Floats
    misfit: Floats
    weights: Floats
    """(n_features, n_halvings)"""
    surprise: Floats
    """(n_results, n_halvings) the error of a fit to all the other results."""


def study_log(records: Records, rows: pl.DataFrame, settings: PlanningSettings) -> Study | None:
    """For a coming test's rows. None if the log leads up to no result."""
    if records.training.is_empty():
        return None
    sign = pl.col("higher_is_better").first().cast(pl.Float64) * 2 - 1
    sd = records.usable.group_by("subject").agg(sd=pl.std("score").fill_null(0).clip(1e-6))
    subjects = rows.group_by("subject").agg(sign=sign).join(sd, on="subject")
    sittings = training_log.sittings_of(records, subjects)
    past = training_log.with_hours(records, sittings, is_whole=settings.remedial_only)
    if past.is_empty():
        return None
    coming = rows.select("trainee", "subject").join(subjects, on="subject", maintain_order="left")
    coming = coming.with_columns(order=pl.lit(sittings["order"][-1] + 1, pl.Int32))
    coming = training_log.with_earlier_hours(records, coming)
    both = pl.concat([past, coming], how="diagonal")
    background = training_log.Background.of(records, sittings, both)

    halvings = (settings.halving_hours,) if settings.halving_hours else HALVINGS
    doses = np.column_stack([worth(past["hours_0"].to_numpy(), each) for each in halvings])
    level, order = past["level"].to_numpy(), past["order"].to_numpy()
    places = training_log.places_of(past)
    sizes = {name: (len(own), int(background.own[own, 0].sum())) for name, own in places.items()}
    fits = {}
    for subject, own in places.items():
        known = background.features(own, *sizes[subject])
        if fit := _regressed(level[own], doses[own], known, order[own]):
            fits[subject] = fit
    misfit = sum((fit.misfit for fit in fits.values()), np.zeros(len(halvings)))
    # The chi-squared test at 1%, so that a curve is not picked to flatter noise.
    best = int(misfit.argmin()) if misfit[0] - misfit.min() > 6.63 else 0
    fits = {subject: fit for subject, fit in fits.items() if fit.error[best] < WIDEST_ERROR}

    dose = doses[:, best]
    logged, new_places = past["hours_0"].to_numpy(), training_log.places_of(coming)
    usual, hours = np.full(coming.height, dose.mean()), np.full(coming.height, logged.mean())
    used_to = np.zeros(past.height)
    for subject in new_places.keys() & places.keys():
        own, new = places[subject], new_places[subject]
        records_of = background.own[own], background.own[past.height + new]
        used_to[own], usual[new] = _usual(dose[own], *records_of)
        hours[new] = _usual(logged[own], *records_of)[1]
    # Each subject was foretold alone, but their sum must be one that some week has had.
    weeks = training_log.weekly_totals(records, halvings[best])
    owner = coming.select(pl.col("trainee").rle_id()).to_series().to_numpy()
    for foretold, had in ((hours, weeks["hours"].to_numpy()), (usual, weeks["worth"].to_numpy())):
        total = np.bincount(owner, foretold) + 1e-9
        least = 0 if settings.remedial_only else had.min()
        foretold *= (total.clip(least, had.max()) / total)[owner]

    expected, varies = np.full(coming.height, np.nan), np.zeros(coming.height)
    as_usual, held_out = np.full((2, past.height), np.nan)
    for subject in new_places.keys() & fits.keys():
        own, new, fit = places[subject], new_places[subject], fits[subject]
        varies[new] = np.std(dose[own] - used_to[own])
        known = background.features(past.height + new, *sizes[subject])
        expected[new] = known @ fit.weights[:, best] + fit.slope[best] * usual[new]
        as_usual[own] = level[own] + fit.slope[best] * (used_to[own] - dose[own])
        held_out[own] = as_usual[own] - fit.surprise[:, best]
    coming = coming.with_columns(hours=hours, cut=0.0)
    found = [(s, fit.slope[best], fit.error[best], len(places[s])) for s, fit in fits.items()]
    return Study(
        pl.DataFrame(found, FOUND, orient="row")
        .join(subjects, on="subject")
        .select("subject", pl.col("estimate", "error") * pl.col("sd"), "results"),
        halvings[best],
        coming.select(
            "subject", "sign", "sd", "hours", "cut", usual=usual, varies=varies, expected=expected
        ).fill_nan(None),
        past.with_columns(level=as_usual, expected=held_out).drop_nans("expected"),
    )


def _regressed(level: Floats, doses: Floats, known: Floats, order: Indices) -> _Fit | None:
    """Each round has its own mean, so that a general rise is not credited to hours."""
    columns = np.column_stack([level, doses, known])
    _, starts, sizes = np.unique(order, return_index=True, return_counts=True)
    columns -= np.repeat(np.add.reduceat(columns, starts) / sizes[:, None], sizes, axis=0)
    explained, known = np.split(columns, [1 + doses.shape[1]], axis=1)
    # A slight ridge, as some features are constant or repeat others.
    solver = np.linalg.inv(known.T @ known + 0.01 * np.eye(known.shape[1])) @ known.T
    weights, leverage = solver @ explained, np.einsum("ij,ji->i", known, solver)
    level, left = np.split(explained - known @ weights, [1], axis=1)
    spare = len(level) - leverage.sum() - len(sizes) - 1
    spread = (left**2).sum(axis=0)
    if min(spare, np.count_nonzero(doses[:, 0])) < FEWEST or spread.min() < 0.01:
        return None
    slope = (left * level).sum(axis=0) / spread
    residual = level - slope * left
    squares = residual**2 * len(level) / spare
    # The larger of the classical error and the one that allows for unequal variances.
    variance = np.maximum(squares.mean(axis=0), (squares * left**2).sum(axis=0) / spread) / spread
    return _Fit(
        slope,
        np.sqrt(variance),
        len(level) * np.log(squares.mean(axis=0) + 1e-12),
        weights[:, :1] - slope * weights[:, 1:],
        residual / (1 - leverage.clip(0, 0.9))[:, None],
    )


def _usual(dose: Floats, record: Floats, record_now: Floats) -> tuple[Floats, Floats]:
    """The dose that each record, past and present, would be expected to bring."""
    known, known_now = (it - it.mean(axis=0, dtype=float) for it in (record, record_now))
    weights = np.linalg.solve(known.T @ known + FEWEST * np.eye(known.shape[1]), known.T @ dose)
    past, now = ((dose.mean() + it @ weights).clip(0, dose.max()) for it in (known, known_now))
    return past, now
