"""The limits within which hours are planned. All hours are weekly."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from drillwise.settings.section import Section

Hours = Annotated[float, Field(ge=0, le=168, multiple_of=0.5)]
Budget = Annotated[float, Field(ge=0, le=168), AfterValidator(lambda hours: hours // 0.5 / 2)]
"""Rounded down to a half hour."""
ActivityKind = Literal["endurance", "speed", "strength", "core", "mobility", "skill"]


class SubjectLimits(Section):
    least: Hours = 0
    """For each trainee who takes the subject and is not injured."""
    most: Hours | None = None
    """For each trainee, in place of `most_share`."""
    capacity: float | None = Field(default=None, ge=0)
    """Trainee-hours, over all trainees."""
    instructors: int | None = Field(default=None, ge=1)
    gain: float | None = Field(default=None, ge=0)
    """What the first hour improves a result by, in the subject's unit. It overrides the log."""


class Facility(Section):
    """Capacity that several subjects share."""

    subjects: list[str] = Field(min_length=1)
    capacity: float = Field(ge=0)


class GroupHours(Section):
    where: dict[str, str | float] = Field(min_length=1)
    """Roster columns and the values that they must all have."""
    hours: Budget


class TraineeLimits(Section):
    hours: Budget | None = None
    exempt: list[str] | None = None
    """Subjects that are neither tested nor trained. By default, those last marked exempt."""
    exemption_ended: dict[str, str] = Field(default_factory=dict)
    """By subject, the round whose mark of exempt no longer holds. A later mark counts again."""
    injured: list[str] = Field(default_factory=list)
    """Subjects that are tested but cannot be trained."""
    pinned: dict[str, Hours] | None = None
    """The whole plan, by subject. Subjects left out get no hours."""


class ActivitySettings(Section):
    """A new activity, or changes to the built-in one of the same name."""

    subjects: list[str] = Field(default_factory=list)
    """Those that it trains, whatever their names suggest."""
    kind: ActivityKind | None = None
    most: Hours | None = None
    """For each trainee, over all its subjects."""
    longest: int | None = Field(default=None, ge=15, le=480, multiple_of=5)
    """Minutes in one block."""
    exercise: str | None = Field(default=None, min_length=1, max_length=300)
    """What to do, in the user's own words. It replaces the built-in exercises and their doses."""


class PlanningSettings(Section):
    hours: Budget = 6
    """With a week, by default all of its sessions."""
    remedial_only: bool = False
    """Plan only for those on the risk list."""
    weeks: int | None = Field(default=None, ge=1, le=26)
    """Of training before the test. By default those since the last test, up to 16."""
    most_share: float = Field(default=0.5, gt=0, le=1)
    """The most of a trainee's hours that one subject gets."""
    instructors: int = Field(default=3, ge=1)
    """For each subject, and so its most groups."""
    assumed_gain: float = Field(default=0.15, ge=0, le=5)
    """What the first hour improves a result by where no log tells, in standard deviations."""
    halving_hours: float | None = Field(default=None, ge=0.25, le=168)
    """A further hour buys half as much after this many. By default from the log, else 2."""
    subjects: dict[str, SubjectLimits] = Field(default_factory=dict)
    activities: dict[str, ActivitySettings] = Field(default_factory=dict)
    facilities: dict[str, Facility] = Field(default_factory=dict)
    groups: list[GroupHours] = Field(default_factory=list)
    """Where several fit a trainee, the last applies."""
    trainees: dict[str, TraineeLimits] = Field(default_factory=dict)
