"""The default model: the ability model, what comments add, and a correction of both."""

from dataclasses import dataclass, replace
from importlib import import_module
from threading import Thread
from typing import Self

import numpy as np
import polars as pl

from drillwise.forecasting.ability import Ability
from drillwise.forecasting.comments import comment_shift, fit_comments
from drillwise.forecasting.correction import LEAST_HELD_ROWS, Correction
from drillwise.forecasting.distribution import Floats, Mask
from drillwise.forecasting.options import Options, Task
from drillwise.forecasting.rows import Estimate, Findings, Rows, Trials
from drillwise.language import later
from drillwise.progress import report_progress

# No two of these share a factor, so one lot per trainee serves all three.
_N_FOLDS, _ONE_HELD_IN, _ONE_NEW_IN = 5, 7, 6


@dataclass(frozen=True)
class Blend:
    ability: Ability
    comments: Floats
    correction: Correction

    @classmethod
    def fit(cls, options: Options, task: Task, history: Rows) -> tuple[Self, Trials]:
        random = np.random.default_rng(options.seed)
        lot = random.permutation(history.points.person.max() + 1)[history.points.person]
        if options.epochs or len(lot) >= LEAST_HELD_ROWS * _ONE_HELD_IN:
            # JAX takes half a second to load, which the first stage can spend too.
            Thread(target=import_module, args=["drillwise.networks.steps"]).start()
        report_progress(later("Fitting the ability model"))
        ability, found = Ability.fit(task, history, lot % _N_FOLDS, random)
        missed = history.standard - _first_stage(ability, found, np.zeros(len(lot))).mean
        comments, shift = fit_comments(history, missed, lot % _N_FOLDS)

        rows = np.arange(len(lot))
        if task == "fill":
            # Nearly every row has a history here, so some are taught again as a newcomer's.
            new = rows[lot % _ONE_NEW_IN == 0]
            alone = ability.findings(history.take(rows[:0]), history.take(new))
            alone["typical"] = found["typical"][new]
            found = {name: np.concatenate([found[name], alone[name]]) for name in found}
            rows, shift = np.append(rows, new), np.append(shift, np.zeros(len(new)))
        first = _first_stage(ability, found, shift)
        errors = history.standard[rows] - first.mean

        # A trainee's latest test is the most like the one to come, and counts twice.
        twice = _is_latest(history)[rows] & (found["all_count"] > 0) & (task == "next")
        held = (lot[rows] % _ONE_HELD_IN == _ONE_HELD_IN - 1) & (options.epochs is None)
        weights = (1 + twice) / first.variance
        table = _fields(history.attributes[rows], found, first)
        correction, change = Correction.fit(options, table, errors, weights, held)

        left = errors - change
        left[~held] *= _optimism(left, errors, held)
        # The covariance saw every trainee, which flatters it where they are few.
        n_trainees = max(lot.max() + 1, len(lot) / 100)
        left *= 1 + 2 / n_trainees + min(ability.covariance.loadings.size / len(lot), 0.2)
        trials = Trials(replace(first, other=shift + change), left, history.points.subject[rows])
        again = np.append(np.arange(len(rows)), np.flatnonzero(twice))
        return cls(ability, comments, correction), trials.take(again)

    def estimate(self, history: Rows, queries: Rows, joint: bool) -> Estimate:
        found = self.ability.findings(history, queries, joint)
        first = _first_stage(self.ability, found, comment_shift(self.comments, queries))
        change = self.correction.predict(_fields(queries.attributes, found, first))
        return replace(first, other=first.other + change)


def _first_stage(ability: Ability, found: Findings, by_comments: Floats) -> Estimate:
    doubts = found["variance"], found["roughness"], found["loadings"]
    return Estimate(found["typical"], *ability.shifts(found), by_comments, *doubts)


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


def _is_latest(history: Rows) -> Mask:
    person, day = history.points.person, history.points.day
    latest = np.full(person.max() + 1, day.min())
    np.maximum.at(latest, person, day)
    return day == latest[person]


def _optimism(after: Floats, before: Floats, held: Mask) -> float:
    """How much more the correction shrank the errors that it saw than those held out."""
    seen, unseen = (
        (np.abs(after[r]).sum() + 1e-9) / (np.abs(before[r]).sum() + 1e-9) for r in (~held, held)
    )
    return max(unseen / seen, 1.0)
