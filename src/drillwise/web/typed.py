"""Pass marks and dates as an officer types them, checked against the results."""

import datetime
from collections.abc import Mapping
from typing import Any

import polars as pl

from drillwise.errors import InputError
from drillwise.language import later
from drillwise.records import Records
from drillwise.standards.notation import clock
from drillwise.standards.units import show_score
from drillwise.web.forms import number_in

MOST_YEARS_OFF = 5


class FarOutside(InputError):  # noqa: N818
    """Likely a slip, but a mark that all pass or all fail can be meant, so the user is asked."""


def mark_in(
    records: Records | None, subject: Mapping[str, Any], text: str, sure_of: str | None
) -> float:
    if subject["_scale"] and text in subject["_scale"]:
        return subject["_scale"].index(text)
    time = clock(text) if subject["unit"] == "s" else None
    mark = (time[0] or 0) * 3600 + time[1] * 60 + time[2] if time else number_in(text)
    assert mark is not None and records is not None
    scores = records.usable.filter(subject=subject["subject"])["score"]
    low, high = scores.to_frame().select(low=pl.min("score"), high=pl.max("score")).row(0)
    if low is not None and text != sure_of:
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
    try:
        day = datetime.date.fromisoformat(text)
    except ValueError:
        raise InputError("“{text}” is not a date such as 2027-03-31.", text=text) from None
    last_test = records.results["date"].dt.year().max() if records else None
    years = [datetime.date.today().year, *([last_test] if isinstance(last_test, int) else [])]
    if all(abs(day.year - year) > MOST_YEARS_OFF for year in years):
        raise InputError("The next test cannot be in the year {year}.", year=f"{day.year:04}")
    return day
