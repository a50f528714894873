"""What past results show: how units stand, who has fallen, how examiners mark, and how far
forecasts could be trusted. Where the data cannot tell, a table is empty but has its columns."""

from drillwise.evaluation.findings.declines import Declines, declines
from drillwise.evaluation.findings.examiners import examiners
from drillwise.evaluation.findings.record import track_record
from drillwise.evaluation.findings.units import units_by_subject

__all__ = ["Declines", "declines", "examiners", "track_record", "units_by_subject"]
