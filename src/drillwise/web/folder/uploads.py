"""New files for the folder. Each has an outcome of its own, and a file replaced is kept."""

import filecmp
import re
import shutil
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, Literal

from drillwise.errors import InputError
from drillwise.files import TABLE_SUFFIXES, atomic_file
from drillwise.jobs.check import check
from drillwise.language import _, later
from drillwise.settings import Settings
from drillwise.sheets import MOST_WORKBOOK_BYTES, hide, input_files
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


def add_files(
    folder: Path, settings: Settings, files: Iterable[tuple[str, BinaryIO]]
) -> list[Upload]:
    """For the holder of the edit lock. A file that cannot be read never displaces one that can."""
    with TemporaryDirectory() as temporary:
        names: set[str] = set()
        received = [_received(Path(temporary), names, *file) for file in files]
        # With a standard named, a new copy of its file would be passed over and not checked.
        plain = settings.model_copy(update={"standard": None})
        unusable = check(temporary, settings=plain).unusable if names else {}
        present = _by_name(folder)
        return [
            it if isinstance(it, Upload) else _add(folder, it, present.get(_key(it.name)), unusable)
            for it in received
        ]


def saved_in(folder: Path, given: str, content: BinaryIO) -> Path:
    path = folder / safe_name(given)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
    return path


def _received(temporary: Path, names: set[str], given: str, content: BinaryIO) -> Path | Upload:
    """Where it waits to be read, or its outcome if that is known already."""
    if given.startswith(_COMPANIONS):
        return Upload(hide(given), "skipped")
    try:
        if (key := _key(safe_name(given))) in names:
            raise InputError("Two of these files are called {file}. Rename one.", file=given)
        names.add(key)
        return saved_in(temporary, given, content)
    except (InputError, OSError) as error:
        return Upload(hide(given), "refused", error)


def _by_name(folder: Path) -> dict[str, Path]:
    """What an upload replaces: its namesake in the folder, else its only one in a sub-folder."""
    within = [path for path in input_files([folder]).values() if path.is_relative_to(folder)]
    counts = Counter(_key(path.name) for path in within)
    alone = [path for path in within if counts[_key(path.name)] == 1]
    return {_key(path.name): path for path in [*alone, *folder.iterdir()]}


def _add(folder: Path, new: Path, old: Path | None, unusable: Mapping[str, InputError]) -> Upload:
    path = old or folder / new.name
    name = hide(path.relative_to(folder).as_posix())
    if cause := unusable.get(hide(new.name)):
        return Upload(hide(new.name), "refused", cause)
    try:
        if old and filecmp.cmp(old, new, shallow=False):
            return Upload(name, "same")
        if old:
            Versions(folder).keep(old)
        with atomic_file(path) as draft:
            shutil.copyfile(new, draft)
    except OSError as error:
        return Upload(name, "refused", error)
    return Upload(name, "replaced" if old else "added")


def _key(name: str) -> str:
    """Windows and macOS take such names for one."""
    return unicodedata.normalize("NFC", name).casefold()
