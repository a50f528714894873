"""A model as one safetensors file: arrays, and JSON that says how they fit together.

Nothing in it is executed. A change to the fields of any class in `_CLASSES`, or to what they
mean, is a new `FORMAT`, and needs a migration from the old one here.
"""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import safetensors
import safetensors.numpy

from drillwise.errors import InputError
from drillwise.files import atomic_file
from drillwise.forecasting.ability import Ability
from drillwise.forecasting.ability.basis import Basis
from drillwise.forecasting.ability.covariance import Covariance
from drillwise.forecasting.ability.tastes import Tastes
from drillwise.forecasting.ability.typical import Grouping, Typical
from drillwise.forecasting.blend import Blend
from drillwise.forecasting.calibration import Calibration
from drillwise.forecasting.correction import Correction
from drillwise.forecasting.layout import Layout
from drillwise.forecasting.model import Model
from drillwise.forecasting.options import Options
from drillwise.forecasting.published import Published
from drillwise.forecasting.trees import Trees
from drillwise.networks import Design, Encoder, Network

FORMAT = 1
_CLASSES: dict[str, Any] = {
    cls.__name__: cls
    for cls in (
        *(Model, Options, Layout, Calibration, Published, Blend, Correction),
        *(Ability, Basis, Typical, Grouping, Covariance, Tastes),
        *(Trees, Design, Encoder, Network),
    )
}


def save(model: Model, path: Path) -> None:
    arrays: dict[str, np.ndarray] = {}
    structure = json.dumps(_flattened(model, arrays), ensure_ascii=False)
    arrays["structure"] = np.frombuffer(structure.encode(), np.uint8)
    metadata = {"drillwise": json.dumps({"format": FORMAT, "digest": _digest(arrays)})}
    with atomic_file(path) as draft:
        draft.write_bytes(safetensors.numpy.save(arrays, metadata))


def load(path: Path) -> Model:
    if not path.is_file():
        raise InputError("There is no model file at {path}. Make one with `train`.", path=path)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            about = json.loads((file.metadata() or {})["drillwise"])
            arrays = file.get_tensors()
        newer = about["format"] > FORMAT
        if not newer and about["digest"] == _digest(arrays):
            model = _rebuilt(json.loads(arrays["structure"].tobytes()), arrays)
            if isinstance(model, Model):
                return model
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        newer = False
    if newer:
        raise InputError("{path} was made by a newer drillwise. Upgrade to open it.", path=path)
    raise InputError("{path} is damaged, or is not a drillwise model. Train again.", path=path)


def _digest(arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}{arrays[name].dtype}".encode())
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _flattened(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[str(len(arrays))] = value.copy(order="C")
        return {"array": str(len(arrays) - 1)}
    if isinstance(value, list):
        return [_flattened(item, arrays) for item in value]
    if isinstance(value, pl.DataFrame):
        return {"table": value.to_dict(as_series=False)}
    if isinstance(value, dict):
        return {"dict": {key: _flattened(item, arrays) for key, item in value.items()}}
    if isinstance(value, Options) or dataclasses.is_dataclass(value):
        return {type(value).__name__: _flattened(vars(value), arrays)}
    return value


def _rebuilt(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    match value:
        case list():
            return [_rebuilt(item, arrays) for item in value]
        case {"array": name}:
            return arrays[name]
        case {"table": columns}:
            return pl.DataFrame(columns)
        case {"dict": items}:
            return {key: _rebuilt(item, arrays) for key, item in items.items()}
        case dict():
            ((name, fields),) = value.items()
            return _CLASSES[name](**_rebuilt(fields, arrays))
    return value


def is_replaceable(path: Path) -> bool:
    """Whether a file is empty or named or begun like a model, and so none of the user's own."""
    with path.open("rb") as file:
        start = file.read(64)
    return not start or path.suffix == ".safetensors" or b'{"__metadata__":{"drillwise"' in start
