"""The settings' and a coach's limits as arrays of half hours, with any conflict named."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from drillwise.errors import InputError
from drillwise.forecasting.distribution import Indices, Mask
from drillwise.planning.coaching.activities import RUNNING, coaching_of
from drillwise.records import Records
from drillwise.records.tables import named
from drillwise.settings.planning import PlanningSettings
from drillwise.settings.week import WeekSettings

STEP = 0.5
"""Hours are planned in steps of this size."""
SOME_RUNNING = 0.5
"""Weekly hours that everyone who is fit to run keeps."""
_PAIR = ["trainee", "subject"]


class Capacity(NamedTuple):
    name: str
    rows: Mask
    steps: int


@dataclass(frozen=True)
class Limits:
    """In steps."""

    budget: Indices
    """(n_trainees,)"""
    least: Indices
    most: Indices
    """(n_rows,)"""
    capacities: list[Capacity]
    rows: pl.DataFrame
    """trainee, subject, the columns of `coaching_of`, and in hours
    hours         the trainee's weekly hours, of which a week may hold an odd share
    stated_least, stated_most: the user's own limits, with none of drillwise's defaults
    free_most     the most if nothing were pinned
    pool          the place, among the trainee's rows, of the first with the same activity
    pool_most     for all of those rows together
    served_by     the place of the row whose hours move this one: its own, unless a measurement
    barred        by an injury or a profile
    pinned        whether the trainee's whole plan is
    """
    dropped_pins: pl.DataFrame
    """trainee and subject, where pinned hours cannot be trained."""

    def steps(self, column: str) -> Indices:
        return _in_steps(self.rows[column])

    def column(self, name: str) -> NDArray[Any]:
        return self.rows[name].to_numpy()


def limits_of(
    records: Records,
    rows: pl.DataFrame,
    settings: PlanningSettings,
    week: WeekSettings | None = None,
    only: Collection[str] | None = None,
) -> Limits:
    """For a coming test's rows, and settings whose names are resolved.

    With `only`, other trainees have no hours unless their plan is pinned.
    """
    coaching = coaching_of(rows["subject"].unique(), settings)
    rows = rows.select(*_PAIR, "trainable", "higher_is_better", "on_profile")
    rows = rows.join(coaching, on="subject", maintain_order="left")
    people = _weekly_hours(records.trainees, settings, week, only)
    rows = rows.join(people, on="trainee", maintain_order="left")
    rows = _with_subject_limits(_with_injuries(rows, settings), settings)
    rows, dropped_pins = _with_pins(rows, settings)
    _refuse_too_few_hours(rows)
    capacities = _capacities(rows, settings)
    rows = _with_pools(_with_some_running(rows, capacities))
    # A week can end in part of a step, and then its sessions are the limit.
    weekly = rows.filter(pl.col("trainee").is_first_distinct())["hours"]
    budget = _in_steps((weekly / STEP).ceil() * STEP)
    least, most = _in_steps(rows["least"]), _in_steps(rows["most"])
    return Limits(budget, least, most, capacities, rows, dropped_pins)


def _in_steps(hours: pl.Series) -> Indices:
    return (hours.to_numpy() / STEP).astype(np.intp)


def _weekly_hours(
    roster: pl.DataFrame,
    settings: PlanningSettings,
    week: WeekSettings | None,
    only: Collection[str] | None,
) -> pl.DataFrame:
    is_stated = "hours" in settings.model_fields_set
    hours = pl.lit(week.hours if week and not is_stated else settings.hours, pl.Float64)
    for group in settings.groups:
        fits = pl.all_horizontal(_has(roster, *condition) for condition in group.where.items())
        if roster.filter(fits).is_empty():
            raise InputError(
                "No trainee fits the group {where} in the plan's settings. Use the columns and "
                "values that `drillwise check` writes to trainees.csv.",
                where=", ".join(f"{column} = {value}" for column, value in group.where.items()),
            )
        hours = pl.when(fits).then(group.hours).otherwise(hours)
    own = {trainee: it.hours for trainee, it in settings.trainees.items() if it.hours is not None}
    hours = _looked_up("trainee", own).fill_null(hours).clip(0, week.hours if week else None)
    pinned = [trainee for trainee, it in settings.trainees.items() if it.pinned is not None]
    if only is not None:
        hours *= pl.col("trainee").is_in([*only, *pinned])
    return roster.select("trainee", hours=hours, pinned=pl.col("trainee").is_in(pinned))


def _has(roster: pl.DataFrame, column: str, value: str | float) -> pl.Expr:
    if column not in roster:
        return pl.lit(False)
    if roster[column].dtype.is_numeric():
        return named(column) == pl.lit(value).cast(pl.Float64, strict=False)
    return named(column).cast(pl.String) == (value if isinstance(value, str) else f"{value:.15g}")


def _looked_up(column: str, values: dict[str, float]) -> pl.Expr:
    if not values:
        return pl.lit(None, pl.Float64)
    return pl.col(column).replace_strict(values, default=None, return_dtype=pl.Float64)


def _with_injuries(rows: pl.DataFrame, settings: PlanningSettings) -> pl.DataFrame:
    pairs = {(who, name, True) for who, own in settings.trainees.items() for name in own.injured}
    schema = {"trainee": pl.String, "subject": pl.String, "injured": pl.Boolean}
    injuries = pl.DataFrame(list(pairs), schema, orient="row")
    rows = rows.join(injuries, on=_PAIR, how="left", maintain_order="left")
    barred = pl.col("injured").fill_null(False) | pl.col("on_profile")
    # Whoever may not run for one event may not run for another.
    runs = pl.col("activity").eq_missing(RUNNING)
    return rows.with_columns(barred=barred | (runs & (runs & barred).any().over("trainee")))


def _with_subject_limits(rows: pl.DataFrame, settings: PlanningSettings) -> pl.DataFrame:
    for subject, limits in settings.subjects.items():
        if limits.most is not None and limits.least > limits.most:
            raise InputError(
                "{subject} is to have at least {least:g} hours and at most {most:g}. Change one.",
                subject=subject,
                least=limits.least,
                most=limits.most,
            )
    subjects = settings.subjects.items()
    least = _looked_up("subject", {name: it.least for name, it in subjects}).fill_null(0)
    most = _looked_up("subject", {name: it.most for name, it in subjects if it.most is not None})
    hours = pl.col("hours")
    can_train = pl.col("trainable") & ~pl.col("barred")
    # Someone with no hours at all is off training, which is no conflict.
    trains = can_train & (hours > 0)
    # Rounded down to a step, but a lone step is not wasted.
    share = (hours * settings.most_share / STEP + 1e-9).floor().clip(1) * STEP
    usual_most = pl.min_horizontal(share, "activity_most") * pl.col("helps").is_null()
    free_most = most.fill_null(pl.max_horizontal(usual_most, least))
    return rows.with_columns(
        stated_least=least * trains,
        stated_most=pl.when(can_train).then(most.fill_null(np.inf)).otherwise(0),
        free_most=pl.min_horizontal(free_most, (hours / STEP).ceil() * STEP) * trains,
    )


def _with_pins(rows: pl.DataFrame, settings: PlanningSettings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Adds `least` and `most`. Also returns the pins that an exemption or injury has overtaken."""
    people = settings.trainees.items()
    entries = [(who, *pin) for who, own in people for pin in (own.pinned or {}).items() if pin[1]]
    schema = {"trainee": pl.String, "subject": pl.String, "pin": pl.Float64}
    pins = pl.DataFrame(entries, schema, orient="row")
    can_train = rows.filter("trainable", ~pl.col("barred"))
    dropped = pins.join(can_train, on=_PAIR, how="anti", maintain_order="left").select(_PAIR)
    rows = rows.join(pins.join(dropped, _PAIR, "anti"), _PAIR, "left", maintain_order="left")
    rows = rows.with_columns(pin=pl.when("pinned").then(pl.col("pin").fill_null(0)))
    outside = rows.filter(~pl.col("pin").is_between("stated_least", "stated_most"))
    for trainee, subject, hours in outside["trainee", "subject", "pin"].iter_rows():
        raise InputError(
            "{trainee}'s pinned plan has {hours:g} hours in {subject}, outside that subject's "
            "least and most. Change one of them.",
            trainee=trainee,
            subject=subject,
            hours=hours,
        )
    least, most = pl.coalesce("pin", "stated_least"), pl.coalesce("pin", "free_most")
    return rows.with_columns(least=least, most=most), dropped


