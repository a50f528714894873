"""The report's sections as rows to draw, cut to what a page can hold."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from drillwise.planning.outlook import LIKELY
from drillwise.planning.plan import AT_RISK
from drillwise.records import roster
from drillwise.reports import answer
from drillwise.reports.briefing import Briefing, Row
from drillwise.reports.drawing.grid import UnitGrid, grid_of
from drillwise.reports.wording import chance

MOST_LISTED = 500
MOST_LEFT_OUT = 200
MOST_BARS = 8
MOST_SUBJECTS = 20
MOST_UNITS = 60
MOST_EXAMINERS = 30
N_EXAMPLES = 5


@dataclass(frozen=True)
class Overview:
    briefing: Briefing

    def troubles(self) -> list[Row]:
        return answer.troubles(self.briefing).head(MOST_BARS).to_dicts()

    def chances(self) -> list[int]:
        """How many trainees have a chance of passing in each tenth."""
        tenths = (self.briefing.register["p_pass"].drop_nulls() * 10).floor().clip(0, 9)
        return [int((tenths == tenth).sum()) for tenth in range(10)]

    def risks(self) -> list[Row]:
        """Each with `also`: the other subjects in which they are at risk."""
        listed = self.briefing.risk_list.head(MOST_LISTED)
        failing = self.briefing.forecasts.filter(pl.col("p_pass") < AT_RISK).sort("p_pass")
        others = failing.join(listed, on=["trainee", "subject"], how="anti", maintain_order="left")
        also = others.group_by("trainee").agg(also="subject")
        return listed.join(also, on="trainee", how="left", maintain_order="left").to_dicts()

    def n_without_place(self) -> int:
        return self.briefing.register.filter(pl.col("p_pass") < LIKELY, ~pl.col("listed")).height

    def units(self) -> list[Row]:
        """Worst first, each with the `share` that is expected to fail, or else listed."""
        units = self._with_share(self.briefing.units)
        worst_first = units.sort("share", descending=True, nulls_last=True, maintain_order=True)
        return worst_first.head(MOST_UNITS).to_dicts()

    def wider_units(self) -> list[Row]:
        """Each before those within it. Of too many, the widest are kept."""
        units = self.briefing.wider_units
        if units.is_empty():
            return []
        kept = units.filter(pl.col("depth").rank("ordinal") <= MOST_UNITS)
        return self._with_share(kept).to_dicts()

    def _with_share(self, units: pl.DataFrame) -> pl.DataFrame:
        if self.briefing.has_standard:
            return units.with_columns(share=pl.col("expected_failures") / pl.col("judged"))
        return units.with_columns(share=pl.col("listed") / pl.col("trainees"))

    def grid(self) -> UnitGrid:
        """The widest units, where they nest and there are several, and then the worst units."""
        grid = grid_of(self.briefing, [row["unit"] for row in self.units()])
        cells = self.briefing.widest_unit_subjects
        if cells.is_empty() or cells["unit"].n_unique() == 1:
            return grid
        widest = [row["unit"] for row in self.wider_units() if row["depth"] == 0]
        return grid._replace(
            widest=grid_of(replace(self.briefing, unit_subjects=cells), widest).units
        )

    def left_out(self) -> list[Row]:
        """Each `reason` in words, with `n` and some `people`, the most lately tested first."""
        gone = self.briefing.left_out
        if gone.is_empty():
            return []
        recent = gone.sort("last_test", descending=True, nulls_last=True, maintain_order=True)
        people = pl.struct("trainee", "name", "unit", "last_test", "last_round").head(MOST_LEFT_OUT)
        by_reason = recent.group_by(pl.col("reason").replace(roster.REASONS), maintain_order=True)
        return by_reason.agg(n=pl.len(), people=people).to_dicts()

    def declines(self) -> list[Row]:
        people = self.briefing.register.select("trainee", "name", "unit", "page")
        shown = self.briefing.declines.head(MOST_LISTED)
        return shown.join(people, on="trainee", maintain_order="left").to_dicts()

    def examiners(self) -> list[Row]:
        """Those who can be compared, most generous first; of very many, the flagged and busiest."""
        compared = self.briefing.examiners.drop_nulls("bias")
        kept = compared.top_k(MOST_EXAMINERS, by=[pl.col("verdict") != "in line", "n_results"])
        return kept.sort("bias", descending=True).to_dicts()

    def inseparable(self) -> dict[str, list[str]]:
        """Examiners by what they cannot be told from."""
        tied = self.briefing.examiners.filter(verdict="inseparable")
        return dict(tied.group_by("tied_to", maintain_order=True).agg("examiner").iter_rows())

    def yardstick(self) -> Row | None:
        """A subject in which to say how large a standard deviation is."""
        varied = self.briefing.subjects.filter(pl.col("sd") > 0)
        return next(
            varied.sort("trainees", descending=True, maintain_order=True).iter_rows(named=True),
            None,
        )

    def track(self) -> list[Row]:
        """By subject, the most tested first."""
        subjects = self.briefing.track.drop_nulls("subject")
        return (
            subjects.sort("n", descending=True, maintain_order=True).head(MOST_SUBJECTS).to_dicts()
        )

    def planned_subjects(self) -> list[Row]:
        """Most hours first, each with its number of `groups`."""
        groups = self.briefing.groups.group_by("subject").agg(groups=pl.len())
        planned = self.briefing.subjects.filter(pl.col("hours") > 0)
        planned = planned.join(groups, on="subject", how="left", maintain_order="left")
        most_first = planned.sort("hours", descending=True, maintain_order=True)
        return most_first.head(MOST_SUBJECTS).to_dicts()

    def has_slips(self) -> bool:
        slips = pl.col("expected_failures_after").round() > pl.col("expected_failures").round()
        return self.briefing.subjects.select(slips.any()).item()

    def plan_of(self, trainee: str) -> list[Row]:
        """subject and hours, most first."""
        return self._plans.get(trainee, [])

    @cached_property
    def _plans(self) -> dict[str, list[Row]]:
        planned = self.briefing.forecasts.filter(pl.col("hours") > 0)
        planned = planned.sort("hours", descending=True, maintain_order=True)
        return dict(planned.group_by("trainee").agg(pl.struct("subject", "hours")).iter_rows())

    def directory(self) -> dict[str, Any]:
        """What the search needs. `people` has each trainee's id, name and rank, and then places
        in `texts`: of unit, weakest subject, page, chance, and each part of their plan."""
        texts: dict[str, int] = {}

        def entry(row: Row) -> list[Any]:
            plan = (f"{it['subject']}: {it['hours']:g}" for it in self.plan_of(row["trainee"]))
            own = _whole_name(row), row["subject"], row["page"], chance(row["p_pass"]), *plan
            places = (texts.setdefault(text or "", len(texts)) for text in own)
            return [row["trainee"], row["name"] or "", row["rank"], *places]

        people = [entry(row) for row in self.briefing.register.iter_rows(named=True)]
        return {"texts": list(texts), "people": people}


def _whole_name(person: Row) -> str | None:
    """Of their unit, with those that it lies in, so that a search finds them by any."""
    unit, path = person["unit"], person["_units"] or []
    return " / ".join([*(name for name in path if name not in unit), unit]) if unit else None


def by_cause(problems: pl.DataFrame) -> list[Row]:
    """Commonest first, with `n` and a few `examples`."""
    examples = pl.struct("file", "sheet", "cell", "value").head(N_EXAMPLES)
    causes = problems.group_by("cause", "advice", maintain_order=True)
    counted = causes.agg(n=pl.len(), examples=examples)
    return counted.sort("n", descending=True, maintain_order=True).to_dicts()
