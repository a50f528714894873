"""Outputs appear whole or not at all, and never in place of a user's file."""

import hashlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Container, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from drillwise.errors import InputError

OUTPUT_MARK = ".drillwise-output"
"""Marks an output folder, and holds a `Ledger` of it."""
SINGLE_FILES = ".drillwise-files"
"""A `Ledger` of single outputs that lie among the user's own files."""
EDITED = "edited"
"""Outputs that the user has changed, such as a filled-in plan, are moved here to make way."""
WAITING = "waiting"
"""Finished outputs are kept here when a file that they replace is in use."""

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.5)
_LONGEST_JOB_SECONDS = 24 * 3600

Ledger = dict[str, str]
"""For each relative path, its digest and the job that wrote it, with a space between.
While a file is being replaced it has both digests, so that a kill makes nothing look edited."""


def is_output_folder(folder: Path) -> bool:
    return (folder / OUTPUT_MARK).is_file()


def written_in(folder: Path) -> Ledger:
    """The files that drillwise wrote there."""
    return _read(folder / OUTPUT_MARK)


def move(path: Path, target: Path) -> None:
    """Rename a file or folder, waiting out a virus scanner or indexer that has it open."""
    target.parent.mkdir(parents=True, exist_ok=True)
    for pause in RETRY_SECONDS:
        with suppress(PermissionError):
            path.replace(target)
            return
        time.sleep(pause)
    path.replace(target)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a draft's path; the draft becomes `path` if the block ends well."""
    with _draft_of(path) as draft:
        yield draft
        _flush(draft)
        move(draft, path)


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """`atomic_file` for a path that the user chose. A file of theirs goes to `EDITED` first."""
    folder, ledger = path.parent, _read(path.parent / SINGLE_FILES)
    with _draft_of(path) as draft:
        yield draft
        new, moves = _sealed(draft), [(draft, path)]
        kept = folder / EDITED / _unused_time_in(folder / EDITED)
        if path.is_file() and digest(path) not in (new, ledger.get(path.name)):
            moves.insert(0, (path, kept / path.name))
        try:
            _move_all_or_none(moves)
        except OSError as error:
            raise InputError(
                "{path} cannot be replaced. If it is open in another program, close it and try "
                "again.",
                path=path,
            ) from error
    if kept.is_dir():
        _write({}, kept / OUTPUT_MARK)  # or the old copy would be read as input
    _write(ledger | {path.name: new}, folder / SINGLE_FILES)


@contextmanager
def output_folder(out: Path, inputs: Iterable[Path] = (), job: str = "") -> Iterator[Path]:
    """Yield an empty draft folder, whose files all move into `out` once written, or none does.

    Given the name of a `job`, whatever that job wrote there before goes, even if not written again.
    """
    refuse_unless_free(out, inputs)
    for left in out.glob(".draft-*/"):  # by a job that was killed
        if time.time() - left.stat().st_mtime > _LONGEST_JOB_SECONDS:
            shutil.rmtree(left, ignore_errors=True)
    draft, replaced = _draft_in(out), _draft_in(out)
    draft.mkdir(parents=True)
    try:
        yield draft
        _publish(draft, out, replaced, job)
    finally:
        for folder in (draft, replaced):
            shutil.rmtree(folder, ignore_errors=True)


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
        _refuse_foreign(path for path in out.iterdir() if path.name in names)
        # Marking the folder as output would hide these from every later job.
        _refuse_foreign(_spreadsheets_in(out))


def _spreadsheets_in(top: Path) -> Iterator[Path]:
    """At any depth, and through links, but not in other output folders."""
    seen = set()
    for name, folders, files in os.walk(top, followlinks=True):
        folder = Path(name)
        is_hidden = folder != top and folder.name.startswith(".")
        if is_hidden or OUTPUT_MARK in files or folder.resolve() in seen:
            folders.clear()
            continue
        seen.add(folder.resolve())
        yield from (folder / it for it in files if Path(it).suffix.lower() in TABLE_SUFFIXES)


