"""Where a term stands, and so what the officer should do next."""

import datetime
from dataclasses import dataclass
from typing import Literal, get_args

import polars as pl

from drillwise.reports.briefing import Briefing
from drillwise.settings import Settings
from drillwise.web.folder.inspection import Inspection

DAYS_AROUND_A_TEST = 14

Stage = Literal["files", "run", "results", "week", "attendance", "test"]
STAGES: tuple[Stage, ...] = get_args(Stage)


@dataclass(frozen=True)
class Step:
    stage: Stage
    task: str
    """A case of the home page."""


def next_step(
    inspection: Inspection, settings: Settings, current: Briefing | None, today: datetime.date
) -> Step:
    """`current` is the latest run's briefing, unless something has changed since."""
    if inspection.questions:
        return Step("files", "answer")
    if inspection.error or not (records := inspection.records):
        return Step("files", "mend")
    if current is None:
        has_marks = settings.standard or records.subjects["pass_mark"].count()
        return Step("run", "run" if has_marks else "choose standard")
    return _in_the_term(current, settings, records.training, today)


def _in_the_term(
    briefing: Briefing, settings: Settings, log: pl.DataFrame, today: datetime.date
) -> Step:
    last_test, next_test = briefing.last_test, briefing.next_test
    if next_test and next_test <= today:
        return Step("test", "add results")
    if next_test and (next_test - today).days <= DAYS_AROUND_A_TEST:
        return Step("test", "print score sheets")
    if last_test and (today - last_test).days <= DAYS_AROUND_A_TEST:
        return Step("results", "hand out results")
    if settings.week is None:
        return Step("week", "set week")
    since = log.filter(pl.col("date").dt.date() > (last_test or datetime.date.min))
    return Step("week", "print week") if since.is_empty() else Step("attendance", "keep attendance")
