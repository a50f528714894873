"""Units by subject, with those marked that are behind the others by more than chance."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
from scipy.special import bdtr, ndtr

from drillwise.records.directions import SIGN
from drillwise.reports.briefing import Briefing, Row

MOST_COLUMNS = 15
BY_CHANCE = 0.01
"""A cell is marked if a unit like the whole would do so badly less often than this."""


class UnitGrid(NamedTuple):
    whole: list[Row | None]
    units: list[tuple[str | None, list[Row | None]]]
    """For all trainees, and each unit. A cell is a row of `unit_subjects`, with `behind`, a
    `shade` from 0 to 3, and
    `better`: the change in its pass rate or else its mean, positive for an improvement."""
    has_change: bool
    widest: Sequence[tuple[str | None, list[Row | None]]] = ()
    """Rows like `units`, for those that have others within them."""


def grid_of(briefing: Briefing, units: list[str | None]) -> UnitGrid:
    """Of too many subjects, those with the most failures are kept, then the most tested."""
    failed = pl.col("n_judged") - pl.col("n_passed")
    ranked = briefing.all_units.sort(failed, "n_tested", descending=True, maintain_order=True)
    whole = briefing.all_units.join(
        ranked.head(MOST_COLUMNS), "subject", "semi", maintain_order="left"
    )
    subjects = whole["subject"].to_list()

    def row(cells: pl.DataFrame) -> list[Row | None]:
        found = {cell["subject"]: cell for cell in cells.iter_rows(named=True)}
        return [found.get(subject) for subject in subjects]

    cells = _judged(briefing, briefing.unit_subjects.join(whole, "subject", "semi"))
    rows = [(unit, row(cells.filter(pl.col("unit").eq_missing(unit)))) for unit in units]
    return UnitGrid(row(_judged(briefing, whole)), rows, whole["change"].count() > 0)


def _judged(briefing: Briefing, cells: pl.DataFrame) -> pl.DataFrame:
    cells = cells.join(briefing.subjects.select("subject", "better", "sd"), on="subject")
    n_tested = pl.col("n_tested")
    usual_mean = ((pl.col("mean") * n_tested).sum() / n_tested.sum()).over("subject")
    usual_rate = (pl.col("n_passed").sum() / pl.col("n_judged").sum()).over("subject")
    in_sds = SIGN * (pl.col("mean") - usual_mean) / pl.col("sd")
    z = in_sds * n_tested.sqrt()
    tests = cells.select("n_passed", "n_judged", rate=usual_rate, z=z).cast(pl.Float64)
    passed, judged, rate, lead = tests.to_numpy().T
    by_rate = bdtr(passed, judged.astype(int), rate) < BY_CHANCE
    is_judged = pl.col("n_judged") > 0
    failed = 1 - pl.col("pass_rate")
    # Shades span the failure rates that occur, but a small one is never dark.
    darkness = pl.when(is_judged).then(failed / failed.max().clip(0.3)).otherwise(-in_sds / 0.75)
    return cells.with_columns(
        shade=(3 * darkness).fill_nan(0).fill_null(0).round().clip(0, 3).cast(pl.Int8),
        behind=pl.when(is_judged).then(by_rate).otherwise(ndtr(lead) < BY_CHANCE),
        better=pl.when(is_judged).then("pass_rate_change").otherwise(SIGN * pl.col("change")),
    )
