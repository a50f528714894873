"""Which files of a folder are input, and in what order they are read."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from drillwise.errors import InputError
from drillwise.files import TABLE_SUFFIXES, is_output_folder
from drillwise.national_ids import hide
from drillwise.records.order import chronological


def input_files(paths: Sequence[Path], leave_out: Path | None = None) -> dict[str, Path]:
    """Each file by the name that messages and drillwise.toml give it: its path from its folder."""
    found: dict[Path, str] = {}
    taken: set[str] = set()
    for path in paths:
        if not path.exists():
            raise InputError("{path} does not exist.", path=_shown(str(path)))
        if is_output_folder(path):
            raise InputError(
                "{path} is a folder of drillwise's output. Give the folder of your own files.",
                path=path,
            )
        folder = path if path.is_dir() else path.parent
        for file in _within(path, set()) if path.is_dir() else [path]:
            name = file.relative_to(folder).as_posix()
            name = f"{folder.name}/{name}" if name in taken else name
            taken.add(found.setdefault(Path(os.path.realpath(file)), name))
    found.pop(leave_out.resolve() if leave_out else Path(), None)
    named: dict[str, Path] = {}
    for file in sorted(found, key=lambda file: chronological(_shown(found[file]))):
        shown = _shown(found[file])
        named[shown if shown not in named else f"{shown} ({len(named)})"] = file
    return named


def _within(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Links are followed, once each. One that leads nowhere is given too, to be reported."""
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")):
            continue
        if path.is_dir():
            if path.resolve() not in seen and not is_output_folder(path):
                yield from _within(path, seen)
        elif not path.exists() or (path.is_file() and path.suffix.lower() in TABLE_SUFFIXES):
            yield path


def _shown(name: str) -> str:
    """A name from another system's archive may be bytes that are no text here."""
    return hide(unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace")))
