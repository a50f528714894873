"""The one training loop: epochs, early stopping and the choice of weights to keep."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from drillwise.language import later
from drillwise.networks.fields import Fields
from drillwise.networks.kinds import initial_weights
from drillwise.networks.network import Network
from drillwise.networks.options import Design, Schedule
from drillwise.progress import report_progress

ROWS_PER_CALL = 16_384


def train(
    design: Design,
    schedule: Schedule,
    fields: Fields,
    targets: np.ndarray,
    validation: tuple[Fields, np.ndarray] | None = None,
    weights: np.ndarray | None = None,
) -> Network:
    """Minimise squared error, each row counting by its weight if `weights` are given.

    With `schedule.epochs` there are exactly that many passes. Otherwise training stops when the
    `validation` rows stop improving, or without them after `schedule.max_epochs`.
    """
    targets = np.asarray(targets, float)
    weights = np.ones(len(targets)) if weights is None else weights / np.mean(weights)
    centre = 0.0 if schedule.start_at_zero else float(np.average(targets, weights=weights))
    spread = float(np.sqrt(np.average((targets - centre) ** 2, weights=weights)))
    standardised = (targets - centre) / (spread or 1)
    if validation is not None and len(validation[1]) == 0:
        validation = None
    stops_early = schedule.epochs is None and validation is not None
    n_epochs = schedule.max_epochs if schedule.epochs is None else schedule.epochs

    passes = _passes(design, schedule, fields, standardised, weights)
    training_losses, validation_losses = [], []
    # NumPy's idle threads would spin on the cores that JAX needs.
    with threadpool_limits(1, "blas"):
        for epoch, (learnt, loss) in zip(range(n_epochs + 1), passes, strict=False):
            report_progress(later("Training the network"), epoch, n_epochs)
            network = Network(design, learnt, centre, spread, epoch)
            training_losses.append(loss * spread**2)
            if validation is not None:
                errors = network.predict(validation[0]) - validation[1]
                validation_losses.append(float(np.mean(errors**2)))
            if not stops_early or epoch == np.nanargmin(validation_losses):
                best = network
            elif epoch - best.best_epoch >= schedule.patience:
                break
    return replace(
        best, training_losses=training_losses[1:], validation_losses=validation_losses[1:]
    )


def _passes(
    design: Design, schedule: Schedule, fields: Fields, targets: np.ndarray, weights: np.ndarray
) -> Iterator[tuple[dict[str, np.ndarray], float]]:
    """The weights and the training loss, at the start and then after each epoch."""
    from drillwise.networks.steps import AVERAGE, Batches, Rates, State, run_steps

    random = np.random.default_rng(schedule.seed)
    initial = initial_weights(design, fields, random, silent=schedule.start_at_zero)
    counts = np.bincount(fields.codes[weights > 0].ravel(), minlength=sum(fields.sizes))
    yield initial, np.nan

    n_rows, n_codes = len(fields), len(counts)
    batch = min(schedule.batch, _padded(n_rows, 256))
    n_steps, steps_per_call = -(-n_rows // batch), -(-ROWS_PER_CALL // batch)
    table = np.zeros((_padded(n_codes, 8192), 4, 1 + design.embedding), np.float32)
    table[:n_codes, 0] = table[:n_codes, AVERAGE] = initial["categories"]
    dense = {
        name: (value.copy(), 0 * value, 0 * value, value.copy())
        for name, value in initial.items()
        if name != "categories"
    }
    state = State(dense, table, np.zeros(len(table), np.int32), np.float32(0), np.float32(0))
    rarity = np.ones(len(table), np.float32)
    rarity[:n_codes] = 1 / (1 - (1 - 1 / n_steps) ** np.maximum(counts, 1))
    import jax

    rates = jax.device_put(
        Rates(
            learning=np.float32(schedule.learning_rate),
            decay=np.float32(schedule.weight_decay),
            dropout=np.float32(design.dropout),
            averaging=np.float32(1 / max(schedule.averaging * n_steps, 1)),
            shrinkage=np.float32(schedule.shrinkage / n_steps),
            rarity=rarity,
        )
    )
    state = jax.device_put(state)
    shape = replace(design, dropout=0)
    targets, weights = targets.astype(np.float32), weights.astype(np.float32)
    while True:
        order = random.permutation(n_rows)
        for first in range(0, n_steps, steps_per_call):
            chosen = order[first * batch : (first + steps_per_call) * batch]
            rows = np.resize(chosen, (steps_per_call, batch))
            real = np.arange(rows.size).reshape(rows.shape) < len(chosen)
            batches = Batches(
                fields.codes[rows],
                fields.numbers[rows],
                targets[rows],
                weights[rows] * real,
                random.integers(2**32, size=steps_per_call, dtype=np.uint32),
            )
            n = np.int32(min(steps_per_call, n_steps - first))
            state = run_steps(shape, state, batches, n, rates)
        learnt = {name: np.array(kept[AVERAGE]) for name, kept in state.dense.items()}
        categories = np.asarray(state.table)[:n_codes, AVERAGE].copy()
        learnt["categories"] = _with_unseen_as_average(categories, counts, fields.sizes)
        yield learnt, float(state.squared_error) / n_rows
        state = state._replace(squared_error=jax.device_put(np.float32(0)))


def _with_unseen_as_average(table: np.ndarray, counts: np.ndarray, sizes: list[int]) -> np.ndarray:
    for end, size in zip(np.cumsum(sizes), sizes, strict=True):
        column, seen = table[end - size : end], counts[end - size : end] > 0
        column[~seen] = column[seen].mean(axis=0)
    return table


def _padded(size: int, least: int) -> int:
    """The next power of two, so that few sizes are ever compiled."""
    return max(least, 1 << (size - 1).bit_length())
