"""A trainee's page: trying other hours, marking an injury, and pinning a plan."""

from collections.abc import Collection
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from drillwise.errors import InputError
from drillwise.planning.names import resolved
from drillwise.settings import Settings
from drillwise.settings.editing import Changes
from drillwise.settings.planning import PlanningSettings, TraineeLimits
from drillwise.web.rendering import Fields, go_to, number_in, render, results_of, workspace_of
from drillwise.web.runs.results import Results
from drillwise.web.workspace import Workspace

router = APIRouter()

Id = Annotated[str, Query(alias="id")]
Hours = dict[str, float]


@router.get("/trainee")
def show(request: Request, trainee: Id) -> Response:
    results = results_of(request)
    planned, own = _planned(results, trainee), _saved(workspace_of(request), results, trainee)
    injured = [subject for subject in own.injured if subject in planned]
    hours = planned if own.pinned is None else own.pinned
    if own.pinned is None and any(planned[subject] for subject in injured):
        hours = results.what_if.best_hours(trainee, injured)
    return _page(request, results, trainee, hours, injured)


@router.post("/trainee")
def change(request: Request, trainee: Id, fields: Fields) -> Response:
    """Without a `choice`, the hours are only tried."""
    results, workspace, action = results_of(request), workspace_of(request), fields.get("choice")
    subjects = _planned(results, trainee)
    injured = [subject for subject in subjects if f"injured:{subject}" in fields]
    typed = {name: number_in(fields.get(f"hours:{name}", "")) for name in subjects}
    hours = {name: n for name, n in typed.items() if n and name not in injured}
    if action not in ("pin", "unpin", "injuries", "unexempt"):
        return _page(request, results, trainee, hours, injured)

    def changes(_old: Settings) -> Changes:
        own, key = _saved(workspace, results, trainee), ("plan", "trainees", trainee)
        if action == "unpin":
            return {(*key, "pinned"): None}
        if action == "unexempt":
            return {(*key, "exempt"): []}
        all_injured = [*injured, *(subject for subject in own.injured if subject not in subjects)]
        wanted: dict[tuple[str, ...], object] = {(*key, "injured"): all_injured or None}
        if action == "pin":
            wanted[*key, "pinned"] = hours
        elif any((own.pinned or {}).get(subject) for subject in injured):
            wanted[*key, "pinned"] = None
        return wanted

    try:
        workspace.edit(changes, keep_runnable=True)
    except InputError as error:
        return _page(request, results, trainee, hours, injured, error)
    return go_to("trainee", {"id": trainee, "done": action})


def _planned(results: Results, trainee: str) -> Hours:
    if not results.briefing.rows_of(trainee, "register"):
        raise HTTPException(404)
    return {row["subject"]: row["hours"] for row in results.briefing.rows_of(trainee, "forecasts")}


def _saved(workspace: Workspace, results: Results, trainee: str) -> TraineeLimits:
    """Results stay readable whatever is wrong with drillwise.toml."""
    own = TraineeLimits()
    with suppress(InputError):
        own = workspace.settings().plan.trainees.get(trainee, own)
        has_codes = {*own.injured, *(own.pinned or ())} - {*results.briefing.subjects["subject"]}
        if has_codes and (checked := workspace.review().checked):
            alone = PlanningSettings(trainees={trainee: own})
            own = resolved(alone, checked.records).trainees[trainee]
    return own


def _page(
    request: Request,
    results: Results,
    trainee: str,
    hours: Hours,
    injured: Collection[str],
    error: InputError | None = None,
) -> Response:
    rows = {row["subject"]: row for row in results.briefing.rows_of(trainee, "forecasts")}
    hours = {subject: n for subject, n in hours.items() if subject in rows}
    outcome = results.what_if.outcome(trainee, hours) if rows else None
    tried = outcome.subjects.to_dicts() if outcome else []
    latest = {it["subject"]: it["status"] for it in results.briefing.rows_of(trainee, "history")}
    return render(
        request,
        "trainee",
        error,
        results=results,
        trainee=trainee,
        outcome=outcome,
        tried={row["subject"]: row for row in tried},
        usual=rows,
        injured=injured,
        exempt=[name for name, status in latest.items() if status == "exempt" and name not in rows],
        is_pinned=_saved(workspace_of(request), results, trainee).pinned is not None,
    )
