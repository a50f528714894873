"""Finding the tables in a grid: their headers, their rows, and the titles over them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath

import numpy as np
import polars as pl

from drillwise.records.units import known_unit
from drillwise.records.vocabulary import key, meaning, plain, role_of, says
from drillwise.sheets.captions import Caption, line_of, read_caption
from drillwise.sheets.cells import Cells, Grid, Index, Mask, is_number, letters
from drillwise.sheets.dates import looks_like_date
from drillwise.sheets.events import event_named

Row = Sequence[str | None]
KEY_ROLES = ("trainee", "name", "national_id")
TOP_ROWS = 60
MOST_HEADINGS = 5000


@dataclass(frozen=True)
class Block:
    """All the rows of a sheet that stand under the same headers."""

    file: str
    sheet: str | None
    headers: list[tuple[str, ...]]
    """Each column's header texts, from the top down."""
    columns: list[Cells]
    places: list[int]
    """Each column's place in the sheet, from 0."""
    rows: Index
    """Each row's place in the sheet, from 0."""
    sections: Index
    """Each row's place in `captions`."""
    captions: list[Caption]
    n_skipped: int = 0
    """Rows of totals, examples and signatures."""

    def take(self, kept: Mask) -> "Block":
        if kept.all():
            return self
        return replace(
            self,
            columns=[column.take(kept) for column in self.columns],
            rows=self.rows[kept],
            sections=self.sections[kept],
            n_skipped=self.n_skipped + int((~kept).sum()),
        )

    def addresses(self, column: int, rows: Index | slice = slice(None)) -> pl.Series:
        return letters(self.places[column]) + pl.Series(self.rows[rows] + 1).cast(pl.String)

    @cached_property
    def is_chinese(self) -> bool:
        return any(re.search("[\u4e00-\u9fff]", text) for header in self.headers for text in header)


@dataclass
class _Run:
    """Rows under one header."""

    headers: list[tuple[str, ...]]
    start: int
    end: int
    top: int
    sections: list[tuple[Index, list[str]]] = field(default_factory=list)


def find_blocks(grid: Grid, header_row: int | None = None) -> list[Block]:
    if not grid.columns:
        return []
    n_filled = np.zeros(len(grid.columns[0]), np.uint16)
    for column in grid.columns:
        n_filled += column.filled
    names = [name for name in (grid.sheet, PurePath(grid.file).stem) if name]
    if grid.names is not None:
        whole = (np.flatnonzero(n_filled), Caption([]))
        return list(_blocks(grid, [(name,) for name in grid.names], [whole], 0))
    runs = _runs(grid, n_filled, header_row)
    if not runs:
        return []
    above = np.flatnonzero(n_filled[: runs[0].top])
    titles = [line_of(row) for row in grid.rows(above)][::-1]
    pending, common = titles, titles
    for run in runs:
        pending = _divide(run, grid, n_filled, pending)
    alike: dict[tuple[tuple[str, ...], ...], list[tuple[Index, Caption]]] = {}
    sections = [(run, rows, lines) for run in runs for rows, lines in run.sections]
    n_examples = 0
    for i, (run, rows, lines) in enumerate(sections):
        if (
            lines
            and says("example", lines[0])
            and len(rows) <= 5
            and i + 1 < len(sections)
            and len(lines[0]) < 60
        ):
            n_examples += len(rows)
            common = [line for line in common if line != lines[0]]
            continue
        caption = read_caption([*dict.fromkeys(lines + common)], names, pending)
        alike.setdefault(tuple(run.headers), []).append((rows, caption))
    return [
        b for headers, parts in alike.items() for b in _blocks(grid, [*headers], parts, n_examples)
    ]


def _blocks(
    grid: Grid, headers: list[tuple[str, ...]], parts: list[tuple[Index, Caption]], n_skipped: int
) -> Iterator[Block]:
    """One block, or several where the same list is printed side by side."""
    rows = np.concatenate([rows for rows, _ in parts]).astype(np.uint32)
    sections = np.repeat(np.arange(len(parts), dtype=np.uint32), [len(rows) for rows, _ in parts])
    unbroken = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
    columns = [c.take(slice(rows[0], rows[-1] + 1) if unbroken else rows) for c in grid.columns]
    used = [i for i, column in enumerate(columns) if headers[i] or column.n_distinct]
    named = [i for i in used if headers[i]]
    starts = [i for i in named if headers[i] == headers[named[0]]]
    keys = [headers[i] for i in named if role_of(headers[i][-1]) in KEY_ROLES]
    if not keys or keys.count(keys[0]) != len(starts):
        starts = starts[:1]
    for left, right in zip([0, *starts[1:]], [*starts[1:], len(headers)], strict=True):
        places = [i for i in used if left <= i < right]
        block = Block(
            grid.file, grid.sheet, [headers[i] for i in places], [columns[i] for i in places],
            places, rows, sections, [caption for _, caption in parts], n_skipped,
        )  # fmt: skip
        if len(starts) > 1:
            block = replace(block.take(np.any([c.filled for c in block.columns], 0)), n_skipped=0)
        yield block


