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
from drillwise.planning.hours.limits import Limits, limits_of
from drillwise.planning.learning.revision import revised
from drillwise.planning.learning.study import Study, study_log
from drillwise.planning.names import resolved
from drillwise.progress import report_progress
from drillwise.records import Records
from drillwise.records.problems import Fault
from drillwise.reports.csv_files import write_csv
from drillwise.reports.gathering import plan_tables
from drillwise.settings import SETTINGS_FILE, Settings, validated
from drillwise.settings.planning import PlanningSettings
from drillwise.standards import Standard

DROPPED_PIN = Fault(
    later("Hours are pinned in a subject that the trainee is exempt from or cannot train."),
    later("They were left out, and the other pinned hours hold. Pin the plan again."),
)


@dataclass(frozen=True)
class Planned:
    inputs: Inputs
    standard: Standard | None
    test: ComingTest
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
        inputs = with_hours(inputs, hours)
        test = plannable_test(inputs, chosen)
        if isinstance(model, str | Path):
            model = model_file.load(Path(model))
        model = model or fit(inputs.records, options_for_planning(kind, seed))
        planned = planned_with(model, inputs, chosen, test, study_for(inputs, test), seed)
        if out is not None:
            with output_folder(Path(out), inputs.paths, job="plan") as folder:
                _write(planned, folder)
    return planned


def planned_with(
    model: Model,
    inputs: Inputs,
    standard: Standard | None,
    test: ComingTest,
    study: Study | None,
    seed: int,
) -> Planned:
    records = inputs.records
    report_progress(later("Forecasting the next test"))
    forecasts = model.forecast(records, test.queries)
    if study:
        forecasts = revised(forecasts, study, partial(model.forecast, records, joint=False))
    outlook = look_ahead(records, test, forecasts, seed)
    made = make_plan(records, test, outlook, inputs.settings, study)
    subject = made.trainees["cheapest"].fill_null(outlook.trainees["subject"])
    outlook = replace(outlook, trainees=outlook.trainees.with_columns(subject=subject))
    inputs = replace(inputs, records=_with_dropped_pins(records, made.limits))
    return Planned(inputs, standard, test, model, outlook, made)


def study_for(inputs: Inputs, test: ComingTest) -> Study | None:
    """Of the training log, within today's limits."""
    settings = inputs.settings.plan
    study = study_log(inputs.records, test.rows, settings)
    return study.within(_limits(inputs, test)) if study and not settings.remedial_only else study


def with_hours(inputs: Inputs, hours: float | None) -> Inputs:
    if hours is None:
        return inputs
    values = inputs.settings.plan.model_dump(exclude_unset=True) | {"hours": hours}
    update = {"plan": validated(PlanningSettings, values, "--hours")}
    return replace(inputs, settings=inputs.settings.model_copy(update=update))


def options_for_planning(kind: Kind, seed: int) -> Options:
    return validated(Options, {"seed": seed, "kind": kind, "conditions": False}, "--seed, --kind")


def plannable_test(inputs: Inputs, standard: Standard | None) -> ComingTest:
    """Raises whatever would stop a plan, so that nobody waits for training to hear of it."""
    records, settings = inputs.records, inputs.settings
    test = coming_test(records, standard, settings)
    limits = _limits(inputs, test)
    if settings.week:
        from drillwise.planning.week import refuse_impossible_week

        chosen = resolved(settings.plan, records, settings.subjects)
        refuse_impossible_week(records, limits, chosen, settings.week)
    return test


def _limits(inputs: Inputs, test: ComingTest) -> Limits:
    """Nobody is on the risk list yet, so remedial limits hold only pinned plans."""
    records, settings = inputs.records, inputs.settings
    chosen = resolved(settings.plan, records, settings.subjects)
    return limits_of(
        records, test.rows, chosen, settings.week, () if chosen.remedial_only else None
    )


def _with_dropped_pins(records: Records, limits: Limits) -> Records:
    dropped = [
        DROPPED_PIN.at(SETTINGS_FILE, value=f"{trainee}, {subject}")
        for trainee, subject in limits.dropped_pins.iter_rows()
    ]
    return replace(records, problems=pl.concat([records.problems, *dropped]))


def _write(planned: Planned, folder: Path) -> None:
    records, places = planned.inputs.records, planned.inputs.settings.remedial_places
    tables = plan_tables(records, planned.outlook, planned.plan, places)
    tables["summary"] = planned.outlook.summary
    if planned.plan.timetable:
        tables["schedule"] = planned.plan.timetable.blocks.drop("block")
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
