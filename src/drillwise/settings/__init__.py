"""The user's choices, kept in `drillwise.toml` beside their files."""

import datetime
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, ValidationError

from drillwise.errors import InputError
from drillwise.language import Language, _, later
from drillwise.national_ids import hide
from drillwise.settings.planning import PlanningSettings
from drillwise.settings.reading import ReadingSettings
from drillwise.settings.roster import RosterSettings
from drillwise.settings.section import Section
from drillwise.settings.week import WeekSettings

SETTINGS_FILE = "drillwise.toml"

_CAUSES = {
    "extra_forbidden": later("there is no such setting"),
    "missing": later("it is needed"),
    "literal_error": later("it should be {expected}"),
    "greater_than_equal": later("it should be at least {ge}"),
    "greater_than": later("it should be above {gt}"),
    "less_than_equal": later("it should be at most {le}"),
    "multiple_of": later("it should be a multiple of {multiple_of}"),
    "float_|finite_": later("it should be a number"),
    "int_": later("it should be a whole number"),
    "bool_": later("it should be true or false"),
    "date_": later("it should be a date such as 2026-09-01"),
    "string_type": later("it should be text in quotation marks"),
    "list_type": later("it should be a list in square brackets"),
    "dict_type|model_type": later("it should be a table of settings"),
}

AnySection = TypeVar("AnySection", bound=Section)


class Settings(ReadingSettings):
    language: Language | None = None
    """By default, the language of the input."""
    standard: str | None = None
    """A built-in standard's name, or a file's path from the input folder."""
    next_test: datetime.date | None = Field(default=None, ge=datetime.date(1950, 1, 1))
    """By default, the last test's day plus the usual gap between tests."""
    remedial_places: int | None = Field(default=None, ge=0)
    plan: PlanningSettings = Field(default_factory=PlanningSettings)
    roster: RosterSettings = Field(default_factory=RosterSettings)
    week: WeekSettings | None = None


class SettingsError(InputError):
    def __init__(self, error: ValidationError, place: object) -> None:
        super().__init__(later("{place} has settings that cannot be used: {faults}"))
        self.place, self.faults = place, error.errors()
        self.keys = [tuple(map(str, fault["loc"])) for fault in self.faults]

    def __str__(self) -> str:
        faults = [
            f"{'.'.join(key)}: {_cause_of(fault)}"
            for key, fault in zip(self.keys, self.faults, strict=True)
        ]
        return hide(_(self.english, place=self.place, faults="; ".join(faults)))


def _cause_of(fault: Mapping[str, Any]) -> str:
    """pydantic's own words are English only, so the usual faults have ours."""
    known = (cause for kinds, cause in _CAUSES.items() if re.match(kinds, fault["type"]))
    return _(cause, **fault.get("ctx", {})) if (cause := next(known, None)) else fault["msg"]


def validated(section: type[AnySection], values: Mapping[str, Any], place: object) -> AnySection:
    try:
        return section.model_validate(values)
    except ValidationError as error:
        raise SettingsError(error, place) from None


def read_settings(folder: Path) -> Settings:
    path = folder / SETTINGS_FILE
    if not path.exists():
        return Settings()
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            "{path} is not TOML saved as UTF-8: {cause}", path=path, cause=error
        ) from error
    return validated(Settings, values, path)
