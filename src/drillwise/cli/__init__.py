"""The command line: arguments in, a job called, a summary out.

Commands import their job when they run, which keeps `--help` quick.
"""

import atexit
import gc
import io
import sys
from contextlib import suppress
from importlib import import_module

import typer

from drillwise.cli.common import Answered, exiting_on_bad_input

COMMANDS = {
    "For officers and coaches": ("demo", "serve", "run", "check", "grade", "plan", "fill"),
    "For programmers": ("train", "predict", "evaluate", "experiments"),
}

app = typer.Typer(
    help="Forecast trainees' results, see who is likely to fail, and plan their weekly hours.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so personal data
)
app.callback()(lambda: None)
for readers, names in COMMANDS.items():
    for name in names:
        app.command(rich_help_panel=readers)(getattr(import_module(f"drillwise.cli.{name}"), name))


def main() -> None:
    # A job makes millions of objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A Windows pipe in a Western code page cannot hold Chinese names.
        sys.stdout.reconfigure(errors="backslashreplace")
    while True:
        with suppress(Answered), exiting_on_bad_input():
            app()  # which exits when it is done
