"""A model as one safetensors file: arrays, and JSON that says how they fit together.

Nothing in it is executed, and it names no class: each part is rebuilt as the type that its field
is declared with. A change to a part's fields, or to what they mean, is a new `FORMAT`, and needs
a migration from the old one here.
"""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import polars as pl
import safetensors
import safetensors.numpy

from drillwise.errors import InputError
from drillwise.files import atomic_file
from drillwise.forecasting.model import Model
from drillwise.forecasting.options import Options

FORMAT = 2
Arrays = dict[str, np.ndarray]


def save(model: Model, path: Path) -> None:
    arrays: Arrays = {}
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
            structure = json.loads(arrays["structure"].tobytes())
            if about["format"] == 1:
                structure = _from_format_1(structure)
            model = _rebuilt(structure, Model, arrays)
            if isinstance(model, Model):
                return model
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        newer = False
    if newer:
        raise InputError("{path} was made by a newer drillwise. Upgrade to open it.", path=path)
    raise InputError("{path} is damaged, or is not a drillwise model. Train again.", path=path)


def is_replaceable(path: Path) -> bool:
    """Whether a file is empty or named or begun like a model, and so none of the user's own."""
    with path.open("rb") as file:
        start = file.read(64)
    return not start or path.suffix == ".safetensors" or b'{"__metadata__":{"drillwise"' in start


def _digest(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}{arrays[name].dtype}".encode())
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _flattened(value: Any, arrays: Arrays) -> Any:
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
        return {"fields": {name: _flattened(item, arrays) for name, item in vars(value).items()}}
    return value


def _rebuilt(value: Any, declared: Any, arrays: Arrays) -> Any:
    match value:
        case list():
            item_type = get_args(declared)[0] if get_origin(declared) is list else None
            return [_rebuilt(item, item_type, arrays) for item in value]
        case {"array": name}:
            return arrays[name]
        case {"table": columns}:
            return pl.DataFrame(columns).cast({pl.Null: pl.Float64})
        case {"dict": items}:
            return {key: _rebuilt(item, None, arrays) for key, item in items.items()}
        case {"fields": fields}:
            for part in get_args(declared) or [declared]:
                if fields.keys() <= (types := get_type_hints(part)).keys():
                    return part(
                        **{k: _rebuilt(item, types[k], arrays) for k, item in fields.items()}
                    )
            raise ValueError(f"No part of a model has the fields {sorted(fields)}")
    return value


def _from_format_1(value: Any) -> Any:
    """Format 1 named each part's class. What it lacked is filled in so that its answers stay."""
    match value:
        case list():
            return [_from_format_1(item) for item in value]
        case {"array": _} | {"table": _} | {"dict": _}:
            return value
        case dict():
            ((name, body),) = value.items()
            fields = {key: _from_format_1(item) for key, item in body["dict"].items()}
            if name == "Ability":
                fields["factorization"] = fields.pop("tastes")
            elif name == "Layout":
                scales = fields["scales"]["table"]
                n = len(scales["subject"])
                scales |= {"bottom": [None] * n, "top": [None] * n, "upwards": [1.0] * n}
            return {"fields": fields}
    return value
