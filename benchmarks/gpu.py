"""Whole commands with and without an NVIDIA card, on simulated academies.

    python benchmarks/gpu.py [--runs 2]

A figure is the quickest of the runs, the first of which fills the compilation cache. The card's
memory is the most that `nvidia-smi` shows meanwhile, so nothing else should be using it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from growth import write_academy
from processes import measure

WATCH = "nvidia-smi --query-gpu=memory.used --format=csv,noheader,nounits --loop-ms=100"


def cost(command, n_runs, platforms):
    """Seconds, and the card's memory in MB."""
    environment = os.environ | {"JAX_PLATFORMS": platforms}
    command = [sys.executable, "-m", "drillwise", *command]
    with subprocess.Popen(WATCH.split(), stdout=subprocess.PIPE, text=True) as watcher:
        try:
            seconds = min(measure(command, environment=environment).seconds for _ in range(n_runs))
        finally:
            watcher.terminate()
        return seconds, max(map(int, watcher.stdout))


def commands(scratch):
    yield "`demo`", ["demo", "--out", scratch / "demo"]
    for n_trainees in (100, 600, 3600):
        folder = scratch / str(n_trainees)
        folder.mkdir()
        n_results, _ = write_academy((n_trainees, 15, 4), folder)
        train = ["train", folder / "academy", "--model", folder / "model"]
        if n_trainees == 3600:
            yield f"`train`, {n_results:,} results", train
        name = f"`train --kind cross-deepfm --epochs 10`, {n_results:,} results"
        yield name, [*train, "--kind", "cross-deepfm", "--epochs", "10"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=2)
    n_runs = parser.parse_args().runs
    print("| Command | Without the card | With it | Its memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, command in commands(Path(scratch)):
            (without, _), (seconds, memory) = (cost(command, n_runs, it) for it in ("cpu", ""))
            print(f"| {name} | {without:.1f} s | {seconds:.1f} s | {memory:,} MB |", flush=True)


if __name__ == "__main__":
    main()
