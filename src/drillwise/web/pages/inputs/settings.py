"""The settings that an officer changes, and the choices made on other pages."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from drillwise.errors import InputError
from drillwise.language import _, speaking
from drillwise.reports.week.dosing import DAY_NAMES
from drillwise.settings import Settings
from drillwise.settings.editing import Changes, Key, leaves, value_at
from drillwise.settings.planning import PlanningSettings
from drillwise.settings.reading import ReadingSettings
from drillwise.settings.week import DAYS, WeekSettings
from drillwise.standards import BUILT_IN
from drillwise.standards.units import show_score
from drillwise.web import names
from drillwise.web.forms import Conflict, Entry, Posted, SettingsForm, digest_of
from drillwise.web.pages import run
from drillwise.web.pages.inputs import mending
from drillwise.web.rendering import go_to, language_of, render, workspace_of
from drillwise.web.typed import FarOutside, mark_in, next_test_in
from drillwise.web.workspace import Workspace

router = APIRouter()


@router.get("/settings")
def show(request: Request) -> Response:
    return _page(request, {})


@router.post("/settings")
def save(request: Request, posted: Posted) -> Response:
    """Every button on the page saves what was typed, whatever else it does."""
    workspace = workspace_of(request)

    def changes(old: Settings) -> Changes:
        form = _form(workspace, old, posted)
        wanted = dict(form.changes())
        if not any(form.values[name] for name in form.named("day:")):
            if wanted.get(("week", "groups")):
                raise InputError("Give the minutes of at least one day's session.")
            wanted["week",] = None
        if "language_now" in posted:
            wanted["language",] = posted["language_now"]
        return wanted | _removal(old, posted.get("remove"))

    try:
        with speaking(language_of(request)):
            # What is taken back may raise a question again, and that must not forbid it.
            workspace.edit(changes, keep_runnable="remove" not in posted)
    except InputError as error:
        return _page(request, posted, error)
    if posted.get("then") == "run":
        return run.start(request, language_of(request))
    return go_to("settings", {"done": "saved"})


def _form(workspace: Workspace, settings: Settings, posted: Mapping[str, str]) -> SettingsForm:
    records = workspace.inspection().records
    entries = {
        "standard": Entry(("standard",), _("Standard"), partial(_standard_in, workspace)),
        "language": Entry(("language",), _("Language"), str),
        "next_test": Entry(("next_test",), _("Next test date"), partial(next_test_in, records)),
        "remedial_places": Entry(("remedial_places",), _("Remedial places")),
        "hours": Entry(("plan", "hours"), _("Weekly hours")),
        "most_share": Entry(("plan", "most_share"), _("Most for one subject")),
        "remedial_only": Entry(("plan", "remedial_only"), _("Plan for"), bool, _ticked),
        "years": Entry(("roster", "years"), _("Years of study")),
        "groups": Entry(("week", "groups"), _("Groups at once")),
        "weeks": Entry(("plan", "weeks"), _("Weeks of training")),
    }
    for day in DAYS:
        entries[f"day:{day}"] = Entry(("week", "sessions", day), _(DAY_NAMES[day]))
    plan = settings.plan
    for name in plan.facilities:
        entries[f"facility:{name}"] = Entry(("plan", "facilities", name, "capacity"), name)
    limited = {name: name for name in plan.subjects}
    for row in records.subjects.to_dicts() if records else ():
        assert records is not None
        # A subject that the settings call by its code keeps that name.
        name, code = row["subject"], row["_code"]
        limited[name] = limited.pop(code, name)
        key = "subjects", code if code in settings.subjects else name, "pass_mark"
        read = partial(mark_in, records, row, sure_of=posted.get(f"sure:{name}"))
        entries[f"mark:{name}"] = Entry(key, name, read, partial(_mark_shown, row))
    for name, written in limited.items():
        entries[f"subject:{name}"] = Entry(("plan", "subjects", written, "capacity"), name)
    return SettingsForm(entries, settings.model_dump(exclude_unset=True), posted)


def _ticked(is_set: bool) -> str:
    return "yes" if is_set else ""


def _mark_shown(subject: Mapping[str, Any], mark: float | str) -> str:
    if isinstance(mark, str):
        return mark
    is_clock = subject["unit"] == "s" and mark >= 60
    return show_score(mark, subject) if is_clock or subject["_scale"] else f"{mark:.15g}"


def _standards(workspace: Workspace) -> list[str]:
    """Those on offer. The browser cannot name a file outside the folder."""
    chosen = filter(None, [workspace.settings().standard])
    return list(dict.fromkeys([*BUILT_IN, *workspace.files(), *chosen]))


def _standard_in(workspace: Workspace, text: str) -> str:
    if text not in _standards(workspace):
        raise InputError("Choose one of the standards on the list.")
    return text


def _answers(settings: Settings) -> dict[Key, Any]:
    """A layout's are taken back together, so that it is asked about again."""
    chosen = settings.model_dump(
        include={*ReadingSettings.model_fields} - {"pseudonym_key"}, exclude_unset=True
    )
    layouts = {("layouts", name): answers for name, answers in chosen.pop("layouts", {}).items()}
    return layouts | {key: value for key, value in leaves(chosen) if key[-1] != "pass_mark"}


def _removable(settings: Settings) -> dict[Key, str]:
    """By key, the value of the button that removes it, which tells what the page showed."""
    saved = settings.model_dump(mode="json", exclude_unset=True)
    keys = [*_answers(settings), *(("plan", "trainees", who) for who in settings.plan.trainees)]
    return {key: json.dumps([*key, digest_of(value_at(saved, key))]) for key in keys}


def _removal(settings: Settings, pressed: str | None) -> dict[Key, None]:
    found = [key for key, button in _removable(settings).items() if button == pressed]
    if pressed and not found:
        raise Conflict(_("the choice that you wanted to remove"))
    return dict.fromkeys(found)


def _page(request: Request, posted: dict[str, str], error: InputError | None = None) -> Response:
    workspace = workspace_of(request)
    if faults := workspace.settings_faults():
        return mending.page(request, faults, {})
    settings, inspection = workspace.settings(), workspace.inspection()
    people = inspection.records.trainees["trainee", "name"].rows() if inspection.records else []
    with speaking(language_of(request)):
        form = _form(workspace, settings, posted)
    return render(
        request,
        "inputs/settings",
        error,
        form=form,
        doubted=error.values["subject"] if isinstance(error, FarOutside) else None,
        sure={name: text for name, text in posted.items() if name.startswith("sure:")},
        standards=_standards(workspace),
        answers=_answers(settings),
        tables=inspection.checked.tables if inspection.checked else [],
        people=settings.plan.trainees,
        called=dict(people),
        removable=_removable(settings),
        mark_shown=_mark_shown,
        names=names,
        usual={
            "hours": settings.week.hours if settings.week else PlanningSettings().hours,
            "most_share": PlanningSettings().most_share,
            "groups": WeekSettings.model_fields["groups"].default,
        },
        inspection=inspection,
    )
