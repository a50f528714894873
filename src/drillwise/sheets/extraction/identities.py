"""Who each row is about: by an id, by a name, or by nothing but its place."""

import numpy as np
import polars as pl

from drillwise.language import later
from drillwise.records.problems import Fault
from drillwise.sheets.notes import Notes
from drillwise.sheets.tables import Column, Table
from drillwise.values.cells import Cells
from drillwise.values.privacy import pseudonyms

NAMESAKE = Fault(
    later("One name seems to be that of several people."),
    later("They are kept apart, and linked to no other file. Add a column of ids."),
)


def identify(tables: list[Table], notes: Notes) -> tuple[list[pl.Series], set[Table]]:
    """For each table the trainee of each row, and the tables in which that is a guess."""
    secret, guessed = notes.settings.pseudonym_key, set()
    keys, ids = [], []
    for table in tables:
        if table.key and table.key.role != "name":
            keys.append(table.key.cells)
            ids.append(ids_of(table.key, secret))
            continue
        people = _by_name(table, notes) if table.key else _places(table)
        if (
            not table.key
            or len(tables) > 1
            or people.is_duplicated().any()
            or (people != _names(table)).any()
        ):
            guessed.add(table)
        keys.append(Cells.of(people))
        ids.append(keys[-1].texts)
    for role in {table.key.role for table in tables if table.key} - {"trainee"}:
        # A table with both says whose the other tables' national ids or names are.
        pairs = [
            pl.DataFrame({"old": _other_key(table, role, secret), "new": key.spread(own)})
            for table, key, own in zip(tables, keys, ids, strict=True)
            if table.one(role) not in (None, table.key)
        ]
        if pairs:
            known = pl.concat(pairs).drop_nulls().unique().unique("old", keep="none")
            ids = [found.replace(known["old"], known["new"]) for found in ids]
    ids = same_spelling(ids, [table.kind == "trainees" for table in tables])
    return [key.spread(own) for key, own in zip(keys, ids, strict=True)], guessed


def _other_key(table: Table, role: str, secret: str | None) -> pl.Series:
    column = table.general(role)[0]
    return _names(table) if role == "name" else column.cells.spread(ids_of(column, secret))


def _names(table: Table) -> pl.Series:
    parts = [column.cells.by_row() for column in table.general("name")]
    name = pl.concat_str(parts, separator=" ", ignore_nulls=True)
    return pl.select(
        name.str.replace_all(r"(\p{Han}) (\p{Han})", "$1$2").replace("", None)
    ).to_series()


def _places(table: Table) -> pl.Series:
    return table.block.sources(0)["_cell"].str.replace(
        r"^[A-Z]*", f"{table.name.replace('$', '$$')}:"
    )


def _by_name(table: Table, notes: Notes) -> pl.Series:
    """Rows of one name are one person's, unless they differ in what one person cannot."""
    is_dated = bool(table.having("date") or len(table.block.captions) > 1)
    traits = table.having("sex", "birth_date", "birth_year")
    traits += [] if is_dated or table.having("round") else table.having("unit")
    rows = pl.DataFrame({"name": _names(table), **{c.letter: c.cells.by_row() for c in traits}})
    name, same = pl.col("name"), rows.columns
    rows = rows.with_columns(place=_places(table))
    # Unless most people have several rows, a second row is a namesake's and no second attempt.
    usual = 0.3 if table.having("round", "attempt") else 0.9
    if not (is_dated or table.naming) and (
        rows["name"].is_duplicated().sum() < usual * len(rows) or len(rows) < 5
    ):
        own = pl.when(name.is_duplicated()).then("place")
    else:
        told_apart = (pl.col(c.letter).drop_nulls().n_unique().over(name) > 1 for c in traits)
        own = pl.when(pl.any_horizontal(False, *told_apart)).then(
            pl.col("place").first().over(same)
        )
    rows = rows.with_columns(own=own).hstack(table.block.sources(table.general("name")[0].index))
    notes.problems.append(
        NAMESAKE.in_rows(rows.filter(pl.col("own").is_first_distinct()).drop_nulls("own"), name)
    )
    return rows.select(pl.coalesce(pl.format("{} ({})", name, "own"), name)).to_series()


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
    table = np.repeat(np.arange(len(ids)), [*map(len, ids)])
    every = {"id": pl.concat(ids), "table": table, "listed": np.array(is_roster)[table]}
    spellings = pl.DataFrame(every).drop_nulls().unique()
    text, listed, twice = pl.col("id"), pl.col("listed"), pl.col("twice")
    loose = text.str.replace_all("[ ,]", "").str.to_uppercase().str.strip_chars_start("0")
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
