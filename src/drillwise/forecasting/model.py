"""One interface for every kind of model: `fit`, then `forecast`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from drillwise.errors import InputError
from drillwise.forecasting.blend import Blend
from drillwise.forecasting.calibration import Calibration
from drillwise.forecasting.distribution import Indices
from drillwise.forecasting.forecasts import REASONS, Forecasts
from drillwise.forecasting.layout import Layout
from drillwise.forecasting.options import Options, Task
from drillwise.forecasting.published import Published
from drillwise.forecasting.rows import Estimate, Rows, last_before
from drillwise.forecasting.shards import sample, shards
from drillwise.forecasting.timeline import timed, timed_queries
from drillwise.records import Records
from drillwise.workers import spread


@dataclass(frozen=True)
class Model:
    options: Options
    layout: Layout
    predictor: Blend | Published
    calibration: Calibration

    @property
    def task(self) -> Task:
        return self.layout.task

    def forecast(self, records: Records, queries: pl.DataFrame, *, joint: bool = True) -> Forecasts:
        """Forecast each query's trainee and subject from the history in `records`.

        `joint` also finds how a trainee's forecasts vary together, which only sampling needs.
        """
        layout, records = self.layout.knowing(records), timed(records)
        _refuse_unknown_subjects(queries, layout)
        queries = timed_queries(records, queries).with_row_index("_row")
        pieces = (
            (part["_row"].to_numpy(), *layout.rows(history, part))
            for history, part in shards(records, queries)
        )
        answers = list(spread(partial(_answer, self.predictor, self.task, joint), pieces))
        order = np.argsort(np.concatenate([answer["row"] for answer in answers]))
        found = {
            name: np.concatenate([a.pop(name) for a in answers])[order] for name in [*answers[0]]
        }
        _, subject, no_history = (found.pop(name) for name in ("row", "subject", "no_history"))
        estimate = Estimate(**found)

        distribution = self.calibration.distribution(estimate, subject, layout.scales)
        distribution = replace(
            distribution, trainee=queries["trainee"].hash().to_numpy().astype(np.uint16)
        )
        centre, scale = (layout.scales[name].to_numpy()[subject] for name in ("centre", "scale"))
        predicted = np.clip(
            centre + scale * estimate.mean, distribution.floor, distribution.ceiling
        )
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
        return Forecasts(table, distribution)


def fit(records: Records, options: Options | None = None) -> Model:
    return _learn(_lesson(records, options or Options()))


def fit_each(jobs: Iterable[tuple[Records, Options]]) -> Iterator[Model]:
    """Many fits, side by side where there is a cluster."""
    return spread(_learn, starmap(_lesson, jobs))


def _lesson(records: Records, options: Options) -> tuple[Options, Layout, Rows]:
    if records.usable.is_empty():
        raise InputError("There is no measured result to learn from.")
    records, published = timed(records), options.kind != "default"
    taught = records if published or options.epochs else sample(records, options.seed)
    layout = Layout.fit(records, taught, options.task, with_ids=published)
    return options, layout, layout.rows(taught)[0]


def _learn(lesson: tuple[Options, Layout, Rows]) -> Model:
    options, layout, history = lesson
    predictor: Blend | Published
    # Batches of small matrices gain nothing from BLAS's threads, which spin while they wait.
    with threadpool_limits(1, "blas"):
        if options.kind == "default":
            predictor, trials = Blend.fit(options, layout.task, history)
        else:
            predictor, trials = Published.fit(options, history)
        calibration = Calibration.fit(trials, layout.scales["shared"].to_numpy())
    return Model(options, layout, predictor, calibration)


def _answer(
    predictor: Blend | Published, task: Task, joint: bool, piece: tuple[Indices, Rows, Rows]
) -> dict[str, np.ndarray]:
    row, history, queries = piece
    past, asked = history.points, queries.points
    until = asked.day if task == "next" else np.full(len(asked), past.day.max(initial=0) + 1)
    no_history = last_before(past.person, past.day, asked.person, until) < 0
    with threadpool_limits(1, "blas"):
        estimate = predictor.estimate(history, queries, joint)
    return {"row": row, "subject": asked.subject, "no_history": no_history, **vars(estimate)}


def _refuse_unknown_subjects(queries: pl.DataFrame, layout: Layout) -> None:
    unknown = queries.join(layout.scales, on="subject", how="anti")["subject"].unique().sort()
    if len(unknown):
        raise InputError(
            "These subjects are in neither the subject table nor the results: {subjects}",
            subjects=", ".join(map(str, unknown.head(10))),
        )
