"""Whatever a job is given, as records and settings."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from drillwise.errors import EmptyFile, InputError
from drillwise.language import Language, later
from drillwise.records import OpenQuestions, Records
from drillwise.settings import Settings, read_settings
from drillwise.sheets import input_files
from drillwise.sheets.queries import read_queries
from drillwise.sheets.reading import KINDS, Reading, read, read_as_proposed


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
    yes: bool = False
    """The proposed answer to each question is taken."""


Table = Any
"""A polars or pandas table."""
Source = str | Path | Sequence[str | Path] | Table | Mapping[str, Table] | Records | Inputs


class UnusableFiles(InputError):  # noqa: N818
    """Every file that cannot be used, each with its own cause."""

    def __init__(self, files: Mapping[str, InputError], has_others: bool) -> None:
        super().__init__(later("To go on without them, add --yes.") if has_others else "")
        self.files = dict(files)

    def __str__(self) -> str:
        return "\n".join([*map(str, self.files.values()), super().__str__()]).strip()


def load(source: Source, settings: Settings | None = None, *, yes: bool = False) -> Inputs:
    """Raises `OpenQuestions` or `UnusableFiles`, unless `yes` takes the proposals and goes on."""
    inputs, reading = load_provisionally(source, settings, yes=yes)
    require_read(inputs, reading)
    return inputs


def require_read(inputs: Inputs, reading: Reading) -> None:
    is_loss = not all(isinstance(error, EmptyFile) for error in reading.unusable.values())
    if (reading.unusable and reading.no_results) or (is_loss and not inputs.yes):
        raise UnusableFiles(reading.unusable, has_others=not reading.no_results)
    if reading.no_results:
        raise reading.no_results
    if reading.questions:
        raise OpenQuestions([*reading.questions, *reading.records.questions], inputs.language)


def load_provisionally(
    source: Source, settings: Settings | None = None, *, yes: bool = False
) -> tuple[Inputs, Reading]:
    """Read as far as possible. With `yes`, no question is left."""
    if isinstance(source, Records):
        source = Inputs(source, Settings(), [], None, source.language)
    if isinstance(source, Inputs):
        if settings:
            source = replace(
                source, settings=settings, language=settings.language or source.language
            )
        return replace(source, yes=yes or source.yes), Reading(
            source.records, formats=source.formats
        )
    paths = _paths(source)
    folder = (paths[0] if paths[0].is_dir() else paths[0].parent) if paths else None
    settings = settings or (read_settings(folder) if folder else Settings())
    tables: Mapping[str, Path | Table]
    standard = folder / settings.standard if folder and settings.standard else None
    if folder:
        tables = input_files(paths, standard)
    else:
        given = source if isinstance(source, Mapping) else {"results": source}
        tables = {name: table for name, table in given.items() if table is not None}
        for name in tables.keys() - KINDS:
            raise InputError(
                "There is no table called “{name}”. Use {names}.", name=name, names=", ".join(KINDS)
            )
    reading = (read_as_proposed if yes else read)(tables, settings, standard)
    language = settings.language or reading.records.language
    return Inputs(reading.records, settings, paths, folder, language, reading.formats, yes), reading


def load_queries(source: str | Path | Table, inputs: Inputs) -> pl.DataFrame:
    """A row per query, in order, with ids and subjects as the records have them."""
    source = Path(source) if isinstance(source, str | os.PathLike) else source
    return read_queries(source, inputs.records, inputs.settings, inputs.formats, inputs.yes)


def _paths(source: Source) -> list[Path]:
    if isinstance(source, str | os.PathLike):
        return [Path(source)]
    is_paths = isinstance(source, list | tuple) and all(
        isinstance(p, str | os.PathLike) for p in source
    )
    return [Path(path) for path in source] if is_paths else []  # type: ignore[union-attr]
