"""The limits within which hours are planned."""

from pydantic import Field

from drillwise.settings.section import Section


class PlanningSettings(Section):
    hours: float = Field(default=6, ge=0, le=168)