def _refuse_too_few_hours(rows: pl.DataFrame) -> None:
    short = rows.filter(pl.col("least").sum().over("trainee") > pl.col("hours"))
    for trainee, hours in short["trainee", "hours"].iter_rows():
        asked = short.filter(pl.col("least") > 0, trainee=trainee)["subject", "least"]
        raise InputError(
            "{trainee} has {hours:g} hours a week, but their least or pinned hours add up to "
            "{needed:g}: {subjects}. Lower one of those, or give them more hours.",
            trainee=trainee,
            hours=hours,
            needed=asked["least"].sum(),
            subjects=", ".join(f"{subject} {least:g}" for subject, least in asked.iter_rows()),
        )


def _capacities(rows: pl.DataFrame, settings: PlanningSettings) -> list[Capacity]:
    shared = [(name, it.subjects, it.capacity) for name, it in settings.facilities.items()]
    shared += [
        (name, [name], it.capacity)
        for name, it in settings.subjects.items()
        if it.capacity is not None
    ]
    capacities = []
    for name, subjects, hours in shared:
        uses = rows["subject"].is_in(subjects)
        if (needed := rows["least"].filter(uses).sum()) > hours:
            raise InputError(
                "{name} takes {hours:g} trainee-hours a week, but least and pinned hours need "
                "{needed:g}. Raise its capacity, or lower those.",
                name=name,
                hours=hours,
                needed=needed,
            )
        capacities.append(Capacity(name, uses.to_numpy(), int(hours / STEP)))
    return capacities


