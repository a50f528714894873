"""Time `grade` with its whole pack on a simulated academy, and the checking of large standards.

Run: python benchmarks/grading.py [--trainees 3600 36000]

The academy is the demo's, with everyone tested in 15 subjects in each of 4 rounds.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from drillwise.jobs.standard import load_standard
from drillwise.simulation import demo_academy
from drillwise.simulation.workbooks import write_workbooks
from drillwise.simulation.year import with_leavers

AGES = ("~19", "20~21", "22~23", "24+")


def write_academy(n_trainees, folder):
    academy = demo_academy(with_leavers(int(n_trainees)), complete=True)
    write_workbooks(academy, folder, staying=int(n_trainees))


def whole_process(*arguments):
    """Seconds, seconds of CPU and peak GB, from the start of Python."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def time_packs(sizes, folder):
    first = None
    for size in sizes:
        academy = folder / str(size)
        # In a process of its own, since a child's peak memory starts from its parent's.
        whole_process(__file__, "--write", size, academy)
        command = "-m", "drillwise", "grade", academy, "--out"
        seconds, cpu, memory = min(whole_process(*command, f"{academy}-{n}") for n in range(2))
        first = first or (seconds, memory)
        print(
            f"grade {size:>6,} trainees: {seconds:5.1f} s ({cpu:.1f} s of CPU), {memory:.2f} GB; "
            f"{seconds / first[0]:.1f} and {memory / first[1]:.1f} times the first"
        )


def time_checks(folder):
    first = None
    for n_rows in (1000, 8000, 32000):
        rows = [
            f"run,lower,yes,course {n},{sex},{age},600,700,800"
            for n in range(n_rows // 8)
            for sex in "MF"
            for age in AGES
        ]
        header = "subject,better,must pass,category,sex,age,100,80,60"
        (path := folder / "standard.csv").write_text("\n".join([header, *rows]))
        start = time.process_time()
        load_standard(path)
        seconds = time.process_time() - start
        first = first or seconds / n_rows
        print(
            f"check a standard of {n_rows:>6,} rows: {seconds:5.2f} s of CPU; "
            f"a row takes {seconds / n_rows / first:.1f} times the first's"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trainees", type=int, nargs="*", default=[3600, 36000])
    parser.add_argument("--write", nargs=2, metavar=("N", "FOLDER"), help="only write an academy")
    options = parser.parse_args()
    if options.write:
        write_academy(*options.write)
        return
    with tempfile.TemporaryDirectory() as folder:
        time_packs(options.trainees, Path(folder))
        time_checks(Path(folder))


if __name__ == "__main__":
    main()
