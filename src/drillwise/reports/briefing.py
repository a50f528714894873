"""Everything that one run found. Pages, workbook and CSV files are all made from it."""

import datetime
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from drillwise.language import Language, later
from drillwise.reports.storing import load_fields, save_fields
from drillwise.reports.week import FieldBook

FOLDER = "briefing"
SET_ASIDE = later("set aside")
"""The status of a result that cannot be right, and so was not used."""

Row = dict[str, Any]

_UNKNOWN, _NO_TEXT = pl.lit(None, pl.Float64), pl.lit(None, pl.String)
_SINCE_FIRST_RELEASE = {
    "register": {
        "standing": _UNKNOWN,
        "fell": pl.lit(False),
        "_units": pl.lit(None, pl.List(pl.String)),
        "last_date": pl.lit(None, pl.Date),
        "points_short": _UNKNOWN,
        "cheapest": _NO_TEXT,
        "held_back": pl.lit(False),
    },
    "forecasts": {
        "fell": pl.lit(False),
        "usual_hours": _UNKNOWN,
        "activity": _NO_TEXT,
        "kind": _NO_TEXT,
    },
    "subjects": {"usual_hours": _UNKNOWN},
    "units": dict.fromkeys(("low", "high", "last_graded", "last_passed"), _UNKNOWN),
}
"""Columns that an older briefing lacks, with what stands in for them."""


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """Scores are in each subject's unit, and hours are weekly. What is unknown is null.

    Nothing here is translated, so that one briefing can be shown in any language. A column that
    ends in `_after` is under the plan, and the rest are under the usual training.
    """

    language: Language
    """The one that the run wrote in."""
    simulated: bool = False
    standard: str | None = None
    last_test: datetime.date | None
    next_test: datetime.date | None
    passed_date: datetime.date | None = None
    assumptions: list[str] = field(default_factory=list)
    """These two are as in `Outlook`."""
    low: int | None = None
    high: int | None = None
    """A 90% range for the count of failures. It is not the sum of the units' ranges."""
    last_graded: int | None = None
    last_passed: int | None = None
    """In the test just held, as the results pack counts them: with those who have left since."""
    n_results: int
    places: int | None
    """Remedial places, if the user has set them."""
    n_partly_judged: int
    """Trainees whose chance leaves out something that the standard asks for."""
    n_compared: int = 0
    n_by_chance: float = 0
    """Trainees who were checked for a decline, and how many would be flagged by chance alone."""
    track_split: str | None = None
    """What `track` held out: "next" for the last test, "random", or None for too few results."""
    track_sampled: bool = False

    subjects: pl.DataFrame
    """subject, type, unit, better, _scale: as in the records
    sd          of its results
    decimals    how finely a forecast is worth showing
    clock       whether results are times of a minute or more
    trainees, expected_failures, expected_failures_after: in the next test
    listed      trainees on the risk list whom this subject endangers most
    planned, hours: trainees with hours in it, and their sum; usual_hours is the usual sum
    gain, gain_is, estimate, low, high: as in `Plan.effects`
    """
    register: pl.DataFrame
    """A row for everyone who will sit the next test, by unit.

    trainee, name, unit, _units: as in the records
    rank        1 for the most at risk
    p_pass, p_pass_after, hours and the other columns of `Plan.trainees`
    subject     the one that endangers them most
    listed      whether they are on the risk list
    fell        whether their last test was well below their earlier ones
    last_date, last_total, last_grade, last_passed: of their latest test that has a verdict
    page        the file that holds their sheet
    """
    left_out: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Everyone else, as in `ComingTest`."""
    points: pl.DataFrame = field(default_factory=pl.DataFrame)
    """trainee, event, score, points, passed: of the register's last test, if it gives points."""
    graduation: pl.DataFrame = field(default_factory=pl.DataFrame)
    """trainee, total, needed, chance: as in `Grades`; and the `line` that the total must reach."""
    forecasts: pl.DataFrame
    """`Outlook.rows` with the other columns of `Plan.rows`, in the register's order."""
    history: pl.DataFrame = field(default_factory=pl.DataFrame)
    """trainee, subject, date, round, status, score: the latest few of each pair, oldest first."""
    units: pl.DataFrame
    """unit, trainees, judged (those with a chance of passing), likely_to_fail, expected_failures,
    low, high, expected_failures_after, listed, hours, page, last_graded, last_passed.
    The null unit is those with none."""
    wider_units: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The same, less the page, for each unit that has others within it, and its `depth`."""
    groups: pl.DataFrame
    capacities: pl.DataFrame
    unserved: pl.DataFrame
    """These three are as in `Plan`."""
    unit_subjects: pl.DataFrame = field(default_factory=pl.DataFrame)
    all_units: pl.DataFrame = field(default_factory=pl.DataFrame)
    widest_unit_subjects: pl.DataFrame = field(default_factory=pl.DataFrame)
    """`findings.units_by_subject`: for each unit, for all together, and where units nest for
    each of the widest."""
    declines: pl.DataFrame = field(default_factory=pl.DataFrame)
    examiners: pl.DataFrame = field(default_factory=pl.DataFrame)
    """As in `findings`."""
    track: pl.DataFrame = field(default_factory=pl.DataFrame)
    """`metrics.by_subject` of the forecast's record, after a row for all subjects."""
    problems: pl.DataFrame = field(default_factory=pl.DataFrame)
    field_book: FieldBook | None = None

    @property
    def has_standard(self) -> bool:
        return self.register["p_pass"].count() > 0

    @property
    def gain_is(self) -> str:
        """What gains over all subjects rest on."""
        assumed = self.subjects["gain_is"].drop_nulls() == "assumed"
        if assumed.all():
            return later("assumed")
        return later("partly assumed") if assumed.any() else later("estimated")

    @cached_property
    def totals(self) -> Row:
        """A row of `units` for everyone together."""
        counts = self.units.drop("unit", "page")
        sums = {column.name: column.sum() if column.count() else None for column in counts}
        own = ("low", "high", "last_graded", "last_passed")
        return sums | {name: getattr(self, name) for name in own}

    @cached_property
    def risk_list(self) -> pl.DataFrame:
        """The listed rows of the register by rank, each with its `subject`'s forecast.

        Where both have a column, such as p_pass, the forecast's is subject_p_pass.
        """
        listed = self.register.filter("listed").sort("rank")
        shared = {*listed.columns} & {*self.forecasts.columns} - {"trainee", "subject"}
        forecasts = self.forecasts.rename({name: f"subject_{name}" for name in shared})
        return listed.join(forecasts, on=["trainee", "subject"], maintain_order="left")

    def rows_of(self, trainee: str, table: str) -> list[Row]:
        """A trainee's rows of `register`, `forecasts` or `history`, with no search."""
        start, length = self._spans[table].get(trainee, (0, 0))
        return getattr(self, table).slice(start, length).to_dicts()

    @cached_property
    def _spans(self) -> dict[str, dict[str, tuple[int, int]]]:
        def spans(table: pl.DataFrame) -> dict[str, tuple[int, int]]:
            runs = table["trainee"].rle().struct.unnest()
            starts = runs["len"].cum_sum() - runs["len"]
            return dict(zip(runs["value"], zip(starts, runs["len"], strict=True), strict=True))

        return {name: spans(getattr(self, name)) for name in ("register", "forecasts", "history")}

    def save(self, out: Path) -> None:
        save_fields(replace(self, field_book=None), out / FOLDER)
        if self.field_book:
            self.field_book.save(out / FOLDER)

    @classmethod
    def load(cls, out: Path) -> Self:
        """From the output folder of a run."""
        saved = load_fields(cls, out / FOLDER)
        for name, columns in _SINCE_FIRST_RELEASE.items():
            saved[name] = saved[name].with_columns(
                value.alias(it) for it, value in columns.items() if it not in saved[name]
            )
        saved["field_book"] = FieldBook.load(out / FOLDER)
        return cls(**saved)
