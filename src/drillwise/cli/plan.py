from drillwise.cli.common import (
    Cluster,
    Hours,
    Kind,
    LanguageOption,
    Out,
    SavedModel,
    Seed,
    Sources,
    StandardOption,
    Yes,
    working_on,
)
from drillwise.language import _, speaking


def plan(
    sources: Sources,
    out: Out,
    hours: Hours = None,
    standard: StandardOption = None,
    model: SavedModel = None,
    kind: Kind = "default",
    seed: Seed = 0,
    yes: Yes = False,
    language: LanguageOption = None,
    cluster: Cluster = None,
) -> None:
    """Divide each trainee's weekly hours where they do most good."""
    from drillwise.jobs.plan import plan
    from drillwise.reports.answer import moved_on

    with working_on(sources, language, cluster, standard, yes=yes) as inputs:
        planned = plan(
            inputs, out, hours=hours, standard=standard, model=model, kind=kind, seed=seed
        )
    made, outlook = planned.plan, planned.outlook
    with speaking(inputs.language):
        print(*made.summary(), _("The plans are in {path}.", path=out / "plans.csv"), sep="\n")
        if outlook.passed_date:
            print(moved_on(outlook.passed_date, outlook.date))
        if made.timetable:
            print(
                _(
                    "The timetable is in {path}. `drillwise run` adds papers to print.",
                    path=out / "schedule.csv",
                )
            )
        if (out / "report.html").exists():
            print(
                _("The report and workbook there show earlier plans. `drillwise run` renews them.")
            )
