"""Telling which of a standard's events a user's subject is."""

import re
from collections import defaultdict
from collections.abc import Callable

import polars as pl

from drillwise.records import Records
from drillwise.records.vocabulary import BRACKETS, folded, label_key
from drillwise.standards.standard import Event, Standard

_SAME_NAME = (
    (r"^[男女][生子]?|(?:成绩|测试|raw|time|reps|lbs|s)$|/", ""),
    ("&", "and"),
    (r"(?<=\d)(?:公尺|米|met(?:er|re)s?|$)", "m"),
    (r"(?<=\dm)(?:跑步?|run|dash|sprint)$|^run(?=\d+m$)|(?<=up)s$", ""),
)
"""Applied in turn, they make one name of 男子50米跑, 50公尺, 50-meter dash and 50 m."""

Matches = dict[Event, int]
"""Each event, and which of its names matched: 0 for its own."""


def is_bmi(event: Event) -> bool:
    return "bmi" in map(label_key, (event.name, *event.other_names))


def events_named(standard: Standard) -> Callable[[str], Matches]:
    """A function from any name to the events that it may mean."""
    exact = {event.name: {event: 0} for event in standard.events}
    if standard.path is None:
        return lambda name: exact.get(name, {})
    known: dict[str, Matches] = defaultdict(dict)
    for event in standard.events:
        for rank, name in enumerate((event.name, *event.other_names)):
            known[event_key(name)].setdefault(event, rank)

    def find(name: str) -> Matches:
        bare = re.sub(BRACKETS, "", folded(name))
        parts = [known.get(event_key(part), {}) for part in re.split("[/、或]", bare)]
        shared = {event: rank for part in parts for event, rank in part.items() if all(parts)}
        whole = known.get(event_key(name)) or known.get(event_key(bare))
        return dict(exact.get(name) or whole or shared)

    return find


def recognise(standard: Standard, records: Records) -> dict[str, list[Event]]:
    """Each recognised subject's events: several for a shared column such as 1000米/800米."""
    find, names = events_named(standard), records.subjects.select("subject", "_code").rows()
    found = {subject: find(subject) or find(code or subject) for subject, code in names}
    _drop_lookalikes(found, records.results)
    return {subject: [*events] for subject, events in found.items() if events}


def event_key(name: str) -> str:
    name = label_key(name)
    for pattern, replacement in _SAME_NAME:
        name = re.sub(pattern, replacement, name) or name
    return name


def _drop_lookalikes(found: dict[str, Matches], results: pl.DataFrame) -> None:
    """Push-ups stand for hand-release push-ups, but not in a test that holds both."""
    claims = defaultdict(list)
    for subject, events in found.items():
        for event, rank in events.items():
            claims[event].append((rank, subject))

    def tests_with(subject: str) -> pl.DataFrame:
        return results.filter(pl.col("subject") == subject).select("trainee", "round")

    for event, rivals in claims.items():
        least, closest = min(rivals)
        for subject in (subject for rank, subject in rivals if rank > least):
            if tests_with(subject).join(tests_with(closest), on=["trainee", "round"]).height:
                del found[subject][event]
