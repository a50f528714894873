"""Answering questions about the files, and giving each column of a sheet its role."""

from typing import Annotated, Any, get_args

from fastapi import APIRouter, Form, HTTPException, Request, Response

from drillwise.errors import InputError
from drillwise.records.questions import Option
from drillwise.settings import Settings
from drillwise.settings.editing import Changes, Key, as_changed
from drillwise.settings.reading import Role
from drillwise.sheets import TableReading
from drillwise.web.forms import Conflict, Posted, shown_in
from drillwise.web.pages.inputs import files
from drillwise.web.rendering import go_to, workspace_of
from drillwise.web.workspace import Workspace

router = APIRouter()


@router.post("/answer")
def answer(request: Request, option: Annotated[str, Form()]) -> Response:
    workspace = workspace_of(request)

    def changes(_old: Settings) -> Changes:
        offered = {
            it.toml: it for asked in workspace.inspection().questions for it in asked.options
        }
        if option not in offered:
            raise InputError("That question is no longer open.")
        return {offered[option].key: offered[option].value}

    try:
        workspace.edit(changes)
    except InputError as error:
        return files.page(request, error)
    return go_to("files", {"done": "answered"})


@router.post("/roles")
def give_roles(request: Request, posted: Posted) -> Response:
    """Confirms the layout if it is in question. Otherwise only changed roles are written."""
    workspace, shown = workspace_of(request), shown_in(posted)
    changed = {
        tag: role for tag in shown if (role := posted.get(f"role:{tag}")) and role != shown[tag]
    }
    if not {*changed.values()} <= {*get_args(Role)}:
        raise HTTPException(400)

    def changes(_old: Settings) -> Changes:
        inspection = workspace.inspection()
        table = files.table_called(inspection, posted.get("table"))
        if table is None:
            raise InputError("That sheet has changed since you opened the page. Look at it again.")
        question = files.question_about(inspection, table)
        for column in table.columns:
            is_vouched_for = column.tag in (shown if question else changed)
            if is_vouched_for and column.role not in (shown[column.tag], changed.get(column.tag)):
                raise Conflict(column.header or column.letter)
        proposal = question.options[0] if question else None
        unheeded = _unheeded(workspace, table, _for_the_layout(table, proposal, changed), changed)
        heeded = {tag: role for tag, role in changed.items() if tag not in unheeded}
        for_this_sheet = {unheeded[tag]: changed[tag] for tag in unheeded}
        if "score" in changed.values() and table.kind in (None, "trainees"):
            for_this_sheet["files", table.name, "holds"] = "results"
        return _for_the_layout(table, proposal, heeded) | for_this_sheet

    try:
        workspace.edit(changes)
    except InputError as error:
        return files.page(request, error)
    return go_to("files", {"table": posted["table"], "done": "answered"})


def _for_the_layout(
    table: TableReading, proposal: Option | None, roles: dict[str, str]
) -> dict[Key, Any]:
    if proposal:
        return {proposal.key: proposal.value | roles}
    return {(*table.roles_key, tag): role for tag, role in roles.items()}


def _unheeded(
    workspace: Workspace, table: TableReading, answers: Changes, roles: dict[str, str]
) -> dict[str, Key]:
    """By tag, the sheet's own setting for each role that a layout's answer would not give.

    Such an answer yields to tidy headers, to the cells and to settings for a file, but what the
    user chose while looking at this very sheet must hold in it.
    """
    inspection = workspace.inspection(as_changed(workspace.folder, answers))
    read = files.table_called(inspection, files.table_id(table)) or table
    return {
        it.tag: (
            "files",
            table.name,
            "columns",
            it.header if it.tag == it.header else it.letter,
            "role",
        )
        for it in read.columns
        if roles.get(it.tag, it.role) != it.role
    }
