"""Every unit's timetable, one after another, so that each can use the capacity that is left."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import ceil

import numpy as np
import polars as pl

from drillwise.errors import InputError
from drillwise.forecasting.distribution import Floats, Indices, Mask
from drillwise.language import _, later
from drillwise.planning.hours.limits import STEP, Limits
from drillwise.planning.hours.problem import Problem
from drillwise.planning.week import exact
from drillwise.planning.week.search import Draft
from drillwise.planning.week.units import Sessions, UnitWeek
from drillwise.planning.week.worth import Worth, worth_near
from drillwise.progress import report_progress
from drillwise.records import Records, roster
from drillwise.settings.planning import PlanningSettings
from drillwise.settings.week import WeekSettings
from drillwise.workers import spread

_BLOCKS = {
    "row": pl.Int64,
    "session": pl.Int64,
    "group": pl.Int64,
    "minutes": pl.Int64,
    "light": pl.Boolean,
}
UNITS_SAMPLED = 8
"""At most so many are planned again with another instructor."""
_CELLS_A_ROW = 100


@dataclass(frozen=True)
class Timetable:
    settings: WeekSettings
    blocks: pl.DataFrame
    """trainee, day, group, subject, minutes, light, unit, block

    Groups are numbered from 1 in each unit. A block is `light` where the trainee has a hard one of
    the same kind on the day before or after. `block` is a number for the subject, which two share
    where they are trained as one."""
    hours: Floats
    """(n_rows,) their sum for each row of the plan."""
    another_instructor: float | None
    """The passes that one more group in each unit would add; None without a standard."""


def make_timetable(
    records: Records,
    problem: Problem,
    limits: Limits,
    ideal: Indices,
    usual: Floats,
    settings: PlanningSettings,
    week: WeekSettings,
) -> Timetable:
    """`ideal` is the steps of the best free plans, and `usual` the hours of the usual training."""
    rows = _trainable_rows(records, limits, settings, week, ideal * STEP, usual)
    worth, units = _worth(problem, ideal), rows.partition_by("unit")
    left = _capacities_in_ticks(limits, week)
    wanted, most = (_use_by_unit(units, limits, hours, week) for hours in ("ideal", "most"))
    sampled = range(0, len(units), ceil(len(units) / UNITS_SAMPLED) or 1)
    blocks, gains = [pl.DataFrame(schema=_BLOCKS)], []
    for n, own in enumerate(units):
        report_progress(later("Making the timetable"), n, len(units))
        # Each unit has what its free plans use, and its share of the rest.
        share = most[n] / most[n:].sum(axis=0).clip(1)
        room = np.floor(wanted[n] + share * (left - wanted[n:].sum(axis=0)) + 1e-6)
        unit = UnitWeek.of(own, worth, week)
        draft = Draft(unit, week.groups, room)
        draft.fill()
        if n in sampled and problem.prospects.scorer:
            larger = Draft(unit, week.groups + 1, room)
            larger.fill()
            gains.append(larger.expected_passes() - draft.expected_passes())
        if (draft.done().sum(axis=0) < unit.required).any():
            _meet_or_refuse(draft, own["unit"][0], limits)
            draft.improve()
        draft.rebuild()
        left -= unit.uses @ draft.done().sum(axis=(0, 2))
        blocks.append(_blocks_of(draft))
    found = (
        pl.concat(blocks)
        .join(rows["row", "trainee", "subject", "unit", "block"], "row")
        .sort("row")
    )
    return Timetable(
        week,
        found.sort("trainee", "session", maintain_order=True).select(
            "trainee",
            pl.lit(pl.Series(week.days)).gather("session").alias("day"),
            *("group", "subject", "minutes", "light", "unit", "block"),
        ),
        np.bincount(found["row"].to_numpy(), found["minutes"].to_numpy(), len(ideal)) / 60,
        max(float(np.mean(gains)), 0) * len(units) if gains else None,
    )


def refuse_impossible_week(
    records: Records, limits: Limits, settings: PlanningSettings, week: WeekSettings
) -> None:
    """Raises the conflicts that need no forecast to be seen, which is all but a capacity's."""
    nothing = np.zeros(limits.rows.height)
    rows = _trainable_rows(records, limits, settings, week, nothing, nothing)
    worth = Worth(np.zeros((len(limits.budget), 3)), np.zeros((len(nothing), 1, 3)))
    room = _capacities_in_ticks(limits, week)
    seen = set()
    for own in rows.filter(pl.col("required").any().over("unit")).partition_by("unit"):
        unit = UnitWeek.of(own, worth, week)
        asked = own.filter(pl.col("required") > 0)["block", "required", "most", "hours", "pinned"]
        if (limits_here := frozenset(asked.rows())) not in seen:
            seen.add(limits_here)
            _meet_or_refuse(Draft(unit, week.groups, room), own["unit"][0], limits)


def _capacities_in_ticks(limits: Limits, week: WeekSettings) -> Floats:
    return np.array([it.steps * STEP * 60 for it in limits.capacities]) / Sessions.of(week).tick


def _use_by_unit(
    units: list[pl.DataFrame], limits: Limits, hours: str, week: WeekSettings
) -> Floats:
    """(n_units, n_capacities) the ticks that a column of hours would take."""
    used = [
        [own[hours].to_numpy() @ it.rows[own["row"].to_numpy()] for it in limits.capacities]
        for own in units
    ]
    return np.array(used) * 60 / Sessions.of(week).tick


