from pathlib import Path
from typing import Annotated

from typer import Option

from drillwise.cli.common import Out, Seed, progress_bar
from drillwise.cli.run import print_answer
from drillwise.language import Language, _, speaking


def demo(
    out: Out = Path("drillwise-demo"),
    trainees: Annotated[int, Option(min=10, help="How many to simulate.")] = 3600,
    complete: Annotated[
        bool, Option("--complete", help="Test everyone in every subject every quarter.")
    ] = False,
    seed: Seed = 0,
    language: Annotated[Language, Option(help="Of the academy and its reports.")] = "en",
) -> None:
    """Do the whole job on a simulated academy, and leave its spreadsheets to look at."""
    from drillwise.jobs.demo import INPUT, demo

    with speaking(language):
        with progress_bar():
            done = demo(out, trainees=trainees, complete=complete, seed=seed, language=language)
        print_answer(done.briefing, out)
        print(_("The spreadsheets that it read are in {path}", path=(out / INPUT).resolve()))
