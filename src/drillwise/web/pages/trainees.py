"""The overview, and the lists of everyone and of a unit."""

from math import ceil
from typing import Annotated, Any
from urllib.parse import urlencode

import polars as pl
from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field

from drillwise.web.pages import files
from drillwise.web.rendering import render, results_of, workspace_of
from drillwise.web.runs.directory import Group, Order
from drillwise.web.runs.results import Results

PER_PAGE = 50

router = APIRouter()


class Listing(BaseModel):
    q: str = Field(default="", max_length=200)
    name: str = ""
    """Of a unit."""
    subject: str = ""
    group: Group = ""
    order: Order = "risk"
    page: int = 1


@router.get("/")
def start(request: Request) -> Response:
    return overview(request) if workspace_of(request).results() else files.show(request)


@router.get("/overview")
def overview(request: Request) -> Response:
    return render(request, "overview", results=results_of(request))


@router.get("/trainees")
def everyone(request: Request, listing: Annotated[Listing, Query()]) -> Response:
    equal = {"unit": listing.name} if listing.name else {}
    return _list(request, results_of(request), listing, None, equal)


@router.get("/unit")
def unit(request: Request, listing: Annotated[Listing, Query()]) -> Response:
    results, name = results_of(request), listing.name or None
    units = results.briefing.units
    for row in units.filter(units["unit"].eq_missing(name)).to_dicts():
        return _list(request, results, listing, row, {"unit": name})
    raise HTTPException(404)


def _list(
    request: Request,
    results: Results,
    listing: Listing,
    unit: dict[str, Any] | None,
    equal: dict[str, Any],
) -> Response:
    is_chosen = listing.group == "chosen"
    chosen = workspace_of(request).settings().plan.trainees if is_chosen else ()
    own = equal | ({"subject": listing.subject} if listing.subject else {})
    found = results.directory.find(listing.q, listing.order, listing.group, chosen, **own)
    n_pages = max(1, ceil(found.height / PER_PAGE))
    page = min(max(listing.page, 1), n_pages)
    query = listing.model_dump(exclude_defaults=True)
    members = results.directory.find(order="unit", **equal) if unit else None
    briefing, is_tested = results.briefing, pl.col("trainees") > 0
    return render(
        request,
        "trainees",
        results=results,
        listing=listing,
        unit=unit,
        units=[(name, name) for name in briefing.units["unit"].drop_nulls()],
        weakest=[(name, name) for name in briefing.subjects.filter(is_tested)["subject"]],
        printable=[] if members is None else members["page"].unique(maintain_order=True).to_list(),
        people=found.slice((page - 1) * PER_PAGE, PER_PAGE).to_dicts(),
        n_found=found.height,
        page=page,
        n_pages=n_pages,
        page_url=lambda number: "?" + urlencode(query | {"page": number}),
    )
