"""What the templates draw: the marks of charts, the grid of units, and trainees' sheets."""
