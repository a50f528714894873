"""Where drillwise.toml is at fault, so that a page can offer to mend just that."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from drillwise.errors import InputError
from drillwise.language import Language
from drillwise.settings import Settings
from drillwise.settings.editing import Key, text_in, value_at


@dataclass(frozen=True)
class SettingsFaults:
    error: InputError
    values: dict[Key, Any] = field(default_factory=dict)
    """Those that cannot be used, where the file is TOML."""
    line: tuple[int, str] | None = None
    """The number and text of the first line that is not."""
    language: Language | None = None


def find_faults(folder: Path, error: InputError) -> SettingsFaults:
    """`error` is what reading the settings raised."""
    try:
        values = tomllib.loads(text := text_in(folder))
    except tomllib.TOMLDecodeError as cause:
        lines = text.rstrip("\n").split("\n")
        named = re.search(r"at line (\d+)", str(cause))
        number = min(int(named[1]), len(lines)) if named else len(lines)
        return SettingsFaults(error, line=(number, lines[number - 1]))
    except (UnicodeDecodeError, RecursionError):
        return SettingsFaults(error)
    language = values.get("language")
    faulty = {key: value_at(values, key) for key in faulty_keys(values)}
    return SettingsFaults(error, faulty, None, language if language in get_args(Language) else None)


def faulty_keys(values: Mapping[str, Any]) -> list[Key]:
    try:
        Settings.model_validate(values)
    except ValidationError as error:
        keys = (_written_part(values, fault["loc"]) for fault in error.errors())
        return list(dict.fromkeys(filter(None, keys)))
    return []


def _written_part(values: Any, location: Sequence[str | int]) -> Key:
    """A fault's location may go on into a list, a type's name or a key that is missing."""
    key: Key = ()
    for name in location:
        if not isinstance(values, Mapping) or name not in values:
            break
        key, values = (*key, str(name)), values[name]
    return key