def _trainable_rows(
    records: Records,
    limits: Limits,
    settings: PlanningSettings,
    week: WeekSettings,
    ideal: Floats,
    usual: Floats,
) -> pl.DataFrame:
    """`Limits.rows` that can have hours, with what `UnitWeek.of` needs."""
    instructors = {name: it.instructors for name, it in settings.subjects.items() if it.instructors}
    uses = np.array([it.rows for it in limits.capacities], bool).reshape(-1, len(ideal)).T
    rows = limits.rows.with_row_index("row").with_columns(
        pl.col("row").cast(pl.Int64),
        owner=pl.col("trainee").rle_id(),
        required=pl.when("pinned").then("least").otherwise("stated_least"),
        ideal=ideal,
        usual=usual,
        at_once=pl.col("subject").replace_strict(instructors, default=None, return_dtype=pl.Int64),
        uses=pl.Series(uses) if uses.size else pl.lit([], pl.List(pl.Boolean)),
        block=pl.col("subject").rank("dense"),
    )
    units = roster.rolled_up(records.trainees.select("trainee", "unit", "_units"))
    if week.level:
        units = units.filter(pl.col("depth").fill_null(0) < week.level)
    units = units.unique("trainee", keep="last").select("trainee", unit="within")
    rows = rows.filter(pl.col("most") > 0).join(units, on="trainee", maintain_order="left")
    if week.groups > 1:
        return rows
    # In one group, the women's 800 m and the men's 1000 m are one block of running.
    alike = ["activity", "uses", "at_once"]
    is_either = (pl.len().over("trainee", *alike) == 1).all().over(alike) & (
        pl.col("kind") != "skill"
    )
    rows = rows.with_columns(either=is_either)
    return rows.with_columns(
        block=pl.when("either").then(pl.col("block").min().over(alike)).otherwise("block")
    )


def _worth(problem: Problem, ideal: Indices) -> Worth:
    """With each row's terms counted from no hours."""
    prospects, n_levels = problem.prospects, int(problem.most.max()) + 1
    base, added = np.zeros((prospects.n_trainees, 3)), np.zeros((len(ideal), n_levels, 3))
    shards = list(prospects.shards(_CELLS_A_ROW))
    pieces = ((problem.take(shard), ideal[prospects.rows_of(shard)]) for shard in shards)
    for shard, part in zip(shards, spread(worth_near, pieces), strict=True):
        base[shard] = part.base + part.added[:, 0].reshape(len(shard), -1, 3).sum(axis=1)
        levels = np.minimum(np.arange(n_levels), part.added.shape[1] - 1)
        added[prospects.rows_of(shard)] = part.added[:, levels] - part.added[:, :1]
    return Worth(base, added)


def _blocks_of(draft: Draft) -> pl.DataFrame:
    done = draft.done()
    session, subject, trainee = np.nonzero(done)
    columns = (
        draft.unit.rows[subject, trainee],
        session,
        draft.group[session, trainee] + 1,
        done[session, subject, trainee] * draft.unit.sessions.tick,
        _light(draft.unit, done)[session, subject, trainee],
    )
    return pl.DataFrame(list(columns), _BLOCKS, orient="col")


def _light(unit: UnitWeek, done: Indices) -> Mask:
    """In the shape of `done`. The hard days of a kind are those, none adjacent, with most time."""
    days = np.array(list(product((1, 0), repeat=len(done))))
    apart = days[((days @ unit.sessions.adjacent) * days).sum(axis=1) == 0]
    hard = apart[np.tensordot(apart, unit.same_kind @ done, 1).argmax(axis=0)]
    return (hard.transpose(2, 0, 1) == 0) & (unit.same_kind.diagonal()[:, None] > 0)


def _meet_or_refuse(draft: Draft, unit: str | None, limits: Limits) -> None:
    cases = exact.cases_of(draft)
    try:
        if exact.meet(draft, cases):
            return
    except exact.UndecidedError:
        raise InputError(
            "No week was found in {seconds} seconds that gives {who} their least or pinned hours. "
            "Pin fewer different plans, or allow more groups.",
            seconds=exact.PATIENCE_SECONDS,
            who=_described(draft, cases, limits),
        ) from None
    with suppress(exact.UndecidedError):
        cases = exact.conflict_among(draft, cases)
    if len(cases) > 1:
        raise InputError(
            "The week cannot be met in {unit}: with groups = {groups}, these least or pinned hours "
            "do not fit together: {who}. Change one of them, or allow more groups.",
            unit=unit or _("the one unit"),
            groups=draft.menus.shape[1],
            who=_described(draft, cases, limits),
        )
    raise InputError(
        "The week cannot hold these least or pinned hours: {who}. A session has up to three "
        "blocks, each of 15 minutes or more and within its activity's longest. Lower the hours, "
        "or change the sessions.",
        who=_described(draft, cases, limits),
    )


def _described(draft: Draft, cases: list[Indices], limits: Limits) -> str:
    """Such as "T0007 (Plank 3 h in blocks of up to 30 min)", with "+5" for five more alike."""
    texts = []
    for trainee, *others in cases:
        rows = limits.rows[draft.unit.rows[draft.unit.required[:, trainee] > 0, trainee]]
        hours = [
            _("{subject} {hours:g} h", subject=row["subject"], hours=row["least"])
            + (_(" in blocks of up to {n} min", n=row["longest"]) if row["longest"] else "")
            for row in rows.iter_rows(named=True)
        ]
        more = f" +{len(others)}" if others else ""
        texts.append(f"{rows['trainee'][0]}{more} ({', '.join(hours)})")
    return "; ".join(texts)
