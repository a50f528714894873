"""The second stage: Cross-DeepFM and trees predict the first stage's errors, and count as far
as held-out trainees bear them out. Cross-DeepFM also predicts how widely the errors spread."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from threading import Thread
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Floats, Mask
from drillwise.forecasting.options import Options
from drillwise.forecasting.second_stage.trees import Trees
from drillwise.networks import Design, Encoder, Fields, Network, Schedule
from drillwise.networks.training import rehearse, train
from drillwise.workers import spread

MEMBERS = ("network", "trees")
FEWEST_ROWS = 2500
"""With fewer there is no telling learning from luck, and the first stage stands alone."""
_DESIGN = Design(layers=2, width=32, embedding=4, dropout=0.1, with_spread=True)
_SCHEDULE = Schedule(
    batch=512,
    learning_rate=6e-3,
    weight_decay=0.1,
    jitter=0,
    patience=2,
    max_epochs=20,
    start_at_zero=True,
    room=(8, 40),
)
_MOST_CATEGORIES = 40
"""The ability model has the effects of larger sets, which a second stage would only memorise."""


class Corrected(NamedTuple):
    change: Floats
    log_spread: Floats


@dataclass(frozen=True)
class _Examples:
    fields: Fields
    errors: Floats
    sd: Floats
    """The first stage's."""
    counts: Floats
    """How many times each row counts."""


@dataclass(frozen=True)
class Correction:
    encoder: Encoder
    members: list[Network | Trees]
    shares: Floats
    spread_share: float = 0.0
    """How far the networks' spread counts."""

    @classmethod
    def fit(
        cls,
        options: Options,
        table: pl.DataFrame,
        errors: Floats,
        counts: Floats,
        folds: list[Mask],
    ) -> tuple[Self, Corrected]:
        """One network and one set of trees without each fold's rows. The correction of a row in a
        fold is by the members that did not learn from it."""
        encoder = Encoder.fit(table[[column.name for column in table if _teaches(column)]])
        fields, sd = encoder.encode(table), _sd(table)
        jobs = list(product(MEMBERS, enumerate(folds)))
        members = list(
            spread(partial(_member, options, _Examples(fields, errors, sd, counts)), jobs)
        )
        guesses, log_spread = np.zeros((len(MEMBERS), len(errors))), np.zeros(len(errors))
        for (name, (_, held)), member in zip(jobs, members, strict=True):
            guess = _corrected(member, fields[held], sd[held])
            guesses[MEMBERS.index(name), held] = guess.change
            log_spread[held] += guess.log_spread
        shares = _shares(guesses, errors, counts / sd**2)
        each = np.repeat(shares, len(folds)) / max(len(folds), 1)
        held = np.any([*folds, np.zeros(len(errors), bool)], axis=0)
        change = shares @ guesses
        spread_share = _spread_share(log_spread[held], ((errors - change) / sd)[held])
        fitted, log_spread = cls(encoder, members, each, spread_share), spread_share * log_spread
        change[~held], log_spread[~held] = fitted._of(fields[~held], sd[~held])
        return fitted, Corrected(change, log_spread)

    def predict(self, table: pl.DataFrame) -> Corrected:
        return self._of(self.encoder.encode(table), _sd(table))

    def _of(self, fields: Fields, sd: Floats) -> Corrected:
        n_networks = sum(isinstance(member, Network) for member in self.members)
        change, log_spread = np.zeros((2, len(sd)))
        for member, share in zip(self.members, self.shares, strict=True):
            guess = _corrected(member, fields, sd)
            change += share * guess.change
            log_spread += self.spread_share * guess.log_spread / max(n_networks, 1)
        return Corrected(change, log_spread)


def compile_meanwhile(options: Options, n_rows: int) -> None:
    """Loading JAX and compiling take over a second, which the first stage can spend too."""
    design, schedule = options.design(_DESIGN), options.schedule(_SCHEDULE)
    Thread(target=rehearse, args=[design, schedule, n_rows]).start()


def _sd(table: pl.DataFrame) -> Floats:
    return table["variance"].sqrt().to_numpy()


def _teaches(column: pl.Series) -> bool:
    most = _MOST_CATEGORIES if column.dtype == pl.String else len(column)
    return column.name == "mean" or 1 < column.n_unique() <= most


def _member(
    options: Options, examples: _Examples, job: tuple[str, tuple[int, Mask]]
) -> Network | Trees:
    (name, (number, held)), fields, counts = job, examples.fields, examples.counts
    # Members that start apart make different mistakes, which their mean cancels.
    options = options.model_copy(update={"seed": options.seed + number})
    if name == "trees":
        return Trees.fit(fields, examples.errors, counts / examples.sd**2, held, options.seed)
    design, schedule = options.design(_DESIGN), options.schedule(_SCHEDULE)
    surprises = examples.errors / examples.sd
    checks = fields[held], surprises[held]
    return train(design, schedule, fields[~held], surprises[~held], checks, counts[~held])


def _corrected(member: Network | Trees, fields: Fields, sd: Floats) -> Corrected:
    if isinstance(member, Network) and member.design.with_spread:
        surprise, log_spread = member.outputs(fields)
        return Corrected(sd * member.spread * surprise, log_spread.clip(-2, 2))
    return Corrected(member.predict(fields), np.zeros(len(sd)))


def _shares(guesses: Floats, errors: Floats, weights: Floats) -> Floats:
    """Least squares, drawn towards equal shares. Those sum to a little over 1, since stopping
    early leaves every member cautious."""
    prior = 300 * np.eye(len(guesses))
    even = np.full(len(guesses), 1.1) / max(len(guesses), 1)
    weighted = guesses * weights
    shares = np.linalg.solve(weighted @ guesses.T + prior, weighted @ errors + prior @ even)
    return shares.clip(0, 1)


def _spread_share(log_spread: Floats, surprises: Floats) -> float:
    """One step from a half, up a Laplace likelihood in which wild errors are capped."""
    if not log_spread.any():
        return 0.0
    centred = log_spread - log_spread.mean()
    sizes = np.abs(surprises) * np.exp(-centred / 2)
    excess = np.minimum(sizes / (sizes.mean() + 1e-9), 6) - 1
    return float(np.clip(0.5 + centred @ excess / (centred @ centred + 10), 0, 1))
