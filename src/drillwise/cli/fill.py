"""`drillwise fill`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from drillwise.cli.common import LanguageOption, Sources, StandardOption, Yes, exiting_on_bad_input
from drillwise.language import _


def fill(
    sources: Sources,
    template: Annotated[Path, typer.Option(metavar="FILE", help="The academy's upload template.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The filled-in copy to write.")],
    standard: StandardOption = None,
    language: LanguageOption = None,
    yes: Yes = False,
) -> None:
    """Fill a copy of your own upload template with the results of the test just held."""
    from drillwise.jobs.fill import fill as job
    from drillwise.jobs.fill import settings_without
    from drillwise.jobs.standard import load_beside

    with exiting_on_bad_input(language):
        inputs = load_beside(sources, standard, settings_without(template, sources, None), yes=yes)
    inputs = replace(inputs, language=language or inputs.language)
    with exiting_on_bad_input(inputs.language):
        filled = job(inputs, template, out)
        for sheet, row, trainee, name, lacks in filled.incomplete.iter_rows():
            place = row and _("{sheet}, row {row}", sheet=sheet, row=row)
            print(" ".join(filter(None, (place, trainee, name))) + f": {lacks}")
        print(
            _(
                "Rows filled in: {n:,}. Incomplete: {incomplete:,}. The copy is {out}.",
                n=filled.n_rows,
                incomplete=filled.incomplete.height,
                out=out,
            )
        )
