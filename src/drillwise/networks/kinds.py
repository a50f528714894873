"""The five networks.

Concatenating branches and passing them through one linear unit is the same as giving each
branch its own share of that unit's weights and adding the results, which is how they are written.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from drillwise.networks import layers
from drillwise.networks.fields import Fields
from drillwise.networks.layers import PREDICTING, Array, Mode, Weights, pairs
from drillwise.networks.options import Design, Kind


@dataclass(frozen=True)
class Branches:
    """The layers with one network's weights. Each gives its term of the outputs, (k, n)."""

    design: Design
    weights: Weights
    mode: Mode

    def fm(self, terms: Array) -> Array:
        return self.weights["fm_output"][:, None] * terms

    def cross(self, e: Array) -> Array:
        return layers.cross(self.weights, _side_by_side(e))

    def deep(self, e: Array) -> Array:
        n_layers, residual = self.design.layers, self.design.has_residual_links
        return layers.deep(self.weights, _side_by_side(e), n_layers, self.mode, residual=residual)


def _side_by_side(e: Array) -> Array:
    """x_0"""
    n_fields, d_embedding, n_rows = e.shape
    return e.reshape(n_fields * d_embedding, n_rows)


def fm(net: Branches, e: Array, linear: Array) -> Array:
    return net.fm(linear + pairs(e).sum(axis=0))


def nfm(net: Branches, e: Array, linear: Array) -> Array:
    return net.fm(linear) + net.deep(pairs(e)[None])


def dcn(net: Branches, e: Array, linear: Array) -> Array:
    return net.cross(e) + net.deep(e)


def deepfm(net: Branches, e: Array, linear: Array) -> Array:
    return fm(net, e, linear) + net.deep(e)


def cross_deepfm(net: Branches, e: Array, linear: Array) -> Array:
    return fm(net, e, linear) + net.cross(e) + net.deep(e)


KINDS: dict[Kind, Callable[[Branches, Array, Array], Array]] = {
    "fm": fm,
    "nfm": nfm,
    "dcn": dcn,
    "deepfm": deepfm,
    "cross-deepfm": cross_deepfm,
}


def forward(
    design: Design, weights: Weights, codes: Array, numbers: Array, mode: Mode = PREDICTING
) -> Array:
    """Each output unit's value for each row, (k, n)."""
    e, linear = layers.embed(weights, codes, numbers)
    return weights["bias"][:, None] + KINDS[design.kind](Branches(design, weights, mode), e, linear)


def initial_weights(
    design: Design, fields: Fields, random: np.random.Generator, *, silent: bool
) -> dict[str, np.ndarray]:
    """A `silent` network starts by predicting zero."""

    def normal(size: float, *shape: int) -> np.ndarray:
        return random.standard_normal(shape, np.float32) * np.float32(size)

    d, width, n_numbers = design.embedding, design.width, fields.numbers.shape[1]
    d_x0 = d * (len(fields.sizes) + n_numbers)
    n_outputs = 1 + design.with_spread
    gain = 0.0 if silent else 1.0
    # The FM sums over all pairs, so a wide table must start smaller to start near zero.
    spread = 0.05 * (128 / max(d_x0, 128)) ** 0.5
    weights = {
        "categories": normal(0.01, sum(fields.sizes), 1 + d),
        "numbers": normal(spread, n_numbers, fields.n_knots + 3, 1 + d),
        "bias": normal(0, n_outputs),
    }
    weights["numbers"][:, -2] = 0  # A blank that training never met counts as average.
    if design.kind != "dcn":
        weights["fm_output"] = np.full(n_outputs, gain, np.float32)
    if design.kind in ("dcn", "cross-deepfm"):
        output = normal(gain / max(d_x0, 1) ** 0.5, n_outputs, d_x0)
        weights["cross"] = np.concatenate([normal(0.01, design.layers, d_x0), output])
        weights["cross_bias"] = normal(0, design.layers, d_x0)
    if design.kind != "fm":
        d_input = d if design.kind == "nfm" else d_x0
        # Either way the units' variance stays about the same from the first layer to the last.
        variance = 1 / design.layers if design.has_residual_links else 2 * (1 - design.dropout)
        weights["projection"] = normal(max(d_input, 1) ** -0.5, d_input, width)
        for layer in range(design.layers):
            weights[f"deep_{layer}"] = normal((variance / width) ** 0.5, width, width)
            weights[f"deep_bias_{layer}"] = normal(0, width)
        weights["deep_output"] = normal(gain / width**0.5, n_outputs, width)
    return weights
