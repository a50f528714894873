"""The sessions of a training week, for which a timetable is made."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from drillwise.settings.section import Section

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)
Minutes = Annotated[int, Field(ge=15, le=480, multiple_of=5)]


class WeekSettings(Section):
    sessions: dict[Day, Minutes] = Field(min_length=1)
    groups: int = Field(default=3, ge=1, le=26)
    """The most that train at once in each unit."""
    level: int | None = Field(default=None, ge=1)
    """Where units lie within units, which train together: 1 is the widest. By default, the
    innermost."""

    @property
    def days(self) -> list[Day]:
        """Those with a session, Monday first."""
        return [day for day in DAYS if day in self.sessions]

    @property
    def hours(self) -> float:
        return sum(self.sessions.values()) / 60
