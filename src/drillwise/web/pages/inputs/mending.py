"""Mending a drillwise.toml that cannot be used. Only the faulty parts are shown or changed."""

import json
import tomllib
from typing import Any

from fastapi import APIRouter, Request, Response

from drillwise.errors import InputError
from drillwise.settings import SETTINGS_FILE
from drillwise.settings.editing import as_toml, edited, text_in, write_text
from drillwise.sheets import HIDDEN, hide
from drillwise.web.folder.settings_faults import SettingsFaults, faulty_keys
from drillwise.web.forms import Conflict, Posted, shown_in
from drillwise.web.rendering import go_to, render, workspace_of

SECRET = "pseudonym_key"

router = APIRouter()


def page(
    request: Request, faults: SettingsFaults, posted: Posted, error: InputError | None = None
) -> Response:
    shown = _shown(faults)
    labels = {json.dumps(key): hide(" › ".join(key)) for key in faults.values}
    values = {name: posted.get(name, text) for name, text in shown.items()}
    return render(request, "inputs/mending", error, shown=shown, labels=labels, values=values)


@router.post("/mend")
def mend(request: Request, posted: Posted) -> Response:
    workspace = workspace_of(request)
    with workspace.store.lock("edit"):
        if not (faults := workspace.settings_faults()):
            return go_to("settings")
        shown = _shown(faults)
        if shown_in(posted) != shown:
            return page(request, faults, {}, Conflict(SETTINGS_FILE))
        typed = {
            name: posted[name] for name in shown if posted.get(name, shown[name]) != shown[name]
        }
        try:
            if typed:
                write_text(workspace.folder, _mended(text_in(workspace.folder), faults, typed))
        except InputError as error:
            return page(request, faults, posted, error)
    return go_to("settings", {"done": "saved"})


@router.post("/start-anew")
def start_anew(request: Request) -> Response:
    """The faulty file is kept with the earlier versions of the spreadsheets."""
    workspace = workspace_of(request)
    with workspace.store.lock("edit"):
        if workspace.settings_faults():
            workspace.versions.keep(workspace.folder / SETTINGS_FILE)
            write_text(workspace.folder, "")
    return go_to("settings", {"done": "anew"})


def _shown(faults: SettingsFaults) -> dict[str, str]:
    """By field name."""
    if faults.line:
        number, text = faults.line
        return {str(number): HIDDEN if SECRET in text else hide(text)}
    return {
        json.dumps(key): HIDDEN if SECRET in key else hide(as_toml(value))
        for key, value in faults.values.items()
    }


def _mended(text: str, faults: SettingsFaults, typed: dict[str, str]) -> str:
    if any(HIDDEN in it for it in typed.values()):
        raise InputError("Type the hidden part again, or clear the field.")
    if faults.line:
        lines = text.split("\n")
        (lines[faults.line[0] - 1],) = typed.values()
        return "\n".join(lines)
    changes = {tuple(json.loads(name)): _value_in(it.strip()) for name, it in typed.items()}
    mended = edited(text, changes)
    for key in set(faulty_keys(tomllib.loads(mended))) & changes.keys():
        raise InputError("{key} still cannot be used, so nothing was saved.", key=".".join(key))
    return mended


def _value_in(text: str) -> Any:
    """Quotation marks around a word may be left out."""
    try:
        return tomllib.loads(f"value = {text}")["value"] if text else None
    except tomllib.TOMLDecodeError:
        return text
