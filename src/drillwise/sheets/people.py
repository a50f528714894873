"""Who each row is about. People are matched across tables by id, never by name."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from drillwise.errors import InputError
from drillwise.language import later
from drillwise.records.problems import Fault
from drillwise.records.questions import Option
from drillwise.records.vocabulary import says
from drillwise.sheets import contents
from drillwise.sheets.cells import Cells, Mask
from drillwise.sheets.fields import Fields
from drillwise.sheets.notes import Notes
from drillwise.sheets.privacy import HIDDEN, pseudonyms
from drillwise.sheets.tables import Column, Table

NO_ID = Fault(later("A row has no usable id."), later("It was left out. Give it the trainee's id."))
SPOILED = r"^[0-9](\.[0-9]+)?[Ee]\+[0-9]{2}$"
MERGED_ROLES = (
    "unit",
    "category",
    "date",
    "round",
    "place",
    "examiner",
    "subject",
    "subject_code",
    "sex",
    "study_year",
    "measure",
)


def keep_people(table: Table, notes: Notes) -> Table:
    """The table less its totals, examples and rows without an id."""
    key = table.key
    assert key is not None
    if not table.is_tidy:
        _fill_merged(table)
    is_other = _is_not_a_person(table, key)
    spoiled = _spoiled(table, key)
    has_id = key.cells.filled & ~spoiled
    if not table.is_tidy and key.role == "trainee" and key.cells.share(_has_digit) > 0.6:
        name = table.one("name")
        is_worded = (
            ~key.cells.texts.str.contains("[0-9•]").fill_null(True).to_numpy()[key.cells.codes]
        )
        is_named = (
            name.cells.filled
            & (name.cells.spread(name.cells.texts) != key.cells.spread(key.cells.texts))
            .fill_null(True)
            .to_numpy()
            if name
            else False
        )
        has_id &= ~is_worded | is_named
    if has_id.all() and not is_other.any():
        return table
    valued = [column.cells.filled for column in table.having("score", "hours", "name")]
    Fields(table, notes).note(NO_ID, key, np.flatnonzero(~has_id & ~is_other & np.any(valued, 0)))
    kept = has_id & ~is_other
    columns = [replace(column, cells=column.cells.take(kept)) for column in table.columns]
    return replace(table, block=table.block.take(kept), columns=columns)


def _has_digit(text: str) -> bool:
    return bool(re.search("[0-9•]", text))


def _fill_merged(table: Table) -> None:
    """Where merges are lost, a group's value stands once, in its first row."""
    is_long = table.one("subject", "subject_code") is not None
    for column in table.having(
        *MERGED_ROLES, *(("trainee", "name", "national_id") if is_long else ())
    ):
        cells = column.cells
        if len(cells) and cells.filled[0] and cells.filled.mean() <= 0.6:
            repeats = cells.filled[1:] & (cells.codes[1:] == cells.codes[:-1])
            if not repeats.any():
                above = np.maximum.accumulate(np.where(cells.filled, np.arange(len(cells)), 0))
                column.cells = Cells(cells.texts, cells.codes[above], cells.secrets)


def _is_not_a_person(table: Table, key: Column) -> Mask:
    """Rows of totals and averages, and filled-in examples."""
    found = np.zeros(len(key.cells), bool)
    subject = table.one("subject", "subject_code")
    if table.is_tidy and (
        subject is None or (subject.cells.filled.all() and key.cells.filled.all())
    ):
        return found
    for column in table.columns:
        is_label = (
            column.role in ("trainee", "national_id", "ignore", "unit", "name", "subject", "date")
            or column.index == 0
        )
        if not (is_label or column.role == "comment"):
            continue
        suspects = column.cells.texts.str.contains(_SUSPECT).fill_null(False).arg_true().to_list()
        texts = {code: column.cells.texts[code] for code in suspects}
        summaries = [code for code, text in texts.items() if is_label and says("summary", text)]
        examples = [
            code for code, text in texts.items() if says("example", text) and len(text) <= 20
        ]
        in_summary = np.isin(column.cells.codes, summaries)
        if column is not key:
            # Max is a name too, so a row with a proper id is a person's whatever else it says.
            has_digits = key.cells.texts.str.contains("[0-9•]").fill_null(False).to_numpy()
            in_summary &= ~has_digits[key.cells.codes] | (column.role == "ignore")
        elif key.role == "name" and len(summaries) == 1 and texts[summaries[0]] in ("Max", "Min"):
            in_summary[:] = False
        in_example = np.isin(column.cells.codes, examples)
        found |= in_summary | (in_example if in_example[3:].sum() == 0 else False)
    return found & ~subject.cells.filled if table.is_tidy and subject else found


_SUSPECT = (
    r"(?i)[计計均例最差率数數到分]|tot|aver|avg|me(di)?an|sum|count|max|min|est\b|dev|^sd|pass"
    r"|ample|specimen|e\.g"
)


