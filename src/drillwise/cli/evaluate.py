from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from drillwise.cli.common import Cluster, LanguageOption, Seed, Sources, progress_bar
from drillwise.language import speaking
from drillwise.workers import using_cluster


def evaluate(
    sources: Sources,
    kind: Annotated[
        Literal["default", "fm", "nfm", "dcn", "deepfm", "cross-deepfm"],
        Option(help="The default model, or one network as published."),
    ] = "default",
    seed: Seed = 0,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the figures and forecasts here, as CSV.")
    ] = None,
    language: LanguageOption = None,
    cluster: Cluster = None,
) -> None:
    """Measure accuracy on held-out results, beside simple rules."""
    from dataclasses import replace

    from rich.console import Console, Group

    from drillwise.jobs.evaluate import evaluate
    from drillwise.jobs.inputs import load
    from drillwise.reports.accuracy import accuracy_tables

    with progress_bar(), using_cluster(cluster):
        inputs = load(sources)
        inputs = replace(inputs, language=language or inputs.language)
        accuracy = evaluate(inputs, out, kind=kind, seed=seed)
    with speaking(inputs.language):
        Console().print(Group(*accuracy_tables(accuracy, inputs.records.subjects)))