def _refuse_foreign(paths: Iterable[Path]) -> None:
    for path in paths:
        raise InputError(
            "{path} was not written by drillwise. Choose a new or empty output folder.", path=path
        )


def _publish(draft: Path, out: Path, replaced: Path, job: str) -> None:
    """Every old file leaves before a new one comes, so not even a kill can mix two runs."""
    old = written_in(out)
    names = [path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file()]
    _refuse_foreign(out / name for name in sorted({*names} - {*old}) if (out / name).exists())
    with ThreadPoolExecutor() as threads:
        sealed = threads.map(_sealed, (draft / name for name in names))
    new = {name: f"{sha} {job}".strip() for name, sha in zip(names, sealed, strict=True)}
    outdated, edited = _outdated(out, old, names, job), out / EDITED / _unused_time_in(out / EDITED)
    try:
        leaving = [
            (out / name, (replaced if digest(out / name) in old[name].split() else edited) / name)
            for name in outdated
        ]
        _write(old | {name: f"{new[name]} {old.get(name, '')}" for name in new}, out / OUTPUT_MARK)
        _move_all_or_none([*leaving, *((draft / name, out / name) for name in new)])
    except OSError as error:
        kept = f"{WAITING}/{_unused_time_in(out / WAITING)}"
        _write(old | {f"{kept}/{name}": new[name] for name in new}, out / OUTPUT_MARK)
        move(draft, out / kept)
        blocked = Path(error.filename or out)
        raise InputError(
            "{path} cannot be replaced. If it is open in another program, close it and run "
            "again. The earlier outputs are untouched, and the new ones are in {kept}.",
            path=out / blocked.relative_to(draft) if blocked.is_relative_to(draft) else blocked,
            kept=out / kept,
        ) from error
    _write({name: old[name] for name in old.keys() - outdated} | new, out / OUTPUT_MARK)
    for folder in sorted({parent for name in outdated for parent in Path(name).parents})[::-1]:
        with suppress(OSError):  # it is not empty
            (out / folder).rmdir()


def _outdated(out: Path, old: Ledger, names: list[str], job: str) -> list[str]:
    """A page left from an earlier run, for a unit that is gone, would pass for a current one."""
    tops = {name.partition("/")[0] for name in names}

    def is_outdated(name: str) -> bool:
        top = name.split("/")[2 if name.startswith(f"{WAITING}/") else 0]
        return top in tops or job in old[name].split()

    # The folder is listed, and the ledger only asked, so that no path in it can lead elsewhere.
    present = (path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file())
    return sorted(name for name in present if name in old and is_outdated(name))


def _move_all_or_none(moves: Iterable[tuple[Path, Path]]) -> None:
    done = []
    try:
        for path, target in moves:
            move(path, target)
            done.append((path, target))
    except BaseException:
        for path, target in reversed(done):
            move(target, path)
        raise


def _read(path: Path) -> Ledger:
    try:
        return {name: str(entry) for name, entry in dict(json.loads(path.read_bytes())).items()}
    except (FileNotFoundError, ValueError, TypeError):
        return {}  # so that whatever is there counts as the user's


def _write(ledger: Mapping[str, str], path: Path) -> None:
    with atomic_file(path) as draft:
        draft.write_text(json.dumps(ledger, indent=0, sort_keys=True), encoding="utf-8")


def _unused_time_in(folder: Path) -> str:
    now = time.strftime("%Y-%m-%d %H.%M.%S")
    n_taken = len(list(folder.glob(f"{now}*")))
    return f"{now} ({n_taken + 1})" if n_taken else now


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_in(path.parent)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _draft_in(folder: Path) -> Path:
    """The name is short, since drafts nest and Windows limits a path to 260 characters."""
    return folder / f".draft-{secrets.token_hex(4)}"


def _sealed(path: Path) -> str:
    """The digest of a file, once it is safe on the disk."""
    _flush(path)
    return digest(path)


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
