from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from drillwise.cli.common import Cluster, LanguageOption, Out, Seed, Sources, progress_bar
from drillwise.language import _, speaking
from drillwise.workers import using_cluster

if TYPE_CHECKING:
    from drillwise.reports.briefing import Briefing


def run(
    sources: Sources,
    out: Out,
    hours: Annotated[
        float | None, Option(help="Each trainee's weekly hours. By default 6.")
    ] = None,
    standard: Annotated[
        str | None, Option(metavar="NAME_OR_FILE", help="The scoring standard to pass.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model to use in place of training one.")
    ] = None,
    seed: Seed = 0,
    language: LanguageOption = None,
    cluster: Cluster = None,
) -> None:
    """Do the whole job: say who is likely to fail, plan hours, and write the reports."""
    from drillwise.jobs.run import run

    with progress_bar(), using_cluster(cluster):
        done = run(
            sources, out, hours=hours, standard=standard, model=model, seed=seed, language=language
        )
    print_answer(done.briefing, out)


def print_answer(briefing: "Briefing", out: Path) -> None:
    from drillwise.reports.answer import cautions, details, headline
    from drillwise.reports.pages import REPORT

    with speaking(briefing.language):
        if briefing.simulated:
            print(_("Simulated data: these trainees and their results are made up."))
        print(headline(briefing), *details(briefing), *cautions(briefing), sep="\n")
        if n_problems := briefing.problems.height:
            print(_("Things to check in the input: {n}. The report lists them.", n=n_problems))
        print(_("Open {path}", path=(out / REPORT).resolve()))
