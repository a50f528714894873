"""Accuracy as tables for a terminal."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from drillwise.evaluation.accuracy import Accuracy
from drillwise.evaluation.backtest import Backtest
from drillwise.evaluation.splits import TITLES
from drillwise.language import _

MOST_SUBJECTS = 20


def accuracy_tables(accuracy: Accuracy, subjects: pl.DataFrame) -> Iterator[RenderableType]:
    for name, title in TITLES.items():
        yield Text(_(title), style="bold")
        if name in accuracy.tests:
            yield _table(accuracy.tests[name], subjects)
        else:
            yield Text(_("Not measured. {reason}", reason=_(accuracy.skipped[name])))
        yield Text()
    yield Text(
        _(
            "Errors are in each subject's unit; overall, in subjects' standard deviations (SD). "
            "“Last” repeats the previous result, or else the subject's mean. "
            "“Covered” is the share of results inside the 90% interval."
        )
    )


def _table(test: Backtest, subjects: pl.DataFrame) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(_("Subject"), overflow="fold")
    methods = (_("Model"), _("Last"), _("Mean"))
    errors = [f"{measure}\n{method}" for measure in ("RMSE", "MAE") for method in methods]
    for heading in ("n", *errors, _("Covered")):
        table.add_column(heading, justify="right", no_wrap=True)
    rows = subjects.select("subject", "unit").join(
        test.subjects, on="subject", maintain_order="left"
    )
    shown = rows.filter(pl.col("n").rank("ordinal", descending=True) <= MOST_SUBJECTS)
    for row in shown.iter_rows(named=True):
        label = row["subject"] + (f" ({row['unit']})" if row["unit"] else "")
        table.add_row(Text(label), *_figures(row))
    table.add_row(_("Overall (SD)"), *_figures(test.overall), style="bold")
    if rows.height > shown.height:
        table.caption = _("--out writes all {n} subjects.", n=rows.height)
    return table


def _figures(row: dict[str, Any]) -> list[str]:
    errors = [row[rule + measure] for measure in ("rmse", "mae") for rule in ("", "last_", "mean_")]
    decimals = sum(max(errors) < limit for limit in (200, 20, 2))
    texts = [f"{error:.{decimals}f}" for error in errors]
    return [f"{row['n']:,}", *texts, f"{row['coverage']:.0%}"]
