"""Each layer and each kind against its equations, written as plain loops."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

from drillwise.networks import Design, Encoder, layers
from drillwise.networks.kinds import KINDS, forward, initial_weights

TABLE = pl.DataFrame(
    {
        "subject": ["run", "swim", "run", None],
        "trainee": ["a", "b", "c", "a"],
        "age": [18.0, None, 21.0, 30.0],
        "weight": [60, 72, 85, 64],
    }
)


def random_network(design, n_knots=0):
    random = np.random.default_rng(0)
    fields = Encoder.fit(TABLE, n_knots).encode(TABLE)
    shapes = initial_weights(design, fields, random, silent=False)
    return fields, {name: random.normal(0, 0.4, value.shape) for name, value in shapes.items()}


def by_the_equations(design, weights, codes, numbers):
    own = [weights["categories"][code] for code in codes]
    for number, (slope, blank, constant) in zip(numbers, weights["numbers"], strict=True):
        own.append(constant + (blank if np.isnan(number) else number * slope))
    linear, e = sum(vector[0] for vector in own), [vector[1:] for vector in own]
    x0 = np.concatenate(e)
    products = sum(e_f * e_g for e_f, e_g in combinations(e, 2))

    def fm(terms):
        return weights["fm_output"][0] * terms

    def cross():
        x = x0
        for w, b in zip(weights["cross"][:-1], weights["cross_bias"], strict=True):
            x = x0 * (x @ w) + b + x
        return x @ weights["cross"][-1]

    def deep(x, residual=False):
        h = x @ weights["projection"]
        for layer in range(design.layers):
            z = h @ weights[f"deep_{layer}"] + weights[f"deep_bias_{layer}"]
            h = residual * h + np.maximum(z, 0)
        return h @ weights["deep_output"][0]

    kinds = {
        "fm": lambda: fm(linear + products.sum()),
        "nfm": lambda: fm(linear) + deep(products),
        "dcn": lambda: cross() + deep(x0),
        "deepfm": lambda: fm(linear + products.sum()) + deep(x0),
        "cross-deepfm": lambda: fm(linear + products.sum()) + cross() + deep(x0, design.residual),
    }
    return weights["bias"][0] + kinds[design.kind]()


@pytest.mark.parametrize("residual", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_computes_its_equations(kind, residual):
    design = Design(kind, layers=3, width=5, embedding=3, residual=residual)
    fields, weights = random_network(design)
    rows = zip(fields.codes, fields.numbers, strict=True)
    expected = [by_the_equations(design, weights, *row) for row in rows]
    assert forward(design, weights, fields.codes, fields.numbers)[0] == pytest.approx(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_jax_and_numpy_agree(kind):
    import jax

    design = Design(kind, layers=2, width=5, embedding=3)
    fields, weights = random_network(design, n_knots=2)
    arguments = design, weights, fields.codes, fields.numbers
    with jax.default_matmul_precision("highest"):
        compiled = jax.jit(forward, static_argnums=0)(*arguments)
    np.testing.assert_allclose(compiled, forward(*arguments), atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_a_silent_network_predicts_zero(kind):
    fields, _ = random_network(Design(kind))
    weights = initial_weights(Design(kind), fields, np.random.default_rng(0), silent=True)
    assert not forward(Design(kind), weights, fields.codes, fields.numbers).any()


def test_ramps_rise_one_after_another():
    pieces = layers.number_pieces(np.array([[-1, -0.25, 0.5, 1, np.nan]]), n_ramps=4)[0].T
    rises = [[0, 0, 0, 0], [1, 0.5, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1]]
    np.testing.assert_allclose(pieces[:4, :4] - pieces[0, :4], rises)
    assert pieces[4].tolist() == [0, 0, 0, 0, 1, 1]


def test_dropout_keeps_the_mean_and_draws_independently():
    from drillwise.networks.operations import dropout

    def mask(layer, seed):
        units = np.ones((256, 128), np.float32)
        return np.array(dropout(units, layer, rate=np.float32(0.3), seed=np.uint32(seed)))

    first = mask(0, 1)
    assert (first == 0).mean() == pytest.approx(0.3, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.015)
    for other in [mask(1, 1), mask(0, 2**31), np.roll(first, 1, 0), np.roll(first, 1, 1)]:
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.02


def test_the_quicker_product_has_the_usual_gradients():
    import jax

    from drillwise.networks.operations import linear

    w, h, gradient = np.random.default_rng(0).normal(size=(3, 4, 4)).astype(np.float32)

    def gradients(product):
        with jax.default_matmul_precision("highest"):
            return jax.jit(lambda: jax.vjp(product, w, h)[1](gradient))()

    np.testing.assert_allclose(gradients(linear), gradients(layers.PREDICTING.linear), atol=1e-5)
