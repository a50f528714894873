"""From forecasts to who is at risk, and where each trainee's hours should go."""

from drillwise.planning.coming import ComingTest, coming_test
from drillwise.planning.outlook import Outlook, look_ahead
from drillwise.planning.plan import Plan, make_plan
from drillwise.planning.what_if import WhatIf

__all__ = ["ComingTest", "Outlook", "Plan", "WhatIf", "coming_test", "look_ahead", "make_plan"]
