"""Each group's list for each day: its blocks, and a line for each member."""

from typing import Any

import polars as pl

from drillwise.reports.stamping import stamped
from drillwise.reports.week.book import FieldBook
from drillwise.reports.week.own_week import injury_notes
from drillwise.settings.week import DAYS

_SESSION = ["unit", "day", "group"]
_MEMBER = ["trainee", "day"]


def in_order(book: FieldBook, blocks: pl.DataFrame) -> pl.DataFrame:
    """Dosed blocks with each trainee's `name` and `pace` group, in the order of the lists."""
    people = book.people.select("trainee", "name").with_row_index("person")
    blocks = blocks.with_row_index("place").join(people, on="trainee")
    time = pl.when(pl.col("pace_group").is_not_null()).then("best")
    blocks = blocks.with_columns(
        pace=pl.col("pace_group").min().over(_MEMBER), time=time.min().over(_MEMBER)
    )
    day = pl.col("day").cast(pl.Enum(DAYS))
    return blocks.sort(day, "group", "pace", "time", "person", "place", nulls_last=True)


def group_lists(book: FieldBook, blocks: pl.DataFrame, macros: Any) -> pl.DataFrame:
    """From `in_order`: unit, day, group, trainees, its `blocks`, and its lines as `list_html`."""
    n_stages = len(book.term.stages)
    menus = _menus(blocks, n_stages)
    members = blocks.select(*_SESSION, "trainee", "name", "pace").unique(
        _MEMBER, maintain_order=True
    )
    for part, keys in (
        (_figures(members, menus, blocks, n_stages, macros), _MEMBER),
        (injury_notes(book.injuries), ["trainee"]),
    ):
        members = members.join(part, on=keys, how="left", maintain_order="left")
    members = members.with_columns(
        is_injured=pl.col("injury").is_not_null(),
        is_named=pl.col("name").is_not_null(),
        starts_pace=pl.col("pace").ne_missing(pl.col("pace").shift()).over(_SESSION),
    )
    lines = members.with_columns(html=stamped(lambda it: macros.member(it, book.n_weeks), members))
    lists = lines.group_by(_SESSION, maintain_order=True).agg(
        trainees=pl.len(), list_html=pl.col("html").str.join()
    )
    nested = menus.group_by(_SESSION).agg(blocks=pl.struct(pl.exclude(_SESSION)))
    return lists.join(nested, on=_SESSION, nulls_equal=True, maintain_order="left")


def _menus(blocks: pl.DataFrame, n_stages: int) -> pl.DataFrame:
    """A row for each block of each session. Its sets are the hard ones, if anyone has those."""
    blocks = blocks.with_columns(sets=pl.concat_list(f"sets_{n}" for n in range(n_stages)))
    return (
        blocks.sort("light")
        .group_by(*_SESSION, "block")
        .agg(
            pl.col(
                "minutes",
                "activity",
                "kind",
                "how",
                "sets_mark",
                "means",
                "sets",
                "exercise",
                "turn",
            ).first(),
            pl.col("subject").unique().sort().str.join(" / "),
            all_light=pl.col("light").all(),
            is_dosed=pl.col("sets_0").first().is_not_null(),
        )
        .sort("turn", "block")
    )


def _figures(
    members: pl.DataFrame, menus: pl.DataFrame, blocks: pl.DataFrame, n_stages: int, macros: Any
) -> pl.DataFrame:
    """trainee, day, and their figures in all the blocks that have doses, as `cells_html`."""
    figures = [f"figure_{n}" for n in range(n_stages)]
    dosed = menus.filter("is_dosed").select(*_SESSION, "block")
    cells = members.join(dosed, on=_SESSION, nulls_equal=True, maintain_order="left_right")
    own = blocks.select(*_MEMBER, "block", "light", *figures)
    cells = cells.join(own, on=[*_MEMBER, "block"], how="left", maintain_order="left")
    light = pl.col("light")
    shown = cells.select(*figures, light.fill_null(False), sits_out=light.is_null())
    drawn = cells.with_columns(cells_html=stamped(lambda it: macros.figures(it, n_stages), shown))
    return drawn.group_by(_MEMBER).agg(pl.col("cells_html").str.join())
