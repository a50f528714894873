"""The tidy tables into which every input is turned."""

from drillwise.records.building import build_records
from drillwise.records.directions import require_directions
from drillwise.records.features import feature_columns
from drillwise.records.questions import OpenQuestions, Option, Question
from drillwise.records.roster import values_on_day
from drillwise.records.tables import Records

__all__ = [
    "OpenQuestions",
    "Option",
    "Question",
    "Records",
    "build_records",
    "feature_columns",
    "require_directions",
    "values_on_day",
]
