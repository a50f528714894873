"""Arguments and displays that several commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from drillwise.language import Language, _
from drillwise.progress import watching

Sources = Annotated[
    list[Path], typer.Argument(metavar="FOLDER", help="A folder of spreadsheets, or single files.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same answer.")]
LanguageOption = Annotated[
    Language | None, typer.Option(help="By default, the language of the input.")
]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to share the work with.")
]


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
