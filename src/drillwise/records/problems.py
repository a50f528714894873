"""What was wrong in the input: a row per cell, with the cause and what to do."""

from dataclasses import dataclass

import polars as pl

from drillwise.records.tables import PROBLEMS


@dataclass(frozen=True)
class Fault:
    """Both texts are English, marked with `later`."""

    cause: str
    advice: str

    def at(
        self, file: str, sheet: str | None = None, cell: str | None = None, value: str | None = None
    ) -> pl.DataFrame:
        row = (file, sheet, cell, value, self.cause, self.advice)
        return pl.DataFrame([row], schema=PROBLEMS, orient="row")

    def in_cells(self, file: str, sheet: str | None, cells: list[str]) -> pl.DataFrame:
        return self.at(file, sheet)[[0] * len(cells)].with_columns(cell=pl.Series(cells))

    def in_rows(self, rows: pl.DataFrame, value: pl.Expr) -> pl.DataFrame:
        """`rows` has the columns `_file`, `_sheet` and `_cell`."""
        shown = rows.with_columns(
            value=value.cast(pl.String), cause=pl.lit(self.cause), advice=pl.lit(self.advice)
        )
        return shown.select(
            "value", "cause", "advice", file="_file", sheet="_sheet", cell="_cell"
        ).select(*PROBLEMS)


def describe_result() -> pl.Expr:
    outcome = pl.coalesce(pl.col("score").cast(pl.String).str.strip_suffix(".0"), "status")
    return pl.format("{}, {}: {}", "trainee", "subject", outcome)


def gathered(problems: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([PROBLEMS.to_frame(), *problems])
