from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from drillwise.cli.common import (
    Cluster,
    Kind,
    Seed,
    Sources,
    Yes,
    exiting_on_bad_input,
    progress_bar,
)
from drillwise.workers import using_cluster


def train(
    sources: Sources,
    model: Annotated[Path, Option(metavar="FILE", help="The model file to write.")],
    kind: Kind = "default",
    task: Annotated[
        Literal["next", "fill"] | None,
        Option(
            help="Forecast a future test, or estimate a missing result. By default, by the data."
        ),
    ] = None,
    seed: Seed = 0,
    epochs: Annotated[int | None, Option(help="Exactly this many passes over all rows.")] = None,
    batch: Annotated[int | None, Option(help="Rows in each step.")] = None,
    layers: Annotated[int | None, Option(help="Depth of the deep and cross networks.")] = None,
    width: Annotated[int | None, Option(help="Units in each deep layer.")] = None,
    embedding: Annotated[int | None, Option(help="Length of each field's vector.")] = None,
    dropout: Annotated[float | None, Option(help="Share of units dropped in training.")] = None,
    cluster: Cluster = None,
    yes: Yes = False,
) -> None:
    """Learn from the results and write one model file."""
    from drillwise.jobs.train import train

    with exiting_on_bad_input(sources=sources), progress_bar(), using_cluster(cluster):
        train(
            sources,
            model,
            kind=kind,
            task=task,
            seed=seed,
            epochs=epochs,
            batch=batch,
            layers=layers,
            width=width,
            embedding=embedding,
            dropout=dropout,
            yes=yes,
        )
    print(model)
