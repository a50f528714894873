"""What stands between the folder and a run, found without training anything."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from drillwise.errors import InputError
from drillwise.jobs.check import Checked, check
from drillwise.jobs.inputs import Inputs, UnusableFiles, load
from drillwise.jobs.plan import plannable_test
from drillwise.jobs.standard import with_standard
from drillwise.planning import coming_test
from drillwise.records import OpenQuestions, Question, Records
from drillwise.reports.searching import searchable
from drillwise.settings import Settings


@dataclass(frozen=True)
class Inspection:
    checked: Checked | None = None
    questions: list[Question] = field(default_factory=list)
    error: InputError | None = None
    inputs: Inputs | None = None
    """The records under all of today's settings. None if there are no results."""

    @property
    def records(self) -> Records | None:
        return self.inputs.records if self.inputs else None

    @cached_property
    def roster(self) -> pl.DataFrame | None:
        """Everyone, with their `profiles`, and any `reason` not to sit the next test.

        `is_decided` is false while something else keeps that from being known.
        """
        if not self.inputs:
            return None
        records = self.inputs.records
        profiles = records.stated_profiles.group_by("trainee").agg(
            profiles=pl.struct("subject", "instead", "from", "until")
        )
        people = searchable(records.trainees.select("trainee", "name", "unit"))
        people = people.join(profiles, on="trainee", how="left", maintain_order="left")
        with suppress(InputError):
            inputs, standard = with_standard(self.inputs)
            gone = coming_test(inputs.records, standard, inputs.settings).left_out
            gone = gone.select("trainee", "reason", "last_round")
            people = people.join(gone, on="trainee", how="left", maintain_order="left")
            return people.with_columns(is_decided=True)
        return people.with_columns(reason=None, is_decided=False)


def read(folder: Path, settings: Settings) -> Inspection:
    try:
        checked = check(folder, settings=settings)
    except OpenQuestions as error:
        return Inspection(questions=error.questions)
    except InputError as error:
        return Inspection(error=error)
    try:
        checked.require_read()
    except UnusableFiles as error:
        return Inspection(checked, checked.questions, UnusableFiles(error.files, has_others=False))
    except InputError:
        pass  # questions, or no results
    return Inspection(checked, checked.questions, checked.no_results)


def with_planning(inspection: Inspection, settings: Settings) -> Inspection:
    """Adds what the standard and the plan's limits would raise."""
    if not inspection.checked or inspection.checked.no_results:
        return inspection
    inputs = load(inspection.checked.inputs, settings)
    inspection = replace(inspection, inputs=inputs)
    try:
        inputs, standard = with_standard(inputs)
        if not inspection.questions:
            plannable_test(inputs, standard)
    except OpenQuestions as error:
        return replace(inspection, questions=error.questions)
    except InputError as error:
        return replace(inspection, error=inspection.error or error)
    return inspection
