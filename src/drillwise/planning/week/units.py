"""One unit's week as plain arrays. Time is in ticks, which divide every session evenly."""

from dataclasses import dataclass
from math import gcd
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Floats, Indices, Mask
from drillwise.planning.coaching.activities import HARD_KINDS
from drillwise.planning.hours.limits import STEP
from drillwise.planning.week.worth import Worth
from drillwise.settings.week import DAYS, WeekSettings

SHORTEST_BLOCK = 15
MOST_BLOCKS = 3
MOST_SUBJECTS = 24
"""A unit that takes more has those timetabled that its trainees most need."""


class Sessions(NamedTuple):
    tick: int
    """In minutes."""
    lengths: list[int]
    adjacent: Mask
    """(n_sessions, n_sessions) whether two are on days running, as Sunday and Monday are."""

    @classmethod
    def of(cls, week: WeekSettings) -> Self:
        tick = gcd(SHORTEST_BLOCK, *week.sessions.values())
        day = np.array([DAYS.index(name) for name in week.days])
        lengths = [week.sessions[name] // tick for name in week.days]
        return cls(tick, lengths, np.isin(abs(day[:, None] - day), (1, 6)))


@dataclass(frozen=True)
class UnitWeek:
    """Arrays end in the axes (n_subjects, n_trainees), or in one of them."""

    sessions: Sessions
    rows: Indices
    """Each cell's row of the plan; -1 where the trainee does not train the subject."""
    base: Floats
    """(3, n_trainees)"""
    added: Floats
    """(3, n_ticks, n_subjects, n_trainees) as in `Worth`."""
    ideal: Floats
    """The best free plan."""
    usual: Indices
    required: Indices
    """Least and pinned hours, which must be met."""
    least: Indices
    """Those and some running, which gives way if it must."""
    most: Indices
    sits_out: Mask
    """Where the trainee stays with the group and skips the block: only if there is one group."""
    pools: Floats
    """(n_pools, n_subjects) 1 for subjects with a joint most. The first is the whole week."""
    pool_most: Indices
    """(n_pools, n_trainees)"""
    attends_all: Mask
    """(n_trainees,) false for those who have fewer hours than the week."""
    same_kind: Floats
    """(n_subjects, n_subjects) 1 for two of one hard kind."""
    longest: Indices
    at_once: Indices
    """(n_subjects,) the most groups with the subject in a session."""
    uses: Floats
    """(n_capacities, n_subjects) 1 where a subject draws on a capacity."""

    @classmethod
    def of(cls, rows: pl.DataFrame, worth: Worth, week: WeekSettings) -> Self:
        """`rows` are the unit's, from `timetable._trainable_rows`."""
        sessions = Sessions.of(week)
        rows = _most_needed(rows)
        subjects = rows.unique("block", keep="first").sort("block")
        people = rows.unique("owner", keep="first").sort("owner")
        cells = tuple((rows[key].rank("dense") - 1).to_numpy() for key in ("block", "owner"))

        def grid(values: Floats | Indices) -> Floats:
            whole = np.zeros((subjects.height, people.height, *values.shape[1:]), np.float32)
            whole[cells] = values
            return whole

        def ticks(hours: pl.Series) -> Indices:
            return (hours.to_numpy() * 60 / sessions.tick + 1e-6).astype(np.intp)

        def each(column: str) -> Indices:
            return grid(ticks(rows[column])).astype(np.intp)

        most, row = each("most"), np.full((subjects.height, people.height), -1)
        row[cells] = rows["row"].to_numpy()
        added = _by_tick(worth.added[row[cells]], sessions.tick, int(most.max()))
        base = worth.base[people["owner"].to_numpy()].T
        shared = subjects.filter(pl.col("activity").is_duplicated(), pl.col("kind") != "skill")
        activity = subjects["activity"].fill_null("").to_numpy()
        pools = [activity == name for name in shared["activity"].unique().sort()]
        pool_most = [each("pool_most")[pool].max(axis=0) for pool in pools]
        kind = subjects["kind"].fill_null("").to_numpy()
        longest = subjects["longest"].fill_null(24 * 60).to_numpy() // sessions.tick
        return cls(
            sessions=sessions,
            rows=row,
            base=base.astype(np.float32),
            added=np.ascontiguousarray(grid(added).transpose(3, 2, 0, 1)),
            ideal=each("ideal").astype(float),
            usual=np.minimum(each("usual"), most),
            required=each("required"),
            least=each("least"),
            most=most,
            sits_out=(most == 0) & (week.groups == 1),
            pools=np.array([np.ones(subjects.height), *pools], np.float32),
            pool_most=np.array([ticks(people["hours"]), *pool_most]),
            attends_all=(~people["pinned"] & (people["hours"] > week.hours - 1e-6)).to_numpy(),
            same_kind=((kind[:, None] == kind) & np.isin(kind, HARD_KINDS)).astype(np.float32),
            longest=longest,
            at_once=subjects["at_once"].fill_null(week.groups + 1).to_numpy(),
            uses=np.array(subjects["uses"].to_list(), np.float32).T,
        )


def _most_needed(rows: pl.DataFrame) -> pl.DataFrame:
    if rows["block"].n_unique() <= MOST_SUBJECTS:
        return rows
    need = rows.group_by("block").agg(pl.sum("ideal"), pl.max("least"))
    need = need.sort("ideal", "block", descending=True)
    kept = need.filter((pl.int_range(pl.len()) < MOST_SUBJECTS) | (pl.col("least") > 0))
    return rows.join(kept, on="block", how="semi", maintain_order="left")


def _by_tick(added: Floats, tick: int, most: int) -> Floats:
    """(n_rows, most + 1, 3) from half hours, by straight lines between them."""
    place = np.minimum(np.arange(most + 1) * tick / 60 / STEP, added.shape[1] - 1)
    below = place.astype(np.intp)
    above = np.minimum(below + 1, added.shape[1] - 1)
    return added[:, below] + (place - below)[:, None] * (added[:, above] - added[:, below])
