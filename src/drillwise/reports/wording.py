"""Numbers and reasons as a reader should see them, in the current language."""

import datetime
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import polars as pl

from drillwise.language import _, later
from drillwise.records import Records
from drillwise.standards.units import show_distance, show_score

Forecast = Mapping[str, Any]
"""A row of `Briefing.forecasts`."""

STATUSES = (later("absent"), later("exempt"), later("unfinished"), later("pending"))
_UNIT_WORDS = (later("reps"), later("points"))
_MONTHS = later("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec")


def chance(share: float | None) -> str:
    """Never 0% or 100%, which a forecast cannot promise, nor 50% for less than even."""
    if share is None:
        return ""
    if 0.495 <= share < 0.5:
        return "49%"
    return "<1%" if share < 0.01 else ">99%" if share > 0.99 else f"{share:.0%}"


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return ""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:z.0%}"


def number(value: float | None, decimals: int = 0) -> str:
    if value is None:
        return ""
    text = f"{value:z,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def tenths(value: float) -> str:
    """For a column, whose digits should line up."""
    return f"{value:,.1f}"


def hours(value: float) -> str:
    return _("{n} h", n=number(value, 2))


def day(date: datetime.date | None) -> str:
    if date is None:
        return ""
    month = _(_MONTHS).split()[date.month - 1]
    return _("{day} {month} {year}", day=date.day, month=month, year=date.year)


def listing(items: list[str], most: int = 30) -> str:
    shown = _("{a}, {b}", a="", b="").join(items[:most])
    return _("{items} and {n} more", items=shown, n=len(items) - most) if items[most:] else shown


def graduation(total: float | None, needed: float | None, odds: float | None, line: float) -> str:
    """The graduation grade once the last year is in, and until then the score that it needs."""
    if total is not None:
        grade = number(total, 2)
        return _("Graduation grade {total}; {line} is needed.", total=grade, line=number(line, 1))
    if odds is None:
        return _("Needs {needed} in the final year to graduate.", needed=number(needed, 2))
    return _(
        "Needs {needed} in the final year to graduate, with a chance of {chance}.",
        needed=number(needed, 2),
        chance=chance(odds),
    )


def precision_of(records: Records) -> pl.DataFrame:
    """The subjects as `Scores` needs them: with sd, decimals and clock, as in the briefing."""
    score = pl.col("score")
    recorded = sum(((score - score.round(n)).abs() > 1e-9).mean() > 0.02 for n in range(3))
    telling = (1 - score.std().log10().floor()).clip(0, 3)
    measured = records.usable.group_by("subject").agg(
        decimals=pl.min_horizontal(recorded, telling).cast(pl.Int32),
        sd=score.std(),
        clock=score.median() >= 60,
    )
    subjects = records.subjects.select("subject", "type", "unit", "better", "_scale")
    return subjects.join(measured, on="subject", how="left", maintain_order="left").with_columns(
        pl.col("decimals").fill_null(0),
        clock=((pl.col("unit") == "s") & pl.col("clock")).fill_null(False),
    )


