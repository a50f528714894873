"""Where the marks of the small charts go. `templates/charts.html` draws them."""

from collections.abc import Sequence
from typing import NamedTuple

from drillwise.reports.wording import Forecast

HEIGHT, MARGIN = 40, 4
LAST_RESULT, WIDEST_STEP = 108, 30


class Trend(NamedTuple):
    """Past results and the forecast, in whole units of a 150 by 40 box. Better is up."""

    points: str
    low: int
    predicted: int
    high: int
    line: int


class Reach(NamedTuple):
    """A range and a dot, in hundredths of the width. Better is to the right."""

    start: int
    dot: int
    end: int


def line_of(row: Forecast) -> float:
    return row["similar"] if row["pass_mark"] is None else row["pass_mark"]


def trend(past: Sequence[float], row: Forecast) -> Trend:
    values = [row["low"], row["predicted"], row["high"], line_of(row), *past]
    low, predicted, high, line, *heights = _placed(
        values, HEIGHT - MARGIN, MARGIN, row["higher_is_better"]
    )
    step = min(WIDEST_STEP, (LAST_RESULT - MARGIN) // max(len(past) - 1, 1))
    first = LAST_RESULT - step * (len(past) - 1)
    points = " ".join([f"{first + step * n},{height}" for n, height in enumerate(heights)])
    return Trend(points, low, predicted, high, line)


def reach(row: Forecast) -> Reach:
    """A forecast, whose line is in the middle, so that a column of these can be read down."""
    line, sign = line_of(row), 1 if row["higher_is_better"] else -1
    leads = sorted(sign * (row[name] - line) for name in ("low", "predicted", "high"))
    widest = max(-leads[0], leads[-1]) or 1
    start, predicted, end = (round(50 + 46 * lead / widest) for lead in leads)
    return Reach(start, predicted, end)


def fall(row: Forecast, higher_is_better: bool) -> Reach:
    """A result beside the range that was expected for it."""
    low, high, score = _placed([row["low"], row["high"], row["score"]], 4, 96, higher_is_better)
    return Reach(min(low, high), score, max(low, high))


def _placed(values: list[float], worst: int, best: int, higher_is_better: bool) -> list[int]:
    least, most = min(values), max(values)
    if least == most:
        return [(worst + best) // 2] * len(values)
    start, end = (worst, best) if higher_is_better else (best, worst)
    scale = (end - start) / (most - least)
    return [round(start + (value - least) * scale) for value in values]
