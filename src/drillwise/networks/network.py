"""A trained network. It predicts with NumPy alone, wherever it was trained."""

from dataclasses import dataclass, field

import numpy as np

from drillwise.networks.fields import Fields
from drillwise.networks.kinds import forward
from drillwise.networks.options import Design

ROWS_AT_ONCE = 512
"""Few enough for the layers' outputs to stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Network:
    design: Design
    weights: dict[str, np.ndarray]
    centre: float
    spread: float
    best_epoch: int = 0
    """How many passes made these weights."""
    training_losses: list[float] = field(default_factory=list)
    """The mean loss during each epoch, with dropout, in the targets' unit."""
    validation_losses: list[float] = field(default_factory=list)
    """The mean loss after each epoch; empty without validation rows."""

    def predict(self, fields: Fields) -> np.ndarray:
        return self.centre + self.spread * self.outputs(fields)[0]

    def outputs(self, fields: Fields) -> np.ndarray:
        """(n_outputs, n_rows), for standardised targets."""
        outputs = np.empty((len(self.weights["bias"]), len(fields)))
        for start in range(0, len(fields), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            outputs[:, rows] = forward(
                self.design, self.weights, fields.codes[rows], fields.numbers[rows]
            )
        return outputs
