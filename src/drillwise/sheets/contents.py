"""What a column seems to hold, going by its cells alone."""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from drillwise.records.units import known_unit
from drillwise.records.vocabulary import BRACKETS, has_chinese, meaning, plain, says
from drillwise.sheets.cells import Cells, Floats
from drillwise.sheets.dates import looks_like_date
from drillwise.sheets.numbers import is_quantity
from drillwise.sheets.privacy import HIDDEN
from drillwise.sheets.scales import is_grade_word
from drillwise.sheets.times import parse_clock

SPOILED_ID = r"^[0-9](\.[0-9]+)?[Ee]\+[1-9][0-9]$"
LEAST_SHARE = {"measures": 0.5, "sexes": 0.95}


@lru_cache(2**16)
def status_of(text: str) -> str | None:
    """A status word, even with a reason beside it, as in 免测(伤), 因病缺考 or "Absent - sick"."""
    if len(text) > 40:
        return None
    first = re.split(r" - |[,;:]", re.sub(BRACKETS, "", plain(text)))[0]
    found = meaning("statuses", text) or (
        meaning("statuses", first) if first.strip(" -.") else None
    )
    is_short = len(text) <= (6 if has_chinese(text) else 20) and not re.search(r"\d", text)
    within = (name for name in ("exempt", "pending", "unfinished", "absent") if says(name, text))
    return found or (next(within, None) if is_short else None)


def is_measure(text: str) -> bool:
    return (
        is_quantity(text)
        or parse_clock(text) is not None
        or bool(re.fullmatch(r"[-\d.]+[eE][+-]?\d+", text))
    )


def content_of(cells: Cells) -> str | None:
    """One word for what most cells are, leaving statuses aside; None if all are blank."""
    texts = [text for text in cells.sample if not status_of(text)]
    if not texts:
        return "statuses" if any(status_of(text) != "blank" for text in cells.sample) else None
    counts = Counter(content for text in texts for content in _contents(text))
    found = (name for name in _TESTS if counts[name] >= LEAST_SHARE.get(name, 0.7) * len(texts))
    return next(found, "words")


@lru_cache(2**16)
def _contents(text: str) -> list[str]:
    return [name for name, test in _TESTS.items() if test(text)]


def _is_code(text: str) -> bool:
    """Such as B11401, 00104 or 20260001: too long or too oddly spelled to be a measure."""
    if re.fullmatch(SPOILED_ID, text):
        return True
    if re.fullmatch(r"\d+", text):
        return len(text) >= 6 or (len(text) > 2 and text[0] == "0")
    return (
        bool(re.fullmatch(r"(?=.*\d\d)[A-Za-z0-9_/-]{3,24}", text))
        and not is_measure(text)
        and not says("round", text)
    )


_TESTS: dict[str, Callable[[str], object]] = {
    "national ids": lambda text: text == HIDDEN,
    "dates": looks_like_date,
    "codes": _is_code,
    "measures": is_measure,
    "sexes": lambda text: meaning("sexes", text),
    "grades": is_grade_word,
    "units": known_unit,
}


def row_numbers(cells: Cells, n_rows: int = 2000) -> Floats:
    return cells.numbers[cells.codes[:n_rows]]


def is_serial(cells: Cells) -> bool:
    """1, 2, 3 and so on, perhaps starting again for each class."""
    numbers = row_numbers(cells)
    numbers = numbers[~np.isnan(numbers)]
    return (
        len(numbers) >= 3
        and numbers[0] == 1
        and bool(np.mean((np.diff(numbers) == 1) | (numbers[1:] == 1)) > 0.9)
        and numbers.max() >= 3
    )


def is_ranking(cells: Cells) -> bool:
    """Whether each number is one more than the count of those below it."""
    numbers = np.sort(cells.numbers[cells.codes]) if len(cells) <= 100_000 else np.array([])
    numbers = numbers[~np.isnan(numbers)]
    return len(set(numbers)) >= 7 and np.array_equal(np.searchsorted(numbers, numbers) + 1, numbers)


def is_total_of(cells: Cells, others: list[Cells]) -> bool:
    """Whether a column is the sum or the mean of the others, or of the last few of them."""
    total = row_numbers(cells, 200)
    known = ~np.isnan(total)
    if len(set(total[known])) < 4:
        return False
    running = np.zeros(len(total))
    for n, other in enumerate(reversed(others[-40:]), 1):
        running += np.nan_to_num(row_numbers(other, 200))
        if n > 1 and any(np.mean(abs(running / by - total)[known] < 0.051) > 0.9 for by in (1, n)):
            return True
    return False


def moves_with(cells: Cells, other: Cells) -> bool:
    """Whether two columns rank their rows much alike, as a result and its points do."""
    pairs = np.array([row_numbers(cells), row_numbers(other)])
    pairs = pairs[:, ~np.isnan(pairs).any(0)]
    if pairs.shape[1] < 3 or not np.ptp(pairs, axis=1).all():
        return True
    return bool(abs(np.corrcoef(pairs.argsort().argsort()).flat[1]) > 0.7)


def n_repeats(*columns: Cells) -> int:
    """How many rows repeat an earlier one in these columns, among the first few thousand."""
    rows = np.array([column.codes[:5000] for column in columns])[:, columns[0].filled[:5000]]
    return rows.shape[1] - np.unique(rows, axis=1).shape[1]
