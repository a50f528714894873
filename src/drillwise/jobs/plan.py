"""Divide each trainee's weekly hours among their subjects."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from drillwise.files import output_folder, refuse_unless_free
from drillwise.forecasting import model_file
from drillwise.forecasting.model import Model, fit
from drillwise.forecasting.options import Kind, Options
from drillwise.jobs.inputs import Inputs, Source
from drillwise.jobs.standard import load_beside, with_standard
from drillwise.language import later, speaking
from drillwise.planning import ComingTest, Outlook, Plan, coming_test, look_ahead, make_plan
from drillwise.planning.hours.limits import limits_of
from drillwise.planning.learning.revision import revised
from drillwise.planning.learning.study import study_log
from drillwise.planning.names import resolved
from drillwise.progress import report_progress
from drillwise.reports.csv_files import write_csv
from drillwise.settings import Settings, validated
from drillwise.settings.planning import PlanningSettings
from drillwise.standards import Standard


@dataclass(frozen=True)
class Planned:
    inputs: Inputs
    standard: Standard | None
    model: Model
    outlook: Outlook
    plan: Plan


def plan(
    source: Source,
    out: str | Path | None = None,
    *,
    hours: float | None = None,
    model: Model | str | Path | None = None,
    standard: str | Path | None = None,
    kind: Kind = "default",
    seed: int = 0,
    yes: bool = False,
    settings: Settings | None = None,
) -> Planned:
    """Forecast the next test, training a model unless given one, and plan weekly `hours`."""
    inputs, chosen = with_standard(load_beside(source, standard, settings, yes=yes), standard)
    with speaking(inputs.language):
        if out is not None:
            refuse_unless_free(Path(out), inputs.paths)
        if hours is not None:
            values = inputs.settings.plan.model_dump() | {"hours": hours}
            update = {"plan": validated(PlanningSettings, values, "--hours")}
            inputs = replace(inputs, settings=inputs.settings.model_copy(update=update))
        records, limits = inputs.records, inputs.settings.plan
        test = plannable_test(inputs, chosen)
        if isinstance(model, str | Path):
            model = model_file.load(Path(model))
        options = {"seed": seed, "kind": kind, "conditions": False}
        model = model or fit(records, validated(Options, options, "--seed, --kind"))
        report_progress(later("Forecasting the next test"))
        forecasts = model.forecast(records, test.queries)
        if study := study_log(records, test.rows, limits.halving_hours):
            forecasts = revised(forecasts, study, partial(model.forecast, records, joint=False))
        outlook = look_ahead(records, test, forecasts, seed)
        made = make_plan(records, outlook, limits, study)
        planned = Planned(inputs, chosen, model, outlook, made)
        if out is not None:
            with output_folder(Path(out), inputs.paths, job="plan") as folder:
                _write(planned, folder)
    return planned


def plannable_test(inputs: Inputs, standard: Standard | None) -> ComingTest:
    """Raises whatever would stop a plan, so that nobody waits for training to hear of it."""
    test = coming_test(inputs.records, standard, inputs.settings)
    limits_of(inputs.records, test.rows, resolved(inputs.settings.plan, inputs.records))
    return test


def _write(planned: Planned, folder: Path) -> None:
    made = planned.plan
    tables = {
        "plans": made.hours,
        "risk": planned.outlook.risk_list(planned.inputs.settings.remedial_places),
        "groups": made.groups,
        "effects": made.effects,
        "unserved": made.unserved,
    }
    people = planned.inputs.records.trainees.select("trainee", "name", "unit")
    for name, table in tables.items():
        if "trainee" in table:
            table = table.join(people, on="trainee", maintain_order="left")
        write_csv(table.with_columns(pl.col(pl.Float64).round(4)), folder / f"{name}.csv")