def _runs(grid: Grid, n_filled: Index, header_row: int | None) -> list[_Run]:
    top = np.flatnonzero(n_filled[:100_000])[:TOP_ROWS]
    if header_row:
        starts = [header_row - 1] if header_row <= len(n_filled) else []
    else:
        starts = _first_header(top, grid.rows(top))
    if not starts:
        return []
    [first] = grid.rows(np.array(starts))
    if any(role_of(text) in KEY_ROLES for text in first if text):
        starts += _later_headers(grid, starts[0], first)
    runs: list[_Run] = []
    for start in starts:
        if runs and start < runs[-1].start:
            continue  # the lower row of a merged header
        floor = runs[-1].start if runs else 0
        numbers = np.arange(max(start - 2, floor), min(start + 3, len(n_filled)))
        run = _with_whole_header(
            dict(zip(numbers.tolist(), grid.rows(numbers), strict=True)), start
        )
        run.end = len(n_filled)
        if runs:
            runs[-1].end = run.top
        runs.append(run)
    return runs


def _first_header(numbers: Index, rows: Sequence[Row]) -> list[int]:
    """The first row of words that is about as wide as the table; best, one that names an id."""
    widths = [len({*row} - {None}) for row in rows]
    candidates = []
    for i, row in enumerate(rows):
        texts = [text for text in row if text]
        is_keyed = any(
            len(text) < 40 and role_of(text) in KEY_ROLES and text[-1] not in ":："
            for text in texts
        )
        is_wide = widths[i] >= (0.3 if is_keyed else 0.6) * max(widths[i : i + 6])
        n_values = sum(is_number(text) or looks_like_date(text) for text in texts)
        if widths[i] >= 2 and is_wide and (is_keyed or 2 * n_values < len(texts)):
            if is_keyed and not (
                widths[i] == 2 and max(widths[i : i + 6]) > 3 and _n_known(row) < 2
            ):
                return [int(numbers[i])]
            if not _is_title(row):
                candidates.append((-_n_known(row), i))
        if n_values >= 2 and candidates and i > min(candidates)[1] + 5:
            break
    return [int(numbers[min(candidates)[1]])] if candidates else []


def _later_headers(grid: Grid, start: int, first: Row) -> list[int]:
    """Rows that name an id again, as when one list follows another down a sheet."""
    keys = [text for text in first if text and role_of(text) in KEY_ROLES]
    suspects = np.zeros(len(grid.columns[0]), bool)
    for column in grid.columns:
        named = column.texts.str.contains(_KEY_WORDS) | column.texts.is_in(keys)
        if named.any():
            found = named.fill_null(False).to_numpy()[column.codes]
            if found.sum() <= min(len(found) / 2, MOST_HEADINGS):
                suspects |= found
    numbers = np.flatnonzero(suspects[start + 1 :]) + start + 1
    known = {key(text) for text in first if text}
    return [
        number
        for number, row in zip(numbers.tolist(), grid.rows(numbers), strict=True)
        if any(role_of(text) in KEY_ROLES for text in row if text)
        and max(_n_known(row), len(known & {key(text) for text in row if text})) >= 2
        and not any(
            text and key(text) not in known and re.fullmatch(r"\w?[\d.:]+", text) for text in row
        )
    ]


_KEY_WORDS = r"(?i)^\W?(\w{0,3}[号號]|姓 ?名|([a-z]+[ _]?)?(id|name))\W*$"


def _n_known(row: Row) -> int:
    texts = {text for text in row if text and len(text) < 40}
    return sum(bool(role_of(text)) or event_named(text).is_known for text in texts)


def _is_title(row: Row) -> bool:
    texts = [plain(text) for text in row if text]
    is_labelled = any(re.match(r"[^\d(]+:", text) for text in texts)
    return is_labelled or len(set(texts)) < 2


def _with_whole_header(rows: dict[int, Row], start: int) -> _Run:
    """A header may have group names above it, and units or parts of a subject below it."""
    top = bottom = start
    while top - 1 in rows and _is_upper_header(rows[top - 1], rows[start]):
        top -= 1
    while bottom + 1 in rows and _is_lower_header(rows[bottom + 1], rows[start]):
        bottom += 1
    levels = [list(rows[number]) for number in range(top, bottom + 1)]
    # Where merges are lost, as in CSV, a group's name stands only over its first column.
    for depth, level in enumerate(levels[:-1]):
        for i in range(1, len(level)):
            has_part = any(lower[i] for lower in levels[depth + 1 :])
            is_group = level[i - 1] and any(lower[i - 1] for lower in levels[depth + 1 :])
            if level[i] is None and has_part and is_group:
                level[i] = level[i - 1]
    headers = [tuple(filter(None, dict.fromkeys(texts))) for texts in zip(*levels, strict=True)]
    return _Run(headers, bottom + 1, bottom + 1, top)


