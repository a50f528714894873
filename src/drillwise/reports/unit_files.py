"""People in the order of their units, and in files of one unit each."""

import polars as pl

from drillwise.ordering import naturally
from drillwise.records import roster

PEOPLE_A_FILE = 200
"""More pages would make a browser slow to open and to print them."""


def by_unit(people: pl.DataFrame) -> pl.DataFrame:
    """Rows with `unit` and `_units`: each unit before those within it, and no unit last."""
    unit = pl.col("unit")
    path = naturally(roster.unit_path().list.join("\x01")).first().over(unit)
    return people.sort(unit.is_null(), path, unit, maintain_order=True)


def unit_file(folder: str) -> pl.Expr:
    """The HTML file for each row of `by_unit`.

    Its number keeps apart names that a file system takes for one, or for a device (CON).
    """
    number = (pl.int_range(pl.len()).over("unit") % PEOPLE_A_FILE == 0).cum_sum().cast(pl.String)
    words = pl.col("unit").str.replace_all(r"[^\p{L}\p{N}]+", "-").str.head(40).str.strip_chars("-")
    stem = pl.format("{}-{}", number.str.zfill(number.str.len_chars().max()), words.fill_null(""))
    return f"{folder}/" + stem.str.strip_suffix("-") + ".html"
