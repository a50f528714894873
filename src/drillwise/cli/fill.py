"""`drillwise fill`."""

from pathlib import Path
from typing import Annotated

import typer

from drillwise.cli.common import (
    LanguageOption,
    Sources,
    StandardOption,
    Yes,
    exiting_on_bad_input,
    working_on,
)
from drillwise.language import _, speaking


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

    with exiting_on_bad_input(language):
        settings = settings_without(template, sources, None)
    with working_on(sources, language, None, standard, settings=settings, yes=yes) as inputs:
        filled = job(inputs, template, out)
    with speaking(inputs.language):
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
