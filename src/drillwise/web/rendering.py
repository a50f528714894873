"""What every page needs from its request, and the frame that it is shown in."""

import re
from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from drillwise.errors import InputError
from drillwise.language import Language, speaking
from drillwise.web.runs.results import Results
from drillwise.web.templating import environment
from drillwise.web.workspace import Workspace

MOST_FIELDS = 20_000
NO_RESULTS = 409


def workspace_of(request: Request) -> Workspace:
    return request.app.state.workspace


def results_of(request: Request) -> Results:
    if results := workspace_of(request).results():
        return results
    raise HTTPException(NO_RESULTS)


async def _fields(request: Request) -> dict[str, str]:
    async with request.form(max_files=0, max_fields=MOST_FIELDS) as form:
        return {name: str(value) for name, value in form.items()}


Fields = Annotated[dict[str, str], Depends(_fields)]


def number_in(text: str) -> float | None:
    """A whole number stays whole, as a person would write it in drillwise.toml."""
    try:
        value = float(text) if text.strip() else None
    except ValueError:
        raise InputError("“{text}” is not a number.", text=text) from None
    return int(value) if value is not None and value.is_integer() and abs(value) < 1e15 else value


def browser_language(request: Request) -> Language:
    first = request.headers.get("accept-language", "").lower().split(",")[0]
    if not first.startswith("zh"):
        return "en"
    return "zh-Hant" if re.match(r"zh-(hant|tw|hk|mo)", first) else "zh-Hans"


def language_of(request: Request) -> Language:
    return workspace_of(request).language() or browser_language(request)


def render(
    request: Request,
    template: str,
    /,
    error: object = None,
    status: int | None = None,
    results: Results | None = None,
    **own: Any,
) -> HTMLResponse:
    """Given `results`, the page can use the report's sections and macros."""
    workspace = workspace_of(request)
    latest = results or workspace.results()
    with speaking(language_of(request)):
        page = (
            environment()
            .get_template(f"web/{template}.html")
            .render(
                results.context() if results else {},
                root=request.scope.get("root_path", ""),
                here=f"{request.url.path}?{request.url.query}" if request.method == "GET" else "",
                asked=request.query_params,
                is_demo=bool(workspace.n_simulated),
                latest=latest,
                changes=workspace.changes_since(latest) if latest else ([], False),
                run=workspace.runner.status(),
                error=error,
                **own,
            )
        )
    return HTMLResponse(page, status or (400 if error else 200))


def go_to(page: str, query: Mapping[str, Any] | None = None) -> RedirectResponse:
    """After a change, so that reloading the page does not repeat it."""
    return RedirectResponse(f"{page}?{urlencode(query, doseq=True)}" if query else page, 303)
