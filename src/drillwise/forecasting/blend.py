"""The default model: Cross-DeepFM and trees correct the ability model, as far as held-out
trainees bear them out."""

from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from threading import Thread
from typing import Self

import numpy as np
import polars as pl

from drillwise.forecasting.ability import Ability
from drillwise.forecasting.comments import comment_shift, fit_comments
from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.options import Options, Task
from drillwise.forecasting.rows import Estimate, Findings, Rows, Trials
from drillwise.forecasting.trees import Trees
from drillwise.language import later
from drillwise.networks import Design, Encoder, Fields, Network, Schedule
from drillwise.networks.training import train
from drillwise.progress import report_progress
from drillwise.workers import spread

MEMBERS = ("network", "trees")
_N_FOLDS = 5
_ONE_HELD_IN = 7
_ONE_NEW_IN = 6
_LEAST_HELD_ROWS = 100
"""With fewer there is no telling learning from luck, and the ability model stands alone."""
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
class Blend:
    ability: Ability
    comments: Floats
    encoder: Encoder
    members: list[Network | Trees]
    shares: Floats

    @classmethod
    def fit(cls, options: Options, task: Task, history: Rows) -> tuple[Self, Trials]:
        random = np.random.default_rng(options.seed)
        lot = random.permutation(history.points.person.max() + 1)[history.points.person]
        if options.epochs or len(lot) >= _LEAST_HELD_ROWS * _ONE_HELD_IN:
            # JAX takes half a second to load, which the first stage can spend too.
            Thread(target=import_module, args=["drillwise.networks.steps"]).start()
        report_progress(later("Fitting the ability model"))
        ability, found = Ability.fit(task, history, lot % _N_FOLDS, random)
        first = _first_stage(ability, found)
        comments, shift = fit_comments(history, history.standard - first.mean, lot % _N_FOLDS)

        rows = np.arange(len(lot))
        if task == "fill":
            # Trainees without any result are rare in training, and must not be in the lessons.
            new = rows[lot % _ONE_NEW_IN == 0]
            alone = ability.findings(history.take(rows[:0]), history.take(new))
            alone["typical"] = found["typical"][new]
            found = {name: np.concatenate([found[name], alone[name]]) for name in found}
            rows, shift = np.append(rows, new), np.append(shift, np.zeros(len(new)))
        first = replace(_first_stage(ability, found), other=shift)
        errors = history.standard[rows] - first.mean
        table = _fields(history.attributes[rows], found, first)
        encoder = Encoder.fit(table[[column.name for column in table if _teaches(column)]])
        fields = encoder.encode(table)

        # A trainee's latest test is the most like the one to come, and counts twice.
        twice = _is_latest(history)[rows] & (found["all_count"] > 0) & (task == "next")
        weights = (1 + twice) / found["variance"]
        held = (lot[rows] % _ONE_HELD_IN == _ONE_HELD_IN - 1) & (options.epochs is None)
        names = MEMBERS if options.epochs or held.sum() >= _LEAST_HELD_ROWS else ()
        members = list(spread(partial(_member, options, fields, errors, weights, held), names))
        guesses = np.reshape([member.predict(fields) for member in members], (-1, len(rows)))
        shares = _shares(guesses[:, held], errors[held], weights[held])

        final = replace(first, other=shift + shares @ guesses)
        left = errors - shares @ guesses
        left[~held] *= _optimism(left, errors, held)
        # The covariance saw every trainee, which flatters it where they are few.
        n_trainees = max(lot.max() + 1, len(lot) / 100)
        left *= 1 + 2 / n_trainees + min(ability.covariance.loadings.size / len(lot), 0.2)
        trials = Trials(final, left, history.points.subject[rows])
        again = np.append(np.arange(len(rows)), np.flatnonzero(twice))
        return cls(ability, comments, encoder, members, shares), trials.take(again)

    def estimate(self, history: Rows, queries: Rows, joint: bool) -> Estimate:
        found = self.ability.findings(history, queries, joint)
        first = _first_stage(self.ability, found)
        first = replace(first, other=comment_shift(self.comments, queries))
        fields = self.encoder.encode(_fields(queries.attributes, found, first))
        used = zip(self.members, self.shares, strict=True)
        correction = sum(share * member.predict(fields) for member, share in used if share)
        return replace(first, other=first.other + correction)


def _first_stage(ability: Ability, found: Findings) -> Estimate:
    own, related = ability.shifts(found)
    rest = found["variance"], found["roughness"], found["loadings"]
    return Estimate(found["typical"], own, related, np.zeros(len(own)), *rest)


def _fields(attributes: pl.DataFrame, found: Findings, first: Estimate) -> pl.DataFrame:
    """Past scores are given by how far they lie from the forecast."""
    mean = first.mean
    columns = {
        name: values - mean if name.endswith("_score") else values
        for name, values in found.items()
        if name != "loadings"
    }
    columns |= {"mean": mean, "shift": mean - first.typical, "comments": first.other}
    return pl.DataFrame(columns).fill_nan(None).hstack(attributes)


def _teaches(column: pl.Series) -> bool:
    most = _MOST_CATEGORIES if column.dtype == pl.String else len(column)
    return column.name == "mean" or 1 < column.n_unique() <= most


def _is_latest(history: Rows) -> np.ndarray:
    person, day = history.points.person, history.points.day
    latest = np.full(person.max() + 1, day.min())
    np.maximum.at(latest, person, day)
    return day == latest[person]


def _member(
    options: Options, fields: Fields, errors: Floats, weights: Floats, held: np.ndarray, name: str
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


def _optimism(after: Floats, before: Floats, held: Indices) -> float:
    """How much more the members shrank the errors that they saw than those held out."""
    seen, unseen = (
        (np.abs(after[r]).sum() + 1e-9) / (np.abs(before[r]).sum() + 1e-9) for r in (~held, held)
    )
    return max(unseen / seen, 1.0)
