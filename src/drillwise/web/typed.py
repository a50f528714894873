"""Pass marks and dates as an officer types them, checked against the results."""

import datetime
from collections.abc import Mapping
from typing import Any

import polars as pl

from drillwise.errors import InputError
from drillwise.language import later
from drillwise.records import Records
from drillwise.standards.units import show_score
from drillwise.values.typed import typed_date, typed_score

MOST_YEARS_OFF = 5


class FarOutside(InputError):  # noqa: N818
    """Likely a slip, but a mark that all pass or all fail can be meant, so the user is asked."""


def mark_in(records: Records, subject: Mapping[str, Any], text: str, sure_of: str | None) -> float:
    score = pl.col("score")
    own = records.usable.filter(subject=subject["subject"])
    low, typical, high = own.select(low=score.min(), typical=score.median(), high=score.max()).row(
        0
    )
    mark = typed_score(text, subject, typical)
    if low is not None and not subject["_scale"] and text != sure_of:
        margin = max((high - low) / 2, abs(high) / 10)
        if not low - margin <= mark <= high + margin:
            message = later(
                "A pass mark of {mark} is far outside the results in {subject}, which run from "
                "{low} to {high}. Nothing was saved. Correct it, or tick that you mean it."
            )
            shown = {"mark": mark, "low": low, "high": high}
            values = {name: show_score(score, subject) for name, score in shown.items()}
            raise FarOutside(message, subject=subject["subject"], **values)
    return int(mark) if mark == int(mark) else mark


def next_test_in(records: Records | None, text: str) -> datetime.date:
    day = typed_date(text)
    last_test = records.results["date"].dt.year().max() if records else None
    years = [datetime.date.today().year, *([last_test] if isinstance(last_test, int) else [])]
    if all(abs(day.year - year) > MOST_YEARS_OFF for year in years):
        raise InputError("The next test cannot be in the year {year}.", year=f"{day.year:04}")
    return day
