"""Medical limits: the events that are ruled out for a trainee on a day."""

import polars as pl

from drillwise.records.tables import Records


def profiles_on_day(records: Records, days: pl.DataFrame) -> pl.DataFrame:
    """Each row of `days` (trainee, date, …) with each stated profile in force then: subject,
    instead, from, until. Both ends are included, and on an unknown day only those without an end.
    """
    stated = records.stated_profiles.select("trainee", "subject", "instead", "from", "until")
    day = pl.col("date").cast(pl.Date)
    return days.join(stated, on="trainee", maintain_order="left_right").filter(
        (pl.col("from") <= day).fill_null(True),
        pl.col("until").is_null() | (day <= pl.col("until")),
    )
