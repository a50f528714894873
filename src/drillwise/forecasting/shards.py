"""Parts of the records, by whole trainees."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from drillwise.records import Records
from drillwise.records.roster import dated_listings

_TRAINING_ROWS_A_SUBJECT, _FEWEST_TRAINING_ROWS, _MOST_TRAINING_ROWS = 1000, 100_000, 250_000
ROWS_A_SHARD = 200_000


def sample(records: Records, seed: int, n_rows: int | None = None) -> Records:
    """Random trainees with about this many results in all. By default as many as the default
    model needs: it has no parameter per trainee, so more would teach it next to nothing."""
    wanted = _TRAINING_ROWS_A_SUBJECT * records.subjects.height
    n_rows = n_rows or min(max(wanted, _FEWEST_TRAINING_ROWS), _MOST_TRAINING_ROWS)
    if records.results.height <= n_rows:
        return records
    sizes = records.usable["trainee"].value_counts().sort("trainee")
    before = pl.col("count").cum_sum() - pl.col("count")
    chosen = sizes.sample(fraction=1, shuffle=True, seed=seed).filter(before < n_rows)
    theirs = pl.col("trainee").is_in(chosen["trainee"].implode())
    trainees, results = records.trainees.filter(theirs), records.results.filter(theirs)
    listings = dated_listings(records).filter(theirs)
    return replace(records, trainees=trainees, results=results, listings=listings)


def shards(records: Records, queries: pl.DataFrame) -> Iterator[tuple[Records, pl.DataFrame]]:
    """Queries with their trainees' history, few enough at a time to bound memory."""
    asked = pl.col("trainee").is_in(queries["trainee"].unique().implode())
    n_shards = 1 + (records.results.select(asked.sum()).item() + queries.height) // ROWS_A_SHARD
    tables = records.trainees, records.results, dated_listings(records), queries
    places = [
        table.select(
            pl.row_index(), shard=pl.when(asked).then(pl.col("trainee").hash() % n_shards)
        ).partition_by("shard", as_dict=True)
        for table in tables
    ]
    for shard in places[-1] or [(0,)]:
        trainees, results, listings, part = (
            table[place[shard]["index"]] if shard in place else table.clear()
            for table, place in zip(tables, places, strict=True)
        )
        yield replace(records, trainees=trainees, results=results, listings=listings), part
