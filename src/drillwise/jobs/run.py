"""The whole job: from a folder of spreadsheets to reports."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from drillwise.files import output_folder, refuse_unless_free
from drillwise.forecasting import model_file
from drillwise.forecasting.model import Model, fit
from drillwise.forecasting.options import Kind
from drillwise.jobs.inputs import Source
from drillwise.jobs.plan import (
    Planned,
    options_for_planning,
    plannable_test,
    planned_with,
    study_for,
    with_hours,
)
from drillwise.jobs.standard import load_beside, with_standard
from drillwise.language import later, speaking
from drillwise.planning.graduation import with_graduation_chances
from drillwise.planning.learning.review import Review, review_training
from drillwise.progress import report_progress
from drillwise.reports.briefing import FOLDER, Briefing
from drillwise.reports.exports import tables_of, write_tables
from drillwise.reports.gathering import gather, look_back, who_fell, with_findings, with_last_test
from drillwise.reports.pages import REPORT, write_pages
from drillwise.reports.results import Pack, make_pack, write_pack
from drillwise.reports.results.writing import PAGE as RESULTS_PAGE
from drillwise.reports.week import field_book
from drillwise.reports.week.papers import REVIEW, week_tables, write_papers
from drillwise.reports.workbook import WORKBOOK, write_workbook
from drillwise.settings import Settings
from drillwise.standards import Grades, grade
from drillwise.workers import in_background

MODEL = "model.safetensors"
WHAT_IF = f"{FOLDER}/what_if.npz"
_NOT_SPREADSHEETS = (REPORT, MODEL, RESULTS_PAGE, REVIEW)


@dataclass(frozen=True)
class Run:
    briefing: Briefing
    planned: Planned
    grades: Grades | None
    pack: Pack | None
    """These two are None where there is no standard."""

    def write(self, folder: Path) -> None:
        """Into a draft from `files.output_folder`."""
        briefing = self.briefing
        with speaking(briefing.language), _seldom_collecting(), in_background() as meanwhile:
            report_progress(later("Writing the tables"))
            others = meanwhile(self._write_the_rest, folder)
            tables = tables_of(briefing) | (self.grades.tables() if self.grades else {})
            write_tables(tables, folder)
            write_workbook(briefing, tables, folder / WORKBOOK)
            write_pages(briefing, folder)
            briefing.save(folder)
            others.result()

    def _write_the_rest(self, folder: Path) -> None:
        if self.pack:
            write_pack(self.pack, folder)
            self.pack.save(folder)
        if book := self.briefing.field_book:
            write_tables(week_tables(book), folder)
            write_papers(book, folder)
        self.planned.plan.what_if.save(folder / WHAT_IF)
        model_file.save(self.planned.model, folder / MODEL)


def run(
    source: Source,
    out: str | Path | None = None,
    *,
    hours: float | None = None,
    standard: str | Path | None = None,
    model: Model | str | Path | None = None,
    kind: Kind = "default",
    seed: int = 0,
    simulated: bool = False,
    settings: Settings | None = None,
    yes: bool = False,
) -> Run:
    """Grade, forecast and plan, and write every report into `out`.

    With `simulated`, each page says that its data is made up.
    """
    with _seldom_collecting(), in_background() as meanwhile:
        inputs, rules = with_standard(load_beside(source, standard, settings, yes=yes), standard)
        with speaking(inputs.language):
            if out is not None:
                refuse_unless_free(Path(out), inputs.paths, _NOT_SPREADSHEETS)
            if isinstance(model, str | Path):
                model = model_file.load(Path(model))
            options = model.options if model else options_for_planning(kind, seed)
            inputs = with_hours(inputs, hours)
            records, test = inputs.records, plannable_test(inputs, rules)
            # The other threads take these in the order in which they are needed.
            study = meanwhile(study_for, inputs, test)
            grades = grade(records, rules, inputs.settings.roster) if rules else None
            review = meanwhile(review_training, records, rules, inputs.settings.plan.halving_hours)
            findings = meanwhile(look_back, records, test, grades, options)
            model = model or fit(records, options)
            declines = meanwhile(who_fell, records, test, model)
            planned = planned_with(model, inputs, rules, test, study.result(), seed)
            done = _assembled(planned, grades, review.result(), simulated)
            report_progress(later("Trying the forecast on the last test"))
            briefing = with_findings(done.briefing, findings.result(), declines.result())
            done = replace(done, briefing=briefing)
            if out is not None:
                with output_folder(Path(out), inputs.paths, job="run") as folder:
                    done.write(folder)
    return done


def _assembled(planned: Planned, grades: Grades | None, review: Review, simulated: bool) -> Run:
    report_progress(later("Looking back over the results"))
    records, rules, test = planned.inputs.records, planned.standard, planned.test
    outlook, places = planned.outlook, planned.inputs.settings.remedial_places
    book = field_book(
        records, rules, test, outlook, planned.plan, review=review, simulated=simulated
    )
    briefing, pack = gather(records, rules, grades, test, outlook, planned.plan, places), None
    if rules and grades:
        grades = with_graduation_chances(grades, records, rules, outlook)
        pack = make_pack(records, rules, grades, test, simulated=simulated)
        briefing = with_last_test(briefing, pack)
    briefing = replace(briefing, simulated=simulated, field_book=book)
    return Run(briefing, planned, grades, pack)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """The collector stops every thread, and a run makes many objects but hardly any cycles."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
