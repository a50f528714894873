"""The default model: the ability model, a correction of it, and what comments add."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np
import polars as pl

from drillwise.forecasting.ability import Ability
from drillwise.forecasting.distribution import Floats, Indices, Mask
from drillwise.forecasting.options import Options, Task
from drillwise.forecasting.rows import Estimate, Findings, Rows, Trials
from drillwise.forecasting.second_stage.comments import comment_shift, fit_comments
from drillwise.forecasting.second_stage.correction import (
    FEWEST_ROWS,
    Corrected,
    Correction,
    compile_meanwhile,
)
from drillwise.language import later
from drillwise.progress import report_progress

_N_FOLDS = 5
_ONE_NEW_IN = 6
_ROWS_TO_CALIBRATE = 5000
_FALLS_TO_LEARN_FROM = 50
_NOT_FIELDS = ("loadings", "luck", "wander", "own_alone", "assumed", "fell", "fall_size")


@dataclass(frozen=True)
class Blend:
    ability: Ability
    comments: Floats
    correction: Correction

    @classmethod
    def fit(cls, options: Options, task: Task, history: Rows) -> tuple[Self, Trials]:
        random = np.random.default_rng(options.seed)
        person = history.points.person
        ticket = random.permutation(person.max() + 1)[person]
        corrects = options.epochs is not None or len(ticket) >= FEWEST_ROWS
        if corrects:
            compile_meanwhile(options, len(ticket))
        report_progress(later("Fitting the ability model"))
        fold = ticket % _N_FOLDS
        ability, found = Ability.fit(task, history, fold, random)
        scores = history.standard - found.pop("unforeseeable")

        rows = np.arange(len(ticket))
        if task == "fill":
            # Nearly every row has a history here, so some are taught again as a newcomer's.
            new = rows[ticket // _N_FOLDS % _ONE_NEW_IN == 0]
            alone = ability.findings(history.take(rows[:0]), history.take(new))
            alone["typical"] = found["typical"][new]
            found = {name: np.concatenate([found[name], alone[name]]) for name in found}
            rows = np.concatenate([rows, new])
        first = ability.estimate(found)
        errors = scores[rows] - first.mean

        # A trainee's latest test is the most like the one to come, and counts twice.
        twice = _is_latest(history)[rows] & (found["all_count"] > 0) & (task == "next")
        folds = _held_out(ticket[rows], options) if corrects else []
        table = _fields(ability, history.attributes[rows], found, first)
        correction, corrected = Correction.fit(options, table, errors, 1.0 + twice, folds)

        left, held = errors - corrected.change, np.any([*folds, rows < 0], axis=0)
        if held.any():
            left[~held] *= _optimism(left / np.exp(corrected.log_spread), errors, held)
        else:
            # A correction's errors on rows that it learnt from say nothing about new ones.
            left, corrected = errors, Corrected(*np.zeros((2, len(rows))))
        # Comments come last, so that their wording and language move nothing else.
        comments, shift = fit_comments(history, left[: len(fold)], fold)
        shift = np.pad(shift, (0, len(rows) - len(fold)))
        estimate = _with(first, corrected.change + shift, corrected.log_spread)
        trials = Trials(estimate, left - shift, history.points.subject[rows])
        steady = first.fell == 0
        again = np.append(np.flatnonzero(steady), np.flatnonzero(steady & twice))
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
        first, shift = self.ability.estimate(found), comment_shift(self.comments, queries)
        # Model files of format 1 have the comments before the second stage.
        seen = replace(first, other=shift * ("comments" in self.correction.encoder.scales))
        corrected = self.correction.predict(_fields(self.ability, queries.attributes, found, seen))
        # The second stage knows about trainees who fell only as far as it has seen some.
        n_falls = self.ability.falls.n_followed if self.ability.falls else 0
        trust = np.where(first.fell, n_falls / (n_falls + _FALLS_TO_LEARN_FROM), 1)
        change, log_spread = trust * np.array(corrected)
        return _with(first, change + shift, log_spread)


def _with(first: Estimate, other: Floats, log_spread: Floats) -> Estimate:
    return replace(first, other=other, level=first.mean + other, log_spread=log_spread)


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
    table = pl.DataFrame(columns).fill_nan(None).hstack(attributes)
    left_out = ability.typical.basis.left_to_levels
    # In a cohort's next round these are higher than ever, and would carry on any one round's luck.
    growing = ("practice", "service", "own_count", "all_count") if "time" in left_out else ()
    return table.drop({*left_out, *growing})


def _is_latest(history: Rows) -> Mask:
    person, day = history.points.person, history.points.day
    latest = np.full(person.max() + 1, day.min())
    np.maximum.at(latest, person, day)
    return day == latest[person]


def _optimism(after: Floats, before: Floats, held: Mask) -> float:
    """How much more the correction shrank the errors that it learnt from than those held out."""
    seen, unseen = (
        (np.abs(after[rows]).sum() + 1e-9) / (np.abs(before[rows]).sum() + 1e-9)
        for rows in (~held, held)
    )
    return float(unseen / seen)
