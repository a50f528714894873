"""The scoring engine: every table as a staircase over scores, in flat NumPy arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from drillwise.standards.standard import ScoreTable, Threshold

Floats = NDArray[np.floating]
Indices = NDArray[np.integer]
Flags = NDArray[np.bool_]

_SLACK = 1e-11
"""Far above the error of binary floats, and far below any difference that is measured."""
_MOST_CELLS = 2048
_BLOCK = 32_768  # scores at a time, so that the working arrays stay in cache


def round_half_up(values: Floats, decimals: int) -> Floats:
    """As on paper: 59.95 gives 60.0, though its nearest float is a little less."""
    return np.floor(_nudged(values * 10**decimals, 1) + 0.5) / 10**decimals


def least_that_rounds_to(lines: Floats, decimals: int) -> Floats:
    """The least unrounded value that meets each line once it is rounded."""
    return _nudged(np.ceil(_nudged(lines * 10**decimals, -1)) - 0.5, -1) / 10**decimals


def _nudged(values: Floats, direction: int) -> Floats:
    return values + direction * _SLACK * np.maximum(np.abs(np.nan_to_num(values)), 1)


@dataclass(frozen=True)
class Ladders:
    """A ladder is one table in one subject's unit; a step is a run of scores with equal points.

    An even grid over each ladder leads to the first step that reaches into a cell, and exact
    comparisons do the rest. That is several times quicker than a binary search.
    """

    # One for each step
    end: Floats
    """The least score beyond the step; NaN on a ladder's last, which no score is beyond."""
    points: Floats
    bonus: Floats
    passes: Flags
    line: Indices
    """Which of its table's lines the step is; -1 for none."""
    # One for each ladder
    first_step: Indices
    origin: Floats
    density: Floats
    first_cell: Indices
    last_cell: Indices
    crowd: Indices
    """The most steps that end within one cell."""
    # One for each cell
    step_of_cell: Indices

    @classmethod
    def build(cls, tables: Sequence[ScoreTable]) -> Self:
        parts: dict[str, list[NDArray[Any]]] = {name: [] for name in cls.__annotations__}
        n_steps = n_cells = 0
        for table in tables:
            ends, line = _staircase(table)
            span = ends[-1] - ends[0]
            density = min(1 / np.diff(ends).min(), _MOST_CELLS / span) if span else 1.0
            counts = np.bincount(((ends - ends[0]) * density).astype(np.intp))
            earned = np.array([(each.points, each.bonus) for each in (*table.lines, Threshold(0))])
            points, bonus = earned[line].T.astype(float)
            for name, values in {
                "end": np.append(ends, np.nan),
                "points": points,
                "bonus": bonus,
                "passes": points >= table.pass_points,
                "line": line,
                "first_step": [n_steps],
                "origin": ends[:1],
                "density": [density],
                "first_cell": [n_cells],
                "last_cell": [len(counts) - 1],
                "crowd": [counts.max()],
                "step_of_cell": n_steps + np.cumsum(counts) - counts,
            }.items():
                parts[name].append(np.asarray(values))
            n_steps, n_cells = n_steps + len(line), n_cells + len(counts)
        return cls(**{name: np.concatenate(values) for name, values in parts.items()})

    def steps(self, ladder: Indices, scores: Floats) -> Indices:
        """The step of each of (n_rows, n_draws) scores, on its row's ladder."""
        steps = np.empty(scores.shape, np.int32)
        n_rows = max(_BLOCK // max(scores.shape[1], 1), 1)
        for start in range(0, len(ladder), n_rows):
            rows = slice(start, start + n_rows)
            own, block = ladder[rows, None], np.asarray(scores[rows], np.float64)
            position = block - self.origin[own]
            position *= self.density[own]
            np.fmax(position, 0, out=position)  # also takes NaN to a real cell
            np.minimum(position, self.last_cell[own], out=position)
            cell = position.astype(np.intp)
            cell += self.first_cell[own]
            step = self.step_of_cell.take(cell)
            for _ in range(self.crowd[own].max()):
                step += block >= self.end.take(step)
            steps[rows] = step
        return steps


def _staircase(table: ScoreTable) -> tuple[Floats, Indices]:
    """Where the steps end, and the best line that each step meets."""
    half = 0.5 * 10.0**-table.event.decimals if table.event.kind in ("band", "words") else 0
    low, high = np.array([(line.low - half, line.high + half) for line in table.lines]).T
    if table.event.kind == "words":  # a forecast may lie beyond the first or last word
        low[0], high[-1] = -np.inf, np.inf
    if half:  # so that one band ends exactly where the next starts
        low, high = low.round(9), high.round(9)
    starts = np.where(np.isfinite(low), _nudged(low, -1), low)
    stops = np.where(np.isfinite(high), _nudged(high, -1 if half else 1), high)
    ends = np.unique([edge for edge in (*starts, *stops) if np.isfinite(edge)] or [0.0])
    least = np.append(-np.inf, ends)[:, None]
    worth = np.array([line.points + line.bonus for line in table.lines])
    met = (starts <= least) & (least < stops)
    return ends, np.where(met.any(axis=1), np.where(met, worth, -np.inf).argmax(axis=1), -1)
