"""Which way is up."""

import polars as pl

from drillwise.records import Records
from drillwise.records.directions import SIGN


def with_sign(results: pl.DataFrame, records: Records) -> pl.DataFrame:
    """With `_sign`, 1 where higher is better and -1 where lower is. Other subjects are left out."""
    signs = records.subjects.select("subject", _sign=SIGN).drop_nulls()
    return results.join(signs, on="subject", maintain_order="left")
