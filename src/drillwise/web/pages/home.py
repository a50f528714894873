"""The home page: what to do next."""

from fastapi import APIRouter, Request, Response

from drillwise.web.pages import files
from drillwise.web.rendering import render, workspace_of

router = APIRouter()


@router.get("/")
def show(request: Request) -> Response:
    if results := workspace_of(request).results():
        return render(request, "overview", results=results)
    return files.show(request)