def _with_some_running(rows: pl.DataFrame, capacities: list[Capacity]) -> pl.DataFrame:
    """This is drillwise's own rule, so it gives way to the user's limits."""
    least = pl.col("least")
    runs = pl.col("activity").eq_missing(RUNNING) & (pl.col("most") >= SOME_RUNNING)
    lacks = (least * runs).sum().over("trainee") == 0
    has_time = pl.col("hours") - least.sum().over("trainee") >= 2 * SOME_RUNNING
    is_first = runs & (runs.cum_sum().over("trainee") == 1)
    added = rows.select((is_first & lacks & has_time) * SOME_RUNNING).to_series().to_numpy()
    for capacity in capacities:
        if (rows["least"].to_numpy() + added)[capacity.rows].sum() > capacity.steps * STEP:
            added = added * ~capacity.rows
    return rows.with_columns(least + added)


def _with_pools(rows: pl.DataFrame) -> pl.DataFrame:
    """Skills are apart: an hour of first aid does not tire anyone for map reading."""
    place, is_measured = pl.col("place"), pl.col("helps").is_not_null()
    rows = rows.with_columns(place=pl.int_range(pl.len()).over("trainee"))
    alike = ["trainee", "activity"]
    rows = rows.with_columns(
        pool=pl.when(pl.col("kind") != "skill").then(place.min().over(alike)).otherwise(place),
        event=pl.when(~is_measured).then(place).min().over(alike),
    )
    pool = ["trainee", "pool"]
    can_help = ~(pl.col("helps_lower") & pl.col("higher_is_better"))
    is_served = is_measured & can_help & (pl.col("most") == 0)
    return rows.with_columns(
        pool_most=pl.max_horizontal(
            "activity_most", pl.col("most").max().over(pool), pl.col("least").sum().over(pool)
        ),
        served_by=pl.coalesce(pl.when(is_served).then("event"), place),
    )
