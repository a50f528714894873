from pathlib import Path
from typing import Annotated

from typer import Option

from drillwise.cli.common import (
    Cluster,
    Sources,
    StandardOption,
    Yes,
    exiting_on_bad_input,
    progress_bar,
)
from drillwise.workers import using_cluster


def predict(
    sources: Sources,
    model: Annotated[Path, Option(metavar="FILE", help="A model file from `train`.")],
    queries: Annotated[
        Path, Option(metavar="FILE", help="A table of trainee, subject and, if known, date.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")],
    standard: StandardOption = None,
    cluster: Cluster = None,
    yes: Yes = False,
) -> None:
    """Forecast each query, with a 90% interval, a chance of passing and reasons."""
    from drillwise.jobs.predict import predict

    with exiting_on_bad_input(sources=sources), progress_bar(), using_cluster(cluster):
        predict(sources, model, queries, out, standard=standard, yes=yes)
    print(out)
