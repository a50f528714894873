"""Which rows of a table are about people: not totals, examples or rows without an id."""

from dataclasses import replace

import numpy as np
import polars as pl

from drillwise.errors import InputError
from drillwise.language import later
from drillwise.national_ids import HIDDEN
from drillwise.records.problems import Fault
from drillwise.records.vocabulary import says
from drillwise.settings.reading import Role
from drillwise.sheets.notes import Notes
from drillwise.sheets.tables import Column, Table
from drillwise.values.cells import Cells, Mask
from drillwise.values.contents import SPOILED_ID, is_measure

NO_ID = Fault(later("A row has no usable id."), later("It was left out. Give it the trainee's id."))
CODE = r"^[^()（）<>≤≥%]*[0-9•][^()（）<>≤≥%]*$"
"""An id has a digit, and is no band of marks such as 90-100 (A)."""
OF_A_GROUP: tuple[Role, ...] = (
    *("unit", "category", "study_year", "date", "round", "place", "examiner"),
    *("subject", "subject_code", "measure"),
)
LABELS = ("trainee", "national_id", "name", "ignore", "unit", "subject", "date")
"""The roles of columns in which a word such as "Total" may stand."""


def keep_people(table: Table, notes: Notes) -> Table:
    key = table.key or table.columns[0]
    if not table.is_tidy:
        _fill_merged(table)
    has_code = key.cells.rows_with(key.cells.containing(CODE))
    is_other = _is_not_a_person(table, key, has_code)
    named = table.general("name") if key.role == "name" else [key] if table.key else table.columns
    has_id = np.any([column.cells.filled for column in named], 0) & ~_is_spoiled(table, key)
    has_id &= ~_is_stray_word(table, key, has_code)
    kept = has_id & ~is_other
    if kept.all():
        return replace(table, block=replace(table.block, columns=[c.cells for c in table.columns]))
    valued = [column.cells.filled for column in table.having("score", "hours", "name")]
    lost = np.flatnonzero(~has_id & ~is_other & np.any(valued, 0))
    place = table.block.sources(key.index, lost).with_columns(text=key.cells.by_row()[lost])
    notes.problems.append(NO_ID.in_rows(place, pl.col("text")))
    block = replace(table.block, columns=[column.cells for column in table.columns]).take(kept)
    columns = [replace(column, cells=block.columns[column.index]) for column in table.columns]
    return replace(table, block=block, columns=columns)


def _fill_merged(table: Table) -> None:
    """Where merges are lost, a group's value stands once, in its first row."""
    keys = table.having("trainee", "name", "national_id") if table.naming else []
    for column in table.having(*OF_A_GROUP) + keys:
        cells = column.cells
        if column.subject is not None or column.header.is_retest or not cells.filled[:1].any():
            continue
        repeats = cells.filled[1:] & (cells.codes[1:] == cells.codes[:-1])
        if cells.filled.mean() <= 0.6 and not repeats.any():
            above = np.maximum.accumulate(np.where(cells.filled, np.arange(len(cells)), 0))
            column.cells = replace(cells, codes=cells.codes[above])


def _is_not_a_person(table: Table, key: Column, has_code: Mask) -> Mask:
    """Rows of totals and averages, and filled-in examples."""
    found = np.zeros(len(key.cells), bool)
    naming = table.naming
    if table.is_tidy and (naming is None or (naming.cells.filled & key.cells.filled).all()):
        return found
    # Max is a name too, so a row with a proper id is a person's whatever else it says.
    for column in table.columns:
        is_label = column.role in LABELS or column.index == 0
        if column is key or column.role == "ignore":
            found |= _is_summary(column.cells)
        elif is_label and not has_code.all():
            found |= _is_summary(column.cells) & ~has_code
        if is_label or column.role == "comment":
            for row in range(min(1 if column.role == "comment" else 3, len(found))):
                text = column.cells.text(row) or ""
                said = says("example", text)
                found[row] |= said is not None and (len(text) <= 24 or said.start() == 0)
    for column in table.having("name"):  # as a gradebook has, to show its teacher a student's view
        found |= column.cells.rows_with(column.cells.containing("^(Student, Test|Test Student)$"))
    if key.role == "name":
        # Max and Min are people, unless they stand among other summaries at the foot.
        n_people = np.flatnonzero(~found).max(initial=-1) + 1
        is_at_foot = (np.arange(len(found)) >= n_people) & (n_people < len(found) - 1)
        found &= is_at_foot | ~key.cells.containing("^M(ax|in)$")[key.cells.codes]
    if not has_code[-1:].all() or table.key is None:
        found[-1:] |= _ends_in_means(table)
    return found & ~naming.cells.filled if table.is_tidy and naming else found


def _ends_in_means(table: Table) -> bool:
    """Whether the last row holds the others' means, whatever it is called."""
    columns = [c.cells.numbers[c.cells.codes] for c in table.having("score")[:10]]
    filled = [own[~np.isnan(own)] for own in columns if len(own) > 4 and not np.isnan(own[-1])]
    is_mean = [abs(own[:-1].mean() - own[-1]) < 0.051 < own.std() for own in filled if len(own) > 4]
    return len(is_mean) > 1 and all(is_mean)


def _is_summary(cells: Cells) -> Mask:
    is_word = cells.has_text & np.isnan(cells.numbers)
    codes = np.flatnonzero(
        is_word & ~cells.containing("^[^ ]*[0-9]{2}") if is_word.any() else is_word
    )
    found = np.zeros(len(cells.texts), bool)
    found[codes] = [len(t) <= 60 and bool(says("summary", t)) for t in cells.texts_of(codes)]
    return cells.rows_with(found)


def _is_stray_word(table: Table, key: Column, has_code: Mask) -> Mask:
    """A word among codes is no id, unless the row has a name and results of its own."""
    cells, name = key.cells, table.one("name")
    is_word = cells.filled & ~has_code
    if table.is_tidy or key.role != "trainee" or is_word.sum() >= 0.4 * cells.filled.sum():
        return np.zeros(len(cells), bool)
    if name and is_word.any():
        is_nameless = (name.cells.by_row() == cells.by_row()).fill_null(True).to_numpy()
        scores = [column.cells for column in table.having("score")]
        has_results = [c.where(is_measure) | c.rows_with(~np.isnan(c.numbers)) for c in scores]
        is_word &= is_nameless | (~np.any(has_results, 0) if scores else False)
    return is_word


def _is_spoiled(table: Table, key: Column) -> Mask:
    """Long ids lose their last digits in a spreadsheet's number cell, and with them their use."""
    cells = key.cells
    ids = replace(cells, texts=cells.secrets)
    if not ids.containing(f"{SPOILED_ID}|^[0-9]{{15}}00+$").any():
        return np.zeros(len(cells), bool)
    is_spoiled = ids.containing(SPOILED_ID)
    is_long = ids.containing("^[0-9]{17,}$")
    if is_long.sum() >= 3 and (is_long == ids.containing("^[0-9]{15}00+$")).all():
        is_spoiled = is_spoiled | is_long
    rows = cells.rows_with(is_spoiled)
    if rows.any() and rows.sum() > 0.2 * cells.filled.sum():
        first = int(rows.argmax())
        raise InputError(
            "{file}: the ids in “{column}” have lost their last digits, "
            "as in cell {cell} ({value}). Export them again, with the column formatted as text. "
            "To return a plan, use its workbook and not a CSV file.",
            file=table.name,
            column=key.label,
            cell=table.block.address(key.index, first),
            value=HIDDEN if key.role == "national_id" else cells.text(first),
        )
    return rows
