"""Times in seconds, from 3'45", 3分45秒, 3:45, 3.45, 345 or a spreadsheet's 03:45:00."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from drillwise.records.vocabulary import folded
from drillwise.values.cells import Floats
from drillwise.values.events import Span

SECONDS, MINUTES_SECONDS, DECIMAL_MINUTES, MMSS, DAYS = (
    "seconds", "minutes.seconds", "decimal-minutes", "mmss", "days",
)  # fmt: skip
CLOCK_FORMATS = ("m:ss", "h:mm", "h:mm:ss")
NUMBER_FORMATS = (SECONDS, MINUTES_SECONDS, DECIMAL_MINUTES, MMSS)
FRACTIONS = {"tenths": 10, "hundredths": 100}
"""Of a second. Only a header's example or the user says that numbers are these."""
SURE_ODDS = 20_000

_MARKS = str.maketrans("’‘′´`”“;,", "'''''\"\":.")
_SPELLED = re.compile(
    r"(?:(\d+)(?:h|hrs?|hours?|小?时))?"
    r"(?:(\d+(?:\.\d+)?)(?:'|分钟?|min(?:ute)?s?|m(?=\d+(?:\.\d+)?s)))?"
    r"(?:(\d+(?:\.\d+)?)(?:(?:\"|秒|s|sec(?:ond)?s?)(\d{1,3})?)?)?",
    re.A,
)
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):(\d\d(?:\.\d+)?)(?: ?[ap]m)?", re.A)


@dataclass(frozen=True)
class Clock:
    """What a text may mean, in seconds, in each format. The likeliest is first."""

    readings: dict[str, float]
    ends_in_zeros: bool = False


@lru_cache(2**16)
def parse_clock(text: str) -> Clock | None:
    text = (
        folded(text).translate(_MARKS).replace("''", '"').replace("分半", "分30").replace(" ", "")
    )
    if found := _CLOCK.fullmatch(text):
        middle, last = int(found[2]), float(found[3])
        if found[1] is None:
            ways = (
                {"m:ss": middle * 60 + last, "h:mm": middle * 3600 + last * 60} if last < 60 else {}
            )
            return Clock({**ways, "s:cc": middle + last / 100})
        first = (
            int(found[1]) % 12 + 12 * text.endswith("pm") if text.endswith("m") else int(found[1])
        )
        ways = {"h:mm:ss": first * 3600 + middle * 60 + last} if last < 60 else {}
        ways |= {"m:ss": first * 60 + middle + last / 100} if first or not last or not ways else {}
        return Clock(ways, last == 0) if middle < 60 else None
    found = _SPELLED.fullmatch(text)
    if not found or len(text) > 30 or not re.search(r"[^\d.]", text):
        return None
    hours, minutes, seconds, fraction = found.groups()
    if (hours or minutes) and float(seconds or 0) >= 60:
        return None
    whole = int(hours or 0) * 3600 + float(minutes or 0) * 60 + float(seconds or 0)
    ways = {"spelled": whole + float(f"0.{fraction or 0}")}
    # People confuse the two marks: 7'5 for a sprint, and 3"45 for a run.
    if found := re.fullmatch(r"(\d\d?)'(\d\d?)", text):
        ways["s:cc"] = float(f"{found[1]}.{found[2]}")
    elif found := re.fullmatch(r'(\d\d?)"([0-5]\d)', text):
        ways["m:ss"] = int(found[1]) * 60 + int(found[2])
    return Clock(ways)


def read_clocks(clocks: list[Clock], chosen: str | None, expected: Span | None) -> list[float]:
    """A text's readings differ sixtyfold, so the size of the column's times settles each."""
    if not clocks:
        return []
    certain = [next(iter(c.readings.values())) for c in clocks if not c.ends_in_zeros]
    if chosen in CLOCK_FORMATS:
        return [c.readings.get(chosen, next(iter(c.readings.values()))) for c in clocks]
    reach = math.log(4)
    # A name can mislead: a sprint circuit takes minutes.
    if expected and 2 * sum(_may_last(clock, expected) for clock in clocks) >= len(clocks):
        typical = math.sqrt(expected[0] * expected[1])
        reach = max(reach, math.log(2 * expected[1] / typical))
    elif certain:
        typical = float(np.median(certain))
    else:
        # Typed as 3:45, which a spreadsheet takes for a time of day.
        has_hours = any(clock.readings["h:mm:ss"] >= 3600 for clock in clocks)
        typical = float(np.median([c.readings["m:ss" if has_hours else "h:mm:ss"] for c in clocks]))

    def nearest(clock: Clock) -> float:
        likeliest, *_ = clock.readings.values()
        if expected and expected[0] <= likeliest <= expected[1]:
            return likeliest
        best = min(clock.readings.values(), key=lambda seconds: _distance(seconds, typical))
        seconds = best if _distance(best, typical) < reach else likeliest
        # 3:75 is a slip among times of minutes, and not 3.75 seconds.
        return math.nan if [*clock.readings] == ["s:cc"] and typical > 4 * seconds else seconds

    return [nearest(clock) for clock in clocks]


