"""How `train` and `predict` grow in people, subjects and history, on simulated academies.

python benchmarks/growth.py [--million]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import polars as pl
from processes import measure

from drillwise.simulation import simulate

SERIES = {
    "people": [(360, 15, 4), (3_600, 15, 4), (36_000, 15, 4)],
    "subjects": [(300, 50, 4), (300, 500, 4)],
    "history": [(300, 5, 10), (300, 5, 100)],
    "one trainee": [(1, 50, 100)],
}
MILLION = (1_000_000, 5, 2)


def write_academy(shape, folder):
    """Everyone takes every subject in every round, and is asked about each once more."""
    tables = simulate(*shape, complete=True).tables
    (folder / "academy").mkdir()
    for name, table in tables.items():
        table.write_csv(folder / "academy" / f"{name}.csv")
    pairs = tables["trainees"].select("trainee").join(tables["subjects"]["subject",], how="cross")
    pairs.write_csv(folder / "queries.csv")
    return tables["results"].height, pairs.height


def costs(shape):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sizes = write_academy(shape, folder)
        shared = [folder / "academy", "--model", folder / "model"]
        files = ["--queries", folder / "queries.csv", "--out", folder / "predicted.csv"]
        commands = ["train", *shared], ["predict", *shared, *files]
        measured = [measure([sys.executable, "-m", "drillwise", *line]) for line in commands]
        assert pl.read_csv(folder / "predicted.csv")["predicted"].is_finite().sum() == sizes[1]
    return sizes, measured


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--million", action="store_true", help="only ten million results")
    series = {"people": [MILLION]} if parser.parse_args().million else SERIES
    print("| Growing in | Trainees × subjects × rounds | Results | Queries | `train` | `predict` |")
    print("|---|---|---|---|---|---|")
    for name, shapes in series.items():
        for shape in shapes:
            sizes, measured = costs(shape)
            cells = [name, " × ".join(f"{n:,}" for n in shape), *(f"{n:,}" for n in sizes)]
            cells += [f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB" for cost in measured]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
