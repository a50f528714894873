"""The layers, as pure functions that take NumPy's arrays or JAX's.

Shapes are written with n for rows, f for fields, d for the embedding and D = f·d.
"""

from collections.abc import Callable, Mapping
from typing import Any

Array = Any
Weights = Mapping[str, Array]
Dropout = Callable[[Array, int], Array]
"""Takes a layer's units and the layer's number."""


def embed(weights: Weights, codes: Array, numbers: Array) -> tuple[Array, Array]:
    """Each field's vector e_f, (n, f, d), and the sum of the fields' own weights w_f, (n,)."""
    xp = numbers.__array_namespace__()
    pieces = number_pieces(numbers, weights["numbers"].shape[1] - 2)
    of_numbers = (pieces.swapaxes(0, 1) @ weights["numbers"]).swapaxes(0, 1)
    fields = xp.concatenate([weights["categories"][codes], of_numbers], axis=1)
    return fields[..., 1:], fields[..., 0].sum(axis=1)


def number_pieces(numbers: Array, n_ramps: int) -> Array:
    """What a number's embedding is linear in: its ramps, whether it is blank, and 1.

    One ramp is the number itself. More divide -1 to 1 among them, as in Gorishniy et al.'s
    piecewise-linear encoding. (n, n_numbers) -> (n, n_numbers, n_ramps + 2)
    """
    xp = numbers.__array_namespace__()
    blank = xp.isnan(numbers)[..., None]
    ramps = numbers[..., None]
    if n_ramps > 1:
        starts = xp.arange(n_ramps, dtype=numbers.dtype)
        rises = xp.clip((ramps + 1) * (n_ramps / 2) - starts, 0, 1)
        ramps = rises - (1 - (starts + 0.5) / n_ramps)  # Each is 0 on average.
    return xp.concatenate([xp.where(blank, 0, ramps), blank, xp.ones_like(blank)], axis=-1)


def pairs(e: Array) -> Array:
    """Σ_{f<g} e_f ⊙ e_g, in linear time. (n, f, d) -> (n, d)"""
    return (e.sum(axis=1) ** 2 - (e * e).sum(axis=1)) / 2


def cross(weights: Weights, x0: Array) -> Array:
    """x_{l+1} = x_0 (x_l · w_l) + b_l + x_l. (n, D) -> (n, D)

    Every x_l is a multiple of x_0 plus the biases so far, so only that multiple is carried.
    """
    w, b = weights["cross"], weights["cross_bias"]
    along = x0 @ w.T
    offsets = ((b.cumsum(axis=0) - b) * w).sum(axis=1)
    multiple = 1 + along[:, 0]
    for layer in range(1, len(w)):
        multiple = multiple * (1 + along[:, layer]) + offsets[layer]
    return multiple[:, None] * x0 + b.sum(axis=0)


def deep(weights: Weights, x: Array, n_layers: int, dropout: Dropout, *, residual: bool) -> Array:
    """h_{l+1} = h_l + dropout(relu(W h_l + b)), from a projection of x. (n, D) -> (n, width)"""
    xp = x.__array_namespace__()
    h = x @ weights["projection"]
    for layer in range(n_layers):
        z = h @ weights[f"deep_{layer}"] + weights[f"deep_bias_{layer}"]
        change = dropout(xp.maximum(z, 0), layer)
        h = h + change if residual else change
    return h
