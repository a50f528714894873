"""What a column seems to hold, going by its cells alone."""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache

from drillwise.national_ids import HIDDEN
from drillwise.records.units import known_unit
from drillwise.records.vocabulary import BRACKETS, has_chinese, meaning, plain, says, word_key
from drillwise.values.cells import Cells
from drillwise.values.dates import looks_like_date
from drillwise.values.numbers import is_quantity
from drillwise.values.scales import is_grade_word
from drillwise.values.times import parse_clock

SPOILED_ID = r"^[0-9](\.[0-9]+)?[Ee]\+[1-9][0-9]$"
_PLAIN = re.compile(r"-?(0|[1-9][0-9]{0,4})(\.[0-9]+)?")
"""Most cells are such, and need no further look."""
LEAST_SHARE = {"measures": 0.5, "sexes": 0.95}


@lru_cache(2**16)
def status_of(text: str) -> str | None:
    """A status word, even with a reason beside it, as in 免测(伤), 因病缺考 or "Absent - sick"."""
    if len(text) > 40 or _PLAIN.fullmatch(text):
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


def marks_completion(cells: Cells) -> bool:
    """Whether complete and incomplete are the marks themselves, with no number beside them."""
    words = cells.sample
    return all(status_of(word_key(it)) for it in words) and "complete" in map(word_key, words)


def content_of(cells: Cells) -> str | None:
    """One word for what most cells are, leaving statuses aside; None if all are blank."""
    texts = [text for text in cells.sample if not status_of(text)]
    if marks_completion(cells):
        return "grades"
    if not texts:
        return "statuses" if any(status_of(text) != "blank" for text in cells.sample) else None
    counts = Counter(content for text in texts for content in _contents(text))
    found = (name for name in _TESTS if counts[name] >= LEAST_SHARE.get(name, 0.7) * len(texts))
    return next(found, "words")


@lru_cache(2**16)
def _contents(text: str) -> list[str]:
    if _PLAIN.fullmatch(text):
        return ["measures"]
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
    "emails": re.compile(r"\S+@\S+\.\w+").fullmatch,
    "dates": looks_like_date,
    "codes": _is_code,
    "measures": is_measure,
    "sexes": lambda text: meaning("sexes", text),
    "grades": is_grade_word,
    "units": known_unit,
}
