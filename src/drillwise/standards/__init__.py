"""Scoring standards: results to points, totals, grades and passes."""

from pathlib import Path

from drillwise.standards.binding import described_by
from drillwise.standards.grading import Grades, grade
from drillwise.standards.parsing.reading import read_standard
from drillwise.standards.scoring import Scorer, pass_marks, scorer
from drillwise.standards.standard import Standard, pass_mark_standard

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("builtin/*.csv"))}

__all__ = [
    "BUILT_IN",
    "Grades",
    "Scorer",
    "Standard",
    "described_by",
    "grade",
    "pass_mark_standard",
    "pass_marks",
    "read_standard",
    "scorer",
]
