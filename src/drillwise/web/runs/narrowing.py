"""Cutting a run's tables down to some trainees."""

from dataclasses import fields, replace
from typing import Any, TypeVar

import polars as pl

from drillwise.reports.briefing import Briefing, Row

Tables = TypeVar("Tables")
ABOUT_NOBODY = {"subjects", "track"}


def briefing_of(whole: Briefing, members: pl.DataFrame, unit: str) -> Briefing:
    """With the unit's own figures in place of the academy's."""
    tables = [table for table in (whole.wider_units, whole.units) if table.height]
    own = next(rows[0] for it in tables if (rows := it.filter(unit=unit).to_dicts()))
    figures: Row = {name: own.get(name) for name in ("low", "high", "last_graded", "last_passed")}
    return replace(narrowed(whole, members), **figures)


def narrowed(tables: Tables, members: pl.DataFrame) -> Tables:
    """Of a dataclass of tables, the rows about `members` and their units.

    A table that says neither whom nor which unit a row is about is emptied, so that one added
    later shows too little and never too much.
    """
    whole: Any = tables
    cut = {
        part.name: _rows_about(table, members)
        for part in fields(whole)
        if part.name not in ABOUT_NOBODY
        and isinstance(table := getattr(whole, part.name), pl.DataFrame)
    }
    return replace(whole, **cut)


def _rows_about(table: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    for column in ("trainee", "unit"):
        if column in table:
            return table.filter(pl.col(column).is_in(members[column].implode()))
    return table.clear()
