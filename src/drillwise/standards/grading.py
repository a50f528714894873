"""Past results to points, totals, grades and passes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from drillwise.language import _
from drillwise.records import Records
from drillwise.records.tables import MEASURED
from drillwise.standards.findings import outstanding, problems
from drillwise.standards.ladders import Flags, Floats, round_half_up
from drillwise.standards.points import with_points
from drillwise.standards.rubric import Rubric
from drillwise.standards.standard import Standard

POINTS = (
    *("trainee", "subject", "date", "score", "points", "bonus", "round", "status", "counts"),
    *("passed", "pass_mark", "to_pass", "to_pass_text"),
    *("next_points", "next_score", "to_next", "to_next_text"),
    "standard_cell",
)
TOTALS = (
    *("trainee", "date", "total", "grade", "passed", "round", "last_date", "bonus"),
    *("pass_total", "next_grade", "to_next_grade", "total_so_far", "n_scored", "n_due"),
)
_SOURCE = {f"_{name}": name for name in ("recorded_points", "file", "sheet", "cell")}


@dataclass(frozen=True)
class Grades:
    points: pl.DataFrame
    """A row for each result in the standard's subjects, and for each BMI."""
    totals: pl.DataFrame
    """A row for each trainee and round, earliest round first."""
    outstanding: pl.DataFrame
    """Who is missing, exempt or due a retest: trainee, round, date, subject, reason."""
    problems: pl.DataFrame
    """Those met in grading; `records.problems` has those met in reading."""


def grade(records: Records, standard: Standard) -> Grades:
    rubric = Rubric(records, standard)
    tests, rows = _tests(rubric.place(records.results))
    derived = rubric.bmi_rows(tests, rows).with_columns(status=pl.lit(MEASURED))
    rows = pl.concat([rows.select(_needed(rubric)), derived], how="diagonal")
    rows = _with_counts(with_points(rubric, rows.sort("test", maintain_order=True)), standard)
    ledger = _ledger(rubric, tests, rows)
    totals = _totals(rubric, tests, ledger)
    return Grades(
        rows.select(*POINTS, *_SOURCE).rename(_SOURCE),
        totals.select(TOTALS),
        outstanding(rubric, totals, ledger),
        problems(rubric, totals, ledger, rows),
    )


def _needed(rubric: Rubric) -> list[str]:
    of_result = ["trainee", "subject", "date", "score", "round", "status", "_set_aside", *_SOURCE]
    return ["test", *of_result, *rubric.about.columns, "lacks", "foreign"]


