"""The files that a run wrote."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse

from drillwise.reports.exports import FOLDER as TABLES
from drillwise.web import names
from drillwise.web.rendering import render, results_of
from drillwise.web.runs.results import ARCHIVE

for_units = APIRouter()


@for_units.get("/downloads")
def show(request: Request) -> Response:
    results = results_of(request)
    pages = results.briefing.register.select("unit", "page").unique(maintain_order=True)
    by_unit = pages.group_by("unit", maintain_order=True).agg("page")
    files = {Path(it).name: it for it in results.files if Path(it).parent.name in ("", TABLES)}
    described = {files.pop(name): it for name, it in names.FOR_PROGRAMS.items() if name in files}
    others = {file: (name, "") for name, file in files.items() if name not in names.FOR_PEOPLE}
    return render(
        request,
        "results/downloads",
        results=results,
        by_unit=by_unit.rows(),
        tables=described | others,
        archive=ARCHIVE,
        names=names,
    )


@for_units.get("/download")
def download(request: Request, file: str) -> Response:
    """Only names that the run listed, so no request can name a path of its own."""
    results = results_of(request)
    if file not in results.files and (file != ARCHIVE or results.unit is not None):
        raise HTTPException(404)
    path = results.archive() if file == ARCHIVE else results.folder / file
    if not path.is_file():
        raise HTTPException(404)
    return FileResponse(path, filename=Path(file).name)
