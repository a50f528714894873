"""The files that a run wrote."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse

from drillwise.web.rendering import render, results_of
from drillwise.web.runs.results import ARCHIVE

router = APIRouter()


@router.get("/downloads")
def show(request: Request) -> Response:
    results = results_of(request)
    pages = results.briefing.register.select("unit", "page").unique(maintain_order=True)
    by_unit = pages.group_by("unit", maintain_order=True).agg("page")
    return render(request, "downloads", results=results, by_unit=by_unit.rows(), archive=ARCHIVE)


@router.get("/download")
def download(request: Request, file: str) -> Response:
    """Only names that the run listed, so no request can name a path of its own."""
    results = results_of(request)
    if file != ARCHIVE and file not in results.files:
        raise HTTPException(404)
    path = results.archive() if file == ARCHIVE else results.folder / file
    if not path.is_file():
        raise HTTPException(404)
    return FileResponse(path, filename=path.name)
