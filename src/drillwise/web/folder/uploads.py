"""New files for the folder. No file that is there already is ever changed."""

import hashlib
import re
import shutil
import unicodedata
from itertools import count
from pathlib import Path
from typing import BinaryIO, Literal

from drillwise.errors import InputError
from drillwise.files import TABLE_SUFFIXES, atomic_file
from drillwise.sheets import MOST_WORKBOOK_BYTES, hide

MOST_UPLOAD_BYTES = MOST_WORKBOOK_BYTES
MOST_NAME_BYTES = 200
_DEVICE = re.compile(r"(con(in\$|out\$)?|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


def is_companion(given: str) -> bool:
    """What Office and macOS keep beside a spreadsheet, and "select all" picks up."""
    return given.startswith(("~$", "._")) or given == ".DS_Store"


def safe_name(given: str) -> str:
    """A plain name that means the same on every system, and that the reader does not pass over."""
    name = re.split(r"[/\\]", unicodedata.normalize("NFC", given))[-1]
    name = name.replace("%22", "_")  # how browsers send a quotation mark
    name = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in name)
    stem, dot, suffix = name.rstrip(". ").rpartition(".")
    if dot + suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(
            "{file} is not a spreadsheet, so nothing was added. Choose xlsx, xls, ods, CSV or "
            "TSV files.",
            file=hide(name),
        )
    stem = re.sub(r"^(?:[. ]|~\$|__MACOSX)+", "", stem)
    stem = stem.encode()[:MOST_NAME_BYTES].decode(errors="ignore")
    return f"{'_' if not stem or _DEVICE.match(stem) else ''}{stem}.{suffix}"


def add_file(
    folder: Path, name: str, content: BinaryIO
) -> tuple[Literal["added", "same", "beside"], str]:
    """What became of it, and under which name. Another file of that name keeps its place."""
    taken = {_key(path.name): path for path in folder.iterdir()}
    wanted, digest = folder / name, _digest(content)
    for n in count(1):
        path = wanted if n == 1 else wanted.with_stem(f"{wanted.stem} ({n})")
        if (other := taken.get(_key(path.name))) is None:
            break
        if other.is_file():
            with other.open("rb") as file:
                if _digest(file) == digest:
                    return "same", other.name
    content.seek(0)
    with atomic_file(path) as draft, draft.open("wb") as file:
        shutil.copyfileobj(content, file)
    return "added" if path == wanted else "beside", path.name


def _key(name: str) -> str:
    """Windows and macOS take such names for one."""
    return unicodedata.normalize("NFC", name).casefold()


def _digest(file: BinaryIO) -> bytes:
    return hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]
