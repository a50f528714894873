"""Starting, following and cancelling a run."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from drillwise.language import Language
from drillwise.web.folder.inspection import Inspection
from drillwise.web.rendering import go_to, render, workspace_of

router = APIRouter()


@router.get("/run")
def show(request: Request) -> Response:
    workspace = workspace_of(request)
    # A run reads the files itself, and its progress must not wait for a second reading.
    is_running = workspace.runner.status().state == "running"
    inspection = Inspection() if is_running else workspace.inspection()
    return render(request, "run", inspection=inspection, has_files=bool(workspace.files()))


@router.post("/run")
def start(request: Request, language: Annotated[Language, Form()] = "en") -> Response:
    """`language` is for a demo that is still to be made. A second start joins the first."""
    is_new = workspace_of(request).start_run(language)
    return go_to("run", None if is_new else {"done": "joined"})


@router.post("/first-run")
def start_unless_done(request: Request, language: Annotated[Language, Form()] = "en") -> Response:
    return go_to("overview") if workspace_of(request).results() else start(request, language)


@router.post("/cancel")
def cancel(request: Request) -> Response:
    workspace_of(request).runner.cancel()
    return go_to("run")
