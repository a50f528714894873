"""Changes to drillwise.toml that leave the rest of it, comments included, as it was."""

import shutil
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from drillwise.errors import InputError
from drillwise.files import atomic_file
from drillwise.settings import SETTINGS_FILE, Settings, validated

Key = tuple[str, ...]
Changes = Mapping[Key, Any]
"""New values by their path in the file. None removes one."""


@contextmanager
def changing(folder: Path, changes: Changes) -> Iterator[Settings]:
    """Yield the settings as they would be, and write them if the block ends well."""
    old = text_in(folder)
    new = edited(old, changes)
    yield validated(Settings, tomllib.loads(new), SETTINGS_FILE)
    if new != old:
        write_text(folder, new)


def as_changed(folder: Path, changes: Changes) -> Settings:
    """The settings as they would be. Nothing is written."""
    return validated(Settings, tomllib.loads(edited(text_in(folder), changes)), SETTINGS_FILE)


def text_in(folder: Path) -> str:
    path = folder / SETTINGS_FILE
    return path.read_bytes().decode("utf-8-sig").replace("\r\n", "\n") if path.exists() else ""


def write_text(folder: Path, text: str) -> None:
    """With the file's own line ends and permissions."""
    path = (folder / SETTINGS_FILE).resolve()
    newline = "\r\n" if path.exists() and b"\r\n" in path.read_bytes() else "\n"
    with atomic_file(path) as draft:
        draft.write_text(text, encoding="utf-8", newline=newline)
        if path.exists():
            shutil.copymode(path, draft)


def value_at(values: Mapping[str, Any], key: Key) -> Any:
    found: Any = values
    for name in key:
        found = found.get(name) if isinstance(found, Mapping) else None
    return found


def as_toml(value: Any) -> str:
    """On one line."""
    holder = tomlkit.array()
    holder.append(value)
    return holder.as_string()[1:-1]


def edited(text: str, changes: Changes) -> str:
    if text and not text.endswith("\n"):
        text += "\n"  # else tomlkit may add to the last line
    for key, value in changes.items():
        wanted = tomllib.loads(text)
        _put(wanted, key, value)
        if wanted != tomllib.loads(text):
            new = _with_change(text, key, value, wanted)
            text = _with_comments_of(text, new)
    return text


def leaves(values: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from leaves(value, (*above, name))
        else:
            yield (*above, name), value


def _with_change(text: str, key: Key, value: Any, wanted: dict[str, Any]) -> str:
    """TOML can say one thing in many ways, so the edit is read back before it is trusted."""
    for way in (_in_place, _at_the_top, _at_the_end):
        with suppress(TOMLKitError, ValueError, KeyError):
            if tomllib.loads(new := way(text, key, value)) == wanted:
                return new
    raise InputError(
        "{key} could not be changed without disturbing the rest of drillwise.toml. "
        "Change it there with a text editor.",
        key=".".join(key),
    )


def _in_place(text: str, key: Key, value: Any) -> str:
    document = tomlkit.parse(text)
    _put(document, key, value)
    return document.as_string()


def _at_the_top(text: str, key: Key, value: Any) -> str:
    """Among dotted keys, where tomlkit would open a table that swallows the lines below."""
    return f"{tomlkit.key(key).as_string()} = {as_toml(value)}\n{_in_place(text, key, None)}"


def _at_the_end(text: str, key: Key, value: Any) -> str:
    """In a table of its own, beside dotted keys that stand under another table's header."""
    header, name = tomlkit.key(key[:-1]).as_string(), tomlkit.key(key[-1]).as_string()
    return f"{_in_place(text, key, None)}\n[{header}]\n{name} = {as_toml(value)}\n"


def _put(table: MutableMapping[str, Any], key: Key, value: Any) -> None:
    """A table that this leaves empty goes too."""
    name, rest = key[0], key[1:]
    if name not in table:
        for part in reversed(rest):
            value = None if value is None else {part: value}
        if value is not None:
            table[name] = value
    elif rest:
        _put(table[name], rest, value)
        if not table[name]:
            del table[name]
    elif value is None:
        del table[name]
    else:
        table[name] = value


def _with_comments_of(old: str, new: str) -> str:
    """A removed table takes with it the comments up to the next, which may be about that one."""
    kept = set(new.splitlines())
    lost = [line for line in old.splitlines() if line.lstrip()[:1] == "#" and line not in kept]
    return "\n".join([new.rstrip("\n"), *lost, ""]) if lost else new
