"""Which activity serves each subject: by `activities.toml`, and the user's additions to it."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal

import polars as pl

from drillwise.errors import InputError
from drillwise.language import current_language, later
from drillwise.records.vocabulary import spaced
from drillwise.settings.planning import ActivityKind, ActivitySettings, PlanningSettings
from drillwise.settings.section import Section

RUNNING = "running"
HARD_KINDS = (later("endurance"), later("speed"), later("strength"), later("core"))
"""Nobody trains one of these hard on two days running."""
OTHER_KINDS = (later("mobility"), later("skill"))
COACHING = {
    "subject": pl.String,
    "activity": pl.String,
    "kind": pl.String,
    "activity_most": pl.Float64,
    "longest": pl.Int64,
    "own_exercise": pl.String,
    "helps": pl.Float64,
    "helps_lower": pl.Boolean,
}

Text = tuple[str, str, str]
"""In English, simplified and traditional Chinese."""


class Exercise(Section):
    """The data file explains the fields."""

    text: Text
    sets: tuple[int, int, int, int]
    each: float
    figure: Literal["count", "hold", "load", "length", "time", "split", "pace"] | None = None
    share: tuple[float, float, float, float] = (1, 1, 1, 1)
    metres: int = 1000
    beginner: Text | None = None


class Activity(Section):
    name: Text
    pattern: str
    kind: ActivityKind
    most: float
    longest: int
    exercises: list[Exercise] = []  # noqa: RUF012 (pydantic copies it)


def spoken(text: Text) -> str:
    return text[("en", "zh-Hans", "zh-Hant").index(current_language())]


@cache
def built_in() -> dict[str, Activity]:
    return {key: Activity(**fields) for key, fields in _file()["activities"].items()}


def coaching_of(subjects: Iterable[str], settings: PlanningSettings) -> pl.DataFrame:
    """A row for each subject, all null where nothing is known of it.

    activity, kind, longest   as in the data file
    activity_most             weekly hours, over all of a trainee's subjects with that activity
    own_exercise              the user's words
    helps                     for a measurement, what the activity's hours do for it
    helps_lower               whether they can only lower it
    """
    own = settings.activities
    stated = {subject: key for key, activity in own.items() for subject in activity.subjects}
    for key, activity in own.items():
        if key not in built_in() and not (activity.subjects and activity.kind):
            raise InputError(
                "The activity “{name}” needs `subjects` and a `kind`, as it is not one of the "
                "built-in ones: {known}.",
                name=key,
                known=", ".join(built_in()),
            )
    rows = []
    for subject in subjects:
        found = {"activity": stated[subject]} if subject in stated else _recognised(subject)
        if key := found.get("activity", ""):
            found |= _rules(built_in().get(key), own.get(key, ActivitySettings()))
        rows.append({"subject": subject, **found})
    return pl.DataFrame(rows, COACHING)


@cache
def _file() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("activities.toml").read_text(encoding="utf-8"))


def _recognised(subject: str) -> dict[str, Any]:
    name = spaced(subject)
    for measurement in _file()["measurements"]:
        if re.search(measurement["pattern"], name):
            return {
                "activity": measurement["activity"],
                "helps": measurement["helps"],
                "helps_lower": measurement.get("better") == "lower",
            }
    for key, activity in built_in().items():
        if re.search(activity.pattern, name):
            return {"activity": key}
    return {}


def _rules(usual: Activity | None, own: ActivitySettings) -> dict[str, Any]:
    rules = usual.model_dump(include={"kind", "most", "longest"}) if usual else {}
    rules |= own.model_dump(exclude_none=True)
    return {
        "kind": rules["kind"],
        "activity_most": rules.get("most"),
        "longest": rules.get("longest"),
        "own_exercise": rules.get("exercise"),
    }
