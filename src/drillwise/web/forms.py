"""Forms that save only what the user changed, and never overwrite what the page did not show.

Each form carries, in its field `shown`, the values that its page was drawn from.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from drillwise.errors import InputError
from drillwise.language import _, later
from drillwise.settings.editing import Changes, Key, value_at

MOST_FIELDS = 20_000


class Conflict(InputError):  # noqa: N818
    def __init__(self, what: str) -> None:
        message = later(
            "Nothing was saved, because this was changed elsewhere after you opened the page: "
            "{what}. Check the page, and save again if you still want your change."
        )
        super().__init__(message, what=what)


async def _posted(request: Request) -> dict[str, str]:
    async with request.form(max_files=0, max_fields=MOST_FIELDS) as form:
        return {name: str(value) for name, value in form.items()}


Posted = Annotated[dict[str, str], Depends(_posted)]


def shown_in(posted: Mapping[str, str]) -> dict[str, Any]:
    try:
        return dict(json.loads(posted.get("shown", "{}")))
    except (ValueError, TypeError):
        raise HTTPException(400) from None


def digest_of(value: object) -> str:
    """Stands for a value that a page shows and does not send back."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def number_in(text: str) -> float | None:
    """A whole number stays whole, as a person would write it in drillwise.toml."""
    try:
        value = float(text) if text.strip() else None
    except ValueError:
        raise InputError("“{text}” is not a number.", text=text) from None
    return int(value) if value is not None and value.is_integer() and abs(value) < 1e15 else value


def plainly(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Entry:
    """A field that edits one setting. Left blank, it removes the setting."""

    key: Key
    label: str
    read: Callable[[str], Any] = number_in
    show: Callable[[Any], str] = plainly


class SettingsForm:
    """`saved` is the settings as they are now, and `posted` what a page sent, if anything."""

    def __init__(
        self, entries: Mapping[str, Entry], saved: Mapping[str, Any], posted: Mapping[str, str]
    ) -> None:
        self.entries = entries
        values = {name: value_at(saved, entry.key) for name, entry in entries.items()}
        self.shown = {
            name: "" if value is None else entries[name].show(value)
            for name, value in values.items()
        }
        self._before = self.shown | shown_in(posted)
        self._typed = {
            name: text
            for name in entries
            if name in posted and (text := posted[name].strip()) != self._before[name]
        }
        self.values = self.shown | self._typed
        """What a page shows now: the saved settings, under what the user has typed."""

    def named(self, start: str) -> list[str]:
        return [name for name in self.entries if name.startswith(start)]

    def changes(self) -> Changes:
        typed = {name: text for name, text in self._typed.items() if text != self.shown[name]}
        if stale := [name for name in typed if self._before[name] != self.shown[name]]:
            now = (
                _("{subject}: {score}", subject=self.entries[it].label, score=self.shown[it] or "—")
                for it in stale
            )
            raise Conflict("; ".join(now))
        return {
            self.entries[name].key: self.entries[name].read(text) if text else None
            for name, text in typed.items()
        }
