"""The briefing as flat tables, which the CSV files and the workbook share."""

from pathlib import Path

import polars as pl

from drillwise.forecasting.forecasts import REASONS
from drillwise.reports.briefing import Briefing
from drillwise.reports.csv_files import write_csv
from drillwise.reports.read_back import translated_problems
from drillwise.reports.wording import Scores

FOLDER = "tables"
_WHO = ("trainee", "name", "unit")
_FORECAST = ("predicted", "low", "high", "pass_mark")


def tables_of(briefing: Briefing) -> dict[str, pl.DataFrame]:
    """By file name. Headers are the same in every language, and times are in seconds."""
    people = briefing.register.select(_WHO)

    def named(table: pl.DataFrame) -> pl.DataFrame:
        joined = table.join(people, on="trainee", how="left", maintain_order="left")
        return joined.select(*_WHO, pl.exclude(_WHO))

    forecasts = named(briefing.forecasts)
    tables = {
        "register": _with_basis(briefing, briefing.register).select(
            *(*_WHO, "rank", "listed", "subject", "p_pass", "p_pass_after", "total"),
            *("total_after", "gain_is", "hours", "last_total", "last_grade", "last_passed"),
        ),
        "risk": _risk(briefing),
        "plans": forecasts.filter(pl.col("hours") > 0).select(
            *("trainee", "subject", "hours", "date", "name", "unit", "group"),
            *("p_pass", "p_pass_after", "gain_is"),
        ),
        "groups": briefing.groups,
        "units": _with_basis(briefing, briefing.units.drop("page")),
        "unit_subjects": briefing.unit_subjects.select(
            *("unit", "subject", "round", "n_trainees", "n_tested", "mean", "n_judged", "n_passed"),
            *("pass_rate", "previous_round", "previous_n_tested", "change", "pass_rate_change"),
        ),
        "declines": named(briefing.declines),
        "examiners": briefing.examiners,
        "track_record": briefing.track,
        "forecasts": forecasts.select(
            *(*_WHO, "subject", "date", *_FORECAST, "p_pass", "last", "similar", "no_history"),
            *REASONS,
        ),
        "effects": briefing.subjects.drop_nulls("gain").select(
            "subject", "gain", "gain_is", "estimate", "low", "high"
        ),
        "unserved": named(briefing.unserved),
        "problems": translated_problems(briefing.problems),
    }
    return {name: table.with_columns(pl.col(pl.Float64).round(4)) for name, table in tables.items()}


def write_tables(tables: dict[str, pl.DataFrame], folder: Path) -> None:
    for name, table in tables.items():
        if table.width:
            write_csv(table, folder / ("" if name == "plans" else FOLDER) / f"{name}.csv")


def _with_basis(briefing: Briefing, table: pl.DataFrame) -> pl.DataFrame:
    basis = briefing.gain_is if briefing.has_standard else None
    return table.with_columns(gain_is=pl.lit(basis, pl.String))


def _risk(briefing: Briefing) -> pl.DataFrame:
    scores, listed = Scores(briefing.subjects), briefing.risk_list
    rows = listed.to_dicts()
    return listed.select(
        *("rank", *_WHO, "p_pass", "subject", "subject_p_pass", *_FORECAST, "similar", "last"),
        distance=pl.Series(map(scores.distance, rows), dtype=pl.String),
        reason=pl.Series(map(scores.reason, rows), dtype=pl.String),
    )
