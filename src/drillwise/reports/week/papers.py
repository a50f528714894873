"""The pages for the field and for the commander, and all the files of a field book."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
from markupsafe import Markup

from drillwise.language import _, later
from drillwise.progress import report_progress
from drillwise.reports.pages import environment
from drillwise.reports.week.attendance import write_attendance
from drillwise.reports.week.book import FieldBook
from drillwise.reports.week.dosing import DAY_NAMES, dosed, doses_table, weeks_of
from drillwise.reports.week.lists import group_lists, in_order
from drillwise.reports.wording import Scores

REVIEW = "review.html"
STYLE = "week.css"
MOST_NAMED = 60


def week_tables(book: FieldBook) -> dict[str, pl.DataFrame]:
    """By file name."""
    tables = {
        "programme": book.programme.with_columns(pl.col(pl.Float64).round(4)),
        "doses": doses_table(book),
        "not_improved": _not_improved(book),
    }
    return tables | ({"schedule": book.schedule} if book.sessions else {})


def write_papers(book: FieldBook, folder: Path) -> None:
    """Into a draft from `files.output_folder`."""
    page = environment().get_template("week/review_page.html").render(body=review(book))
    (folder / REVIEW).write_text(page, encoding="utf-8")
    for done, (paper, blocks, groups) in enumerate(_units(book)):
        report_progress(later("Writing the week's papers"), done, book.papers.height)
        (folder / paper["page"]).parent.mkdir(exist_ok=True)
        (folder / paper["page"]).write_text(_page(book, paper, groups), encoding="utf-8")
        write_attendance(book, paper["unit"], blocks, folder / paper["workbook"])


def unit_page(book: FieldBook, unit: str | None) -> str:
    """A whole page to print: the grid, and each group's list."""
    ((paper, _blocks, groups),) = _units(book, pl.col("unit").eq_missing(unit))
    return _page(book, paper, groups)


def unit_grid(book: FieldBook, unit: str | None) -> Markup:
    """The week at a glance, for a page that has STYLE. Empty if the unit has no timetable."""
    units = _units(book, pl.col("unit").eq_missing(unit))
    return Markup().join(_macros().grid(book, groups, _days(book)) for *_rest, groups in units)


def review(book: FieldBook) -> Markup:
    """For a page that has STYLE."""
    named = _not_improved(book)
    return Markup(
        environment()
        .get_template("week/review.html")
        .render(
            book=book,
            answer=book.answer,
            by_subject=book.programme.filter(by="subject").to_dicts(),
            by_unit=book.programme.filter(by="unit").to_dicts(),
            named=named.head(MOST_NAMED).to_dicts(),
            n_named=named.height,
            scores=Scores(book.subjects),
        )
    )


def _not_improved(book: FieldBook) -> pl.DataFrame:
    if not book.not_improved.width:
        return book.not_improved
    named = book.not_improved.join(book.people, on="trainee", maintain_order="left")
    return named.select("trainee", "name", "unit", pl.exclude("trainee", "name", "unit"))


def _macros() -> Any:
    return environment().get_template("week/parts.html").module


def _days(book: FieldBook) -> dict[str, str]:
    return {day: _(DAY_NAMES[day]) for day in book.sessions}


def _page(book: FieldBook, paper: dict[str, Any], groups: list[dict[str, Any]]) -> str:
    stages = [(weeks_of(it), it.last_week - it.first_week + 1) for it in book.term.stages]
    page = environment().get_template("week/unit.html")
    return page.render(book=book, paper=paper, groups=groups, days=_days(book), stages=stages)


def _units(
    book: FieldBook, among: pl.Expr | bool = True
) -> Iterator[tuple[dict[str, Any], pl.DataFrame, list[dict[str, Any]]]]:
    """Each unit's row of `papers`, its blocks, and its groups' sessions in the week's order."""
    blocks = in_order(book, dosed(book, book.blocks.drop_nulls("day").filter(among)))
    by_unit = blocks.partition_by("unit", as_dict=True)
    groups = group_lists(book, blocks, _macros()).partition_by("unit", as_dict=True)
    for paper in book.papers.filter(among).iter_rows(named=True):
        yield paper, by_unit[paper["unit"],], groups[paper["unit"],].to_dicts()
