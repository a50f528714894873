"""What stands between the folder and a run, found without training anything."""

from dataclasses import dataclass, field
from pathlib import Path

from drillwise.errors import InputError
from drillwise.jobs.check import Checked, check
from drillwise.jobs.inputs import load
from drillwise.jobs.plan import plannable_test
from drillwise.jobs.standard import with_standard
from drillwise.records import OpenQuestions, Question
from drillwise.settings import Settings


@dataclass(frozen=True)
class Review:
    checked: Checked | None = None
    questions: list[Question] = field(default_factory=list)
    error: InputError | None = None


def read(folder: Path, settings: Settings) -> Review:
    try:
        checked = check(folder, settings=settings)
    except OpenQuestions as error:
        return Review(questions=error.questions)
    except InputError as error:
        return Review(error=error)
    return Review(checked, checked.questions)


def with_planning(review: Review, settings: Settings) -> Review:
    """Adds what the standard and the plan's limits would raise."""
    if not review.checked:
        return review
    try:
        inputs, standard = with_standard(load(review.checked.inputs, settings))
        if not review.questions:
            plannable_test(inputs, standard)
    except OpenQuestions as error:
        return Review(review.checked, error.questions)
    except InputError as error:
        return Review(review.checked, review.questions, error)
    return review
