"""Arguments and displays that several commands share."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from drillwise.errors import InputError
from drillwise.language import Language, _, speaking
from drillwise.national_ids import hide
from drillwise.progress import watching
from drillwise.workers import using_cluster

if TYPE_CHECKING:
    from drillwise.jobs.inputs import Inputs
    from drillwise.settings import Settings

Sources = Annotated[
    list[Path], typer.Argument(metavar="FOLDER", help="A folder of spreadsheets, or single files.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")]
Yes = Annotated[
    bool, typer.Option("--yes", help="Take the proposed answer to each question, for this run.")
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same answer.")]
LanguageOption = Annotated[
    Language | None, typer.Option(help="By default, the language of the input.")
]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to share the work with.")
]
Kind = Annotated[
    Literal["default", "fm", "nfm", "dcn", "deepfm", "cross-deepfm"],
    typer.Option(help="The default model, or one network as published."),
]
Hours = Annotated[
    float | None,
    typer.Option(help="Each trainee's weekly hours, rounded down to a half. By default, 6."),
]
SavedModel = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A saved model, in place of training one.")
]
StandardOption = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_FILE", help="What counts as passing. By default, pass marks."),
]


@contextmanager
def working_on(
    sources: list[Path],
    language: Language | None,
    cluster: str | None,
    standard: str | None = None,
    *,
    settings: "Settings | None" = None,
    yes: bool = False,
) -> Iterator["Inputs"]:
    """Read the sources for a job, and show its progress and errors in their language."""
    from drillwise.jobs.standard import load_beside

    with exiting_on_bad_input(language, sources), progress_bar():
        inputs = load_beside(sources, standard, settings, yes=yes)
    inputs = replace(inputs, language=language or inputs.language)
    with exiting_on_bad_input(inputs.language, sources), progress_bar(), using_cluster(cluster):
        yield inputs


class Answered(Exception):  # noqa: N818
    """The answers are saved, so the command can start again."""


@contextmanager
def exiting_on_bad_input(
    language: Language | None = None, sources: Sequence[Path] = ()
) -> Iterator[None]:
    """In a terminal, questions about the `sources` are asked instead."""
    with speaking(language or "en"):
        try:
            yield
        except (InputError, OSError) as error:
            if sources and sys.stdin.isatty() and sys.stderr.isatty():
                from drillwise.cli.asking import ask_and_save

                if ask_and_save(error, sources[0], language):
                    raise Answered from None
            print(hide(str(error)), file=sys.stderr)
            sys.exit(2)


@contextmanager
def progress_bar() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("")

        def show(stage: str, done: int, total: int) -> None:
            bar.update(task, description=_(stage), completed=done, total=total)

        with watching(show):
            yield
