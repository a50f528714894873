"""The one training loop: epochs, early stopping and the choice of weights to keep."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

import numpy as np

from drillwise.errors import InputError
from drillwise.language import later
from drillwise.networks.batches import Batcher
from drillwise.networks.fields import Fields
from drillwise.networks.kinds import initial_weights
from drillwise.networks.losses import loss
from drillwise.networks.network import Network
from drillwise.networks.options import Design, Schedule
from drillwise.progress import report_progress
from drillwise.workers import one_blas_thread


def train(
    design: Design,
    schedule: Schedule,
    fields: Fields,
    targets: np.ndarray,
    validation: tuple[Fields, np.ndarray] | None = None,
    weights: np.ndarray | None = None,
) -> Network:
    """Minimise the loss, each row counting by its weight if `weights` are given.

    With `schedule.epochs` there are exactly that many passes. Otherwise training stops when the
    `validation` rows stop improving, or without them after `schedule.max_epochs`.
    """
    targets = np.asarray(targets, float)
    if not (len(targets) == len(fields) > 0 and np.isfinite(targets).all()):
        raise ValueError(f"Training needs a finite target for each of the {len(fields)} rows")
    weights = np.ones(len(targets)) if weights is None else weights / np.mean(weights)
    centre = 0.0 if schedule.start_at_zero else float(np.average(targets, weights=weights))
    spread = float(np.sqrt(np.average((targets - centre) ** 2, weights=weights)))
    standardised = (targets - centre) / (spread or 1)
    if validation is not None and len(validation[1]) == 0:
        validation = None
    stops_early = schedule.epochs is None and validation is not None
    n_epochs = schedule.max_epochs if schedule.epochs is None else schedule.epochs
    # Small data makes an epoch of a few steps, too few to tell a plateau from the end.
    patience = max(schedule.patience, 100 // ceil(len(fields) / schedule.batch))

    passes = _passes(design, schedule, fields, standardised, weights)
    training_losses, validation_losses = [], []
    # NumPy's idle threads would spin on the cores that JAX needs.
    with one_blas_thread:
        for epoch, (learnt, mean_loss) in zip(range(n_epochs + 1), passes, strict=False):
            report_progress(later("Training the network"), epoch, n_epochs)
            network = Network(design, learnt, centre, spread, epoch)
            training_losses.append(mean_loss * spread**2)
            if validation is not None:
                wanted = (validation[1] - centre) / (spread or 1)
                losses = loss(network.outputs(validation[0]), wanted)
                validation_losses.append(float(losses.mean()) * spread**2)
            if not stops_early or epoch == np.nanargmin(validation_losses):
                best = network
            elif epoch - best.best_epoch >= patience:
                break
    return replace(
        best, training_losses=training_losses[1:], validation_losses=validation_losses[1:]
    )


def rehearse(design: Design, schedule: Schedule, n_rows: int) -> None:
    """Load JAX and compile, for a table that is not ready yet and will fit `schedule.room`."""
    nothing = np.empty((min(n_rows, schedule.batch), 0), np.int32)
    fields = Fields(nothing, nothing.astype(np.float32), sizes=[], n_knots=0)
    train(design, replace(schedule, epochs=1), fields, np.zeros(len(fields)))


def _passes(
    design: Design, schedule: Schedule, fields: Fields, targets: np.ndarray, weights: np.ndarray
) -> Iterator[tuple[dict[str, np.ndarray], float]]:
    """The weights and the training loss, at the start and then after each epoch."""
    from drillwise.networks.steps import run_epochs

    random = np.random.default_rng(schedule.seed)
    initial = initial_weights(design, fields, random, silent=schedule.start_at_zero)
    yield initial, np.nan

    batcher = Batcher(fields, targets, weights, schedule)
    for learnt, summed_loss in run_epochs(design, schedule, initial, batcher, random):
        if not np.isfinite(summed_loss):
            raise InputError("Training diverged. Use fewer layers or a lower learning rate.")
        for column in fields.spans:
            # A category that training never met behaves like an average one.
            embeddings, seen = learnt["categories"][column], batcher.counts[column] > 0
            embeddings[~seen] = embeddings[seen].mean(axis=0)
        yield learnt, summed_loss / len(fields)
