"""Who is let off which subject: as the settings say, else as the results last did."""

import polars as pl

from drillwise.planning.names import resolved
from drillwise.records import Records
from drillwise.records.tables import MEASURED
from drillwise.settings import Settings


def without_exempt(rows: pl.DataFrame, records: Records, settings: Settings) -> pl.DataFrame:
    people = resolved(settings.plan, records).trainees
    stated = {trainee: own.exempt for trainee, own in people.items() if own.exempt is not None}
    recorded = _last_marked_exempt(records).filter(~pl.col("trainee").is_in(list(stated)))
    pairs = [(trainee, subject) for trainee, own in stated.items() for subject in own]
    exempt = pl.concat([recorded, pl.DataFrame(pairs, recorded.schema, orient="row")])
    return rows.join(exempt, on=exempt.columns, how="anti", maintain_order="left")


def _last_marked_exempt(records: Records) -> pl.DataFrame:
    """trainee and subject. A test that all were let off, as for the weather, exempts nobody."""
    pair, status = ["trainee", "subject"], pl.col("status")
    results = records.results.select(*pair, "status", "_round_order", "date")
    sittings = results.filter(status == MEASURED).select("subject", "_round_order").unique()
    held = results.join(sittings, on=sittings.columns, how="semi")
    own = held.join(held.filter(status == "exempt"), on=pair, how="semi")
    latest = own.sort("_round_order", status == MEASURED, "date").unique(pair, keep="last")
    return latest.filter(status == "exempt").select(pair)
