"""A simulated academy whose truth is known, for the demo and for tests."""

from drillwise.simulation.academy import Academy, demo_academy, simulate
from drillwise.simulation.truth import Truth

__all__ = ["Academy", "Truth", "demo_academy", "simulate"]
