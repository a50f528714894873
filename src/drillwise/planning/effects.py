"""What an hour buys in each subject: estimated from the training log, or else assumed.

The weak are given more hours and would have rebounded anyway. So results and hours are both
first explained by the record that the officer had when allotting them, and the effect is the
slope between what is left of each.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtr

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.language import later
from drillwise.planning import training_log
from drillwise.planning.limits import default_most
from drillwise.planning.outlook import Outlook
from drillwise.planning.problem import worth
from drillwise.records import Records
from drillwise.settings.planning import PlanningSettings

ASSUMED, ESTIMATED = later("assumed"), later("estimated")
HALVINGS = (2.0, 0.5, 1.0, 1.5, 3.0, 5.0, 10.0, 30.0)
"""Hours after which a further hour buys half as much. The first stands unless the log objects."""
FEWEST = 10
"""Results with hours, and also spare degrees of freedom, that an estimate needs."""
WIDEST_ERROR = 0.3
"""In standard deviations. An estimate any vaguer says less than the assumption does."""
_FOUND = {"subject": pl.String, "slope": pl.Float64, "error": pl.Float64, "results": pl.Int64}


@dataclass(frozen=True)
class Effects:
    table: pl.DataFrame
    """As in `Plan.effects`."""
    gain: Floats
    usual: Floats
    halving: float
    """As in `Problem`."""


class _Fit(NamedTuple):
    """One subject's regression; arrays have an entry for each halving."""

    slope: Floats
    error: Floats
    misfit: Floats
    results: int


def effects_of_training(records: Records, outlook: Outlook, settings: PlanningSettings) -> Effects:
    prospects = outlook.prospects
    rows = outlook.rows.select("trainee", "subject", "trainable").with_columns(
        sign=prospects.sign, sd=prospects.sd
    )
    by_subject = rows.filter("trainable").group_by("subject", maintain_order=True)
    subjects = by_subject.agg(pl.first("sign"), (pl.col("sd") ** 2).mean().sqrt())
    halvings = HALVINGS if settings.halving_hours is None else (settings.halving_hours,)
    found, halving = pl.DataFrame(schema=_FOUND), halvings[0]
    usual = worth(_even_split(rows, settings), halving)
    if records.training.height:
        sittings = training_log.sittings_of(records, subjects)
        logged = training_log.with_hours(records, sittings)
        if logged.height:
            record = training_log.own_record(records, sittings, logged)
            found, halving = _estimated(sittings, logged, record, halvings)
            coming = rows.with_columns(order=sittings.select(pl.max("order") + 1).to_series()[0])
            coming = coming.cast({"order": sittings["order"].dtype})
            record_now = training_log.own_record(records, sittings, coming)
            usual = _usual(logged, record, coming, record_now, halving)
    table = _to_plan_with(subjects.join(found, "subject", "left", maintain_order="left"), settings)
    gain = rows.join(table, on="subject", how="left", maintain_order="left")["gain"].fill_null(0)
    return Effects(table, gain.to_numpy(), usual, halving)


def _even_split(rows: pl.DataFrame, settings: PlanningSettings) -> Floats:
    hours = pl.lit(float(settings.hours))
    each = hours / pl.col("trainable").sum().over("trainee").clip(1)
    return rows.select(pl.min_horizontal(each, default_most(hours, settings))).to_numpy()[:, 0]


def _places(rows: pl.DataFrame) -> dict[str, Indices]:
    groups = rows.select("subject").with_row_index().group_by("subject", maintain_order=True).all()
    return {
        name: own.to_numpy() for name, own in zip(groups["subject"], groups["index"], strict=True)
    }


