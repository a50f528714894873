"""Free weekly hours for each trainee: the limits, what a plan is worth, and the search."""
