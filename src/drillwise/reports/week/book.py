"""The facts behind the field papers and the review. Nothing here is translated."""

import datetime
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl

from drillwise.planning.coaching.doses import TrainingTerm
from drillwise.reports.storing import is_saved, load_fields, save_fields
from drillwise.reports.week import verdict
from drillwise.settings.week import Day

_FOLDER = "week"


@dataclass(frozen=True)
class FieldBook:
    simulated: bool
    last_test: datetime.date | None
    next_test: datetime.date | None
    n_weeks: int
    start: datetime.date | None
    """As in `TrainingTerm`."""
    sessions: dict[Day, int]
    """Minutes, Monday first; empty without a week."""
    another_instructor: float | None
    """As in `Timetable`."""
    people: pl.DataFrame
    """trainee, name, unit: in the order of the papers."""
    subjects: pl.DataFrame
    """As `Scores` needs them, with `metres`, activity, kind and own_exercise."""
    blocks: pl.DataFrame
    """trainee, subject, minutes, and
    unit, day, group   null without a week
    times              how often in the week: 1 for a timetable's block
    exercise           the place among its activity's exercises
    light, block       as in `Timetable`
    turn               rises through a session
    best               the trainee's latest result
    """
    served: pl.DataFrame
    """trainee, subject, by: measurements, and the subject whose hours serve each."""
    injuries: pl.DataFrame
    """trainee, subject, until, instead: what is not to be trained."""
    papers: pl.DataFrame
    """unit, page, workbook: each unit's files, by their paths in the output."""
    programme: pl.DataFrame
    caveat: str | None
    not_improved: pl.DataFrame
    """These three are as in `Review`."""

    @property
    def term(self) -> TrainingTerm:
        return TrainingTerm(self.n_weeks, self.start)

    @property
    def schedule(self) -> pl.DataFrame:
        columns = "trainee", "day", "group", "subject", "minutes", "light", "unit"
        return self.blocks.drop_nulls("day").select(columns)

    @property
    def outcome(self) -> dict[str, Any]:
        """The programme's first row."""
        return self.programme.row(0, named=True)

    @property
    def answer(self) -> list[str]:
        """Whether it worked, as sentences in the current language."""
        return verdict.answer(self.outcome, self.caveat)

    def save(self, folder: Path) -> None:
        """Into the briefing's folder."""
        save_fields(self, folder / _FOLDER)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """None for a run that made none."""
        return cls(**load_fields(cls, folder / _FOLDER)) if is_saved(folder / _FOLDER) else None
