"""What a subject's name tells: which way is better, and how long it might take."""

import re
from dataclasses import dataclass
from functools import lru_cache

from drillwise.records.vocabulary import spaced, words

Span = tuple[float, float]
_TRAITS = ("better", "unit", "is_length", "is_vague", "least")
FASTEST_SPRINT = 10.5
"""Metres a second, up to 400 m."""


@dataclass(frozen=True)
class KnownEvent:
    better: str | None = None
    unit: str | None = None
    timed: bool = False
    seconds: Span | None = None
    """Where a group's median time would lie."""
    is_length: bool = False
    is_vague: bool = False
    """Its words, such as "time", are as often about something else."""
    least: str | None = None
    """"negative" or "positive" where its results may go below 0, or cannot be 0."""

    @property
    def is_known(self) -> bool:
        return self.better is not None


@lru_cache(2**14)
def event_named(name: str) -> KnownEvent:
    text = _in_digits(spaced(name))
    for known in words("events")["events"]:
        if re.search(known["pattern"], text):
            seconds = known.get("seconds")
            if "speed" in known and (metres := metres_in(name)):
                slowest, fastest = known["speed"]
                if metres <= 400 and known["speed"][1] > 7:
                    slowest, fastest = 2.2, max(fastest, FASTEST_SPRINT)
                seconds = (metres / fastest, metres / slowest)
            timed = any(key in known for key in ("speed", "seconds", "timed"))
            traits = {name: known[name] for name in _TRAITS if name in known}
            return KnownEvent(timed=timed, seconds=seconds and tuple(seconds), **traits)
    return KnownEvent()


def direction(name: str, unit: str | None) -> str | None:
    """Which way is better, where the name and the unit together leave no doubt."""
    event = event_named(name)
    if unit in ("s", "min", "h"):
        return event.better if event.timed else None
    if event.timed and unit is not None:
        return "higher" if unit in ("m", "km", "reps", "points", "m/s", "km/h") else None
    if event.timed:
        return None  # its numbers are not known to be times
    return event.better or ("higher" if unit in ("reps", "points") else None)


def are_two(first: str, second: str) -> bool:
    """Whether these are two known events, rather than two ways to race, as in "Mile run/walk"."""
    events = event_named(first), event_named(second)
    if all(event.timed and event.better == "lower" for event in events):
        return bool(metres_in(first) and metres_in(second))
    return all(event.is_known for event in events)


def women_first(first: str, second: str) -> bool | None:
    """Whether custom gives the first of two events to women and the second to men."""
    for women, men in words("events")["shared"]:
        for answer, (a, b) in ((True, (first, second)), (False, (second, first))):
            if re.search(women, spaced(a)) and re.search(men, spaced(b)):
                return answer
    lengths = [metres_in(name) or 0 for name in (first, second)]
    return lengths[0] < lengths[1] if all(lengths) and lengths[0] != lengths[1] else None


def _in_digits(text: str) -> str:
    numbers = words("events")["numbers"]
    return re.sub(rf"(?<![a-z])({'|'.join(numbers)})(?![a-z])", lambda n: numbers[n[0]], text)


def metres_in(name: str) -> float | None:
    text = re.sub(r"(?<=\d),(?=\d{3})", "", _in_digits(spaced(name)))
    laps = re.search(r"(\d+) ?[x×*] ?\d+ ?[m米]|[m米] ?[x×*] ?(\d+)", text)
    for units, size in words("events")["distances"].items():
        if found := re.search(rf"(\d+(?:\.\d+)?)[ -]?(?:{units})(?![a-wyz])", text):
            return float(found[1]) * size * (int(laps[1] or laps[2]) if laps else 1) or None
    return float(track[0]) if (track := re.search(words("events")["track"], text)) else None
