"""The second stage: Cross-DeepFM and trees predict the first stage's errors, and count as far
as held-out trainees bear them out."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Floats, Mask
from drillwise.forecasting.options import Options
from drillwise.forecasting.trees import Trees
from drillwise.networks import Design, Encoder, Fields, Network, Schedule
from drillwise.networks.training import train
from drillwise.workers import spread

MEMBERS = ("network", "trees")
LEAST_HELD_ROWS = 100
"""With fewer there is no telling learning from luck, and the first stage stands alone."""
_DESIGN = Design(layers=2, width=32, embedding=4, dropout=0.1)
_SCHEDULE = Schedule(
    batch=512,
    learning_rate=6e-3,
    weight_decay=0.1,
    jitter=0,
    patience=2,
    max_epochs=20,
    start_at_zero=True,
)
_MOST_CATEGORIES = 40
"""The ability model has the effects of larger sets, which a second stage would only memorise."""


@dataclass(frozen=True)
class Correction:
    encoder: Encoder
    members: list[Network | Trees]
    shares: Floats

    @classmethod
    def fit(
        cls, options: Options, table: pl.DataFrame, errors: Floats, weights: Floats, held: Mask
    ) -> tuple[Self, Floats]:
        """The model, and its correction of each row."""
        encoder = Encoder.fit(table[[column.name for column in table if _teaches(column)]])
        fields = encoder.encode(table)
        names = MEMBERS if options.epochs or held.sum() >= LEAST_HELD_ROWS else ()
        members = list(spread(partial(_member, options, fields, errors, weights, held), names))
        guesses = np.reshape([member.predict(fields) for member in members], (-1, len(errors)))
        shares = _shares(guesses[:, held], errors[held], weights[held])
        return cls(encoder, members, shares), shares @ guesses

    def predict(self, table: pl.DataFrame) -> Floats:
        fields, used = self.encoder.encode(table), zip(self.members, self.shares, strict=True)
        parts = (share * member.predict(fields) for member, share in used if share)
        return sum(parts, np.zeros(table.height))


def _teaches(column: pl.Series) -> bool:
    most = _MOST_CATEGORIES if column.dtype == pl.String else len(column)
    return column.name == "mean" or 1 < column.n_unique() <= most


def _member(
    options: Options, fields: Fields, errors: Floats, weights: Floats, held: Mask, name: str
) -> Network | Trees:
    if name == "trees":
        return Trees.fit(fields, errors, weights, held, options.seed)
    design, schedule = options.design(_DESIGN), options.schedule(_SCHEDULE)
    checks = fields[held], errors[held]
    return train(design, schedule, fields[~held], errors[~held], checks, weights[~held])


def _shares(guesses: Floats, errors: Floats, weights: Floats) -> Floats:
    """Least squares, drawn towards equal shares where held-out rows are few."""
    prior = 25 * np.eye(len(guesses))
    even = np.ones(len(guesses)) / max(len(guesses), 1)
    weighted = guesses * weights
    shares = np.linalg.solve(weighted @ guesses.T + prior, weighted @ errors + prior @ even)
    return shares.clip(0, 1) * guesses.any(axis=1) if len(errors) else even
