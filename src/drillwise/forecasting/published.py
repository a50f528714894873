"""The networks as published: a trainee's id, a subject and attributes in, a score out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from drillwise.forecasting.ability.first_retest import FIRST_LUCK
from drillwise.forecasting.distribution import Floats
from drillwise.forecasting.options import Options
from drillwise.forecasting.rows import FROM_HISTORY, Estimate, Rows, Trials
from drillwise.networks import Design, Encoder, Network, Schedule
from drillwise.networks.training import train

_HELD_OUT_SHARE = 0.1


@dataclass(frozen=True)
class Published:
    encoder: Encoder
    network: Network

    @classmethod
    def fit(cls, options: Options, history: Rows) -> tuple[Self, Trials]:
        table = history.attributes.drop(FROM_HISTORY)
        table = table[[c.name for c in table if c.name == "subject" or c.n_unique() > 1]]
        encoder = Encoder.fit(table, n_knots=6)
        fields, scores = encoder.encode(table), history.standard
        lot = np.random.default_rng(options.seed).permutation(len(scores))
        held = (lot < int(_HELD_OUT_SHARE * len(scores))) & (options.epochs is None)
        network = train(
            options.design(Design()),
            options.schedule(Schedule()),
            fields[~held],
            scores[~held],
            (fields[held], scores[held]),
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
