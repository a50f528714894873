"""Numbers as people type them: with a unit, a decimal comma or separators for thousands."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from statistics import mode

import numpy as np

from drillwise.records.units import factor, known_unit
from drillwise.records.vocabulary import folded
from drillwise.values.cells import Cells, Floats

POINT, COMMA = "decimal-point", "decimal-comma"
WHOLE_UNITS = ("ml", "reps")
"""Those of which 3.808 is likelier to be thousands than a fraction."""

_MARKS = str.maketrans("−–—负。’", "----.'")
_TYPED = re.compile(r"([+-]?) ?([0-9][0-9.,' ]*?|[.,][0-9]+) ?([^0-9.,' ].*)?")
_FEET = re.compile(r"(\d{1,3}) ?(?:ft|feet) ?(\d\d?(?:\.\d+)?) ?(?:in|inches)?")
_GROUPED = r"[1-9][0-9]{{0,2}}(?:[{} '][0-9]{{3}})+"
_VALID = {
    POINT: re.compile(rf"(?:{_GROUPED.format(',')}|[0-9]*)(?:\.[0-9]*)?"),
    COMMA: re.compile(rf"(?:{_GROUPED.format('.')}|[0-9]*)(?:,[0-9]*)?"),
}


@dataclass(frozen=True)
class Numbers:
    values: Floats
    """One for each distinct text, NaN where it is not a number."""
    unit: str | None
    mark: str | None
    """The decimal mark, where any text depends on it."""
    in_doubt: bool = False


def read_numbers(
    cells: Cells, unit: str | None = None, mark: str | None = None, usual_mark: str | None = None
) -> Numbers:
    """`mark` is the user's word on the decimal mark; `usual_mark` is what the table suggests."""
    values = cells.numbers.copy()
    typed = {code: parts for code, text in cells.words.items() if (parts := _split(text))}
    has_commas = any("," in digits for _, digits, _ in typed.values())
    may_be_grouped = unit in WHOLE_UNITS and not mark and usual_mark != COMMA
    in_doubt = may_be_grouped and cells.mostly(r"[1-9]\d{0,2}\.\d{3}")
    if has_commas or COMMA in (mark, usual_mark):
        dotted = cells.texts.str.contains(".", literal=True).fill_null(False).to_numpy()
        for code in np.flatnonzero(dotted & ~np.isnan(values)).tolist():
            typed[code] = _split(cells.texts[code]) or ("", "x", None)
        mark = mark or decimal_mark(digits for _, digits, _ in typed.values()) or usual_mark
        # 3,808 beside 950 is thousands.
        in_doubt = mark is None and not (cells.numbers >= 100).any()
    own_units = [own for *_, own in typed.values() if own]
    unit = unit or (mode(own_units) if own_units else None)
    for code, (sign, digits, own) in typed.items():
        number, scale = _number(digits, mark or POINT), factor(own, unit)
        if number is not None and scale is not None:
            values[code] = round((-number if sign == "-" else number) * float(scale), 9)
    return Numbers(values, unit, mark if has_commas else None, in_doubt)


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that most of the telling texts use. 1,234 does not tell, and 12,5 does."""
    votes = sum(
        bool(_VALID[COMMA].fullmatch(text)) - bool(_VALID[POINT].fullmatch(text)) for text in texts
    )
    return None if votes == 0 else COMMA if votes > 0 else POINT


def with_feet(cells: Cells) -> Cells:
    """Where a column is known to hold lengths, 6-2 and 6'2" are feet and inches."""
    typed = r"""^(\d{1,3}) ?['’′-] ?(\d\d?(?:\.\d+)?) ?(?:"|”|''|′′)?$"""
    return cells.with_texts(cells.texts.str.replace(typed, "${1}ft${2}")) if cells.words else cells


def plain_number(text: str) -> float | None:
    """One number without a unit, in which 1,234 is over a thousand and 12,5 is not."""
    parts = _split(text)
    number = _number(parts[1], POINT) if parts and not parts[2] else None
    return -number if parts and number and parts[0] == "-" else number


def is_quantity(text: str) -> bool:
    return _split(text) is not None


@lru_cache(2**16)
def _split(text: str) -> tuple[str, str, str | None] | None:
    """Sign, digits and unit."""
    text = re.sub(r"(?<=\d) / \d+(\.0+)?$", "", folded(text).translate(_MARKS))  # out of so many
    if feet := _FEET.fullmatch(text):
        return "", f"{int(feet[1]) * 12 + float(feet[2] or 0):g}", "in"
    found = _TYPED.fullmatch(text)
    if not found or len(found[2]) > 30 or (found[3] and not known_unit(found[3])):
        return None
    return found[1], found[2], found[3] and known_unit(found[3])


def _number(digits: str, mark: str) -> float | None:
    """A text that can be read only with the other mark is read with that."""
    for way in (mark, POINT, COMMA):
        if _VALID[way].fullmatch(digits) and re.search("[0-9]", digits):
            bare = re.sub("[, ']" if way == POINT else "[. ']", "", digits)
            return float(bare.replace(",", "."))
    return None
