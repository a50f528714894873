"""Past results to points, totals, grades and passes."""

from dataclasses import dataclass

import polars as pl

from drillwise.records import Records, roster
from drillwise.records.tables import DIAGNOSTIC, MEASURED, RESULTS
from drillwise.settings.roster import RosterSettings
from drillwise.standards import attempts
from drillwise.standards.attempts import SITTING
from drillwise.standards.findings import outstanding, problems
from drillwise.standards.fitting import groups_of
from drillwise.standards.graduation import graduation
from drillwise.standards.points import with_points
from drillwise.standards.rubric import Rubric
from drillwise.standards.standard import Standard
from drillwise.standards.verdicts import ledger_of, totals_of

POINTS = (
    *("trainee", "subject", "date", "score", "points", "bonus", "round", "status", "counts"),
    *("passed", "pass_mark", "to_pass", "to_pass_text"),
    *("next_points", "next_score", "to_next", "to_next_text"),
    *("standard_cell", "test_type"),
)
TOTALS = (
    *("trainee", "date", "total", "grade", "passed", "round", "last_date", "bonus"),
    *("pass_total", "next_grade", "to_next_grade", "total_so_far", "n_scored", "n_due"),
    *("attempts", "retest_due", "age", "study_year", "unit", "group"),
)
EVENTS = (
    *("trainee", "round", "slot", "event", "subject", "date", "status", "score", "points"),
    *("bonus", "passed", "open", "is_bmi", "is_doubtful"),
)
_SOURCE = {f"_{name}": name for name in ("recorded_points", "file", "sheet", "cell")}


@dataclass(frozen=True)
class Grades:
    points: pl.DataFrame
    """A row for each result in the standard's subjects, and for each BMI."""
    totals: pl.DataFrame
    """A row for each trainee and round of record tests, earliest round first."""
    outstanding: pl.DataFrame
    """Who is missing, exempt or due a retest: trainee, round, date, subject, reason."""
    problems: pl.DataFrame
    """Those met in grading; `records.problems` has those met in reading."""
    events: pl.DataFrame
    """What each of `totals` is made of: a row for each event, with the result that counts.

    An event and its substitutes share a `slot`, the main subject. One that is `open` is still owed.
    """
    diagnostics: pl.DataFrame
    """As `totals`, for diagnostic tests."""
    graduation: pl.DataFrame | None
    """None where the standard has no such rule."""
    gone: pl.DataFrame
    """Those who had gone by the last test, from `roster.left_out`."""

    def tables(self) -> dict[str, pl.DataFrame]:
        """Those that are written as CSV files, by name."""
        tables = {"points": self.points, "totals": self.totals, "outstanding": self.outstanding}
        if self.diagnostics.height:
            tables["diagnostics"] = self.diagnostics
        return tables if self.graduation is None else tables | {"graduation": self.graduation}


@dataclass(frozen=True)
class _Judged:
    rows: pl.DataFrame
    ledger: pl.DataFrame
    totals: pl.DataFrame


def grade(records: Records, standard: Standard, choices: RosterSettings | None = None) -> Grades:
    rubric = Rubric(records, standard)
    results = rubric.records.results
    # The user's own columns could bear any name.
    results = results.select(
        name for name in (*RESULTS, "_passed", "age", "study_year") if name in results
    )
    placed = rubric.place(results).with_row_index("row")
    is_diagnostic = pl.col("test_type").eq_missing(DIAGNOSTIC)
    record = _judge(
        rubric, attempts.in_periods(records, placed.filter(~is_diagnostic), standard.rules)
    )
    rows, totals = record.rows, record.totals.select(TOTALS)
    diagnostics = totals.clear()
    if (practice := placed.filter(is_diagnostic)).height:
        tried = _judge(rubric, practice)
        marked = tried.rows.with_columns(counts=False, test_type=pl.lit(DIAGNOSTIC))
        rows, diagnostics = pl.concat([rows, marked], how="diagonal"), tried.totals.select(TOTALS)
    last_day = records.results.select(pl.col("date").max().dt.date()).item()
    gone = roster.left_out(records, last_day, choices, standard.rules.years)
    sittings = record.totals.select("test", "trainee", "round")
    return Grades(
        rows.select(*POINTS, *_SOURCE).rename(_SOURCE),
        totals,
        outstanding(rubric, record.totals, record.ledger, gone),
        problems(rubric, record.totals, record.ledger, record.rows),
        _events(rubric, record.ledger).join(sittings, on="test").select(EVENTS),
        diagnostics,
        graduation(totals, standard.rules, gone),
        gone,
    )


def _judge(rubric: Rubric, placed: pl.DataFrame) -> _Judged:
    """Judge every attempt as a test, and keep the one that counts."""
    standard = rubric.standard
    tests, rows = _tests(attempts.with_attempts(placed, standard.rules))
    derived = rubric.bmi_rows(tests, rows).with_columns(status=pl.lit(MEASURED))
    rows = pl.concat([rows.select(_needed(rubric)), derived], how="diagonal")
    rows = with_points(rubric, rows.sort("test", maintain_order=True))
    rows = attempts.with_counts(rows, standard)
    ledger = ledger_of(rubric, tests, rows)
    totals = attempts.counting_attempts(totals_of(rubric, tests, ledger), standard.rules)
    if totals.height < tests.height:
        stands = pl.col("test").is_in(totals["test"].implode())
        ledger, row = ledger.filter(stands), pl.col("row")
        is_other = row.is_first_distinct() & ~row.is_in(row.filter(stands).implode())
        rows = rows.filter(stands | is_other).with_columns(pl.col("counts") & stands)
    on_the_day = roster.values_on_day(rubric.records, totals)
    group = groups_of(rubric.records, totals, standard.groups)
    totals = totals.with_columns(
        on_the_day["age"].floor(),
        on_the_day["study_year"],
        roster.listed_on_day(rubric.records, totals, ["unit"])["unit"],
        group=group.replace("", None),
    )
    return _Judged(rows, ledger, totals)


def _needed(rubric: Rubric) -> list[str]:
    of_result = ["trainee", "subject", "date", "score", "round", "status", "test_type", *_SOURCE]
    own = ["test", "row", "_set_aside", "_passed"]
    return [*own, *of_result, *rubric.about.columns, "lacks", "foreign"]


def _tests(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The tests, each dated by its first day, and the rows with their `test`."""
    keys = [*SITTING, "attempt"]
    years = [name for name in ("age", "study_year") if rows.schema.get(name) == pl.Float64]
    tests = rows.group_by(keys, maintain_order=True).agg(
        pl.col("round").first(),
        pl.col("date").min(),
        pl.col("height_cm", "weight_kg", *years).last(ignore_nulls=True),
        last_date=pl.col("date").max(),
    )
    tests = tests.sort("_round_order", maintain_order=True).with_row_index("test")
    return tests, rows.join(tests.select("test", *keys), on=keys, maintain_order="left")


def _events(rubric: Rubric, ledger: pl.DataFrame) -> pl.DataFrame:
    """With the points that an exempt event earns, where the others of its test were taken."""
    is_granted = pl.col("skips") & (rubric.standard.rules.exempt == "pass")
    is_granted &= pl.col("points").is_not_null().any().over("test")
    points = pl.when(is_granted).then("pass_points").otherwise("points")
    return ledger.drop_nulls("slot").with_columns(
        pl.col("slot").replace(rubric.subject_of_slot),
        points=points,
        is_doubtful=pl.col("_set_aside").fill_null(False),
        is_bmi=pl.col("slot").eq_missing(pl.lit(rubric.bmi and rubric.bmi.slot, pl.String)),
    )
