"""New files for the folder. Each has an outcome of its own, and a file replaced is kept."""

import filecmp
import re
import shutil
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, Literal

from drillwise.errors import InputError
from drillwise.files import TABLE_SUFFIXES, atomic_file
from drillwise.jobs.check import Checked, check
from drillwise.language import _, later
from drillwise.records import Records
from drillwise.settings import Settings
from drillwise.sheets import MOST_WORKBOOK_BYTES, hide, input_files
from drillwise.web.folder.versions import Versions

MOST_UPLOAD_BYTES = MOST_WORKBOOK_BYTES
MOST_NAME_BYTES = 200
_DEVICE = re.compile(r"(con(in\$|out\$)?|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


Fate = Literal["added", "replaced", "beside", "same", "skipped", "refused"]
_FATES = {
    "added": later("{file} was added."),
    "replaced": later("{file} replaced the file of that name, which is kept and can be restored."),
    "beside": later("A file of that name holds another test, so this one was added as {file}."),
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
    folder: Path, settings: Settings, held: Records | None, files: Iterable[tuple[str, BinaryIO]]
) -> list[Upload]:
    """For the holder of the edit lock. `held` is what the folder holds so far.

    A file that cannot be read never displaces one that can.
    """
    with TemporaryDirectory() as temporary:
        names: set[str] = set()
        received = [_received(Path(temporary), names, *file) for file in files]
        # With a standard named, a new copy of its file would be passed over and not checked.
        checked = check(temporary, settings=settings.model_copy(update={"standard": None}))
        shelf = _Shelf(folder, held, checked)
        return [it if isinstance(it, Upload) else shelf.add(it) for it in received]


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


class _Shelf:
    """The folder's files, and which of them each new one replaces."""

    def __init__(self, folder: Path, held: Records | None, new: Checked) -> None:
        self.folder, self.held, self.new = folder, held, new
        within = [path for path in input_files([folder]).values() if path.is_relative_to(folder)]
        counts = Counter(_key(path.name) for path in within)
        alone = [path for path in within if counts[_key(path.name)] == 1]
        self.namesakes = {_key(path.name): path for path in [*alone, *folder.iterdir()]}
        """In the folder itself, else the only one in a sub-folder."""

    def add(self, new: Path) -> Upload:
        if cause := self.new.unusable.get(hide(new.name)):
            return Upload(hide(new.name), "refused", cause)
        old, path = self._place_for(new)
        try:
            if old and filecmp.cmp(old, new, shallow=False):
                return Upload(self._name(path), "same")
            if old:
                Versions(self.folder).keep(old)
            with atomic_file(path) as draft:
                shutil.copyfile(new, draft)
        except OSError as error:
            return Upload(self._name(path), "refused", error)
        self.namesakes[_key(path.name)] = path
        return Upload(
            self._name(path), "replaced" if old else "added" if path.name == new.name else "beside"
        )

    def _place_for(self, new: Path) -> tuple[Path | None, Path]:
        """Each term's results may come under one name, and must not displace the last term's."""
        name, numbers = new.name, count(2)
        while (old := self.namesakes.get(_key(name))) and self._is_other_test(old, new):
            name = f"{new.stem} ({next(numbers)}){new.suffix}"
        return old, old or self.folder / name

    def _is_other_test(self, old: Path, new: Path) -> bool:
        """It shares no day, and most results differ: otherwise only a date was corrected."""
        if not self.held:
            return False
        before = self.held.results.filter(_file=self._name(old))
        after = self.new.records.results.filter(_file=hide(new.name))
        days = [{*it["date"].dt.date().drop_nulls().unique()} for it in (before, after)]
        kept = after.join(before, on=["trainee", "subject", "score"], how="semi")
        return all(days) and not days[0] & days[1] and kept.height < after.height / 2

    def _name(self, path: Path) -> str:
        return hide(path.relative_to(self.folder).as_posix())


def _key(name: str) -> str:
    """Windows and macOS take such names for one."""
    return unicodedata.normalize("NFC", name).casefold()
