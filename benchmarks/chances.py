"""Whether `p_pass` can be believed, on the tasks that forecast a next test.

    python benchmarks/chances.py DATA [--only decathlon powerlifting]

Each subject's pass mark is set where the worst fifth of its known results fail. The rule to beat
is "passes if they passed last time", which without a last time gives the subject's pass rate.
The calibration error is the mean gap between chance and outcome over ten bins of equal width,
each weighted by its forecasts.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl
from tasks import folder_tasks

import drillwise

SCORE, HIGHER = pl.col("score").cast(pl.Float64), pl.col("better") == "higher"
MARK = pl.col("pass_mark")
PASSED = pl.when(HIGHER).then(SCORE.ge(MARK)).otherwise(SCORE.le(MARK))


def with_pass_marks(task):
    fifths = task.known.group_by("subject").agg(low=SCORE.quantile(0.2), high=SCORE.quantile(0.8))
    subjects = task.subjects.join(fifths, on="subject", how="left", maintain_order="left")
    subjects = subjects.with_columns(pass_mark=pl.when(HIGHER).then("low").otherwise("high"))
    return replace(task, subjects=subjects.drop("low", "high"))


def outcomes(task):
    """passed, p_pass and the rule's chance, for each held-out result."""
    with tempfile.TemporaryDirectory() as scratch:
        task.write(Path(scratch))
        folder = Path(scratch, "known")
        model = drillwise.train(folder, task="next")
        chances = drillwise.predict(folder, model, Path(scratch, "queries.csv"))["p_pass"]
    known, held_out = (
        rows.join(task.subjects, on="subject", maintain_order="left").select(
            "trainee", "subject", "date", passed=PASSED.cast(pl.Float64)
        )
        for rows in (task.known, task.held_out)
    )
    last = known.sort("date").group_by("trainee", "subject").agg(last=pl.last("passed"))
    rates = known.group_by("subject").agg(rate=pl.mean("passed"))
    rows = held_out.with_columns(chances).join(last, on=["trainee", "subject"], how="left")
    return rows.join(rates, on="subject").with_columns(rule=pl.coalesce("last", "rate"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", metavar="SET")
    parser.add_argument("--ratio", type=float, default=float("inf"), help="fail above this")
    parser.add_argument("--calibration", type=float, default=float("inf"), help="fail above this")
    args = parser.parse_args()
    print("| Task | Results | Brier | Brier of the rule | Ratio | Calibration error |")
    print("|---|---|---|---|---|---|")
    met = []
    for task in folder_tasks(args.data):
        if task.protocol != "next" or task.set not in (args.only or [task.set]):
            continue
        rows = outcomes(with_pass_marks(task))
        ours, rule = (((rows[name] - rows["passed"]) ** 2).mean() for name in ("p_pass", "rule"))
        bins = rows.group_by((10 * pl.col("p_pass")).floor().clip(0, 9).alias("bin"))
        gaps = bins.agg(gap=(pl.col("p_pass") - pl.col("passed")).sum())["gap"]
        error = gaps.abs().sum() / rows.height
        print(f"| {task.name} | {rows.height:,} | {ours:.4f} | {rule:.4f} ", end="")
        print(f"| {ours / rule:.3f} | {error:.3f} |")
        met.append(ours / rule <= args.ratio and error <= args.calibration)
    return int(not (met and all(met)))


if __name__ == "__main__":
    sys.exit(main())
