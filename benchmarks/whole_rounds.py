"""Forecasts of a wholly unseen test, beside two rules that need no model.

    python benchmarks/whole_rounds.py ROUNDS

See `tasks.py` for the layout. Pass marks are at the worst tenth of each subject's latest known
results. The shrunk rule is the last round's mean for the trainee's sex, plus 0.8 of their own
departure from it, in which each earlier round has half the weight of the next.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from tasks import folder_tasks

import drillwise

PAIR = ["trainee", "subject"]
SIGN = pl.when(better="lower").then(-1).otherwise(1)


def rules(task):
    """trainee, subject, last, shrunk"""
    sex = task.trainees.select("trainee", sex="sex" if "sex" in task.trainees else pl.lit(""))
    known = task.known.with_columns(pl.col("score").cast(pl.Float64)).join(sex, on="trainee")
    by_trainee = known["date"].n_unique() > 20  # Each athlete has meets of their own.
    number = pl.col("date").rank("dense")
    known = known.with_columns(number=number.over("trainee") if by_trainee else number)
    known = known.with_columns(mean=pl.mean("score").over("subject", "sex", "number"))
    known = known.sort("number").with_columns(now=pl.last("mean").over("subject", "sex"))
    weight = 0.5 ** (pl.len() - pl.int_range(pl.len()))
    departure = ((pl.col("score") - pl.col("mean")) * weight).sum() / weight.sum()
    return known.group_by(PAIR).agg(last=pl.last("score"), shrunk=pl.last("now") + 0.8 * departure)


def figures(task):
    before = rules(task).join(task.subjects, on="subject")
    mark = (SIGN * pl.col("last")).quantile(0.1, "lower") * SIGN.first()
    subjects = task.subjects.join(before.group_by("subject").agg(pass_mark=mark), on="subject")
    with tempfile.TemporaryDirectory() as scratch:
        replace(task, subjects=subjects).write(Path(scratch))
        model = drillwise.train(Path(scratch, "known"), task="next")
        answers = drillwise.predict(Path(scratch, "known"), model, Path(scratch, "queries.csv"))
    rows = answers.select("predicted", "low", "high", "p_pass").hstack(task.held_out[PAIR])
    rows = rows.with_columns(task.scores).join(subjects, on="subject", maintain_order="left")
    rows = rows.join(before.select(*PAIR, "last", "shrunk"), PAIR, "left", maintain_order="left")

    def n_failing(column):
        return rows.select((SIGN * (pl.col(column) - pl.col("pass_mark")) < 0).sum()).item()

    # In a subject that the trainee has not taken, a rule gives the mean of its other guesses.
    named = pl.col("predicted", "last", "shrunk")
    guesses = rows.select(named.fill_null(named.mean().over("subject")))
    covered = rows["score"].is_between(rows["low"], rows["high"]).mean()
    foretold = (1 - rows["p_pass"]).sum()
    return *map(task.rmse, guesses), covered, n_failing("last"), foretold, n_failing("score")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rounds", type=Path)
    print("| Task | RMSE | Last | Shrunk | Covered | Failed before | Foretold | Failed |")
    print("|---" * 8 + "|")
    rows = []
    for task in folder_tasks(parser.parse_args().rounds):
        rows.append(figures(task))
        line = "| {} | {:.4f} | {:.4f} | {:.4f} | {:.0%} | {} | {:.0f} | {} |"
        print(line.format(task.name, *rows[-1]), flush=True)
    ours, last, shrunk, covered, before, foretold, failed = np.transpose(rows)
    ratios = ours / np.minimum(last, shrunk)
    # Adding 20 keeps tiny counts from ruling the mean.
    misses = [np.abs(np.log((guess + 20) / (failed + 20))).mean() for guess in (foretold, before)]
    print(f"\nRMSE over the better rule's: {np.exp(np.log(ratios).mean()):.3f}", end=", ")
    print(f"at worst {ratios.max():.3f}. Covered: {covered.mean():.1%}.")
    print(f"Error in the count, over that of 'as many as last time': {misses[0] / misses[1]:.2f}")


if __name__ == "__main__":
    main()
