"""The user's choices, kept in `drillwise.toml` beside their files."""

import datetime
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, ValidationError

from drillwise.errors import InputError
from drillwise.language import Language
from drillwise.settings.planning import PlanningSettings
from drillwise.settings.reading import ReadingSettings
from drillwise.settings.roster import RosterSettings
from drillwise.settings.section import Section
from drillwise.settings.week import WeekSettings

SETTINGS_FILE = "drillwise.toml"

AnySection = TypeVar("AnySection", bound=Section)


class Settings(ReadingSettings):
    language: Language | None = None
    """By default, the language of the input."""
    standard: str | None = None
    """A built-in standard's name, or a file's path from the input folder."""
    next_test: datetime.date | None = None
    """By default, the last test's day plus the usual gap between tests."""
    remedial_places: int | None = Field(default=None, ge=0)
    plan: PlanningSettings = Field(default_factory=PlanningSettings)
    roster: RosterSettings = Field(default_factory=RosterSettings)
    week: WeekSettings | None = None


def validated(section: type[AnySection], values: Mapping[str, Any], place: object) -> AnySection:
    try:
        return section.model_validate(values)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(
            "{place} has settings that cannot be used: {faults}",
            place=place,
            faults="; ".join(faults),
        ) from error


def read_settings(folder: Path) -> Settings:
    path = folder / SETTINGS_FILE
    if not path.exists():
        return Settings()
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(
            "{path} is not TOML saved as UTF-8: {cause}", path=path, cause=error
        ) from error
    return validated(Settings, values, path)
