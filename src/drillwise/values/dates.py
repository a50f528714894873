"""Dates as people write them. The order of day and month is decided for a whole column."""

import datetime
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from drillwise.records.tables import DATE
from drillwise.records.vocabulary import folded
from drillwise.values.cells import FEW_TEXTS, Cells

ORDERS = ("day-first", "month-first", "year-first")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
REPUBLIC_YEAR_ZERO = 1911
SERIAL_DAY_ZERO = datetime.datetime(1899, 12, 30)

_MONTH = rf"(?:{'|'.join(MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?\.?"
_CLOCK = re.compile(
    r"(?:(?<=\d)t|[ ,]+|(?<=日))([上下]午)? ?(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)?"
    r" ?(?:z|utc|[+-]\d\d:?(?:\d\d)?)?$"
)
_WEEKDAY = re.compile(
    r"\(?(星期|周)[一二三四五六日天]\)?|\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b,?"
)
DATE_IN_TEXT = re.compile(
    r"(?<![\d.])(?:(?:民国)?\d{2,4} ?年 ?\d\d? ?月 ?\d\d? ?[日号]?|\d\d? ?月 ?\d\d? ?[日号]"
    r"|\d{3,4}([-/._])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{4}|\d\d)|(?:20\d|1[01])\d[01]\d[0-3]\d"
    rf"|\d\d?(?:st|nd|rd|th)?[ -]?{_MONTH}[ ,-]*(?:\d{{4}}|\d\d)"
    rf"|\b{_MONTH}(?: \d\d?(?:st|nd|rd|th)?,? |[ -](?=20|19))\d{{4}})(?!\d)"
)


@dataclass(frozen=True)
class Dates:
    values: pl.Series
    """One for each distinct text."""
    order: str | None
    """The order of day and month, where any text needed one."""
    rivals: tuple[str, ...] = ()
    """The orders between which the texts cannot decide."""


def read_dates(cells: Cells, order: str | None, year: int | None, chinese: bool) -> Dates:
    """`year` completes dates such as 3月5日."""
    values = pl.Series(dtype=DATE).clear(len(cells.texts))
    if len(values) > FEW_TEXTS:  # times of day make nearly every cell different
        iso = cells.texts.str.extract(
            r"^((19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}[ T][0-9:]{8})[.0-9]*Z?$"
        )
        iso = iso.str.replace("T", " ")
        values = iso.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
    codes = np.flatnonzero(values.is_null().to_numpy() & cells.has_text)
    found = [readings(text, year) for text in cells.texts_of(codes)]
    open_ended = [choices for choices in found if choices and None not in choices]
    rivals: tuple[str, ...] = ()
    if not open_ended:
        order = None
    elif order is None:
        rivals = _fitting_orders(open_ended, chinese)
        order = rivals[0]
    dates = pl.Series([choices.get(None) or choices.get(order) for choices in found], dtype=DATE)
    return Dates(values.scatter(codes, dates), order, rivals if len(rivals) > 1 else ())


def _fitting_orders(
    found: list[dict[str | None, datetime.datetime]], chinese: bool
) -> tuple[str, ...]:
    fitting = [order for order in ORDERS if all(order in choices for choices in found)]
    if "year-first" in fitting and (chinese or len(fitting) == 1):
        return ("year-first",)
    fitting = [order for order in fitting if order != "year-first"]
    if not fitting:
        # One slip among many telling dates is a problem in its cell, and no reason to ask.
        n_misfits = {order: sum(order not in choices for choices in found) for order in ORDERS[:2]}
        best, other = sorted(n_misfits, key=n_misfits.__getitem__)
        return (best,) if n_misfits[other] >= 5 * n_misfits[best] else (best, other)
    agree = all(len({choices[order] for order in fitting}) == 1 for choices in found)
    # Tests fall close together, so the order that scatters them less is proposed.
    fitting.sort(key=lambda order: max(c[order] for c in found) - min(c[order] for c in found))
    return tuple(fitting[:1] if agree else fitting)


@lru_cache(2**16)
def readings(text: str, year: int | None = None) -> dict[str | None, datetime.datetime]:
    """The date that a text is in each order; under None where it can be only one."""
    text = _WEEKDAY.sub("", folded(text)).strip()
    clock = datetime.timedelta()
    if found := _CLOCK.search(text):
        half, hours = found[1] or found[5], int(found[2])
        hours = hours % 12 + 12 * (half in ("pm", "下午")) if half else hours
        clock = datetime.timedelta(hours=hours, minutes=int(found[3]), seconds=int(found[4] or 0))
        text = text[: found.start()]
    if re.fullmatch(r"[1-6][0-9]{4}(\.[0-9]+)?", text):
        return {None: SERIAL_DAY_ZERO + datetime.timedelta(seconds=round(float(text) * 86400))}
    if re.fullmatch(r"[6-9][0-9]{8}|1[0-9]{9}", text):  # Unix time
        return {None: datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=int(text))}
    dates = {order: _date(*parts) for order, parts in _parts(text.removesuffix(".0"), year).items()}
    return {order: date + clock for order, date in dates.items() if date}


def looks_like_date(text: str) -> bool:
    """Bare numbers do not, since most of those that could be dates are not."""
    return bool(DATE_IN_TEXT.match(folded(text)) and not text.isdigit() and readings(text, 2000))


def _parts(text: str, year: int | None) -> dict[str | None, tuple[str, str, str]]:
    """Year, month and day in each possible order."""
    text = text.replace("'", "")
    if found := re.fullmatch(
        r"([0-9]{3,4})([0-9]{2})([0-9]{2})|((?:19|20)[0-9]{2})([0-9]{2})?", text
    ):
        return {None: (found[1] or found[4], found[2] or found[5] or "1", found[3] or "1")}
    numbers = re.findall("[0-9]+", text)
    if name := re.search(_MONTH, text):
        month = str(MONTHS.index(name[0][:3]) + 1)
        if len(numbers) == 2:
            day, named_year = numbers[::-1] if len(numbers[0]) == 4 else numbers
            return {None: (named_year, month, day)}
        if len(numbers) == 1 and (year or len(numbers[0]) == 4):
            alone = numbers[0]
            return {None: (alone, month, "1") if len(alone) == 4 else (str(year), month, alone)}
        return {}
    if re.search(r"[^0-9\s/._\-年月日号民国]", text):
        return {}
    if len(numbers) == 2 and len(numbers[0]) == 4:
        numbers.append("1")
    elif len(numbers) == 2 and year:
        numbers = [str(year), *numbers] if "月" in text else [*numbers, str(year)]
    if len(numbers) != 3:
        return {}
    a, b, c = numbers
    if len(a) > 2 or "年" in text:
        return {None: (a.zfill(3) if "民国" in text else a, b, c)}
    return dict(zip(ORDERS, [(c, b, a), (c, a, b), (a, b, c)], strict=True))


def _date(year: str, month: str, day: str) -> datetime.datetime | None:
    if len(year) not in (2, 3, 4) or len(month) > 2 or len(day) > 2:
        return None
    number = int(year)
    if len(year) == 3:
        number += REPUBLIC_YEAR_ZERO
    elif len(year) == 2:
        number += 2000 if number < 50 else 1900
    try:
        return datetime.datetime(number, int(month), int(day)) if 1900 <= number <= 2100 else None
    except ValueError:
        return None
