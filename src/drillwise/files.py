"""Outputs appear whole or not at all, and never in place of a user's file."""

import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from drillwise.errors import InputError

OUTPUT_MARK = ".drillwise-output"
"""Marks an output folder, and holds a digest of each file in it that drillwise wrote."""
EDITED = "edited"
"""Outputs that the user has changed, such as a filled-in plan, are moved here to make way."""

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
_LONGEST_JOB_SECONDS = 24 * 3600


def is_output_folder(folder: Path) -> bool:
    return (folder / OUTPUT_MARK).is_file()


def written_in(folder: Path) -> dict[str, str]:
    """The digest of each file that drillwise wrote there, by its relative path."""
    try:
        return dict(json.loads((folder / OUTPUT_MARK).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}  # so that whatever is there counts as the user's


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a draft's path; the draft becomes `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_in(path.parent)
    try:
        yield draft
        _flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def output_folder(out: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty draft folder, whose files move into `out` once all are written."""
    refuse_unless_free(out, inputs)
    for left in out.glob(".draft-*/"):  # by a job that was killed
        if time.time() - left.stat().st_mtime > _LONGEST_JOB_SECONDS:
            shutil.rmtree(left, ignore_errors=True)
    draft = _draft_in(out)
    draft.mkdir(parents=True)
    try:
        yield draft
        _publish(draft, out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def refuse_unless_free(out: Path, inputs: Iterable[Path] = (), names: Container[str] = ()) -> None:
    """Long jobs call this first, with the `names` they will write, so that a bad `out` costs no
    waiting."""
    for source in inputs:
        if out.resolve() == (source if source.is_dir() else source.parent).resolve():
            raise InputError("{out} holds the input. Choose another output folder.", out=out)
    if out.is_file():
        raise InputError("{out} is a file. Choose a folder for the output.", out=out)
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(
            "Nothing can be written in {path}. Choose another output folder.", path=nearest
        )
    if out.is_dir() and not is_output_folder(out):
        # Marking a folder of spreadsheets as output would also hide them from every later job.
        found = out.iterdir()
        _refuse_foreign(p for p in found if p.suffix.lower() in TABLE_SUFFIXES or p.name in names)


def _refuse_foreign(paths: Iterable[Path]) -> None:
    for path in paths:
        raise InputError(
            "{path} was not written by drillwise. Choose a new or empty output folder.", path=path
        )


def _publish(draft: Path, out: Path) -> None:
    old = written_in(out)
    files = filter(Path.is_file, draft.rglob("*"))
    new = {path.relative_to(draft).as_posix(): _digest(path) for path in files}
    _refuse_foreign(out / name for name in sorted(new.keys() - old) if (out / name).exists())
    for name in new:
        _flush(draft / name)

    # A page left from an earlier run, for a unit that is gone, would pass for a current one.
    folders = tuple(f"{folder.name}/" for folder in draft.iterdir() if folder.is_dir())
    edited = out / EDITED / time.strftime("%Y-%m-%d %H.%M.%S")
    for path in filter(Path.is_file, list(out.rglob("*"))):
        name = path.relative_to(out).as_posix()
        if name in old and (name in new or name.startswith(folders)):
            if _digest(path) != old[name]:
                _move(path, edited / name)
            elif name not in new:
                path.unlink()
    with atomic_file(out / OUTPUT_MARK) as listing:
        listing.write_text(json.dumps(old | new, indent=0), encoding="utf-8")
    for name in new:
        _move(draft / name, out / name)


def _move(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    path.replace(target)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _draft_in(folder: Path) -> Path:
    return folder / f".draft-{uuid.uuid4().hex}"


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
