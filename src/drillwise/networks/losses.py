"""What training minimises, for NumPy's arrays or JAX's."""

from collections.abc import Callable

from drillwise.networks.layers import Array

_LOGISTIC_SCALE = 0.5
"""Of errors whose standard deviation is about 1."""


def loss(outputs: Array, targets: Array, fixed: Callable[[Array], Array] = lambda x: x) -> Array:
    """Each row's squared error. A second output is the log of the error's spread, and adds the
    log score of a logistic distribution. That score sees the error as `fixed`, so that it cannot
    pull the mean towards the median. (n_outputs, n) -> (n,)"""
    errors = targets - outputs[0]
    if len(outputs) == 1:
        return errors**2
    xp = outputs.__array_namespace__()
    log_spread = xp.clip(outputs[1], -3, 3)
    z = fixed(errors) * xp.exp(-log_spread) / _LOGISTIC_SCALE
    return errors**2 + log_spread + z + 2 * xp.logaddexp(0, -z)
