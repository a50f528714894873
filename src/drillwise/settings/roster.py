"""Who is here, where the files would say otherwise."""

from pydantic import Field

from drillwise.settings.section import Section


class RosterSettings(Section):
    keep: list[str] = Field(default_factory=list)
    """Ids of trainees who will sit the next test, whatever the files suggest."""
    leave_out: list[str] = Field(default_factory=list)
    """Ids of trainees who will not."""
    years: int | None = Field(default=None, ge=1, le=20)
    """The final year of study. By default, as the results show it."""
