"""Search, filter and sort over the register."""

from collections.abc import Collection
from typing import Literal

import polars as pl

from drillwise.reports.briefing import LIKELY

Order = Literal["risk", "safest", "gain", "name", "id", "unit"]
Group = Literal["", "listed", "likely", "chosen"]

_ORDERS = {
    "risk": pl.col("rank"),
    "safest": -pl.col("rank").cast(pl.Int64),
    "gain": pl.col("p_pass") - pl.col("p_pass_after"),
    "name": pl.coalesce("name", "trainee").str.to_lowercase(),
    "id": pl.col("trainee").str.zfill(pl.col("trainee").str.len_bytes().max()),
    "unit": pl.int_range(pl.len()),
}


class Directory:
    def __init__(self, register: pl.DataFrame) -> None:
        words = pl.concat_str("trainee", "name", "unit", separator=" ", ignore_nulls=True)
        self._people = register.with_columns(_words=_folded(words))
        self._sorted: dict[Order, pl.DataFrame] = {}

    def find(
        self,
        search: str = "",
        order: Order = "risk",
        group: Group = "",
        chosen: Collection[str] = (),
        **equal: str | None,
    ) -> pl.DataFrame:
        """Rows with every word of `search`. The group "chosen" is the ids in `chosen`."""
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
        words = pl.select(_folded(pl.lit(search))).item().split()
        return self._sorted[order].filter(
            groups[group],
            *(pl.col("_words").str.contains(word, literal=True) for word in words),
            *(pl.col(name).eq_missing(value) for name, value in equal.items()),
        )


def _folded(text: pl.Expr) -> pl.Expr:
    """Case, accents and full-width forms make no difference."""
    return text.str.normalize("NFKD").str.replace_all(r"\p{Mn}", "").str.to_lowercase()
