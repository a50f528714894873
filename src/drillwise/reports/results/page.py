"""results.html: the test just held, for everyone."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import polars as pl

from drillwise.language import _
from drillwise.reports import wording
from drillwise.reports.pages import environment
from drillwise.reports.results import rates, words
from drillwise.reports.results.pack import Pack
from drillwise.reports.stamping import stamped, worded

MOST_COLUMNS = 24
"""With more events than this, each person's own are listed in one cell."""
MOST_TERMS = 24
"""The workbook has them all."""


def context(pack: Pack, card_url: str | None = "") -> dict[str, Any]:
    """What `results/body.html` needs. Names link to cards below `card_url`, if given."""
    pack, parts = words.in_our_script(pack), macros()
    people = _people(pack, card_url)
    owing = words.follow_up(pack).select("trainee", "to_take")
    owing = people.join(owing, on="trainee", maintain_order="left")
    lists = {
        "retests": owing.filter("retest_due"),
        "incomplete": owing.filter(outcome="incomplete"),
        "absent": owing.filter(outcome="absent"),
    }
    shown = ["who_html", "unit", "total_text", "verdict", "to_take"]
    comparisons = rates.compared(pack)
    units = _units(pack, people)
    return {
        "pack": pack,
        "words": words,
        "rates": {name: table.to_dicts() for name, table in rates.by_group(pack).items()},
        "terms": rates.by_term(pack).tail(MOST_TERMS).to_dicts(),
        "comparisons": [
            comparisons.filter(is_year=is_year).tail(MOST_TERMS).to_dicts()
            for is_year in (False, True)
        ],
        "lists": {
            name: (
                rows.height,
                _joined(
                    stamped(
                        parts.owing, rows.select(shown).with_columns(has_points=pack.has_points)
                    )
                ),
            )
            for name, rows in lists.items()
        },
        "seniors": _seniors(pack, people),
        "units": units,
        "anchors": {unit["name"]: number for number, unit in enumerate(units, 1)},
        "mix": lambda row, suffix="": _mix(pack, row, suffix),
    }


def results_page(pack: Pack) -> str:
    return environment().get_template("results/page.html").render(context(pack))


def macros() -> Any:
    return environment().get_template("results/rows.html").module


def _joined(rows: pl.Series) -> str:
    return str(rows.str.join("\n").item())


def _people(pack: Pack, card_url: str | None) -> pl.DataFrame:
    people = pack.people
    links = people.select(
        "trainee",
        "name",
        has_name=pl.col("name").is_not_null(),
        has_card=card_url is not None,
        file=worded(people, lambda file: f"{card_url}{quote(file)}", "card"),
        anchor=worded(people, lambda trainee: quote(trainee, safe=""), "trainee"),
    )
    return people.with_columns(
        who_html=stamped(macros().who, links),
        total_text=worded(people, lambda value: words.total(pack, value), "total"),
        verdict=words.verdict(),
    )


def _units(pack: Pack, people: pl.DataFrame) -> list[dict[str, Any]]:
    """Each unit's name, its events' headers and its people's rows."""
    events = words.event_texts(pack).join(
        people.select("trainee", "unit"), on="trainee", maintain_order="left"
    )
    is_wide = events["slot"].n_unique() <= MOST_COLUMNS
    cells = events.select(
        *("subject", "result_text", "points_text", "bonus_text", "is_short"),
        is_wide=is_wide,
        is_mark=pl.col("score").is_null(),
        has_bonus=pl.col("bonus_text").is_not_null(),
        is_named=(pl.col("subject") != pl.col("slot")) | (not is_wide),
    )
    events = events.select("trainee", "slot", html=stamped(macros().cell, cells))
    headers = pack.subjects.join(
        events, left_on="subject", right_on="slot", how="semi", maintain_order="left"
    )
    if is_wide:
        grid = people.select("trainee").join(
            headers.select(slot="subject"), how="cross", maintain_order="left_right"
        )
        events = grid.join(events, on=["trainee", "slot"], how="left", maintain_order="left")
    lines = events.group_by("trainee").agg(
        cells_html=pl.col("html").fill_null("<td></td>").str.join()
    )
    rows = people.join(lines, on="trainee", how="left", maintain_order="left")
    own = rows.select(
        *("who_html", "cells_html", "total_text", "verdict"),
        is_wide=is_wide,
        has_points=pack.has_points,
        has_failed=pl.col("outcome") == "failed",
        is_open=pl.col("passed").is_null(),
    )
    units = rows.with_columns(html=stamped(macros().person, own)).group_by(
        "unit", maintain_order=True
    )
    counts = units.agg(
        pl.col("html").str.join("\n"),
        passed=pl.col("passed").sum(),
        judged=pl.col("passed").count(),
    )
    columns = [(it["subject"], words.measure(it)) for it in headers.iter_rows(named=True)]
    return [
        unit | {"name": unit["unit"], "columns": columns if is_wide else None}
        for unit in counts.iter_rows(named=True)
    ]


def _seniors(pack: Pack, people: pl.DataFrame) -> dict[str, str]:
    """The rows of those who have a graduation grade, lowest first, and of those who are next."""
    rows = pack.graduation.join(
        people.select("trainee", "who_html", "unit", "has_gone"), on="trainee"
    )
    waiting = rows.filter(~pl.col("has_gone"), pl.col("is_senior")).drop_nulls("needed")
    tables = {
        "graded": rows.drop_nulls("total").sort("total", "trainee").with_columns(figure="total"),
        "waiting": waiting.sort(-pl.col("needed"), "trainee").with_columns(figure="needed"),
    }
    found = {}
    for name, table in tables.items():
        if table.height:
            last = worded(table, wording.chance, "chance")
            if name == "graded":
                last = worded(table, lambda passed: _("Pass") if passed else _("Fail"), "passed")
            shown = table.select(
                *("who_html", "unit", "earlier_years"),
                earlier=worded(table, lambda mean: words.total(pack, mean), "earlier_mean"),
                figure=worded(table, lambda value: words.total(pack, value), "figure"),
                last=last,
                is_bad=(~pl.col("passed") | (pl.col("chance") < 0.5)).fill_null(False),
            )
            found[name] = _joined(stamped(macros().senior, shown))
    return found


def _mix(pack: Pack, row: Mapping[str, Any], suffix: str) -> list[dict[str, Any]]:
    """The parts of a bar of grades: each one's word, share, start and shade."""
    parts, start = [], 0.0
    for n, word in enumerate(pack.grades):
        share = row[f"grade_{n}{suffix}"] / (row[f"judged{suffix}"] or 1)
        shade = f"pass-{min(pack.n_passing - 1 - n, 3)}" if n < pack.n_passing else "fail"
        parts.append({"word": word, "share": share, "start": start, "shade": shade})
        start += share
    return parts
