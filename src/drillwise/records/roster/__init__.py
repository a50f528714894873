"""The roster through time: who is here on a day, in which unit, and under which profile."""

from drillwise.records.roster.attributes import (
    LISTED,
    ON_THE_DAY,
    listed_on_day,
    values_on_day,
    with_latest,
)
from drillwise.records.roster.calendar import academic_year, dated_listings, dated_rounds
from drillwise.records.roster.presence import REASONS, expected_at, left_out
from drillwise.records.roster.profiles import profiles_on_day
from drillwise.records.roster.units import in_wider_units, rolled_up, unit_path, units_within

__all__ = [
    "LISTED",
    "ON_THE_DAY",
    "REASONS",
    "academic_year",
    "dated_listings",
    "dated_rounds",
    "expected_at",
    "in_wider_units",
    "left_out",
    "listed_on_day",
    "profiles_on_day",
    "rolled_up",
    "unit_path",
    "units_within",
    "values_on_day",
    "with_latest",
]
