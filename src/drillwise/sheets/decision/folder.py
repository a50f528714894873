"""All of a folder's blocks as tables, where one helps to tell what another is."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from drillwise.errors import EmptyFile, InputError
from drillwise.language import later
from drillwise.records.problems import Fault
from drillwise.records.vocabulary import key, label_key, role_of, says
from drillwise.sheets.decision import tidy
from drillwise.sheets.decision.deciding import GIVEN, decide
from drillwise.sheets.decision.rows import keep_people
from drillwise.sheets.evidence.rules import ALONE
from drillwise.sheets.extraction.fields import FieldReader
from drillwise.sheets.extraction.subject_lists import NAMES, listed_in
from drillwise.sheets.extraction.subjects import Subjects, hinted
from drillwise.sheets.grids.blocks import LONGEST_EXAMPLE, Block
from drillwise.sheets.notes import Notes
from drillwise.sheets.tables import Table
from drillwise.values.contents import content_of
from drillwise.values.events import event_named

OWN_SHEET = "drillwise"
"""Marks a workbook that drillwise wrote, of which only the filled-in plan is read back."""
NO_HEADER = Fault(
    later("A cell is in a column that has no header."),
    later("It was not read. Give the column a header, or check that the row is not shifted."),
)


def decide_all(
    blocks: list[tuple[Block, str | None]], subjects: Subjects, listed: set[str], own: set[str]
) -> list[Table]:
    """Lists of subjects go into `subjects`. `own` names the workbooks that drillwise wrote."""
    notes, headed = subjects.notes, [block for block, _ in blocks if not block.is_headless]
    names = ({tidy.tidy_name(parts[-1]) for parts in block.headers if parts} for block in headed)
    beside_tidy = any(tidy.HEADERS["results"][0] <= own_names for own_names in names)
    blocks = [(_with_headers(block, headed), kind) for block, kind in blocks]
    listed = listed | _listed_names([pair for pair in blocks if pair[0].file not in own], notes)

    def decided(block: Block, kind: str | None, **more: Any) -> Table:
        return decide(block, notes, kind, listed, beside_tidy, **more)

    tables = [decided(block, kind) for block, kind in blocks]
    codes = [{*t.naming.cells.sample} for t in tables if t.kind == "results" and t.naming]
    for i, (block, kind) in enumerate(blocks):
        table = _as_list_of(codes, tables[i], notes)
        if block.file in own and table.kind != "training":
            table = replace(table, kind=None)
        elif table.kind == "subjects":
            subjects.add_listed(listed_in(FieldReader(table, notes)))
        elif table.kind and table.columns and (kind or _is_data(table, has_people=False)):
            table = _with_own_rows(table, notes)
        # Rows that are nobody's can mislead about a column.
        is_guessed = any(c.verdict.reason == GIVEN or not c.verdict.is_known for c in table.columns)
        is_cut = table.kind and 0 < len(table.block.rows) < len(block.rows)
        tables[i] = decided(table.block, kind) if is_guessed and is_cut else table
    for table in _with_clashing_ids(tables):
        given = {column.index: "ignore" for column in table.having("trainee")}
        tables[tables.index(table)] = decided(table.block, table.kind, given=given)
    _note_files_without_rows(tables, notes)
    has_people = any(t.kind == "results" and t.key and not _is_makeshift(t) for t in tables)
    return [
        table if kind or _is_data(table, has_people) else replace(table, kind=None)
        for table, (_, kind) in zip(tables, blocks, strict=True)
    ]


def _listed_names(blocks: list[tuple[Block, str | None]], notes: Notes) -> set[str]:
    """Lists of subjects are looked at first, since a subject that one names needs no guess."""
    names: set[str] = set()
    for block, kind in blocks:
        roles = {role_of(parts[-1]) for parts in block.headers if parts}
        if kind == "subjects" or not roles & {"trainee", "national_id"}:
            table = decide(block, notes, kind)
            for column in table.columns if table.kind == "subjects" else ():
                names |= {*column.cells.words.values()} if column.role in NAMES else set()
    return {label_key(hinted(name).name) for name in names}


def _note_files_without_rows(tables: list[Table], notes: Notes) -> None:
    """An empty roster or log is no fault, and nor is a line of prose."""
    is_bare: dict[str, bool] = {}
    for table, block in ((table, table.block) for table in tables):
        is_empty = not len(block.rows) + block.n_skipped and table.kind in (None, "results")
        is_bare[block.file] = is_bare.get(block.file, not block.file.endswith(".txt")) and is_empty
    for file in filter(is_bare.get, is_bare):
        notes.unusable[file] = EmptyFile(later("{file} has headers only."), file=file)


def _with_headers(block: Block, headed: list[Block]) -> Block:
    """A sheet without headers takes those of one whose columns hold the same kinds of thing."""
    for other in headed if block.is_headless else ():
        own = dict(zip(block.places, map(content_of, block.columns), strict=True))
        theirs = dict(zip(other.places, map(content_of, other.columns), strict=True))
        if own.keys() <= theirs.keys() and all(theirs[p] in (own[p], None) for p in own):
            headers = tuple(other.headers[other.places.index(place)] for place in own)
            return replace(block, headers=headers)
    return block


def _as_list_of(codes: list[set[str]], table: Table, notes: Notes) -> Table:
    """Whatever its headers, a table that has a row for each code in the results lists subjects."""
    if table.kind in (None, "trainees") and not (table.is_tidy or table.naming):
        for column in table.columns[:2]:
            texts = {*column.cells.texts.head(5000).drop_nulls()}
            is_key = len(texts) == len(column.cells) and content_of(column.cells) != "measures"
            if is_key and any(used and used <= texts for used in codes):
                return decide(table.block, notes, "subjects", given={column.index: "subject_code"})
    return table


def _with_clashing_ids(tables: list[Table]) -> list[Table]:
    """Numbers that start again in each table are mostly other people's there, so are no ids."""
    keyed = [(t, t.one("trainee"), t.one("name")) for t in tables if t.kind == "results"]
    names: dict[str, set[str]] = defaultdict(set)
    n_tables = Counter[str]()
    for _, ids, name in keyed if len(keyed) > 1 else ():
        if ids and name and not ids.chosen.role:
            own = dict(
                zip(*(c.cells.texts_of(c.cells.codes[:30]) for c in (ids, name)), strict=True)
            )
            n_tables.update(own.keys())
            for text, person in own.items():
                names[text] |= {key(person)} if person else set()
    shared = [len(names[text]) > 1 for text, n in n_tables.items() if n > 1]
    is_clash = sum(shared) >= max(3, 0.6 * len(shared))
    return [table for table, ids, name in keyed if is_clash and ids and name]


