"""Where the marks of the small charts go. `templates/charts.html` draws them."""

from typing import NamedTuple

import polars as pl

from drillwise.reports.wording import Forecast

HEIGHT, MARGIN = 40, 4
LAST_RESULT, WIDEST_STEP = 108, 30


class Reach(NamedTuple):
    """A range and a dot, in hundredths of the width. Better is to the right."""

    start: int
    dot: int
    end: int


def line_of(row: Forecast) -> float:
    return row["similar"] if row["pass_mark"] is None else row["pass_mark"]


def trends(forecasts: pl.DataFrame) -> list[pl.Series]:
    """Each row's `past` results and forecast, in whole units of a 150 by 40 box. Better is up.

    They are the results' `points`, and the heights y_low, y_predicted, y_high and y_line.
    """
    past, marks = pl.col("past"), ("low", "predicted", "high", "line")
    rows = forecasts.with_columns(line=pl.coalesce("pass_mark", "similar")).select(
        *marks,
        "past",
        "higher_is_better",
        row=pl.int_range(pl.len()),
        least=pl.min_horizontal(*marks, past.list.min()),
        most=pl.max_horizontal(*marks, past.list.max()),
        n=past.list.len().cast(pl.Int64).fill_null(0),
    )

    def height(name: str) -> pl.Expr:
        share = ((pl.col(name) - pl.col("least")) / (pl.col("most") - pl.col("least"))).fill_nan(
            0.5
        )
        down = pl.when("higher_is_better").then(1 - share).otherwise(share)
        return (MARGIN + (HEIGHT - 2 * MARGIN) * down).round().cast(pl.Int32)

    step = ((LAST_RESULT - MARGIN) // (pl.col("n") - 1).clip(1)).clip(upper_bound=WIDEST_STEP)
    results = rows.filter(pl.col("n") > 0).with_columns(
        later=pl.int_ranges(pl.col("n") - 1, -1, -1)
    )
    points = results.explode("past", "later").select(
        "row", points=pl.format("{},{}", LAST_RESULT - step * pl.col("later"), height("past"))
    )
    joined = points.group_by("row").agg("points").with_columns(pl.col("points").list.join(" "))
    placed = rows.join(joined, on="row", how="left", maintain_order="left")
    return placed.select("points", **{f"y_{name}": height(name) for name in marks}).get_columns()


def reach(row: Forecast) -> Reach:
    """A forecast, whose line is in the middle, so that a column of these can be read down."""
    line, sign = line_of(row), 1 if row["higher_is_better"] else -1
    leads = sorted(sign * (row[name] - line) for name in ("low", "predicted", "high"))
    widest = max(-leads[0], leads[-1]) or 1
    start, predicted, end = (round(50 + 46 * lead / widest) for lead in leads)
    return Reach(start, predicted, end)


def fall(row: Forecast, higher_is_better: bool) -> Reach:
    """A result beside the range that was expected for it."""
    low, high, score = _placed([row["low"], row["high"], row["score"]], 4, 96, higher_is_better)
    return Reach(min(low, high), score, max(low, high))


def _placed(values: list[float], worst: int, best: int, higher_is_better: bool) -> list[int]:
    least, most = min(values), max(values)
    if least == most:
        return [(worst + best) // 2] * len(values)
    start, end = (worst, best) if higher_is_better else (best, worst)
    scale = (end - start) / (most - least)
    return [round(start + (value - least) * scale) for value in values]
