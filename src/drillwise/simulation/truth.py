"""What drives the simulated results. Levels are in standard deviations, higher being better."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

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
_DAYS, _DAY_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_DAY_WEIGHTS /= _DAY_WEIGHTS.sum()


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

    def pass_rate(self, hours: Floats | None = None) -> float:
        """The share of trainees who can be expected to meet every pass mark at the next test."""
        return float((self._chances(hours).prod(axis=1) @ _DAY_WEIGHTS).mean())

    def best_hours(self, weekly: float = WEEKLY_HOURS) -> Floats:
        """What an all-knowing planner gives, in half hours and at most half to one subject."""
        hours = np.zeros(self.next_level.shape)
        for _ in range(round(2 * weekly)):
            now = self._chances(hours)
            raised = (self._chances(hours + 0.5) / now * now.prod(axis=1)[:, None]) @ _DAY_WEIGHTS
            raised[hours + 0.5 > weekly / 2] = -1
            hours[np.arange(len(hours)), raised.argmax(axis=1)] += 0.5 * (raised.max(axis=1) >= 0)
        return hours

    def _chances(self, hours: Floats | None) -> Floats:
        """(n_trainees, n_subjects, n_days) of meeting the mark, on days from bad to good."""
        lead = self.expected_level(hours) - self.syllabus.pass_levels()
        return ndtr((lead[..., None] + DAY_SD * _DAYS) / np.hypot(NEW_DRIFT_SD, NOISE_SD))
