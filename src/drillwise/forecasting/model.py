"""One interface for every kind of model: `fit`, then `forecast`."""

import datetime
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from typing import NamedTuple

import numpy as np
import polars as pl

from drillwise.errors import InputError
from drillwise.forecasting.blend import Blend
from drillwise.forecasting.calibration import Calibration
from drillwise.forecasting.distribution import Distribution, Floats, Indices
from drillwise.forecasting.forecasts import REASONS, Forecasts
from drillwise.forecasting.layout import Layout
from drillwise.forecasting.options import Options, Task
from drillwise.forecasting.published import Published
from drillwise.forecasting.rows import Estimate, Rows, last_before
from drillwise.forecasting.shards import sample, shards
from drillwise.forecasting.timeline import timed, timed_queries
from drillwise.language import later
from drillwise.records import Records
from drillwise.workers import on_threads, one_blas_thread, spread

_ONE_TEST = later(
    "There is only one test so far. As in other repeated tests, trainees are assumed to keep about "
    "four fifths of their lead or lag, and everyone to gain a little from practice."
)
_RISING = later("Going by the tests so far, a rise in everyone's results is assumed by the next.")
_FALLING = later("Going by the tests so far, a drop in everyone's results is assumed by the next.")
_NO_EARLIER_FALL = later(
    "Some trainees fell suddenly. No earlier fall shows whether such falls last here, so a bad day "
    "and a lasting change count as equally likely."
)
_WORTH_SAYING = 0.04
"""A change of level, in standard deviations."""


@dataclass(frozen=True)
class Model:
    options: Options
    layout: Layout
    predictor: Blend | Published
    calibration: Calibration
    informed: "Model | None" = None
    """For queries that give what is known only on the day, such as the examiner or a body weight.
    This model has never seen such columns, so that their absence cannot mislead it."""

    @property
    def task(self) -> Task:
        return self.layout.task

    def forecast(
        self,
        records: Records,
        queries: pl.DataFrame,
        *,
        joint: bool = True,
        next_test: datetime.date | None = None,
    ) -> Forecasts:
        """Forecast each query's trainee and subject from the history in `records`.

        `joint` also finds how a trainee's forecasts vary together, which only sampling needs.
        `next_test` is the planned date, for queries without one.
        """
        records = timed(records)
        queries = timed_queries(records, queries, next_test)
        if not (self.informed and (told := self.informed.layout.has_conditions(queries)).any()):
            return self._forecast(records, queries, joint)
        informed = self.informed._forecast(records, queries.filter(told), joint)
        if told.all():
            return informed
        plain = self._forecast(records, queries.filter(~told), joint)
        both = Forecasts(
            pl.concat([plain.table, informed.table]),
            Distribution.stacked(plain.distribution, informed.distribution),
            plain.assumptions,
        )
        return both.take(np.argsort(np.argsort(told, kind="stable")))

    def _forecast(self, records: Records, queries: pl.DataFrame, joint: bool) -> Forecasts:
        layout = self.layout.knowing(records)
        _refuse_unknown_subjects(queries, layout)
        pieces = (
            (part["_row"].to_numpy(), *layout.rows(history, part))
            for history, part in shards(records, queries.with_row_index("_row"))
        )
        answers = list(spread(partial(_answer, self.predictor, self.task, joint), pieces))
        order = np.argsort(np.concatenate([answer["row"] for answer in answers]))
        found = {
            name: np.concatenate([a.pop(name) for a in answers])[order] for name in [*answers[0]]
        }
        _, subject, no_history = (found.pop(name) for name in ("row", "subject", "no_history"))
        estimate = Estimate(**found)

        distribution = replace(
            self.calibration.distribution(estimate, subject, layout.scales),
            trainee=queries["trainee"].hash().to_numpy().astype(np.uint16),
        )
        names = ("centre", "scale", "bottom", "top")
        centre, scale, bottom, top = layout.scales[names].to_numpy()[subject].T
        predicted = _within_bounds(centre + scale * estimate.mean, distribution, bottom, top)
        reasons = {name: scale * found[name] for name in REASONS}
        reasons["typical"] += centre
        reasons["other"] += predicted - sum(reasons.values())
        numbers = {
            "predicted": predicted,
            "low": np.minimum(distribution.quantile(0.05), predicted),
            "high": np.maximum(distribution.quantile(0.95), predicted),
            "no_history": no_history,
            **reasons,
        }
        table = queries.select("trainee", "subject", "date").hstack(pl.DataFrame(numbers))
        return Forecasts(table, distribution, self._assumptions(estimate))

    def _assumptions(self, estimate: Estimate) -> list[str]:
        if isinstance(self.predictor, Published):
            return []
        levels, falls = self.predictor.ability.typical.levels, self.predictor.ability.falls
        gain = levels.coming_gain if levels else 0
        applies = {
            _ONE_TEST: (estimate.narrowing < 1).any(),
            _RISING: gain > _WORTH_SAYING,
            _FALLING: gain < -_WORTH_SAYING,
            _NO_EARLIER_FALL: falls and not falls.n_followed and estimate.fell.any(),
        }
        return [sentence for sentence, holds in applies.items() if holds]


