"""Search, filter and sort over the register."""

from collections.abc import Collection
from typing import Literal

import polars as pl

from drillwise.ordering import by_name, naturally
from drillwise.planning.outlook import LIKELY
from drillwise.records.roster import rolled_up
from drillwise.reports.searching import matching, searchable

Order = Literal["risk", "safest", "gain", "name", "id", "unit"]
Group = Literal["", "listed", "likely", "chosen"]

_ORDERS = {
    "risk": pl.col("rank"),
    "safest": -pl.col("rank").cast(pl.Int64),
    "gain": pl.col("p_pass") - pl.col("p_pass_after"),
    "name": by_name(pl.coalesce("name", "trainee")),
    "id": naturally(pl.col("trainee")),
    "unit": pl.int_range(pl.len()),
}


def nesting(people: pl.DataFrame) -> dict[str, list[str]]:
    """For each unit at any level, the values of `unit` that it is or holds."""
    levels = rolled_up(people.select("unit", "_units").unique("unit", maintain_order=True))
    levels = levels.drop_nulls("unit").sort(naturally(pl.col("path").list.join("\0")))
    return dict(levels.group_by("within", maintain_order=True).agg("unit").iter_rows())


class Directory:
    def __init__(self, register: pl.DataFrame) -> None:
        self._people = searchable(register)
        self.units = nesting(register)
        self._sorted: dict[Order, pl.DataFrame] = {}

    def find(
        self,
        search: str = "",
        order: Order = "risk",
        group: Group = "",
        chosen: Collection[str] = (),
        **equal: str | None,
    ) -> pl.DataFrame:
        """Rows that match `search`. The group "chosen" is the ids in `chosen`."""
        if order not in self._sorted:
            self._sorted[order] = self._people.sort(
                _ORDERS[order], "rank", nulls_last=True, maintain_order=True
            )
        groups = {
            "": pl.lit(True),
            "listed": pl.col("listed"),
            "likely": pl.col("p_pass") < LIKELY,
            "chosen": pl.col("trainee").is_in(list(chosen)),
        }
        # Searched first, so that a filter cannot make a looser match stand in for the exact one.
        return matching(self._sorted[order], search).filter(
            groups[group], *(self._has(name, value) for name, value in equal.items())
        )

    def _has(self, column: str, value: str | None) -> pl.Expr:
        if column == "unit" and value is not None:
            return pl.col("unit").is_in(self.units.get(value, []))
        return pl.col(column).eq_missing(value)
