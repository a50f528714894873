"""What a week's ticks are worth to each trainee of a unit."""

import numpy as np

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.planning.hours.objective import FAR_BELOW
from drillwise.planning.week.units import UnitWeek
from drillwise.planning.week.worth import BONUS, log_chance_of

# Costs, in chances of passing. The firmness scales the first three.
REQUIRED_HOUR = 40
RUNNING_HOUR = 1
ABSENCE = 1
IDLE_HOUR = 0.02
HARM = 1
"""The extra weight of any chance that a trainee would lose against the usual training."""
_ALL = slice(None)


class Valuation:
    """`rest` is what it is worth to each to be in no group for a session."""

    def __init__(self, unit: UnitWeek) -> None:
        self.unit = unit
        self._cells = np.arange(unit.most.size).reshape(unit.most.shape)
        self.set_firmness(1)
        self._usual_chance = self.chances(unit.usual)

    def chances(self, ticks: Indices) -> Floats:
        return np.exp(log_chance_of(self.sums(ticks)))

    def set_firmness(self, firmness: float) -> None:
        unit, hour = self.unit, 60 / self.unit.sessions.tick
        ticks = np.arange(unit.added.shape[1])[:, None, None]
        short = REQUIRED_HOUR * (unit.required - ticks).clip(0)
        short += RUNNING_HOUR * (unit.least - ticks).clip(0)
        added = unit.added.copy()
        added[BONUS] += (IDLE_HOUR * np.minimum(ticks, unit.most) - firmness * short) / hour
        self._added = added.reshape(3, -1)
        self.rest = np.float32(-firmness * ABSENCE) * unit.attends_all

    def terms(self, ticks: Indices, who: Indices | slice = _ALL) -> Floats:
        """(3, ..., n_subjects, n_trainees)"""
        return self._added.take(
            np.minimum(ticks, self.unit.most[:, who]) * self._cells.size + self._cells[:, who], 1
        )

    def sums(self, ticks: Indices) -> Floats:
        return self.unit.base + self.terms(ticks).sum(axis=1)

    def value(self, sums: Floats, who: Indices | slice = _ALL) -> Floats:
        """As in `Objective.value`."""
        log_chance = log_chance_of(sums)
        chance = np.exp(np.maximum(log_chance, -30))
        harm = np.maximum(self._usual_chance[who] - chance, 0)
        return chance - HARM * harm - FAR_BELOW * np.log1p(-log_chance) + sums[BONUS]
