"""The standard that a job grades, forecasts or plans by."""

import csv
from dataclasses import replace
from pathlib import Path

from xlsxwriter.utility import xl_rowcol_to_cell

from drillwise.errors import InputError
from drillwise.jobs.inputs import Inputs
from drillwise.standards import BUILT_IN, Standard, described_by, pass_mark_standard, read_standard


def with_standard(
    inputs: Inputs, name_or_path: str | Path | None = None
) -> tuple[Inputs, Standard | None]:
    """The standard asked for, else the settings', else the subjects' pass marks, else None.

    The records come back with the standard's directions and units where they had none.
    """
    chosen = name_or_path or inputs.settings.standard
    if not chosen:
        return inputs, pass_mark_standard(inputs.records.subjects)
    standard = load_standard(chosen, inputs.folder, typed=bool(name_or_path))
    return replace(inputs, records=described_by(inputs.records, standard)), standard


def load_standard(
    name_or_path: str | Path, folder: Path | None = None, *, typed: bool = True
) -> Standard:
    path = BUILT_IN.get(str(name_or_path).lower())
    places = [Path(name_or_path)] * typed + [(folder or Path()) / name_or_path]
    path = path or next(filter(Path.is_file, places), None)
    if path is None:
        raise InputError(
            "“{name}” is neither a file nor a built-in standard ({names}).",
            name=name_or_path,
            names=", ".join(BUILT_IN),
        )
    lines = csv.reader(path.read_text(encoding="utf-8-sig").splitlines())
    rows = [
        [(xl_rowcol_to_cell(r, c), text) for c, text in enumerate(line)]
        for r, line in enumerate(lines)
    ]
    return read_standard([(None, rows)], path)
