"""New files for the folder. Each has an outcome of its own, and a file replaced is kept."""

import filecmp
import re
import shutil
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, Literal

from drillwise.errors import InputError
from drillwise.files import TABLE_SUFFIXES, atomic_file
from drillwise.jobs.check import check
from drillwise.language import _, later
from drillwise.settings import Settings
from drillwise.sheets import MOST_WORKBOOK_BYTES, hide
from drillwise.web.folder.versions import Versions

MOST_UPLOAD_BYTES = MOST_WORKBOOK_BYTES
MOST_NAME_BYTES = 200
_DEVICE = re.compile(r"(con(in\$|out\$)?|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


Fate = Literal["added", "replaced", "same", "skipped", "refused"]
_FATES = {
    "added": later("{file} was added."),
    "replaced": later("{file} replaced the file of that name, which is kept and can be restored."),
    "same": later("{file} is here already, with the same content."),
    "skipped": later("{file} was skipped: Office or macOS keeps it beside the real file."),
}
_COMPANIONS = ("~$", "._", ".DS_Store")


@dataclass(frozen=True)
class Upload:
    file: str
    outcome: Fate
    cause: Exception | None = None

    @property
    def detail(self) -> str:
        if self.cause:
            return _("Not added: {cause}", cause=self.cause)
        return _(_FATES[self.outcome], file=self.file)


def safe_name(given: str) -> str:
    """A plain name that means the same on every system, and that the reader does not pass over."""
    name = re.split(r"[/\\]", unicodedata.normalize("NFC", given))[-1]
    name = name.replace("%22", "_")  # how browsers send a quotation mark
    name = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in name)
    stem, dot, suffix = name.rstrip(". ").rpartition(".")
    if dot + suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(
            "{file} is not a spreadsheet. Choose xlsx, xls, ods, CSV or TSV files.",
            file=hide(name),
        )
    stem = re.sub(r"^(?:[. ]|~\$|__MACOSX)+", "", stem)
    stem = stem.encode()[:MOST_NAME_BYTES].decode(errors="ignore")
    return f"{'_' if not stem or _DEVICE.match(stem) else ''}{stem}.{suffix}"


def add_file(folder: Path, settings: Settings, given: str, content: BinaryIO) -> Upload:
    """For the holder of the edit lock. A file that cannot be read never displaces one that can."""
    if given.startswith(_COMPANIONS):
        return Upload(hide(given), "skipped")
    try:
        with TemporaryDirectory() as temporary:
            return _add(folder, settings, saved_in(Path(temporary), given, content))
    except (InputError, OSError) as error:
        return Upload(hide(given), "refused", error)


def saved_in(folder: Path, given: str, content: BinaryIO) -> Path:
    path = folder / safe_name(given)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
    return path


def _add(folder: Path, settings: Settings, new: Path) -> Upload:
    present = {_key(path.name): path for path in folder.iterdir()}.get(_key(new.name))
    if present and filecmp.cmp(present, new, shallow=False):
        return Upload(hide(present.name), "same")
    for cause in check(new, settings=settings).unusable.values():
        raise cause
    if present:
        Versions(folder).keep(present)
    path = present or folder / new.name
    with atomic_file(path) as draft:
        shutil.copyfile(new, draft)
    return Upload(hide(path.name), "replaced" if present else "added")


def _key(name: str) -> str:
    """Windows and macOS take such names for one."""
    return unicodedata.normalize("NFC", name).casefold()