def _estimated(
    sittings: pl.DataFrame, logged: pl.DataFrame, record: Floats, halvings: tuple[float, ...]
) -> tuple[pl.DataFrame, float]:
    related, place = training_log.related_record(sittings, logged)
    level, hours, order = (logged[name].to_numpy() for name in ("level", "hours_0", "order"))
    earlier = worth(logged[training_log.EARLIER_HOURS].to_numpy(), halvings[0])
    fits = {}
    for subject, own in _places(logged).items():
        blocks = [record[own], earlier[own]]
        if len(own) > 10 * related.shape[1]:
            blocks.append(related[place.to_numpy()[own]])
        known = np.hstack(blocks)
        # With no result in the subject, the rest of the record says more: it gets its own weights.
        if record[own, 0].sum() > 2 * known.shape[1]:
            known = np.hstack([known, known * record[own, :1]])
        doses = np.column_stack([worth(hours[own], halving) for halving in halvings])
        if fit := _regressed(level[own], doses, known, order[own]):
            fits[subject] = fit
    misfit = sum((fit.misfit for fit in fits.values()), np.zeros(len(halvings)))
    # The chi-squared test at 1%, so that a curve is not picked to flatter noise.
    best = int(misfit.argmin()) if misfit[0] - misfit.min() > 6.63 else 0
    rows = [(name, it.slope[best], it.error[best], it.results) for name, it in fits.items()]
    found = pl.DataFrame(rows, _FOUND, orient="row")
    return found.filter(pl.col("error") < WIDEST_ERROR), halvings[best]


def _regressed(level: Floats, doses: Floats, known: Floats, order: Floats) -> _Fit | None:
    """Each round has its own mean, so that a general rise is not credited to hours."""
    columns = np.column_stack([level, doses, known]).astype(float)
    _, group, sizes = np.unique(order, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), columns.shape[1]))
    np.add.at(sums, group, columns)
    columns -= (sums / sizes[:, None])[group]
    explained, known = np.split(columns, [1 + doses.shape[1]], axis=1)
    weights, _, rank, _ = np.linalg.lstsq(known.T @ known, known.T @ explained, rcond=1e-10)
    level, left = np.split(explained - known @ weights, [1], axis=1)
    spare = len(level) - rank - len(sizes) - 1
    spread = (left**2).sum(axis=0)
    if min(spare, np.count_nonzero(doses[:, 0])) < FEWEST or spread.min() < 1e-6:
        return None
    slope = (left * level).sum(axis=0) / spread
    squares = (level - slope * left) ** 2 * len(level) / spare
    # The larger of the classical error and the one that allows for unequal variances.
    variance = np.maximum(squares.mean(axis=0), (squares * left**2).sum(axis=0) / spread) / spread
    misfit = len(level) * np.log(squares.mean(axis=0) + 1e-12)
    return _Fit(slope, np.sqrt(variance), misfit, len(level))


def _usual(
    logged: pl.DataFrame, record: Floats, coming: pl.DataFrame, record_now: Floats, halving: float
) -> Floats:
    """The training that such a record used to bring, and that the forecast has learnt to expect."""
    dose = worth(logged["hours_0"].to_numpy(), halving)
    usual = np.full(coming.height, dose.mean())
    past = _places(logged)
    for subject, rows in _places(coming).items():
        if (own := past.get(subject)) is not None:
            known = record[own] - record[own].mean(axis=0, dtype=float)
            ridge = FEWEST * np.eye(known.shape[1])
            weights = np.linalg.solve(known.T @ known + ridge, known.T @ dose[own])
            expected = (record_now[rows] - record_now[rows].mean(axis=0)) @ weights
            usual[rows] = (dose[own].mean() + expected).clip(0, dose[own].max())
    return usual


def _to_plan_with(subjects: pl.DataFrame, settings: PlanningSettings) -> pl.DataFrame:
    slope, error, sd = (subjects[name].to_numpy() for name in ("slope", "error", "sd"))
    known = ~np.isnan(slope)
    gain = np.full(len(sd), settings.assumed_gain)
    if known.any():
        gain[known] = _pooled(slope[known], error[known], settings.assumed_gain)
    stated = [getattr(settings.subjects.get(name), "gain", None) for name in subjects["subject"]]
    own = pl.Series(stated, dtype=pl.Float64)
    return subjects.select(
        "subject",
        gain=own.fill_null(pl.Series(gain * sd)),
        gain_is=pl.Series(np.where(known & own.is_null().to_numpy(), ESTIMATED, ASSUMED)),
        estimate=slope * sd,
        low=(slope - 1.96 * error) * sd,
        high=(slope + 1.96 * error) * sd,
        results="results",
    ).fill_nan(None)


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
