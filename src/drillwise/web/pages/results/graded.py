"""The test just held and the paper for the next: results, cards, score sheets and filling in.

Everything is drawn when asked for, so it is in the present language and of one unit alone.
"""

import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, File, HTTPException, Request, Response, UploadFile

from drillwise.errors import InputError
from drillwise.jobs.fill import fill
from drillwise.language import speaking
from drillwise.reports.results import Pack
from drillwise.reports.results.cards import cards
from drillwise.reports.results.forms import Form
from drillwise.reports.results.score_sheets import NEXT_TEST, RETESTS, write_score_sheets
from drillwise.reports.results.workbook import write_results_workbook
from drillwise.reports.results.writing import WORKBOOK
from drillwise.web.folder.uploads import saved_in
from drillwise.web.rendering import (
    attachment,
    language_of,
    latest_results,
    render,
    results_of,
    workspace_of,
)
from drillwise.web.runs.graded import Graded

CARDS_A_PAGE = 250
_WRITERS: dict[str, Callable[[Pack, Path], object]] = {
    WORKBOOK: write_results_workbook,
    NEXT_TEST: write_score_sheets,
    RETESTS: partial(write_score_sheets, retests=True),
}

for_units = APIRouter()
own_folder_only = APIRouter()


@for_units.get("/results")
def results(request: Request, unit: str = "") -> Response:
    whole = results_of(request).graded
    return render(
        request, "results/results", whole=whole, graded=whole and _graded(request, unit), unit=unit
    )


@for_units.get("/cards")
def scorecards(request: Request, unit: str = "", file: str = "", page: int = 1) -> Response:
    """Those of a unit, or of one of the run's files, to which a name in the results links."""
    pack = _graded(request, unit).pack
    people = pack.people.filter(card=file) if file else pack.people
    per_page = people.height if file else CARDS_A_PAGE
    shown = people.slice((page - 1) * per_page, per_page) if 0 < page < 10**6 else people.clear()
    if shown.is_empty():
        raise HTTPException(404)
    events = pack.events.filter(pl.col("trainee").is_in(shown["trainee"].implode()))
    with speaking(language_of(request)):
        html = cards(replace(pack, people=shown, events=events))
    n_pages = ceil(people.height / per_page)
    return render(request, "results/cards", unit=unit, cards=html, page=page, n_pages=n_pages)


@for_units.get("/workbook")
def workbook(request: Request, file: str, unit: str = "") -> Response:
    pack = _graded(request, unit).pack
    with TemporaryDirectory() as folder, speaking(language_of(request)):
        path = Path(folder, "book.xlsx")
        if file in _WRITERS:
            _WRITERS[file](pack, path)
        if not path.exists():
            raise HTTPException(404)
        day = pack.next_test if file == NEXT_TEST else pack.last_day
        return attachment(path.read_bytes(), " ".join(str(it) for it in (unit, day, file) if it))


@for_units.get("/papers")
def papers(request: Request) -> Response:
    return _papers(request)


@own_folder_only.post("/fill")
def fill_in(request: Request, template: Annotated[UploadFile, File()]) -> Response:
    """From the files as they are now. The copy may hold national ids, so it stays in memory."""
    workspace = workspace_of(request)
    inspection = workspace.inspection()
    if (
        not inspection.inputs
        or inspection.questions
        or (inspection.checked and inspection.checked.unusable and inspection.error)
    ):
        return _papers(request, InputError("First settle what the page of files asks."))
    try:
        with TemporaryDirectory() as folder:
            given = saved_in(Path(folder), template.filename or "", template.file)
            out = Path(folder, "filled", given.with_suffix(Form(given).suffix).name)
            filled = fill(replace(inspection.inputs, language=language_of(request)), given, out)
            workspace.last_filled = secrets.token_hex(8), out.name, out.read_bytes()
    except InputError as error:
        return _papers(request, error)
    return _papers(request, filled=filled, copy=workspace.last_filled[:2])


@own_folder_only.get("/filled")
def filled_copy(request: Request, copy: str) -> Response:
    latest, name, content = workspace_of(request).last_filled
    if not content or copy != latest:
        raise HTTPException(404)
    return attachment(content, name)


def _graded(request: Request, unit: str) -> Graded:
    whole = results_of(request).graded
    if graded := whole.within(unit) if whole and unit else whole:
        return graded
    raise HTTPException(404)


def _papers(request: Request, error: InputError | None = None, **own: Any) -> Response:
    latest = latest_results(request)
    graded = latest.graded if latest else None
    return render(request, "results/papers", error, graded=graded, **{"filled": None} | own)
