"""Which files of a folder are input, and in what order they are read."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from drillwise.errors import InputError
from drillwise.files import TABLE_SUFFIXES, is_output_folder
from drillwise.records.vocabulary import folded
from drillwise.sheets.dates import MONTHS
from drillwise.sheets.privacy import hide

IN_TURN = {
    **{word: n for n, word in enumerate("一二三四五六七八九十", 1)},
    **{word: n for n, word in enumerate(MONTHS, 1)},
    **{word: n for n, word in enumerate(("spring", "summer", "autumn", "winter"), 1)},
    **{word: n for n, word in enumerate("春夏秋冬", 1)},
    **{"十一": 11, "十二": 12, "上": 1, "下": 2, "fall": 3, "pre": 1, "post": 2},
}
_COUNTED = re.compile(rf"([0-9]+|十[一二]|{'|'.join(IN_TURN)})")


def input_files(paths: Sequence[Path], leave_out: Path | None = None) -> dict[str, Path]:
    """Each file by the name that messages and drillwise.toml give it: its path from its folder."""
    found: dict[Path, str] = {}
    for path in paths:
        if not path.exists():
            raise InputError("{path} does not exist.", path=hide(str(path)))
        if is_output_folder(path):
            raise InputError(
                "{path} is a folder of drillwise's output. Give the folder of your own files.",
                path=path,
            )
        for file in _within(path) if path.is_dir() else [path]:
            name = file.relative_to(path) if path.is_dir() else Path(file.name)
            name = (
                name
                if name.as_posix() not in found.values()
                else Path(path.name if path.is_dir() else path.parent.name, name)
            )
            found.setdefault(file.resolve(), name.as_posix())
    found.pop(leave_out.resolve() if leave_out else Path(), None)
    named: dict[str, Path] = {}
    for file in sorted(found, key=lambda file: _natural(found[file])):
        shown = hide(unicodedata.normalize("NFC", found[file].encode(errors="replace").decode()))
        named[shown if shown not in named else f"{shown} ({len(named)})"] = file
    return named


def _within(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")):
            continue
        if path.is_dir() and not path.is_symlink() and not is_output_folder(path):
            yield from _within(path)
        elif path.is_file() and path.suffix.lower() in TABLE_SUFFIXES:
            yield path


def _natural(name: str) -> list[tuple[int, str]]:
    """Puts 第二季度 before 第三季度, since undated rounds are in the order of their files."""
    stem, _, suffix = folded(name).rpartition(".")
    parts = _COUNTED.split(stem)
    keys = [
        (int(part) if part.isdecimal() else IN_TURN[part], "") if i % 2 else (0, part)
        for i, part in enumerate(parts)
    ]
    return [*keys, (-1, suffix)]
