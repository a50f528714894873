"""The tables in a grid: the rows under each header, and the titles over them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath

import numpy as np
import polars as pl

from drillwise.records.vocabulary import has_chinese, meaning, plain, role_of, says
from drillwise.sheets.grids.captions import Caption, line_of, read_caption
from drillwise.sheets.grids.grid import Grid, letters
from drillwise.sheets.grids.header_rows import (
    KEY_ROLES,
    LABEL,
    HeaderRows,
    find_headers,
    has_trainees_in_columns,
)
from drillwise.values.cells import FEW_TEXTS, Cells, Index, Mask, is_number
from drillwise.values.dates import DATE_IN_TEXT

Headers = tuple[tuple[str, ...], ...]
MOST_HEADINGS = 5000
LONGEST_EXAMPLE = 5
_PLAIN_ID = r"^[A-Za-z_./-]*[0-9•][A-Za-z0-9_./•-]*$"


@dataclass(frozen=True)
class Block:
    """All the rows of a sheet that stand under the same headers."""

    file: str
    sheet: str | None
    headers: Headers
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
    """Rows of totals and examples, and rows without an id."""
    is_turned: bool = False
    """The sheet has a column for each of these rows."""
    is_headless: bool = False
    """The sheet has no row of headers. Any that the block has are another sheet's."""

    def take(self, kept: Mask) -> "Block":
        return replace(
            self,
            columns=[column.take(kept) for column in self.columns],
            rows=self.rows[kept],
            sections=self.sections[kept],
            n_skipped=self.n_skipped + int((~kept).sum()),
        )

    def sources(self, column: int, rows: Index | slice = slice(None)) -> pl.DataFrame:
        """The file, sheet and cell of these rows in a column."""
        if self.is_turned or len(self.rows) < FEW_TEXTS / 10:
            cells = pl.Series(
                [self.address(column, row) for row in np.arange(len(self.rows))[rows]],
                dtype=pl.String,
            )
        else:
            cells = letters(self.places[column]) + pl.Series(self.rows[rows] + 1).cast(pl.String)
        file, sheet = (
            pl.Series([name], dtype=pl.String).new_from_index(0, len(cells))
            for name in (self.file, self.sheet)
        )
        return pl.DataFrame({"_cell": cells, "_file": file, "_sheet": sheet})

    def by_section(self, values: list[object], dtype: pl.DataType) -> pl.Series | None:
        """A value for each row, from one for each caption; None if there is none at all."""
        is_empty = all(value is None for value in values)
        return None if is_empty else pl.Series(values, dtype=dtype)[self.sections]

    def address(self, column: int, row: int) -> str:
        place = self.places[column], int(self.rows[row])
        across, down = place[::-1] if self.is_turned else place
        return f"{letters(across)}{down + 1}"

    @property
    def name(self) -> str:
        """As drillwise.toml names it."""
        return "/".join(filter(None, (self.file, self.sheet)))

    @cached_property
    def is_chinese(self) -> bool:
        return any(has_chinese(text) for header in self.headers for text in header)


@dataclass(frozen=True)
class _Section:
    headers: Headers
    rows: Index
    lines: list[str]
    """Those since the rows before, nearest first."""

    @property
    def is_example(self) -> bool:
        heading = self.lines[0] if self.lines else ""
        return (
            len(self.rows) <= LONGEST_EXAMPLE
            and len(heading) < 60
            and bool(says("example", heading))
        )


def find_blocks(
    grid: Grid, header_row: int | None = None, has_headings: bool = True
) -> list[Block]:
    if not grid.columns:
        return []
    n_filled = np.zeros(len(grid.columns[0]), np.uint16)
    for column in grid.columns:
        n_filled += column.filled
    if grid.names is not None:
        whole = (np.flatnonzero(n_filled), Caption([]))
        return list(_blocks(grid, tuple((name,) for name in grid.names), [whole], 0))
    headers = find_headers(grid, n_filled, header_row)
    if headers and not grid.is_turned and has_trainees_in_columns(grid, headers[0]):
        return find_blocks(grid.turned())
    names = [name for name in (grid.sheet, PurePath(grid.file).stem) if name]
    if not headers:
        whole = (np.flatnonzero(n_filled > 1), read_caption([], names, []))
        found = _blocks(grid, ((),) * len(grid.columns), [whole], 0) if len(whole[0]) > 1 else ()
        return [replace(block, is_headless=True) for block in found]
    sections, footers = _sections(grid, headers, n_filled, has_headings)
    titles = [line for line in sections[0].lines if not says("example", line)] if sections else []
    alike: dict[Headers, list[tuple[Index, Caption]]] = {}
    n_examples = 0
    for section in sections:
        # A title that speaks of an example is an instruction, unless other rows follow.
        is_plain = (
            section is not sections[0] and len(section.lines[0] if section.lines else "") <= 12
        )
        if section.is_example and (section is not sections[-1] or is_plain) and not n_examples:
            n_examples += len(section.rows)
        else:
            caption = read_caption([*dict.fromkeys(section.lines + titles)], names, footers)
            alike.setdefault(section.headers, []).append((section.rows, caption))
    return [
        block
        for i, (texts, parts) in enumerate(alike.items())
        for block in _blocks(grid, texts, parts, 0 if i else n_examples)
    ]


