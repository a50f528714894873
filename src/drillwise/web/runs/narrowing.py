"""Cutting a run's tables down to some trainees."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import polars as pl

from drillwise.reports.briefing import Briefing, Row

Tables = TypeVar("Tables")
ABOUT_NOBODY = {"subjects", "track"}


def briefing_of(whole: Briefing, members: pl.DataFrame, unit: str) -> Briefing:
    """With the unit's own figures in place of the academy's."""
    tables = [table for table in (whole.wider_units, whole.units) if table.height]
    own = next((row for table in tables for row in table.filter(unit=unit).to_dicts()), {})
    figures: Row = {name: own.get(name) for name in ("low", "high", "last_graded", "last_passed")}
    return replace(narrowed(whole, members), **figures)


def narrowed(tables: Tables, members: pl.DataFrame) -> Tables:
    """Of a dataclass of tables, the rows about `members` and their units.

    A table that says neither whom nor which unit a row is about is emptied, so that one added
    later shows too little and never too much.
    """
    whole: Any = tables
    cut: dict[str, Any] = {}
    for name in {part.name for part in fields(whole)} - ABOUT_NOBODY:
        if isinstance(value := getattr(whole, name), pl.DataFrame):
            cut[name] = _rows_about(value, members)
        elif is_dataclass(value):
            cut[name] = narrowed(value, members)
    return replace(whole, **cut)


def _rows_about(table: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    for column in ("trainee", "unit"):
        if column in table:
            return table.filter(pl.col(column).is_in(members[column].implode()))
    return table.clear()
