"""What a year brings besides tests: leavers, an intake, a transfer, profiles and retests."""

import datetime

import numpy as np
import polars as pl

from drillwise.language import _
from drillwise.records.directions import SIGN
from drillwise.simulation.syllabus import Syllabus

Tables = dict[str, pl.DataFrame]

STAY_FOR_EACH_LEAVER = 40
INTAKE_DAY = datetime.date(2026, 9, 1)
"""Also the day of the roster, and of leaving."""
TRANSFER_DAY = datetime.date(2026, 11, 2)
RETEST_AFTER = datetime.timedelta(days=14)
POINTS = (100, 95, 90, 85, 80, 75, 70, 65, 60, 50, 40, 20)


def with_leavers(n_trainees: int) -> int:
    """How many to simulate so that this many are left."""
    return n_trainees + max(n_trainees // STAY_FOR_EACH_LEAVER, 1)


def lived_through(tables: Tables, n_staying: int) -> Tables:
    """An academy's tables with `transfers`, `profiles` and `retests`, and a roster that says who
    joined and who left."""
    people = tables["trainees"]
    order = np.random.default_rng(people.height).permutation(people.height)
    leavers, others = np.split(order, [people.height - n_staying])
    some = max(n_staying // 200, 1)
    moved, lasting, healing = (people[np.sort(others[n * some : (n + 1) * some])] for n in range(3))
    trainee = pl.col("trainee")
    has_left = trainee.is_in(people["trainee"].gather(leavers).implode())
    is_new = (pl.col("enrolment_year") == INTAKE_DAY.year) & (pl.int_range(pl.len()) % 6 == 0)
    gone = pl.when(pl.col("enrolment_year") == pl.col("enrolment_year").min())
    people = people.with_columns(
        status=pl.when(~has_left)
        .then(pl.lit("active"))
        .otherwise(gone.then(pl.lit("graduated")).otherwise(pl.lit("left"))),
        joined=pl.when(is_new & ~has_left).then(INTAKE_DAY),
        left=pl.when(has_left).then(INTAKE_DAY),
    )
    subjects, last_day = tables["subjects"]["subject"], tables["results"]["date"].max()
    profiles = pl.concat(
        [
            lasting.select("trainee", subject=pl.lit(subjects[1]), start=INTAKE_DAY, until=None),
            healing.select(
                "trainee",
                subject=pl.lit(subjects[0]),
                start=TRANSFER_DAY,
                until=pl.lit(last_day).dt.offset_by("6w"),
            ),
        ],
        how="vertical_relaxed",
    )
    units = people["unit"].unique(maintain_order=True)
    transfers = moved.select(
        "trainee", "name", pl.col("unit").replace(units, units.shift(fill_value=units[-1]))
    )
    made = tables | {"trainees": people, "profiles": profiles, "transfers": transfers}
    for name in ("results", "training"):
        made[name] = _while_here(tables[name], people, profiles, keep_marked=name == "results")
    return made | {"retests": _retests(made["results"], tables["subjects"])}


def _while_here(
    rows: pl.DataFrame, people: pl.DataFrame, profiles: pl.DataFrame, keep_marked: bool
) -> pl.DataFrame:
    """Rows under a profile are dropped, or with `keep_marked` kept as exempt."""
    dated = rows.join(people["trainee", "joined", "left"], on="trainee", maintain_order="left")
    dated = dated.join(profiles, on=["trainee", "subject"], how="left", maintain_order="left")
    date = pl.col("date")
    here = dated.filter(
        (date >= pl.col("joined")).fill_null(True), (date < pl.col("left")).fill_null(True)
    )
    is_ruled_out = (date >= pl.col("start")).fill_null(False)
    if not keep_marked:
        return here.filter(~is_ruled_out).select(rows.columns)
    return here.with_columns(
        score=pl.when(~is_ruled_out).then("score"),
        status=pl.when(is_ruled_out).then(pl.lit("exempt")).otherwise("status"),
    ).select(rows.columns)


def _retests(results: pl.DataFrame, subjects: pl.DataFrame) -> pl.DataFrame:
    """Half of the events failed in the last round but one are taken again, as far above the line
    as they were below it. Those of the last round are still due."""
    earlier = results.filter(pl.col("round") == pl.col("round").unique().sort().get(-2))
    lead = (pl.col("score") - pl.col("pass_mark")) * SIGN
    failed = earlier.join(subjects, on="subject", maintain_order="left").filter(lead < 0)
    score = (2 * pl.col("pass_mark") - pl.col("score")).round(1).clip(0, "maximum")
    return failed.gather_every(2).select(
        "trainee", "subject", pl.col("date") + RETEST_AFTER, score=score
    )


def standard_rows(syllabus: Syllabus) -> list[list[object]]:
    """A standard in which each pass mark earns 60 points, and the best few earn 100."""
    passing = syllabus.pass_levels()
    levels = passing + (np.array(POINTS)[:, None] - 60) / 40 * (1.6 - passing)
    marks = syllabus.scores(levels)
    subjects = syllabus.tidy()
    marks[POINTS.index(60)] = subjects["pass_mark"]
    rows: list[list[object]] = [
        ["rule", "value"],
        ["total", "mean"],
        ["exempt", "rescale"],
        ["required", "held"],
        [],
        ["grade", "total", "passes"],
        [_("Excellent"), 90, "yes"],
        [_("Good"), 80, "yes"],
        [_("Pass"), 60, "yes"],
        [_("Fail"), 0, "no"],
        [],
        ["subject", "unit", "better", "must pass", *POINTS],
    ]
    for about, own in zip(subjects["subject", "unit", "better"].iter_rows(), marks.T, strict=True):
        rows.append([*about, "yes", *own.tolist()])
    return rows
