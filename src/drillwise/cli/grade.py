"""`drillwise grade`."""

from typing import TYPE_CHECKING, Annotated

import typer

from drillwise.cli.check import show_problems
from drillwise.cli.common import LanguageOption, Out, Sources, Yes, working_on
from drillwise.language import _, speaking

if TYPE_CHECKING:
    import polars as pl

MOST_ROUNDS = 8


def grade(
    sources: Sources,
    out: Out,
    standard: Annotated[
        str | None,
        typer.Option(
            metavar="NAME_OR_FILE",
            help="cn-2014-university, us-aft-2025, us-aft-2025-combat or your own file. "
            "By default, the one in drillwise.toml, else the subjects' pass marks.",
        ),
    ] = None,
    language: LanguageOption = None,
    yes: Yes = False,
) -> None:
    """Grade past tests, and write the results, cards and score sheets of the one just held."""
    from drillwise.jobs.grade import grade as job
    from drillwise.reports.results.writing import PAGE

    with working_on(sources, language, None, standard, yes=yes) as inputs:
        grades = job(inputs, out)
    with speaking(inputs.language):
        show_problems(grades.problems)
        _show_rounds(grades.totals)
        print(
            _(
                "Trainees to follow up: {n}. The results are in {out}.",
                n=format(grades.outstanding["trainee"].n_unique(), ","),
                out=out / PAGE,
            )
        )


def _show_rounds(totals: "pl.DataFrame") -> None:
    rounds = totals.partition_by("round")
    print(*["…\n"] * (len(rounds) > MOST_ROUNDS), end="")
    for tests in rounds[-MOST_ROUNDS:]:
        passed = tests["passed"]
        line = _(
            "{round}: {passed:,} passed, {failed:,} failed, {incomplete:,} incomplete",
            round=tests["round"][0],
            passed=passed.sum(),
            failed=(~passed).sum(),
            incomplete=passed.null_count(),
        )
        print(line)
