"""Each unit's timetable and attendance, and the review of the training."""

import datetime
import re
from typing import Any

import polars as pl
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from drillwise.language import _, speaking
from drillwise.reports.week import FieldBook, papers
from drillwise.reports.wording import day
from drillwise.web.rendering import language_of, linked_unit, render, results_of, workspace_of

router = APIRouter()
for_units = APIRouter()


@for_units.get("/week")
def timetable(request: Request, unit: str | None = None) -> Response:
    book = results_of(request).briefing.field_book
    if not book or book.papers.is_empty():
        return render(request, "results/week", paper=None)
    paper = book.papers.row(0, named=True) if unit is None else _paper(book, unit)
    with speaking(language_of(request)):
        grid = papers.unit_grid(book, paper["unit"])
    logged = {} if linked_unit(request) else _attendance(request, book)
    return render(request, "results/week", book=book, paper=paper, grid=grid, logged=logged)


@for_units.get("/field-paper")
def field_paper(request: Request, unit: str = "") -> Response:
    """The page as a run writes it, under its own policy, which allows only its own style."""
    results = results_of(request)
    if not (book := results.briefing.field_book):
        raise HTTPException(404)
    with speaking(language_of(request)):
        page = papers.unit_page(book, _paper(book, unit)["unit"])
        if any(workspace_of(request).changes_since(results)):
            made = day(results.made_at.date())
            note = _("Out of date: files or choices have changed since the run of {day}.", day=made)
            page = page.replace("<h1>", f'<p class="caution">{note}</p><h1>', 1)
    (policy,) = re.findall('http-equiv="Content-Security-Policy" content="(.*?)"', page)
    return HTMLResponse(
        page, headers={"content-security-policy": f"{policy}; frame-ancestors 'none'"}
    )


@router.get("/review")
def review(request: Request) -> Response:
    book = results_of(request).briefing.field_book
    with speaking(language_of(request)):
        return render(request, "results/review", body=book and papers.review(book))


def _paper(book: FieldBook, unit: str) -> dict[str, Any]:
    for paper in book.papers.filter(pl.col("unit").eq_missing(unit or None)).to_dicts():
        return paper
    raise HTTPException(404)


def _attendance(request: Request, book: FieldBook) -> dict[str | None, tuple[int, datetime.date]]:
    """By unit, how many trainees the files have hours for since the last test, and until when."""
    if not (records := workspace_of(request).inspection().records):
        return {}
    date = pl.col("date").dt.date()
    log = records.training.filter(date > (book.last_test or datetime.date.min))
    latest = log.group_by("trainee").agg(date.max()).join(book.people, on="trainee")
    counts = latest.group_by("unit").agg(pl.len(), pl.col("date").max())
    return {unit: (n, last) for unit, n, last in counts.iter_rows()}
