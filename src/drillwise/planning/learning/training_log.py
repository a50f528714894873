"""Each result beside the hours that led up to it, and what was known when they were allotted.

A sitting is one trainee's result in one subject and round. Its `level` is in standard deviations
of the subject, higher being better.
"""

import datetime
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.timeline import usual_gap
from drillwise.planning.hours.problem import worth
from drillwise.records import Records
from drillwise.records.tables import DATE

PAIR = ["trainee", "subject"]
EARLIER_HOURS = ["hours_1", "hours_2", "hours_3"]
N_RELATED = 20


def sittings_of(records: Records, subjects: pl.DataFrame) -> pl.DataFrame:
    """trainee, subject, order, date, score and level, earliest first, with the columns of
    `subjects`. Those include `sign` and `sd`."""
    score = pl.col("score")
    return (
        records.usable.group_by(*PAIR, order="_round_order", maintain_order=True)
        .agg(score.first(), pl.col("date").first())  # a retest is only for those who failed
        .join(subjects, on="subject", maintain_order="left")
        .with_columns(level=(score - score.mean().over("subject")) * pl.col("sign") / pl.col("sd"))
        .with_columns(pl.col("level").clip(-5, 5), count=1)
        .sort("order", maintain_order=True)
    )


def places_of(rows: pl.DataFrame) -> dict[str, Indices]:
    """Each subject's rows."""
    groups = rows.select("subject").with_row_index().group_by("subject", maintain_order=True).all()
    return {
        name: own.to_numpy() for name, own in zip(groups["subject"], groups["index"], strict=True)
    }


def with_hours(
    records: Records, sittings: pl.DataFrame, *, is_whole: bool = False, column: str = "hours"
) -> pl.DataFrame:
    """The sittings that end a period in which the trainee's hours were logged, with `hours_0` in
    that period and EARLIER_HOURS in the ones before. A subject left out of a log had none, and
    if the log `is_whole`, so had a trainee. `column` is the log's column of hours."""
    log, gap = _log(records, column), usual_gap(records)
    sittings = sittings.drop_nulls("date").with_row_index("row")
    days = _entries(sittings, log.select("trainee", "logged").unique(), gap).filter(period=0)
    # A returned plan is dated for a test that may have been held a little earlier. But where a
    # log runs up to the test, hours after it are a reaction to the result.
    late = pl.col("logged") - pl.col("date") > datetime.timedelta(days=1)
    days = days.filter(~late | late.all().over("row"))
    entries = _entries(sittings, log, gap)
    last = entries.filter(period=0).join(days, on=["row", "logged"], how="semi")
    logged = sittings.join(days, on="row", how="semi", maintain_order="left")
    if is_whole:
        logged = sittings.join(logged, on="order", how="semi", maintain_order="left")
    return _by_period(logged, pl.concat([last, entries.filter(pl.col("period") > 0)]))


def with_earlier_hours(records: Records, coming: pl.DataFrame) -> pl.DataFrame:
    """Coming rows with EARLIER_HOURS, counted back from the last test whenever the next is."""
    last = records.usable["date"].max()
    rows = coming.with_columns(date=pl.lit(last, DATE)).with_row_index("row")
    entries = _entries(rows, _log(records), usual_gap(records))
    return _by_period(rows, entries.with_columns(pl.col("period") + 1))


def weekly_totals(records: Records, halving: float) -> pl.DataFrame:
    """The `hours` of each trainee's logged week over all subjects, and their `worth`."""
    log = _log(records)
    log = log.with_columns(worth=worth(log["hours"].to_numpy(), halving))
    return log.group_by("trainee", "logged").agg(pl.sum("hours", "worth"))


def _log(records: Records, column: str = "hours") -> pl.DataFrame:
    log = records.training.drop_nulls("date").filter(pl.col(column) >= 0)
    log = log.group_by(*PAIR, logged="date").agg(hours=pl.col(column).sum())
    days = log.select("trainee", "logged").unique().sort("logged")
    is_running = (pl.col("logged").diff().min() < usual_gap(records) / 2).over("trainee")
    if (running := days.filter(is_running)).is_empty():
        return log
    # Each entry of a log that is kept through the term leads up to the trainee's next test.
    tests = records.usable.group_by("trainee", "_round_order").agg(pl.col("date").min())
    running = running.with_columns(day=pl.col("logged") - datetime.timedelta(days=1)).join_asof(
        tests.drop_nulls().sort("date"),
        left_on="day",
        right_on="date",
        by="trainee",
        strategy="forward",
        check_sortedness=False,
    )
    led_up = log.join(running.drop_nulls("date"), on=["trainee", "logged"])
    by_test = led_up.group_by(*PAIR, logged="date").agg(pl.col("hours").mean())
    return pl.concat([log.join(running, on="trainee", how="anti"), by_test])


