"""Sessions that meet a unit's least and pinned hours, as an integer programme that HiGHS solves.

Trainees with the same limits are one case, and train together. Those with no such hours are left
to the search, as they can never be the cause of a conflict.
"""

from math import prod

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.planning.week.grouping import REST
from drillwise.planning.week.search import Draft
from drillwise.planning.week.units import MOST_BLOCKS, SHORTEST_BLOCK

PATIENCE_SECONDS = 20
_INFEASIBLE = 2


class UndecidedError(Exception):
    """The solver neither found a week nor showed that there is none."""


class _IntegerProgramme:
    """Whole numbers under linear limits, written with arrays of variables' indices."""

    def __init__(self) -> None:
        self.upper: list[float] = []
        self._entries: list[tuple[Indices, Indices, Floats]] = []
        self._most: list[float] = []

    def variables(self, shape: tuple[int, ...], most: Indices | int) -> Indices:
        indices = len(self.upper) + np.arange(prod(shape)).reshape(shape)
        self.upper += np.broadcast_to(most, shape).ravel().tolist()
        return indices

    def limit(
        self, most: Floats | Indices | float, *terms: tuple[Floats | Indices | int, Indices]
    ) -> None:
        """Each term is weights and variables. Their products, summed over the last axis and over
        the terms, are at most `most`. The other axes broadcast, and each cell is one limit."""
        shape = np.broadcast_shapes(np.shape(most), *(np.broadcast(*it).shape[:-1] for it in terms))
        rows = len(self._most) + np.arange(prod(shape)).reshape(*shape, 1)
        self._most += np.broadcast_to(most, shape).ravel().tolist()
        for weights, variables in terms:
            row, column, weight = np.broadcast_arrays(rows, variables, weights)
            self._entries.append((row.ravel(), column.ravel(), weight.ravel()))

    def solve(self) -> Indices | None:
        row, column, weight = map(np.concatenate, zip(*self._entries, strict=True))
        matrix = sparse.csr_array((weight, (row, column)), (len(self._most), len(self.upper)))
        answer = milp(
            np.zeros(len(self.upper)),
            integrality=1,
            bounds=Bounds(0, self.upper),
            constraints=LinearConstraint(matrix, ub=self._most),
            options={"time_limit": PATIENCE_SECONDS},
        )
        if answer.status == _INFEASIBLE:
            return None
        if not answer.success:
            raise UndecidedError
        return np.rint(answer.x).astype(np.intp)


def cases_of(draft: Draft) -> list[Indices]:
    """The trainees of each case."""
    unit = draft.unit
    bound = np.flatnonzero(unit.required.any(axis=0))
    asked = unit.required.any(axis=1)
    limits = np.vstack([unit.required[asked], unit.most[asked], unit.pool_most])[:, bound]
    case = np.unique(limits, axis=1, return_inverse=True)[1].ravel()
    return [bound[case == n] for n in range(case.max() + 1)]


def meet(draft: Draft, cases: list[Indices]) -> bool:
    """Start the draft afresh with sessions for these cases, if there can be any."""
    unit, one = draft.unit, np.array([case[0] for case in cases])
    asked = np.flatnonzero(unit.required[:, one].any(axis=1))
    cells = np.ix_(asked, one)
    required, most, sits_out = unit.required[cells].T, unit.most[cells].T, unit.sits_out[cells].T
    n_sessions, n_groups, _ = draft.menus.shape
    lengths = np.array(unit.sessions.lengths)
    longest = np.minimum(unit.longest[asked], lengths[:, None])

    it = _IntegerProgramme()
    menus = it.variables((n_sessions, n_groups, len(asked)), longest[:, None])
    has = it.variables(menus.shape, 1)
    joins = it.variables((len(one), n_sessions, n_groups), 1)
    does = it.variables((len(one), n_sessions, len(asked)), np.minimum(longest, most[:, None]))
    it.limit(lengths[:, None], (1, menus))
    it.limit(MOST_BLOCKS, (1, has))
    it.limit(unit.at_once[asked], (1, has.transpose(0, 2, 1)))
    it.limit(0, (1, menus[..., None]), (-longest[:, None, :, None], has[..., None]))
    it.limit(0, (-1, menus[..., None]), (SHORTEST_BLOCK // unit.sessions.tick, has[..., None]))

    # Whoever joins a group does its menu, and whoever joins none does nothing.
    it.limit(1, (1, joins))
    it.limit(0, (1, does), (-lengths[:, None], joins))
    own, theirs, slack = does[:, :, None, :, None], menus[..., None], longest[:, None, :]
    joined = slack[..., None], joins[..., None, None]
    it.limit(slack, (1, own), (-1, theirs), joined)
    it.limit(slack * (1 + sits_out[:, None, None]), (-1, own), (1, theirs), joined)

    weekly = does.transpose(0, 2, 1)
    it.limit(most, (1, weekly))
    it.limit(-required, (-1, weekly))
    flat = does.reshape(len(one), 1, -1)
    it.limit(unit.pool_most[:, one].T, (np.tile(unit.pools[:, asked], n_sessions), flat))
    sizes = np.repeat([len(case) for case in cases], flat.shape[2])
    uses = np.tile(unit.uses[:, asked], n_sessions * len(one))
    it.limit(draft.room, (uses * sizes, does.ravel()))

    if (answer := it.solve()) is None:
        return False
    draft.menus[:], draft.group[:] = 0, REST
    draft.menus[..., asked] = answer[menus] * answer[joins].max(axis=0)[..., None]
    for case, joined_groups, ticks in zip(cases, answer[joins], answer[does], strict=True):
        draft.group[:, case] = np.where(ticks.any(axis=1), joined_groups.argmax(1), REST)[:, None]
    return True


def conflict_among(draft: Draft, cases: list[Indices]) -> list[Indices]:
    """Of cases that cannot all be met, some that cannot, and of which none can be left out."""
    for case in cases:
        if not meet(draft, [case]):
            return [case]
    for case in list(cases):
        others = [other for other in cases if other is not case]
        if not meet(draft, others):
            cases = others
    return cases
