"""Repeat the paper's experiments on a folder's results."""

from pathlib import Path

from drillwise.errors import InputError
from drillwise.evaluation.experiments import Experiments, run_experiments
from drillwise.files import output_folder, refuse_unless_free
from drillwise.forecasting.options import Options
from drillwise.jobs.inputs import Source, load
from drillwise.language import speaking
from drillwise.reports.experiments import write_experiments
from drillwise.settings import Settings, validated


def experiments(
    source: Source,
    out: str | Path | None = None,
    *,
    runs: int = 5,
    seed: int = 0,
    settings: Settings | None = None,
    yes: bool = False,
) -> Experiments:
    """Train and test each of the paper's settings `runs` times."""
    if runs < 1:
        raise InputError("The number of runs must be at least 1, not {runs}.", runs=runs)
    for first_and_last in (seed, seed + runs - 1):
        validated(Options, {"seed": first_and_last}, "experiments")
    inputs = load(source, settings, yes=yes)
    if out is not None:
        refuse_unless_free(Path(out), inputs.paths)
    with speaking(inputs.language):
        found = run_experiments(inputs.records, runs, seed)
        if out is not None:
            with output_folder(Path(out), inputs.paths) as draft:
                write_experiments(found, draft)
    return found
