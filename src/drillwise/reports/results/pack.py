"""All that the pack shows, as plain tables in no language."""

import datetime
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import polars as pl

from drillwise.reports.briefing import FOLDER
from drillwise.reports.storing import is_saved, load_fields, save_fields

SAVED = f"{FOLDER}/results"


@dataclass(frozen=True)
class Pack:
    standard: str
    term: str
    """The name of the test just held; "" if only diagnostics have been."""
    first_day: datetime.date | None
    last_day: datetime.date | None
    next_test: datetime.date | None
    has_points: bool
    """False for pass marks."""
    is_yearly: bool
    retakes_whole: bool
    takes_bmi: bool
    decimals: int
    grades: list[str]
    """The standard's words, best first. The first `n_passing` pass."""
    n_passing: int
    graduation_total: float | None
    simulated: bool
    subjects: pl.DataFrame
    """subject, unit, decimals, clock, _scale; in the standard's order."""
    people: pl.DataFrame
    """All who sat the test or should have, by their `unit` of that day.

    outcome     passed, failed, incomplete, exempt or absent
    total, grade, passed, bonus, date, round, attempts, retest_due: as in `Grades.totals`
    has_gone    since the test, so that nothing is asked of them
    card        the file that holds their scorecard
    """
    events: pl.DataFrame
    """Their rows of `Grades.events`, with each event's own `grade` where the standard has one."""
    history: pl.DataFrame
    """trainee, unit, term, term_order, day, total, grade, passed; for every term."""
    graduation: pl.DataFrame
    """Their rows of `Grades.graduation`, with a `chance` where there is a forecast."""
    entrants: pl.DataFrame
    """trainee, name, sex and present unit, of those on the blank sheets."""
    entries: pl.DataFrame
    """trainee, subject and `is_retest`: what each has to take next."""

    def count(self, outcome: str) -> int:
        return int((self.people["outcome"] == outcome).sum())

    def within(self, units: Collection[str]) -> Self:
        """With nobody but those of these values of `unit`."""
        is_ours = pl.col("unit").is_in(list(units))
        people, entrants = self.people.filter(is_ours), self.entrants.filter(is_ours)
        is_here = pl.col("trainee").is_in(people["trainee"].implode())
        return replace(
            self,
            people=people,
            events=self.events.filter(is_here),
            history=self.history.filter(is_ours | is_here),
            graduation=self.graduation.filter(is_here),
            entrants=entrants,
            entries=self.entries.filter(pl.col("trainee").is_in(entrants["trainee"].implode())),
        )

    def save(self, out: Path) -> None:
        save_fields(self, out / SAVED)

    @classmethod
    def load(cls, out: Path) -> Self | None:
        """From the output folder of a run; None if it had no standard."""
        return cls(**load_fields(cls, out / SAVED)) if is_saved(out / SAVED) else None
