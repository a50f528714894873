"""Which tables and grade lines are meant for whom."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import polars as pl

from drillwise.errors import InputError
from drillwise.records import Records
from drillwise.records.roster import LISTED, ON_THE_DAY, listed_on_day, values_on_day
from drillwise.records.roster.calendar import real_dates
from drillwise.records.vocabulary import key, label_key
from drillwise.standards.ladders import Flags, Indices
from drillwise.standards.standard import GROUP, Condition, GradeLine, Group, ScoreTable


@dataclass(frozen=True)
class Fit:
    """Rows alike in all that the conditions ask about share a case, which is judged once."""

    case: Indices
    """(n_rows,)"""
    possible: Flags
    """(n_cases, n_items): no condition of the item rules the case out."""
    lacks: Indices
    """(n_cases, n_items): an attribute that the item asks about and is blank; -1 for none."""
    foreign: Flags
    """(n_cases,): it has a value that no item mentions, such as a misspelt category."""
    attributes: list[str]

    @classmethod
    def of(
        cls,
        records: Records,
        rows: pl.DataFrame,
        items: Sequence[ScoreTable | GradeLine],
        groups: Sequence[Group],
    ) -> Self:
        attributes = _asked_by(items)
        first, case = np.zeros(1, np.intp), np.zeros(rows.height, np.intp)
        if attributes:
            facts = _facts(records, rows, [name for name in attributes if name != GROUP])
            if GROUP in attributes:
                facts = pl.DataFrame([*facts, groups_of(records, rows, groups)])
            leader = facts.select(pl.int_range(pl.len()).alias("_row"), pl.all())
            leaders = leader.select(pl.col("_row").min().over(attributes)).to_series()
            first, case = np.unique(leaders.to_numpy(), return_inverse=True)
            facts = facts[first]

        @cache
        def judge(condition: Condition) -> tuple[Flags, Flags]:
            values = facts[condition.attribute]
            return _meets(values, condition), values.is_null().to_numpy()

        possible = np.ones((len(first), len(items)), bool)
        lacks = np.full(possible.shape, -1, np.int16)
        mentioned = {name: np.full(len(first), name in ("sex", GROUP)) for name in attributes}
        for column, item in enumerate(items):
            for condition in item.conditions:
                met, blank = judge(condition)
                possible[:, column] &= met | blank
                lacks[blank, column] = attributes.index(condition.attribute)
                mentioned[condition.attribute] |= met | blank
        foreign = ~np.all([np.ones(len(first), bool), *mentioned.values()], axis=0)
        return cls(case, possible, lacks, foreign, attributes)

    def first_among(self, items: Iterable[int]) -> tuple[Indices, Indices]:
        """For each case, the first item that may fit and what is lacking to be sure, or -1."""
        columns = np.fromiter(items, np.intp)
        chosen = columns[self.possible[:, columns].argmax(axis=1)]
        cases = np.arange(len(chosen))
        found = self.possible[cases, chosen]
        return np.where(found, chosen, -1), np.where(found, self.lacks[cases, chosen], -1)

    def named(self, lacks: Indices) -> pl.Series:
        return pl.Series("lacks", [*self.attributes, None], pl.String).gather(lacks)


def groups_of(records: Records, rows: pl.DataFrame, groups: Sequence[Group]) -> pl.Series:
    """The name of each row's group on its day; "" for none."""
    known = {"date", *map(key, records.trainees.columns)}
    rows = rows.with_columns(real_dates(records, rows))
    facts = _facts(records, rows, [name for name in _asked_by(groups) if key(name) in known])
    if "date" in facts:
        facts = facts.with_columns(pl.col("date").fill_null(2**30))
    chosen = np.full(rows.height, -1)
    for index, group in reversed(list(enumerate(groups))):
        is_in = np.ones(rows.height, bool)
        for condition in group.conditions:
            name = condition.attribute
            is_in &= name in facts and _meets(facts[name], condition, by_start=True)
        chosen[is_in] = index
    return pl.Series(GROUP, [*(group.name for group in groups), ""]).gather(chosen)


def _asked_by(items: Sequence[ScoreTable | GradeLine | Group]) -> list[str]:
    return sorted({each.attribute for item in items for each in item.conditions})


def _facts(records: Records, rows: pl.DataFrame, attributes: list[str]) -> pl.DataFrame:
    """Each row's value of each attribute, on its day."""
    columns = {key(name): name for name in records.trainees.columns}
    if foreign := [name for name in attributes if name != "date" and key(name) not in columns]:
        raise InputError(
            "The standard has a column “{name}”, and the roster has none. "
            "Add it to the roster, or correct the standard's header.",
            name=foreign[0],
        )
    fixed = {name: columns[key(name)] for name in attributes if name not in (*ON_THE_DAY, "date")}
    roster = records.trainees.select(_trainee="trainee", **fixed)
    facts = rows.select(_trainee="trainee", date=pl.col("date").cast(pl.Date).cast(pl.Int32))
    facts = facts.join(roster, on="_trainee", how="left", maintain_order="left")
    if changing := {name: column for name, column in fixed.items() if column in LISTED}:
        listed = listed_on_day(records, rows, list(changing.values()))
        facts = facts.with_columns(listed[column].alias(name) for name, column in changing.items())
    if set(attributes) & set(ON_THE_DAY):
        facts = facts.hstack(values_on_day(records, rows).select(ON_THE_DAY))
        facts = facts.with_columns(pl.col("age").floor())
    return facts.select(attributes)


def _meets(values: pl.Series, condition: Condition, by_start: bool = False) -> Flags:
    numbers = values.cast(pl.Float64, strict=False).to_numpy()
    met = np.zeros(len(values), bool)
    if values.dtype == pl.String:
        starts = tuple(word[:-1] for word in condition.words if by_start and word.endswith("*"))
        words = [
            word
            for word in values.drop_nulls().unique()
            if label_key(word) in condition.words or label_key(word).startswith(starts)
        ]
        met |= values.is_in(words).fill_null(False).to_numpy()
    for start, stop in condition.spans:
        met |= (start <= numbers) & (numbers < stop)
    return met
