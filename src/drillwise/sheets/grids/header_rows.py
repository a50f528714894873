"""Which rows of a grid are headers. One header may take several rows, and may come again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from drillwise.records.units import known_unit
from drillwise.records.vocabulary import key, meaning, plain, role_of, says
from drillwise.sheets.grids.grid import Grid
from drillwise.values.cells import Index, is_number
from drillwise.values.dates import looks_like_date
from drillwise.values.events import event_named

Row = Sequence[str | None]

KEY_ROLES = ("trainee", "national_id", "name")
TOP_ROWS = 60
MOST_HEADERS = 5000
MOST_TURNED_ROWS = 600
LABEL = re.compile(r"([^\d(]+):")
_VALUE = re.compile(r"""[A-Z]*[-\d.,:'"]*\d"?""")
_KEY_WORD = r"^\*?([^0-9]{0,4}[号號]|姓 ?名|[A-Za-z_ ]*(ID|[Ii]d|[Nn]ame|NAME))\*?$"


@dataclass(frozen=True)
class HeaderRows:
    top: int
    bottom: int
    texts: tuple[tuple[str, ...], ...]
    """Each column's, from the top down."""
    key: int
    """The column that seems to hold the ids."""


def find_headers(grid: Grid, n_filled: Index, chosen_row: int | None) -> list[HeaderRows]:
    """`n_filled` counts each row's filled cells; `chosen_row` is the user's word, from 1."""
    top = np.flatnonzero(n_filled[:100_000])[:TOP_ROWS]
    if chosen_row:
        start = chosen_row - 1 if chosen_row <= len(n_filled) and n_filled[chosen_row - 1] else None
    else:
        place = _first_header(grid.rows(top))
        start = None if place is None else int(top[place])
    if start is None:
        return []
    found: list[HeaderRows] = []
    for row in (start, *_later_headers(grid, start)):
        floor = found[-1].bottom + 1 if found else 0
        if row >= floor:  # or else it is the lower row of a merged header
            near = np.arange(max(row - 2, floor), min(row + 3, len(n_filled)))
            found.append(_whole(dict(zip(near.tolist(), grid.rows(near), strict=True)), row))
    return found


def has_trainees_in_columns(grid: Grid, header: HeaderRows) -> bool:
    """Whether the word for ids has ids beside it, and other headers under it."""
    if len(grid.columns[0]) > MOST_TURNED_ROWS:
        return False
    [row] = grid.rows(np.array([header.top]))
    if _key_columns(row) != [header.key] or len(beside := _texts(row[header.key + 1 :])) < 2:
        return False
    under_key = grid.columns[header.key].by_row()[header.top + 1 :]
    below = [*{*_texts(under_key.to_list())} - {row[header.key]}]
    if any(re.fullmatch(r"[A-Za-z]*\d+", text) for text in below):
        return False
    return 2 * _n_known(below) >= len(below) > 0 and 4 * _n_known(beside) < len(beside)


def _texts(row: Row) -> list[str]:
    return [text for text in row if text]


def _key_columns(row: Row) -> list[int]:
    """Those whose header is a word for an id or a name, best first."""
    roles = [role_of(t) if t and len(t) < 40 and t[-1] not in ":：" else None for t in row]
    return [i for wanted in KEY_ROLES for i, role in enumerate(roles) if role == wanted]


def _n_known(row: Row) -> int:
    texts = {text for text in _texts(row) if len(text) < 40}
    return sum(bool(role_of(text)) or event_named(text).is_known for text in texts)


def _is_labelled(row: Row) -> bool:
    return any(LABEL.match(plain(text)) for text in _texts(row))


def _first_header(rows: Sequence[Row]) -> int | None:
    """The first row that names an id; else the row of words that most looks like a header."""
    widths = [len({*_texts(row)}) for row in rows]
    candidates: list[tuple[bool, int, int, int]] = []
    for i, row in enumerate(rows):
        texts, share = _texts(row), widths[i] / max(widths[i : i + 7])
        n_values = sum(is_number(text) or looks_like_date(text) for text in texts)
        if n_values and candidates and i > candidates[-1][-1] + 2:
            break  # well into the data
        if candidates and widths[i] > 1 and len(_key_columns(row)) == len(texts):
            return i  # the words for people, with the subjects above and to the right
        if widths[i] < 2 or share < 0.25:
            continue
        below, first = rows[min(i + 1, len(rows) - 1)], list(row).index(texts[0])
        if keys := _key_columns(row):
            # "Exported by, User" names an id too, but is narrow and has other details under it.
            if widths[i] > 2 or share == 1 or below[keys[0]] in (None, row[keys[0]]):
                return i
            if not (len(_texts(below)) < 2 or _n_known(below) or _is_labelled(below)):
                return i
        is_upper = below[first] in (None, texts[0]) and _n_known(below) > 1
        is_wide = share >= 0.6 or is_upper or (widths[i] > 2 and _n_known(row) > 1)
        over_numbers = _over_numbers(row, rows[i + 1 :] or rows[-3:i])
        is_wide |= not candidates and len({*over_numbers}) > 2
        is_words = 2 * n_values < len(texts) or all(map(_is_occasion, texts[1:]))
        if is_wide and is_words and not (keys or _is_labelled(row) or _are_values(over_numbers)):
            candidates.append((n_values > 0, first, -widths[i], i))
    return min(candidates)[-1] if candidates else None


def _is_occasion(text: str) -> bool:
    return looks_like_date(text) or bool(says("round", text))


def _is_figure(text: str) -> bool:
    return bool(_VALUE.fullmatch(text)) and not text[0].isalpha()


def _over_numbers(row: Row, below: Sequence[Row]) -> list[str]:
    """A row's texts, once for each number that stands under them in the next few rows."""
    pairs = (pair for other in below[:5] for pair in zip(row, other, strict=True))
    return [own for own, under in pairs if own and under and _is_figure(under)]


def _are_values(texts: list[str]) -> bool:
    return sum(_is_figure(text) and not _is_occasion(text) for text in texts) > 0.7 * len(texts)


def _later_headers(grid: Grid, start: int) -> list[int]:
    """Rows that name the id again, as when one list follows another down a sheet."""
    [first] = grid.rows(np.array([start]))
    key_texts = [first[i] for i in _key_columns(first)] or _texts(first)[:1]
    key_words = "|".join([_KEY_WORD, *(f"^{pl.escape_regex(str(text))}$" for text in key_texts)])
    suspects = np.zeros(len(grid.columns[0]), bool)
    for column in grid.columns:
        found = column.rows_with(column.containing(key_words))
        if np.count_nonzero(found) <= MOST_HEADERS:
            suspects |= found
    numbers = np.flatnonzero(suspects[start + 1 :]) + start + 1
    known = {key(text) for text in _texts(first)}

    def is_header(row: Row) -> bool:
        new = [text for text in _texts(row) if key(text) not in known]
        is_alike = len({*_texts(row)}) - len({*new}) >= 2
        has_values = any(re.fullmatch(r"[A-Za-z]*[\d.:]{2,}|\d", text) for text in new)
        return not has_values and (is_alike or (bool(_key_columns(row)) and _n_known(row) >= 2))

    return [
        n for n, row in zip(numbers.tolist(), grid.rows(numbers), strict=True) if is_header(row)
    ]


def _whole(rows: dict[int, Row], start: int) -> HeaderRows:
    """A header may have group names above it, and units or parts of a subject below it."""
    header = rows[start]
    keys = _key_columns(header) or [next(i for i, text in enumerate(header) if text)]
    top = bottom = start
    while top - 1 in rows and _is_upper(rows[top - 1], header, keys):
        top -= 1
    while bottom + 1 in rows and _is_lower(rows[bottom + 1], header, keys):
        bottom += 1
    levels = [list(rows[number]) for number in range(top, bottom + 1)]
    # A row of full marks may stand between the words for people and the subjects above them.
    is_apart = len(_key_columns(header)) == len(_texts(header)) and top == bottom
    if is_apart and start - 2 in rows and any(map(_is_figure, _texts(rows[start - 1]))):
        top = start - 2
        levels = [[own or above for own, above in zip(header, rows[top], strict=True)]]
    # Where merges are lost, as in CSV, a group's name stands only over its first column.
    for depth, level in enumerate(levels[:-1]):
        has_parts = [any(texts) for texts in zip(*levels[depth + 1 :], strict=True)]
        for i in range(1, len(level)):
            in_same_group = all(upper[i] == upper[i - 1] for upper in levels[:depth])
            if level[i] is None and has_parts[i] and has_parts[i - 1] and in_same_group:
                level[i] = level[i - 1]
    texts = tuple(tuple(dict.fromkeys(_texts(column))) for column in zip(*levels, strict=True))
    if not _key_columns(header):
        keys = [i for i, own in enumerate(texts) if own and role_of(own[-1]) != "ignore"] or keys
    return HeaderRows(top, bottom, texts, keys[0])


def _is_upper(row: Row, header: Row, keys: list[int]) -> bool:
    texts = _texts(row)
    if not texts or _is_labelled(row) or max(map(len, texts)) > 40:
        return False
    start = list(row).index(texts[0])
    if len({*texts}) == 1:  # a title, unless it stands over the subjects alone
        return start > max(keys) and start > list(header).index(_texts(header)[0])
    is_label = role_of(texts[0]) and len({*texts}) <= 4 and row[start + 1] not in (None, texts[0])
    return not is_label and not any(is_number(text) and len(text) != 4 for text in texts)


def _is_lower(row: Row, header: Row, keys: list[int]) -> bool:
    new = [
        text
        for text, above in zip(row, header, strict=True)
        if text and text not in (above, "-", "/")
    ]
    if not new:
        return False
    under_no_key = all(row[i] in (None, header[i]) for i in keys)
    if numbers := [t for t in new if _VALUE.fullmatch(t) and not _is_occasion(t)]:
        return under_no_key and numbers[:2] == ["1", "2"] and {*numbers} <= {*"12345"}  # attempts
    bare = [text.strip("()[]（）") for text in new]
    n_units = sum(
        bool(known_unit(text)) and (text == "m" or not meaning("sexes", text)) for text in bare
    )
    if 2 * n_units >= len(new) or all(text[0] in "([（" for text in new):
        return not any(re.search(r"\d", row[i] or "") for i in keys)
    is_heading = {*new} == {_texts(row)[0]} and not role_of(new[0])
    return under_no_key and not is_heading
