"""A menu is what a group does in one session: each subject's ticks, in one to three blocks."""

from functools import cache
from itertools import combinations, product

import numpy as np

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.planning.week.units import MOST_BLOCKS, SHORTEST_BLOCK

MOST_SLOTS = 8
SHORTLIST = 6
"""A menu is chosen among this many subjects, those that would do the most good."""


@cache
def slot_of(minutes: int, tick: int) -> int:
    """The ticks of which a session's blocks are multiples, leaving as little over as can be."""
    shortest = max(SHORTEST_BLOCK, -(-minutes // (MOST_SLOTS * tick)) * tick)
    return min(range(shortest, 2 * shortest, tick), key=lambda slot: minutes % slot) // tick


def best_menus(gains: Floats, lengths: Indices) -> Indices:
    """(n_sets, n_subjects) the best menu for each of some sets of trainees.

    `gains` is (n_sets, n_slots, n_subjects): what a block of one slot or more would bring the set.
    `lengths` is (n_slots, n_subjects): that block's ticks.
    """
    n_sets, n_slots, n_subjects = gains.shape
    promise = gains[:, : (n_slots + 1) // 2].max(axis=1)
    shortlist = np.argsort(-promise, axis=1)[:, :SHORTLIST]
    slots, has_block = _divisions(n_slots, shortlist.shape[1])
    listed = np.take_along_axis(gains, shortlist[:, None], axis=2).reshape(n_sets, -1)
    chosen = slots[(listed @ has_block).argmax(axis=1)]
    menus = np.zeros((n_sets, n_subjects), np.intp)
    np.put_along_axis(menus, shortlist, lengths[chosen - 1, shortlist] * (chosen > 0), axis=1)
    return menus


@cache
def _divisions(n_slots: int, n_subjects: int) -> tuple[Indices, Floats]:
    """Every menu as (n_menus, n_subjects) slots, and as (n_slots * n_subjects, n_menus) marks."""
    menus = []
    for n_blocks in range(1, MOST_BLOCKS + 1):
        sizes = [it for it in product(range(1, n_slots + 1), repeat=n_blocks) if sum(it) <= n_slots]
        for subjects, size in product(combinations(range(n_subjects), n_blocks), sizes):
            menus.append(np.bincount(subjects, size, n_subjects))
    slots = np.array(menus, np.intp)
    marks = np.arange(1, n_slots + 1)[:, None, None] == slots.T
    return slots, marks.reshape(-1, len(slots)).astype(np.float32)
