"""The order that names give: of files, of sheets and of undated rounds."""

import re
from collections.abc import Sequence

from drillwise.records.vocabulary import folded, words

_TURNS = {
    word: turn
    for series in words("cells")["in_turn"]
    for turn, alike in enumerate(series.split(), 1)
    for word in alike.split("|")
}
_WORDS = (
    rf"(?<![a-z]){word}(?![a-z])" if word.isascii() else word
    for word in sorted(_TURNS, key=len, reverse=True)
)
_COUNTED = rf"([0-9]+|{'|'.join(_WORDS)})"


def chronological(name: str) -> list[tuple[int, str]]:
    """A key that puts Week 2 before Week 10, 第二季度 before 第三季度, and spring before autumn.

    `ordering` has the order in which names are shown, which knows nothing of time.
    """
    parts = re.split(_COUNTED, folded(name))
    return [
        (_TURNS.get(part) or int(part[:30]), "") if i % 2 else (0, part)
        for i, part in enumerate(parts)
    ]


def in_turn(names: Sequence[str]) -> list[str] | None:
    """The names from the earliest, or None if they do not give their order."""
    turns = [_turn(name) for name in names]
    has_years = all(turn[0] for turn in turns)
    # Without a year, autumn may come before spring or after it.
    has_seasons = any(re.search("autumn|fall|秋", folded(name)) for name in names)
    if len({*turns}) < len(turns) or (has_seasons and not has_years):
        return None
    is_alike = len({(bool(turn[0]), len(turn)) for turn in turns}) == 1
    is_told = is_alike or (has_years and len({turn[0] for turn in turns}) == len(turns))
    return sorted(names, key=_turn) if is_told else None


def _turn(name: str) -> tuple[int, ...]:
    """The year, or 0, and then whatever else counts in a name."""
    counts = [count for count, _ in chronological(name)[1::2]]
    year = next((count for count in counts if 1950 <= count <= 2100), 0)
    return year, *(count for count in counts if not year or count != year)
