"""One run, in a process of its own: it can be stopped at once, and the server never loads JAX."""

import json
import multiprocessing
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from drillwise.errors import InputError
from drillwise.files import atomic_file, move
from drillwise.language import Language, later, speaking
from drillwise.progress import report_progress, watching
from drillwise.records import OpenQuestions
from drillwise.settings import read_settings
from drillwise.sheets import input_files
from drillwise.web.folder.fingerprint import FINGERPRINT, fingerprint


@dataclass(frozen=True)
class Order:
    folder: Path
    n_simulated: int
    """Trainees to make up if the folder has no files. Zero for a user's own folder."""
    language: Language
    """Of a simulated academy."""


def work(order: Order, out: Path, send: Callable[[dict[str, Any]], None]) -> None:
    """Sends changes to the run's `Status`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server gets Ctrl-C too, and stops this
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if sys.platform != "win32":
        os.nice(5)  # pages come first

    def report(stage: str, done: int, total: int) -> None:
        send({"stage": stage, "done": done, "total": total})

    try:
        with watching(report):
            _run(order, out)
    except OpenQuestions:
        send({"state": "questions"})
    except (InputError, OSError) as error:
        send({"state": "failed", "error": in_each_language(error)})
    else:
        send({"state": "finished"})


def in_each_language(error: Exception) -> dict[str, str]:
    texts = {}
    for language in get_args(Language):
        with speaking(language):
            texts[language] = str(error)
    return texts


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(order: Order, out: Path) -> None:
    from drillwise.jobs.run import run

    folder = order.folder
    if order.n_simulated and not (folder.exists() and input_files([folder])):
        _simulate(order, out)
    # Before reading, so that a file saved during the run counts as changed since.
    made_from = fingerprint(folder, read_settings(folder))
    run(folder, out, simulated=bool(order.n_simulated))
    with atomic_file(out / FINGERPRINT) as draft:
        draft.write_text(json.dumps(made_from), encoding="utf-8")


def _simulate(order: Order, draft: Path) -> None:
    from drillwise.simulation import demo_academy
    from drillwise.simulation.workbooks import write_workbooks
    from drillwise.simulation.year import with_leavers

    report_progress(later("Simulating an academy"))
    academy = demo_academy(with_leavers(order.n_simulated))
    write_workbooks(academy, draft, order.language, staying=order.n_simulated)
    shutil.rmtree(order.folder, ignore_errors=True)
    move(draft, order.folder)
