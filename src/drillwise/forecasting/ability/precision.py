"""The inverse of all results' covariance: a small dense block for each trainee."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drillwise.forecasting.distribution import Floats, Indices, Mask


@dataclass(frozen=True)
class Blocks:
    rows: Indices
    real: Mask
    """(n_blocks, size), as `batches.padded` gives them."""
    inverse: Floats
    """(n_blocks, size, size), diagonal in padded places."""


@dataclass(frozen=True)
class Precision:
    batches: list[Blocks]

    def times(self, values: Floats, level: Indices | None = None) -> Floats:
        """Q·values, (n_rows, k). Given a `level` for each row, Q joins only rows that share it."""
        products = []
        for blocks in self.batches:
            inverse = blocks.inverse
            if level is not None:
                levels = level.take(blocks.rows).astype(np.int32)
                inverse = inverse * (levels[:, :, None] == levels[:, None, :])
            product = inverse @ values.take(blocks.rows, axis=0)
            products.append(product.reshape(-1, values.shape[1]))
        return np.concatenate(products).take(self._places, axis=0)

    @cached_property
    def _places(self) -> Indices:
        """Of each row, among all the blocks' rows end to end."""
        rows = np.concatenate([blocks.rows.ravel() for blocks in self.batches])
        real = np.flatnonzero(np.concatenate([blocks.real.ravel() for blocks in self.batches]))
        return real[np.argsort(rows[real])]
