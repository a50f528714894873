"""A trainee's page: trying other hours, marking an injury, and pinning a plan.

Hours that are only tried stay in the address, so going back shows them with their own chances.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from math import floor
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel, ValidationError

from drillwise.errors import InputError
from drillwise.language import _, speaking
from drillwise.planning.names import resolved
from drillwise.settings import Settings
from drillwise.settings.editing import Changes
from drillwise.settings.planning import PlanningSettings, TraineeLimits
from drillwise.web.forms import Conflict, Posted, number_in, shown_in
from drillwise.web.rendering import go_to, language_of, render, results_of, workspace_of
from drillwise.web.runs.results import Results
from drillwise.web.workspace import Workspace

router = APIRouter()
for_units = APIRouter()

Id = Annotated[str, Query(alias="id")]
Hours = dict[str, float]


class Shown(BaseModel):
    """The saved choices that a page was drawn from."""

    injured: list[str] = []
    pinned: Hours | None = None


@dataclass(frozen=True)
class Attempt:
    hours: Hours
    injured: list[str]
    shown: Shown


@for_units.get("/trainee")
def show(request: Request, trainee: Id) -> Response:
    results = results_of(request)
    planned = _planned(results, trainee)
    if "shown" in request.query_params:
        return _page(request, trainee, _typed(request.query_params, planned))
    own = _saved(workspace_of(request), results, trainee)
    return _page(request, trainee, _as_saved(results, trainee, own))


@router.post("/trainee")
def choose(request: Request, trainee: Id, posted: Posted) -> Response:
    results, workspace, choice = results_of(request), workspace_of(request), posted.get("choice")
    attempt, done = _typed(posted, _planned(results, trainee)), [choice]
    if choice not in ("pin", "unpin", "injuries"):
        raise HTTPException(400)

    def changes(old: Settings) -> Changes:
        own = _saved(workspace, results, trainee)
        wanted = _chosen(choice, attempt, own)
        if choice == "pin":
            _check_alone(workspace, old, trainee, own.model_copy(update=wanted))
        elif choice == "injuries" and "pinned" in wanted:
            done.append("pins kept" if wanted["pinned"] else "unpin")
        # An empty list says nothing, but an empty plan is a week without training.
        values = {name: None if value == [] else value for name, value in wanted.items()}
        return {("plan", "trainees", trainee, name): value for name, value in values.items()}

    try:
        with speaking(language_of(request)):
            workspace.edit(changes, keep_runnable=choice == "pin")
    except Conflict as error:
        own = _saved(workspace, results, trainee)
        injured = _merged_injuries(attempt, own)
        hours = {subject: n for subject, n in attempt.hours.items() if subject not in injured}
        return _page(request, trainee, Attempt(hours, injured, _shown(own)), error)
    except InputError as error:
        return _page(request, trainee, attempt, error)
    return go_to("trainee", {"id": trainee, "done": done})


@router.post("/end-exemption")
def end_exemption(request: Request, trainee: Id, posted: Posted) -> Response:
    """It ends with the round that marked it, so a later mark of exempt counts again."""
    results, workspace, subject = results_of(request), workspace_of(request), posted.get("subject")
    key, marked = ("plan", "trainees", trainee), _marked_exempt(results, trainee)

    def changes(_old: Settings) -> Changes:
        stated = _saved(workspace, results, trainee).exempt
        if others := [it for it in stated or () if it != subject]:
            return {(*key, "exempt"): others}
        # A list in the settings overruled every mark, and none must come back as it goes.
        ended = {it: name for it, name in marked.items() if it == subject or stated is not None}
        return {(*key, "exempt"): None} | {
            (*key, "exemption_ended", it): name for it, name in ended.items()
        }

    workspace.edit(changes)
    return go_to("trainee", {"id": trainee, "done": "unexempt"})


def _chosen(choice: str, attempt: Attempt, own: TraineeLimits) -> dict[str, Any]:
    """The trainee's settings that change."""
    if choice != "injuries" and own.pinned != attempt.shown.pinned:
        raise Conflict(_("Pinned plan"))
    if choice == "unpin":
        return {"pinned": None}
    injured = _merged_injuries(attempt, own)
    wanted: dict[str, Any] = {"injured": injured} if injured != own.injured else {}
    if choice == "pin":
        if hurt := [subject for subject in injured if subject in attempt.hours]:
            raise Conflict(_("{subject}: {score}", subject=_("Injured"), score=", ".join(hurt)))
        wanted["pinned"] = attempt.hours
    elif own.pinned and any(subject in own.pinned for subject in injured):
        wanted["pinned"] = {it: n for it, n in own.pinned.items() if it not in injured} or None
    return wanted


