"""Who each row is about. People are matched across tables by id, never by name."""

import polars as pl

from drillwise.errors import InputError
from drillwise.language import later
from drillwise.records.questions import Option
from drillwise.sheets.notes import Notes
from drillwise.sheets.privacy import pseudonyms
from drillwise.sheets.tables import Column, Table


def matched_ids(tables: list[Table], notes: Notes) -> list[pl.Series]:
    """For each table, the trainee that each distinct text of its key column stands for."""
    keys = [table.require_key() for table in tables]
    for table, key in zip(tables, keys, strict=True):
        if key.role == "name":
            _require_usable_names(table, key, len(tables) > 1, notes)
    secret = notes.settings.pseudonym_key
    ids = [ids_of(key, secret) for key in keys]
    if any(key.role == "national_id" for key in keys):
        # A table with both kinds of id says whose the others' national ids are.
        for table, key, own in zip(tables, keys, [*ids], strict=True):
            if key.role == "trainee" and (national := table.one("national_id")):
                old, new = national.cells.spread(ids_of(national, secret)), key.cells.spread(own)
                pairs = pl.DataFrame({"old": old, "new": new}).drop_nulls().unique()
                pairs = pairs.unique("old", keep="none")
                ids = [found.replace(pairs["old"], pairs["new"]) for found in ids]
    return same_spelling(ids, [table.kind == "trainees" for table in tables])


def ids_of(column: Column, secret: str | None) -> pl.Series:
    """An id for each distinct text of a key column."""
    cells = column.cells
    if column.role == "national_id":
        return pseudonyms(cells.secrets.to_list(), secret)
    ids = cells.secrets
    if cells.has_secrets:
        is_hidden, length = (cells.texts != ids).fill_null(False), ids.str.len_chars()
        is_alike = length.is_in(length.filter(is_hidden).implode()).fill_null(False)
        # Among many codes of the same length, a few pass for national ids by chance.
        if 2 * is_hidden.sum() > is_alike.sum():
            made = pseudonyms(ids.filter(is_alike).to_list(), secret)
            ids = ids.clone().scatter(is_alike.arg_true(), made)
    has_points = ids.str.contains(".", literal=True).any()
    return ids.str.replace(r"^([0-9]+)\.0+$", "$1") if has_points else ids


def same_spelling(ids: list[pl.Series], is_roster: list[bool]) -> list[pl.Series]:
    """104 is the roster's 00104, and a12 its A12, unless a table has both for different people."""
    if len(ids) < 2:
        return ids
    if is_roster.count(True) == 1:
        roster = ids[is_roster.index(True)]
        others = pl.concat(found for found in ids if found is not roster)
        if others.is_in(roster.implode()).all():
            return ids
    spellings = pl.concat(
        found.drop_nulls().unique().to_frame("id").with_columns(table=i, listed=listed)
        for i, (found, listed) in enumerate(zip(ids, is_roster, strict=True))
    )
    text, listed, twice = pl.col("id"), pl.col("listed"), pl.col("twice")
    loose = text.str.replace_all(" ", "").str.to_uppercase().str.strip_chars_start("0")
    fullest = text.sort_by(text.str.len_chars(), listed, text, descending=[True, True, False])
    changes = (
        spellings.with_columns(loose=loose)
        .filter(text.n_unique().over("loose") > 1)
        .with_columns(best=fullest.first().over("loose"), twice=pl.len().over("loose", "table") > 1)
        .filter(
            ~(twice & listed).any().over("loose"),
            (~twice.any() | (listed & (text == pl.col("best"))).any()).over("loose"),
        )
        .unique("id")
    )
    return [found.replace(changes["id"], changes["best"]) for found in ids] if len(changes) else ids


def _require_usable_names(table: Table, key: Column, has_company: bool, notes: Notes) -> None:
    occasion = [key, *table.having("subject", "subject_code", "date", "round", "attempt")]
    repeated = pl.DataFrame({c.letter: c.cells.by_row() for c in occasion}).is_duplicated()
    if repeated.any():
        raise InputError(
            "{file} has no ids, and the name {name} is in “{column}” twice. Add a column of ids.",
            file=table.name,
            column=key.label,
            name=key.cells.text(repeated.arg_true()[0]),
        )
    if has_company:
        trust = later("Each name is one person in every file")
        options = [
            Option(trust, table.setting(key, "role"), "trainee"),
            Option(later("Leave this table out"), ("files", table.name, "holds"), "ignore"),
        ]
        english = later(
            "There are names in “{column}” but no ids, and two people may share a name. "
            "Add a column of ids, or say what to do."
        )
        notes.questions.append(table.question(english, key, options))
