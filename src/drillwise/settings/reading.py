"""What the user says about their files. Each setting overrides what drillwise would decide."""

import datetime
from typing import Annotated, Literal

from pydantic import Field

from drillwise.settings.section import Section

Role = Literal[
    "trainee", "name", "national_id", "private", "sex", "birth_date", "birth_year", "age",
    "enrolment_year", "study_year", "height_cm", "weight_kg", "unit", "category", "attribute",
    "subject", "subject_code", "score", "date", "round", "status", "attempt", "place", "examiner",
    "comment", "points", "grade", "derived", "hours", "ignore", "measure", "roster_status",
    "joined", "left", "mos", "test_type", "instead", "from", "until",
]  # fmt: skip
ScoreFormat = Literal[
    "number", "decimal-point", "decimal-comma",
    "seconds", "minutes.seconds", "decimal-minutes", "mmss", "m:ss", "h:mm", "h:mm:ss",
    "tenths", "hundredths",
]  # fmt: skip
DateFormat = Literal["day-first", "month-first", "year-first"]
SexFormat = Literal["1-is-male", "1-is-female"]
Kind = Literal["results", "trainees", "subjects", "training", "profiles", "points", "ignore"]
Format = ScoreFormat | DateFormat | SexFormat


class ColumnSettings(Section):
    role: Role | None = None
    format: Format | None = None
    subject: str | None = None
    """The subject whose results the column holds."""
    women: str | None = None
    """In a column that holds one event for women and another for men, the women's."""


class FileSettings(Section):
    holds: Kind | None = None
    encoding: str | None = None
    separator: str | None = Field(default=None, min_length=1, max_length=1)
    header_row: int | None = Field(default=None, ge=1)
    date: datetime.date | None = None
    round: str | None = None
    subject: str | None = None
    columns: dict[str, ColumnSettings] = Field(default_factory=dict)


class LayoutSettings(Section):
    """The answers about one layout, by header. Each holds only where the cells allow it."""

    roles: dict[str, Role] | None = None
    formats: dict[str, Format] = Field(default_factory=dict)
    women: dict[str, str] = Field(default_factory=dict)


class SubjectSettings(Section):
    better: Literal["higher", "lower"] | None = None
    unit: str | None = None
    pass_mark: float | str | None = None
    minimum: float | str | None = None
    maximum: float | str | None = None
    scale: list[str] | None = Field(default=None, min_length=2)
    """Grade words, worst first."""
    format: ScoreFormat | None = None
    same_as: str | None = None
    """The subject of which this is another name."""
    rescale: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    """By table, what its results of another size than the rest are multiplied by."""


class ReadingSettings(Section):
    columns: dict[str, ColumnSettings] = Field(default_factory=dict)
    """By header, in every file."""
    files: dict[str, FileSettings] = Field(default_factory=dict)
    """By path from the input folder; "book.xlsx/Sheet1" is one sheet."""
    subjects: dict[str, SubjectSettings] = Field(default_factory=dict)
    layouts: dict[str, LayoutSettings] = Field(default_factory=dict)
    """By the id that a question gives, or by a table's name where it departs from its layout."""
    rounds: list[str] = Field(default_factory=list)
    """The names of undated rounds, from the earliest."""
    pseudonym_key: str | None = Field(default=None, min_length=16, repr=False)
    """The secret from which pseudonyms are made. By default, one kept for this user."""
