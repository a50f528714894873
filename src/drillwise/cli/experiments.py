from typing import Annotated

from typer import Option

from drillwise.cli.common import Cluster, LanguageOption, Out, Seed, Sources, Yes, working_on
from drillwise.language import _, speaking


def experiments(
    sources: Sources,
    out: Out,
    runs: Annotated[int, Option(help="Times that each setting is trained and tested.")] = 5,
    seed: Seed = 0,
    language: LanguageOption = None,
    cluster: Cluster = None,
    yes: Yes = False,
) -> None:
    """Repeat the paper's two tables and two figures on this data."""
    from drillwise.jobs.experiments import experiments
    from drillwise.reports.experiments import PAGE, claim_lines

    with working_on(sources, language, cluster, yes=yes) as inputs:
        found = experiments(inputs, out, runs=runs, seed=seed)
    with speaking(inputs.language):
        print(_("Cross-DeepFM's error, relative to others (negative is better)"))
        for what, paper, here in claim_lines(found):
            print(" ", _("{what}: {here} (the paper: {paper})", what=what, here=here, paper=paper))
        print(_("The tables and figures are in {path}.", path=out / PAGE))
