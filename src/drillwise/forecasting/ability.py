"""The first stage: one trainee's standardised results, taken as jointly Gaussian."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from drillwise.forecasting.conditioning import condition
from drillwise.forecasting.covariance import Covariance, H
from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.options import Task
from drillwise.forecasting.rows import Rows
from drillwise.forecasting.typical import Typical

Findings = dict[str, Floats]
"""Per row: `typical`, and what `condition` finds."""


@dataclass(frozen=True)
class Ability:
    task: Task
    typical: Typical
    covariance: Covariance

    @classmethod
    def fit(
        cls, task: Task, history: Rows, fold: Indices, random: np.random.Generator
    ) -> tuple[Self, Findings]:
        """The model, and findings for each row as if it had been a query."""
        points, scores = history.points, history.standard
        typical, effects = Typical.start(history, fold)
        covariance = Covariance.initial(points, random)
        effects.improve(scores, covariance.precision(points), n_rounds=H("R1", 2))
        covariance = covariance.fitted(
            points, scores - effects.cross_fitted(), H("ST", 150), random
        )
        effects.improve(scores, covariance.precision(points), n_rounds=H("R2", 3))
        means = effects.cross_fitted()
        findings = condition(covariance, task, points, scores - means, scores)
        return cls(task, typical.solved(effects), covariance), findings | {"typical": means}

    def findings(self, history: Rows, queries: Rows, joint: bool) -> Findings:
        scores = history.standard
        residuals = scores - self.typical.predict(history)[0]
        found = condition(
            self.covariance, self.task, history.points, residuals, scores, queries.points, joint
        )
        means, unknown = self.typical.predict(queries)
        return found | {"typical": means, "unknown": unknown}
