"""A printable card for each person, in our own layout."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import polars as pl

from drillwise.language import _
from drillwise.reports import wording
from drillwise.reports.pages import environment
from drillwise.reports.results import words
from drillwise.reports.results.making import CARDS
from drillwise.reports.results.pack import Pack
from drillwise.reports.stamping import stamped, worded

EARLIER_TESTS = 3


def card_pages(pack: Pack) -> Iterator[tuple[str, str]]:
    """Each file's path and text: the cards of one unit, or of part of one, and an index of them."""
    pack, pages = words.in_our_script(pack), environment()
    files = pack.people.select("card", "unit", html=cards(pack)).group_by(
        "card", maintain_order=True
    )
    listed = files.agg(pl.col("unit").first(), pl.len(), pl.col("html").str.join("\n"))
    for path, unit, _n, html in listed.iter_rows():
        yield (
            path,
            pages.get_template("results/cards.html").render(pack=pack, unit=unit, cards=html),
        )
    index = listed.select(pl.col("card").str.strip_prefix(f"{CARDS}/"), "unit", "len").rows()
    yield (
        f"{CARDS}/index.html",
        pages.get_template("results/index.html").render(pack=pack, files=index, words=words),
    )


def cards(pack: Pack) -> pl.Series:
    """The HTML of each of the pack's people."""
    shared = {"pack": pack, "words": words}
    macros: Any = environment().get_template("results/card.html").make_module(shared)
    people = pack.people
    for part in (
        _event_lines(pack, macros),
        _earlier_lines(pack, macros),
        words.graduation_texts(pack),
    ):
        people = people.join(part, on="trainee", how="left", maintain_order="left")

    def figure(name: str) -> pl.Expr:
        return pl.col(name).round(1).cast(pl.String).str.strip_suffix(".0")

    fields = people.select(
        *(
            "trainee",
            "name",
            "unit",
            "mos",
            "pay_grade",
            "events_html",
            "earlier_html",
            "graduation",
        ),
        *map(figure, ("age", "study_year", "height_cm", "weight_kg", "bonus", "pass_total")),
        pl.col("sex").replace(words.sexes()),
        group=worded(people, lambda name: _(name or ""), "group"),
        anchor=worded(people, lambda trainee: quote(trainee, safe=""), "trainee"),
        day=worded(people, wording.day, "date"),
        total=worded(people, lambda value: words.total(pack, value), "total"),
        verdict=words.verdict(),
        has_failed=pl.col("outcome") == "failed",
        was_retaken=(pl.col("attempts") > 1).fill_null(False),
        has_earlier=pl.col("earlier_html").is_not_null(),
    )
    return stamped(macros.card, fields)


def _event_lines(pack: Pack, macros: Any) -> pl.DataFrame:
    """Someone with no result at all gets empty lines for what they owe."""
    events = words.event_texts(pack)
    owed = pack.entries.filter("is_retest").join(
        events, on="trainee", how="anti", maintain_order="left"
    )
    events = pl.concat([events, owed.with_columns(slot="subject")], how="diagonal")
    measures = {row["subject"]: words.measure(row) for row in pack.subjects.iter_rows(named=True)}
    lines = events.select(
        *("subject", "slot", "result_text", "points_text", "bonus_text"),
        pl.col("is_short").fill_null(False),
        measure=pl.col("subject").replace_strict(measures, return_dtype=pl.String),
        grade=pl.coalesce("grade", words.pass_or_fail(pack)),
        is_alternate=pl.col("subject") != pl.col("slot"),
    )
    html = stamped(macros.event, lines)
    return (
        events.select("trainee", events_html=html)
        .group_by("trainee")
        .agg(pl.col("events_html").str.join())
    )


def _earlier_lines(pack: Pack, macros: Any) -> pl.DataFrame:
    order = pl.col("term_order")
    earlier = pack.history.filter(order < order.max()).drop_nulls("passed")
    earlier = earlier.join(pack.people, on="trainee", how="semi", maintain_order="left")
    earlier = earlier.filter(order.cum_count(reverse=True).over("trainee") <= EARLIER_TESTS)
    totals = worded(earlier, lambda value: words.total(pack, value), "total")
    html = stamped(macros.earlier, earlier.select("term", "grade", total=totals))
    return (
        earlier.select("trainee", earlier_html=html)
        .group_by("trainee")
        .agg(pl.col("earlier_html").str.join())
    )
