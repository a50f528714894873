"""The layers, as pure functions that take NumPy's arrays or JAX's.

Shapes are written with n for rows, f for fields, d for the embedding D = f·d, and k for
the output units. Rows lie along the last axis: the other axes can be as short as 4, and a
processor works on 16 neighbouring numbers at once.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Array = Any
Weights = Mapping[str, Array]


class Mode(NamedTuple):
    """What differs between training and predicting."""

    dropout: Callable[[Array, int], Array]
    linear: Callable[[Array, Array], Array]
    """From weights, (n_in, n_out), and units, (n_in, n)."""


PREDICTING = Mode(dropout=lambda units, layer: units, linear=lambda w, h: w.T @ h)


def embed(weights: Weights, codes: Array, numbers: Array) -> tuple[Array, Array]:
    """Each field's vector e_f, (f, d, n), and the sum of the fields' own weights w_f, (n,)."""
    xp = numbers.__array_namespace__()
    table, lines = weights["categories"], weights["numbers"]
    pieces = number_pieces(numbers.T, lines.shape[1] - 2)
    e = xp.concatenate([table[:, 1:][codes.T].mT, lines[..., 1:].mT @ pieces])
    of_numbers = lines[..., 0].ravel() @ pieces.reshape(-1, len(numbers))
    return e, table[:, 0][codes.T].sum(axis=0) + of_numbers


def number_pieces(numbers: Array, n_ramps: int) -> Array:
    """What a number's embedding is linear in: its ramps, whether it is blank, and 1.

    One ramp is the number itself. More divide -1 to 1 among them, which makes the embedding
    piecewise linear. (f, n) -> (f, n_ramps + 2, n)
    """
    xp = numbers.__array_namespace__()
    ramps = numbers[:, None]
    blank = xp.isnan(ramps)
    if n_ramps > 1:
        starts = xp.arange(n_ramps, dtype=numbers.dtype)[:, None]
        rises = xp.clip((ramps + 1) * (n_ramps / 2) - starts, 0, 1)
        ramps = rises - (1 - (starts + 0.5) / n_ramps)  # Each is 0 on average.
    return xp.concatenate([xp.where(blank, 0, ramps), blank, xp.ones_like(blank)], axis=1)


def pairs(e: Array) -> Array:
    """Σ_{f<g} e_f ⊙ e_g, in linear time. (f, d, n) -> (d, n)"""
    return (e.sum(axis=0) ** 2 - (e * e).sum(axis=0)) / 2


def cross(weights: Weights, x0: Array) -> Array:
    """x_{l+1} = x_0 (x_l · w_l) + b_l + x_l, and then the output units. (D, n) -> (k, n)

    Every x_l is a multiple of x_0 plus the biases so far, so one number a row is carried in
    place of D, and all the layers share one matrix product.
    """
    xp = x0.__array_namespace__()
    w, b = weights["cross"], weights["cross_bias"]
    x0_w = w @ x0
    biases_w = xp.tril(w @ b.T, -1).sum(axis=1)
    multiple = 1
    for layer in range(len(b)):
        multiple += multiple * x0_w[layer] + biases_w[layer]
    return multiple * x0_w[len(b) :] + biases_w[len(b) :, None]


def deep(weights: Weights, x: Array, n_layers: int, mode: Mode, *, residual: bool) -> Array:
    """h_{l+1} = h_l + dropout(relu(W h_l + b)), from a projection of x to the output units.

    (D, n) -> (k, n)
    """
    xp = x.__array_namespace__()
    h = mode.linear(weights["projection"], x)
    for layer in range(n_layers):
        z = mode.linear(weights[f"deep_{layer}"], h) + weights[f"deep_bias_{layer}"][:, None]
        change = mode.dropout(xp.where(z > 0, z, 0), layer)
        h = h + change if residual else change
    return weights["deep_output"].reshape(-1, len(h)) @ h
