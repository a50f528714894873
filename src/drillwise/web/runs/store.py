"""The marked folder in which the app keeps its runs.

A run is written under a hidden name and then renamed, so results change over as a whole.
"""

import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from drillwise.errors import InputError
from drillwise.files import OUTPUT_MARK, is_output_folder

_RUN = "run-" + "[0-9]" * 6
_WORKING = ".working-"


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

    def lock(self, name: str) -> BaseFileLock:
        """It holds across threads and processes, and the system frees it if its holder dies."""
        if not is_output_folder(self.folder):
            self.refuse_if_foreign()
            self.folder.mkdir(exist_ok=True)
            (self.folder / OUTPUT_MARK).touch()
        return FileLock(self.folder / f".{name}.lock", thread_local=False)

    def runs(self) -> list[Path]:
        """The finished ones, oldest first."""
        return sorted(self.folder.glob(_RUN))

    def new_working_folder(self) -> Path:
        return self.folder / f"{_WORKING}{uuid.uuid4().hex}"

    def publish(self, working: Path) -> None:
        last = max((int(run.name[-6:]) for run in self.runs()), default=0)
        working.rename(self.folder / f"run-{last + 1:06}")

    def tidy(self) -> None:
        """For the holder of the run lock. The run before the last may still be downloading."""
        for folder in [*self.folder.glob(f"{_WORKING}*"), *self.runs()[:-2]]:
            shutil.rmtree(folder, ignore_errors=True)
