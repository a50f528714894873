"""Whatever a job is given, as records and settings."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from drillwise.errors import InputError
from drillwise.language import Language
from drillwise.records import Records, build_records
from drillwise.records.building import by_subject_name
from drillwise.records.tables import RESULTS, conform
from drillwise.settings import Settings, read_settings

TABLES = ("results", "trainees", "subjects", "training")


@dataclass(frozen=True)
class Inputs:
    records: Records
    settings: Settings
    paths: list[Path]
    """The folders and files that were given, none for tables in memory."""
    folder: Path | None
    """Where drillwise.toml belongs."""
    language: Language


Table = Any
"""A polars or pandas table."""
Source = str | Path | Sequence[str | Path] | Table | Mapping[str, Table] | Records | Inputs


def load(source: Source, settings: Settings | None = None) -> Inputs:
    if isinstance(source, Inputs):
        if settings is None:
            return source
        return replace(source, settings=settings, language=settings.language or source.language)
    paths: list[Path] = []
    folder = None
    if isinstance(source, str | os.PathLike | Sequence):
        paths = [Path(source)] if isinstance(source, str | os.PathLike) else [*map(Path, source)]
        folder = paths[0] if paths[0].is_dir() else paths[0].parent
        files = [file for path in paths for file in (path.iterdir() if path.is_dir() else [path])]
        source = {file.stem: file for file in files if file.stem in TABLES}
    settings = settings or (read_settings(folder) if folder else Settings())
    if not isinstance(source, Records):
        given = source if isinstance(source, Mapping) else {"results": source}
        if "results" not in given:
            raise InputError("No results were found.")
        source = build_records(**{name: _tidy(table) for name, table in given.items()})
    return Inputs(source, settings, paths, folder, settings.language or source.language)


def load_queries(source: str | Path | Table, inputs: Inputs) -> pl.DataFrame:
    """A row per query, in order, with ids and subjects as the records have them."""
    subjects = inputs.records.subjects
    queries = by_subject_name(conform(_tidy(source), RESULTS), subjects)
    for subject in queries.join(subjects, on="subject", how="anti")["subject"]:
        raise InputError("The subject “{subject}” is not in the records.", subject=subject)
    return queries.drop("score", "status", "grade", "comment")


def _tidy(table: Table) -> pl.DataFrame:
    if isinstance(table, str | Path):
        ids = {"trainee": pl.String, "subject": pl.String}
        ids = {name: ids[name] for name in pl.read_csv(table, n_rows=0).columns if name in ids}
        table = pl.read_csv(table, schema_overrides=ids, infer_schema_length=None)
    table = pl.DataFrame(table)
    if "sex" in table:
        table = table.with_columns(pl.col("sex").str.head(1).str.to_uppercase())
    return table
