"""Values that cannot be true. A poor result is not one of them: only absurd ones are."""

import datetime
from typing import Any

import numpy as np
import polars as pl

from drillwise.language import later
from drillwise.records.problems import Fault, describe_result
from drillwise.records.units import canonical

OUT_OF_BOUNDS = Fault(
    later("A result is outside its subject's minimum and maximum."),
    later("It is set aside from forecasts. Correct the cell, or the subject's bounds."),
)
ABSURD = Fault(
    later("A result is too far from all others to be true."),
    later("It is set aside from forecasts. Correct the cell, or give the subject wider bounds."),
)
TENFOLD = Fault(
    later("A result is about ten times, or a tenth of, the same trainee's others."),
    later("It is set aside from forecasts. Correct the cell."),
)
IMPLAUSIBLE = Fault(
    later("An age, year, height or weight is not plausible."),
    later("It is treated as blank. Correct the cell."),
)

PLAUSIBLE: dict[str, tuple[Any, Any]] = {
    "age": (2, 94),
    "birth_year": (1915, 2100),
    "birth_date": (datetime.date(1915, 1, 1), datetime.date(2100, 1, 1)),
    "enrolment_year": (1940, 2100),
    "study_year": (0, 20),
    "height_cm": (70, 250),
    "weight_kg": (10, 300),
}
FEWEST_TO_JUDGE = 5
SAMPLE_PER_SUBJECT = 2000


def implausible(name: str, values: pl.Series) -> pl.Series:
    if name not in PLAUSIBLE or values.dtype == pl.String:
        return pl.Series([False]).new_from_index(0, len(values))
    return ~values.is_between(*PLAUSIBLE[name]).fill_null(True)


def set_aside(
    results: pl.DataFrame, subjects: pl.DataFrame, subject_index: pl.Series
) -> tuple[pl.Series, list[pl.DataFrame]]:
    """Which results are impossible, and a problem for each.

    `subject_index` gives each result's row in `subjects`.
    """
    scores = results["score"]
    limits = _limits(scores, subjects, subject_index)
    low, high = (limits[side].gather(subject_index) for side in ("low", "high"))
    rows = ((scores < low) | (scores > high)).arg_true()
    score = pl.col("score")
    suspects = (
        results.select("trainee", "subject", "score", "status", "_file", "_sheet", "_cell")[rows]
        .hstack(limits[subject_index.gather(rows)])
        .with_columns(
            row=rows,
            outside=((score < pl.col("minimum")) | (score > pl.col("maximum"))).fill_null(False),
        )
    )
    # Someone who is this far out again and again, by about as much, is really so.
    own = score.abs().log()
    habitual = (
        (score.n_unique().over("trainee", "subject") > 1)
        & ((own.max() - own.min()).over("trainee", "subject") < 0.5)
        & (score / pl.col("median")).is_between(1 / 8, 8)
    ).fill_null(False)
    zero_is_true = (score == 0) & ~pl.col("timed")
    suspects = suspects.filter(pl.col("outside") | ~(habitual | zero_is_true))
    problems = [
        OUT_OF_BOUNDS.in_rows(suspects.filter("outside"), describe_result()),
        ABSURD.in_rows(suspects.filter(~pl.col("outside")), describe_result()),
    ]
    flags = pl.repeat(False, len(results), eager=True).scatter(suspects["row"], True)
    slips = _tenfold_slips(results.with_row_index("_row"), limits["median"].gather(subject_index))
    slips = slips.filter(~flags.gather(slips["_row"]))
    problems.append(TENFOLD.in_rows(slips, describe_result()))
    return flags.scatter(slips["_row"], True), problems


def _tenfold_slips(results: pl.DataFrame, medians: pl.Series) -> pl.DataFrame:
    """Results that would fit their trainee's own others with a digit fewer, or one more."""
    score, pair = pl.col("score"), pl.col("_pair")
    # Of two results that are tenfold apart, one is far from its subject's median.
    size = results["score"] / medians
    pairs = results["_pair"].filter((size > 3) | ((size < 1 / 3) & (size > 0)))
    rows = (
        results.filter(pair.is_in(pairs.implode()), score.is_not_null())
        if len(pairs)
        else results.clear()
    )
    rows = rows.filter(((pl.len() > 2) & (score.max() > 4 * score.min())).over(pair))
    if rows.is_empty():
        return rows
    # How much one trainee's results usually differ in the subject.
    stride = len(results) // 30_000 + 1
    steps = results.select("_pair", "_subject", "score").filter(pair.hash() % stride == 0)
    steps = steps.with_columns(step=score.diff().abs().over(pair))
    rows = rows.join(
        steps.group_by("_subject").agg(step=pl.col("step").quantile(0.75)), on="_subject"
    )
    usual, step = score.median().over(pair), pl.col("step")
    is_far = ((score - usual).abs() > 8 * step) & (score > 0) & (usual > 0)
    mended = pl.when(score > usual).then(score / 10).otherwise(score * 10)
    fits = (mended - usual).abs() <= pl.max_horizontal(2 * step, 0.1 * usual)
    rows = rows.filter(is_far & (is_far.sum().over(pair) == 1) & fits)
    # A fall in several subjects at once is real.
    return rows.filter(pl.len().over("trainee", "_round_order") == 1)


