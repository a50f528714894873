"""The compiled heart of training: a run of Adam steps on mini-batches.

Compiling takes longer than training on small data, so no shape here depends on the number of
rows, and every rate is an argument: one compilation serves all folds, members and dropout rates.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp

from drillwise.networks.kinds import forward
from drillwise.networks.layers import Array
from drillwise.networks.options import Design

VALUE, MOMENTUM, SQUARES, AVERAGE = range(4)
"""What is kept for each weight."""


class State(NamedTuple):
    dense: dict[str, Array]
    """Each weight's four arrays."""
    table: Array
    """(n_codes, 4, 1 + d): the categories' embeddings."""
    places: Array
    """(n_codes,): room to note where in the batch each code occurs."""
    n_steps: Array
    squared_error: Array


class Batches(NamedTuple):
    """Each is (n_batches, batch, ...). Rows that only fill a batch have weight 0."""

    codes: Array
    numbers: Array
    targets: Array
    weights: Array
    seeds: Array
    """(n_batches,) uint32, for dropout."""


class Rates(NamedTuple):
    learning: Array
    decay: Array
    dropout: Array
    averaging: Array
    """The newest weights' share in the average."""
    shrinkage: Array
    rarity: Array
    """(n_codes,): the mean number of steps from one batch that holds a code to the next."""


@partial(jax.jit, static_argnames="design", donate_argnames="state")
def run_steps(design: Design, state: State, batches: Batches, n: Array, rates: Rates) -> State:
    """Learn from the first `n` batches."""

    def step(index: Array, state: State) -> State:
        return _step(design, state, Batches(*(part[index] for part in batches)), rates)

    # A GPU would otherwise round the factors to 10 bits, and disagree with a CPU.
    with jax.default_matmul_precision("highest"):
        return jax.lax.fori_loop(0, n, step, state)


def _step(design: Design, state: State, batch: Batches, rates: Rates) -> State:
    # Only the batch's own rows of the table are read and written, so a million ids cost no more
    # than a hundred. One occurrence of each code stands for all, and gathers their gradients.
    codes = batch.codes.ravel()
    own_places = jnp.arange(len(codes))
    places = state.places.at[codes].set(own_places)
    standing_for = places[codes]
    rows = tuple(state.table[codes].swapaxes(0, 1))

    def squared_error(weights: dict[str, Array]) -> Array:
        dropout = partial(_dropout, rate=rates.dropout, seed=batch.seeds)
        local_codes = standing_for.reshape(batch.codes.shape)
        predicted = forward(design, weights, local_codes, batch.numbers, dropout)
        return (batch.weights * (predicted - batch.targets) ** 2).sum()

    weights = {name: kept[VALUE] for name, kept in state.dense.items()}
    error, gradients = jax.value_and_grad(squared_error)(weights | {"categories": rows[VALUE]})

    n_steps = state.n_steps + 1
    share = jnp.maximum(rates.averaging, 3 / (n_steps + 2))
    dense = {
        name: _adam(kept, gradients[name], n_steps, rates.learning, rates.decay, share)
        for name, kept in state.dense.items()
    }
    # A code that comes seldom gets, when it does, the penalty and averaging that it missed.
    rarity = rates.rarity[codes][:, None]
    gradient = gradients["categories"] + 2 * rates.shrinkage * rarity * rows[VALUE]
    rows = _adam(rows, gradient, n_steps, rates.learning, 0, jnp.minimum(share * rarity, 1))
    written = jnp.where(standing_for == own_places, codes, len(places))
    table = state.table.at[written].set(jnp.stack(rows, axis=1), mode="drop")
    return State(dense, table, places, n_steps, state.squared_error + error)


def _adam(
    kept: tuple[Array, ...], gradient: Array, n: Array, rate: Array, decay: Array, share: Array
) -> tuple[Array, ...]:
    value, momentum, squares, average = kept
    momentum = 0.9 * momentum + 0.1 * gradient
    squares = 0.999 * squares + 0.001 * gradient**2
    unbiased_rate = rate * jnp.sqrt(1 - 0.999**n) / (1 - 0.9**n)
    value = (1 - rate * decay) * value - unbiased_rate * momentum * jax.lax.rsqrt(squares + 1e-12)
    return value, momentum, squares, average + share * (value - average)


def _dropout(units: Array, layer: int, *, rate: Array, seed: Array) -> Array:
    """Each unit's draw is a hash of its place: a few instructions, fused with the layer."""
    bits = jnp.arange(units.size, dtype=jnp.uint32).reshape(units.shape)
    bits = (bits + jnp.uint32(layer * units.size) + seed) * jnp.uint32(0x9E3779B1)
    bits = (bits ^ (bits >> 16)) * jnp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
    return jnp.where(bits >= (rate * 2.0**32).astype(jnp.uint32), units * (1 / (1 - rate)), 0)
