"""The settings' limits as arrays of half hours, with any conflict among them named."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from drillwise.errors import InputError
from drillwise.forecasting.distribution import Indices
from drillwise.records import Records
from drillwise.records.tables import named
from drillwise.settings.planning import PlanningSettings

STEP = 0.5
"""Hours are planned in steps of this size."""


class Capacity(NamedTuple):
    name: str
    rows: NDArray[np.bool_]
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


def limits_of(records: Records, rows: pl.DataFrame, settings: PlanningSettings) -> Limits:
    """For a coming test's rows, and settings whose names are resolved."""
    people = _weekly_hours(records.trainees, settings)
    rows = rows.select("trainee", "subject", "trainable")
    rows = rows.join(people, on="trainee", maintain_order="left")
    rows = _with_own_limits(_with_subject_limits(rows, settings), settings)
    needs = rows.group_by("trainee", maintain_order=True).agg(
        pl.col("hours").first(), pl.col("least").sum()
    )
    for trainee, hours, needed in needs.filter(pl.col("least") > pl.col("hours")).iter_rows():
        asked = rows.filter(pl.col("least") > 0, trainee=trainee)["subject", "least"].iter_rows()
        raise InputError(
            "{trainee} has {hours:g} hours a week, but their least or pinned hours add up to "
            "{needed:g}: {subjects}. Lower one of those, or give them more hours.",
            trainee=trainee,
            hours=hours,
            needed=needed,
            subjects=", ".join(f"{subject} {least:g}" for subject, least in asked),
        )
    budget, least, most = (
        (hours.to_numpy() / STEP).astype(np.intp)
        for hours in (needs["hours"], rows["least"], rows["most"])
    )
    return Limits(budget, least, most, _capacities(rows, settings))


def default_most(hours: pl.Expr, settings: PlanningSettings) -> pl.Expr:
    """Rounded down to a step, but a lone step is not wasted."""
    return ((hours * settings.most_share / STEP + 1e-9).floor().clip(1) * STEP).clip(0, hours)


def _weekly_hours(roster: pl.DataFrame, settings: PlanningSettings) -> pl.DataFrame:
    hours = pl.lit(settings.hours, pl.Float64)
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
    return roster.select("trainee", hours=_looked_up("trainee", own).fill_null(hours))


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


def _with_subject_limits(rows: pl.DataFrame, settings: PlanningSettings) -> pl.DataFrame:
    """Adds `least`, `most`, and `stated_most`, which leaves out the default share."""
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
    # Someone with no hours at all is off training, which is no conflict.
    trains = pl.col("trainable") & (hours > 0)
    share = pl.max_horizontal(default_most(hours, settings), least)
    return rows.with_columns(
        least=least * trains,
        most=pl.min_horizontal(most.fill_null(share), hours) * trains,
        stated_most=most.fill_null(np.inf),
    )


def _with_own_limits(rows: pl.DataFrame, settings: PlanningSettings) -> pl.DataFrame:
    keys = ["trainee", "subject"]
    people = settings.trainees.items()

    def table(entries: list[tuple[str, str, float]], name: str) -> pl.DataFrame:
        schema = {"trainee": pl.String, "subject": pl.String, name: pl.Float64}
        return pl.DataFrame(entries, schema, orient="row").unique(keys, maintain_order=True)

    injuries = table([(who, name, 0) for who, own in people for name in own.injured], "injury")
    rows = rows.join(injuries, on=keys, how="left", maintain_order="left")
    rows = rows.with_columns(pl.coalesce("injury", name).alias(name) for name in ("least", "most"))

    entries = [(who, *pin) for who, own in people for pin in (own.pinned or {}).items() if pin[1]]
    pins = table(entries, "pin")
    can_train = rows.filter("trainable", pl.col("injury").is_null())
    for trainee, subject, _ in pins.join(can_train, on=keys, how="anti").iter_rows():
        raise InputError(
            "{trainee}'s pinned plan has hours in {subject}, which they do not take, are exempt "
            "from or cannot train. Change or remove the pinned plan.",
            trainee=trainee,
            subject=subject,
        )
    is_pinned = pl.col("trainee").is_in([who for who, own in people if own.pinned is not None])
    rows = rows.join(pins, on=keys, how="left", maintain_order="left")
    rows = rows.with_columns(pin=pl.when(is_pinned).then(pl.col("pin").fill_null(0)))
    outside = rows.filter(~pl.col("pin").is_between("least", "stated_most"))
    for trainee, subject, hours in outside["trainee", "subject", "pin"].iter_rows():
        raise InputError(
            "{trainee}'s pinned plan has {hours:g} hours in {subject}, outside that subject's "
            "least and most. Change one of them.",
            trainee=trainee,
            subject=subject,
            hours=hours,
        )
    return rows.with_columns(pl.coalesce("pin", name).alias(name) for name in ("least", "most"))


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
