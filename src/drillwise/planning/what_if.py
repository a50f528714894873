"""One trainee's chances under hours of the user's choosing, in a few milliseconds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from drillwise.errors import InputError
from drillwise.files import atomic_file
from drillwise.forecasting.distribution import Distribution, Floats, Indices
from drillwise.planning.hours.limits import STEP
from drillwise.planning.hours.problem import Problem
from drillwise.planning.hours.search import best_steps
from drillwise.planning.outlook import Outlook
from drillwise.planning.prospects import Prospects
from drillwise.standards import Scorer


@dataclass(frozen=True)
class Outcome:
    p_pass: float | None
    total: float | None
    """As in `Outlook.trainees`."""
    budget: float
    """The trainee's weekly hours."""
    subjects: pl.DataFrame
    """subject, hours, least, most (the plan's limits), predicted, low, high, p_pass."""


@dataclass(frozen=True)
class WhatIf:
    problem: Problem
    trainees: NDArray[np.str_]
    subjects: NDArray[np.str_]
    subject: Indices
    """(n_rows,) each row's place in `subjects`."""
    predicted: NDArray[np.floating]
    steps: Floats
    """(n_rows,) as planned. A week's blocks can make up part of a step."""

    @classmethod
    def of(cls, outlook: Outlook, problem: Problem, steps: Floats) -> Self:
        subjects = outlook.rows["subject"].unique(maintain_order=True)
        return cls(
            problem,
            outlook.trainees["trainee"].to_numpy().astype(str),
            subjects.to_numpy().astype(str),
            outlook.rows["subject"].cast(pl.Enum(subjects)).to_physical().to_numpy(),
            outlook.rows["predicted"].to_numpy(),
            steps,
        )

    def outcome(self, trainee: str, hours: Mapping[str, float] | None = None) -> Outcome:
        """Under these weekly hours by subject, the rest having none; by default, as planned.

        Hours beyond the plan's limits are answered too, so that the user can see their worth.
        """
        problem, rows, names = self._one(trainee, hours or ())
        weekly = self.steps[rows] * STEP
        if hours is not None:
            weekly = np.array([hours.get(name, 0) for name in names], float)
        if not ((weekly >= 0) & (weekly <= 168)).all():
            raise InputError("Weekly hours run from 0 to 168.")
        change = problem.change(weekly)
        after = problem.under(weekly)
        chances, shape = after.chances(), after.distribution
        subjects = pl.DataFrame(
            {
                "subject": names,
                "hours": weekly,
                "least": problem.least * STEP,
                "most": problem.most * STEP,
                "predicted": (self.predicted[rows] + change).clip(shape.floor, shape.ceiling),
                "low": shape.quantile(0.05),
                "high": shape.quantile(0.95),
                "p_pass": pl.Series(chances.subject, nan_to_null=True),
            }
        )
        p_pass, total = (None if np.isnan(it[0]) else float(it[0]) for it in chances[1:])
        return Outcome(p_pass, total, float(problem.budget[0] * STEP), subjects)

    def best_hours(self, trainee: str, injured: Collection[str] = ()) -> dict[str, float]:
        """The trainee's plan made again without some subjects, and with no regard to capacity."""
        problem, _, names = self._one(trainee, injured)
        fit = np.array([name not in injured for name in names])
        steps = best_steps(replace(problem, least=problem.least * fit, most=problem.most * fit))
        return {name: n * STEP for name, n in zip(names, steps.tolist(), strict=True) if n}

    def save(self, path: Path) -> None:
        """As NumPy arrays, which hold ids but no names."""
        prospects = self.problem.prospects
        parts = {
            "what_if": vars(self),
            "problem": vars(self.problem),
            "prospects": vars(prospects),
            "distribution": vars(prospects.distribution),
            "scorer": prospects.scorer.arrays() if prospects.scorer else {},
        }
        arrays: dict[str, Any] = {
            f"{part}:{name}": values
            for part, own in parts.items()
            for name, values in own.items()
            if name not in parts
        }
        with atomic_file(path) as draft, draft.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as saved:
            arrays = {key: saved[key][()] for key in saved}

        def part(name: str) -> dict[str, Any]:
            return {k.split(":")[1]: it for k, it in arrays.items() if k.startswith(f"{name}:")}

        prospects = Prospects(
            distribution=Distribution(**part("distribution")),
            scorer=Scorer.from_arrays(part("scorer")) if part("scorer") else None,
            **part("prospects"),
        )
        # Runs from before activities have each subject stand alone.
        place = np.arange(len(prospects.sign)) - prospects.starts[prospects.owner]
        alone = {"pool": place, "served_by": place, "pool_most": arrays["problem:most"]}
        return cls(Problem(prospects, **(alone | part("problem"))), **part("what_if"))

    def _one(self, trainee: str, named: Collection[str]) -> tuple[Problem, Indices, list[str]]:
        shard = np.flatnonzero(self.trainees == trainee)
        if not len(shard):
            raise InputError("There is no plan for {trainee}.", trainee=trainee)
        rows = self.problem.prospects.rows_of(shard)
        names = self.subjects[self.subject[rows]].tolist()
        for subject in sorted(set(named) - set(names)):
            raise InputError("{trainee} does not take {subject}.", trainee=trainee, subject=subject)
        return self.problem.take(shard), rows, names
