"""The total, grade and verdict of each test, from its results' points."""

import numpy as np
import polars as pl

from drillwise.language import _
from drillwise.records import Records
from drillwise.records.roster import profiles_on_day
from drillwise.standards.ladders import Flags, Floats, round_half_up
from drillwise.standards.rubric import Rubric
from drillwise.standards.standard import Standard


def ledger_of(rubric: Rubric, tests: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each event that a test has or should have. It is `open` while a result is owed."""
    rules = rubric.standard.rules
    taken = rows.filter("counts").select(
        *("test", "slot", "event", "subject", "date", "status", "score", "points", "bonus"),
        *("passed", "weight", "pass_points", "must_pass", "compulsory", "_set_aside"),
    )
    due = rubric.due(tests if rules.required == "all" else _held(rubric.records, tests, taken))
    missing = due.join(taken, on=["test", "slot"], how="anti").drop("case")
    missing = missing.with_columns(
        status=pl.when(pl.col("lacks").is_null()).then(pl.lit("missing")),
        subject=pl.col("slot").replace(rubric.subject_of_slot),
    )
    # A result that may belong in the total, but has no table, leaves the test open too.
    unsure = pl.col("lacks").is_not_null() | (pl.col("foreign") & pl.col("score").is_not_null())
    unplaced = rows.filter(unsure).join(missing, on="test", how="anti").select("test", "lacks")
    ledger = pl.concat([taken, missing, unplaced], how="diagonal")
    ledger = _with_profiles(rubric, tests, ledger)
    exempt = (pl.col("status") == "exempt").fill_null(False)
    skips = exempt & ~pl.col("compulsory").fill_null(False) & (rules.exempt != "incomplete")
    return ledger.with_columns(
        pl.col("weight", "pass_points").fill_null(0),
        exempt=exempt,
        skips=skips,
        open=pl.col("points").is_null() & ~skips,
    )


def _held(records: Records, tests: pl.DataFrame, taken: pl.DataFrame) -> pl.DataFrame:
    """Each test with each event that at least half of its round, of the same sex, sat."""
    peers = ["_round_order", "sex"]
    tests = tests.join(records.trainees.select("trainee", "sex"), on="trainee", how="left")
    tests = tests.with_columns(pl.col("sex").fill_null("")).with_columns(n=pl.len().over(peers))
    sat = taken.select("test", "slot").join(tests.select("test", "n", *peers), on="test")
    sat = sat.group_by(*peers, "slot", "n").len()
    held = sat.filter(pl.col("len") * 2 >= pl.col("n"), pl.col("len") < pl.col("n"))
    return tests.join(held.select(*peers, "slot"), on=peers)


def _with_profiles(rubric: Rubric, tests: pl.DataFrame, ledger: pl.DataFrame) -> pl.DataFrame:
    """An event that a profile rules out is exempt, and is still owed if another must replace it."""
    bars_the_test = rubric.standard.rules.temporary_profile == "incomplete"
    slot = pl.col("subject").replace(rubric.slot_of_subject)
    instead = pl.col("instead").replace(rubric.slot_of_subject)
    profiles = profiles_on_day(rubric.records, tests.select("test", "trainee", "date"))
    is_owed = (instead == slot).fill_null(False) | (pl.col("until").is_not_null() & bars_the_test)
    profiles = profiles.group_by("test", slot=slot).agg(is_owed=is_owed.any())
    ledger = ledger.join(profiles, on=["test", "slot"], how="left", maintain_order="left")
    is_ruled_out = pl.col("is_owed").is_not_null() & pl.col("status").is_in(["missing", "absent"])
    return ledger.with_columns(
        status=pl.when(is_ruled_out).then(pl.lit("exempt")).otherwise("status"),
        compulsory=pl.col("compulsory") | pl.col("is_owed").fill_null(False),
    ).drop("is_owed")


def totals_of(rubric: Rubric, tests: pl.DataFrame, ledger: pl.DataFrame) -> pl.DataFrame:
    """An incomplete test has no total. It has failed once nothing that is owed could save it."""
    standard, test = rubric.standard, ledger["test"].to_numpy()
    decimals, cap = standard.rules.decimals, standard.rules.make_up_cap

    def by_test(values: pl.Expr) -> Floats:
        column = ledger.with_columns(value=values.cast(pl.Float64).fill_null(0))["value"]
        return np.bincount(test, column.to_numpy(), tests.height).astype(float)

    scale, granted = rubric.tally(tests, ledger)
    bonus = by_test(pl.col("bonus"))
    exact = scale * (granted + by_test(pl.col("weight") * pl.col("points"))) + bonus
    if cap is not None:
        exact = np.where(tests["attempt"] > 1, np.minimum(exact, cap), exact)
    total = round_half_up(exact, decimals)
    applies, pass_total, lacks = rubric.grade_lines(tests)
    n_scored = by_test(pl.col("points").is_not_null())
    complete = (n_scored > 0) & (by_test(pl.col("open")) == 0) & ~np.isnan(pass_total)
    fails_an_event = by_test(pl.col("must_pass") & ~pl.col("passed")) > 0
    passed = complete & (exact >= pass_total) & ~fails_an_event

    points, extra = (pl.col("open") * _most(standard, name) for name in ("points", "bonus"))
    at_best = exact + scale * by_test(pl.col("weight") * points) + by_test(extra)
    is_known = (n_scored > 0) & (by_test(pl.col("status").is_null()) == 0)
    decided = complete | fails_an_event | (is_known & (at_best < pass_total))

    verdicts = pl.DataFrame(
        {"total": total, "passed": passed, **_grades(standard, total, passed, applies)},
        nan_to_null=True,
    )
    line = pl.Series(round_half_up(pass_total + 0.5 * 10.0**-decimals, decimals))
    return tests.hstack(verdicts).with_columns(
        pl.when(pl.Series(complete)).then(pl.col("total", "next_grade", "to_next_grade")),
        pl.when(pl.Series(decided)).then(pl.col("passed", "grade")),
        lacks,
        complete=complete,
        bonus=bonus,
        no_line=np.isnan(pass_total),
        pass_total=pl.when(line.is_finite()).then(line),
        total_so_far=total,
        n_scored=n_scored.astype(np.int32),
        n_due=np.bincount(test, minlength=tests.height).astype(np.int32),
    )


def _most(standard: Standard, earned: str) -> pl.Expr:
    """The most points, or bonus, that any result earns in a ledger row's slot."""
    most: dict[str, float] = {}
    for table in standard.tables:
        own = (getattr(line, earned) for line in table.lines)
        most[table.event.slot] = float(max(most.get(table.event.slot, 0), *own))
    return pl.col("slot").replace_strict(most, default=0.0)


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
