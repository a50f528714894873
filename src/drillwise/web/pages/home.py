"""The home page: what to do next, and the latest answer."""

import datetime

from fastapi import APIRouter, Request, Response

from drillwise.web.pages.inputs import files
from drillwise.web.rendering import render, workspace_of
from drillwise.web.term import STAGES, Step, next_step

router = APIRouter()


@router.get("/")
def show(request: Request) -> Response:
    workspace = workspace_of(request)
    results, inspection = workspace.results(), None
    if workspace.settings_faults():
        step = Step("files", "mend settings")
    elif workspace.runner.status().state == "running":
        step = Step("run", "wait")
    elif not results and not workspace.files():
        return files.show(request)
    else:
        current = None if not results or any(workspace.changes_since(results)) else results.briefing
        inspection = workspace.inspection()
        step = next_step(inspection, workspace.settings(), current, datetime.date.today())
    return render(request, "home", results=results, step=step, stages=STAGES, inspection=inspection)
