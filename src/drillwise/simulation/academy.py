"""A simulated academy, as tidy tables."""

import datetime
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from drillwise import records
from drillwise.language import Language, _, speaking
from drillwise.simulation import words
from drillwise.simulation.history import (
    N_EXAMINERS,
    Comments,
    History,
    Scenario,
    Training,
    live_through,
)
from drillwise.simulation.syllabus import Syllabus
from drillwise.simulation.truth import Truth

LAST_TEST = datetime.date(2026, 12, 7)
TEST_DAYS = 5
"""Units take turns, so a round spans this many days."""


@dataclass(frozen=True)
class Academy:
    history: History
    n_rounds: int
    has_comments: bool
    language: Language

    @property
    def truth(self) -> Truth:
        return self.history.truth

    @property
    def examiners(self) -> list[str]:
        return [f"E{number:02}" for number in range(1, N_EXAMINERS + 1)]

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        """`results`, `trainees`, `subjects`, and `training` where there is a log."""
        with speaking(self.language):
            trainees, subjects = self._trainees(), self.truth.syllabus.tidy()
            comments = words.comments()
        days = self._test_days()
        rounds = days.dt.to_string("%Y-Q") + days.dt.quarter().cast(pl.String)
        turn = self.history.people["unit"] % TEST_DAYS
        keys = {
            "trainee": pl.lit(trainees["trainee"]).gather("trainee"),
            "subject": pl.lit(subjects["subject"]).gather("subject"),
            "date": pl.lit(days).gather("round") + pl.duration(days=pl.lit(turn).gather("trainee")),
        }
        results = self.history.results.select(
            **keys,
            score="score",
            round=pl.lit(rounds).gather("round"),
            status=pl.when(pl.col("score").is_null())
            .then(pl.lit("absent"))
            .otherwise(pl.lit("measured")),
            examiner=pl.lit(pl.Series(self.examiners)).gather("examiner"),
            **({"comment": pl.lit(comments).gather("comment")} if self.has_comments else {}),
        )
        tables = {"results": results, "trainees": trainees, "subjects": subjects}
        if self.history.training.height:
            tables["training"] = self.history.training.select(**keys, hours="hours")
        return tables

    @cached_property
    def records(self) -> records.Records:
        return records.build_records(**self.tables, problems=(), language=self.language)

    def _test_days(self) -> pl.Series:
        back = pl.Series([f"-{3 * n}mo" for n in reversed(range(self.n_rounds))])
        return pl.select(pl.lit(LAST_TEST).dt.offset_by(pl.lit(back))).to_series()

    def _trainees(self) -> pl.DataFrame:
        people = self.history.people
        female = people["female"].to_numpy()
        n_units = people["unit"].to_numpy().max() + 1
        units = [_("Company {number}", number=f"{n + 1:02}") for n in range(n_units)]
        digits = max(4, len(str(people.height)))
        return people.select(
            trainee="T" + (pl.int_range(pl.len()) + 1).cast(pl.String).str.zfill(digits),
            name=words.names(female, seed=people.height),
            sex=pl.Series(np.where(female, "F", "M")),
            birth_date=pl.lit(self._test_days()[0]) - pl.duration(days="days_old"),
            enrolment_year=LAST_TEST.year + 1 - pl.col("study_year"),
            height_cm="height_cm",
            weight_kg="weight_kg",
            unit=pl.lit(pl.Series(units)).gather("unit"),
            category=pl.lit(pl.Series([_("Command"), _("Engineering"), _("Logistics")])).gather(
                "category"
            ),
        )


def simulate(
    n_trainees: int = 3600,
    n_subjects: int = 15,
    n_rounds: int = 4,
    complete: bool = False,
    seed: int = 0,
    *,
    results_each: float = 5.6,
    last_complete: bool = False,
    comments: Comments = "noise",
    examiner_bias: float = 0,
    declines: float = 0,
    fall: float = 1.5,
    yearly_rise: float = 0,
    training: Training = None,
    trainability: float = 0.25,
    absences: float = 0,
    language: Language = "en",
) -> Academy:
    """An academy tested quarterly. Sizes of effects are in standard deviations of a subject.

    Args:
        complete: Everyone takes every subject in every round.
        results_each: Otherwise a random sample is tested, this many results a trainee on average.
        last_complete: The last round is a full test, whatever the earlier ones were.
        comments: With "signal" they foretell a rise or fall in all subjects by the next round;
            with "noise" the same comments foretell nothing.
        examiner_bias: One examiner marks this much too high, and one this much too low.
        declines: The share of trainees who `fall` in all subjects before the last round.
        yearly_rise: What everyone gains in a year.
        training: Keep a log of hours, given to "random" subjects or to each trainee's "weakest".
        trainability: What the first weekly hour gains, on average; subjects range from a tenth
            of that to nearly twice it.
        absences: The share of results that are absences.
        language: Of names, subjects, units and comments.
    """
    share = 1 if complete else results_each / (n_subjects * n_rounds)
    scenario = Scenario(
        n_rounds=n_rounds,
        shares_tested=[share] * (n_rounds - 1) + [1 if last_complete else share],
        comments=comments,
        examiner_bias=examiner_bias,
        declines=declines,
        fall=fall,
        yearly_rise=yearly_rise,
        training=training,
        trainability=trainability,
        absences=absences,
    )
    history = live_through(n_trainees, Syllabus.of(n_subjects), scenario, seed)
    return Academy(history, n_rounds, comments != "none", language)


def demo_academy(n_trainees: int = 3600, complete: bool = False, seed: int = 0) -> Academy:
    """Spot checks of the paper's size and then a full test, with something planted for each part
    of the report to find."""
    return simulate(
        n_trainees,
        complete=complete,
        last_complete=True,
        seed=seed,
        comments="signal",
        examiner_bias=0.35,
        declines=0.015,
        fall=3.5,  # a smaller one is lost in the noise of a result or two a quarter
        yearly_rise=0.2,
        training="weakest",
        absences=0.002,
    )
