"""The standard that a job grades, forecasts or plans by."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from drillwise.errors import InputError
from drillwise.jobs.inputs import Inputs, Source, load
from drillwise.records.directions import with_proposed_directions
from drillwise.settings import Settings, read_settings
from drillwise.sheets import Grid, Notes, letters, read_grids
from drillwise.standards import BUILT_IN, Standard, described_by, pass_mark_standard, read_standard

MOST_CELLS = 1_000_000


def with_standard(
    inputs: Inputs, name_or_path: str | Path | None = None
) -> tuple[Inputs, Standard | None]:
    """The standard asked for, else the settings', else the subjects' pass marks, else None.

    The records come back with the standard's directions and units where they had none.
    """
    records, standard = inputs.records, None
    if name_or_path:
        standard = load_standard(_find(name_or_path, Path(), inputs.folder))
    elif inputs.settings.standard:
        standard = load_standard(_find(inputs.settings.standard, inputs.folder or Path()))
    records = described_by(records, standard) if standard else records
    records = with_proposed_directions(records) if inputs.yes else records
    return replace(inputs, records=records), standard or pass_mark_standard(records.subjects)


def load_beside(
    source: Source,
    standard: str | Path | None,
    settings: Settings | None = None,
    *,
    yes: bool = False,
) -> Inputs:
    """`load`, leaving out the standard's file if it lies among the results."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    if standard and isinstance(first, str | Path):
        folder = Path(first) if Path(first).is_dir() else Path(first).parent
        path = _find(standard, Path(), folder)
        chosen = path.stem if path in BUILT_IN.values() else str(path.resolve())
        settings = (settings or read_settings(folder)).model_copy(update={"standard": chosen})
    return load(source, settings, yes=yes)


def load_standard(name_or_path: str | Path) -> Standard:
    path = _find(name_or_path, Path())
    grids = read_grids(path, path.name, Notes(Settings()))
    return read_standard(((grid.sheet, _rows(grid)) for grid in grids), path)


def _find(name_or_path: str | Path, *folders: Path | None) -> Path:
    files = (folder / name_or_path for folder in folders if folder)
    if path := BUILT_IN.get(str(name_or_path).lower()) or next(filter(Path.is_file, files), None):
        return path
    raise InputError(
        "“{name}” is neither a file nor a built-in standard ({names}).",
        name=name_or_path,
        names=", ".join(BUILT_IN),
    )


def _rows(grid: Grid) -> Iterator[list[tuple[str, str]]]:
    if not grid.columns:
        return
    filled = np.flatnonzero(np.any([column.filled for column in grid.columns], axis=0))
    if len(filled) * len(grid.columns) > MOST_CELLS:
        raise InputError("{file} is too large to be a standard.", file=grid.file)
    columns = [letters(index) for index in range(len(grid.columns))]
    for row, texts in zip(filled + 1, grid.rows(filled), strict=True):
        yield [(f"{column}{row}", text or "") for column, text in zip(columns, texts, strict=True)]