def _sections(
    grid: Grid, headers: list[HeaderRows], n_filled: Index, has_headings: bool
) -> tuple[list[_Section], list[str]]:
    """Runs of rows between headers and headings, and the lines that are left under the last."""
    above = np.flatnonzero(n_filled[: headers[0].top])
    lines = [line_of(row) for row in grid.rows(above)][::-1]
    sections = []
    for header, end in zip(headers, [*(h.top for h in headers[1:]), len(n_filled)], strict=True):
        rows = np.arange(header.bottom + 1, end, dtype=np.uint32)[
            n_filled[header.bottom + 1 : end] > 0
        ]
        headings = _headings(grid, header.key, rows, n_filled) if has_headings else {}
        cuts = [-1, *np.searchsorted(rows, [*headings]).tolist(), len(rows)]
        for (before, cut), heading in zip(pairwise(cuts), [*headings.values(), ""], strict=True):
            if cut > before + 1:
                sections.append(_Section(header.texts, rows[before + 1 : cut], lines))
                lines = []
            lines = [heading, *lines] if heading else lines
    return sections or [_Section(headers[0].texts, above[:0], lines)], lines


def _headings(grid: Grid, key: int, rows: Index, n_filled: Index) -> dict[int, str]:
    """Rows of words among the data: headings, notes and signatures."""
    ids = grid.columns[key]
    # Only rows without a plain id can be such, which leaves few to look at.
    suspects = rows[~ids.rows_with(ids.containing(_PLAIN_ID))[rows]]
    ids_are_codes = len(suspects) < 0.8 * len(rows)
    if len(suspects) > MOST_HEADINGS:
        suspects = suspects[n_filled[suspects] <= 1][:MOST_HEADINGS]
    found = {}
    for number, row in zip(suspects.tolist(), grid.rows(suspects), strict=True):
        texts = [plain(text) for text in row if text]
        first, label = texts[0], LABEL.match(texts[0])
        is_lone = len({*texts}) == 1 and not is_number(first)
        if is_lone and len(texts) == 1 and row[key] and not ids_are_codes:
            # It could be the name of someone without results.
            is_lone = (
                len(first) > 30
                or bool(DATE_IN_TEXT.search(first.lower()))
                or any(says(kind, first) for kind in ("unit", "example", "round"))
            )
        if is_lone or (label and (ids_are_codes or role_of(label[1]) or says("note", label[1]))):
            found[number] = line_of(row)
    return found


def _blocks(
    grid: Grid, headers: Headers, parts: list[tuple[Index, Caption]], n_skipped: int
) -> Iterator[Block]:
    """One block, or several where the same list is printed side by side."""
    rows = np.concatenate([rows for rows, _ in parts], dtype=np.uint32, casting="unsafe")
    sections = np.repeat(np.arange(len(parts), dtype=np.uint32), [len(rows) for rows, _ in parts])
    unbroken = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
    columns = [c.take(slice(rows[0], rows[-1] + 1) if unbroken else rows) for c in grid.columns]
    named = [header for header in headers if header]
    keys = [header for header in named if role_of(header[-1]) in KEY_ROLES]
    starts = [i for i, header in enumerate(headers) if header in named[:1]] or [0]
    if (
        not keys
        or keys.count(keys[0]) != len(starts)
        or named.count(named[-1]) < 2
        or named[-1] in keys[:1]
    ):
        starts = starts[:1]
    for left, right in pairwise([0, *starts[1:], len(headers)]):
        places = [i for i in range(left, right) if headers[i] or columns[i].n_distinct]
        own = tuple(headers[i] for i in places), [columns[i] for i in places]
        captions = [caption for _, caption in parts]
        block = Block(
            grid.file, grid.sheet, *own, places, rows, sections, captions, n_skipped, grid.is_turned
        )
        if len(starts) > 1:
            block = replace(block.take(np.any([c.filled for c in block.columns], 0)), n_skipped=0)
        yield _with_whole_times(block)


def _with_whole_times(block: Block) -> Block:
    """Minutes, seconds and hundredths in columns of their own are one time."""
    parts = [header and meaning("parts of a time", header[-1]) for header in block.headers]
    if (start := "".join(part or " " for part in parts).find("ms")) < 0:
        return block
    stop = start + (3 if parts[start + 2 : start + 3] == ["c"] else 2)
    minutes, *rest = (cells.by_row() for cells in block.columns[start:stop])
    seconds = pl.concat_str([texts.fill_null("0").str.zfill(2) for texts in rest], separator=".")
    clocks = pl.when(rest[0].is_not_null()).then(minutes.fill_null("0") + ":" + seconds)
    whole = Cells.of(pl.select(clocks.otherwise(minutes)).to_series())
    header = (*block.headers[start][:-1], "用时" if block.is_chinese else "Time")
    joined = replace(
        block,
        headers=(*block.headers[:start], header, *block.headers[stop:]),
        columns=[*block.columns[:start], whole, *block.columns[stop:]],
        places=block.places[: start + 1] + block.places[stop:],
    )
    return _with_whole_times(joined)