def _within_bounds(mean: Floats, distribution: Distribution, bottom: Floats, top: Floats) -> Floats:
    """The model's mean counts a heaped result as `bottom` or `top`, and not as the bound."""
    for stand_in, bound, upwards in (
        (bottom, distribution.floor, False),
        (top, distribution.ceiling, True),
    ):
        rows = np.flatnonzero(~np.isnan(stand_in))
        heaped = distribution.take(rows).chance_of_meeting(bound[rows], np.full(len(rows), upwards))
        mean[rows] -= heaped * (stand_in - bound)[rows]
    return np.clip(mean, distribution.floor, distribution.ceiling)


class _TrainingSet(NamedTuple):
    options: Options
    layout: Layout
    history: Rows


def fit(records: Records, options: Options | None = None) -> Model:
    return _learn_all(_training_sets(records, options or Options()))


def fit_each(jobs: Iterable[tuple[Records, Options]]) -> Iterator[Model]:
    """Many fits, side by side where there is a cluster."""
    return spread(_learn_all, starmap(_training_sets, jobs))


def _training_sets(records: Records, options: Options) -> list[_TrainingSet]:
    """The model's, and then the informed one's if there is to be one."""
    if records.usable.is_empty():
        raise InputError("There is no measured result to learn from.")
    records, published = timed(records), options.kind != "default"
    taught = records if published or options.epochs else sample(records, options.seed)
    whole = Layout.fit(records, taught, options.task, with_ids=published)
    layouts = [whole.beforehand()]
    if options.conditions and whole.conditions:
        # A published network is one network, with every column that it is given.
        layouts = [whole] if published else [*layouts, whole]
    return [_TrainingSet(options, layout, layout.rows(taught)[0]) for layout in layouts]


def _learn_all(sets: list[_TrainingSet]) -> Model:
    if len(sets) == 1:
        return _learn(sets[0])
    plain, informed = on_threads(_learn, sets)
    return replace(plain, informed=informed)


def _learn(training_set: _TrainingSet) -> Model:
    options, layout, history = training_set
    predictor: Blend | Published
    with one_blas_thread:
        if options.kind == "default":
            predictor, trials = Blend.fit(options, layout.task, history)
        else:
            predictor, trials = Published.fit(options, layout.task, history)
        calibration = Calibration.fit(trials, layout.scales)
    return Model(options, layout, predictor, calibration)


def _answer(
    predictor: Blend | Published, task: Task, joint: bool, piece: tuple[Indices, Rows, Rows]
) -> dict[str, np.ndarray]:
    row, history, queries = piece
    past, asked = history.points, queries.points
    until = asked.day if task == "next" else np.full(len(asked), past.day.max(initial=0) + 1)
    no_history = last_before(past.person, past.day, asked.person, until) < 0
    with one_blas_thread:
        estimate = predictor.estimate(history, queries, joint)
    return {"row": row, "subject": asked.subject, "no_history": no_history, **vars(estimate)}


def _refuse_unknown_subjects(queries: pl.DataFrame, layout: Layout) -> None:
    unknown = queries.join(layout.scales, on="subject", how="anti")["subject"].unique().sort()
    if len(unknown):
        raise InputError(
            "These subjects are in neither the subject table nor the results: {subjects}",
            subjects=", ".join(map(str, unknown.head(10))),
        )