def _tests(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The tests, each dated by its first day, and the rows with their `test`."""
    sitting = ["_round_order", "trainee"]
    body = [name for name in ("age", "study_year") if rows.schema.get(name) == pl.Float64]
    tests = rows.group_by(sitting, maintain_order=True).agg(
        pl.col("round").first(),
        pl.col("date").min(),
        pl.col("height_cm", "weight_kg", *body).last(ignore_nulls=True),
        last_date=pl.col("date").max(),
    )
    tests = tests.sort("_round_order", maintain_order=True).with_row_index("test")
    return tests, rows.join(tests.select("test", *sitting), on=sitting, maintain_order="left")


def _with_counts(rows: pl.DataFrame, standard: Standard) -> pl.DataFrame:
    """Mark the attempt that counts in each event. One with points beats any without."""
    rows = rows.with_row_index("row").with_columns(counts=pl.col("slot").is_not_null())
    rivals = rows.filter("counts", pl.struct("test", "slot").is_duplicated())
    time = [pl.col("date").dt.epoch().fill_null(0), pl.col("row").cast(pl.Int64)]
    keys = {
        "latest": [time[0], ~pl.col("substitute"), time[1]],
        "first": [-time[0], ~pl.col("substitute"), -time[1]],
        "best": [pl.col("points") + pl.col("bonus"), -pl.col("to_next"), *time],
    }[standard.rules.retest]
    rivals = rivals.sort(pl.col("points").is_not_null(), pl.col("status") == "exempt", *keys)
    beaten = rivals.filter(~pl.struct("test", "slot").is_last_distinct())["row"]
    return rows.with_columns(rows["counts"].scatter(beaten, False))


def _ledger(rubric: Rubric, tests: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each event that a test has or should have."""
    rules = rubric.standard.rules
    taken = rows.filter("counts").select(
        *("test", "slot", "subject", "date", "status", "points", "bonus", "passed"),
        *("weight", "pass_points", "must_pass"),
    )
    due = rubric.due(tests if rules.required == "all" else _held(rubric.records, tests, taken))
    missing = due.join(taken, on=["test", "slot"], how="anti").drop("profile")
    missing = missing.with_columns(
        status=pl.when(pl.col("lacks").is_null()).then(pl.lit("missing")),
        subject=pl.col("slot").replace(rubric.subject_of_slot),
    )
    skips = (pl.col("status") == "exempt").fill_null(False) & (rules.exempt != "incomplete")
    # A result that may belong in the total, but has no table, leaves the test open too.
    unsure = pl.col("lacks").is_not_null() | (pl.col("foreign") & pl.col("score").is_not_null())
    unplaced = rows.filter(unsure).join(missing, on="test", how="anti").select("test", "lacks")
    ledger = pl.concat([taken, missing, unplaced], how="diagonal").with_columns(
        pl.col("weight", "pass_points").fill_null(0), skips=skips
    )
    return ledger.with_columns(open=pl.col("points").is_null() & ~pl.col("skips"))


def _held(records: Records, tests: pl.DataFrame, taken: pl.DataFrame) -> pl.DataFrame:
    """Each test with each event that at least half of its round, of the same sex, sat."""
    peers = ["_round_order", "sex"]
    tests = tests.join(records.trainees.select("trainee", "sex"), on="trainee", how="left")
    tests = tests.with_columns(pl.col("sex").fill_null("")).with_columns(n=pl.len().over(peers))
    sat = taken.select("test", "slot").join(tests.select("test", "n", *peers), on="test")
    sat = sat.group_by(*peers, "slot", "n").len()
    held = sat.filter(pl.col("len") * 2 >= pl.col("n"), pl.col("len") < pl.col("n"))
    return tests.join(held.select(*peers, "slot"), on=peers)


def _totals(rubric: Rubric, tests: pl.DataFrame, ledger: pl.DataFrame) -> pl.DataFrame:
    test, decimals = ledger["test"].to_numpy(), rubric.standard.rules.decimals

    def by_test(values: pl.Expr) -> Floats:
        column = ledger.with_columns(value=values.cast(pl.Float64).fill_null(0))["value"]
        return np.bincount(test, column.to_numpy(), tests.height).astype(float)

    scale, granted = rubric.tally(tests, ledger)
    bonus = by_test(pl.col("bonus"))
    exact = scale * (granted + by_test(pl.col("weight") * pl.col("points"))) + bonus
    total = round_half_up(exact, decimals)
    applies, pass_total, lacks = rubric.grade_lines(tests)
    n_scored = by_test(pl.col("points").is_not_null())
    complete = (n_scored > 0) & (by_test(pl.col("open")) == 0) & ~np.isnan(pass_total)
    passed = (exact >= pass_total) & (by_test(pl.col("must_pass") & ~pl.col("passed")) == 0)
    verdicts = pl.DataFrame(
        {"total": total, "passed": passed, **_grades(rubric.standard, total, passed, applies)},
        nan_to_null=True,
    )
    line = pl.Series(round_half_up(pass_total + 0.5 * 10.0**-decimals, decimals))
    return tests.hstack(verdicts.select(pl.when(pl.Series(complete)).then(pl.all()))).with_columns(
        lacks,
        bonus=bonus,
        no_line=np.isnan(pass_total),
        pass_total=pl.when(line.is_finite()).then(line),
        total_so_far=total,
        n_scored=n_scored.astype(np.int32),
        n_due=np.bincount(test, minlength=tests.height).astype(np.int32),
    )


def _grades(
    standard: Standard, total: Floats, passed: Flags, applies: Flags
) -> dict[str, pl.Series | Floats]:
    """The highest grade reached that agrees with the verdict, and the next passing one above."""
    grades = standard.grades
    words = pl.Series([*(it.word for it in grades), _("Fail"), _("Pass"), None])
    lines = np.array([it.total for it in grades], float)
    passes = np.array([it.passes for it in grades], bool)
    reached = applies & (lines <= total[:, None]) & (passes == passed[:, None])
    # The two columns added are the plain words, for a standard that has none of its own.
    plain = np.where(np.column_stack([~passed, passed]), -1, -np.inf)
    own = np.hstack([np.where(reached, lines, -np.inf), plain]).argmax(axis=1)
    ahead = np.where(applies & passes & (lines > total[:, None]), lines, np.inf)
    ahead = np.column_stack([ahead, np.full(len(total), np.inf)])
    gap = ahead.min(axis=1) - total
    return {
        "grade": words.gather(own),
        "next_grade": words.gather(np.where(np.isfinite(gap), ahead.argmin(axis=1), -1)),
        "to_next_grade": np.where(np.isfinite(gap), gap.round(6), np.nan),
    }
