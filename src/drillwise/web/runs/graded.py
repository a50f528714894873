"""The results pack of a run, cut to a unit and drawn for the app."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Self

import polars as pl

from drillwise.language import Language, current_language
from drillwise.reports.results import Pack, page
from drillwise.web.runs.directory import nesting
from drillwise.web.templating import environment

MOST_PEOPLE = 400
"""Whose results one page lists. Beyond that, each unit's page has its own."""


class Graded:
    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        people = (table.select("unit", "_units") for table in (pack.people, pack.entrants))
        self.units = nesting(pl.concat(people))
        self.is_listed = pack.people.height <= MOST_PEOPLE
        self._within: dict[str, Self] = {}
        self._bodies: dict[Language, str] = {}

    def within(self, unit: str) -> Self | None:
        if unit not in self._within and unit in self.units:
            self._within[unit] = type(self)(self.pack.within(self.units[unit]))
        return self._within.get(unit)

    def without(self, trainees: Collection[str]) -> Self:
        """Past terms' rates, which name nobody, stay as they were."""
        stays = ~pl.col("trainee").is_in(list(trainees))
        pack = self.pack
        return type(self)(
            replace(
                pack,
                people=pack.people.filter(stays),
                events=pack.events.filter(stays),
                graduation=pack.graduation.filter(stays),
                entrants=pack.entrants.filter(stays),
                entries=pack.entries.filter(stays),
            )
        )

    def entered(self, units: Collection[str] | None = None) -> tuple[int, int]:
        """How many are on the sheets for the next test, and on those for retests."""
        own = [n for unit, n in self._entered.items() if units is None or unit in units]
        return sum(n[0] for n in own), sum(n[1] for n in own)

    @cached_property
    def _entered(self) -> dict[str | None, tuple[int, int]]:
        rows = self.pack.entries.join(self.pack.entrants, on="trainee")
        trainee, is_retest = pl.col("trainee"), pl.col("is_retest")
        counts = rows.group_by("unit").agg(
            first=trainee.filter(~is_retest).n_unique(), again=trainee.filter(is_retest).n_unique()
        )
        return {unit: (first, again) for unit, first, again in counts.iter_rows()}

    def body(self) -> str:
        """As HTML, in the current language."""
        language = current_language()
        if language not in self._bodies:
            own = page.context(self.pack, card_url="cards?file=")
            own |= {} if self.is_listed else {"units": [], "anchors": {}}
            self._bodies[language] = environment().get_template("results/body.html").render(own)
        return self._bodies[language]
