"""Who is here, who is left out and why, and everyone's profiles, from the files as they are now."""

from math import ceil
from typing import Annotated, Literal
from urllib.parse import urlencode

import polars as pl
from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel, Field

from drillwise.errors import InputError
from drillwise.records.roster import REASONS
from drillwise.reports.searching import matching
from drillwise.settings import Settings
from drillwise.settings.editing import Changes
from drillwise.web.rendering import go_to, render, workspace_of

PER_PAGE = 50
PROFILE_HEADERS = "trainee,subject,from,until,instead\r\n"

router = APIRouter()

_GROUPS = {
    "here": pl.col("reason").is_null() & pl.col("is_decided"),
    "out": pl.col("reason").is_not_null(),
    "profiles": pl.col("profiles").is_not_null(),
}


class RosterFilter(BaseModel):
    q: str = Field(default="", max_length=200)
    group: Literal["", "here", "out", "profiles"] = ""
    page: int = 1


@router.get("/roster")
def show(request: Request, selection: Annotated[RosterFilter, Query()]) -> Response:
    return _page(request, selection)


@router.post("/roster")
def decide(
    request: Request,
    trainee: Annotated[str, Form()],
    choice: Annotated[Literal["keep", "leave_out", "undo"], Form()],
) -> Response:
    def changes(old: Settings) -> Changes:
        lists = {"keep": old.roster.keep, "leave_out": old.roster.leave_out}
        return {
            ("roster", name): [it for it in ids if it != trainee] + [trainee] * (name == choice)
            or None
            for name, ids in lists.items()
        }

    try:
        workspace_of(request).edit(changes, keep_runnable=choice != "undo")
    except InputError as error:
        return _page(request, RosterFilter(q=trainee[:200]), error)
    return go_to("roster", {"q": trainee[:200], "done": choice})


@router.get("/profiles.csv")
def blank_profiles() -> Response:
    return Response(PROFILE_HEADERS, media_type="text/csv")


def _page(request: Request, selection: RosterFilter, error: InputError | None = None) -> Response:
    workspace = workspace_of(request)
    inspection = workspace.inspection()
    if (people := inspection.roster) is None:
        return render(request, "inputs/roster", error, people=None, inspection=inspection)
    found = matching(people, selection.q).filter(_GROUPS.get(selection.group, True))
    n_pages = max(1, ceil(found.height / PER_PAGE))
    page, chosen = min(max(selection.page, 1), n_pages), workspace.settings().roster
    query = selection.model_dump(exclude_defaults=True)
    return render(
        request,
        "inputs/roster",
        error,
        inspection=inspection,
        selection=selection,
        counts=people.select(**{name: test.sum() for name, test in _GROUPS.items()}).to_dicts()[0],
        people=found.slice((page - 1) * PER_PAGE, PER_PAGE).to_dicts(),
        n_found=found.height,
        chosen=chosen,
        strangers=sorted({*chosen.keep, *chosen.leave_out}.difference(people["trainee"])),
        reasons=REASONS,
        page=page,
        n_pages=n_pages,
        page_url=lambda number: "?" + urlencode(query | {"page": number}),
    )
