"""The networks as published: a trainee's id, a subject and attributes in, a score out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from drillwise.forecasting.distribution import Floats
from drillwise.forecasting.layout import FROM_HISTORY
from drillwise.forecasting.options import Options
from drillwise.forecasting.rows import Estimate, Rows, Trials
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
            estimate = _estimate(network.predict(fields[held]))
            errors = scores[held] - estimate.mean
            return cls(encoder, network), Trials(estimate, errors, history.points.subject[held])
        # Errors on rows that it has memorised would flatter a network. Those of a plain rule,
        # the mean of the trainee's other results, stand in.
        rule = _mean_of_others(history)
        return cls(encoder, network), Trials(_estimate(rule), scores - rule, history.points.subject)

    def estimate(self, history: Rows, queries: Rows, joint: bool) -> Estimate:
        return _estimate(self.network.predict(self.encoder.encode(queries.attributes)))


def _estimate(mean: Floats) -> Estimate:
    none = np.zeros(len(mean))
    return Estimate(
        none, none, none, mean, none + 1, none + 1, np.empty((len(mean), 0), np.float32)
    )


def _mean_of_others(history: Rows) -> Floats:
    person, scores = history.points.person, history.standard
    return (np.bincount(person, scores)[person] - scores) / np.bincount(person)[person]
