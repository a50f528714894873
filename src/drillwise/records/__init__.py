"""The tidy tables into which every input is turned."""

from drillwise.records.tables import Records

__all__ = ["Records"]
