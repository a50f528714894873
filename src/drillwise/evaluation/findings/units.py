"""How each unit stands in each subject, and how that has changed."""

import polars as pl

from drillwise.records import Records
from drillwise.standards import Grades

_CELL = ["unit", "subject"]
_COMPARED = ("round", "n_tested", "mean", "n_judged", "n_passed", "pass_rate")


def units_by_subject(
    records: Records, grades: Grades | None = None, *, together: bool = False
) -> pl.DataFrame:
    """A row for each unit and subject, on the last round in which the unit took the subject.

    unit: null for trainees without one, and for everyone if `together`.
    subject, round
    n_trainees, n_tested: the unit's roll, and those of them with a result.
    mean: in the subject's unit. Of a trainee's attempts in a round, the one that the standard
        counts is taken, or else the latest.
    n_judged, n_passed, pass_rate: from `grades`; the rate is null where nobody is judged.
    previous_round, previous_n_tested, previous_mean, previous_n_judged, previous_n_passed,
        previous_pass_rate: the same for the time before; null if there was none.
    change, pass_rate_change: now less then, over whoever was tested each time.
    n_both, paired_change: those tested both times, and their mean change.
    """
    roll = records.trainees.select("trainee", unit=pl.lit(None, pl.String) if together else "unit")
    order = pl.col("_round_order")
    rows = _counted(records, grades).join(roll, on="trainee")
    rows = rows.with_columns(back=order.rank("dense", descending=True).over(_CELL))
    now, then = (rows.filter(back=back) for back in (1, 2))
    both = now.join(then, on=["trainee", "subject"], suffix="_then")
    gain = pl.col("score") - pl.col("score_then")
    paired = both.group_by(_CELL).agg(n_both=pl.len(), paired_change=gain.mean())
    sizes = roll.group_by("unit").agg(n_trainees=pl.len())
    previous = _summary(then).rename({name: f"previous_{name}" for name in _COMPARED})
    return (
        _summary(now)
        .join(sizes, on="unit", nulls_equal=True)
        .join(previous, on=_CELL, how="left", nulls_equal=True)
        .join(paired, on=_CELL, how="left", nulls_equal=True)
        .join(records.subjects.select("subject").with_row_index(), on="subject")
        .sort("unit", "index", nulls_last=True)
        .drop("index")
        .with_columns(
            pl.col("n_both").fill_null(0),
            change=pl.col("mean") - pl.col("previous_mean"),
            pass_rate_change=pl.col("pass_rate") - pl.col("previous_pass_rate"),
        )
    )


def _counted(records: Records, grades: Grades | None) -> pl.DataFrame:
    keys = ["trainee", "subject", "round"]
    rows = records.usable.select(*keys, "date", "score", "_round_order")
    rows = rows.sort("date", maintain_order=True).unique(keys, keep="last")
    if grades is None:
        return rows.with_columns(passed=pl.lit(None, pl.Boolean))
    verdicts = grades.points.filter("counts", pl.col("passed").is_not_null())
    rows = rows.join(verdicts.select(*keys, "passed", counted="score"), on=keys, how="left")
    return rows.with_columns(score=pl.coalesce("counted", "score"))


def _summary(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by(_CELL).agg(
        pl.first("round"),
        n_tested=pl.len(),
        mean=pl.mean("score"),
        n_judged=pl.count("passed"),
        n_passed=pl.sum("passed"),
        pass_rate=pl.mean("passed"),
    )
