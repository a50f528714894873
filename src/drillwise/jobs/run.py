"""The whole job: from a folder of spreadsheets to reports."""

from dataclasses import dataclass
from pathlib import Path

from drillwise.files import output_folder, refuse_unless_free
from drillwise.forecasting import model_file
from drillwise.forecasting.model import Model
from drillwise.jobs.inputs import Source
from drillwise.jobs.plan import Planned, plan
from drillwise.jobs.standard import load_beside
from drillwise.language import later, speaking
from drillwise.progress import report_progress
from drillwise.reports.briefing import FOLDER, Briefing
from drillwise.reports.exports import tables_of, write_tables
from drillwise.reports.gathering import gather
from drillwise.reports.pages import REPORT, write_pages
from drillwise.reports.workbook import WORKBOOK, write_workbook
from drillwise.settings import Settings
from drillwise.standards import Grades, grade

MODEL = "model.safetensors"
WHAT_IF = f"{FOLDER}/what_if.npz"


@dataclass(frozen=True)
class Run:
    briefing: Briefing
    planned: Planned
    grades: Grades | None
    """None where there is no standard."""

    def write(self, folder: Path) -> None:
        """Into a draft from `files.output_folder`."""
        briefing = self.briefing
        with speaking(briefing.language):
            report_progress(later("Writing the tables"))
            tables = tables_of(briefing)
            if self.grades:
                tables |= {
                    name: getattr(self.grades, name) for name in ("points", "totals", "outstanding")
                }
            write_tables(tables, folder)
            write_workbook(briefing, tables, folder / WORKBOOK)
            write_pages(briefing, folder)
        briefing.save(folder)
        self.planned.plan.what_if.save(folder / WHAT_IF)
        model_file.save(self.planned.model, folder / MODEL)


def run(
    source: Source,
    out: str | Path | None = None,
    *,
    hours: float | None = None,
    standard: str | Path | None = None,
    model: Model | str | Path | None = None,
    seed: int = 0,
    simulated: bool = False,
    settings: Settings | None = None,
    yes: bool = False,
) -> Run:
    """Grade, forecast and plan, and write every report into `out`.

    With `simulated`, each page says that its data is made up.
    """
    inputs = load_beside(source, standard, settings, yes=yes)
    with speaking(inputs.language):
        if out is not None:
            refuse_unless_free(Path(out), inputs.paths, names=(REPORT, MODEL))
        planned = plan(inputs, hours=hours, model=model, standard=standard, seed=seed)
        records, rules = planned.inputs.records, planned.standard
        grades = grade(records, rules) if rules else None
        briefing = gather(
            *(records, rules, grades, planned.model, planned.outlook, planned.plan),
            places=inputs.settings.remedial_places,
            simulated=simulated,
        )
        done = Run(briefing, planned, grades)
        if out is not None:
            with output_folder(Path(out), inputs.paths, job="run") as folder:
                done.write(folder)
    return done
