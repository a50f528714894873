"""What a run was made from, by which the app can tell that its results are out of date."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from drillwise.files import digest
from drillwise.settings import Settings
from drillwise.sheets import input_files

FINGERPRINT = ".fingerprint.json"


class Fingerprint(NamedTuple):
    files: dict[str, str]
    settings: str


def fingerprint(folder: Path, settings: Settings) -> Fingerprint:
    """By content, so that a copied folder or a new comment in drillwise.toml is no change.

    Nor is the language, which changes no figure.
    """
    files = input_files([folder]) if folder.exists() else {}
    if settings.standard and (folder / settings.standard).is_file():
        files[settings.standard] = folder / settings.standard
    values = settings.model_dump(mode="json", exclude={"language"}, exclude_defaults=True)
    chosen = json.dumps(values, sort_keys=True)
    return Fingerprint(
        {name: _digest(path, *stamp(path)) for name, path in files.items()},
        hashlib.sha256(chosen.encode()).hexdigest(),
    )


def stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(10_000)
def _digest(path: Path, *_stamp: int) -> str:
    return digest(path)
