"""One interface for every kind of model: `fit`, then `forecast`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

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
from drillwise.forecasting.timeline import timed, timed_queries
from drillwise.records import Records
from drillwise.workers import spread

MOST_TRAINING_ROWS = 250_000
"""The default model has no parameter per trainee, so a sample of trainees teaches it as much."""
ROWS_A_SHARD = 250_000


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
            for history, part in _shards(records, queries)
        )
        answers = list(spread(partial(_answer, self.predictor, self.task, joint), pieces))
        order = np.argsort(np.concatenate([answer["row"] for answer in answers]))
        found = {
            name: np.concatenate([a.pop(name) for a in answers])[order] for name in [*answers[0]]
        }
        _, subject, no_history = (found.pop(name) for name in ("row", "subject", "no_history"))
        estimate = Estimate(**found)

        distribution = self.calibration.distribution(estimate, subject, layout.scales)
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
    options = options or Options()
    if records.usable.is_empty():
        raise InputError("There is no measured result to learn from.")
    records = timed(records)
    published = options.kind != "default"
    sample = records if published or options.epochs else _sample(records, options.seed)
    layout = Layout.fit(records, sample, options.task, with_ids=published)
    history, _ = layout.rows(sample)
    # Batches of small matrices gain nothing from BLAS's threads, which spin while they wait.
    with threadpool_limits(1, "blas"):
        predictor, *errors = (
            Published.fit(options, history)
            if published
            else Blend.fit(options, layout.task, history)
        )
    calibration = Calibration.fit(*errors, layout.scales["shared"].to_numpy())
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


def _sample(records: Records, seed: int) -> Records:
    if records.results.height <= MOST_TRAINING_ROWS:
        return records
    sizes = records.results["trainee"].value_counts().sort("trainee")
    before = pl.col("count").cum_sum() - pl.col("count")
    chosen = sizes.sample(fraction=1, shuffle=True, seed=seed).filter(before < MOST_TRAINING_ROWS)
    return _only(records, chosen)


def _only(records: Records, people: pl.DataFrame) -> Records:
    def theirs(table: pl.DataFrame) -> pl.DataFrame:
        return table.filter(pl.col("trainee").is_in(people["trainee"].implode()))

    return replace(records, trainees=theirs(records.trainees), results=theirs(records.results))


def _shards(records: Records, queries: pl.DataFrame) -> Iterator[tuple[Records, pl.DataFrame]]:
    """Whole trainees, with their history and queries, few enough at a time to bound memory."""
    records = _only(records, queries)
    tables = records.trainees, records.results, queries
    n_shards = 1 + (records.results.height + queries.height) // ROWS_A_SHARD
    places = [
        table.select(shard=pl.col("trainee").hash() % n_shards)
        .with_row_index()
        .partition_by("shard", as_dict=True)
        for table in tables
    ]
    for shard in places[2] or [(0,)]:
        trainees, results, asked = (
            table[place[shard]["index"]] if shard in place else table.clear()
            for table, place in zip(tables, places, strict=True)
        )
        yield replace(records, trainees=trainees, results=results), asked


def _refuse_unknown_subjects(queries: pl.DataFrame, layout: Layout) -> None:
    unknown = queries.join(layout.scales, on="subject", how="anti")["subject"].unique().sort()
    if len(unknown):
        raise InputError(
            "These subjects are in neither the subject table nor the results: {subjects}",
            subjects=", ".join(map(str, unknown.head(10))),
        )
