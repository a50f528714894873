"""One row for each trainee, from all that the tables say of them."""

import numpy as np
import polars as pl

from drillwise.language import later
from drillwise.records.building import NOT_ON_ROSTER
from drillwise.records.problems import Fault
from drillwise.records.tables import DATE, LISTINGS, TRAINEES, named
from drillwise.sheets.extraction.results import SEX_CODE, General, is_personal
from drillwise.sheets.notes import Notes
from drillwise.sheets.tables import ON_THE_DAY, Table

TWO_PEOPLE = Fault(
    later("One id is given with two different names or sexes."),
    later("The rows are taken to be one person's. Correct the id if they are not."),
)


def mentions(table: Table, general: General) -> pl.DataFrame:
    """What a table says of its trainees, with the cell of each one's id."""
    personal = {name: values for name, values in general.items() if is_personal(name, table)}
    said = pl.DataFrame({"trainee": general["trainee"], **personal})
    key = table.key.cells if table.key and table.key.role != "name" else None
    rows = np.sort(key.first_rows[key.first_rows >= 0]) if key else np.arange(len(said))
    if personal and (not key or len(rows) < len(said)):
        changing = [general["date"].dt.date()] if {"date", "unit"} <= {*general} else []
        whole = pl.struct(pl.all(), *changing)
        is_news = said.select(whole.is_first_distinct() | whole.is_last_distinct()).to_series()
        rows = is_news.arg_true().to_numpy()
    of_the_day = {
        f"_{name}": general[name][rows] for name in ("date", *ON_THE_DAY) if name in general
    }
    year = pl.lit(table.year, pl.Int32)
    said = said[rows].with_columns(**of_the_day, _year=year, _is_roster=table.kind == "trainees")
    said = said.rename({"roster_status": "status"}, strict=False)
    return said.hstack(table.block.sources(table.key.index if table.key else 0, rows))


def all_mentions(found: list[pl.DataFrame]) -> pl.DataFrame:
    """Where two platoons each have a squad 1, every unit goes by its whole path."""
    said = pl.concat([pl.Schema({"_date": DATE}).to_frame(), *found], how="diagonal_relaxed")
    if "_units" not in said:
        return said
    unit, path = pl.col("unit"), pl.col("_units")
    paths = said.select(path, unit, depth=path.list.len()).drop_nulls().unique()
    # A sheet that gives only the squad means the one that another gives in full.
    fullest = path.sort_by(path.list.len().fill_null(0)).last().over("trainee", unit)
    is_whole = path.list.len() == fullest.list.len()
    said = said.with_columns(pl.when(is_whole).then(path).otherwise(fullest))
    is_shared = paths.select("unit", "depth").is_duplicated().any()
    return said.with_columns(unit=pl.coalesce(path.list.join(" / "), unit)) if is_shared else said


def listings_of(said: pl.DataFrame) -> pl.DataFrame:
    names = {name: f"_{name}" if f"_{name}" in said else name for name in LISTINGS}
    return said.select(**{name: own for name, own in names.items() if own in said})


def roster_of(said: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """A roster's word wins, and otherwise the latest."""
    said = said.sort("_is_roster", descending=True, maintain_order=True)
    trainee = pl.col("trainee")
    firsts = said.filter(trainee.is_first_distinct())
    if said["_is_roster"].any():
        notes.problems.append(NOT_ON_ROSTER.in_rows(firsts.filter(~pl.col("_is_roster")), trainee))
    for name in ("name", "sex"):
        if name in said:
            spelling = pl.struct(
                trainee, pl.col(name).str.replace_all(r"[\s,.]", "").str.to_lowercase()
            )
            others = said.drop_nulls(name).filter(
                ~trainee.is_first_distinct(), spelling.is_first_distinct()
            )
            notes.problems.append(TWO_PEOPLE.in_rows(others, pl.format("{}: {}", trainee, name)))
    fields = [named(name) for name in said.columns if name[0] != "_" or name == "_units"]
    if len(firsts) == len(said) or len(fields) == 1:
        return firsts.select(fields)
    in_turn = said.sort("_is_roster", "_date", maintain_order=True).select(fields)
    latest = in_turn.group_by("trainee").last(ignore_nulls=True)
    return firsts.select(trainee).join(latest, on="trainee", how="left", maintain_order="left")


def changing_attributes(said: pl.DataFrame, n_rounds: int) -> frozenset[str]:
    """Those on which a trainee's tables disagree, or that only one of several tests gives."""
    changing = set()
    for name in said.columns:
        if name[0] != "_" and name not in (*TRAINEES, "birth_year", SEX_CODE):
            given = said.select("trainee", "_is_roster", value=named(name)).drop_nulls()
            own = given.group_by("trainee").agg(pl.len(), n=pl.col("value").n_unique())
            is_of_one_test = (
                n_rounds > 1 and not given["_is_roster"].any() and len(own) == len(given)
            )
            if is_of_one_test or (own["n"] > 1).sum() > 0.02 * len(own):
                changing.add(name)
    return frozenset(changing)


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
