"""A dataclass of tables and plain facts, as a folder that any later version can open."""

import datetime
import json
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args, get_type_hints

import polars as pl

_FACTS = "facts.json"


def save_fields(found: Any, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    facts = {}
    for field in fields(found):
        if isinstance(value := getattr(found, field.name), pl.DataFrame):
            value.write_parquet(folder / f"{field.name}.parquet")
        else:
            facts[field.name] = value
    (folder / _FACTS).write_text(json.dumps(facts, default=str), encoding="utf-8")


def is_saved(folder: Path) -> bool:
    return (folder / _FACTS).is_file()


def load_fields(kind: type, folder: Path) -> dict[str, Any]:
    """Those that were saved. A field that has been added since needs a default."""
    facts = json.loads((folder / _FACTS).read_text(encoding="utf-8"))
    found: dict[str, Any] = {}
    for name, hint in get_type_hints(kind).items():
        if (table := folder / f"{name}.parquet").exists():
            found[name] = pl.read_parquet(table, glob=False)
        elif name in facts:
            is_date = facts[name] and datetime.date in (hint, *get_args(hint))
            found[name] = datetime.date.fromisoformat(facts[name]) if is_date else facts[name]
    return found
