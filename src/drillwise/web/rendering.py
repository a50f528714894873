"""What every page needs from its request, and the frame that it is shown in."""

import re
from collections.abc import Mapping
from mimetypes import guess_type
from typing import Any, cast, get_args
from urllib.parse import quote, urlencode

from fastapi import HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from drillwise.files import TABLE_SUFFIXES
from drillwise.language import Language, speaking
from drillwise.web.folder.uploads import MOST_UPLOAD_BYTES
from drillwise.web.forms import Conflict
from drillwise.web.runs.results import Results
from drillwise.web.templating import environment
from drillwise.web.workspace import Workspace

LANGUAGE_COOKIE = "drillwise-language"
NO_RESULTS = 409


def workspace_of(request: Request) -> Workspace:
    return request.app.state.workspace


def linked_unit(request: Request) -> str | None:
    """The unit whose link the request came by, or None for the officer."""
    return request.scope.get("unit")


def latest_results(request: Request) -> Results | None:
    """All that a request may see of them."""
    results, unit = workspace_of(request).results(), linked_unit(request)
    return results.of_unit(unit) if results and unit is not None else results


def results_of(request: Request) -> Results:
    if results := latest_results(request):
        return results
    raise HTTPException(NO_RESULTS)


def browser_language(request: Request) -> Language:
    first = request.headers.get("accept-language", "").lower().split(",")[0]
    if not first.startswith("zh"):
        return "en"
    return "zh-Hant" if re.match(r"zh-(hant|tw|hk|mo)", first) else "zh-Hans"


def language_of(request: Request) -> Language:
    """Whoever cannot change the language in the settings keeps their choice in a cookie."""
    workspace, own = workspace_of(request), request.cookies.get(LANGUAGE_COOKIE)
    if own in get_args(Language) and (linked_unit(request) or workspace.settings_faults()):
        return cast(Language, own)
    return workspace.language() or browser_language(request)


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
    workspace, unit = workspace_of(request), linked_unit(request)
    latest = results or latest_results(request)
    files, has_new_settings = workspace.changes_since(latest) if latest else ([], False)
    if isinstance(error, Conflict):
        status = 409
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
                linked_unit=unit,
                is_officer=request.scope.get("is_officer", unit is None),
                is_stale=bool(files or has_new_settings),
                changes=([], False) if unit else (files, has_new_settings),
                settings_faults=None if unit else workspace.settings_faults(),
                run=workspace.runner.status(),
                error=error,
                most_upload_bytes=MOST_UPLOAD_BYTES,
                table_suffixes=TABLE_SUFFIXES,
                **own,
            )
        )
    return HTMLResponse(page, status or (400 if error else 200))


def attachment(content: bytes, name: str) -> Response:
    """A file to save. Whatever its name holds, the header holds only plain letters."""
    disposition = f"attachment; filename*=utf-8''{quote(name, safe='')}"
    return Response(
        content,
        headers={"content-disposition": disposition},
        media_type=guess_type(name)[0] or "application/octet-stream",
    )


def go_to(page: str, query: Mapping[str, Any] | None = None) -> RedirectResponse:
    """After a change, so that reloading the page does not repeat it."""
    return RedirectResponse(f"{page}?{urlencode(query, doseq=True)}" if query else page, 303)


def go_back(back: str) -> RedirectResponse:
    """Only the last step of the address is taken, so that it cannot lead to another site."""
    path, _mark, query = back.partition("?")
    return RedirectResponse(f"./{path.rpartition('/')[2]}?{query}".rstrip("?"), 303)
