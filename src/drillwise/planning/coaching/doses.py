"""How much of an exercise, and how hard: from the trainee's own result, by stage of the term."""

import datetime
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

from drillwise.planning.coaching.activities import RUNNING, Exercise
from drillwise.records.units import canonical, factor

MOST_WEEKS = 16
UNDATED_WEEKS = 12
N_BUILDING_STAGES = 3
TAPER = N_BUILDING_STAGES
"""The stage of the last week."""
WORKING_SHARE = 0.75
"""Of a block. The rest is for warming up and explaining."""
LIGHT_EFFORT, LIGHT_PACE = 0.7, 1.12
FEWEST_UNAIDED = 3
"""Below this count, half of it is no set."""
MILE = 1609
RIEGEL = 1.06
"""A race of twice the distance takes 2 to this power as long."""
PACE_GROUPS = {"A": 435, "B": 495, "C": 615}
"""The slowest time for a mile in each, in seconds. Slower runners are in D."""


class Stage(NamedTuple):
    number: int
    """The place in an exercise's `sets` and `share`."""
    first_week: int
    last_week: int


@dataclass(frozen=True)
class TrainingTerm:
    """The weeks of training before the test."""

    n_weeks: int
    start: datetime.date | None
    """The first Monday, where the test has a date."""

    @classmethod
    def before(
        cls, test: datetime.date | None, last: datetime.date | None, n_weeks: int | None
    ) -> Self:
        if test is None:
            return cls(n_weeks or UNDATED_WEEKS, None)
        # The test's own week counts only if three of its days come before the test.
        day = test - datetime.timedelta(days=3)
        last_monday = day - datetime.timedelta(days=day.weekday())
        since = ((last_monday - last).days + 6) // 7 if last else UNDATED_WEEKS
        n_weeks = n_weeks or min(max(since, 1), MOST_WEEKS)
        return cls(n_weeks, last_monday - datetime.timedelta(weeks=n_weeks - 1))

    @property
    def mondays(self) -> list[datetime.date | None]:
        return [
            self.start and self.start + datetime.timedelta(weeks=n) for n in range(self.n_weeks)
        ]

    @property
    def stages(self) -> list[Stage]:
        """No stage but the last is shorter than two weeks, unless the term is."""
        building = self.n_weeks - 1
        n_stages = min(max(building // 2, 1), N_BUILDING_STAGES)
        ends = [-(-building * n // n_stages) for n in range(n_stages + 1)]
        stages = [Stage(n, a + 1, b) for n, (a, b) in enumerate(pairwise(ends)) if b > a]
        return [*stages, Stage(TAPER, self.n_weeks, self.n_weeks)]


class Best(NamedTuple):
    """A trainee's latest result."""

    score: float | None
    measure: str | None
    metres: float | None
    """The event's distance."""


def sets_of(exercise: Exercise, stage: int, minutes: int, light: bool) -> int:
    """For steady work, minutes. A short block scales every stage alike, so they still rise."""
    fit = min(WORKING_SHARE * minutes / (exercise.each * max(exercise.sets)), 1)
    return max(int(exercise.sets[stage] * fit * (0.6 if light else 1) + 0.5), 1)


def needs_aid(exercise: Exercise, best: Best) -> bool:
    return bool(exercise.beginner) and _fits(exercise, best) and (best.score or 0) < FEWEST_UNAIDED


def figure_of(
    activity: str, exercise: Exercise, best: Best, stage: int, light: bool
) -> float | None:
    """In the result's own measure; times are in seconds. None if the result cannot give one."""
    if not _fits(exercise, best) or not best.score or best.score < 0:
        return None
    share = exercise.share[0 if light else stage]
    if exercise.figure in ("time", "split", "pace"):
        time = best.score * share * (LIGHT_PACE if light else 1)
        if exercise.figure != "time" and best.metres:
            metres = exercise.metres if exercise.figure == "split" else pace_metres(best.metres)
            # Running is paced from two miles, which a shorter race would overrate.
            race = 2 * MILE if activity == RUNNING else best.metres
            time *= (race / best.metres) ** RIEGEL * metres / race
        return round(time, 1) if time < 30 else round(time)
    amount = best.score * share * (LIGHT_EFFORT if light else 1)
    match exercise.figure:
        case "load":
            plate = 2.5 if canonical(best.measure) == "kg" else 5
            return max(amount // plate, 1) * plate
        case "hold":
            return max(round(amount / 5), 1) * 5
        case "length":
            return round(amount, 2 if amount < 5 else 1 if amount < 20 else 0)
    return max(round(amount), 1)


def pace_metres(race: float) -> int:
    """Those who race in miles keep their pace by the mile."""
    return MILE if race % (MILE / 2) == 0 else 1000


def pace_group(best: Best) -> str | None:
    if not (best.score and best.metres and canonical(best.measure) == "s"):
        return None
    mile = best.score * (MILE / best.metres) ** RIEGEL
    return next((name for name, slowest in PACE_GROUPS.items() if mile <= slowest), "D")


def _fits(exercise: Exercise, best: Best) -> bool:
    """A result in points, say, is no time or count to take a share of."""
    measure = canonical(best.measure)
    if best.score is None or exercise.figure is None or measure is None:
        return False
    if exercise.figure in ("split", "pace") and not best.metres:
        return False
    needed = {"count": "reps", "load": "kg", "length": "m"}.get(exercise.figure)
    return factor(measure, needed) is not None if needed else measure == "s"
