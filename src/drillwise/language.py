"""Messages in English, simplified Chinese and traditional Chinese.

The English text is the key. Each file in `translations/` maps it to [simplified, traditional].
"""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh-Hans", "zh-Hant"]

_language: ContextVar[Language] = ContextVar("language", default="en")


@cache
def catalogue() -> dict[str, list[str]]:
    files = sorted(Path(__file__).with_name("translations").glob("*.toml"))
    return {
        english: chinese
        for file in files
        for english, chinese in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }


def current_language() -> Language:
    return _language.get()


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


def _(english: str, /, **values: object) -> str:
    """Translate a message into the current language and fill in its `{names}`."""
    text = english
    if (language := current_language()) != "en" and english in catalogue():
        text = catalogue()[english][language == "zh-Hant"]
    return text.format(**values) if values else text


def later(english: str) -> str:
    """Mark a message that is kept in English now and passed to `_` when it is shown."""
    return english
