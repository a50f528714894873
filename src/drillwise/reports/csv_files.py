"""CSV files that Excel opens correctly."""

from pathlib import Path

import polars as pl
import polars.selectors as cs

from drillwise.files import atomic_file
from drillwise.records.tables import named

# A spreadsheet would run text that starts so. A negative number, or a lone dash, is harmless.
FORMULA = r"^([=@\t\r]|[+\-].*[^0-9.])"


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """UTF-8 with a byte order mark and ISO dates. Text that looks like a formula gets a `'`."""
    table = table.with_columns((cs.categorical() | cs.enum()).cast(pl.String))
    columns = [_as_written(column) for column in table]
    headers = _inert(pl.Series(table.columns, dtype=pl.String))
    with atomic_file(Path(path)) as draft:
        table.select(
            column.alias(header) for column, header in zip(columns, headers, strict=True)
        ).write_csv(draft, include_bom=True, datetime_format="%Y-%m-%d %H:%M:%S")


def _as_written(column: pl.Series) -> pl.Expr:
    if column.dtype == pl.String:
        return pl.lit(_inert(column))
    same = named(column.name)
    if column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all():
        return same.dt.date()
    return same


def _inert(texts: pl.Series) -> pl.Series:
    risky = texts.str.contains(f"(?s){FORMULA}").fill_null(False)
    return ("'" + texts).zip_with(risky, texts) if risky.any() else texts
