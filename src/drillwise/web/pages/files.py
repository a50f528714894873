"""The files: adding them, seeing how they are read, and answering questions about them."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, get_args

from fastapi import APIRouter, File, Form, HTTPException, Request, Response, UploadFile

from drillwise.errors import InputError
from drillwise.files import TABLE_SUFFIXES
from drillwise.language import speaking
from drillwise.reports import read_back
from drillwise.reports.csv_files import write_csv
from drillwise.reports.overview import by_cause
from drillwise.settings import Settings
from drillwise.settings.reading import Role
from drillwise.sheets import Notes, TableReading, hide
from drillwise.web.folder.review import Review
from drillwise.web.folder.uploads import MOST_UPLOAD_BYTES
from drillwise.web.rendering import go_to, language_of, render, workspace_of

MOST_COLUMNS = 200

router = APIRouter()
own_folder_only = APIRouter()
"""The demo takes no uploads, so that real files never join its simulated ones."""


@router.get("/files")
def show(request: Request) -> Response:
    return _page(request)


@router.get("/problems.csv")
def problems(request: Request) -> Response:
    """All of them, before any run."""
    if not (checked := workspace_of(request).review().checked):
        raise HTTPException(404)
    with TemporaryDirectory() as folder, speaking(language_of(request)):
        path = Path(folder, "problems.csv")
        write_csv(read_back.translated_problems(checked.problems), path)
        return Response(path.read_bytes(), media_type="text/csv")


@own_folder_only.post("/upload")
def upload(request: Request, files: Annotated[list[UploadFile], File()]) -> Response:
    workspace = workspace_of(request)
    workspace.add_files((file.filename or "", file.file) for file in files)
    return go_to("files", {"upload": workspace.last_upload[0]})


@own_folder_only.post("/restore")
def restore(
    request: Request, version: Annotated[str, Form()], beside: Annotated[bool, Form()] = False
) -> Response:
    workspace = workspace_of(request)
    with workspace.store.lock("edit"):
        for kept in workspace.versions.all():
            if kept.id == version:
                workspace.versions.restore(kept, beside)
                return go_to("files", {"done": "beside" if beside else "restored"})
    return _page(request, InputError("That version has been restored already."))


@router.post("/answer")
def answer(request: Request, option: Annotated[str, Form()]) -> Response:
    workspace = workspace_of(request)
    offered = {it.toml: it for asked in workspace.review().questions for it in asked.options}
    if option not in offered:
        return _page(request, InputError("That question is no longer open."))
    workspace.edit(lambda _old: {offered[option].key: offered[option].value})
    return go_to("files", {"done": "answered"})


@router.post("/role")
def correct_role(
    request: Request,
    file: Annotated[str, Form()],
    column: Annotated[str, Form()],
    role: Annotated[Role, Form()],
) -> Response:
    """For that header in every sheet of the file."""
    workspace_of(request).edit(lambda _old: {("files", file, "columns", column, "role"): role})
    return go_to("files", {"file": file, "done": "answered"})


@router.post("/use")
def use(
    request: Request, file: Annotated[str, Form()], wanted: Annotated[bool, Form()]
) -> Response:
    """Leaves a file out, or takes it back. The file itself stays."""
    workspace = workspace_of(request)
    if file in workspace.files():
        workspace.edit(lambda _old: {("files", file, "holds"): None if wanted else "ignore"})
    return go_to("files")


def _table_to_show(
    request: Request, review: Review, tables: dict[str, list[TableReading]]
) -> TableReading | None:
    """The one asked for, else one that there is a question about, else the latest results."""
    asked = request.query_params
    if own := tables.get(asked.get("file", "")):
        return {str(n): table for n, table in enumerate(own)}.get(asked.get("table", ""), own[0])
    in_question = {(question.file, question.sheet) for question in review.questions}
    return max(
        (table for own in reversed(tables.values()) for table in own),
        key=lambda table: ((table.file, table.sheet) in in_question, table.kind == "results"),
        default=None,
    )


def _page(request: Request, error: InputError | None = None) -> Response:
    workspace = workspace_of(request)
    review = workspace.review()
    settings = Settings() if workspace.settings_faults() else workspace.settings()
    upload, uploads = workspace.last_upload
    versions = defaultdict(list)
    for version in workspace.versions.all():
        versions[hide(version.path.name)].append(version)
    tables = defaultdict(list)
    for table in review.checked.tables if review.checked else ():
        tables[table.file].append(table)
    files = list(workspace.files())
    shown = _table_to_show(request, review, tables)
    return render(
        request,
        "files",
        error,
        folder=workspace.folder,
        files=files,
        uploads=uploads if request.query_params.get("upload") == upload else [],
        versions=versions,
        left_out={name for name in files if Notes(settings).about_file(name).holds == "ignore"},
        standard=settings.standard,
        tables=tables,
        shown=shown and shown.file,
        shown_table=shown,
        most_columns=MOST_COLUMNS,
        suffixes=TABLE_SUFFIXES,
        review=review,
        problems=review.checked and by_cause(review.checked.problems),
        read_back=read_back,
        roles=get_args(Role),
        most_bytes=MOST_UPLOAD_BYTES,
    )