def _may_last(clock: Clock, span: Span) -> bool:
    return any(span[0] / 2 <= seconds <= span[1] * 2 for seconds in clock.readings.values())


def in_seconds(numbers: Floats, way: str) -> Floats:
    """NaN where a number cannot be in that format."""
    return np.round(_CONVERSIONS[way](numbers), 6)


def example(numbers: Floats, way: str) -> str:
    """One of the numbers and what it would mean, such as "3.45 = 3:45"."""
    if way not in NUMBER_FORMATS:
        return ""
    numbers = np.unique(numbers)
    pairs = zip(numbers, in_seconds(numbers, way), strict=True)
    shown = [f"{n:g} = {s // 60:.0f}:{s % 60:05.2f}" for n, s in pairs if not np.isnan(s)]
    return max(shown, key=lambda text: text.index("="), default="").removesuffix(".00")


def fitting_formats(numbers: Floats, ways: list[str], expected: Span | None) -> list[str]:
    """Those of the formats that a column's distinct numbers leave possible."""
    numbers = numbers[numbers > 0]
    if not len(numbers):
        return ways[:1]
    fitting = []
    for way in ways:
        seconds = in_seconds(numbers, way)
        if np.isnan(seconds).mean() <= 0.5 and (
            expected is None or expected[0] <= np.nanmedian(seconds) <= expected[1]
        ):
            fitting.append(way)
    # Whole seconds are far commoner than 345 for 3:45, which one slip is enough to rule out.
    for sixty, last_digits, least in ((MINUTES_SECONDS, numbers * 100, 0.5), (MMSS, numbers, 1)):
        if sixty in fitting and len(ways) > 1:
            odds = _odds_of_sixtieths(np.round(last_digits, 6))
            if odds > SURE_ODDS:
                fitting = [sixty]
            elif odds < least:
                fitting.remove(sixty)
    readings = {in_seconds(numbers, way).tobytes() for way in fitting}
    return fitting if len(readings) > 1 else fitting[:1]


def all_show_sixtieths(columns: list[tuple[Floats, Span | None]]) -> bool:
    """Whether races that are each too few to show minutes.seconds do so together."""
    races = [(np.unique(numbers[numbers > 0]), span) for numbers, span in columns if span]
    odds = (
        _odds_of_sixtieths(np.round(numbers * 100, 6))
        for numbers, span in races
        if fitting_formats(numbers, [MINUTES_SECONDS], span)
    )
    return math.prod(odds) > SURE_ODDS


def _odds_of_sixtieths(numbers: Floats) -> float:
    """How much likelier the last two digits are if they count seconds, allowing a few slips.

    It takes twenty different values, none of them 60 or more, to be sure.
    """
    minutes, last = np.divmod(numbers, 100)
    is_over = (last >= 60) | (last != last.round())
    n_over, n_under = int(is_over.sum()), int((~is_over & (last > 0)).sum())
    _, per_minute = np.unique(minutes[~is_over], return_counts=True)
    if per_minute.sum() - per_minute.max(initial=0) < 3:
        return 0.6**n_over  # nearly all within one minute, where any numbers would look the same
    return math.exp(min(n_under * math.log(0.99 / 0.6) + n_over * math.log(0.01 / 0.4), 50))


def _distance(seconds: float, typical: float) -> float:
    return abs(math.log((seconds + 1e-3) / (typical + 1e-3)))


def _sixtieths(numbers: Floats) -> Floats:
    minutes, seconds = np.divmod(np.round(numbers, 6), 100)
    return np.where(seconds < 60, minutes * 60 + seconds, np.nan)


_CONVERSIONS: dict[str, Callable[[Floats], Floats]] = {
    SECONDS: lambda numbers: numbers,
    MINUTES_SECONDS: lambda numbers: _sixtieths(numbers * 100),
    DECIMAL_MINUTES: lambda numbers: numbers * 60,
    MMSS: _sixtieths,
    "tenths": lambda numbers: numbers / 10,
    "hundredths": lambda numbers: numbers / 100,
    DAYS: lambda numbers: np.round(numbers * 86400, 2),
}
