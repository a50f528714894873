"""What is assumed of a second test until there has been one. docs/model.md has the evidence."""

import numpy as np

from drillwise.forecasting.distribution import Floats

COMMON_KEPT, OWN_KEPT = 0.92, 0.72
"""The shares of variance that last to the next test: of what a trainee's subjects have in common,
and of what is each subject's own."""
FIRST_LUCK = np.array([0.2, 0.15]) ** 2
"""The variance of the whole cohort's change, as a share of that among similar trainees: in all
subjects together, and in each."""


def practice_gain(days: Floats) -> Floats:
    """What everyone gains from having taken the test before, in standard deviations."""
    return 0.1 * np.exp(-days / 300)


def recovery(lag: Floats) -> Floats:
    """A poor result repeats less well than a good one, and a very poor one was often a mishap.
    Both are in standard deviations among similar trainees."""
    return 0.05 * np.maximum(lag, 0) + 0.25 * np.maximum(lag - 2, 0)
