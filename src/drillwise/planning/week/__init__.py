"""A timetable: each unit's groups and their blocks, session by session.

`units` states each unit's problem, and `worth` and `valuation` its objective. `search` goes a
session at a time: `menus` and `choice` propose blocks, and `grouping` picks among them. Where least
or pinned hours are hard to meet, `exact` meets them or names the conflict.
"""

from drillwise.planning.week.timetable import Timetable, make_timetable, refuse_impossible_week

__all__ = ["Timetable", "make_timetable", "refuse_impossible_week"]
