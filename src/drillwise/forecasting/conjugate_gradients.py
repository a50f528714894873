"""Preconditioned conjugate gradients, for many right-hand sides at once."""

from collections.abc import Callable

import numpy as np

from drillwise.forecasting.distribution import Floats

Operator = Callable[[Floats], Floats]


def conjugate_gradients(
    matrix: Operator, preconditioner: Operator, wanted: Floats, most_steps: int, tolerance: float
) -> Floats:
    """The (n, k) x with `matrix(x) = wanted`, until each residual r has r·preconditioner(r) below
    the tolerance. SciPy's solver takes one right-hand side at a time."""
    solution, direction, residual = np.zeros_like(wanted), np.zeros_like(wanted), wanted.copy()
    last = np.ones(wanted.shape[1], wanted.dtype)
    for _ in range(most_steps):
        preconditioned = preconditioner(residual)
        size = np.einsum("ij,ij->j", residual, preconditioned) + 1e-20
        if size.max() < tolerance:
            break
        direction, last = preconditioned + size / last * direction, size
        curvature = matrix(direction)
        # A column that is solved already would only follow its rounding errors.
        moving = size > 1e-4 * tolerance
        step = moving * size / (np.einsum("ij,ij->j", direction, curvature) + 1e-20)
        solution += step * direction
        residual -= step * curvature
    return solution
