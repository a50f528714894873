"""What grading leaves to do: people to follow up, and input to correct."""

import polars as pl

from drillwise.language import later
from drillwise.records.problems import Fault, describe_result, gathered
from drillwise.records.roster import expected_at
from drillwise.records.tables import MEASURED, SOURCE
from drillwise.standards.rubric import Rubric

OUTSTANDING = ("trainee", "round", "date", "subject", "reason")

UNKNOWN_SUBJECT = Fault(
    later("The standard does not score this subject."),
    later("If it should, add the name to the standard's “also called” column."),
)
LACKS_ATTRIBUTE = Fault(
    later("The standard needs something about this trainee or test that is blank."),
    later("The test is incomplete until it is filled in."),
)
NO_TABLE = Fault(
    later("The standard has no table in this subject for this trainee."),
    later("The result earns no points. Check the trainee's details and the test's date."),
)
NO_PASS_LINE = Fault(
    later("The standard has no passing grade for this trainee."),
    later("The test is incomplete. Check the trainee's details and the standard's grades."),
)
UNKNOWN_IN_PROFILE = Fault(
    later("A profile names an event that is neither in the results nor in the standard."),
    later("It rules nothing out. Write the event as the results do."),
)
OTHER_POINTS = Fault(
    later("The sheet records other points than the standard gives."),
    later("The standard's points count. points.csv shows both."),
)
DOUBTFUL = Fault(
    later("A result that looks impossible was graded as written."),
    later("Check it before you publish the grade."),
)


def outstanding(
    rubric: Rubric, totals: pl.DataFrame, ledger: pl.DataFrame, gone: pl.DataFrame
) -> pl.DataFrame:
    """A reason is a result's status, `missing`, `retest` or `unscored`. A row without a subject
    is about the whole test. Those who have `gone` are past following up."""
    tests = totals.select(
        "test", "trainee", "round", "date", "_round_order", "retest_due", verdict="passed"
    )
    events = ledger.filter(~pl.col("passed").fill_null(False)).drop("date").join(tests, on="test")
    reason = (
        pl.when(pl.col("points").is_null())
        .then(pl.col("status"))
        .when("retest_due")
        .then(pl.lit("retest"))
    )
    events = events.with_columns(reason=reason).drop_nulls("reason")
    unscored = tests.filter(pl.col("verdict").is_null()).join(events, on="test", how="anti")
    retaken = events.filter(reason="retest")
    whole = tests.filter("retest_due").join(retaken, on="test", how="anti")
    listed = [
        events,
        unscored.with_columns(reason=pl.lit("unscored")),
        whole.with_columns(reason=pl.lit("retest")),
        _not_seen(rubric, tests, gone).with_columns(reason=pl.lit("missing")),
    ]
    here = pl.concat(listed, how="diagonal").join(gone, on="trainee", how="anti")
    return here.sort("_round_order", "trainee", "subject").select(OUTSTANDING)


def _not_seen(rubric: Rubric, tests: pl.DataFrame, gone: pl.DataFrame) -> pl.DataFrame:
    """Those here at the time who missed a round that half of them sat, or were never tested."""
    rounds = tests.group_by("_round_order", "round").agg(pl.col("date").min(), n=pl.len())
    here = expected_at(rubric.records, rounds, gone).join(rounds, on="_round_order")
    order = pl.col("_round_order")
    is_general = pl.col("n") * 2 >= pl.len().over(order)
    never = ~pl.col("trainee").is_in(tests["trainee"].implode()) & (order == order.max())
    return here.filter(is_general | never).join(tests, on=["_round_order", "trainee"], how="anti")


def problems(
    rubric: Rubric, totals: pl.DataFrame, ledger: pl.DataFrame, rows: pl.DataFrame
) -> pl.DataFrame:
    first_rows = rows.select("test", "trainee", *SOURCE).unique("test", keep="first")
    no_bmi = ledger.filter(pl.col("status") == "missing", pl.col("slot") == _bmi_slot(rubric))
    lacking = [table.select("test", "lacks").drop_nulls() for table in (rows, ledger, totals)]
    lacking.append(no_bmi.select("test", lacks=pl.lit("height_cm, weight_kg")))
    blank = pl.concat(lacking).unique().join(first_rows, on="test").sort("test", "lacks")
    unplaced = pl.col("ladder").is_null() & pl.col("lacks").is_null()
    lineless = totals.filter("no_line", pl.col("lacks").is_null()).select("test")
    profiles = rubric.records.profiles
    known = [*rubric.slot_of_subject, *rubric.records.subjects["subject"]]
    found = [
        UNKNOWN_IN_PROFILE.in_rows(
            profiles.filter(~pl.col("subject").is_in(known)),
            pl.format("{}: {}", "trainee", "subject"),
        ),
        LACKS_ATTRIBUTE.in_rows(blank, pl.format("{}: {}", "trainee", "lacks")),
        NO_TABLE.in_rows(rows.filter(unplaced, pl.col("status") == MEASURED), describe_result()),
        NO_PASS_LINE.in_rows(lineless.join(first_rows, on="test").sort("test"), pl.col("trainee")),
        DOUBTFUL.in_rows(rows.filter("_set_aside", "counts"), describe_result()),
    ]
    if rubric.standard.path:
        results = rubric.records.results.select("subject", *SOURCE)
        others = results.filter(~pl.col("subject").is_in(list(rubric.ladders_of)))
        others = others.unique("subject", keep="first", maintain_order=True)
        recorded, points = pl.col("_recorded_points"), pl.col("points")
        # Sheets hold points with or without the bonus, and some hold them already weighted.
        readings = (points, points + pl.col("bonus"), points * pl.col("weight"))
        differ = rows.filter(*((recorded - reading).abs() > 1e-6 for reading in readings))
        both = (column.cast(pl.String).str.strip_suffix(".0") for column in (recorded, points))
        found += [
            UNKNOWN_SUBJECT.in_rows(others, pl.col("subject")),
            OTHER_POINTS.in_rows(differ, pl.format("{} ({} ≠ {})", describe_result(), *both)),
        ]
    return gathered(found)


def _bmi_slot(rubric: Rubric) -> pl.Expr:
    return pl.lit(rubric.bmi and rubric.bmi.slot, pl.String)
