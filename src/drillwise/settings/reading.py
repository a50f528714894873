"""What the user says about their files."""

from drillwise.settings.section import Section


class ReadingSettings(Section):
    pass
