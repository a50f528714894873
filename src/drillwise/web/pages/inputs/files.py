"""The files: adding, restoring and leaving them out, and seeing how they are read."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, get_args

from fastapi import APIRouter, File, Form, HTTPException, Request, Response, UploadFile

from drillwise.errors import InputError
from drillwise.language import _, speaking
from drillwise.records import Question
from drillwise.reports import read_back
from drillwise.reports.csv_files import write_csv
from drillwise.reports.overview import by_cause
from drillwise.settings.reading import Role
from drillwise.sheets import TableReading, hide
from drillwise.web.folder.inspection import Inspection
from drillwise.web.forms import digest_of
from drillwise.web.rendering import go_to, language_of, render, workspace_of

FIRST_ROLES = ("score", "ignore", "trainee", "name", "unit", "date")
ROLES = list(dict.fromkeys([*FIRST_ROLES, *get_args(Role)]))
MOST_COLUMNS = 200

router = APIRouter()
own_folder_only = APIRouter()
"""The demo takes no uploads, so that real files never join its simulated ones."""


@router.get("/files")
def show(request: Request) -> Response:
    return page(request)


@router.get("/problems.csv")
def problems(request: Request) -> Response:
    """All of them, before any run."""
    if not (checked := workspace_of(request).inspection().checked):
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
    return page(request, InputError("That version has been restored already."))


@router.post("/use")
def use(
    request: Request, file: Annotated[str, Form()], wanted: Annotated[bool, Form()]
) -> Response:
    """Leaves a file or one of its sheets out, or takes it back. The file itself stays."""
    workspace = workspace_of(request)
    if any(f"{file}/".startswith(f"{name}/") for name in workspace.files()):
        workspace.edit(lambda _old: {("files", file, "holds"): None if wanted else "ignore"})
    return go_to("files")


def table_id(table: TableReading) -> str:
    return digest_of([table.name, table.cells.partition(":")[0], table.layout])


def table_called(inspection: Inspection, wanted: str | None) -> TableReading | None:
    return next((table for table in _tables(inspection) if table_id(table) == wanted), None)


def question_about(inspection: Inspection, table: TableReading) -> Question | None:
    """The one that asks to have its layout confirmed."""
    return next((it for it in inspection.questions if it.options[0].key == table.roles_key), None)


def _tables(inspection: Inspection) -> list[TableReading]:
    return inspection.checked.tables if inspection.checked else []


def _tables_in_question(inspection: Inspection) -> list[tuple[Question, TableReading | None]]:
    places: dict[tuple[str | None, ...], TableReading] = {
        (it.file, it.sheet, it.layout): it for it in reversed(_tables(inspection))
    }
    return [(it, places.get((it.file, it.sheet, it.layout))) for it in inspection.questions]


def _table_to_show(request: Request, inspection: Inspection) -> TableReading | None:
    """The one asked for, else one that there is a question about, else the latest results."""
    asked, tables = request.query_params, _tables(inspection)
    chosen = table_called(inspection, asked["table"]) if "table" in asked else None
    questioned = [table for _question, table in _tables_in_question(inspection) if table]
    if chosen and not (questioned and "done" in asked):
        return chosen
    named = [table for table in tables if table.file == asked.get("file")]
    results = [table for table in reversed(tables) if table.kind == "results"]
    return next(iter([*named, *questioned, *results, *tables]), None)


def page(request: Request, error: InputError | None = None) -> Response:
    workspace = workspace_of(request)
    inspection, (upload, uploads) = workspace.inspection(), workspace.last_upload
    tables, versions, left_out = defaultdict(list), defaultdict(list), defaultdict(list)
    for table in _tables(inspection):
        tables[table.file].append(table)
    for version in workspace.versions.all():
        versions[hide(version.name)].append(version)
    for file, sheet in inspection.checked.left_out if inspection.checked else ():
        left_out[file].append(sheet)
    with speaking(language_of(request)):
        roles = {role: _(read_back.ROLES[role]) for role in ROLES}
    return render(
        request,
        "inputs/files",
        error,
        folder=workspace.folder,
        files=list(workspace.files()),
        uploads=uploads if request.query_params.get("upload") == upload else [],
        versions=versions,
        left_out=left_out,
        unusable=inspection.checked.unusable if inspection.checked else {},
        standard=None if workspace.settings_faults() else workspace.settings().standard,
        tables=tables,
        shown=_table_to_show(request, inspection),
        questions=_tables_in_question(inspection),
        table_id=table_id,
        most_columns=MOST_COLUMNS,
        inspection=inspection,
        problems=inspection.checked and by_cause(inspection.checked.problems),
        read_back=read_back,
        roles=roles,
        roles_of=lambda columns: {column.tag: column.role for column in columns},
    )
