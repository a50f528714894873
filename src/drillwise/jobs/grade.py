"""Points, totals, grades and passes for past tests."""

import shutil
from dataclasses import replace
from pathlib import Path

from drillwise import standards
from drillwise.errors import InputError
from drillwise.files import output_folder
from drillwise.jobs.inputs import Inputs, Source
from drillwise.jobs.standard import load_beside, with_standard
from drillwise.language import speaking
from drillwise.planning.coming import NoNextTestError, coming_test
from drillwise.records import require_directions
from drillwise.records.problems import gathered
from drillwise.reports.csv_files import write_csv
from drillwise.reports.read_back import translated_problems
from drillwise.reports.results import make_pack, write_pack
from drillwise.settings import Settings
from drillwise.standards import Grades, Standard


def grade(
    source: Source,
    out: str | Path | None = None,
    *,
    standard: str | Path | None = None,
    settings: Settings | None = None,
    yes: bool = False,
) -> Grades:
    """Grade by a built-in standard or a file; by default the settings', else the pass marks.

    Into `out` go the tables and the pack of the test just held. The problems returned are
    those of reading and of grading.
    """
    inputs = load_beside(source, standard, settings, yes=yes)
    with speaking(inputs.language):
        inputs, chosen = standard_to_grade_by(inputs, standard)
        records = inputs.records
        grades = standards.grade(records, chosen, inputs.settings.roster)
        grades = replace(grades, problems=gathered([records.problems, grades.problems]))
        if out is not None:
            _write(inputs, chosen, grades, Path(out))
    return grades


def standard_to_grade_by(inputs: Inputs, standard: str | Path | None) -> tuple[Inputs, Standard]:
    inputs, chosen = with_standard(inputs, standard)
    records = inputs.records
    # A standard's file gives directions. Bare pass marks do not.
    marked = records.subjects.drop_nulls("pass_mark")
    in_question = marked.clear() if chosen and chosen.path else marked
    require_directions(replace(records, subjects=in_question))
    if chosen is None:
        raise InputError(
            "There is nothing to grade by. Give --standard a file or one of {names}, "
            "or give the subjects a pass_mark.",
            names=", ".join(standards.BUILT_IN),
        )
    return inputs, chosen


def _write(inputs: Inputs, standard: Standard, grades: Grades, out: Path) -> None:
    try:
        test = coming_test(inputs.records, standard, inputs.settings, to_plan=False)
    except NoNextTestError:
        test = None
    with output_folder(out, inputs.paths, job="grade") as draft:
        tables = grades.tables() | {"problems": translated_problems(grades.problems)}
        for name, table in tables.items():
            write_csv(table, draft / f"{name}.csv")
        if standard.path:
            shutil.copyfile(standard.path, draft / f"standard{standard.path.suffix}")
        write_pack(make_pack(inputs.records, standard, grades, test), draft)
