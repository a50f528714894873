"""Sharing out capacity among trainees, as an integer programme that HiGHS solves."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.planning.limits import Limits

_SCALE = 1e5
"""Brings the values of steps, down to a millionth, well above the solver's tolerance."""


def share_out(limits: Limits, owner: Indices, values: Floats) -> Indices:
    """(n_rows,) the most steps for each row, such that together they fit every capacity.

    `values` is (n_rows, n_steps): what each further step in a row is worth to its owner.
    """
    scarce = np.any([capacity.rows for capacity in limits.capacities], axis=0)
    free = limits.budget - np.bincount(owner, limits.least).astype(int)
    level = np.arange(values.shape[1])
    rows, step = np.nonzero((level >= limits.least[:, None]) & (level < limits.most[:, None]))
    value = values[rows, step].clip(0) * _SCALE + 1e-3  # any step beats an idle half hour
    row, value, free = _in_question(rows, value, owner[rows], scarce[rows], free)
    steps = limits.least.copy()
    if len(row):
        each = np.arange(len(row))
        own = sparse.csr_array((np.ones(len(row)), (owner[row], each)), (len(free), len(row)))
        uses = [sparse.csr_array(it.rows[None, row].astype(float)) for it in limits.capacities]
        room = [it.steps - limits.least[it.rows].sum() for it in limits.capacities]
        within = LinearConstraint(sparse.vstack([own, *uses]), ub=np.append(free, room))
        answer = milp(-value, constraints=within, integrality=1, bounds=Bounds(0, 1))
        np.add.at(steps, row[answer.x > 0.5], 1)
    return np.where(scarce, steps, limits.most)


def _in_question(
    row: Indices, value: Floats, owner: Indices, scarce: Indices, free: Indices
) -> tuple[Indices, Floats, Indices]:
    """Leave out the steps that are surely taken or surely not, which is nearly all of them."""
    order = np.lexsort((-value, owner))
    row, value, owner, scarce = row[order], value[order], owner[order], scarce[order]
    first = np.searchsorted(owner, owner)
    place = np.arange(len(row)) - first
    plentiful_before = np.cumsum(~scarce) - ~scarce
    plentiful_before -= plentiful_before[first]
    taken = ~scarce & (place < free[owner])
    kept = ~taken & (plentiful_before < free[owner])
    return row[kept], value[kept], free - np.bincount(owner[taken], minlength=len(free))
