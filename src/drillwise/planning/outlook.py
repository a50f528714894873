"""What the next test holds if training goes on as usual, and who is most at risk."""

import datetime
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Indices
from drillwise.forecasting.forecasts import Forecasts
from drillwise.planning.coming import ComingTest
from drillwise.planning.prospects import N_DRAWS, Chances, Prospects
from drillwise.planning.similar import among_similar
from drillwise.records import Records
from drillwise.records.roster import in_wider_units
from drillwise.workers import spread

LIKELY = 0.5
"""A trainee whose chance of passing is below this is likely to fail."""
_judged = pl.col("p_pass").count()
_EXPECTED = {
    "trainees": _judged,
    "expected_failures": pl.when(_judged > 0).then((1 - pl.col("p_pass")).sum()),
}


@dataclass(frozen=True)
class Outlook:
    """Scores are in each subject's unit. What is unknown is null, never NaN."""

    date: datetime.date | None
    """Of the next test; None where the results have no dates."""
    rows: pl.DataFrame
    """A row for each trainee and subject that applies to them, in the roster's order.

    trainee, subject, date, predicted, low, high, no_history and the REASONS: as in `Forecasts`
    higher_is_better
    trainable   false for a body measurement that the standard scores
    fell        whether the forecast allows for a sudden fall
    last        their latest result
    similar     the mean forecast for trainees of the same sex, age and category
    standing    the forecast's lead over `similar`, in standard deviations; negative is behind
    pass_mark, must_pass
    margin      the forecast's lead over the pass mark; negative is on the failing side
    p_pass      the chance of meeting the pass mark
    """
    trainees: pl.DataFrame
    """A row for each trainee, in the roster's order.

    trainee
    rank        1 for the most at risk: by `p_pass`, and those without one by `standing`
    p_pass      the chance of passing overall; null without a standard that can judge them
    total       the expected total; null unless the standard gives points
    standing    their subjects' standings in one figure, in which the weakest count most
    subject     the subject that most endangers them
    fell        whether their results fell suddenly, and have not come back
    """
    summary: pl.DataFrame
    """One row: the `trainees` who have a chance of passing, their `expected_failures`, and a 90%
    range for that count from `low` to `high`. The last three are null without a standard."""
    units: pl.DataFrame
    """The same for each `unit`. Those without a unit share the null one."""
    wider_units: pl.DataFrame
    """The same for each unit that holds others, with all who are in it at any depth."""
    assumptions: list[str]
    """As in `Forecasts`."""
    passed_date: datetime.date | None
    """The `next_test` of the settings, if its results have arrived."""
    prospects: Prospects
    """The same rows as plain arrays."""

    @property
    def has_standard(self) -> bool:
        return self.trainees["p_pass"].count() > 0

    def n_listed(self, places: int | None) -> int:
        """The risk list's length: the remedial `places`, or else enough for all who are expected
        or likely to fail. Without a standard it is a tenth."""
        chances = self.trainees["p_pass"]
        if places is not None:
            return places
        if not self.has_standard:
            return ceil(len(chances) / 10)
        return max(1, round((1 - chances).sum()), int((chances < LIKELY).sum()))

    def risk_list(self, places: int | None = None) -> pl.DataFrame:
        """The first `places` trainees by rank, each with the columns of `rows` for their
        `subject`. Its chance and standing are `subject_p_pass` and `subject_standing`."""
        rows = self.rows.rename({name: f"subject_{name}" for name in ("p_pass", "standing")})
        listed = self.trainees.sort("rank").slice(0, places)
        return listed.join(rows, on=["trainee", "subject"], maintain_order="left")


def look_ahead(records: Records, test: ComingTest, forecasts: Forecasts, seed: int = 0) -> Outlook:
    """`forecasts` answers `test.queries`."""
    forecasts = replace(forecasts, table=forecasts.table.with_columns(test.rows["date"]))
    similar = among_similar(records, forecasts)
    sign = np.where(test.rows["higher_is_better"], 1.0, -1.0)
    predicted, sd = forecasts.table["predicted"].to_numpy(), similar["sd"].to_numpy()
    standing = sign * (predicted - similar["similar"].to_numpy()) / sd
    starts = np.flatnonzero(np.concatenate([test.rows["trainee"].is_first_distinct(), [True]]))
    roster = records.trainees.select("trainee", "unit", "_units")
    unit = test.rows.select("trainee").join(roster, "trainee", "left", maintain_order="left")[
        "unit"
    ]
    units = unit.unique(maintain_order=True)
    codes = unit.replace_strict(units, range(len(units)), return_dtype=pl.UInt32).to_numpy()
    prospects = Prospects(
        starts,
        replace(forecasts.distribution, unit=codes),
        test.scorer,
        sign,
        standing,
        sd,
        test.has_points,
        seed,
    )
    chances, counts = _drawn(prospects)
    marks = test.scorer.pass_marks if test.scorer else np.full(len(sign), np.nan)
    rows = forecasts.table.with_columns(
        *test.rows.select("higher_is_better", "trainable"),
        fell=forecasts.distribution.fell,
        last=_last_results(records, test.rows),
        similar=similar["similar"],
        standing=standing,
        pass_mark=marks,
        must_pass=test.scorer.must_pass if test.scorer else False,
        margin=sign * (predicted - marks),
        p_pass=chances.subject,
    ).fill_nan(None)
    trainees = _ranked(rows, chances)
    by_unit = trainees.with_columns(unit.gather(starts[:-1])).group_by("unit", maintain_order=True)
    own_units = _with_range(by_unit.agg(**_EXPECTED), counts)
    return Outlook(
        test.date,
        rows,
        trainees,
        _with_range(trainees.select(**_EXPECTED), counts.sum(axis=0, keepdims=True)),
        own_units,
        _wider(
            own_units.join(roster.unique("unit"), "unit", maintain_order="left", how="left"), counts
        ),
        forecasts.assumptions,
        test.passed_date,
        prospects,
    )


