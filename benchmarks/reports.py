"""Time the demo, a whole run, and its pages and workbook, on simulated academies.

Run: python benchmarks/reports.py [--trainees 3600] [--subjects 15] [--results-each N]
"""

import argparse
import statistics
import sys
import tempfile
import timeit
from pathlib import Path

from processes import measure

from drillwise.reports import pages
from drillwise.reports.briefing import Briefing
from drillwise.reports.exports import tables_of
from drillwise.reports.workbook import write_workbook
from drillwise.simulation import simulate
from drillwise.simulation.workbooks import write_workbooks


def whole_process(label, *arguments):
    cost = measure([sys.executable, "-m", "drillwise", *arguments])
    print(f"{label:<44}{cost.seconds:8.1f} s {cost.megabytes:6.0f} MB", flush=True)


def parts(out, scratch):
    briefing = Briefing.load(out)
    steps = {
        "Load the briefing": lambda: Briefing.load(out),
        "Write the report and every trainee's page": lambda: pages.write_pages(briefing, scratch),
        "Write the workbook": lambda: write_workbook(briefing, tables_of(briefing), scratch / "w"),
    }
    for label, step in steps.items():
        print(f"{label:<44}{timeit.timeit(step, number=1):8.2f} s")
    shared = pages.context(briefing)
    sheet = pages.environment().get_template("sheet.html").make_module(shared).sheet
    times = [
        timeit.timeit(lambda trainee=trainee: sheet(shared["handout"](trainee)), number=1)
        for trainee in briefing.register["trainee"].head(50)
    ]
    print(f"{'One sheet, median':<44}{1000 * statistics.median(times):8.2f} ms")
    print(f"{'Size of report.html':<44}{(out / pages.REPORT).stat().st_size / 1000:8.0f} kB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trainees", type=int, default=3600)
    parser.add_argument("--subjects", type=int, default=15)
    parser.add_argument("--results-each", type=float, help="By default, every subject four times.")
    chosen = parser.parse_args()
    tested = {"results_each": chosen.results_each} if chosen.results_each else {"complete": True}
    academy = simulate(chosen.trainees, chosen.subjects, training="weakest", **tested)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if len(sys.argv) == 1:
            whole_process("drillwise demo", "demo", "--out", folder / "demo")
        write_workbooks(academy, folder / "academy")
        label = f"drillwise run on {academy.tables['results'].height:,} results"
        whole_process(label, "run", folder / "academy", "--out", folder / "out")
        parts(folder / "out", folder / "scratch")


if __name__ == "__main__":
    main()
