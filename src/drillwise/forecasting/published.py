"""The networks as published: a trainee's id, a subject and attributes in, a score out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from drillwise.forecasting.ability.first_retest import FIRST_LUCK
from drillwise.forecasting.distribution import Floats, Indices, Mask
from drillwise.forecasting.options import Options, Task
from drillwise.forecasting.rows import EARLIEST, FROM_HISTORY, Estimate, Rows, Trials, day_key
from drillwise.networks import Design, Encoder, Network, Schedule
from drillwise.networks.training import train

_HELD_OUT_SHARE = 0.1
_TRAINEES_HELD_OUT, _FEWEST_HELD_OUT = 0.2, 100
_LEAST_WEIGHT = 0.15
_USUAL_NOISE = 0.5


@dataclass(frozen=True)
class Published:
    encoder: Encoder
    network: Network

    @classmethod
    def fit(cls, options: Options, task: Task, history: Rows) -> tuple[Self, Trials]:
        table = history.attributes.drop("bmi", *(FROM_HISTORY if task == "fill" else ()))
        table = table[[c.name for c in table if c.name == "subject" or c.n_unique() > 1]]
        encoder = Encoder.fit(table, n_knots=6)
        fields, scores = encoder.encode(table), history.standard
        schedule, n_later, weights = Schedule(), np.zeros(len(scores), int), np.ones(len(scores))
        if task == "next":
            noise, n_later = _noise(history), _n_later_tests(history)
            # Where one trainee's results agree closely, as a lifter's do, the usual penalties on
            # their id would pull everyone towards the average.
            schedule = Schedule(shrinkage=30 * noise**2, jitter=0.05 * noise, averaging=3)
            # One vector stands for a trainee at all times, so it should lean to how they are now.
            weights = np.maximum(((1 + noise) / 2) ** n_later, _LEAST_WEIGHT)
        held = _held_out(history, n_later, options.seed) & (options.epochs is None)
        network = train(
            options.design(Design()),
            options.schedule(schedule),
            fields[~held],
            scores[~held],
            (fields[held], scores[held]),
            weights[~held],
        )
        if held.any():
            estimate = Estimate.of(network.predict(fields[held]))
            errors = scores[held] - estimate.mean
            return cls(encoder, network), Trials(estimate, errors, history.points.subject[held])
        # Errors on rows that it has memorised would flatter a network. Those of a plain rule,
        # the mean of the trainee's other results, stand in.
        rule = _mean_of_others(history)
        return cls(encoder, network), Trials(
            Estimate.of(rule), scores - rule, history.points.subject
        )

    def estimate(self, history: Rows, queries: Rows, joint: bool) -> Estimate:
        estimate = Estimate.of(self.network.predict(self.encoder.encode(queries.attributes)))
        # These networks know nothing of rounds, so a coming one is given a first retest's luck.
        estimate.luck[queries.points.day > history.points.day.max(initial=0), :2] = FIRST_LUCK
        return estimate


def _mean_of_others(history: Rows) -> Floats:
    person, scores = history.points.person, history.standard
    return (np.bincount(person, scores)[person] - scores) / np.bincount(person)[person]


def _noise(history: Rows) -> float:
    """How far one trainee's results disagree, from 0 to 1 for as far as is usual or further."""
    errors = history.standard - _mean_of_others(history)
    return min(float(np.mean(errors**2)) / _USUAL_NOISE, 1)


def _n_later_tests(history: Rows) -> Indices:
    person, day = history.points.person, history.points.day
    tests, test = np.unique(day_key(person, day), return_inverse=True)
    return np.searchsorted(tests, day_key(person + 1, EARLIEST)) - 1 - test


def _held_out(history: Rows, n_later: Indices, seed: int) -> Mask:
    """Some trainees' latest tests, or else random rows. A random row is flattered by an id that
    has learnt from later results, so training would go on after forecasts had begun to worsen."""
    person, random = history.points.person, np.random.default_rng(seed)
    is_retest = np.bincount(person, n_later)[person] > 0
    latest = (
        is_retest & (n_later == 0) & (random.random(person.max() + 1) < _TRAINEES_HELD_OUT)[person]
    )
    if latest.sum() >= _FEWEST_HELD_OUT:
        return latest
    return random.permutation(len(person)) < int(_HELD_OUT_SHARE * len(person))
