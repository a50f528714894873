"""How numbers, times, ranges and dates are written in a standard's cells."""

import datetime
import re
from functools import lru_cache
from math import inf

from drillwise.errors import InputError
from drillwise.records.roster import ON_THE_DAY
from drillwise.records.vocabulary import folded, key, label_key, meaning
from drillwise.standards.standard import Condition
from drillwise.values.numbers import plain_number
from drillwise.values.times import Clock, parse_clock
from drillwise.values.typed import typed_date

_RANGES = (
    "(?P<low>.+?)(?:~|-|–|—|to|至|到)(?P<high>.+)",
    "(?:≥|>=)(?P<low>.+)",
    "(?:≤|<=|~|upto)(?P<high>.+)",
    "(?P<low>.+?)(?:~|\\+|及?以上|andover)",
    "(?P<high>.+?)(?:及?以下|andunder)",
)
_YES = {"yes", "y", "true", "1", "是", "√"}
_NO = {"no", "n", "false", "0", "否", "×"}

_remembered = lru_cache(2**13)  # a table repeats its marks many times


def alternatives(text: str) -> list[str]:
    return [part.strip() for part in re.split("[|｜;；、]", text) if part.strip()]


@_remembered
def number(text: str) -> float | None:
    return plain_number(text)


def amount(text: str) -> float:
    """A number or percentage that is not negative."""
    value = number(_tight(text).removesuffix("%"))
    if value is None or value < 0:
        raise InputError("“{text}” should be a number, 0 or more.", text=text)
    return value / 100 if _tight(text).endswith("%") else value


def yes(text: str) -> bool:
    if key(text) not in _YES | _NO:
        raise InputError("“{text}” should be yes or no.", text=text)
    return key(text) in _YES


@_remembered
def clock(text: str) -> Clock | None:
    """12:30, 12'30" or 1:02:30. A standard is exact, so 85分 and 3:75 are not times."""
    time = parse_clock(text) if re.search("[:'′分][0-5][0-9]", _tight(text)) else None
    return time if time and next(iter(time.readings)) in ("m:ss", "h:mm:ss", "spelled") else None


def is_value(text: str) -> bool:
    return number(text) is not None or clock(text) is not None


@_remembered
def ends(text: str) -> tuple[str | None, str | None] | None:
    """The two ends of a range such as 17~21, 62+ or 24以下; None for an open end."""
    for pattern in () if is_value(text) else _RANGES:
        match = re.fullmatch(pattern, _tight(text).replace("岁", ""))
        found = match.groupdict() if match else {}
        if found and all(map(is_value, found.values())):
            return found.get("low"), found.get("high")
    return None


def decimals(text: str | None) -> int:
    match = re.search(r"(?:\.(\d+)|,(\d\d?))$", text or "")
    return len(match[1] or match[2]) if match else 0


def day(text: str) -> int:
    """Days from 1970."""
    return (typed_date(text) - datetime.date(1970, 1, 1)).days


def condition(attribute: str, text: str) -> Condition:
    words, spans = set(), []
    for part in alternatives(text):
        if span := _span(part):
            spans.append(span)
        elif attribute in ON_THE_DAY:
            raise InputError(
                "“{text}” should be a number or a range such as 17~21 or 62+. "
                "Spreadsheets turn 1-2 into a date, so type 1~2.",
                text=part,
            )
        if attribute not in ON_THE_DAY:
            words.add(_sex(part) if attribute == "sex" else label_key(part))
    return Condition(attribute, frozenset(words), tuple(spans))


def _span(text: str) -> tuple[float, float] | None:
    """17~21 holds everything from 17 up to, but without, 22."""
    low, high = ends(text) or (text, text)
    start, stop = number(low) if low else -inf, number(high) if high else inf
    if start is None or stop is None or start > stop:
        return None
    return start, round(stop + 10.0 ** -max(decimals(low), decimals(high)), 9)


def _sex(text: str) -> str:
    if sex := meaning("sexes", text):
        return label_key(sex)
    raise InputError("“{text}” should be M, F, 男 or 女, or blank for everyone.", text=text)


def _tight(text: str) -> str:
    return folded(text).replace(" ", "").replace("−", "-").replace("’", "'").replace("”", '"')
