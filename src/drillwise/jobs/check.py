"""Show what was read, and what was wrong with it."""

from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from drillwise.errors import InputError
from drillwise.files import output_folder
from drillwise.jobs.inputs import Inputs, Source, load_provisionally, require_read
from drillwise.language import speaking
from drillwise.records import OpenQuestions, Question, Records
from drillwise.reports.read_back import write_read_back
from drillwise.settings import Settings
from drillwise.sheets.reading import Reading
from drillwise.sheets.understanding import TableReading


@dataclass(frozen=True)
class Checked:
    inputs: Inputs
    """While there are questions, its records are provisional."""
    reading: Reading

    @property
    def records(self) -> Records:
        return self.inputs.records

    @property
    def problems(self) -> pl.DataFrame:
        return self.inputs.records.problems

    @property
    def tables(self) -> list[TableReading]:
        return self.reading.tables

    @property
    def questions(self) -> list[Question]:
        return [*self.reading.questions, *self.records.questions]

    @property
    def unusable(self) -> dict[str, InputError]:
        """By file, why it cannot be used. The records are those of the rest."""
        return self.reading.unusable

    @property
    def no_results(self) -> InputError | None:
        return self.reading.no_results

    @property
    def left_out(self) -> list[tuple[str, str | None]]:
        """The files and sheets that the settings say to ignore."""
        return self.reading.left_out

    def require_read(self) -> None:
        require_read(self.inputs, replace(self.reading, questions=[]))
        if self.questions:
            raise OpenQuestions(self.questions, self.inputs.language)


def check(
    source: Source,
    out: str | Path | None = None,
    *,
    settings: Settings | None = None,
    yes: bool = False,
) -> Checked:
    """Questions and unusable files are returned; with `out` they are raised, as other jobs do."""
    checked = Checked(*load_provisionally(source, settings, yes=yes))
    if out is not None:
        write_checked(checked, Path(out))
    return checked


def write_checked(checked: Checked, out: Path) -> None:
    checked.require_read()
    inputs = checked.inputs
    with speaking(inputs.language), output_folder(out, inputs.paths, "check") as draft:
        write_read_back(inputs.records, checked.tables, draft)
