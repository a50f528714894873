"""Making and revoking units' links, and what is different for whoever comes by one."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from drillwise.web.pages.results import trainees
from drillwise.web.rendering import go_to, linked_unit, render, workspace_of

router = APIRouter()
for_units = APIRouter()


@router.get("/links")
def show(request: Request) -> Response:
    return _page(request)


@router.post("/links")
def make(
    request: Request,
    unit: Annotated[str, Form()],
    holder: Annotated[str, Form(max_length=200)] = "",
) -> Response:
    """With no redirection, since the token may be neither kept nor put in an address."""
    _link, token = workspace_of(request).make_link(unit, holder.strip(), request.url.port)
    return _page(request, (unit, f"{request.base_url}?token={token}"))


@router.post("/revoke")
def revoke(request: Request, link: Annotated[str, Form()]) -> Response:
    workspace_of(request).links.revoke(link)
    return go_to("links", {"done": "revoked"})


@for_units.get("/")
def own_unit(request: Request, listing: Annotated[trainees.Listing, Query()]) -> Response:
    return trainees.unit(request, listing.model_copy(update={"name": linked_unit(request)}))


def _page(request: Request, made: tuple[str, str] | None = None) -> Response:
    workspace = workspace_of(request)
    return render(
        request,
        "links",
        made=made,
        links=workspace.links.all(),
        units=workspace.units(),
        port=request.url.port,
        is_local=request.url.hostname in ("localhost", "127.0.0.1", "::1"),
    )
