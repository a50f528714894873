"""Units within units. A table here has the roster's columns `unit` and `_units`."""

import polars as pl

SEPARATOR = " / "


def unit_path() -> pl.Expr:
    """The names from the widest unit to a row's own; empty where it has none."""
    own = pl.concat_list("unit").list.drop_nulls()
    return pl.when(pl.col("_units").list.len() > 0).then("_units").otherwise(own)


def rolled_up(table: pl.DataFrame) -> pl.DataFrame:
    """Each row once for each unit that it lies in, named in `within`, to be grouped by that.

    `depth` is 0 for the widest. `path` sorts each unit before those within it, and `is_own` marks
    the row's own unit. A row without a unit is kept once, with nulls.
    """
    units = table.select("unit", "_units").unique("unit", keep="last").drop_nulls("unit")
    paths = dict(units.select("unit", unit_path()).iter_rows())
    names = {tuple(path): unit for unit, path in paths.items()}
    levels = [
        (unit, names.get(tuple(path[:n]), SEPARATOR.join(path[:n])), n - 1, path[:n])
        for unit, path in paths.items()
        for n in range(1, len(path) + 1)
    ]
    schema = pl.Schema(
        {
            "unit": pl.String(),
            "within": pl.String(),
            "depth": pl.Int32(),
            "path": pl.List(pl.String),
        }
    )
    each = pl.DataFrame(levels, schema, orient="row")
    rolled = table.join(each, on="unit", how="left", maintain_order="left_right")
    return rolled.with_columns(is_own=pl.col("within").eq_missing(pl.col("unit")))


def in_wider_units(table: pl.DataFrame) -> pl.DataFrame:
    """The rows of `rolled_up` whose unit `within` holds others."""
    return rolled_up(table).filter((~pl.col("is_own")).any().over("within"))


def units_within(table: pl.DataFrame, unit: str) -> list[str]:
    """The values of `unit` that are this unit or lie in it, at any depth."""
    units = rolled_up(table.select("unit", "_units").unique("unit", maintain_order=True))
    return units.filter(within=unit)["unit"].to_list()


def without_doubtful_units(listings: pl.DataFrame) -> pl.DataFrame:
    """A sheet moves someone only to a unit of the rosters' kind: "A Company" at the head of a
    sheet takes nobody out of their platoon."""
    rosters = listings.lazy().filter("is_roster").select("trainee", "unit", "_units")
    placed = rosters.drop_nulls("unit").collect()
    is_known = pl.col("unit").is_in(placed["unit"].unique().implode())
    wider = rolled_up(placed.select("unit", "_units").unique("unit")).filter(~pl.col("is_own"))
    is_wider = pl.col("unit").is_in(wider["within"].implode())
    is_listed = pl.col("trainee").is_in(placed["trainee"].implode())
    holds = pl.col("is_roster") | ~is_listed | ((is_known.mean().over("table") >= 0.5) & ~is_wider)
    return listings.with_columns(pl.when(holds).then(name) for name in ("unit", "_units"))
