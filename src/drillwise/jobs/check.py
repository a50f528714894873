"""Show what was read, and what was wrong with it."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from drillwise.files import output_folder
from drillwise.jobs.inputs import Inputs, Source, load_provisionally
from drillwise.language import speaking
from drillwise.records import OpenQuestions, Question, Records
from drillwise.reports.read_back import write_read_back
from drillwise.settings import Settings
from drillwise.sheets.understanding import TableReading


@dataclass(frozen=True)
class Checked:
    inputs: Inputs
    """While there are questions, its records take the first answer to each."""
    tables: list[TableReading]
    questions: list[Question]

    @property
    def records(self) -> Records:
        return self.inputs.records

    @property
    def problems(self) -> pl.DataFrame:
        return self.inputs.records.problems


def check(
    source: Source, out: str | Path | None = None, *, settings: Settings | None = None
) -> Checked:
    """Open questions are returned; with `out` they are raised, since nothing can be written."""
    inputs, reading = load_provisionally(source, settings)
    checked = Checked(inputs, reading.tables, [*reading.questions, *inputs.records.questions])
    if out is not None:
        write_checked(checked, Path(out))
    return checked


def write_checked(checked: Checked, out: Path) -> None:
    inputs = checked.inputs
    if checked.questions:
        raise OpenQuestions(checked.questions, inputs.language)
    with speaking(inputs.language), output_folder(out, inputs.paths) as draft:
        write_read_back(inputs.records, checked.tables, draft)