def _is_upper_header(row: Row, header: Row) -> bool:
    texts = [text for text in row if text]
    under = [below for text, below in zip(row, header, strict=True) if text]
    if not texts or any(re.match(r"[^\d(]+:", plain(text)) or len(text) > 40 for text in texts):
        return False
    over_key = any(role_of(below) in KEY_ROLES for below in under if below)
    if len(set(texts)) == 1:
        return not over_key and next(filter(None, header)) != under[0]
    is_pair = (
        role_of(texts[0])
        and len(set(texts)) <= 4
        and row[[*row].index(texts[0]) + 1] not in (None, texts[0])
    )
    return not is_pair and not any(is_number(text) and len(text) != 4 for text in texts)


def _is_lower_header(row: Row, header: Row) -> bool:
    new = [text for text, above in zip(row, header, strict=True) if text and text != above]
    if not new or any(
        is_number(text) and not says("round", text) and text not in "123" for text in new
    ):
        return False
    keys = [i for i, text in enumerate(header) if text and role_of(text) in KEY_ROLES]
    bare = [text.strip("()[]（）") for text in new]
    n_units = sum(bool(known_unit(text)) and not meaning("sexes", text) for text in bare)
    if (
        n_units
        and not any(re.search(r"\d", text) for text in bare)
        and len(keys)
        and 2 * n_units >= len(new)
    ):
        return True
    if all(text[0] in "([（" for text in new):
        return True
    is_heading = (
        len(set(new)) == 1
        and new[0] == next(filter(None, row))
        and not known_unit(bare[0])
        and not role_of(new[0])
    )
    has_data = any(re.fullmatch(r"[\d:'\"]{3,8}", text) and not says("round", text) for text in new)
    is_numbered = all(text in "123" for text in new)
    if is_numbered and new[:2] != ["1", "2"]:
        return False
    return (
        bool(keys)
        and all(row[i] in (None, header[i]) for i in keys)
        and not is_heading
        and not has_data
    )


def _divide(run: _Run, grid: Grid, n_filled: Index, titles: list[str]) -> list[str]:
    """Split a run's rows at headings, and return the lines that are left under the last."""
    rows = np.flatnonzero(n_filled[run.start : run.end]) + run.start
    headings = _headings(run, grid, rows, n_filled)
    cuts = np.searchsorted(rows, [*headings]).tolist()
    lines, start, own = titles, 0, titles
    for cut, line in zip([*cuts, len(rows)], [*headings.values(), None], strict=True):
        if cut > start:
            run.sections.append(
                (
                    rows[start:cut],
                    lines + [t for t in own if t not in lines and not says("example", t)],
                )
            )
            lines = []
        if line is not None:
            lines = [line, *lines]
        start = cut + 1
    return lines


def _headings(run: _Run, grid: Grid, rows: Index, n_filled: Index) -> dict[int, str]:
    """Rows of words among the data: headings, notes and signatures."""
    named = [i for i, header in enumerate(run.headers) if header]
    keys = [i for i in named if role_of(run.headers[i][-1]) in KEY_ROLES]
    if not keys or not len(rows):
        return {}
    id_column = grid.columns[min(keys, key=lambda i: role_of(run.headers[i][-1]) == "name")]
    # Only rows without a plain id can be such, which leaves few to look at.
    is_plain = id_column.texts.str.contains(r"^[A-Za-z0-9_./•-]{1,24}$").fill_null(False)
    has_digits = id_column.texts.str.contains("[0-9•]").fill_null(False)
    codes = id_column.codes[rows]
    is_odd = ~(is_plain & has_digits).to_numpy()[codes]
    suspects = rows[is_odd]
    if len(suspects) > MOST_HEADINGS:
        suspects = suspects[n_filled[suspects] <= 1][:MOST_HEADINGS]
    ids_are_codes = is_odd.mean() < 0.5
    found = {}
    for number, row in zip(suspects.tolist(), grid.rows(suspects), strict=True):
        texts = [plain(text) for text in row if text]
        is_lone = len(set(texts)) == 1 and not is_number(texts[0])
        if is_lone and not ids_are_codes and len(texts) == 1 and any(row[i] for i in keys):
            is_lone = len(texts[0]) > 30 or any(
                says(p, texts[0]) for p in ("unit", "example", "round")
            )
        label = re.match(r"([^\d(]+):", texts[0])
        if is_lone or (label and (ids_are_codes or role_of(label[1]) or says("note", label[1]))):
            found[number] = line_of(row)
    return found
