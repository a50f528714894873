"""Which results make up one test, and which of a trainee's attempts at it counts."""

import polars as pl

from drillwise.records import Records
from drillwise.records.roster.calendar import academic_year, dated_rounds, is_real
from drillwise.standards.standard import Rules, Standard

SITTING = ["_round_order", "trainee"]
LONGEST_PAUSE = {"whole test": 3, "event": 21}
"""The days that may pass between the events of one whole test, or of one make-up."""


def in_periods(records: Records, rows: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Where the total is for the academic year, its rounds become one, named as the first."""
    if rules.period == "round":
        return rows
    day, order = pl.col("day"), pl.col("_round_order")
    year = pl.when(is_real(day)).then(academic_year(day)).otherwise(-1 - order)
    rounds = dated_rounds(records).filter(order.is_in(rows["_round_order"].unique().implode()))
    firsts = rounds.select(
        order, pl.col("round", "_round_order").first().over(year).name.suffix("1")
    )
    rows = rows.join(firsts, on="_round_order", maintain_order="left")
    return rows.with_columns(round="round1", _round_order="_round_order1")


def with_attempts(rows: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Number the `attempt` that each placed row belongs to, so that each can be judged as a test.

    A make-up of single events is judged with the earlier results, whose rows are repeated for it.
    """
    rows = rows.with_columns(attempt=pl.lit(1, pl.Int32))
    if rules.retest_of == "event" and rules.make_ups is None and rules.make_up_cap is None:
        return rows
    day = pl.col("date").dt.date().cast(pl.Int32)
    was_tried = pl.col("score").is_not_null() | pl.col("_passed").is_not_null()
    was_tried |= pl.col("status") == "unfinished"
    tries = rows.with_row_index("index").filter(was_tried, day.is_not_null())
    tries = tries.filter((day.max() > day.min()).over(SITTING)).sort(day, maintain_order=True)
    tries = tries.with_columns(nth=day.rank("dense").over(*SITTING, "slot"))
    if rules.retest_of == "event":
        tries = tries.filter(pl.col("nth") > 1)
    pauses = (day.diff() > LONGEST_PAUSE[rules.retest_of]).fill_null(False).cum_sum().over(SITTING)
    tries = tries.with_columns(
        attempt=pl.max_horizontal("nth", pauses + 1 + (rules.retest_of == "event"))
    )
    if rules.retest_of == "whole test":  # all of a day's results belong together
        tries = tries.with_columns(pl.col("attempt").max().over(*SITTING, day))
        tries = tries.with_columns(pl.col("attempt").cum_max().over(SITTING))
        return _marks_with_their_day(rows, tries)
    rows = rows.with_columns(rows["attempt"].scatter(tries["index"], tries["attempt"]))
    later = tries.select(*SITTING, later=pl.col("attempt").cast(pl.Int32)).unique()
    carried = rows.join(later, on=SITTING).filter(pl.col("attempt") < pl.col("later"))
    return pl.concat([rows, carried.with_columns(attempt="later").drop("later")]).sort("row")


def _marks_with_their_day(rows: pl.DataFrame, tries: pl.DataFrame) -> pl.DataFrame:
    """A mark such as "exempt" belongs to the attempt of its day."""
    day = pl.col("date").dt.date()
    days = tries.group_by(*SITTING, day).agg(of_day=pl.col("attempt").max().cast(pl.Int32))
    rows = rows.with_columns(day=day).join(
        days.rename({"date": "day"}), on=[*SITTING, "day"], how="left", maintain_order="left"
    )
    return rows.with_columns(attempt=pl.coalesce("of_day", "attempt")).drop("day", "of_day")


def with_counts(rows: pl.DataFrame, standard: Standard) -> pl.DataFrame:
    """Mark the result that counts in each event. One with points beats any without."""
    rows = rows.with_columns(counts=pl.col("slot").is_not_null())
    rivals = rows.with_row_index().filter("counts", pl.struct("test", "slot").is_duplicated())
    time = [pl.col("date").dt.epoch().fill_null(0), pl.col("row").cast(pl.Int64)]
    keys = {
        "latest": [time[0], ~pl.col("substitute"), time[1]],
        "first": [-time[0], ~pl.col("substitute"), -time[1]],
        "best": [pl.col("points") + pl.col("bonus"), -pl.col("to_next"), *time],
    }[standard.rules.retest]
    rivals = rivals.sort(pl.col("points").is_not_null(), pl.col("status") == "exempt", *keys)
    beaten = rivals.filter(~pl.struct("test", "slot").is_last_distinct())["index"]
    return rows.with_columns(rows["counts"].scatter(beaten, False))


def counting_attempts(totals: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """One of each trainee's tests in each round, with whether a retest is due."""
    attempt, failed = pl.col("attempt"), ~pl.col("passed").fill_null(True)
    totals = totals.with_columns(attempts=pl.lit(1, pl.Int32))
    if (totals["attempt"] > 1).any():
        # Part of a whole test is no attempt at it, and stands only where there is nothing else.
        is_attempt = pl.col("complete") | (attempt == 1) | (rules.retest_of == "event")
        totals = totals.sort(attempt).with_columns(attempts=is_attempt.cum_sum().over(SITTING))
        if rules.make_ups is not None:
            had_passed = pl.col("passed").fill_null(False).cum_max().shift().over(SITTING)
            totals = totals.filter(
                ~had_passed.fill_null(False), pl.col("attempts") <= rules.make_ups + 1
            )
        wanted = {"latest": attempt, "first": -attempt, "best": pl.col("total")}[rules.retest]
        keys = [attempt]
        if rules.retest_of == "whole test":
            is_best = pl.col("passed") & (rules.retest == "best")
            keys = [pl.col("complete"), is_best, pl.when("complete").then(wanted)]
            keys += [pl.col("n_scored"), -attempt]
        totals = totals.with_columns(pl.col("attempts").max().over(SITTING).cast(pl.Int32))
        totals = totals.sort(keys).unique(SITTING, keep="last").sort("test")
    may_retake = pl.lit(True) if rules.make_ups is None else pl.col("attempts") <= rules.make_ups
    return totals.with_columns(retest_due=failed & may_retake)
