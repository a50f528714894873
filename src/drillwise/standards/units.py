"""Scores and distances, shown in their subject's unit."""

import re
from collections.abc import Mapping
from math import isnan
from typing import Any

from drillwise.language import _, current_language
from drillwise.records.units import canonical

_UPS = ("pull", "push", "sit", "chin", "curl", "press")


def show_score(score: float | None, subject: Mapping[str, Any]) -> str:
    """12:30, 7.1 s, 248 cm, 15 or a grade word. `subject` is a row of the subject table."""
    if score is None or isnan(score):
        return ""
    if words := subject.get("_scale"):
        return words[min(max(round(score), 0), len(words) - 1)]
    if canonical(subject.get("unit")) == "reps":
        return _number(score, 1)
    return _quantity(score, subject.get("unit"))


def show_distance(distance: float | None, subject: Mapping[str, Any]) -> str:
    """The size of a difference between two scores: 12 s, 1:05, 2 pull-ups or 1 grade."""
    if distance is None or isnan(distance):
        return ""
    size = _number(abs(distance), 1)
    if subject.get("_scale"):
        return _("1 grade") if size == "1" else _("{n} grades", n=size)
    if canonical(subject.get("unit")) == "reps":
        named = re.search(r"([a-z]+?)[-_ ]?ups?\b", subject.get("subject", "").lower())
        if named and named[1] in _UPS and current_language() == "en":
            return f"{size} {named[1]}-up" + "s" * (size != "1")
        return _("1 rep") if size == "1" else _("{n} reps", n=size)
    return _quantity(abs(distance), subject.get("unit"))


def _quantity(value: float, unit: str | None) -> str:
    if canonical(unit) != "s":
        return f"{_number(value, 2)} {unit or ''}".strip()
    if round(value, 2) < 60:
        return _("{n} s", n=_number(value, 2))
    seconds, hundredths = divmod(round(value * 100), 100)
    minutes, seconds = divmod(seconds, 60)
    clock = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{clock}:{seconds:02}" + f".{hundredths:02}".rstrip("0").rstrip(".")


def _number(value: float, decimals: int) -> str:
    return f"{value:z.{decimals}f}".rstrip("0").rstrip(".")
