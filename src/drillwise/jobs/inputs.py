"""Whatever a job is given, as records and settings."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from drillwise.errors import InputError
from drillwise.language import Language
from drillwise.records import OpenQuestions, Records
from drillwise.settings import Settings, read_settings
from drillwise.sheets.finding import input_files
from drillwise.sheets.queries import read_queries
from drillwise.sheets.reading import KINDS, Reading, read


@dataclass(frozen=True)
class Inputs:
    records: Records
    settings: Settings
    paths: list[Path]
    """The folders and files that were given, none for tables in memory."""
    folder: Path | None
    """Where drillwise.toml belongs."""
    language: Language
    formats: Mapping[str, str] = field(default_factory=dict)
    """By role, the formats that were decided for the records."""


Table = Any
"""A polars or pandas table."""
Source = str | Path | Sequence[str | Path] | Table | Mapping[str, Table] | Records | Inputs


def load(source: Source, settings: Settings | None = None, *, yes: bool = False) -> Inputs:
    """Raises `OpenQuestions` where the files need an answer, unless `yes` takes the proposals."""
    inputs, reading = load_provisionally(source, settings)
    if reading.questions and not yes:
        raise OpenQuestions([*reading.questions, *reading.records.questions], inputs.language)
    return inputs


def load_provisionally(source: Source, settings: Settings | None = None) -> tuple[Inputs, Reading]:
    """Read as far as possible, taking the first answer to each of the reading's questions."""
    if isinstance(source, Records):
        source = Inputs(source, Settings(), [], None, source.language)
    if isinstance(source, Inputs):
        if settings:
            source = replace(
                source, settings=settings, language=settings.language or source.language
            )
        return source, Reading(source.records, [], [], dict(source.formats))
    paths = _paths(source)
    folder = (paths[0] if paths[0].is_dir() else paths[0].parent) if paths else None
    settings = settings or (read_settings(folder) if folder else Settings())
    tables: Mapping[str, Path | Table]
    if folder:
        tables = input_files(paths, folder / settings.standard if settings.standard else None)
    else:
        given = source if isinstance(source, Mapping) else {"results": source}
        tables = {name: table for name, table in given.items() if table is not None}
        for name in tables.keys() - KINDS:
            raise InputError(
                "There is no table called “{name}”. Use {names}.", name=name, names=", ".join(KINDS)
            )
    reading = read(tables, settings)
    language = settings.language or reading.records.language
    return Inputs(reading.records, settings, paths, folder, language, reading.formats), reading


def load_queries(source: str | Path | Table, inputs: Inputs) -> pl.DataFrame:
    """A row per query, in order, with ids and subjects as the records have them."""
    source = Path(source) if isinstance(source, str | os.PathLike) else source
    return read_queries(source, inputs.records, inputs.settings, inputs.formats)


def _paths(source: Source) -> list[Path]:
    if isinstance(source, str | os.PathLike):
        return [Path(source)]
    is_paths = isinstance(source, list | tuple) and all(
        isinstance(p, str | os.PathLike) for p in source
    )
    return [Path(path) for path in source] if is_paths else []  # type: ignore[union-attr]