def _entries(rows: pl.DataFrame, log: pl.DataFrame, gap: datetime.timedelta) -> pl.DataFrame:
    """The log's entries for each row, with how many periods before its date they lie."""
    keys = [key for key in PAIR if key in log]
    period = ((pl.col("date") - pl.col("logged") + gap / 6) / gap).floor().cast(pl.Int32)
    pairs = rows.select("row", "date", *keys).join(log, on=keys).with_columns(period=period)
    return pairs.filter(pl.col("period").is_between(0, len(EARLIER_HOURS)))


def _by_period(rows: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    hours = entries.group_by("row").agg(
        pl.when(period=n).then("hours").mean().alias(f"hours_{n}")
        for n in range(1 + len(EARLIER_HOURS))
    )
    rows = rows.join(hours, on="row", how="left", maintain_order="left")
    return rows.with_columns(pl.col("^hours_.$").fill_null(0)).drop("row")


@dataclass(frozen=True)
class Background:
    """What was known before each of some sittings."""

    own: Floats
    earlier_hours: Floats
    """(n_rows, n_features)"""
    related: Floats
    """(n_tests, n_features), shared by the rows of one trainee's test."""
    test: Indices

    @classmethod
    def of(cls, records: Records, sittings: pl.DataFrame, rows: pl.DataFrame) -> Self:
        earlier = worth(rows[EARLIER_HOURS].to_numpy(), 2)
        running = _running(sittings, PAIR)
        own = _own_record(records, sittings, running, rows)
        return cls(own, earlier, *_related_record(running, rows))

    def features(self, rows: Indices, n_results: int, n_firsts: int) -> Floats:
        """As many as can be fitted on so many results, so many of them firsts in the subject."""
        known = np.hstack([self.own[rows], self.earlier_hours[rows]])
        if n_results > 10 * self.related.shape[1]:
            known = np.hstack([known, self.related[self.test[rows]]])
        # With no result in the subject, the rest of the record says more: it gets its own weights.
        if n_firsts > 2 * known.shape[1]:
            known = np.hstack([known, known * known[:, :1]])
        return known


def _own_record(
    records: Records, sittings: pl.DataFrame, running: pl.DataFrame, rows: pl.DataFrame
) -> Floats:
    """(n_rows, n_features) each row's trainee's record before its `order`, in its subject and
    in all. The first feature is 1 where they have no earlier result in the subject."""
    own = _as_of(rows, running, PAIR)
    rounds = sittings.group_by("trainee", "order", maintain_order=True)
    whole = _as_of(
        rows, _running(rounds.agg(pl.sum("level"), count=pl.len()), ["trainee"]), ["trainee"]
    )
    sex = rows.join(records.trainees, on="trainee", how="left", maintain_order="left")["sex"]
    last, total, n, stale = (pl.col(name) for name in ("last", "total", "n", "stale"))
    # A mean of few results is trusted less, and it is the weakest who are picked, hence the bends.
    trusted = [last, last * stale, stale, total / (n + 0.3), total / (n + 3), n == 1]
    bends = [(last - knot).clip(None, 0) for knot in (-1, 0)]
    columns = [
        *(own.select(feature).to_series() for feature in [n.is_null(), *trusted, *bends]),
        *(whole.select(feature).to_series() for feature in trusted),
        sex == "F",
    ]
    return np.column_stack([it.cast(pl.Float32).fill_null(0).to_numpy() for it in columns])


def _related_record(running: pl.DataFrame, rows: pl.DataFrame) -> tuple[Floats, Indices]:
    """The last and mean levels in the commonest subjects, and each row's place among them."""
    keys = ["trainee", "order"]
    tests = rows.select(keys).unique(maintain_order=True)
    counts = running.group_by("subject").len().sort("len", "subject", descending=True)
    blocks = [
        _as_of(tests, running.filter(subject=subject), ["trainee"])
        .select("last", pl.col("total") / (pl.col("n") + 0.3))
        .cast(pl.Float32)
        .fill_null(0)
        .to_numpy()
        for subject in counts["subject"].head(N_RELATED)
    ]
    place = rows.select(keys).join(tests.with_row_index(), on=keys, maintain_order="left")
    return np.hstack(blocks), place["index"].to_numpy()


def _running(sittings: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """A row's `level` may be the sum of `count` results."""
    level, count = pl.col("level"), pl.col("count")
    so_far = {"total": level.cum_sum().over(keys), "n": count.cum_sum().over(keys)}
    return sittings.select(*keys, since="order", last=level / count, **so_far)


def _as_of(rows: pl.DataFrame, running: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Rows are in rising `order`."""
    return (
        rows.select(*keys, before=pl.col("order") - 1)
        .join_asof(running, left_on="before", right_on="since", by=keys, check_sortedness=False)
        .with_columns(stale=pl.col("since") < pl.col("before"))
    )
