"""Units: converting between them, and showing scores in them."""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from math import isnan
from typing import Any

from drillwise.language import _, current_language
from drillwise.records.vocabulary import folded

# name: (what it measures, its size, its other spellings)
_UNITS = {
    "s": ("time", "1", "sec secs second seconds 秒 m:ss mm:ss min:s min:sec 分:秒 分秒 h:mm:ss"),
    "min": ("time", "60", "mins minute minutes 分钟"),
    "h": ("time", "3600", "hr hour hours 小时"),
    "kg": ("mass", "1", "kgs kilogram kilograms 千克 公斤"),
    "lb": ("mass", "0.45359237", "lbs pound pounds 磅"),
    "斤": ("mass", "0.5", "jin"),
    "mm": ("length", "0.001", "毫米 公厘"),
    "cm": ("length", "0.01", "centimetres centimeters 厘米 公分"),
    "m": ("length", "1", "metre metres meter meters 米 公尺"),
    "km": ("length", "1000", "千米 公里"),
    "in": ("length", "0.0254", "inch inches 英寸 英吋"),
    "ft": ("length", "0.3048", "foot feet 英尺 英呎"),
    "ml": ("volume", "1", "cc 毫升"),
    "l": ("volume", "1000", "litre litres liter liters 升 公升"),
    "reps": ("count", "1", "rep repetitions count times 次 个 下 次数 次/分 次/分钟"),
    "points": ("points", "1", "point pts marks 分"),
}
_UPS = ("pull", "push", "sit", "chin", "curl", "press")
_NAMES = {other: name for name, unit in _UNITS.items() for other in (name, *unit[2].split())}


@cache
def canonical(unit: str | None) -> str | None:
    return _NAMES.get(folded(unit), folded(unit)) if unit else None


def factor(source: str | None, target: str | None) -> Fraction | None:
    """What a number in `source` is multiplied by to be in `target`; None if nothing is."""
    source, target = canonical(source), canonical(target)
    if source is None or target is None or source == target:
        return Fraction(1)
    if source in _UNITS and target in _UNITS and _UNITS[source][0] == _UNITS[target][0]:
        return Fraction(_UNITS[source][1]) / Fraction(_UNITS[target][1])
    return None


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
