"""drillwise beside its peers: error, coverage, seconds and peak memory, as Markdown tables.

    python benchmarks/accuracy.py DATA [--movielens RECBOLE_WHEEL] [--peer-python PATH]

Everything runs as whole processes, one at a time; for drillwise that is `train` and `predict`,
first with an empty compilation cache and then with the cache that this filled. The peers are
spared the results that drillwise sets aside as impossible. See `tasks.py` for DATA's layout.
"""

import argparse
import compileall
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl
from peers import PEERS
from processes import Cost, measure
from tasks import folder_tasks, movielens

import drillwise
from drillwise.jobs.inputs import load

COLD, WARM = "drillwise", "drillwise, cache filled"


def run_drillwise(task, folder, options):
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
    environment.pop("JAX_COMPILATION_CACHE_DIR", None)
    shared = [folder / "known", "--model", folder / "model.safetensors"]
    files = ["--queries", folder / "queries.csv", "--out", folder / "predicted.csv"]
    seconds, megabytes = zip(
        *(
            measure([sys.executable, "-m", "drillwise", *command], environment=environment)
            for command in (
                ["train", *shared, "--task", task.kind, *options],
                ["predict", *shared, *files],
            )
        ),
        strict=True,
    )
    return Cost(sum(seconds), max(megabytes))


def cleaned(task, folder):
    records = load(folder / "known").records
    aside = records.results.filter("_set_aside").join(records.subjects, on="subject")
    aside = aside.select("trainee", "score", subject=pl.coalesce("_code", "subject"))
    known = task.known.with_columns(pl.col("score").cast(pl.Float64)).drop_nulls("score")
    return replace(task, known=known.join(aside, aside.columns, "anti", maintain_order="left"))


def figures(task, method, folder, cost):
    row = {"task": task.name, "method": method}
    if cost is not None:
        answers = pl.read_csv(folder / "predicted.csv", infer_schema_length=None)
        row |= {"rmse": task.rmse(answers["predicted"]), **cost._asdict()}
        if "low" in answers:
            row["coverage"] = task.scores.is_between(answers["low"], answers["high"]).mean()
    print(row, file=sys.stderr)
    return row


def run_task(task, args):
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        task.write(ours)
        cleaned(task, ours).write(theirs)
        for method in (COLD, WARM):
            yield figures(task, method, ours, run_drillwise(task, ours, ["--kind", args.kind]))
        for peer in args.peers:
            command = [args.peer_python, Path(__file__).with_name("peers.py"), peer, theirs]
            limit = args.gpboost_limit if peer == "gpboost" else None
            yield figures(task, peer, theirs, measure([*command, task.kind, task.scale], limit))


def print_table(title, table, formats, summary=()):
    print(f"\n{title}\n\n| {' | '.join(table.columns)} |\n{'|---' * table.width}|")
    for name, *values in [*table.rows(), *summary]:
        pairs = zip(values, formats, strict=True)
        texts = ["" if value is None else format(value, spec) for value, spec in pairs]
        print(f"| {name} | {' | '.join(texts)} |")


def print_tables(rows, peers):
    def by_method(figure):
        return rows.pivot("method", index="task", values=figure)

    def geometric_mean(column):
        return None if column.has_nulls() else 2 ** column.log(2).mean()

    errors = by_method("rmse").drop(WARM)
    best = errors.select(pl.min_horizontal(peers)).to_series()
    ratios = [geometric_mean(errors[method] / best) for method in (COLD, *peers)]
    errors = errors.with_columns(
        (pl.col(COLD) / best).alias("drillwise / best peer"),
        by_method("coverage")[COLD].alias("90% interval covers"),
    )
    summary = [("Over the best peer, geometric mean", *ratios, ratios[0], None)]
    print_table("RMSE", errors, [".4f"] * len(ratios) + [".3f", ".1%"], summary)

    seconds = by_method("seconds")
    summary = []
    if "deepfm" in peers:
        ratios = [geometric_mean(column / seconds["deepfm"]) for column in seconds.drop("task")]
        summary = [("Over DeepCTR-Torch's DeepFM, geometric mean", *ratios)]
    print_table("Seconds, as whole processes", seconds, [".2f"] * (2 + len(peers)), summary)
    print_table("Peak memory, MB", by_method("megabytes"), [".0f"] * (2 + len(peers)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--movielens", type=Path, metavar="WHEEL", help="recbole's wheel")
    parser.add_argument("--only", nargs="+", metavar="SET[:PROTOCOL]")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--peer-python", default=sys.executable, help="has requirements.txt")
    parser.add_argument("--gpboost-limit", type=float, default=60, metavar="SECONDS")
    parser.add_argument("--kind", default="default", help="passed to `train`")
    args = parser.parse_args()
    tasks = [*folder_tasks(args.data)] if args.data else []
    tasks += [movielens(args.movielens)] if args.movielens else []
    tasks = [task for task in tasks if not args.only or {task.set, task.name} & {*args.only}]
    if not tasks:
        parser.error("no task is left to run")
    # pip has done this for the peers, and does not for a checkout.
    compileall.compile_dir(drillwise.__path__[0], quiet=1)
    rows = [row for task in tasks for row in run_task(task, args)]
    print_tables(pl.DataFrame(rows, infer_schema_length=None), args.peers)


if __name__ == "__main__":
    main()
