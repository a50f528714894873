"""Time `drillwise run` side by side with a checkout of an earlier commit.

git worktree add ../earlier COMMIT
python benchmarks/whole_job.py ../earlier [--trainees 3600] [--runs 3] [--week] [--python PYTHON]

Both read the same simulated workbooks (15 subjects, 4 rounds, a training log), which the earlier
commit writes. They take turns, each as a whole process, after one run apiece that fills the caches.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import measure

WRITE_ACADEMY = """
import pathlib, sys
from drillwise.simulation import simulate
from drillwise.simulation.workbooks import write_workbooks
academy = simulate(int(sys.argv[2]), 15, complete=True, training="weakest")
write_workbooks(academy, pathlib.Path(sys.argv[1]))
"""
WEEK = """
[week]
sessions = { mon = 90, tue = 60, wed = 60, thu = 90, fri = 60 }
groups = 4
"""


def using(checkout):
    return os.environ | {"PYTHONPATH": str(checkout.resolve() / "src")}


def cpu_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed(python, checkout, academy, out):
    shutil.rmtree(out, ignore_errors=True)
    before = cpu_seconds()
    command = [python, "-m", "drillwise", "run", academy, "--out", out]
    cost = measure(command, environment=using(checkout))
    return cost.seconds, cpu_seconds() - before, cost.megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("earlier", type=Path, help="The earlier checkout.")
    parser.add_argument("--python", default=sys.executable, help="One with its requirements.")
    parser.add_argument("--trainees", type=int, default=3600)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--week", action="store_true", help="This checkout also makes a timetable.")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        theirs, ours, out = (Path(name, part) for part in ("theirs", "ours", "out"))
        write = [chosen.python, "-c", WRITE_ACADEMY, theirs, str(chosen.trainees)]
        subprocess.run(write, env=using(chosen.earlier), check=True)
        shutil.copytree(theirs, ours)
        with (ours / "drillwise.toml").open("a", encoding="utf-8") as settings:
            settings.write(WEEK * chosen.week)
        sides = {
            "Earlier": (chosen.python, chosen.earlier, theirs),
            "This": (sys.executable, Path(__file__).parents[1], ours),
        }
        turns = [[timed(*side, out) for side in sides.values()] for _ in range(1 + chosen.runs)]
    print("| Checkout | Seconds | Least | Most | CPU seconds | MB |\n|---|---|---|---|---|---|")
    medians = []
    for label, costs in zip(sides, zip(*turns[1:], strict=True), strict=True):
        seconds = [cost[0] for cost in costs]
        wall, cpu, memory = map(statistics.median, zip(*costs, strict=True))
        medians.append(wall)
        figures = (f"{figure:.1f}" for figure in (wall, min(seconds), max(seconds), cpu))
        print(f"| {label} |", " | ".join(figures), f"| {memory:,.0f} |")
    print(f"\nThis takes {medians[1] / medians[0]:.2f} of the time, on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
