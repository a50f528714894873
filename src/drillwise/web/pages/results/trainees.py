"""The overview, and the lists of everyone and of a unit."""

from math import ceil
from typing import Annotated, Any
from urllib.parse import urlencode

import polars as pl
from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field

from drillwise.web.rendering import render, results_of, workspace_of
from drillwise.web.runs.directory import Group, Order
from drillwise.web.runs.results import Results

PER_PAGE = 50
PER_UNIT_PAGE = 250

router = APIRouter()
for_units = APIRouter()


class Listing(BaseModel):
    q: str = Field(default="", max_length=200)
    name: str = ""
    """Of a unit."""
    subject: str = ""
    group: Group = ""
    order: Order = "risk"
    page: int = 1
    whole: bool = False
    """On one page, to print."""


@router.get("/overview")
def overview(request: Request) -> Response:
    return render(request, "results/overview", results=results_of(request))


@for_units.get("/trainees")
def everyone(request: Request, listing: Annotated[Listing, Query()]) -> Response:
    equal = {"unit": listing.name} if listing.name else {}
    return _list(request, results_of(request), listing, None, equal)


@for_units.get("/unit")
def unit(request: Request, listing: Annotated[Listing, Query()]) -> Response:
    results, name = results_of(request), listing.name or None
    units = results.briefing.units
    if name is None:
        rows = units.filter(units["unit"].is_null()).to_dicts()
    else:
        rows = [it.briefing.totals | {"unit": name}] if (it := results.of_unit(name)) else []
    if not rows:
        raise HTTPException(404)
    return _list(request, results, listing, rows[0], {"unit": name})


@for_units.get("/sheets")
def sheets(request: Request, name: str = "", page: int = 1) -> Response:
    """A unit's trainees, one to a printed page, drawn now and so in the present language."""
    results = results_of(request)
    members = results.directory.find(order="unit", unit=name or None)
    parts = [
        members[start : start + PER_UNIT_PAGE] for start in range(0, len(members), PER_UNIT_PAGE)
    ]
    if not 1 <= page <= len(parts):
        raise HTTPException(404)
    return render(
        request,
        "results/sheets",
        results=results,
        name=name,
        people=parts[page - 1],
        page=page,
        n_pages=len(parts),
    )


def _list(
    request: Request,
    results: Results,
    listing: Listing,
    unit: dict[str, Any] | None,
    equal: dict[str, Any],
) -> Response:
    workspace = workspace_of(request)
    # What is wrong with the settings may name anyone, and is not for a unit's link to see.
    chosen = () if workspace.settings_faults() else workspace.settings().plan.trainees
    own = equal | ({"subject": listing.subject} if listing.subject else {})
    found = results.directory.find(listing.q, listing.order, listing.group, chosen, **own)
    per_page = max(found.height, 1) if listing.whole else PER_UNIT_PAGE if unit else PER_PAGE
    n_pages = max(1, ceil(found.height / per_page))
    page = min(max(listing.page, 1), n_pages)
    query = listing.model_dump(exclude_defaults=True)
    briefing, is_tested = results.briefing, pl.col("trainees") > 0
    return render(
        request,
        "results/trainees",
        results=results,
        listing=listing,
        unit=unit,
        units=[(name, name) for name in results.directory.units],
        weakest=[(name, name) for name in briefing.subjects.filter(is_tested)["subject"]],
        people=found.slice((page - 1) * per_page, per_page).to_dicts(),
        has_units=briefing.units.height > 1 and (not unit or found["unit"].n_unique() > 1),
        within=[it for it in results.directory.units.get(listing.name, ()) if it != listing.name],
        n_found=found.height,
        page=page,
        n_pages=n_pages,
        page_url=lambda number: "?" + urlencode(query | {"page": number}),
        whole_url="?" + urlencode(query | {"whole": "true"}) + "#print",
    )
