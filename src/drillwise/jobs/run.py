"""The whole job: from a folder of spreadsheets to reports."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from drillwise.files import output_folder, refuse_unless_free
from drillwise.forecasting import model_file
from drillwise.forecasting.model import Model
from drillwise.forecasting.options import Kind, Options
from drillwise.jobs.inputs import Source
from drillwise.jobs.plan import Planned, plan, plannable_test
from drillwise.jobs.standard import load_beside, with_standard
from drillwise.language import later, speaking
from drillwise.planning.graduation import with_graduation_chances
from drillwise.progress import report_progress, watching
from drillwise.reports.briefing import FOLDER, Briefing
from drillwise.reports.exports import tables_of, write_tables
from drillwise.reports.gathering import gather, look_back, with_last_test
from drillwise.reports.pages import REPORT, write_pages
from drillwise.reports.results import Pack, make_pack, write_pack
from drillwise.reports.results.writing import PAGE as RESULTS_PAGE
from drillwise.reports.week import field_book
from drillwise.reports.week.papers import REVIEW, week_tables, write_papers
from drillwise.reports.workbook import WORKBOOK, write_workbook
from drillwise.settings import Settings, validated
from drillwise.standards import Grades, grade

MODEL = "model.safetensors"
WHAT_IF = f"{FOLDER}/what_if.npz"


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
        with speaking(briefing.language), _second_core() as meanwhile:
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
    inputs, rules = with_standard(load_beside(source, standard, settings, yes=yes), standard)
    records = inputs.records
    with speaking(inputs.language), _second_core() as meanwhile:
        if out is not None:
            refuse_unless_free(Path(out), inputs.paths, names=(REPORT, MODEL, RESULTS_PAGE, REVIEW))
        if isinstance(model, str | Path):
            model = model_file.load(Path(model))
        chosen = {"seed": seed, "kind": kind, "conditions": False}
        options = model.options if model else validated(Options, chosen, "--seed, --kind")
        test = plannable_test(inputs, rules)
        grades = grade(records, rules, inputs.settings.roster) if rules else None
        findings = meanwhile(look_back, records, test, grades, options)
        planned = plan(
            inputs, hours=hours, model=model, standard=standard, kind=kind, seed=seed, test=test
        )
        briefing = gather(
            *(planned.inputs.records, rules, grades, test),
            *(planned.model, planned.outlook, planned.plan),
            places=inputs.settings.remedial_places,
        )
        book = field_book(records, rules, test, planned.outlook, planned.plan, simulated=simulated)
        pack = None
        if rules and grades:
            grades = with_graduation_chances(grades, records, rules, planned.outlook)
            pack = make_pack(records, rules, grades, test, simulated=simulated)
            briefing = with_last_test(briefing, pack)
        report_progress(later("Trying the forecast on the last test"))
        briefing = replace(
            briefing, simulated=simulated, field_book=book, **findings.result()._asdict()
        )
        done = Run(briefing, planned, grades, pack)
        if out is not None:
            with output_folder(Path(out), inputs.paths, job="run") as folder:
                done.write(folder)
    return done


@contextmanager
def _second_core() -> Iterator[Callable[..., Future[Any]]]:
    """Yields a function that starts work on another thread, which reports no progress."""

    def start(work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with watching(None):
            return thread.submit(copy_context().run, work, *arguments)

    # The limit is the whole process's, so two threads that each set and lift it would race.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as thread:
        yield start
