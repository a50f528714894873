"""The simulated rounds of training and testing, as numbers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from drillwise.simulation import truth, words
from drillwise.simulation.syllabus import ENDURANCE, SKILL, SPEED, STRENGTH, TYPES, Syllabus
from drillwise.simulation.truth import Floats, Truth

Comments = Literal["signal", "noise", "none"]
Training = Literal["random", "weakest"] | None

N_EXAMINERS = 12
UNIT_SIZE = 120
FORETOLD_CHANGE = 0.8
LOGGED_HOURS = (2.5, 2.0, 1.0, 0.5)
_WOMEN_BEHIND = {ENDURANCE: 0.4, SPEED: 0.5, STRENGTH: 0.6, SKILL: -0.2}


@dataclass(frozen=True)
class Scenario:
    """See `simulate`."""

    n_rounds: int
    shares_tested: list[float]
    """In each round."""
    comments: Comments
    examiner_bias: float
    declines: float
    fall: float
    yearly_rise: float
    training: Training
    trainability: float
    absences: float


@dataclass(frozen=True)
class History:
    """Trainees, subjects, rounds, examiners and comments are indices."""

    people: pl.DataFrame
    results: pl.DataFrame
    training: pl.DataFrame
    truth: Truth


def live_through(n_trainees: int, syllabus: Syllabus, scenario: Scenario, seed: int) -> History:
    rng = np.random.default_rng(seed)
    people = _enrol(n_trainees, rng)
    unit = people["unit"].to_numpy()
    lasting = _lasting_ability(people, syllabus, rng)
    n_subjects = lasting.shape[1]
    trainability = scenario.trainability * rng.permutation(np.linspace(0.1, 1.9, n_subjects))
    bias = np.zeros(N_EXAMINERS)
    bias[rng.choice(N_EXAMINERS, 2, replace=False)] = np.array([1, -1]) * scenario.examiner_bias
    declined = rng.random(n_trainees) < scenario.declines

    drift = _normal(rng, truth.DRIFT_SD, lasting.shape)
    last_seen = np.zeros_like(drift)
    results, training = [], [_logged(np.zeros((0, n_subjects)), 0)]
    for index in range(scenario.n_rounds):
        if index:
            drift += _normal(rng, truth.NEW_DRIFT_SD, drift.shape)
        if index and scenario.training:
            hours = _allot(last_seen if scenario.training == "weakest" else 0 * last_seen, rng)
            drift += truth.training_gain(hours, trainability)
            training.append(_logged(hours, index))
        if index == scenario.n_rounds - 1:
            lasting[declined] -= scenario.fall
        examiner = rng.integers(N_EXAMINERS, size=(unit.max() + 1, n_subjects), dtype=np.int8)[unit]
        shown = lasting + drift + _normal(rng, truth.NOISE_SD, drift.shape)
        shown += _normal(rng, truth.DAY_SD, (n_trainees, 1)) + bias[examiner]
        tested = rng.random(drift.shape, np.float32) < scenario.shares_tested[index]
        last_seen[tested] = shown[tested]
        mood = rng.choice([-1, 0, 1], n_trainees, p=[0.12, 0.76, 0.12])
        sheet = _sheet(tested, syllabus.scores(shown), examiner, mood, scenario.absences, rng)
        results.append(sheet.with_columns(round=index))

        drift *= truth.DRIFT_KEPT
        lasting += scenario.yearly_rise / 4
        if scenario.comments == "signal":
            drift += FORETOLD_CHANGE * mood[:, None]
    known = Truth(syllabus, lasting + drift, trainability, bias, declined)
    return History(people, pl.concat(results), pl.concat(training), known)


def _normal(rng: np.random.Generator, sd: float, shape: tuple[int, ...]) -> Floats:
    return sd * rng.standard_normal(shape, np.float32)


def _enrol(n_trainees: int, rng: np.random.Generator) -> pl.DataFrame:
    female = rng.random(n_trainees) < 0.12
    height = rng.normal(np.where(female, 165, 175), 5.5)
    bmi = rng.normal(22, 1.8, n_trainees)
    study_year = rng.integers(1, 5, n_trainees)
    return pl.DataFrame(
        {
            "female": female,
            "study_year": study_year,
            "days_old": (365 * (17 + study_year + 1.5 * rng.random(n_trainees))).astype(int),
            "height_cm": height.round(),
            "weight_kg": (bmi * (height / 100) ** 2).round(1),
            "bmi": bmi,
            "unit": np.arange(n_trainees) * max(4, n_trainees // UNIT_SIZE) // n_trainees,
            "category": rng.integers(3, size=n_trainees),
        }
    )


def _lasting_ability(people: pl.DataFrame, syllabus: Syllabus, rng: np.random.Generator) -> Floats:
    types, unit = syllabus.types, people["unit"].to_numpy()
    by_type = _normal(rng, 0.42, (people.height, len(TYPES)))
    by_type += _normal(rng, 0.48, (people.height, 1))
    by_type += _normal(rng, 0.15, (unit.max() + 1, len(TYPES)))[unit]
    by_type -= np.outer(people["female"].to_numpy() - 0.12, [_WOMEN_BEHIND[t] for t in TYPES])
    by_type += 0.08 * (people["study_year"].to_numpy()[:, None] - 2.5)
    by_type[:, TYPES.index(ENDURANCE)] -= 0.1 * (people["bmi"].to_numpy() - 22)
    return by_type[:, types] + _normal(rng, 0.48, (people.height, len(types)))


def _allot(standing: Floats, rng: np.random.Generator) -> Floats:
    """The most hours go to the lowest standing; ties fall at random."""
    order = np.argsort(standing + _normal(rng, 1e-3, standing.shape), axis=1)
    chosen = order[:, : len(LOGGED_HOURS)]
    hours = np.zeros_like(standing)
    np.put_along_axis(hours, chosen, np.array(LOGGED_HOURS[: chosen.shape[1]]), axis=1)
    return hours


def _logged(hours: Floats, index: int) -> pl.DataFrame:
    trainee, subject = np.nonzero(hours)
    given = hours[trainee, subject].astype(float)
    return pl.DataFrame({"trainee": trainee, "subject": subject, "hours": given}).with_columns(
        round=index
    )


def _sheet(
    tested: NDArray[np.bool_],
    scores: Floats,
    examiner: NDArray[np.integer],
    mood: NDArray[np.integer],
    absences: float,
    rng: np.random.Generator,
) -> pl.DataFrame:
    trainee, subject = np.nonzero(tested)
    n_rows, n_wordings = len(trainee), len(words.COMMENTS[0])
    present = pl.Series(rng.random(n_rows) >= absences)
    remarked = pl.Series(rng.random(n_rows) < np.where(mood[trainee] == 0, 0.1, 0.6))
    comment = (mood[trainee] + 1) * n_wordings + rng.integers(n_wordings, size=n_rows)
    return pl.select(
        trainee=pl.Series(trainee, dtype=pl.Int32),
        subject=pl.Series(subject, dtype=pl.Int32),
        score=pl.when(present).then(pl.Series(scores[tested])),
        examiner=pl.Series(examiner[tested]),
        comment=pl.when(present & remarked).then(pl.Series(comment, dtype=pl.Int8)),
    )
