"""Switching the language from the foot of any page."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from drillwise.language import Language
from drillwise.web.rendering import LANGUAGE_COOKIE, go_back, workspace_of

router = APIRouter()
for_units = APIRouter()


@router.post("/language")
def choose(
    request: Request, language: Annotated[Language, Form()], back: Annotated[str, Form()] = ""
) -> Response:
    workspace = workspace_of(request)
    if workspace.settings_faults():
        return choose_for_this_browser(language, back)
    workspace.edit(lambda _old: {("language",): language})
    return go_back(back)


@for_units.get("/language")
def choose_for_this_browser(language: Language, back: str = "") -> Response:
    response = go_back(back)
    response.set_cookie(LANGUAGE_COOKIE, language, httponly=True)
    return response
