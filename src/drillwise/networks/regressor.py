"""The networks as a scikit-learn estimator, for any table."""

from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from drillwise.networks.fields import Encoder, as_text
from drillwise.networks.options import Design, Kind, Schedule
from drillwise.networks.training import train


@dataclass(eq=False, repr=False)
class CrossDeepFMRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Cross-DeepFM, or another `kind` of network, on a NumPy, pandas or polars table.

    Text and categorical columns are categories, and the rest are numbers. Blanks and unseen
    categories are allowed. A data frame's columns are matched by name. Unless `epochs` is given,
    `validation_fraction` of the rows decide when to stop. `Design`, `Schedule` and `Encoder.fit`
    describe the other parameters.
    """

    kind: Kind = Design.kind
    layers: int = Design.layers
    width: int = Design.width
    embedding: int = Design.embedding
    dropout: float = Design.dropout
    residual: bool = Design.residual
    n_knots: int = 0
    batch: int = Schedule.batch
    epochs: int | None = Schedule.epochs
    learning_rate: float = Schedule.learning_rate
    weight_decay: float = Schedule.weight_decay
    shrinkage: float = Schedule.shrinkage
    jitter: float = Schedule.jitter
    patience: int = Schedule.patience
    max_epochs: int = Schedule.max_epochs
    validation_fraction: float = 0.1
    random_state: int | np.random.RandomState | None = None

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        if not 0 <= (fraction := self.validation_fraction) < 1:
            raise ValueError(f"validation_fraction must be at least 0 and below 1, not {fraction}")
        validate_data(self, X, y, skip_check_array=True)
        table = self._table(X)
        y = column_or_1d(check_array(y, dtype=float, ensure_2d=False, input_name="y"), warn=True)
        check_consistent_length(table, y)
        random = check_random_state(self.random_state)
        n_held = int(fraction * len(y)) if self.epochs is None else 0
        held = random.permutation(len(y)) < n_held
        schedule = Schedule(**self._parameters_of(Schedule), seed=random.randint(2**31 - 1))

        self.encoder_ = Encoder.fit(table, self.n_knots)
        fields = self.encoder_.encode(table)
        design = Design(**self._parameters_of(Design))
        network = train(design, schedule, fields[~held], y[~held], (fields[held], y[held]))
        # In float32 a prediction's last digits would depend on the rows around it.
        weights = {name: value.astype(float) for name, value in network.weights.items()}
        self.network_ = replace(network, weights=weights)
        return self

    def predict(self, X: Any) -> np.ndarray:  # noqa: N803
        check_is_fitted(self)
        table = self._table(X)
        if not (hasattr(self, "feature_names_in_") and hasattr(X, "columns")):
            validate_data(self, X, reset=False, skip_check_array=True)
        return self.network_.predict(self.encoder_.encode(table))

    def _parameters_of(self, options: type) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if hasattr(options, name)}

    def _table(self, X: Any) -> pl.DataFrame:  # noqa: N803
        if isinstance(X, pl.DataFrame):
            names, columns = X.columns, X.get_columns()
        elif hasattr(X, "iloc") and X.ndim == 2:
            names, columns = list(X.columns), [_from_pandas(column) for _, column in X.items()]
        else:
            # NumPy would turn a list's numbers into text if any cell were text.
            dtype = object if isinstance(X, list) else None
            array = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
            names, columns = [], [_from_numpy(column) for column in array.T]
            if len(columns) == getattr(self, "n_features_in_", 0):
                names = list(getattr(self, "feature_names_in_", []))
        if not (names and hasattr(self, "feature_names_in_")):
            names = [f"x{index}" for index in range(len(columns))]
        return pl.DataFrame(dict(zip(names, columns, strict=True)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _from_pandas(column: Any) -> pl.Series:
    if column.dtype.kind == "M":
        return pl.Series(column.to_numpy("datetime64[us]"))
    if column.dtype.kind == "m":
        return pl.Series(column.to_numpy("timedelta64[us]"))
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return pl.Series(column.to_numpy())
    cells = _from_numpy(column.to_numpy(object, na_value=None))
    return as_text(cells) if column.dtype.name == "category" else cells


def _from_numpy(column: np.ndarray) -> pl.Series:
    if column.dtype != object:
        return pl.Series(column)
    cells = [None if cell != cell else cell for cell in column]  # NaN is a blank, even among text.
    if all(cell is None or isinstance(cell, Number) for cell in cells):
        return pl.Series(cells, strict=False)
    return pl.Series([None if cell is None else str(cell) for cell in cells])
