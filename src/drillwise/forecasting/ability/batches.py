"""Runs of rows of unequal length, gathered into padded arrays for batched linear algebra."""

from collections.abc import Iterator

import numpy as np

from drillwise.forecasting.distribution import Floats, Indices, Mask


def runs(keys: Indices, longest: int | None = None) -> tuple[Indices, Indices]:
    """The start and length of each run of equal keys; long runs are cut into even parts."""
    starts = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
    lengths = np.diff(starts, append=len(keys))
    if longest is None:
        return starts, lengths
    n_parts = -(-lengths // longest)
    run = np.repeat(np.arange(len(starts)), n_parts)
    part = np.arange(len(run)) - np.repeat(np.cumsum(n_parts) - n_parts, n_parts)
    starts = starts[run] + part * lengths[run] // n_parts[run]
    return starts, np.diff(starts, append=len(keys))


def similar(*lengths: Indices, budget: int) -> Iterator[Indices]:
    """Batches of runs that are alike in each length, with about `budget` pairs of rows each."""
    sizes = [np.ceil(3 * np.log2(np.maximum(length, 1))).astype(np.int64) for length in lengths]
    bucket = np.ravel_multi_index(sizes, [128] * len(sizes))
    order = np.argsort(bucket, kind="stable")
    for start, count in zip(*runs(bucket[order]), strict=True):
        members = order[start : start + count]
        widths = [max(length[members].max(), 1) for length in lengths]
        n_batches = -(-count * widths[0] * max(widths) // budget)
        yield from np.array_split(members, min(n_batches, count))


def padded(starts: Indices, lengths: Indices) -> tuple[Indices, Mask]:
    """(n_runs, longest) row numbers, and which of them are real."""
    offsets = np.arange(max(lengths.max(), 1))
    real = offsets < lengths[:, None]
    return np.where(real, starts[:, None] + offsets, 0), real


def transposed(matrices: Floats) -> Floats:
    """A copy, since NumPy multiplies batches of transposed views slowly."""
    return np.ascontiguousarray(matrices.mT)


def whitening(covariances: Floats) -> Floats:
    """L⁻¹ for each K = LLᵀ, by forward substitution in all of them at once. On such small
    matrices NumPy's general inverse takes four times as long."""
    factor = np.linalg.cholesky(covariances)
    diagonal, whiten = np.arange(factor.shape[1]), np.zeros_like(factor)
    whiten[:, diagonal, diagonal] = 1 / factor[:, diagonal, diagonal]
    factor *= -whiten[:, diagonal, diagonal, None]
    for row in diagonal[1:].tolist():
        np.vecmat(factor[:, row, :row], whiten[:, :row, :row], out=whiten[:, row, :row])
    return whiten


def inverted(covariances: Floats) -> Floats:
    whiten = whitening(covariances)
    return transposed(whiten) @ whiten
