"""The compiled heart of training: Adam's steps, epoch after epoch.

Compiling takes longer than training on small data, so no shape here depends on the number of
rows, and every rate is an argument: one compilation serves all folds, members and dropout rates.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from drillwise.networks.batches import Batcher, Batches
from drillwise.networks.compiling import COMPILER_OPTIONS, device_for, keep_compilations
from drillwise.networks.kinds import forward
from drillwise.networks.layers import Array, Mode, Weights
from drillwise.networks.losses import loss
from drillwise.networks.operations import dropout, linear, random_bits
from drillwise.networks.options import Design, Schedule

WeightShapes = tuple[tuple[str, tuple[int, ...]], ...]
"""The names and shapes of the weights that lie end to end in one vector."""


class Tracked(NamedTuple):
    """Weights, with Adam's two moments and the moving average."""

    value: Array
    momentum: Array
    squares: Array
    average: Array


class State(NamedTuple):
    dense: Tracked
    """All weights but the table's, as one vector: few kernels to compile and to launch."""
    is_real: Array
    """False for the weights of fields that only fill the room, which stay zero."""
    table: Tracked
    """(n_codes, 1 + d): the categories' embeddings."""
    n_steps: Array
    summed_loss: Array


class Rates(NamedTuple):
    learning: Array
    decay: Array
    dropout: Array
    averaging: Array
    """The newest weights' share in the average."""
    shrinkage: Array
    jitter: Array


def run_epochs(
    design: Design,
    schedule: Schedule,
    initial: dict[str, np.ndarray],
    batcher: Batcher,
    random: np.random.Generator,
) -> Iterator[tuple[dict[str, np.ndarray], float]]:
    """The averaged weights and the summed loss, after each epoch without end."""
    keep_compilations()
    dense = {name: value for name, value in initial.items() if name != "categories"}
    own_layout = tuple((name, value.shape) for name, value in dense.items())
    real = _with_room(design, batcher, dense)
    layout = tuple((name, mask.shape) for name, mask in real.items())
    is_real = np.concatenate([mask.ravel() for mask in real.values()])
    vector = np.zeros(len(is_real), np.float32)
    vector[is_real] = np.concatenate([value.ravel() for value in dense.values()])
    n_codes = len(initial["categories"])
    table = np.pad(initial["categories"], [(0, batcher.n_codes - n_codes), (0, 0)])
    zero, device = np.float32(0), device_for(vector.size)
    state = jax.device_put(
        State(_untrained(vector), is_real, _untrained(table), zero, zero), device
    )
    rates = Rates(
        learning=np.float32(schedule.learning_rate),
        decay=np.float32(schedule.weight_decay),
        dropout=np.float32(design.dropout),
        averaging=np.float32(1 / max(schedule.averaging * batcher.n_steps, 1)),
        jitter=np.float32(schedule.jitter),
        shrinkage=np.float32(schedule.shrinkage / batcher.n_steps),
    )
    shape = replace(design, dropout=0)
    while True:
        state = state._replace(summed_loss=jax.device_put(zero, device))
        for batches, n_batches in batcher.epoch(random):
            state = _run_steps(shape, layout, state, batches, np.int32(n_batches), rates)
        learnt = _unpack(np.asarray(state.dense.average)[is_real], own_layout)
        learnt["categories"] = np.array(state.table.average)[:n_codes]
        yield learnt, float(state.summed_loss)


@partial(
    jax.jit,
    static_argnames=["design", "layout"],
    donate_argnames="state",
    compiler_options=COMPILER_OPTIONS,
)
def _run_steps(
    design: Design,
    layout: WeightShapes,
    state: State,
    batches: Batches,
    n_batches: Array,
    rates: Rates,
) -> State:
    def step(index: Array, state: State) -> State:
        return _step(design, layout, state, Batches(*(part[index] for part in batches)), rates)

    # A GPU would otherwise round the factors to 10 bits, and disagree with a CPU.
    with jax.default_matmul_precision("highest"):
        return jax.lax.fori_loop(0, n_batches, step, state)


