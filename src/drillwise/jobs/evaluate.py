"""Measure accuracy on held-out results."""

from pathlib import Path
from typing import Any

from drillwise.evaluation.accuracy import Accuracy, measure_accuracy
from drillwise.files import output_folder, refuse_unless_free
from drillwise.forecasting.options import Options
from drillwise.jobs.inputs import Source, load
from drillwise.language import speaking
from drillwise.reports.csv_files import write_csv
from drillwise.settings import Settings, validated


def evaluate(
    source: Source,
    out: str | Path | None = None,
    *,
    settings: Settings | None = None,
    yes: bool = False,
    **options: Any,
) -> Accuracy:
    """Train and test a model on each split. `options` are those of `train`."""
    chosen = validated(Options, options, "evaluate")
    inputs = load(source, settings, yes=yes)
    if out is not None:
        refuse_unless_free(Path(out), inputs.paths)
    with speaking(inputs.language):
        accuracy = measure_accuracy(inputs.records, chosen)
        if out is not None:
            with output_folder(Path(out), inputs.paths) as draft:
                write_csv(accuracy.table, draft / "accuracy.csv")
                write_csv(accuracy.rows, draft / "held_out.csv")
    return accuracy
