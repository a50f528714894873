"""Which way is up."""

import polars as pl

from drillwise.records import Records


def with_sign(results: pl.DataFrame, records: Records) -> pl.DataFrame:
    """With `_sign`, 1 where higher is better and -1 where lower is. Other subjects are left out."""
    sign = pl.col("better").replace_strict({"higher": 1.0, "lower": -1.0}, default=None)
    signs = records.subjects.select("subject", _sign=sign).drop_nulls()
    return results.join(signs, on="subject", maintain_order="left")
