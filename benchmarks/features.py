"""Every feature through each interface, on simulated academies of several sizes.

python benchmarks/features.py [--sizes 300x5 3600x5 ...] [--week]

Each trainee has about 20 results over four rounds. The command line is timed as a whole process,
Python as a call with the libraries loaded, and the web app from request to answer.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from processes import measure
from web import requests_for, serving, state_of_run, timed
from whole_job import WEEK

import drillwise
from drillwise.simulation import simulate

SIZES = [f"{trainees}x{subjects}" for subjects in (5, 500) for trainees in (300, 3600, 36000)]


def features(folder):
    """Each job's arguments, which are its options on the command line."""
    model, out = {"model": str(folder / "model")}, {"out": str(folder / "out")}
    answers = {"queries": str(folder / "queries.csv"), "out": str(folder / "predicted.csv")}
    return {
        "check": out,
        "grade": out,
        "train": model,
        "predict": model | answers,
        "plan": model | out,
        "run": out,
        "fill": {"template": str(folder / "template.csv"), "out": str(folder / "filled.csv")},
        "evaluate": {},
    }


def write_academy(size, folder, settings):
    tables = simulate(*map(int, size.split("x")), results_each=20).tables
    (folder / "academy").mkdir()
    for name, table in tables.items():
        table.write_csv(folder / "academy" / f"{name}.csv")
    tables["results"].select("trainee", "subject").unique().write_csv(folder / "queries.csv")
    headers = ["ID", "Name", *tables["subjects"]["subject"].head(5)]
    (folder / "template.csv").write_text(",".join(headers) + "\n", encoding="utf-8")
    (folder / "academy" / "drillwise.toml").write_text(settings, encoding="utf-8")


def by_command(job, folder):
    options = [
        part for name, value in features(folder)[job].items() for part in (f"--{name}", value)
    ]
    cost = measure([sys.executable, "-m", "drillwise", job, folder / "academy", *options])
    return f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB"


def by_python(folder, jobs):
    drillwise.train(simulate(200).records)  # loads the libraries
    seconds = []
    for job in jobs:
        start = time.perf_counter()
        getattr(drillwise, job)(folder / "academy", **features(folder)[job])
        seconds.append(f"{time.perf_counter() - start:.1f} s")
    return seconds


def by_web(folder):
    """A run's seconds, and the slowest page's 95th percentile."""
    with serving(folder / "academy") as connect, connect() as client:
        start = time.perf_counter()
        client.post("/api/run").raise_for_status()
        while state_of_run(client) == "running":
            time.sleep(0.1)
        seconds = time.perf_counter() - start
        draws = requests_for(client).values()
        times = [np.quantile([timed(client, draw) for _ in range(41)], 0.95) for draw in draws]
        slowest = np.nanmax(times)  # without a week, there is no timetable's page to time
    return [f"{seconds:.1f} s", f"{slowest:.0f} ms"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", nargs="+", default=SIZES, metavar="TRAINEESxSUBJECTS")
    parser.add_argument("--week", action="store_true", help="Plan a timetable too.")
    parser.add_argument("--python", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    jobs = list(features(Path()))
    if args.python:
        print(json.dumps(by_python(args.python, jobs)))
        return
    columns = []
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            write_academy(size, Path(scratch), WEEK * args.week)
            commands = [by_command(job, Path(scratch)) for job in jobs]
            calls = json.loads(
                subprocess.check_output([sys.executable, __file__, "--python", scratch])
            )
            columns.append(commands + calls + by_web(Path(scratch)))
            print(size, columns[-1], file=sys.stderr)
    rows = [*(f"`{job}`" for job in jobs), *(f"Python `{job}`" for job in jobs)]
    print("| Trainees × subjects |", " | ".join(args.sizes).replace("x", " × "), "|")
    print("|---" * (1 + len(columns)) + "|")
    for name, *cells in zip([*rows, "Web run", "Web, slowest page"], *columns, strict=True):
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
