"""The briefing as flat tables, which the CSV files and the workbook share."""

from pathlib import Path

import polars as pl

from drillwise.forecasting.forecasts import REASONS
from drillwise.language import _
from drillwise.records import roster
from drillwise.reports.briefing import Briefing
from drillwise.reports.csv_files import write_csv
from drillwise.reports.read_back import translated_problems
from drillwise.reports.wording import Scores

FOLDER = "tables"
_WHO = ("trainee", "name", "unit")
_FORECAST = ("predicted", "low", "high", "pass_mark")


def tables_of(briefing: Briefing) -> dict[str, pl.DataFrame]:
    """By file name. Headers are the same in every language, and times are in seconds."""
    tables = {
        "summary": _summary(briefing),
        "register": _with_basis(briefing, briefing.register).select(
            *(*_WHO, "rank", "listed", "subject", "p_pass", "p_pass_after", "total"),
            *("total_after", "gain_is", "hours", "last_total", "last_grade", "last_passed"),
            *("fell", "points_short", "cheapest", "held_back"),
        ),
        "units": _with_basis(briefing, briefing.units.drop("page")),
        "wider_units": briefing.wider_units if briefing.wider_units.height else pl.DataFrame(),
        "left_out": _left_out(briefing),
        "unit_subjects": briefing.unit_subjects.select(
            *("unit", "subject", "round", "n_trainees", "n_tested", "mean", "n_judged", "n_passed"),
            *("pass_rate", "previous_round", "previous_n_tested", "change", "pass_rate_change"),
        ),
        "declines": _named(briefing, briefing.declines),
        "examiners": briefing.examiners,
        "track_record": briefing.track,
        "forecasts": _named(briefing, briefing.forecasts).select(
            *(*_WHO, "subject", "date", *_FORECAST, "p_pass", "last", "similar", "no_history"),
            *REASONS,
        ),
        "problems": translated_problems(briefing.problems),
    }
    return tables_of_plan(briefing) | _rounded(tables)


def tables_of_plan(briefing: Briefing) -> dict[str, pl.DataFrame]:
    """Those of `tables_of` that `plan` writes too."""
    planned = _named(briefing, briefing.forecasts.filter(pl.col("hours") > 0))
    tables = {
        "plans": planned.select(
            *("trainee", "subject", "hours", "date", "name", "unit", "group"),
            *("p_pass", "p_pass_after", "gain_is", "predicted", "predicted_after"),
            *("usual_hours", "activity", "kind"),
            planned="hours",  # which stays when the hours are corrected to those trained
        ),
        "risk": _risk(briefing),
        "groups": briefing.groups,
        "effects": briefing.subjects.drop_nulls("gain").select(
            "subject", "gain", "gain_is", "estimate", "low", "high", "results"
        ),
        "unserved": _named(briefing, briefing.unserved),
    }
    return _rounded(tables)


def write_tables(tables: dict[str, pl.DataFrame], folder: Path) -> None:
    for name, table in tables.items():
        if table.width:
            write_csv(table, folder / ("" if name == "plans" else FOLDER) / f"{name}.csv")


def _with_basis(briefing: Briefing, table: pl.DataFrame) -> pl.DataFrame:
    basis = briefing.gain_is if briefing.has_standard else None
    return table.with_columns(gain_is=pl.lit(basis, pl.String))


def _summary(briefing: Briefing) -> pl.DataFrame:
    totals = briefing.totals
    n_trainees = totals["judged"] or briefing.register.height
    return pl.select(
        trainees=n_trainees,
        expected_failures=pl.lit(totals["expected_failures"], pl.Float64),
        low=pl.lit(briefing.low, pl.Int64),
        high=pl.lit(briefing.high, pl.Int64),
    )


def _left_out(briefing: Briefing) -> pl.DataFrame:
    if not briefing.left_out.width:
        return briefing.left_out
    words = {code: _(english) for code, english in roster.REASONS.items()}
    return briefing.left_out.with_columns(pl.col("reason").replace(words), code="reason")


def _named(briefing: Briefing, table: pl.DataFrame) -> pl.DataFrame:
    people = briefing.register.select(_WHO)
    joined = table.join(people, on="trainee", how="left", maintain_order="left")
    return joined.select(*_WHO, pl.exclude(_WHO))


def _rounded(tables: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    return {name: table.with_columns(pl.col(pl.Float64).round(4)) for name, table in tables.items()}


def _risk(briefing: Briefing) -> pl.DataFrame:
    scores, listed = Scores(briefing.subjects), briefing.risk_list
    rows = listed.to_dicts()
    return listed.select(
        *("rank", *_WHO, "p_pass", "subject", "subject_p_pass", *_FORECAST, "similar", "last"),
        pl.Series("distance", map(scores.distance, rows), dtype=pl.String),
        pl.Series("reason", map(scores.reason, rows), dtype=pl.String),
        *("total", "standing", "subject_standing", "date", "no_history", *REASONS),
        *("higher_is_better", "trainable", "must_pass", "margin", "fell"),
        *("points_short", "cheapest"),
    )
