"""One row for each trainee, from all that the tables say of them."""

import numpy as np
import polars as pl

from drillwise.language import later
from drillwise.records.building import NOT_ON_ROSTER
from drillwise.records.problems import Fault
from drillwise.records.tables import DATE, named
from drillwise.sheets.extracting import General, is_personal
from drillwise.sheets.notes import Notes
from drillwise.sheets.roles import ON_THE_DAY
from drillwise.sheets.tables import Table

TWO_PEOPLE = Fault(
    later("One id is given with two different names or sexes."),
    later("The rows are taken to be one person's. Correct the id if they are not."),
)


def mentions(table: Table, general: General) -> pl.DataFrame:
    """What a table says of its trainees, with the cell of each one's id."""
    key = table.require_key()
    personal = {name: values for name, values in general.items() if is_personal(name, table)}
    said = pl.DataFrame({"trainee": general["trainee"], **personal})
    rows = np.sort(key.cells.first_rows[key.cells.first_rows >= 0])
    if personal and len(rows) < len(said):
        whole = pl.struct(pl.all())
        rows = (
            said.select(whole.is_first_distinct() | whole.is_last_distinct())
            .to_series()
            .arg_true()
            .to_numpy()
        )
    day = general["date"][rows] if "date" in general else pl.lit(None, DATE)
    said = said[rows].with_columns(_day=day, _listed=table.kind == "trainees")
    return said.hstack(table.block.sources(key.index, rows))


def roster_of(found: list[pl.DataFrame], notes: Notes) -> pl.DataFrame:
    """A roster's word wins, and otherwise the latest."""
    said = pl.concat(found, how="diagonal_relaxed").sort(
        "_listed", descending=True, maintain_order=True
    )
    trainee = pl.col("trainee")
    firsts = said.filter(trainee.is_first_distinct())
    if said["_listed"].any():
        notes.problems.append(NOT_ON_ROSTER.in_rows(firsts.filter(~pl.col("_listed")), trainee))
    for name in ("name", "sex"):
        if name in said:
            spelling = pl.struct(
                trainee, pl.col(name).str.replace_all(r"[\s,.]", "").str.to_lowercase()
            )
            others = said.drop_nulls(name).filter(
                ~trainee.is_first_distinct(), spelling.is_first_distinct()
            )
            notes.problems.append(TWO_PEOPLE.in_rows(others, pl.format("{}: {}", trainee, name)))
    fields = [named(name) for name in said.columns if not name.startswith("_")]
    if len(firsts) == len(said) or len(fields) == 1:
        return firsts.select(fields)
    in_turn = said.sort("_listed", "_day", maintain_order=True).select(fields)
    latest = in_turn.group_by("trainee").last(ignore_nulls=True)
    return firsts.select(trainee).join(latest, on="trainee", how="left", maintain_order="left")


def sexes_of(trainees: pl.Series, roster: pl.DataFrame) -> pl.Series:
    if "sex" not in roster:
        return trainees.clear(len(trainees))
    return trainees.replace_strict(roster["trainee"], roster["sex"], default=None)


def with_steady_values(
    results: pl.DataFrame, roster: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """An age, year, height or weight that is the same in all of each trainee's rows is theirs."""
    for name in filter(results.__contains__, ON_THE_DAY):
        values = results.select("trainee", name).drop_nulls().unique()
        if not values["trainee"].is_duplicated().any():
            own = pl.col("trainee").replace_strict(*values, default=None, return_dtype=pl.Float64)
            roster = roster.with_columns(
                (own.fill_null(pl.col(name)) if name in roster else own).alias(name)
            )
            # A dated age stays with its results too, since it tells the age on other days.
            if "date" not in results or name in ("height_cm", "weight_kg"):
                results = results.drop(name)
    return results, roster
