"""The report and the trainees' pages, as HTML that needs no other file."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import polars as pl

from drillwise.language import _, current_language, later
from drillwise.planning.plan import RAISE_THE_LIMIT, limit_note
from drillwise.progress import report_progress
from drillwise.reports import answer, wording
from drillwise.reports.briefing import Briefing
from drillwise.reports.drawing import charts
from drillwise.reports.drawing.handouts import LINES_A_PAGE, Handout, handouts
from drillwise.reports.overview import Overview, by_cause
from drillwise.reports.week import own_week

TEMPLATES = Path(__file__).with_name("templates")
STATIC = Path(__file__).with_name("static")
REPORT = "report.html"
FILES_AT_ONCE = 50
"""Sheets are quickest to make many at a time, and this bounds the memory for it."""
SECTIONS = {
    "risk": later("Risk list"),
    "plan": later("Plans"),
    "units": later("Units"),
    "declines": later("Fallen back"),
    "examiners": later("Examiners"),
    "track": later("Accuracy"),
    "left_out": later("Not included"),
    "problems": later("Input"),
}
"""After the answer, by template."""


@cache
def environment() -> jinja2.Environment:
    """Other pages can add their own templates with `environment().overlay(loader=...)`."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    pages.globals.update(
        _=_,
        sections=SECTIONS,
        language=current_language,
        reach=charts.reach,
        fall=charts.fall,
        embedded=_embedded,
    )
    shown = wording.chance, wording.percent, wording.number, wording.hours, wording.day
    pages.filters.update(
        {show.__name__: show for show in (*shown, wording.tenths, wording.listing)}
    )
    pages.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return pages


def context(briefing: Briefing) -> dict[str, Any]:
    """What the sections and the sheet need, in the current language. It can be kept and reused.

    `trainee_url` takes a row of the register and `unit_url` a row of `units`. With a
    `settings_url`, advice links there in place of naming an option or drillwise.toml.
    """
    scores = wording.Scores(briefing.subjects)
    macros = environment().get_template("sheet_line.html").module

    def sheets(people: pl.DataFrame, most: int | None = LINES_A_PAGE) -> dict[str, Handout]:
        book, drawing = briefing.field_book, environment().get_template(own_week.TEMPLATE).module
        weeks = own_week.own_weeks(book, people["trainee"].to_list(), drawing) if book else {}
        return handouts(briefing, scores, people, macros, weeks, most)

    def handout(trainee: str, most: int | None = LINES_A_PAGE) -> Handout:
        return sheets(briefing.register.filter(trainee=trainee), most)[trainee]

    return {
        "briefing": briefing,
        "overview": Overview(briefing),
        "problems": by_cause(briefing.problems),
        "scores": scores,
        "headline": answer.headline(briefing),
        "details": answer.details(briefing),
        "cautions": answer.cautions(briefing),
        "limit_note": limit_note(briefing.register),
        "raise_the_limit": _(RAISE_THE_LIMIT),
        "basis": answer.basis_of_gains(briefing),
        "handout": handout,
        "handouts": sheets,
        "trainee_url": lambda row: f"{quote(row['page'])}#t-{quote(row['trainee'], safe='')}",
        "unit_url": lambda row: quote(row["page"]),
        "settings_url": None,
        "results_url": "results.html",
    }


def write_pages(briefing: Briefing, folder: Path) -> None:
    shared = context(briefing)

    def write(name: str, page: str) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(page, encoding="utf-8")

    write(REPORT, environment().get_template("report.html").render(shared))
    names = briefing.register["page"].unique(maintain_order=True).to_list()
    for start in range(0, len(names), FILES_AT_ONCE):
        report_progress(later("Writing the trainees' pages"), start, len(names))
        some = names[start : start + FILES_AT_ONCE]
        sheets = shared["handouts"](briefing.register.filter(pl.col("page").is_in(some)))
        for name in some:
            write(name, unit_page(briefing, shared, name, sheets))


def unit_page(
    briefing: Briefing,
    shared: Mapping[str, Any],
    page: str,
    sheets: Mapping[str, Handout] | None = None,
) -> str:
    """The file that the register calls `page`. `shared` is the briefing's `context`."""
    people = briefing.register.filter(page=page)
    in_unit = pl.col("unit").eq_missing(people["unit"][0])
    return (
        environment()
        .get_template("trainees.html")
        .render(
            shared,
            unit=briefing.units.row(by_predicate=in_unit, named=True),
            people=people.to_dicts(),
            files=briefing.register.filter(in_unit)["page"].unique(maintain_order=True).to_list(),
            page=page,
            sheets=sheets or shared["handouts"](people),
        )
    )


@cache
def _embedded(*names: str) -> tuple[str, str]:
    """Static files' text, and the hash by which a content security policy allows it."""
    text = "".join((STATIC / name).read_text(encoding="utf-8") for name in names)
    return text, "sha256-" + b64encode(hashlib.sha256(text.encode()).digest()).decode()
