"""Forecasts and plans as JSON, for an academy's own systems."""

import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

import polars as pl
from fastapi import APIRouter, Depends, File, HTTPException, Query, Request, Response, UploadFile
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

from drillwise.language import speaking
from drillwise.web.folder.uploads import Fate
from drillwise.web.links import Link
from drillwise.web.rendering import NO_RESULTS, language_of, results_of, workspace_of
from drillwise.web.runs.results import Results
from drillwise.web.runs.runner import Status

Item = TypeVar("Item", bound=BaseModel)
Chance = Annotated[float | None, Field(description="Of passing. Null without a pass mark.")]


class Refusal(BaseModel):
    detail: str


class Selection(BaseModel, extra="forbid"):
    trainee: str | None = None
    unit: str | None = None
    subject: str | None = None
    offset: int = Field(default=0, ge=0, lt=2**31)
    limit: int = Field(default=1000, ge=1, le=10_000)


class Page(BaseModel, Generic[Item]):
    made_at: datetime.datetime = Field(description="If it changes between pages, start again.")
    out_of_date: bool = Field(description="Whether files or settings have changed since.")
    simulated: bool
    total: int = Field(description="Rows that match, on all pages.")
    items: list[Item]


class Trainee(BaseModel):
    """`_after` is under the plan, and the rest are under the usual training."""

    trainee: str
    name: str | None
    unit: str | None
    rank: int | None = Field(description="1 is the most at risk.")
    listed: bool = Field(description="Whether on the risk list.")
    subject: str | None = Field(description="The one that endangers them most.")
    p_pass: Chance
    p_pass_after: Chance
    hours: float


class Score(BaseModel):
    """In the subject's unit, with times in seconds. `low` to `high` is a 90% interval."""

    subject: str
    predicted: float
    low: float
    high: float
    p_pass: Chance


class Forecast(Score):
    """The next test, under the usual training."""

    trainee: str
    date: datetime.date | None
    pass_mark: float | None
    higher_is_better: bool
    no_history: bool


class PlannedHours(BaseModel):
    trainee: str
    subject: str
    hours: float = Field(description="A week.")
    group: int | None
    predicted_after: float
    p_pass: Chance
    p_pass_after: Chance
    gain_is: Literal["estimated", "assumed"]


class Proposal(BaseModel, extra="forbid"):
    trainee: str
    hours: dict[str, float] = Field(description="A week, by subject. The rest get none.")


class TriedHours(BaseModel):
    p_pass: Chance
    total: float | None
    budget: float = Field(description="The trainee's weekly hours.")
    gain_is: Literal["estimated", "partly assumed", "assumed"]
    subjects: list[Score]


class FileOutcome(BaseModel):
    file: str
    outcome: Fate = Field(description="A file that is replaced is kept, and can be restored.")
    detail: str


class FileOutcomes(BaseModel):
    files: list[FileOutcome]


class WantedLink(BaseModel, extra="forbid"):
    unit: str
    holder: str = Field(default="", max_length=200, description="Whom it is for, as a reminder.")


class NewLink(Link):
    token: str = Field(description="It reads the unit and its sub-units. It is given only once.")
    url: str


class AllLinks(BaseModel):
    links: list[Link]


Selected = Annotated[Selection, Query()]

# The guard checks the token. This only tells readers of the OpenAPI document to send it.
router, for_units, own_folder_only = (
    APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False))]) for _ in range(3)
)
_NEEDS_RESULTS: dict[int | str, dict[str, Any]] = {
    NO_RESULTS: {"model": Refusal, "description": "No run has finished yet."}
}


@for_units.get("/trainees", response_model=Page[Trainee], responses=_NEEDS_RESULTS)
def trainees(request: Request, selection: Selected) -> Any:
    """Most at risk first."""
    results = results_of(request)
    return _page(request, results, results.directory.find(), selection, Trainee)


@for_units.get("/forecasts", response_model=Page[Forecast], responses=_NEEDS_RESULTS)
def forecasts(request: Request, selection: Selected) -> Any:
    results = results_of(request)
    return _page(request, results, results.briefing.forecasts, selection, Forecast)


@for_units.get("/plans", response_model=Page[PlannedHours], responses=_NEEDS_RESULTS)
def plans(request: Request, selection: Selected) -> Any:
    """The rows of plans.csv."""
    results = results_of(request)
    planned = results.briefing.forecasts.lazy().filter(pl.col("hours") > 0)
    return _page(request, results, planned, selection, PlannedHours)


@for_units.post(
    "/what-if", response_model=TriedHours, responses={**_NEEDS_RESULTS, 400: {"model": Refusal}}
)
def what_if(request: Request, proposal: Proposal) -> Any:
    """One trainee's chances under other hours. Nothing is saved."""
    results = results_of(request)
    outcome = results.outcome(proposal.trainee, proposal.hours)
    subjects = outcome.subjects.to_dicts()
    return vars(outcome) | {"subjects": subjects, "gain_is": results.briefing.gain_is}


@router.get("/run")
def run_status(request: Request) -> Status:
    return workspace_of(request).runner.status()


@router.post(
    "/run", status_code=202, responses={409: {"model": Status, "description": "One is going."}}
)
def start_run(request: Request, response: Response) -> Status:
    if not workspace_of(request).start_run(language_of(request)):
        response.status_code = 409
    return run_status(request)


@router.delete("/run")
def cancel_run(request: Request) -> Status:
    workspace_of(request).runner.cancel()
    return run_status(request)


@own_folder_only.post("/files")
def add_files(request: Request, files: Annotated[list[UploadFile], File()]) -> FileOutcomes:
    """An outcome for each file, in order. One that is refused does not stop the rest."""
    uploads = workspace_of(request).add_files((file.filename or "", file.file) for file in files)
    with speaking(language_of(request)):
        outcomes = [
            FileOutcome(file=it.file, outcome=it.outcome, detail=it.detail) for it in uploads
        ]
    return FileOutcomes(files=outcomes)


@own_folder_only.post("/links", responses={400: {"model": Refusal}})
def make_link(request: Request, wanted: WantedLink) -> NewLink:
    link, token = workspace_of(request).make_link(wanted.unit, wanted.holder, request.url.port)
    return NewLink(**dict(link), token=token, url=f"{request.base_url}?token={token}")


@own_folder_only.get("/links")
def links(request: Request) -> AllLinks:
    return AllLinks(links=workspace_of(request).links.all())


@own_folder_only.delete("/links/{link_id}", responses={404: {"model": Refusal}})
def revoke_link(request: Request, link_id: str) -> AllLinks:
    """Answers with those that are left."""
    if not workspace_of(request).links.revoke(link_id):
        raise HTTPException(404)
    return links(request)


def _page(
    request: Request,
    results: Results,
    table: pl.DataFrame | pl.LazyFrame,
    selection: Selection,
    item: type[BaseModel],
) -> dict[str, Any]:
    rows = table.lazy().select(*item.model_fields)
    if equal := selection.model_dump(include={"trainee", "subject"}, exclude_none=True):
        rows = rows.filter(**equal)
    if selection.unit is not None:
        members = results.directory.find(unit=selection.unit or None)["trainee"]
        rows = rows.filter(pl.col("trainee").is_in(members.implode()))
    found = rows.collect()
    return {
        "made_at": results.made_at,
        "out_of_date": any(workspace_of(request).changes_since(results)),
        "simulated": results.briefing.simulated,
        "total": found.height,
        "items": found.slice(selection.offset, selection.limit).to_dicts(),
    }
