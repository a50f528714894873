"""The settings that an officer changes, and the choices made on other pages."""

import datetime
import json
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from drillwise.errors import InputError
from drillwise.language import Language
from drillwise.settings import Settings
from drillwise.settings.editing import Changes, Key, leaves
from drillwise.standards import BUILT_IN
from drillwise.web.pages import run
from drillwise.web.rendering import Fields, go_to, language_of, number_in, render, workspace_of
from drillwise.web.workspace import Workspace

router = APIRouter()


def _date_in(text: str) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(text) if text else None
    except ValueError:
        raise InputError("“{text}” is not a date such as 2027-03-31.", text=text) from None


_FIELDS: dict[str, tuple[Key, Callable[[str], Any]]] = {
    "standard": (("standard",), lambda text: text or None),
    "language": (("language",), lambda text: text or None),
    "next_test": (("next_test",), _date_in),
    "remedial_places": (("remedial_places",), number_in),
    "hours": (("plan", "hours"), number_in),
    "most_share": (("plan", "most_share"), number_in),
}


@router.get("/settings")
def show(request: Request) -> Response:
    return _page(request, {})


@router.post("/settings")
def save(request: Request, fields: Fields) -> Response:
    workspace = workspace_of(request)

    def changes(old: Settings) -> Changes:
        if fields.get("standard", "") not in ("", *_standards(workspace)):
            raise InputError("Choose one of the standards on the list.")
        saved = dict(leaves(old.model_dump()))
        numbers = _capacities(workspace) | _pass_marks(workspace)
        keys = _FIELDS | {name: (key, number_in) for name, key in numbers.items()}
        typed = {key: read(fields[name]) for name, (key, read) in keys.items() if name in fields}
        return {key: value for key, value in typed.items() if value != saved.get(key)}

    try:
        workspace.edit(changes, keep_runnable=True)
    except InputError as error:
        return _page(request, fields, error)
    if fields.get("then") == "run":
        return run.start(request, language_of(request))
    return go_to("settings", {"done": "saved"})


@router.post("/forget")
def forget(request: Request, key: Annotated[str, Form()]) -> Response:
    def changes(old: Settings) -> Changes:
        found = [*_answers(old), *(("plan", "trainees", who) for who in old.plan.trainees)]
        return {it: None for it in found if _written(it) == key}

    workspace_of(request).edit(changes)
    return go_to("settings", {"done": "saved"})


@router.post("/language")
def choose_language(
    request: Request, language: Annotated[Language, Form()], back: Annotated[str, Form()] = ""
) -> Response:
    workspace_of(request).edit(lambda _old: {("language",): language})
    # Only the last step of the address is taken, so that it cannot lead to another site.
    path, _mark, query = back.partition("?")
    page = path.rpartition("/")[2]
    return RedirectResponse(f"./{page}?{query}".rstrip("?"), 303)


def _capacities(workspace: Workspace) -> dict[str, Key]:
    """By field name. A subject that the file calls by its code keeps that name."""
    plan, checked = workspace.settings().plan, workspace.review().checked
    keys = {f"facility:{name}": ("facilities", name) for name in plan.facilities}
    named = set()
    for name, code in checked.records.subjects["subject", "_code"].rows() if checked else ():
        keys[f"subject:{name}"] = "subjects", code if code in plan.subjects else name
        named.add(code)
    keys = {f"subject:{it}": ("subjects", it) for it in plan.subjects if it not in named} | keys
    return {field: ("plan", *key, "capacity") for field, key in keys.items()}


def _pass_marks(workspace: Workspace) -> dict[str, Key]:
    """By field name, as for capacities."""
    chosen, checked = workspace.settings().subjects, workspace.review().checked
    return {
        f"mark:{name}": ("subjects", code if code in chosen else name, "pass_mark")
        for name, code in (checked.records.subjects["subject", "_code"].rows() if checked else ())
    }


def _standards(workspace: Workspace) -> list[str]:
    """Those on offer. The browser cannot name a file outside the folder."""
    chosen = filter(None, [workspace.settings().standard])
    return list(dict.fromkeys([*BUILT_IN, *workspace.files(), *chosen]))


def _answers(settings: Settings) -> dict[Key, Any]:
    chosen = settings.model_dump(include={"files", "columns", "subjects"}, exclude_unset=True)
    return {key: value for key, value in leaves(chosen) if key[-1] != "pass_mark"}


def _written(key: Key) -> str:
    return json.dumps(key)


def _page(request: Request, typed: dict[str, str], error: InputError | None = None) -> Response:
    workspace = workspace_of(request)
    settings, capacities = workspace.settings(), _capacities(workspace)
    saved = dict(leaves(settings.model_dump()))
    keys = (
        {name: key for name, (key, _read) in _FIELDS.items()} | capacities | _pass_marks(workspace)
    )
    values = {name: _shown(saved.get(key)) for name, key in keys.items()} | typed
    return render(
        request,
        "settings",
        error,
        values=values,
        standards=_standards(workspace),
        capacities=capacities,
        answers=_answers(settings),
        people=settings.plan.trainees,
        written=_written,
        review=workspace.review(),
    )


def _shown(value: object) -> str:
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
