"""What each part of the default model earns, on validation rows carved from training rows.

python benchmarks/ablation.py DATA [--movielens RECBOLE_WHEEL] [--without PART ...]
"""

import argparse
import tempfile
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from tasks import folder_tasks, movielens

import drillwise
from drillwise.forecasting import ability
from drillwise.forecasting.ability import falls
from drillwise.forecasting.ability.mean import typical
from drillwise.forecasting.second_stage import correction
from drillwise.jobs.inputs import load, load_queries
from drillwise.simulation import simulate

N_QUANTILES = 20
WITHOUT = {
    "Nothing": nullcontext(),
    "Cross-DeepFM": patch.object(correction, "MEMBERS", ("trees",)),
    "Trees": patch.object(correction, "MEMBERS", ("network",)),
    "Both": patch.object(correction, "MEMBERS", ()),
    "Cross-DeepFM's spread": patch.object(correction, "_spread_share", lambda *_: 0.0),
    "Falls": patch.object(falls, "_RATE", 1e-300),
    "Bayesian FM": patch.object(ability, "MANY_SUBJECTS", np.inf),
    "Found groupings": patch.object(typical, "MOST_ADDED", 0),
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


def crps(task, distribution):
    """Twice the mean quantile loss, in the task's scale."""
    scores, shares = task.scores.to_numpy(), (np.arange(N_QUANTILES) + 0.5) / N_QUANTILES
    misses = np.array([distribution.quantile(share) for share in shares]) - scores
    return 2 * np.mean(((misses > 0) - shares[:, None]) * misses / task.units)


def trial(task, parts):
    """The RMSE and the CRPS without each part."""
    with tempfile.TemporaryDirectory() as scratch:
        task.write(Path(scratch))
        inputs = load(Path(scratch, "known"))
        queries = load_queries(Path(scratch, "queries.csv"), inputs)
    for part in parts:
        with WITHOUT[part]:
            model = drillwise.train(inputs, task=task.kind)
            forecasts = model.forecast(inputs.records, queries, joint=False)
        yield task.rmse(forecasts.table["predicted"]), crps(task, forecasts.distribution)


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
    parser.add_argument("--without", nargs="+", choices=WITHOUT, default=list(WITHOUT)[1:])
    args = parser.parse_args()
    tasks = [*folder_tasks(args.data), *([movielens(args.movielens)] if args.movielens else [])]
    found = np.array([[*trial(validation(task), ["Nothing", *args.without])] for task in tasks])
    print("| Without | RMSE | Most affected | CRPS | Most affected |\n|---|---|---|---|---|")
    for part, measures in zip(
        args.without, (found / found[:, :1]).transpose(1, 2, 0)[1:], strict=True
    ):
        cells = (
            f"{np.expm1(np.log(it).mean()):+.2%} | {it.max() - 1:+.1%} ({tasks[it.argmax()].name})"
            for it in measures
        )
        print(f"| {part} | {' | '.join(cells)} |")
    for comments in ("signal", "noise"):
        print(f"\nComments that are {comments}: RMSE {comments_ratio(comments) - 1:+.1%}")


if __name__ == "__main__":
    main()