def _limits(scores: pl.Series, subjects: pl.DataFrame, subject_index: pl.Series) -> pl.DataFrame:
    """Each subject's lowest and highest believable result; a stated bound wins.

    Distances are ratios to the 5th and 95th percentiles of the results above zero, so that
    neither a pile at zero nor a long tail narrows them.
    """
    score = pl.col("score")
    positive = score.filter(score > 0)
    spread = (
        _sample(pl.DataFrame({"index": subject_index, "score": scores}), len(subjects))
        .group_by("index")
        .agg(
            n=positive.len(),
            floor=score.quantile(0.05, "higher"),
            bottom=positive.quantile(0.05, "higher"),
            median=positive.median(),
            top=positive.quantile(0.95, "lower"),
        )
    )
    n = pl.col("n")
    is_judged = (n >= FEWEST_TO_JUDGE) & pl.col("_scale").is_null()
    margin = pl.when(n < 20).then(2).otherwise(1)
    units = pl.Series("unit", map(canonical, subjects["unit"]), dtype=pl.String)
    return (
        subjects.select("better", "minimum", "maximum", "_scale", unit=units)
        .with_row_index("index")
        .join(spread, on="index", how="left", maintain_order="left")
        .select(
            "minimum",
            "maximum",
            "median",
            timed=_is_race().fill_null(False),
            low=pl.coalesce("minimum", pl.when(is_judged).then(_lowest(margin))),
            high=pl.coalesce("maximum", pl.when(is_judged).then(_highest(margin))),
        )
    )


def _is_race() -> pl.Expr:
    """A hold may last 0 s, so a time counts as a race unless it is known to be a hold."""
    return (pl.col("unit") == "s") & pl.col("better").ne_missing("higher")


def _highest(margin: pl.Expr) -> pl.Expr:
    top, median = pl.col("top"), pl.col("median")
    ratio = pl.when(pl.col("better") == "lower").then(5).otherwise(3)
    # Marks reach 100, and ratings 10, however low most of them are.
    is_mark = (pl.col("unit") == "points") | pl.col("unit").str.contains("mark|score")
    reach = pl.when(is_mark).then(100).when(pl.col("unit").is_in(["m", "s"])).then(0).otherwise(10)
    return pl.max_horizontal(top * pl.max_horizontal(ratio, (top / median) ** 2) * margin, reach)


def _lowest(margin: pl.Expr) -> pl.Expr:
    floor, bottom, median, unit = map(pl.col, ("floor", "bottom", "median", "unit"))
    skew, least = (median / bottom) ** 5, pl.min_horizontal(floor, 0)
    return (
        pl.when(_is_race() & (floor > 0))
        .then(bottom / pl.max_horizontal(2, skew) / margin)
        .when((floor > 100) & pl.col("better").ne_missing("higher"))  # it may be a race
        .then(bottom / pl.max_horizontal(4, skew) / margin)
        .when(unit.is_in(["cm", "m", "ml"]) & (floor > median / 2))
        .then(bottom / 20)  # metres typed among centimetres
        .when(unit.is_in(["s", "reps"]))
        .then(0)
        .otherwise(least - 3 * margin * (pl.col("top") - least))
    )


def _sample(table: pl.DataFrame, n_subjects: int) -> pl.DataFrame:
    """Enough of each subject's rows for its percentiles."""
    if len(table) <= 4 * SAMPLE_PER_SUBJECT * n_subjects:
        return table.drop_nulls()
    index = table["index"].to_numpy()
    share = (SAMPLE_PER_SUBJECT / np.bincount(index).clip(1)).astype(np.float32)
    chosen = np.random.default_rng(0).random(len(index), np.float32) < share[index]
    return table[chosen.nonzero()[0]].drop_nulls()
