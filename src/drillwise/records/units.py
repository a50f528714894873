"""Units of measure: their spellings, and converting between them."""

from fractions import Fraction
from functools import cache

from drillwise.records.vocabulary import folded, key, meanings, pattern, words


@cache
def known_unit(text: str) -> str | None:
    """drillwise's name for a unit. Every way of writing minutes with seconds is "s"."""
    if any(pattern("units", name).fullmatch(folded(text)) for name in ("clock", "minutes.seconds")):
        return "s"
    return meanings("units", "spellings").get(key(text))


def canonical(unit: str | None) -> str | None:
    return known_unit(unit) or folded(unit) if unit else None


def factor(source: str | None, target: str | None) -> Fraction | None:
    """What a number in `source` is multiplied by to be in `target`; None if nothing is."""
    source, target = canonical(source), canonical(target)
    if source is None or target is None or source == target:
        return Fraction(1)
    sizes = words("units")["sizes"]
    if source in sizes and target in sizes and sizes[source][0] == sizes[target][0]:
        return Fraction(sizes[source][1]) / Fraction(sizes[target][1])
    return None
