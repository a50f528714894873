"""Earlier versions of the user's files. Whatever is replaced is first kept here, for good."""

import datetime
import shutil
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from drillwise.files import atomic_file, move
from drillwise.web.runs.store import Store

# Not among the results, which can be made again and so may be deleted.
FOLDER = "drillwise-earlier-files"
_NUMBER = "[0-9]" * 6


@dataclass(frozen=True)
class Version:
    id: str
    name: str
    """The file's path from the user's folder."""
    path: Path

    @property
    def replaced_at(self) -> datetime.datetime:
        return datetime.datetime.fromtimestamp(self.path.stat().st_mtime).astimezone()


class Versions:
    """Each lies under its own path in a numbered folder. The caller holds the edit lock."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.store = folder, Store(folder / FOLDER)

    def all(self) -> list[Version]:
        """Newest first."""
        kept = sorted(self.store.folder.glob(f"{_NUMBER}/**/[!.]*"), reverse=True)
        parts = ((it.relative_to(self.store.folder).parts, it) for it in kept if it.is_file())
        return [Version(number, "/".join(name), path) for (number, *name), path in parts]

    def keep(self, path: Path) -> None:
        self.store.mark()
        last = max((int(it.name) for it in self.store.folder.glob(_NUMBER)), default=0)
        with atomic_file(
            self.store.folder / f"{last + 1:06}" / path.relative_to(self.folder)
        ) as draft:
            shutil.copyfile(path, draft)

    def restore(self, version: Version, beside: bool = False) -> Path:
        """In place of the present file, which is kept in turn, or else under a free name."""
        wanted = self.folder / version.name
        if beside:
            names = (wanted.with_stem(f"{wanted.stem} ({n})") for n in count(2))
            wanted = next(path for path in names if not path.exists())
        elif wanted.exists():
            self.keep(wanted)
        move(version.path, wanted)
        return wanted