class Scores:
    """Shows each subject's scores. It remembers texts, so make one for each language."""

    def __init__(self, subjects: pl.DataFrame) -> None:
        self.subjects = {row["subject"]: row for row in subjects.iter_rows(named=True)}
        self.score = lru_cache(100_000)(self._score)

    def unit(self, subject: str) -> str:
        """What `score` leaves out. A time says for itself what it is."""
        unit = self.subjects[subject]["unit"]
        return "" if unit in (None, "s") else _(unit) if unit in _UNIT_WORDS else unit

    def _score(self, value: float | None, subject: str) -> str:
        about = self.subjects[subject]
        return show_score(value, about if about["unit"] == "s" else {**about, "unit": None})

    def rounded(self, value: float, subject: str, finer: int = 0) -> float:
        about = self.subjects[subject]
        # A mean of many counts deserves a decimal; one of times on the clock does not.
        return round(value, about["decimals"] or finer * (not about["clock"]))

    def as_shown(self, table: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """The table, which has a subject, with each of these estimates `rounded`."""
        steps = {name: 10.0 ** about["decimals"] for name, about in self.subjects.items()}
        per_unit = pl.col("subject").replace_strict(steps, return_dtype=pl.Float64)
        return table.with_columns((pl.col(columns) * per_unit).round() / per_unit)

    def about(self, value: float | None, subject: str, finer: int = 0) -> str:
        """An estimate, no finer than results are recorded or differ."""
        return "" if value is None else self.score(self.rounded(value, subject, finer), subject)

    def span(self, low: float, high: float, subject: str) -> str:
        start, end = self.about(low, subject), self.about(high, subject)
        if start == end:
            return start
        seconds = _("{n} s", n="")
        return f"{start.removesuffix(seconds) if end.endswith(seconds) else start} – {end}"

    def size(self, difference: float, subject: str, finer: int = 0) -> str:
        return self._size(self.rounded(difference, subject, finer), subject)

    def gain(self, difference: float, subject: str) -> str:
        """Never "0 s" for a small one, which would say that training is useless."""
        if difference > 0 and not self.rounded(difference, subject, finer=1):
            about = self.subjects[subject]
            least = 10 ** -(about["decimals"] or int(not about["clock"]))
            return f"< {self._size(least, subject)}"
        return self.size(difference, subject, finer=1)

    def _size(self, difference: float, subject: str) -> str:
        about, unit = self.subjects[subject], self.unit(subject)
        if about["unit"] == "points" and abs(difference) == 1:
            return _("1 point")
        if about["unit"] not in ("s", "reps"):
            # One such as "mark 0-100" describes the scale, and cannot follow a number.
            about = {**about, "unit": None if " " in unit else unit}
        return show_distance(difference, about)

    def lead(self, row: Forecast) -> float:
        """Of the forecast as shown, over the pass mark or else similar trainees."""
        subject, line = row["subject"], row["pass_mark"]
        if line is None:
            line = self.rounded(row["similar"], subject)
        lead = self.rounded(row["predicted"], subject) - line
        return round(lead if row["higher_is_better"] else -lead, 6)

    def distance(self, row: Forecast) -> str:
        lead = self.lead(row)
        size = self._size(lead, row["subject"])
        if row["pass_mark"] is None:
            behind, ahead = _("{size} behind", size=size), _("{size} ahead", size=size)
            return _("level") if lead == 0 else behind if lead < 0 else ahead
        short, spare = _("{size} short", size=size), _("{size} to spare", size=size)
        return _("on the line") if lead == 0 else short if lead < 0 else spare

    def reason(self, row: Forecast) -> str:
        """The part of the forecast that does most to pull it down."""
        if row["no_history"]:
            return _("No results yet; judged by similar trainees.")
        if row.get("subject_fell", row.get("fell")):
            return _("Fell sharply; it may be a bad day or a lasting change.")
        subject, sign = row["subject"], 1 if row["higher_is_better"] else -1
        costs = {part: -sign * row[part] for part in _COSTS if part != "line"}
        if row["pass_mark"] is not None:
            costs["line"] = sign * (row["pass_mark"] - row["typical"])
        part = max(costs, key=lambda part: costs[part])
        finer = int(bool(self.subjects[subject]["_scale"]))  # a whole grade is a long way
        if self.rounded(costs[part], subject, finer) > 0:
            reason = _(_COSTS[part], size=self.size(costs[part], subject, finer))
        else:
            reason = _("No clear weakness; a bad day is the risk.")
        if row["last"] is None:
            return _("Never tested in it. {reason}", reason=reason)
        return reason


_COSTS = {
    "own_results": later("Own results put them {size} behind the norm."),
    "related_subjects": later("Related subjects put them {size} behind the norm."),
    "other": later("Their record as a whole puts them {size} behind the norm."),
    "line": later("Trainees like them typically fall {size} short."),
}
