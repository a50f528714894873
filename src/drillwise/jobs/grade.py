"""Points, totals, grades and passes for past tests."""

import shutil
from dataclasses import replace
from pathlib import Path

from drillwise import standards
from drillwise.errors import InputError
from drillwise.files import output_folder
from drillwise.jobs.inputs import Source
from drillwise.jobs.standard import load_beside, with_standard
from drillwise.language import speaking
from drillwise.records import require_directions
from drillwise.records.problems import gathered
from drillwise.reports.csv_files import write_csv
from drillwise.reports.read_back import translated_problems
from drillwise.settings import Settings
from drillwise.standards import Grades


def grade(
    source: Source,
    out: str | Path | None = None,
    *,
    standard: str | Path | None = None,
    settings: Settings | None = None,
) -> Grades:
    """Grade by a built-in standard or a file; by default the settings', else the pass marks.

    The problems returned are those of reading and of grading.
    """
    inputs = load_beside(source, standard, settings)
    with speaking(inputs.language):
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
        grades = standards.grade(records, chosen)
        grades = replace(grades, problems=gathered([records.problems, grades.problems]))
        if out is not None:
            with output_folder(Path(out), inputs.paths) as draft:
                write_csv(grades.points, draft / "points.csv")
                write_csv(grades.totals, draft / "totals.csv")
                write_csv(grades.outstanding, draft / "outstanding.csv")
                write_csv(translated_problems(grades.problems), draft / "problems.csv")
                if chosen.path:
                    shutil.copyfile(chosen.path, draft / f"standard{chosen.path.suffix}")
    return grades
