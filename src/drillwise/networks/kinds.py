"""The five networks. Each gives its parts, which one linear unit joins into the prediction."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from drillwise.networks import layers
from drillwise.networks.fields import Fields
from drillwise.networks.layers import Array, Dropout, Weights
from drillwise.networks.options import Design, Kind

Parts = dict[str, Array]


@dataclass(frozen=True)
class Pass:
    """The layers, bound to one network's weights and one batch."""

    e: Array
    linear: Array
    cross: Callable[[Array], Array]
    deep: Callable[..., Array]

    @property
    def x0(self) -> Array:
        n_rows, n_fields, d_embedding = self.e.shape
        return self.e.reshape(n_rows, n_fields * d_embedding)

    @property
    def fm(self) -> Array:
        return (self.linear + layers.pairs(self.e).sum(axis=1))[:, None]


def fm(net: Pass) -> Parts:
    return {"fm": net.fm}


def nfm(net: Pass) -> Parts:
    return {"fm": net.linear[:, None], "deep": net.deep(layers.pairs(net.e), residual=False)}


def dcn(net: Pass) -> Parts:
    return {"cross": net.cross(net.x0), "deep": net.deep(net.x0, residual=False)}


def deepfm(net: Pass) -> Parts:
    return {"fm": net.fm, "deep": net.deep(net.x0, residual=False)}


def cross_deepfm(net: Pass) -> Parts:
    return {"fm": net.fm, "cross": net.cross(net.x0), "deep": net.deep(net.x0)}


KINDS: dict[Kind, tuple[Callable[[Pass], Parts], tuple[str, ...]]] = {
    "fm": (fm, ("fm",)),
    "nfm": (nfm, ("fm", "deep")),
    "dcn": (dcn, ("cross", "deep")),
    "deepfm": (deepfm, ("fm", "deep")),
    "cross-deepfm": (cross_deepfm, ("fm", "cross", "deep")),
}


def forward(
    design: Design,
    weights: Weights,
    codes: Array,
    numbers: Array,
    dropout: Dropout = lambda units, layer: units,
) -> Array:
    """The prediction for each row, (n,)."""

    def deep(x: Array, residual: bool = design.residual) -> Array:
        return layers.deep(weights, x, design.layers, dropout, residual=residual)

    e, linear = layers.embed(weights, codes, numbers)
    parts = KINDS[design.kind][0](Pass(e, linear, lambda x: layers.cross(weights, x), deep))
    return sum(part @ weights[f"output_{name}"] for name, part in parts.items()) + weights["bias"]


def initial_weights(
    design: Design, fields: Fields, random: np.random.Generator, *, silent: bool
) -> dict[str, np.ndarray]:
    """A `silent` network starts by predicting zero."""

    def normal(spread: float, *shape: int) -> np.ndarray:
        return random.standard_normal(shape, np.float32) * np.float32(spread)

    d, width, n_numbers = design.embedding, design.width, fields.numbers.shape[1]
    d_x0 = d * (len(fields.sizes) + n_numbers)
    parts = KINDS[design.kind][1]
    gain = 0.0 if silent else 1.0
    weights = {
        "categories": normal(0.01, sum(fields.sizes), 1 + d),
        "numbers": normal(0.05, n_numbers, fields.n_knots + 3, 1 + d),
        "bias": normal(0, 1),
    }
    weights["numbers"][:, -2] = 0  # A blank that training never met counts as average.
    if "fm" in parts:
        weights["output_fm"] = np.full(1, gain, np.float32)
    if "cross" in parts:
        weights["cross"] = normal(0.01, design.layers, d_x0)
        weights["cross_bias"] = normal(0, design.layers, d_x0)
        weights["output_cross"] = normal(gain / max(d_x0, 1) ** 0.5, d_x0)
    if "deep" in parts:
        d_input = d if design.kind == "nfm" else d_x0
        residual = design.residual and design.kind == "cross-deepfm"
        # Either way the units' variance stays about the same from the first layer to the last.
        variance = 1 / design.layers if residual else 2 * (1 - design.dropout)
        weights["projection"] = normal(max(d_input, 1) ** -0.5, d_input, width)
        for layer in range(design.layers):
            weights[f"deep_{layer}"] = normal((variance / width) ** 0.5, width, width)
            weights[f"deep_bias_{layer}"] = normal(0, width)
        weights["output_deep"] = normal(gain / width**0.5, width)
    return weights
