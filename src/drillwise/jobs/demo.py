"""The whole job on a simulated academy."""

from dataclasses import replace
from pathlib import Path

from drillwise.files import output_folder
from drillwise.jobs.inputs import load
from drillwise.jobs.run import Run, run
from drillwise.language import Language, later, speaking
from drillwise.progress import report_progress
from drillwise.simulation import demo_academy
from drillwise.simulation.workbooks import write_workbooks
from drillwise.simulation.year import with_leavers

INPUT = "academy"


def demo(
    out: str | Path = "drillwise-demo",
    *,
    trainees: int = 3600,
    complete: bool = False,
    seed: int = 0,
    language: Language = "en",
) -> Run:
    """Write an academy's spreadsheets into `out`/academy, and its reports into `out`.

    `trainees` will sit the next test, and a few more have left. With `complete`, everyone takes
    every subject every quarter, and not only in the last.
    """
    with speaking(language), output_folder(Path(out), job="demo") as folder:
        report_progress(later("Simulating an academy"))
        academy = demo_academy(with_leavers(trainees), complete, seed)
        write_workbooks(academy, folder / INPUT, language, staying=trainees)
        inputs = replace(load(folder / INPUT), language=language)
        done = run(inputs, seed=seed, simulated=True)
        done.write(folder)
    return done
