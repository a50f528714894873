"""The marked folder in which the app keeps its runs.

A run is written beside a note that it is unfinished, so results change over as a whole when the
note goes. A rename would do the same, but a virus scanner that has any file open forbids it.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from drillwise.errors import InputError
from drillwise.files import OUTPUT_MARK, is_output_folder

_RUN = "run-" + "[0-9]" * 6
_UNFINISHED = ".unfinished"


@dataclass(frozen=True)
class Store:
    folder: Path

    def refuse_if_foreign(self) -> None:
        folder = self.folder
        is_taken = folder.is_file() or (folder.is_dir() and any(folder.iterdir()))
        if is_taken and not is_output_folder(folder):
            raise InputError(
                "{path} was not written by drillwise, which keeps its results there. Rename it.",
                path=folder,
            )

    def mark(self) -> None:
        """Makes the folder, as one that is never read as input."""
        if not is_output_folder(self.folder):
            self.refuse_if_foreign()
            self.folder.mkdir(exist_ok=True)
            (self.folder / OUTPUT_MARK).touch()

    def lock(self, name: str) -> BaseFileLock:
        """It holds across threads and processes, and the system frees it if its holder dies."""
        self.mark()
        return FileLock(self.folder / f".{name}.lock", thread_local=False)

    def runs(self) -> list[Path]:
        """The finished ones, oldest first."""
        found = sorted(self.folder.glob(_RUN))
        return [run for run in found if not run.with_suffix(_UNFINISHED).exists() and run.exists()]

    def begin(self) -> Path:
        """Where to write a run."""
        last = max((int(run.stem[-6:]) for run in self.folder.glob(f"{_RUN}*")), default=0)
        run = self.folder / f"run-{last + 1:06}"
        run.with_suffix(_UNFINISHED).touch()
        return run

    def publish(self, run: Path) -> None:
        run.with_suffix(_UNFINISHED).unlink()

    def tidy(self) -> None:
        """For the holder of the run lock. The run before the last may still be downloading."""
        for run in self.runs()[:-2]:
            shutil.rmtree(run, ignore_errors=True)
        for note in self.folder.glob(_RUN + _UNFINISHED):
            shutil.rmtree(run := note.with_suffix(""), ignore_errors=True)
            if not run.exists():
                note.unlink()
