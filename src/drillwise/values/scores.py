"""One subject's cells as scores and statuses, in a format that is decided for them all."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from drillwise.records.tables import STATUSES
from drillwise.records.vocabulary import folded, pattern, says, word_key
from drillwise.values import times
from drillwise.values.cells import Cells, Floats, Mask
from drillwise.values.contents import marks_completion, status_of
from drillwise.values.events import KnownEvent, Span
from drillwise.values.numbers import COMMA, POINT, read_numbers, with_feet
from drillwise.values.scales import is_grade_word

BLANK, UNREADABLE, WORD = range(len(STATUSES), len(STATUSES) + 3)
MEASURED = STATUSES.index("measured")
MOST_GRADE_WORDS = 15
ANY_TIME: Span = (20, 7200)


@dataclass(frozen=True)
class Hints:
    """What is known of a subject before its cells are read."""

    event: KnownEvent
    unit: str | None = None
    time_hint: str | None = None
    chosen: str | None = None
    scale: list[str] | None = None
    usual_mark: str | None = None
    is_tidy: bool = False
    noted: str | None = None
    """How a title or a note says that times are typed, which may be meant of another column."""


@dataclass
class ScoreReading:
    """Each array has an entry for each distinct text."""

    values: Floats
    states: NDArray[np.int8]
    """A place in STATUSES, or BLANK, UNREADABLE or WORD."""
    is_retest: Mask
    unit: str | None = None
    format: str = "number"
    rivals: list[str] = field(default_factory=list)
    """The formats between which the cells cannot decide."""


def read_scores(cells: Cells, hints: Hints) -> ScoreReading:
    if not hints.scale and cells.words and marks_completion(cells):
        hints = replace(hints, scale=["incomplete", "complete"])
    states = np.where(cells.has_text, UNREADABLE, BLANK).astype(np.int8)
    cells, is_retest = _without_retest_marks(cells)
    others: dict[int, str] = {}
    for code, text in cells.words.items():
        status = (
            None
            if hints.scale and word_key(text) in map(word_key, hints.scale)
            else status_of(text)
        )
        if status in (None, "measured"):
            others[code] = text
        else:
            states[code] = (
                BLANK
                if status == "blank"
                else STATUSES.index("pending" if status == "retest" else status)
            )
    numbers = read_numbers(
        with_feet(cells) if hints.event.is_length else cells,
        hints.unit,
        hints.chosen if hints.chosen in (POINT, COMMA) else None,
        hints.usual_mark,
    )
    scores = ScoreReading(numbers.values, states, is_retest, numbers.unit, numbers.mark or "number")
    clocks = {code: clock for code, text in others.items() if (clock := times.parse_clock(text))}
    if _is_timed(cells, clocks, hints):
        _read_times(cells, scores, clocks, hints)
    elif numbers.in_doubt:
        scores.rivals = [POINT, COMMA]
    states[~np.isnan(scores.values)] = MEASURED
    _mark_words(cells, scores, {c: t for c, t in others.items() if states[c] == UNREADABLE}, hints)
    return scores


def _without_retest_marks(cells: Cells) -> tuple[Cells, Mask]:
    """45(补测) is 45, at a retest."""
    is_retest = np.zeros(len(cells.texts), bool)
    marked = {
        code: pattern("cells", "retest").sub("", folded(text)).strip(" ()[]:")
        for code, text in cells.words.items()
        if says("retest", text) and (re.search(r"\d", text) or not status_of(text))
    }
    if not marked:
        return cells, is_retest
    is_retest[[*marked]] = True
    return cells.with_texts(cells.texts.clone().scatter([*marked], [*marked.values()])), is_retest


def _is_timed(cells: Cells, clocks: dict[int, times.Clock], hints: Hints) -> bool:
    if hints.chosen == "number":
        return False
    if hints.chosen not in (None, POINT, COMMA) or hints.time_hint:
        return True
    # 85分 may be points, and 7'6" the length of a jump.
    telling = [code for code in clocks if not re.fullmatch(r"[\d.]+ ?分", cells.words[code])]
    if hints.is_tidy and hints.unit and not telling:
        return False
    if hints.unit in ("s", "min") or (hints.event.timed and hints.unit is None):
        return True
    if 2 * sum(":" in cells.words[code] for code in telling) > cells.n_distinct:
        return True
    is_other = hints.unit or (
        hints.event.is_known
        and not hints.event.timed
        and not any(":" in cells.words[c] for c in telling)
    )
    return not is_other and 4 * len(telling) > int(np.count_nonzero(~np.isnan(cells.numbers)))


def _read_times(
    cells: Cells, scores: ScoreReading, clocks: dict[int, times.Clock], hints: Hints
) -> None:
    numbers = scores.values.copy()
    numbers[[*clocks]] = np.nan
    seconds = np.array(times.read_clocks([*clocks.values()], hints.chosen, hints.event.seconds))
    known = seconds[seconds > 0]
    ways = _number_formats(np.unique(numbers[~np.isnan(numbers)]), known, hints)
    ways = [hints.noted] if hints.noted in ways else ways
    if not ways and not clocks:
        return  # points, say, under the name of a run
    if hints.is_tidy and not clocks and not hints.chosen and ways != [times.SECONDS]:
        scores.rivals = [*dict.fromkeys([*ways, times.SECONDS])]
        return
    scores.values = times.in_seconds(numbers, ways[0]) if ways else numbers * np.nan
    if (
        ways
        and ways[0] in (times.MINUTES_SECONDS, times.DECIMAL_MINUTES)
        and (scores.values > 0).any()
    ):
        # 372 among times such as 6.12 is in seconds already.
        ratio = numbers / np.quantile(scores.values[scores.values > 0], 0.3)
        scores.values = np.where((ratio > 0.4) & (ratio < 3), numbers, scores.values)
    scores.values[[*clocks]] = np.round(seconds, 6)
    scores.unit = "s"
    scores.format = ways[0] if ways and not np.isnan(numbers).all() else "m:ss"
    scores.rivals = ways if len(ways) > 1 else []


def _number_formats(numbers: Floats, clocks: Floats, hints: Hints) -> list[str]:
    """The formats that bare numbers among times may be in; none if they are not times."""
    if hints.chosen in (*times.NUMBER_FORMATS, *times.FRACTIONS):
        return [hints.chosen]
    expected = hints.event.seconds
    by_clock = [times.SECONDS, times.MINUTES_SECONDS, times.MMSS, times.DAYS]
    every = [*times.NUMBER_FORMATS, times.DAYS]
    if hints.time_hint in (*times.NUMBER_FORMATS, *times.FRACTIONS) and times.fitting_formats(
        numbers, [hints.time_hint], expected or (1, 86400)
    ):
        return [hints.time_hint]
    if hints.unit == "min":
        minutes = [times.DECIMAL_MINUTES, times.MINUTES_SECONDS]
        return (
            times.fitting_formats(numbers, minutes, None)
            if times.fitting_formats(numbers, minutes, expected)
            else []
        )
    if (hints.unit == "s" and not hints.time_hint) or hints.is_tidy:
        if expected is None and hints.unit is None and not len(clocks):
            return []
        if times.fitting_formats(numbers, [times.SECONDS], expected):
            return [times.SECONDS]
        others = times.fitting_formats(numbers, every, expected)
        return [*others, times.SECONDS] if others or hints.unit else []
    if len(clocks):
        typical = float(np.median(clocks))
        fits = (
            times.fitting_formats(numbers, by_clock, (typical / by, typical * by))
            for by in (1.4, 4)
        )
        return next(filter(None, fits), [])
    if hints.time_hint:
        ways = times.fitting_formats(numbers, by_clock, expected or ANY_TIME) or by_clock[:2]
        return [times.MMSS] if times.MMSS in ways else ways  # minutes and seconds, as it says
    if expected is None and (numbers % 1 == 0).all():
        every = [times.SECONDS, times.MMSS]  # nobody times a race to the minute
    return times.fitting_formats(numbers, every, expected or (2, ANY_TIME[1]))


def _mark_words(cells: Cells, scores: ScoreReading, unread: dict[int, str], hints: Hints) -> None:
    """Where most cells are words, they are grades; elsewhere a word is a slip."""
    if hints.scale:
        scores.states[scores.states == MEASURED] = UNREADABLE
        on_scale = {word_key(word) for word in hints.scale}
        marked = [
            c for c, text in enumerate(cells.texts.to_list()) if text and word_key(text) in on_scale
        ]
    elif unread:
        counts = cells.counts
        words = [
            code
            for code, text in unread.items()
            if not re.search(r"[\d#•]", text) or is_grade_word(text)
        ]
        if counts[words].sum() <= counts[scores.states == MEASURED].sum():
            return
        graded = [code for code in words if is_grade_word(unread[code])]
        marked = graded if counts[graded].sum() >= 0.8 * counts[words].sum() else words
        is_mixed = marked is not graded and (scores.states == MEASURED).any()
        if is_mixed or len({word_key(unread[code]) for code in marked}) > MOST_GRADE_WORDS:
            return
        scores.states[scores.states == MEASURED] = UNREADABLE
    else:
        return
    scores.states[marked] = WORD
    scores.values = scores.values * np.nan
    scores.format, scores.rivals = "grade words", []
