"""What each part of the default model earns, on validation rows carved from training rows.

python benchmarks/ablation.py DATA [--movielens RECBOLE_WHEEL]
"""

import argparse
import tempfile
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from tasks import folder_tasks, movielens

import drillwise
from drillwise.forecasting import ability, correction
from drillwise.forecasting.ability import effects, typical
from drillwise.jobs.inputs import load
from drillwise.simulation import simulate


def in_sample(self):
    return self._by_row(self._solution)[:, 0]


WITHOUT = {
    "Nothing": nullcontext(),
    "Cross-DeepFM": patch.object(correction, "MEMBERS", ("trees",)),
    "Trees": patch.object(correction, "MEMBERS", ("network",)),
    "Both": patch.object(correction, "MEMBERS", ()),
    "Tastes": patch.object(ability, "MANY_SUBJECTS", np.inf),
    "Found groupings": patch.object(typical, "MOST_ADDED", 0),
    "Cross-fitting": patch.object(effects.Effects, "cross_fitted", in_sample),
}


def validation(task):
    """The task's own protocol, applied again to its training rows."""
    known, random = task.known, np.random.default_rng(0)
    people = known["trainee"].unique().sort()
    lot = known["trainee"].replace_strict(people, random.random(len(people)))
    if task.protocol == "next":
        last = pl.col("date") == pl.max("date").over("trainee")
        held = known.select(last & (pl.n_unique("date").over("trainee") > 1)).to_series()
        held &= lot < 0.5
    else:
        held = lot < 0.2 if task.protocol == "new" else pl.Series(random.random(len(known)) < 0.2)
    return replace(task, known=known.filter(~held), held_out=known.filter(held))


def trial(task):
    """For each variant, its RMSE and the processor seconds of its training."""
    with tempfile.TemporaryDirectory() as scratch:
        task.write(Path(scratch))
        inputs = load(Path(scratch, "known"))
        drillwise.train(inputs, task=task.kind)  # compiles
        for removal in WITHOUT.values():
            with removal:
                start = time.process_time()
                model = drillwise.train(inputs, task=task.kind)
                seconds = time.process_time() - start
                answers = drillwise.predict(inputs, model, Path(scratch, "queries.csv"))
            yield task.rmse(answers["predicted"]), seconds


def comments_ratio(comments):
    """RMSE on a simulated academy's last round, with its comments over without."""
    tables = simulate(complete=True, n_trainees=600, comments=comments).tables
    is_last = pl.col("round") == pl.max("round")
    known, last = tables["results"].filter(~is_last), tables["results"].filter(is_last)
    errors = []
    for results in (known, known.drop("comment")):
        source = tables | {"results": results}
        answers = drillwise.predict(source, drillwise.train(source), last.drop("score", "comment"))
        misses = (pl.col("score") - answers["predicted"]) / pl.std("score").over("subject")
        errors.append(last.select((misses**2).mean().sqrt()).item())
    return errors[0] / errors[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--movielens", type=Path, metavar="WHEEL", help="recbole's wheel")
    args = parser.parse_args()
    tasks = [*folder_tasks(args.data), *([movielens(args.movielens)] if args.movielens else [])]
    found = np.array([[*trial(validation(task))] for task in tasks])
    errors, seconds = (found / found[:, :1]).T
    print("| Without | RMSE, mean | RMSE, most affected | Training time |\n|---|---|---|---|")
    for name, error, cost in list(zip(WITHOUT, errors, seconds, strict=True))[1:]:
        mean_error, mean_cost = np.expm1(np.log([error, cost]).mean(axis=1))
        worst = f"{error.max() - 1:+.1%} ({tasks[error.argmax()].name})"
        print(f"| {name} | {mean_error:+.2%} | {worst} | {mean_cost:+.0%} |")
    for comments in ("signal", "noise"):
        print(f"\nComments that are {comments}: RMSE {comments_ratio(comments) - 1:+.1%}")


if __name__ == "__main__":
    main()
