"""What goes to the field, and what comes back: timetables, doses, attendance and the review.

`book` holds the facts, `dosing` words the doses, `own_week` is a trainee's share of them, `lists`
a group's, and `papers` and `attendance` write the files.
"""

from drillwise.reports.week.book import FieldBook
from drillwise.reports.week.making import field_book

__all__ = ["FieldBook", "field_book"]
