"""The default model: the ability model, what comments add, and a correction of both."""

from dataclasses import dataclass, replace
from importlib import import_module
from math import ceil
from threading import Thread
from typing import Self

import numpy as np
import polars as pl

from drillwise.forecasting.ability import Ability
from drillwise.forecasting.comments import comment_shift, fit_comments
from drillwise.forecasting.correction import FEWEST_ROWS, Correction
from drillwise.forecasting.distribution import Floats, Indices, Mask
from drillwise.forecasting.options import Options, Task
from drillwise.forecasting.rows import Estimate, Findings, Rows, Trials
from drillwise.language import later
from drillwise.progress import report_progress

_N_FOLDS = 5
_ONE_NEW_IN = 6
_ROWS_TO_CALIBRATE = 5000
_FALLS_TO_LEARN_FROM = 50
_NOT_FIELDS = ("loadings", "luck", "wander", "own_alone", "assumed", "fall_size")


@dataclass(frozen=True)
class Blend:
    ability: Ability
    comments: Floats
    correction: Correction

    @classmethod
    def fit(cls, options: Options, task: Task, history: Rows) -> tuple[Self, Trials]:
        random = np.random.default_rng(options.seed)
        ticket = random.permutation(history.points.person.max() + 1)[history.points.person]
        corrects = options.epochs is not None or len(ticket) >= FEWEST_ROWS
        if corrects:
            # JAX takes half a second to load, which the first stage can spend too.
            Thread(target=import_module, args=["drillwise.networks.steps"]).start()
        report_progress(later("Fitting the ability model"))
        fold = ticket % _N_FOLDS
        ability, found = Ability.fit(task, history, fold, random)
        missed = history.standard - ability.estimate(found).mean
        comments, shift = fit_comments(history, missed, fold)

        rows = np.arange(len(ticket))
        if task == "fill":
            # Nearly every row has a history here, so some are taught again as a newcomer's.
            new = rows[ticket // _N_FOLDS % _ONE_NEW_IN == 0]
            alone = ability.findings(history.take(rows[:0]), history.take(new))
            alone["typical"] = found["typical"][new]
            found = {name: np.concatenate([found[name], alone[name]]) for name in found}
            rows, shift = np.append(rows, new), np.append(shift, np.zeros(len(new)))
        first = replace(ability.estimate(found), other=shift)
        errors = history.standard[rows] - first.mean

        # A trainee's latest test is the most like the one to come, and counts twice.
        twice = _is_latest(history)[rows] & (found["all_count"] > 0) & (task == "next")
        folds = _held_out(ticket[rows], options) if corrects else []
        table = _fields(ability, history.attributes[rows], found, first)
        correction, corrected = Correction.fit(options, table, errors, 1.0 + twice, folds)

        estimate = replace(first, other=shift + corrected.change, log_spread=corrected.log_spread)
        estimate = replace(estimate, level=estimate.mean)
        trials = Trials(estimate, errors - corrected.change, history.points.subject[rows])
        held = np.any(folds, axis=0)
        # Where no row was held out, no error was corrected either.
        unseen = (held | ~held.any()) & (first.fall_chance == 0)
        again = np.append(np.flatnonzero(unseen), np.flatnonzero(unseen & twice))
        return cls(ability, comments, correction), trials.take(again)

    def estimate(self, history: Rows, queries: Rows, joint: bool) -> Estimate:
        found = self.ability.findings(history, queries, joint)
        estimate = self._corrected(queries, found)
        if not (assumed := found["assumed"] > 0).any():
            return estimate
        # No later stage has seen a retest. All that is known is how far results spread among
        # such trainees, so the range is the share of a newcomer's that own results leave open.
        nobody = history.take(np.arange(0))
        newcomer = self._corrected(queries, self.ability.findings(nobody, queries))
        like_newcomer = {
            name: np.where(assumed, getattr(newcomer, name), getattr(estimate, name))
            for name in ("level", "typical_level", "variance", "roughness", "log_spread")
        }
        return replace(
            estimate,
            **like_newcomer,
            other=np.where(assumed, comment_shift(self.comments, queries), estimate.other),
            narrowing=np.sqrt(estimate.variance / like_newcomer["variance"]),
        )

    def _corrected(self, queries: Rows, found: Findings) -> Estimate:
        first = replace(self.ability.estimate(found), other=comment_shift(self.comments, queries))
        corrected = self.correction.predict(_fields(self.ability, queries.attributes, found, first))
        # The second stage knows about trainees who fell only as far as it has seen some.
        n_falls = self.ability.falls.n_followed if self.ability.falls else 0
        trust = np.where(first.fall_chance > 0, n_falls / (n_falls + _FALLS_TO_LEARN_FROM), 1)
        change, log_spread = trust * np.array(corrected)
        level = first.mean + change
        return replace(first, other=first.other + change, level=level, log_spread=log_spread)


def _held_out(ticket: Indices, options: Options) -> list[Mask]:
    """As many folds as give enough rows to calibrate on. Each lies within one of the first
    stage's, so that no stage has learnt from the trainees in it."""
    if options.epochs:
        return [np.zeros(len(ticket), bool)]
    n_parts = _N_FOLDS * (2 if len(ticket) > 5 * _ROWS_TO_CALIBRATE else 1)
    n_needed = min(ceil(_ROWS_TO_CALIBRATE * n_parts / len(ticket)), n_parts)
    folds = [ticket % n_parts == number for number in range(n_needed)]
    return [held for held in folds if 0 < held.sum() < len(held)]


def _fields(
    ability: Ability, attributes: pl.DataFrame, found: Findings, first: Estimate
) -> pl.DataFrame:
    """Past scores are given by how far they lie from the forecast."""
    mean = first.mean
    columns = {
        name: values - mean if name.endswith("_score") else values
        for name, values in found.items()
        if name not in _NOT_FIELDS
    }
    columns |= {"mean": mean, "shift": mean - first.typical, "comments": first.other}
    attributes = attributes.drop(ability.typical.basis.left_to_levels)
    return pl.DataFrame(columns).fill_nan(None).hstack(attributes)


def _is_latest(history: Rows) -> Mask:
    person, day = history.points.person, history.points.day
    latest = np.full(person.max() + 1, day.min())
    np.maximum.at(latest, person, day)
    return day == latest[person]
