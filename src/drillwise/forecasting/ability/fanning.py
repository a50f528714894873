"""Results fan out with their level: men's lifts differ by more kilograms than women's, and slow
runners' times by more seconds. The Gaussian model works on residuals with that taken out."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from drillwise.forecasting.distribution import Floats, Indices

_REACH = 2.5
_PRIOR_ROWS = 40


@dataclass(frozen=True)
class Fanning:
    slopes: Floats = field(default_factory=lambda: np.zeros(1))
    """Of the log spread on the typical result, by subject. The last is for subjects added since."""

    @classmethod
    def fit(cls, subject: Indices, typical: Floats, residuals: Floats) -> Self:
        def sums(values: Floats) -> Floats:
            return np.bincount(subject, values, subject.max() + 2).astype(float)

        def means(values: Floats) -> Floats:
            return sums(values)[subject] / np.bincount(subject)[subject]

        level, size = typical.clip(-_REACH, _REACH), np.abs(residuals)
        level, excess = level - means(level), np.minimum(size / (means(size) + 1e-9), 5) - 1
        pooled = level @ excess / (level @ level + _PRIOR_ROWS)
        return cls((sums(level * excess) + _PRIOR_ROWS * pooled) / (sums(level**2) + _PRIOR_ROWS))

    def spread(self, subject: Indices, typical: Floats) -> Floats:
        slope = self.slopes.take(subject, mode="clip")
        return np.exp(slope * typical.clip(-_REACH, _REACH)).astype(np.float32)