def all_chances(prospects: Prospects) -> Chances:
    return _drawn(prospects)[0]


def _drawn(prospects: Prospects) -> tuple[Chances, Indices]:
    """Everyone's chances, shard by shard, and (n_units, N_DRAWS) how many fail in each draw."""
    shards = list(prospects.shards(N_DRAWS))
    whole = Chances(np.empty(len(prospects.sign)), *np.empty((2, prospects.n_trainees)))
    unit = prospects.distribution.unit[prospects.starts[:-1]]
    counts = np.zeros((unit.max() + 1, N_DRAWS), np.int32)
    answers = spread(Prospects.drawn, map(prospects.take, shards))
    for shard, (part, failed) in zip(shards, answers, strict=True):
        whole.subject[prospects.rows_of(shard)] = part.subject
        whole.overall[shard], whole.total[shard] = part.overall, part.total
        for code in np.unique(unit[shard]):
            counts[code] += failed[unit[shard] == code].sum(axis=0, dtype=np.int32)
    return whole, counts


def _wider(units: pl.DataFrame, counts: Indices) -> pl.DataFrame:
    rolled = in_wider_units(units.with_row_index())
    expected = pl.col("expected_failures")
    wider = rolled.group_by(unit="within", maintain_order=True).agg(
        "index", pl.sum("trainees"), pl.when(expected.count() > 0).then(expected.sum())
    )
    summed = [counts[rows].sum(axis=0) for rows in wider["index"].to_list()]
    return _with_range(wider.drop("index"), np.reshape(summed, (-1, N_DRAWS)))


def _with_range(table: pl.DataFrame, counts: Indices) -> pl.DataFrame:
    """`counts` has a row of draws for each row of the table."""
    low, high = (pl.Series(end).round() for end in np.quantile(counts, [0.05, 0.95], axis=1))
    expected = pl.col("expected_failures").round()
    return table.with_columns(
        low=expected.clip(upper_bound=low).cast(pl.Int64),
        high=expected.clip(lower_bound=high).cast(pl.Int64),
    )


def _last_results(records: Records, rows: pl.DataFrame) -> pl.Series:
    keys = ["trainee", "subject"]
    results = records.usable.select(*keys, "score", "_round_order", "date")
    latest = results.sort("_round_order", "date", maintain_order=True).unique(keys, keep="last")
    return rows.join(latest, on=keys, how="left", maintain_order="left")["score"]


def _ranked(rows: pl.DataFrame, chances: Chances) -> pl.DataFrame:
    # A likely failure in a must-pass subject decides the test; other subjects only cost points.
    risk = 1 - pl.col("p_pass")
    danger = pl.when("must_pass").then(risk).otherwise(risk / 4)
    by_danger = rows.select("trainee", "subject", "standing", danger=danger).sort(
        -pl.col("danger").round(4), "standing", nulls_last=True, maintain_order=True
    )
    worst = by_danger.unique("trainee", keep="first").select("trainee", "subject")
    soft_minimum = -(-pl.col("standing")).exp().mean().log()
    people = rows.group_by("trainee", maintain_order=True).agg(
        standing=soft_minimum, failures=risk.sum(), fell=pl.col("fell").any()
    )
    people = people.with_columns(p_pass=chances.overall, total=chances.total).fill_nan(None)
    # Among those with next to no chance, whoever will fail more subjects comes first.
    keys = pl.col("p_pass").clip(0.01), "total", -pl.col("failures"), "standing"
    order = pl.arg_sort_by(keys, nulls_last=True, maintain_order=True)
    return people.join(worst, on="trainee", maintain_order="left").select(
        "trainee",
        (order.arg_sort() + 1).alias("rank"),
        "p_pass",
        "total",
        "standing",
        "subject",
        "fell",
    )
