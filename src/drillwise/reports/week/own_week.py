"""Each trainee's week, doses and injuries, for their own page."""

from collections.abc import Collection
from typing import Any

import polars as pl
from markupsafe import Markup

from drillwise.language import _
from drillwise.reports.stamping import stamped, worded
from drillwise.reports.week.book import FieldBook
from drillwise.reports.week.dosing import DAY_NAMES, dosed, weeks_of
from drillwise.reports.wording import day

TEMPLATE = "week/own.html"


def own_weeks(book: FieldBook, trainees: Collection[str], macros: Any) -> dict[str, Markup]:
    """With the `macros` of TEMPLATE. Those with no hours and no injury are left out."""
    is_theirs = pl.col("trainee").is_in(list(trainees))
    blocks = dosed(book, book.blocks.filter(is_theirs))
    people = pl.DataFrame({"trainee": list(trainees)}, {"trainee": pl.String})
    for part in (
        _days(book, blocks, macros),
        _doses(book, blocks, macros),
        injury_notes(book.injuries.filter(is_theirs)),
        _served(book.served.filter(is_theirs), blocks),
    ):
        people = people.join(part, on="trainee", how="left")
    people = people.with_columns(
        has_days=pl.col("days_html").is_not_null(),
        has_doses=pl.col("doses_html").is_not_null(),
        is_injured=pl.col("injury").is_not_null(),
    ).filter(pl.col("has_days") | pl.col("has_doses") | pl.col("is_injured"))
    stages = [weeks_of(stage) for stage in book.term.stages]
    days = [_(DAY_NAMES[name]) for name in book.sessions]
    drawn = stamped(lambda it: macros.week(it, days, stages, book.start), people)
    return dict(zip(people["trainee"], map(Markup, drawn), strict=True))


def injury_notes(injuries: pl.DataFrame) -> pl.DataFrame:
    """trainee, and their `injury` in words."""

    def word(subject: str, until: Any, instead: str | None) -> str:
        text = _("{subject} until {day}", subject=subject, day=day(until)) if until else subject
        return _("{text} (instead: {event})", text=text, event=instead) if instead else text

    notes = injuries.select("trainee", injury=worded(injuries, word, "subject", "until", "instead"))
    return notes.group_by("trainee", maintain_order=True).agg(pl.col("injury").str.join(" · "))


def _joined(rows: pl.DataFrame, html: pl.Series, name: str, *keys: str) -> pl.DataFrame:
    by_trainee = rows.select("trainee", *keys, html.alias(name)).group_by(
        "trainee", *keys, maintain_order=True
    )
    return by_trainee.agg(pl.col(name).str.join())


def _days(book: FieldBook, blocks: pl.DataFrame, macros: Any) -> pl.DataFrame:
    blocks = blocks.drop_nulls("day")
    lines = stamped(macros.block, blocks.select("subject", "minutes", "light"))
    attended = _joined(blocks, lines, "blocks_html", "day", "group")
    days = pl.DataFrame({"day": list(book.sessions)}, {"day": pl.String})
    cells = attended.select("trainee").unique().join(days, how="cross", maintain_order="left_right")
    cells = cells.join(attended, on=["trainee", "day"], how="left", maintain_order="left")
    cells = cells.with_columns(attends=pl.col("group").is_not_null())
    return _joined(cells, stamped(macros.session, cells), "days_html")


def _doses(book: FieldBook, blocks: pl.DataFrame, macros: Any) -> pl.DataFrame:
    """A line for each different dose. With a week, the instructor's list says how to do it."""
    stages = [f"dose_{n}" for n in range(len(book.term.stages))]
    blocks = blocks.filter(pl.col("how").is_not_null() | pl.col("day").is_null() | pl.col("light"))
    names = {key: _(name) for key, name in DAY_NAMES.items()}
    lines = blocks.group_by(
        "trainee", "subject", "exercise", "light", *stages, maintain_order=True
    ).agg(
        pl.col("activity", "kind", "how", "pace_group", "times", "minutes").first(),
        days=pl.col("day").replace(names).str.join(" "),
    )
    first_seen = pl.int_range(pl.len()).alias("place")
    lines = lines.with_columns(first_seen).sort(
        pl.col("place").min().over("trainee", "subject"), "place"
    )
    lines = lines.with_columns(
        is_dosed=pl.col(stages[0]).is_not_null(),
        has_how=pl.col("how").is_not_null(),
        is_paced=pl.col("pace_group").is_not_null(),
        is_timetabled=bool(book.sessions),
    )
    return _joined(lines, stamped(lambda it: macros.dose(it, stages), lines), "doses_html")


def _served(served: pl.DataFrame, blocks: pl.DataFrame) -> pl.DataFrame:
    def word(subject: str, by: str) -> str:
        return _("{subject} is not drilled: your hours in {by} serve it.", subject=subject, by=by)

    served = served.join(blocks.select("trainee", by="subject"), on=["trainee", "by"], how="semi")
    return _joined(served, worded(served, word, "subject", "by") + " ", "served")
