"""Answer queries with a saved model and a folder's history."""

from pathlib import Path

import polars as pl

from drillwise.errors import InputError
from drillwise.files import output_file
from drillwise.forecasting import model_file
from drillwise.forecasting.forecasts import REASONS
from drillwise.forecasting.model import Model
from drillwise.jobs.inputs import Source, Table, load_queries
from drillwise.jobs.standard import load_beside, with_standard
from drillwise.language import speaking
from drillwise.reports.csv_files import write_csv
from drillwise.settings import Settings
from drillwise.standards import pass_marks

COLUMNS = ("trainee", "subject", "predicted", "low", "high", "p_pass", "date", "no_history")


def predict(
    source: Source,
    model: Model | str | Path,
    queries: str | Path | Table,
    out: str | Path | None = None,
    *,
    standard: str | Path | None = None,
    settings: Settings | None = None,
    yes: bool = False,
) -> pl.DataFrame:
    """A row per query, in order. `p_pass` is blank where the mark or its direction is unknown."""
    trained = model if isinstance(model, Model) else model_file.load(Path(model))
    if out is not None and not _is_replaceable(Path(out)):
        raise InputError("{path} exists and is not a forecast. Choose another name.", path=out)
    inputs, rules = with_standard(load_beside(source, standard, settings, yes=yes), standard)
    with speaking(inputs.language):
        asked, planned = load_queries(queries, inputs), inputs.settings.next_test
        forecasts = trained.forecast(inputs.records, asked, joint=False, next_test=planned)
    p_pass = pl.lit(None, pl.Float64)
    if rules is not None:
        lines = pass_marks(inputs.records, rules, forecasts.table)
        chance = forecasts.distribution.chance_of_meeting(*lines)
        p_pass = pl.lit(pl.Series(chance, nan_to_null=True))
    table = forecasts.table.with_columns(p_pass=p_pass).select(*COLUMNS, *REASONS)
    if out is not None:
        with speaking(inputs.language), output_file(Path(out)) as draft:
            write_csv(table, draft)
    return table


def _is_replaceable(path: Path) -> bool:
    """Whether nothing is there, or only an earlier answer."""
    if not path.is_file() or path.stat().st_size == 0:
        return True
    with path.open("rb") as file:
        return ",".join(COLUMNS[:6]).encode() in file.read(64)
