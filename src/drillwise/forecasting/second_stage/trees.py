"""Boosted trees with random thresholds, in which each level asks all its rows one question.

Such trees grow by matrix products and answer by table look-ups. A boosting library would need
an OpenMP runtime that pip does not bring on macOS or a bare Linux.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from drillwise.forecasting.distribution import Floats, Indices, Mask
from drillwise.networks import Fields

_DEPTH = 5
_QUESTIONS_A_TREE = 64
_ROWS_A_TREE = 8_000
_RATE = 0.1
_RIDGE = 20.0
_MOST_TREES = 200
_PATIENCE = 40


@dataclass(frozen=True)
class Trees:
    columns: Indices
    """(n_trees, depth). A question is whether a column lies within its bounds."""
    bounds: Floats
    """(n_trees, depth, 2)"""
    leaves: Floats
    """(n_trees, 2 ** depth)"""

    @classmethod
    def fit(cls, fields: Fields, targets: Floats, weights: Floats, held: Mask, seed: int) -> Self:
        """Grow until the `held` rows, which no tree sees, stop improving."""
        random = np.random.default_rng(seed)
        order = np.append(random.permutation(np.flatnonzero(~held)), np.flatnonzero(held))
        values, n_seen = _values(fields[order]), int((~held).sum())
        errors = targets[order].astype(np.float32)
        weights = (weights[order] / weights.mean()).astype(np.float32)
        trees: list[tuple[Indices, Floats, Floats]] = []
        losses = [weights[n_seen:] @ errors[n_seen:] ** 2]
        usefulness = np.ones(len(values))
        while len(trees) < min(_MOST_TREES, int(np.argmin(losses)) + _PATIENCE):
            columns = random.choice(len(values), _QUESTIONS_A_TREE, p=usefulness / usefulness.sum())
            cuts = values[columns, random.integers(n_seen, size=len(columns))]
            bounds = np.stack([np.where(columns < fields.codes.shape[1], cuts, -np.inf), cuts], 1)
            start = random.integers(max(n_seen - _ROWS_A_TREE, 0) + 1)
            rows = slice(start, min(start + _ROWS_A_TREE, n_seen))
            chosen = _grow(_answers(values[:, rows], columns, bounds), errors[rows], weights[rows])
            columns, bounds = columns[chosen], bounds[chosen]
            usefulness[columns] += 0.2

            leaf = _leaf(values, columns, bounds)
            sums = np.bincount(leaf[:n_seen], (errors * weights)[:n_seen], 2**_DEPTH)
            sizes = np.bincount(leaf[:n_seen], weights[:n_seen], 2**_DEPTH)
            leaves = (_RATE * sums / (sizes + _RIDGE)).astype(np.float32)
            errors -= leaves.take(leaf)
            trees.append((columns, bounds, leaves))
            losses.append(weights[n_seen:] @ errors[n_seen:] ** 2)
        n_kept = np.argmin(losses) if held.any() else min(_PATIENCE, n_seen // 100)
        return cls(*(np.array(part)[:n_kept] for part in zip(*trees, strict=True)))

    def predict(self, fields: Fields) -> Floats:
        values, total = _values(fields), np.zeros(len(fields), np.float32)
        for columns, bounds, leaves in zip(self.columns, self.bounds, self.leaves, strict=True):
            total += leaves.take(_leaf(values, columns, bounds))
        return total


def _values(fields: Fields) -> Floats:
    """(n_columns, n_rows), where a blank is below every number."""
    numbers = np.nan_to_num(fields.numbers, nan=-99)
    return np.ascontiguousarray(np.hstack([fields.codes, numbers], dtype=np.float32).T)


def _answers(values: Floats, columns: Indices, bounds: Floats) -> Mask:
    asked = values[columns]
    return (bounds[:, :1] <= asked) & (asked <= bounds[:, 1:])


def _leaf(values: Floats, columns: Indices, bounds: Floats) -> Indices:
    bits = _answers(values, columns, bounds).view(np.uint8)
    places = 1 << np.arange(len(bits), dtype=np.uint8)
    return (bits * places[:, None]).sum(axis=0, dtype=np.uint8)


def _grow(answers: Mask, errors: Floats, weights: Floats) -> list[int]:
    """The questions, one for each level, that most reduce the squared error."""
    yes = answers.T.astype(np.float32)
    by_leaf = np.stack([errors * weights, weights])[None]
    totals, inside = by_leaf.sum(axis=2, keepdims=True), by_leaf @ yes
    chosen = [_best_question(inside, totals)]
    while len(chosen) < _DEPTH:
        taken = by_leaf * yes[:, chosen[-1]]
        totals = _split(totals, inside[..., chosen[-1], None])
        inside = _split(inside, (taken.reshape(-1, len(errors)) @ yes).reshape(inside.shape))
        by_leaf = _split(by_leaf, taken)
        chosen.append(_best_question(inside, totals))
    return chosen


def _split(leaves: Floats, taken: Floats) -> Floats:
    """Twice as many leaves. Only one half of each is ever summed: the other is what is left."""
    return np.concatenate([leaves - taken, taken])


def _best_question(inside: Floats, totals: Floats) -> int:
    """From the sums of errors and of weights, (n_leaves, 2, n_questions), in rows that say yes."""
    sides = _split(totals, inside)
    return int(np.argmax((sides[:, 0] ** 2 / (sides[:, 1] + _RIDGE)).sum(axis=0)))
