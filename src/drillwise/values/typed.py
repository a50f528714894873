"""One value that someone types: a pass mark, a bound, a standard's cell or a form's field."""

import datetime
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from drillwise.errors import InputError
from drillwise.records.units import canonical
from drillwise.records.vocabulary import word_key
from drillwise.values import times
from drillwise.values.cells import Cells
from drillwise.values.dates import readings
from drillwise.values.numbers import read_numbers, with_feet


def score_in(
    text: str, subject: Mapping[str, Any], typical: float | None = None, way: str | None = None
) -> float | None:
    """`subject` is a row of the subject table, and `way` the format of its results.

    A text's readings differ sixtyfold or more, so a `typical` result settles which is meant.
    """
    words = [word_key(word) for word in subject.get("_scale") or ()]
    if word_key(text) in words:
        return words.index(word_key(text))
    unit, cells = canonical(subject.get("unit")), Cells.of_values([text])
    if unit in ("s", None) and (clock := times.parse_clock(text)):
        # A spreadsheet takes 12:30 for a time of day, and nobody's mark is hours to the minute.
        is_misread = clock.ends_in_zeros and clock.readings["h:mm:ss"] >= 5 * 3600
        found = [*([clock.readings["m:ss"]] if is_misread else []), *clock.readings.values()]
    else:
        number = read_numbers(with_feet(cells) if unit != "s" else cells, unit).values
        found = [number[0], *([number[0] / 100] if text.endswith("%") else [])]
        found += [times.in_seconds(number, way)[0]] if way in times.NUMBER_FORMATS else []
    found = [float(value) for value in found if not np.isnan(value)]
    if typical and typical > 0 and all(value > 0 for value in found):
        found.sort(key=lambda value: abs(math.log(value / typical)))
    return next(iter(found), None)


def typed_score(
    text: str, subject: Mapping[str, Any], typical: float | None = None, way: str | None = None
) -> float:
    if (score := score_in(text, subject, typical, way)) is None:
        raise InputError("“{text}” should be a number, or a time such as 13:30.", text=text)
    return score


def typed_date(text: str) -> datetime.date:
    """Only a whole date with one reading is taken: 01/02/2026 has two."""
    days = {day.date() for day in readings(text).values()}
    if len(days) != 1 or sum(map(str.isalnum, text)) < 6 or text.isdecimal():
        raise InputError("“{text}” should be a date such as 2026-09-01.", text=text)
    return days.pop()
