from pathlib import Path
from typing import Annotated

import typer

from drillwise.cli.common import Cluster, LanguageOption, Out, Seed, Sources, progress_bar
from drillwise.language import _, speaking


def plan(
    sources: Sources,
    out: Out,
    hours: Annotated[
        float | None, typer.Option(help="Weekly hours for each trainee. By default, 6.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A saved model, in place of training one.")
    ] = None,
    standard: Annotated[
        str | None, typer.Option(metavar="NAME_OR_FILE", help="The standard to pass.")
    ] = None,
    seed: Seed = 0,
    language: LanguageOption = None,
    cluster: Cluster = None,
) -> None:
    """Divide each trainee's weekly hours where they do most good."""
    from dataclasses import replace

    from drillwise.jobs.plan import plan as make_plans
    from drillwise.jobs.standard import load_beside
    from drillwise.workers import using_cluster

    with progress_bar(), speaking(language or "en"), using_cluster(cluster):
        inputs = load_beside(sources, standard)
        inputs = replace(inputs, language=language or inputs.language)
        made = make_plans(inputs, out, hours=hours, model=model, standard=standard, seed=seed).plan
    with speaking(inputs.language):
        print(*made.summary(), _("The plans are in {path}.", path=out / "plans.csv"), sep="\n")
