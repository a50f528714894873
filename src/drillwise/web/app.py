"""The app: the same pages and API for the user's folder at /, and for the demo at /demo."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from drillwise.errors import InputError
from drillwise.language import _, later, speaking
from drillwise.reports import pages as report_pages
from drillwise.web import api
from drillwise.web.pages import downloads, files, hours, run, settings, trainees
from drillwise.web.rendering import NO_RESULTS, language_of, render
from drillwise.web.templating import STATIC, compile_templates
from drillwise.web.workspace import Workspace

DEMO_TRAINEES = 3600
_MEANINGS = {
    404: later("There is nothing at this address. It may belong to earlier results."),
    NO_RESULTS: later("There are no results yet. Add your spreadsheets, then start a run."),
    413: later("That is too large to send at once. Copy the files into the folder instead."),
    500: later("Something went wrong in drillwise. The window that started it has the details."),
}
_NOT_UNDERSTOOD = later("That request was not understood. Go back, and try again.")


def create_app(workspace: Workspace, demo_trainees: int = DEMO_TRAINEES) -> FastAPI:
    """It checks no token: serve it only inside a `Guard`."""
    demo = workspace.demo(demo_trainees)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        compile_templates()
        workspace.results()
        yield
        workspace.runner.close()
        demo.runner.close()

    app = _site(workspace)
    app.router.lifespan_context = lifespan
    app.include_router(files.own_folder_only, include_in_schema=False)
    style = b"".join(
        path.read_bytes() for path in (report_pages.STATIC / "report.css", STATIC / "app.css")
    )
    script = (STATIC / "app.js").read_bytes()
    app.add_route("/app.css", lambda _request: Response(style, media_type="text/css"))
    app.add_route("/app.js", lambda _request: Response(script, media_type="text/javascript"))
    app.mount("/demo", _site(demo))
    return app


def _site(workspace: Workspace) -> FastAPI:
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
    for page in (files, settings, run, trainees, hours, downloads):
        site.include_router(page.router, include_in_schema=False)
    site.include_router(api.router)
    for kind in (HTTPException, InputError, OSError, Exception):
        site.add_exception_handler(kind, _explain)
    site.add_exception_handler(RequestValidationError, _explain_invalid)
    return site


def _is_api(request: Request) -> bool:
    return request.url.path.startswith(f"{request.scope.get('root_path', '')}/api/")


def _explain(request: Request, error: Exception) -> Response:
    status = 400 if isinstance(error, InputError) else getattr(error, "status_code", 500)
    with speaking(language_of(request)):
        is_plain = isinstance(error, InputError | OSError)
        text = str(error) if is_plain else _(_MEANINGS.get(status, _NOT_UNDERSTOOD))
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
