"""One list of all subjects, where two names for one event can be joined."""

from typing import Annotated

import polars as pl
from fastapi import APIRouter, Form, Request, Response

from drillwise.errors import InputError
from drillwise.records import Records
from drillwise.settings import Settings
from drillwise.settings.editing import Changes
from drillwise.standards.units import show_score
from drillwise.web.forms import Conflict
from drillwise.web.rendering import go_to, render, workspace_of

router = APIRouter()

Subject = Annotated[str, Form()]


@router.get("/subjects")
def show(request: Request) -> Response:
    return _page(request)


@router.post("/join")
def join(request: Request, subject: Subject, into: Subject) -> Response:
    workspace = workspace_of(request)

    def changes(old: Settings) -> Changes:
        records = workspace.inspection().records
        for name in (subject, into):
            if not records or name not in records.subjects["subject"]:
                raise Conflict(name)
        assert records is not None
        _refuse_unless_one_event(records, subject, into)
        others = [name for name, chosen in old.subjects.items() if chosen.same_as == subject]
        return {("subjects", name, "same_as"): into for name in [subject, *others]}

    try:
        workspace.edit(changes, keep_runnable=True)
    except InputError as error:
        return _page(request, error)
    return go_to("subjects", {"done": "joined"})


@router.post("/separate")
def separate(request: Request, subject: Subject) -> Response:
    workspace_of(request).edit(lambda _old: {("subjects", subject, "same_as"): None})
    return go_to("subjects", {"done": "separated"})


def _refuse_unless_one_event(records: Records, subject: str, into: str) -> None:
    """Joined, one of each two results from a single test would be taken for a retest."""
    if subject == into:
        raise InputError("Choose two different subjects.")
    first, second = (
        records.usable.filter(subject=name).select("trainee", "round").unique()
        for name in (subject, into)
    )
    n_both = first.join(second, on=first.columns).height
    if n_both > min(first.height, second.height) / 2:
        raise InputError(
            "Most trainees who have a result in {first} have one in {second} from the same test, "
            "so these are two events and were not joined.",
            first=subject,
            second=into,
        )


def _summary(records: Records) -> pl.DataFrame:
    score, order = pl.col("score"), pl.col("_round_order")
    held = records.usable.group_by("subject").agg(
        n_results=pl.len(),
        lowest=score.min(),
        median=score.median(),
        highest=score.max(),
        first_round=pl.col("round").get(order.arg_min()),
        last_round=pl.col("round").get(order.arg_max()),
    )
    about = records.subjects.select("subject", "unit", "better", "pass_mark", "_scale")
    return about.join(held, on="subject", how="left", maintain_order="left")


def _page(request: Request, error: InputError | None = None) -> Response:
    workspace = workspace_of(request)
    records = workspace.inspection().records
    chosen = workspace.settings().subjects if records else {}
    return render(
        request,
        "inputs/subjects",
        error,
        subjects=_summary(records).to_dicts() if records else [],
        joined=[(name, it.same_as) for name, it in chosen.items() if it.same_as],
        has_marks=records and not workspace.settings().standard,
        show_score=show_score,
    )
