"""Subjects marked only by words, such as 优秀 or GO, which are put on an ordered scale."""

from collections.abc import Collection
from functools import cache

from drillwise.records.vocabulary import word_key, words


@cache
def _scales() -> list[dict[str, str]]:
    listed = (scale.split("|") for scale in words("cells")["scales"])
    return [{word_key(word): word for word in scale} for scale in listed]


@cache
def _grade_words() -> set[str]:
    return set().union(*_scales())


def is_grade_word(text: str) -> bool:
    return word_key(text) in _grade_words()


def scale_for(used: Collection[str]) -> list[str] | None:
    """The first known scale with all these words, spelled as the user spells them."""
    spelling = {word_key(word): word for word in used}
    for scale in _scales():
        if spelling.keys() <= scale.keys():
            return [spelling.get(name, word) for name, word in scale.items()]
    return None


def likely_order(used: Collection[str]) -> list[str]:
    """Words from no one scale, by where each usually stands; for the user to confirm."""

    def standing(word: str) -> float:
        places = [
            [*s].index(word_key(word)) / (len(s) - 1) for s in _scales() if word_key(word) in s
        ]
        return min(places, default=0.5)

    return sorted({word_key(word): word for word in used}.values(), key=standing)