def _spoiled(table: Table, key: Column) -> Mask:
    """Long ids lose their last digits in a spreadsheet's number cell, and with them their use."""
    cells = key.cells
    is_spoiled = cells.secrets.str.contains(SPOILED).fill_null(False)
    long = cells.secrets.str.contains("^[0-9]{17,}$").fill_null(False)
    if long.sum() >= 3 and cells.secrets.filter(long).str.slice(15).str.contains("^0+$").all():
        is_spoiled |= long
    rows = is_spoiled.to_numpy()[cells.codes]
    if rows.sum() > 0.2 * cells.filled.sum():
        first = np.flatnonzero(rows)[:1]
        raise InputError(
            "{file}: the ids in “{column}” have lost their last digits, "
            "as in cell {cell} ({value}). "
            "Export them again, with the column formatted as text.",
            file=table.name,
            column=key.label,
            cell=table.block.addresses(key.index, first)[0],
            value=HIDDEN
            if key.role == "national_id" and long.any()
            else cells.texts[int(cells.codes[first[0]])],
        )
    return rows


def ids_of(column: Column, secret: str | None) -> pl.Series:
    """An id for each distinct text of a key column."""
    cells = column.cells
    if column.role == "national_id":
        return pseudonyms(cells.secrets.to_list(), secret)
    ids = cells.secrets
    if cells.has_secrets and (hidden := (cells.texts != ids).fill_null(False)).any():
        # Among many codes of the same length, one may pass for a national id by chance.
        alike = ids.str.len_chars().is_in(ids.filter(hidden).str.len_chars().implode())
        if 2 * hidden.sum() > alike.sum():
            hidden = hidden | alike.fill_null(False)
            ids = ids.clone().scatter(
                hidden.arg_true(), pseudonyms(ids.filter(hidden).to_list(), secret)
            )
    return (
        ids.str.replace(r"^([0-9]+)\.0+$", "$1")
        if ids.str.ends_with("0").any() and ids.str.contains(".", literal=True).any()
        else ids
    )


def matched_ids(tables: list[Table], notes: Notes) -> list[pl.Series]:
    """For each table, the trainee that each distinct text of its key column stands for."""
    keys = [key for table in tables if (key := table.key)]
    for table, key in zip(tables, keys, strict=True):
        if key.role == "name":
            _require_usable_names(table, key, len(tables) > 1, notes)
    secret = notes.settings.pseudonym_key
    ids = [ids_of(key, secret) for key in keys]
    if any(key.role == "national_id" for key in keys):
        # A table with both kinds of id says who the others' national ids are.
        for table, key, own in zip(tables, keys, [*ids], strict=True):
            if key.role == "trainee" and (national := table.one("national_id")):
                pairs = pl.DataFrame(
                    {
                        "old": national.cells.spread(ids_of(national, secret)),
                        "new": key.cells.spread(own),
                    }
                )
                pairs = pairs.drop_nulls().unique().unique("old", keep="none")
                ids = [found.replace(pairs["old"], pairs["new"]) for found in ids]
    listed = [table.kind == "trainees" for table in tables]
    return same_spelling(ids, listed)


def same_spelling(ids: list[pl.Series], listed: list[bool]) -> list[pl.Series]:
    """104 is the roster's 00104, and a12 its A12, unless a table uses both for different people."""
    if len(ids) < 2 or (
        listed.count(True) == 1
        and all(found.drop_nulls().is_in(ids[listed.index(True)].implode()).all() for found in ids)
    ):
        return ids
    spellings = pl.concat(
        pl.DataFrame({"id": found.drop_nulls().unique()}).with_columns(table=i, listed=is_listed)
        for i, (found, is_listed) in enumerate(zip(ids, listed, strict=True))
    )
    text = pl.col("id")
    loose = text.str.replace_all(" ", "").str.to_uppercase().str.strip_chars_start("0")
    best = text.sort_by(
        text.str.len_chars(), "listed", "id", descending=[True, True, False]
    ).first()
    changes = (
        spellings.with_columns(loose=loose)
        .filter(text.n_unique().over("loose") > 1)
        .with_columns(best=best.over("loose"), twice=pl.len().over("loose", "table") > 1)
        .filter(
            ~(pl.col("twice") & pl.col("listed")).any().over("loose"),
            ~pl.col("twice").any().over("loose")
            | (pl.col("listed") & (text == pl.col("best"))).any().over("loose"),
        )
        .unique("id")
    )
    return [found.replace(changes["id"], changes["best"]) for found in ids] if len(changes) else ids


def _require_usable_names(table: Table, key: Column, has_company: bool, notes: Notes) -> None:
    occasion = [
        column.cells
        for column in table.having("subject", "subject_code", "date", "round", "attempt")
    ]
    if contents.n_repeats(key.cells, *occasion):
        names = key.cells.spread(key.cells.texts)
        together = pl.DataFrame(
            [pl.Series(str(i), c.codes) for i, c in enumerate([key.cells, *occasion])]
        )
        raise InputError(
            "{file} has no ids, and the name {name} is in “{column}” twice. Add a column of ids.",
            file=table.name,
            column=key.label,
            name=names.filter(together.is_duplicated())[0],
        )
    if has_company:
        options = [
            Option(
                later("Each name is one person in every file"),
                table.setting(key, "role"),
                "trainee",
            ),
            Option(later("Leave this table out"), ("files", table.name, "holds"), "ignore"),
        ]
        english = later(
            "There are names in “{column}” but no ids, and two people may share a name. "
            "Add a column of ids, or say what to do."
        )
        notes.questions.append(table.question(english, key, options, key.cells.sample))
