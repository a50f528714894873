"""Sharing out capacity among trainees, as an integer programme that HiGHS solves.

There is a variable for each half hour that a trainee could spend in a subject. Nearly all are
plainly in or out once capacity has a price, so a sample of trainees gives rough prices, HiGHS
gets the doubtful variables, and its exact prices show whether any other was misjudged.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, linprog, milp

from drillwise.errors import InputError
from drillwise.forecasting.distribution import Floats, Indices, Mask
from drillwise.planning.hours.limits import Limits

SAMPLE = 300
MARGIN = 2
"""How many of a trainee's steps are doubtful on each side of their last."""
_SCALE = 1e5
"""Brings the values of steps, down to a millionth, well above the solver's tolerance."""


@dataclass(frozen=True)
class _Programme:
    """Maximise `value @ x` with `uses @ x <= room`. Trainees' rows come before capacities'."""

    value: Floats
    uses: sparse.csc_array
    room: Floats
    owner: Indices
    n_trainees: int

    def relaxed(self, among: Mask, room: Floats) -> tuple[Floats, Floats]:
        """The best shares of these variables, and the price of each limit."""
        if not among.any():
            return np.zeros(0), np.zeros(len(room))
        answer = _checked(
            linprog(
                -self.value[among], self.uses[:, among], room, bounds=(0, 1), method="highs-ipm"
            )
        )
        return answer.x, -answer.ineqlin.marginals


def _checked(answer: OptimizeResult) -> OptimizeResult:
    """HiGHS reports a failure in its answer, and raises nothing."""
    if not answer.success:
        raise InputError(
            "The solver could not share out the capacities: {cause} Remove or raise one of them.",
            cause=answer.message,
        )
    return answer


def share_out(limits: Limits, owner: Indices, values: Floats) -> Indices:
    """(n_rows,) the most steps for each row, such that together they fit every capacity.

    `values` is (n_rows, n_steps): what each further step in a row is worth to its owner.
    """
    level = np.arange(values.shape[1])
    row, step = np.nonzero((level >= limits.least[:, None]) & (level < limits.most[:, None]))
    n_trainees, each = len(limits.budget), np.arange(len(row))
    own = sparse.csr_array((np.ones(len(row)), (owner[row], each)), (n_trainees, len(row)))
    shared = [sparse.csr_array(it.rows[None, row]) for it in limits.capacities]
    room = np.append(
        limits.budget - np.bincount(owner, limits.least),
        [it.steps - limits.least[it.rows].sum() for it in limits.capacities],
    )
    value = values[row, step].clip(0) * _SCALE + 1e-3  # any step beats an idle half hour
    uses = sparse.vstack([own, *shared], format="csc", dtype=float)
    taken = _solved(_Programme(value, uses, room, owner[row], n_trainees))
    scarce = np.any([it.rows for it in limits.capacities], axis=0)
    return np.where(
        scarce, limits.least + np.bincount(row[taken], minlength=len(owner)), limits.most
    )


def _solved(programme: _Programme) -> Mask:
    taken, doubtful = _first_guess(programme)
    while True:
        room = programme.room - programme.uses @ taken
        shares, prices = programme.relaxed(doubtful, room)
        profit = programme.value - prices @ programme.uses
        regret = np.where(taken, -profit, profit) * ~doubtful
        misjudged = np.flatnonzero(regret > 1e-4)
        if not misjudged.size:
            break
        # Poor prices condemn far too many, so the worst go first.
        worst = misjudged[np.argsort(-regret[misjudged])[: 2 * programme.n_trainees]]
        taken[worst], doubtful[worst] = False, True
    if np.abs(shares - shares.round()).max(initial=0) > 1e-6:  # only where facilities overlap
        within = LinearConstraint(programme.uses[:, doubtful], ub=room)
        shares = _checked(
            milp(-programme.value[doubtful], constraints=within, integrality=1, bounds=Bounds(0, 1))
        ).x
    taken[doubtful] = shares > 0.5
    return taken


def _first_guess(programme: _Programme) -> tuple[Mask, Mask]:
    """The steps that seem surely taken, which fit every limit, and the doubtful ones."""
    n_trainees, owner = programme.n_trainees, programme.owner
    every = n_trainees // SAMPLE + 1
    sample_room = np.append(programme.room[:n_trainees], programme.room[n_trainees:] / every)
    _, prices = programme.relaxed(owner % every == 0, sample_room)
    shared = programme.uses[n_trainees:].tocsr()
    profit = programme.value - prices[n_trainees:] @ shared
    place = np.lexsort((-profit, owner)).argsort() - np.searchsorted(owner, owner)
    n_wanted = np.minimum(np.bincount(owner, profit > 0, n_trainees), programme.room[:n_trainees])
    taken = place < n_wanted[owner] - MARGIN
    for index, room in enumerate(programme.room[n_trainees:]):
        using = np.flatnonzero(taken & (shared[index].toarray() > 0))
        taken[using[np.argsort(-profit[using])[int(0.9 * room) :]]] = False
    return taken, ~taken & (place < n_wanted[owner] + MARGIN)