def _step(
    design: Design, layout: WeightShapes, state: State, batch: Batches, rates: Rates
) -> State:
    def batch_loss(weights: dict[str, Array]) -> Array:
        mode = Mode(partial(dropout, rate=rates.dropout, seed=batch.seeds), linear)
        outputs = forward(design, weights, batch.slots, batch.numbers, mode)
        return (batch.weights * loss(outputs, batch.targets, jax.lax.stop_gradient)).sum()

    rows = Tracked(*(part[batch.codes] for part in state.table))
    in_use = batch.codes[:, None] < len(state.table.value) - 1
    noise = in_use * (random_bits(rows.value.shape, ~batch.seeds) / 2.0**31 - 1)
    jittered = rows.value + noise * rates.jitter * jax.lax.rsqrt(1 + batch.counts[:, None])
    weights = _unpack(state.dense.value, layout) | {"categories": jittered}
    error, gradients = jax.value_and_grad(batch_loss)(weights)

    n_steps = state.n_steps + 1
    # The average starts short, or it would long remember the untrained weights.
    share = jnp.maximum(rates.averaging, 3 / (n_steps + 2))
    gradient = jnp.concatenate([gradients[name].ravel() for name, _ in layout]) * state.is_real
    dense = _adam(state.dense, gradient, n_steps, rates.learning, rates.decay, share)

    # A code that comes seldom gets, when it does, the penalty and averaging that it missed.
    rarity = batch.rarity[:, None]
    gradient = gradients["categories"] + 2 * rates.shrinkage * rarity * rows.value
    gradient *= in_use
    rows = _adam(rows, gradient, n_steps, rates.learning, 0, jnp.minimum(share * rarity, 1))
    table = jax.tree.map(lambda part, new: part.at[batch.codes].set(new), state.table, rows)
    return State(dense, state.is_real, table, n_steps, state.summed_loss + error)


def _with_room(design: Design, batcher: Batcher, dense: Weights) -> dict[str, Array]:
    """Each weight's shape once the room is full, as a mask that is true at its own places."""
    fields = batcher.fields
    categories = np.arange(batcher.n_categories) < len(fields.sizes)
    numbers = np.arange(batcher.numbers.shape[1]) < fields.numbers.shape[1]
    x0 = np.repeat(np.append(categories, numbers), design.embedding)
    masks = {name: np.ones(value.shape, bool) for name, value in dense.items()}
    masks["numbers"] = numbers[:, None, None] & np.ones(dense["numbers"].shape[1:], bool)
    if "cross" in dense:
        masks |= {name: np.tile(x0, (len(dense[name]), 1)) for name in ("cross", "cross_bias")}
    if "projection" in dense and design.kind != "nfm":
        masks["projection"] = np.tile(x0[:, None], design.width)
    return masks


def _untrained(value: np.ndarray) -> Tracked:
    return Tracked(value, np.zeros_like(value), np.zeros_like(value), value.copy())


def _adam(
    old: Tracked, gradient: Array, n: Array, rate: Array, decay: Array, share: Array
) -> Tracked:
    momentum = 0.9 * old.momentum + 0.1 * gradient
    squares = 0.999 * old.squares + 0.001 * gradient**2
    unbiased_rate = rate * jnp.sqrt(1 - 0.999**n) / (1 - 0.9**n)
    change = unbiased_rate * momentum * jax.lax.rsqrt(squares + 1e-12)
    value = (1 - rate * decay) * old.value - change
    return Tracked(value, momentum, squares, old.average + share * (value - old.average))


def _unpack(vector: Array, layout: WeightShapes) -> dict[str, Array]:
    weights, start = {}, 0
    for name, shape in layout:
        size = int(np.prod(shape))
        weights[name] = vector[start : start + size].reshape(shape)
        start += size
    return weights
