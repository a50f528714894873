"""Errors of any forecasts, whatever made them."""

import polars as pl

METHODS = ("predicted", "last", "mean")
"""The model, "same as last time", and the subject's mean."""


def by_subject(rows: pl.DataFrame) -> pl.DataFrame:
    """subject, n, rmse, mae, last_rmse, last_mae, mean_rmse, mean_mae, coverage, with_last.

    `rows` have subject, score, sd, low, high, has_last and the METHODS. Errors are in the
    subject's unit. `coverage` is the share of scores from low to high, and `with_last` the
    share that had an earlier result to repeat.
    """
    return rows.group_by("subject").agg(**_summaries(pl.lit(1.0))).sort("subject")


def overall(rows: pl.DataFrame) -> pl.DataFrame:
    """One row like those of `by_subject`, with each error in its subject's standard deviations."""
    return rows.select(subject=pl.lit(None, pl.String), **_summaries(pl.col("sd")))


def _summaries(unit: pl.Expr) -> dict[str, pl.Expr]:
    summaries = {"n": pl.len()}
    for method in METHODS:
        error = (pl.col(method) - pl.col("score")) / unit
        prefix = "" if method == "predicted" else f"{method}_"
        summaries |= {f"{prefix}rmse": (error**2).mean().sqrt(), f"{prefix}mae": error.abs().mean()}
    covered = pl.col("score").is_between("low", "high")
    return summaries | {"coverage": covered.mean(), "with_last": pl.mean("has_last")}
