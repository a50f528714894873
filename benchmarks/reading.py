"""Time `check` and `grade` on simulated workbooks, and the reading of a tidy CSV file.

Run: python benchmarks/reading.py [--trainees 3600 36000] [--rows 1000000 10000000]
                                  [--files 200 2000]
Without options, only the smaller of each pair is run.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import xlsxwriter
from processes import measure

from drillwise.jobs.inputs import load
from drillwise.settings import Settings
from drillwise.sheets import Notes, read_grids
from drillwise.simulation import simulate
from drillwise.simulation.workbooks import write_workbooks


def write_wide(academy, folder):
    """One workbook: the roster, the subjects, and a sheet of 15 columns of results a round."""
    tables = academy.tables
    sheets = {"Roster": tables["trainees"], "Subjects": tables["subjects"]}
    for (label,), held in tables["results"].group_by("round", maintain_order=True):
        held = held.with_columns(pl.col("date").min().over("trainee"))
        sheets[label] = held.pivot("subject", index=["trainee", "date"], values="score")
    folder.mkdir()
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(folder / "academy.xlsx", options) as book:
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate([table.columns, *table.iter_rows()]):
                sheet.write_row(number, 0, row)


def time_workbooks(n_trainees, scratch, repeats):
    academy = simulate(n_trainees, complete=True)
    for layout, write in (
        ("a sheet a round", write_wide),
        ("a sheet a subject and round", write_workbooks),
    ):
        write(academy, folder := scratch / f"{n_trainees} {layout}")
        for job in ("check", "grade"):
            command = [sys.executable, "-m", "drillwise", job, folder, "--out", scratch / job]
            cost = min(measure(command) for _ in range(repeats))
            print(
                f"{job}, {n_trainees * 60:,} results, {layout}: "
                f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB"
            )


def time_small_files(n_files, scratch):
    """A workbook for each squad of 30 and each of 16 tests, with four events."""
    folder, random = scratch / f"{n_files} files", np.random.default_rng(0)
    folder.mkdir()
    for squad, test in (divmod(number, 16) for number in range(n_files)):
        day = str(np.datetime64("2025-01-06") + 42 * test + squad % 5)
        with xlsxwriter.Workbook(folder / f"Squad {squad} {day}.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["ID", "Date", "Push-ups", "Sit-ups", "Pull-ups", "3 km run"])
            for row in range(1, 31):
                *counts, run = random.normal([45, 55, 12, 800], [8, 8, 2, 50]).astype(int).tolist()
                time_of_run = f"{run // 60}:{run % 60:02}"
                sheet.write_row(row, 0, [f"S{squad:03}{row:02}", day, *counts, time_of_run])
    cost = measure([sys.executable, "-m", "drillwise", "check", folder])
    print(f"check, {n_files:,} small workbooks: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB")


def time_tidy(n_rows, scratch, repeats):
    row = pl.int_range(n_rows)
    pl.select(
        trainee=pl.format("T{}", row // 10),
        subject=pl.format("subject {}", row % 5),
        score=np.random.default_rng(0).normal(100, 20, n_rows).round(1),
        date=(20_000 + row // 5 % 2 * 90 + row // 10 % 5).cast(pl.Date),
    ).write_csv(path := scratch / "results.csv")

    def best(work):
        times = []
        for _ in range(repeats):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
        return min(times)

    alone = best(lambda: pl.read_csv(path, try_parse_dates=True))
    cells = best(lambda: list(read_grids(path, path.name, Notes(Settings()))))
    records = best(lambda: load(path))
    code = "import sys; from drillwise.jobs.inputs import load; load(sys.argv[1])"
    megabytes = measure([sys.executable, "-c", code, path]).megabytes
    print(
        f"tidy CSV, {n_rows:,} results: polars {alone:.2f} s; "
        f"cells {cells:.2f} s ({cells / alone:.1f}x); "
        f"clean records {records:.2f} s ({records / alone:.1f}x), {megabytes:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trainees", type=int, nargs="*", default=[3600])
    parser.add_argument("--rows", type=int, nargs="*", default=[1_000_000])
    parser.add_argument("--files", type=int, nargs="*", default=[200])
    parser.add_argument("--repeats", type=int, default=2, help="the best time is shown")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for n_trainees in options.trainees:
            time_workbooks(n_trainees, Path(scratch), options.repeats)
        for n_files in options.files:
            time_small_files(n_files, Path(scratch))
        for n_rows in options.rows:
            time_tidy(n_rows, Path(scratch), options.repeats)


if __name__ == "__main__":
    main()
