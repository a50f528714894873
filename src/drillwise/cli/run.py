from pathlib import Path
from typing import TYPE_CHECKING

from drillwise.cli.common import (
    Cluster,
    Hours,
    Kind,
    LanguageOption,
    Out,
    SavedModel,
    Seed,
    Sources,
    StandardOption,
    Yes,
    working_on,
)
from drillwise.language import _, speaking

if TYPE_CHECKING:
    from drillwise.reports.briefing import Briefing


def run(
    sources: Sources,
    out: Out,
    hours: Hours = None,
    standard: StandardOption = None,
    model: SavedModel = None,
    kind: Kind = "default",
    seed: Seed = 0,
    language: LanguageOption = None,
    cluster: Cluster = None,
    yes: Yes = False,
) -> None:
    """Do the whole job: say who is likely to fail, plan hours, and write the reports."""
    from drillwise.jobs.run import run

    with working_on(sources, language, cluster, standard, yes=yes) as inputs:
        done = run(inputs, out, hours=hours, standard=standard, model=model, kind=kind, seed=seed)
    print_answer(done.briefing, out)


def print_answer(briefing: "Briefing", out: Path) -> None:
    from drillwise.planning.plan import RAISE_THE_LIMIT, limit_note
    from drillwise.reports.answer import cautions, details, headline
    from drillwise.reports.pages import REPORT

    with speaking(briefing.language):
        if briefing.simulated:
            print(_("Simulated data: these trainees and their results are made up."))
        print(headline(briefing), *details(briefing), *cautions(briefing), sep="\n")
        if note := limit_note(briefing.register):
            print(note, _(RAISE_THE_LIMIT))
        if n_problems := briefing.problems.height:
            print(_("Things to check in the input: {n}. The report lists them.", n=n_problems))
        print(_("Open {path}", path=(out / REPORT).resolve()))
