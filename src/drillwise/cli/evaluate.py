from pathlib import Path
from typing import Annotated

from typer import Option

from drillwise.cli.common import Cluster, Kind, LanguageOption, Seed, Sources, Yes, working_on
from drillwise.language import speaking


def evaluate(
    sources: Sources,
    kind: Kind = "default",
    seed: Seed = 0,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the figures and forecasts here, as CSV.")
    ] = None,
    language: LanguageOption = None,
    cluster: Cluster = None,
    yes: Yes = False,
) -> None:
    """Measure accuracy on held-out results, beside simple rules."""
    from rich.console import Console, Group

    from drillwise.jobs.evaluate import evaluate
    from drillwise.reports.accuracy import accuracy_tables

    with working_on(sources, language, cluster, yes=yes) as inputs:
        accuracy = evaluate(inputs, out, kind=kind, seed=seed)
    with speaking(inputs.language):
        Console().print(Group(*accuracy_tables(accuracy, inputs.records.subjects)))
