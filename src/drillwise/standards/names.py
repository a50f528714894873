"""Telling which of a standard's events a user's subject is."""

import re
from collections import defaultdict

import polars as pl

from drillwise.records.vocabulary import BRACKETS, folded, key
from drillwise.standards.standard import Event, Standard

_METRES = re.compile(r"(?<=\d)(?:公尺|米|met(?:er|re)s?)")


def is_bmi(event: Event) -> bool:
    return "bmi" in map(key, (event.name, *event.other_names))


def recognise(standard: Standard, subjects: pl.DataFrame) -> dict[str, list[Event]]:
    """Each recognised subject's events: several for a shared column such as 1000米/800米."""
    exact = {event.name: [event] for event in standard.events}
    if standard.path is None:
        return {subject: exact[subject] for subject in subjects["subject"] if subject in exact}
    known = defaultdict(list)
    for event in standard.events:
        for name in {_event_key(name) for name in (event.name, *event.other_names)}:
            known[name].append(event)

    def find(name: str) -> list[Event]:
        bare = re.sub(BRACKETS, "", folded(name))
        parts = [known.get(_event_key(part), []) for part in re.split("[/、|或]", bare)]
        shared = [event for part in parts for event in part] if all(parts) else []
        return exact.get(name) or known.get(_event_key(name)) or list(dict.fromkeys(shared))

    names = subjects.select("subject", "_code").iter_rows()
    found = {subject: find(subject) or find(code or subject) for subject, code in names}
    return {subject: events for subject, events in found.items() if events}


def _event_key(name: str) -> str:
    """50米跑, 50公尺, 50-meter dash and 50 m are one name; so are pull-up and pull-ups."""
    name = _METRES.sub("m", key(name).replace("&", "and")).removesuffix("s")
    return re.sub(r"(?<=\dm)(?:跑步?|run|dash|sprint)$|^run(?=\d+m$)", "", name)