def _is_makeshift(table: Table) -> bool:
    """Results only for want of better: a ranking by totals, or numbers under no headers."""
    is_ranking = any(c.verdict.reason == ALONE and c.header.role != "points" for c in table.columns)
    return is_ranking or not any(table.block.headers)


def _is_data(table: Table, has_people: bool) -> bool:
    """Not an example, a guide to another table's columns, or a summary beside people's results."""
    block, ids = table.block, table.key
    if len(block.rows) <= LONGEST_EXAMPLE and says("example", block.sheet or ""):
        return False
    if table.kind == "training":
        return bool(table.one("date") or any(caption.dates for caption in block.captions))
    if table.is_tidy or table.kind == "subjects":
        return True
    if has_people and _is_makeshift(table):
        return False
    if ids is None:
        return not has_people or bool(table.one("sex") and table.one("age", "birth_date"))
    is_header = ids.cells.share(lambda text: role_of(text) or event_named(text).is_known) > 0.6
    return not is_header or ids.cells.mostly(r".*\d.*")


def _with_own_rows(table: Table, notes: Notes) -> Table:
    block = table.block
    try:
        table = keep_people(table, notes)
    except InputError as error:
        notes.unusable[block.file] = error
        return replace(table, kind=None)
    for column in table.having("ignore"):
        # A first column without a header is the row numbers of some program.
        if column.index and not (column.header.text or column.chosen.role or block.is_headless):
            place = table.block.sources(column.index, np.flatnonzero(column.cells.filled)[:20])
            notes.problems.append(NO_HEADER.in_rows(place, pl.lit(None)))
    return table
