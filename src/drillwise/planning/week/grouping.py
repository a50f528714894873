"""One session: which menus the groups have, and who is in each group.

`values` are what menus are worth to trainees, in chances of passing. So are the costs here. Those
who are in no group are in the last row, which `REST` indexes.
"""

from math import ceil

import numpy as np

from drillwise.forecasting.distribution import Floats, Indices, Mask

REST = -1
FORBIDDEN = -1e4
SMALLEST_GROUP = 4
SMALL_GROUP_COST = 0.02
LARGEST_SHARE = 1.4
"""A group is crowded above this multiple of an even share of the unit."""
CROWDING_COST = 0.003
"""For each trainee too many."""


def choose_menus(
    values: Floats, rest: Floats, has: Mask, at_once: Indices, chosen: Indices
) -> None:
    """Exchange the `chosen` among (n_menus, n_trainees) `values` while the best for each trainee
    rises: Teitz and Bart's method for the p-median problem. `has` marks each menu's subjects."""
    for _ in range(2):
        before = chosen.copy()
        for group in range(len(chosen)):
            others = np.delete(chosen, group)
            elsewhere = np.vstack([values[others], rest]).max(axis=0)
            totals = (values - elsewhere).clip(0).sum(axis=1)
            totals[chosen[group]] += 1e-5
            totals[has @ (has[others].sum(axis=0) >= at_once)] = -1
            chosen[group] = totals.argmax()
        if (chosen == before).all():
            return


def size_cost(group: Indices, n_groups: int) -> float:
    sizes = np.bincount(group[group != REST], minlength=n_groups)
    n_small = np.count_nonzero((sizes > 0) & (sizes < _smallest(len(group), n_groups)))
    n_crowded = (sizes - _largest(len(group), n_groups)).clip(0).sum()
    return SMALL_GROUP_COST * n_small + CROWDING_COST * n_crowded


def assign(values: Floats) -> Indices:
    """(n_trainees,) groups of a workable size, where that costs little."""
    n_groups, n_trainees = len(values) - 1, values.shape[1]
    values, group = values.copy(), values.argmax(axis=0)
    largest = _largest(n_trainees, n_groups)
    for crowded in range(n_groups):
        while (sizes := np.bincount(group, minlength=n_groups + 1)[:-1])[crowded] > largest:
            members = np.flatnonzero(group == crowded)
            target, loss = _next_best(values, members, crowded, np.append(sizes < largest, False))
            nearest = target[loss.argmin()]
            willing = np.flatnonzero((target == nearest) & (loss < CROWDING_COST))
            if not willing.size:
                break
            n_moved = min(sizes[crowded] - largest, largest - sizes[nearest])
            group[members[willing[np.argsort(loss[willing])[:n_moved]]]] = nearest
    for small in range(n_groups):
        members = np.flatnonzero(group == small)
        if 0 < len(members) < _smallest(n_trainees, n_groups):
            is_open = np.bincount(group, minlength=n_groups + 1) > 0
            is_open[[small, REST]] = False
            target, loss = _next_best(values, members, small, is_open)
            if loss.sum() < SMALL_GROUP_COST:
                group[members] = target
    return np.where(group == n_groups, REST, group)


def make_room(values: Floats, group: Indices, use: Floats, room: float) -> float:
    """Move trainees out of the groups that `use` a capacity, the least harmed first, until they
    fit. They may not come back. Returns what a tick of it was worth to the last one moved."""
    price, everyone = 0.0, np.arange(len(group))
    while (excess := (used := use[group, everyone]).sum() - room) > 0:
        users = np.flatnonzero(used)
        saved = used[users] - use[:, users]
        losses = values[group[users], users] - values[:, users]
        rates = np.where(saved > 0, losses / np.maximum(saved, 1), np.inf)
        target, rate = rates.argmin(axis=0), rates.min(axis=0)
        order = np.argsort(rate, kind="stable")
        moved = order[: np.searchsorted(saved[target[order], order].cumsum(), excess) + 1]
        values[group[users[moved]], users[moved]] = FORBIDDEN
        group[users[moved]] = np.where(target[moved] == len(values) - 1, REST, target[moved])
        price = rate[moved[-1]]
    return price


def _smallest(n_trainees: int, n_groups: int) -> int:
    return min(SMALLEST_GROUP, n_trainees // n_groups)


def _largest(n_trainees: int, n_groups: int) -> int:
    return ceil(LARGEST_SHARE * n_trainees / n_groups)


def _next_best(values: Floats, members: Indices, own: int, is_open: Mask) -> tuple[Indices, Floats]:
    """Each member's best open group, and what they would lose there."""
    losses = np.where(is_open[:, None], values[own, members] - values[:, members], np.inf)
    return losses.argmin(axis=0), losses.min(axis=0)
