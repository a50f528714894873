"""Each result's points, the table cell that gave them, and the distance to the next line."""

import numpy as np
import polars as pl

from drillwise.standards.rubric import Rubric, rows_at
from drillwise.standards.units import show_distance


def with_points(rubric: Rubric, rows: pl.DataFrame) -> pl.DataFrame:
    """Points are null for a placed row without a ladder, or without a score or typed verdict."""
    ladder, score = rows["ladder"].fill_null(0).to_numpy(), rows["score"].to_numpy()
    step = rubric.ladders.steps(ladder, score[:, None])[:, 0]
    step[rows["ladder"].is_null().to_numpy() | np.isnan(score)] = -1
    rows = rows.hstack(rows_at(_steps(rubric), step))

    up, down = pl.col("above") - pl.col("score"), pl.col("score") - pl.col("below")
    rises = down.is_null() | (up <= down)
    short = (pl.col("pass_mark") - pl.col("score")).abs()
    rows = rows.with_columns(
        next_points=pl.when(rises).then("worth_above").otherwise("worth_below"),
        next_score=pl.when(rises).then("above").otherwise("below").round(6),
        to_next=pl.min_horizontal(up, down).round(6),
        to_pass=pl.when(~pl.col("passed")).then(short.round(6)),
    )
    gave_up = (pl.col("status") == "unfinished") & (rubric.standard.rules.unfinished == "zero")
    verdict = pl.when(gave_up).then(False).otherwise("_passed")
    verdict = pl.when(pl.col("ladder").is_not_null()).then(verdict)
    rows = rows.with_columns(
        points=pl.coalesce(verdict * pl.col("pass_points"), "points"),
        bonus=pl.coalesce(verdict * 0.0, "bonus"),
        passed=pl.coalesce(verdict, "passed"),
    )
    subjects = rubric.records.subjects
    return rows.with_columns(_in_words(rows, name, subjects) for name in ("to_next", "to_pass"))


def _steps(rubric: Rubric) -> pl.DataFrame:
    """Each step, and the nearest mark on either side of it that earns more."""
    ladders, n_steps = rubric.ladders, len(rubric.ladders.points)
    worth = ladders.points + ladders.bonus
    above, below, worth_above, worth_below = np.full((4, n_steps), np.nan)
    cells: list[str | None] = []
    stops = [*ladders.first_step[1:], n_steps]
    for table, start, stop in zip(rubric.tables, ladders.first_step, stops, strict=True):
        own, lines = worth[start:stop], ladders.line[start:stop]
        cells += [(table.lines[line].cell if line >= 0 else table.cell) or None for line in lines]
        low, high = np.array([(line.low, line.high) for line in table.lines])[lines].T
        better = own > own[:, None]
        step, other = np.nonzero(np.triu(better))
        step, nearest = np.unique(step, return_index=True)
        above[start + step], worth_above[start + step] = low[other[nearest]], own[other[nearest]]
        step, other = (index[::-1] for index in np.nonzero(np.tril(better)))
        step, nearest = np.unique(step, return_index=True)
        below[start + step], worth_below[start + step] = high[other[nearest]], own[other[nearest]]
    steps = {
        "points": ladders.points,
        "bonus": ladders.bonus,
        "passed": ladders.passes,
        "standard_cell": pl.Series(cells, dtype=pl.String),
        "above": above,
        "below": below,
        "worth_above": worth_above,
        "worth_below": worth_below,
    }
    return pl.DataFrame(steps, nan_to_null=True)


def _in_words(rows: pl.DataFrame, column: str, subjects: pl.DataFrame) -> pl.Series:
    # Rounded up, so that making up the distance shown is always enough.
    sizes = rows.select("subject", size=(pl.col(column) * 100 - 1e-6).ceil() / 100)
    distinct = sizes.drop_nulls().unique()
    about = {subject["subject"]: subject for subject in subjects.iter_rows(named=True)}
    words = [show_distance(size, about.get(name, {})) for name, size in distinct.iter_rows()]
    distinct = distinct.with_columns(words=pl.Series(words, dtype=pl.String))
    shown = sizes.join(distinct, on=["subject", "size"], how="left", maintain_order="left")
    return shown["words"].alias(f"{column}_text")
