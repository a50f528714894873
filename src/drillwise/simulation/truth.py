"""What drives the simulated results. Levels are in standard deviations, higher being better."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from drillwise.simulation.syllabus import Syllabus

Floats = NDArray[np.floating]

WEEKLY_HOURS = 6
DRIFT_SD = 0.38
DRIFT_KEPT = 0.8
"""The share of a passing rise or fall, trained or not, that is still there a round later."""
NEW_DRIFT_SD = DRIFT_SD * (1 - DRIFT_KEPT**2) ** 0.5
DAY_SD = 0.17
"""A good or bad day, shared by all of a trainee's subjects."""
NOISE_SD = 0.33


def training_gain(hours: Floats, trainability: Floats) -> Floats:
    """What (..., n_subjects) weekly hours add to a level, beyond an even split of the week."""

    def response(weekly: Floats | float) -> Floats:
        return np.expm1(-weekly / 2.5) / np.expm1(-1 / 2.5)

    return trainability * (response(hours) - response(WEEKLY_HOURS / len(trainability)))


@dataclass(frozen=True)
class Truth:
    """Trainees, subjects and examiners are in the order of the academy's tables."""

    syllabus: Syllabus
    next_level: Floats
    """(n_trainees, n_subjects) the level expected at the next test, after an even split."""
    trainability: Floats
    """(n_subjects,) what the first weekly hour adds to the level."""
    examiner_bias: Floats
    """(n_examiners,) in the order of `Academy.examiners`; positive is generous."""
    declined: NDArray[np.bool_]
    """(n_trainees,) who fell in every subject just before the last round."""

    def expected_level(self, hours: Floats | None = None) -> Floats:
        """(n_trainees, n_subjects) under these weekly hours; None is an even split."""
        return self.next_level + (0 if hours is None else training_gain(hours, self.trainability))

    def next_test(self, hours: Floats | None = None, n_draws: int = 1, seed: int = 0) -> Floats:
        """(n_draws, n_trainees, n_subjects) results. One seed gives the same luck to any hours."""
        rng = np.random.default_rng(seed)
        shape = (n_draws, *self.next_level.shape)
        luck = rng.normal(0, np.hypot(NEW_DRIFT_SD, NOISE_SD), shape)
        day = rng.normal(0, DAY_SD, (*shape[:2], 1))
        return self.syllabus.scores(self.expected_level(hours) + luck + day)

    def pass_rate(self, hours: Floats | None = None, n_draws: int = 100, seed: int = 0) -> float:
        """The share of trainees who meet every pass mark at the next test."""
        scores = self.next_test(hours, n_draws, seed)
        marks = self.syllabus.table["pass_mark"].to_numpy()
        met = np.where(self.syllabus.higher_is_better, scores >= marks, scores <= marks)
        return float(met.all(axis=2).mean())
