"""The app: the same pages and API for the user's folder at /, and for the demo at /demo."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from drillwise.errors import InputError
from drillwise.language import _, later, speaking
from drillwise.reports import pages as report_pages
from drillwise.web import api
from drillwise.web.forms import Conflict
from drillwise.web.guard import Sites
from drillwise.web.pages import home, language, links, run
from drillwise.web.pages.inputs import files, layouts, mending, roster, settings, subjects
from drillwise.web.pages.results import downloads, graded, hours, trainees, week
from drillwise.web.rendering import NO_RESULTS, language_of, linked_unit, render
from drillwise.web.templating import STATIC, compile_templates
from drillwise.web.workspace import Workspace

DEMO_TRAINEES = 3600
_STYLES = ("report.css", "results.css", "week.css")
_MEANINGS = {
    403: later("This link only reads one unit's results and plans."),
    404: later("There is nothing at this address. It may belong to earlier results."),
    NO_RESULTS: later("There are no results yet. Add your spreadsheets, then start a run."),
    413: later("That is too large to send at once. Copy the files into the folder instead."),
    500: later("Something went wrong in drillwise. The window that started it has the details."),
}
_NOTHING_FOR_UNIT = later(
    "The latest results have nobody in this unit. Ask whoever gave you the link."
)
_NOT_UNDERSTOOD = later("That request was not understood. Go back, and try again.")


_FOR_ANY_LINK = (
    trainees.for_units,
    hours.for_units,
    graded.for_units,
    week.for_units,
    downloads.for_units,
)
"""Pages that read only through `results_of`, which gives a unit's link just its own unit."""
_FOR_THE_OFFICER = (
    *(home, language, files, layouts, subjects, roster),
    *(settings, mending, run, trainees, hours, week),
)


def create_sites(workspace: Workspace, demo_trainees: int = DEMO_TRAINEES) -> Sites:
    """They check no token: serve them only inside a `Guard`."""
    demo = workspace.demo(demo_trainees)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        compile_templates()
        workspace.results()
        yield
        workspace.runner.close()
        demo.runner.close()

    shared = [*_FOR_ANY_LINK, api.for_units]
    whole = [*(page.router for page in _FOR_THE_OFFICER), api.router, *shared]
    own_folder_only = [
        files.own_folder_only,
        graded.own_folder_only,
        links.router,
        api.own_folder_only,
    ]
    officer = _site(workspace, [*whole, *own_folder_only, _static_files()])
    officer.router.lifespan_context = lifespan
    officer.mount("/demo", _site(demo, whole))
    instructor = _site(workspace, [links.for_units, language.for_units, *shared, _static_files()])
    instructor.router.default = _forbid
    return Sites(officer, instructor, workspace.links)


def _static_files() -> APIRouter:
    router = APIRouter(include_in_schema=False)
    sheets = [*(report_pages.STATIC / name for name in _STYLES), STATIC / "app.css"]
    style, script = b"".join(map(Path.read_bytes, sheets)), (STATIC / "app.js").read_bytes()
    router.get("/app.css")(lambda: Response(style, media_type="text/css"))
    router.get("/app.js")(lambda: Response(script, media_type="text/javascript"))
    return router


async def _forbid(*_call: object) -> None:
    raise HTTPException(403)


def _site(workspace: Workspace, routers: list[APIRouter]) -> FastAPI:
    # FastAPI's pages of documentation load their scripts from the internet, and its telemetry
    # could be told by an environment variable to send requests' details elsewhere.
    site = FastAPI(
        title="drillwise",
        version="1",
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "logs": False, "metrics": False},
    )
    site.state.workspace = workspace
    for router in routers:
        site.include_router(router, include_in_schema=router.prefix == "/api")
    for kind in (HTTPException, InputError, OSError, Exception):
        site.add_exception_handler(kind, _explain)
    site.add_exception_handler(RequestValidationError, _explain_invalid)
    return site


def _is_api(request: Request) -> bool:
    return request.url.path.startswith(f"{request.scope.get('root_path', '')}/api/")


def _explain(request: Request, error: Exception) -> Response:
    status = 400 if isinstance(error, InputError) else getattr(error, "status_code", 500)
    meanings, is_plain = _MEANINGS, isinstance(error, InputError | OSError)
    if linked_unit(request):
        # A path in the system's message could name another unit.
        is_plain = isinstance(error, InputError)
        meanings = meanings | {NO_RESULTS: _NOTHING_FOR_UNIT, 405: meanings[403]}
    with speaking(language_of(request)):
        text = str(error) if is_plain else _(meanings.get(status, _NOT_UNDERSTOOD))
    if isinstance(error, Conflict):
        return render(request, "error", status=409, text=text)
    if _is_api(request):
        return JSONResponse({"detail": text}, status)
    if status == NO_RESULTS:
        return render(request, "empty", text=text)
    return render(request, "error", status=status, text=text)


def _explain_invalid(request: Request, error: Exception) -> Response:
    if _is_api(request) and isinstance(error, RequestValidationError):
        # FastAPI's own answer repeats the input, and fails where that is NaN.
        faults = [{key: it[key] for key in ("loc", "msg", "type")} for it in error.errors()]
        return JSONResponse({"detail": faults}, 422)
    return _explain(request, HTTPException(400))