def _merged_injuries(attempt: Attempt, own: TraineeLimits) -> list[str]:
    """Those saved now, with only the boxes that the user ticked or cleared changed."""
    healed = set(attempt.shown.injured) - set(attempt.injured)
    new = [subject for subject in attempt.injured if subject not in attempt.shown.injured]
    return [subject for subject in dict.fromkeys([*own.injured, *new]) if subject not in healed]


def _check_alone(workspace: Workspace, old: Settings, trainee: str, own: TraineeLimits) -> None:
    """A fault in someone else's choices is found first, and would hide one in this pin."""
    plan = old.plan.model_copy(update={"trainees": {trainee: own}})
    if error := workspace.inspection(old.model_copy(update={"plan": plan})).error:
        raise error


def _planned(results: Results, trainee: str) -> Hours:
    if not results.briefing.rows_of(trainee, "register"):
        raise HTTPException(404)
    return {row["subject"]: row["hours"] for row in results.briefing.rows_of(trainee, "forecasts")}


def _marked_exempt(results: Results, trainee: str) -> dict[str, str]:
    """By subject, the round of a latest result that is a mark of exempt."""
    latest = {row["subject"]: row for row in results.briefing.rows_of(trainee, "history")}
    return {subject: row["round"] for subject, row in latest.items() if row["status"] == "exempt"}


def _typed(fields: Mapping[str, str], subjects: Hours) -> Attempt:
    try:
        shown = Shown.model_validate(shown_in(fields))
    except ValidationError:
        raise HTTPException(400) from None
    # An injury in a subject that has no box on the page was not cleared there.
    injured = [it for it in shown.injured if it not in subjects]
    injured += [it for it in subjects if f"injured:{it}" in fields]
    typed = {name: number_in(fields.get(f"hours:{name}", "")) for name in subjects}
    return Attempt({it: n for it, n in typed.items() if n and it not in injured}, injured, shown)


def _shown(own: TraineeLimits) -> Shown:
    return Shown(injured=own.injured, pinned=own.pinned)


def _as_saved(results: Results, trainee: str, own: TraineeLimits) -> Attempt:
    planned = _planned(results, trainee)
    injured = [subject for subject in own.injured if subject in planned]
    hours = in_half_hours(planned) if own.pinned is None else own.pinned
    if own.pinned is None and any(planned[subject] for subject in injured):
        hours = results.what_if.best_hours(trainee, injured)
    return Attempt({it: n for it, n in hours.items() if it not in injured}, injured, _shown(own))


def in_half_hours(hours: Hours) -> Hours:
    """A timetable's blocks are finer than a pin can be. The sum does not grow."""
    halves = {subject: floor(2 * n + 1e-6) for subject, n in hours.items()}
    n_spare = floor(2 * sum(hours.values()) + 1e-6) - sum(halves.values())
    for subject in sorted(hours, key=lambda it: halves[it] - 2 * hours[it])[:n_spare]:
        halves[subject] += 1
    return {subject: n / 2 for subject, n in halves.items()}


def _saved(workspace: Workspace, results: Results, trainee: str) -> TraineeLimits:
    """Results stay readable whatever is wrong with drillwise.toml."""
    own = TraineeLimits()
    with suppress(InputError):
        own = workspace.settings().plan.trainees.get(trainee, own)
        named = {*own.injured, *(own.pinned or ()), *(own.exempt or ())}
        has_codes = named - {*results.briefing.subjects["subject"]}
        if has_codes and (checked := workspace.inspection().checked):
            alone = PlanningSettings(trainees={trainee: own})
            own = resolved(alone, checked.records, workspace.settings().subjects).trainees.get(
                trainee, own
            )
    return own


def _page(
    request: Request, trainee: str, attempt: Attempt, error: InputError | None = None
) -> Response:
    results = results_of(request)
    rows = {row["subject"]: row for row in results.briefing.rows_of(trainee, "forecasts")}
    hours = {subject: n for subject, n in attempt.hours.items() if subject in rows}
    outcome = results.outcome(trainee, hours) if rows else None
    own, marked = _saved(workspace_of(request), results, trainee), _marked_exempt(results, trainee)
    holding = [it for it, name in marked.items() if own.exemption_ended.get(it) != name]
    return render(
        request,
        "results/trainee",
        error,
        results=results,
        trainee=trainee,
        outcome=outcome,
        tried={row["subject"]: row for row in (outcome.subjects.to_dicts() if outcome else [])},
        usual=rows,
        weakest_first=sorted(
            rows.values(), key=lambda it: (it["p_pass"] is None, it["p_pass"], it["standing"])
        ),
        attempt=attempt,
        exempt=[it for it in (holding if own.exempt is None else own.exempt) if it not in rows],
    )
