"""Shuffled mini-batches, in groups of one fixed shape whatever the number of rows."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np

from drillwise.networks.fields import Fields
from drillwise.networks.layers import Array
from drillwise.networks.options import Schedule

MOST_ROWS, MOST_BATCHES = 16_384, 64
"""In one group."""


class Batches(NamedTuple):
    """The first axis of each array runs over the batches."""

    codes: Array
    """(n_slots,): the rows of the embedding table that a batch works on, each once.

    A step reads and writes only these, so a million ids cost it no more than a thousand.
    """
    slots: Array
    """(batch, n_categories): each value's place among `codes`."""
    rarity: Array
    """(n_slots,): the mean number of steps from one batch that works on a code to the next."""
    counts: Array
    """(n_slots,): how many training rows hold each code."""
    numbers: Array
    targets: Array
    weights: Array
    """0 for rows that only fill the last batch."""
    seeds: Array
    """For dropout."""


class Batcher:
    """Sizes are padded to powers of two, so that few are ever compiled."""

    def __init__(
        self, fields: Fields, targets: np.ndarray, weights: np.ndarray, schedule: Schedule
    ) -> None:
        self.fields = fields
        self.n_categories = max(len(fields.sizes), schedule.room[0])
        n_spare = max(schedule.room[1] - fields.numbers.shape[1], 0)
        self.numbers = np.pad(fields.numbers, [(0, 0), (0, n_spare)])
        self.targets, self.weights = targets.astype(np.float32), weights.astype(np.float32)
        self.batch = min(schedule.batch, _padded(len(fields), 256))
        self.n_steps = ceil(len(fields) / self.batch)
        n_used = sum(min(size, self.batch) for size in fields.sizes)
        self.n_slots = _padded(n_used + (self.n_categories > len(fields.sizes)), 512)
        self.n_codes = _padded(sum(fields.sizes) + 1, 16_384)
        self.counts = np.bincount(fields.codes[weights > 0].ravel(), minlength=self.n_codes)
        # A column no larger than a batch is worked on whole at every step.
        self.rarity = np.ones(self.n_codes, np.float32)
        for column in fields.spans:
            if column.stop - column.start > self.batch:
                chance = 1 - (1 - 1 / self.n_steps) ** np.maximum(self.counts[column], 1)
                self.rarity[column] = 1 / chance

    def epoch(self, random: np.random.Generator) -> Iterator[tuple[Batches, int]]:
        """Each group, and how many of its batches are in use."""
        order = random.permutation(len(self.fields))
        n_batches = min(ceil(MOST_ROWS / self.batch), MOST_BATCHES)
        for first in range(0, self.n_steps, n_batches):
            chosen = order[first * self.batch : (first + n_batches) * self.batch]
            rows = np.resize(chosen, (n_batches, self.batch))
            real = np.arange(rows.size).reshape(rows.shape) < len(chosen)
            codes, slots = self._slots(self.fields.codes.take(rows, axis=0))
            batches = Batches(
                codes,
                slots,
                self.rarity[codes],
                self.counts[codes].astype(np.float32),
                self.numbers.take(rows, axis=0),
                self.targets[rows],
                self.weights[rows] * real,
                random.integers(2**32, size=n_batches, dtype=np.uint32),
            )
            yield batches, min(n_batches, self.n_steps - first)

    def _slots(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Slots left over point at the table's last row, which belongs to no column and stays zero.
        # So do the fields that only fill the room.
        codes = np.full((len(values), self.n_slots), self.n_codes - 1, np.int32)
        slots = np.full((*values.shape[:2], self.n_categories), self.n_slots - 1, np.int32)
        first = 0
        for index, column in enumerate(self.fields.spans):
            size = column.stop - column.start
            if size <= self.batch:
                codes[:, first : first + size] = np.arange(column.start, column.stop)
                slots[..., index] = first + values[..., index] - column.start
            else:
                order = values[..., index].argsort(axis=1)
                ascending = np.take_along_axis(values[..., index], order, axis=1)
                places = first - 1 + (np.diff(ascending, axis=1, prepend=-1) > 0).cumsum(axis=1)
                np.put_along_axis(codes, places, ascending, axis=1)
                np.put_along_axis(slots[..., index], order, places, axis=1)
            first += min(size, self.batch)
        return codes, slots


def _padded(size: int, least: int) -> int:
    return max(least, 1 << (size - 1).bit_length())
