"""Time grading and scoring on a simulated academy, by a standard of 100 steps a table.

Run: python benchmarks/grading.py [--trainees 3600]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from drillwise import standards
from drillwise.jobs.standard import load_standard
from drillwise.simulation import simulate

AGES = ("~19", "20~21", "22~23", "24+")
N_DRAWS = 256


def write_standard(records, path):
    """A table for each subject, sex and age band, with a mark at each percentile."""
    rows = []
    for subject, better in records.subjects["subject", "better"].iter_rows():
        scores = records.usable.filter(subject=subject)["score"].to_numpy()
        marks = np.quantile(scores, np.linspace(0.995, 0.005, 100)).round(1)
        marks = marks if better == "higher" else marks[::-1]
        rows += [(subject, better, sex, age, *marks) for sex in "MF" for age in AGES]
    header = ["subject", "better", "sex", "age", *map(str, range(100, 0, -1))]
    tables = pl.DataFrame(rows, schema=header, orient="row").write_csv()
    path.write_text("grade,total,passes\npass,600,yes\n" + tables, encoding="utf-8")


def best_of_three(label, work):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    print(f"{label:<52}{min(times):6.2f} s")
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trainees", type=int, default=3600)
    academy = simulate(parser.parse_args().trainees, complete=True)
    records = academy.records
    with tempfile.TemporaryDirectory() as folder:
        write_standard(records, path := Path(folder, "standard.csv"))
        standard = best_of_three("Read a standard of 12,000 marks", lambda: load_standard(path))
    marks = standards.pass_mark_standard(records.subjects)
    graded = f"Grade {records.results.height:,} results"
    best_of_three(f"{graded} by it", lambda: standards.grade(records, standard))
    best_of_three(f"{graded} by pass marks", lambda: standards.grade(records, marks))

    rows = records.results.filter(_round_order=3)
    scorer = best_of_three("Prepare a scorer", lambda: standards.scorer(records, standard, rows))
    noise = np.random.default_rng(0).normal(1, 0.05, (rows.height, N_DRAWS))
    draws = noise * rows["score"].to_numpy()[:, None]
    best_of_three(f"Score {rows.height:,} x {N_DRAWS} draws", lambda: scorer.outcome(draws))


if __name__ == "__main__":
    main()
