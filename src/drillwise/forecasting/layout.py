"""From records and queries to rows, in the same way at training and at prediction."""

import hashlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
import polars.selectors as cs

from drillwise.forecasting.comments import character_grams, latest_comments
from drillwise.forecasting.distribution import Indices
from drillwise.forecasting.options import Task
from drillwise.forecasting.rows import EARLIEST, Points, Rows, day_key, last_before
from drillwise.forecasting.scales import subject_scales
from drillwise.forecasting.shards import sample
from drillwise.records import Records, feature_columns, values_on_day
from drillwise.records.features import ON_THE_DAY

FROM_HISTORY = ("practice", "service", "rest")
_FAMILY_SIZE = 24
_SHORTEST_TREND = 28
_YEAR = 365.25
_ABOUT_SCORING = ("unit", "better", "pass_mark", "minimum", "maximum")


@dataclass(frozen=True)
class Layout:
    """What a model knows about the tables it was trained on. Their rows have a `_time`."""

    task: Task
    scales: pl.DataFrame
    """A subject's code is its row here."""
    numbers: dict[str, list[str]]
    categories: dict[str, list[str]]
    """Each table's attributes."""
    lasting: list[str]
    """Results' attributes that seldom change, so a query without one takes the last known."""
    n_families: int
    """How many series each trainee's history is split into, by subject."""
    span: float
    """Days from the first result to the last. Too few show no trend, and no season."""
    with_ids: bool

    @classmethod
    def fit(cls, everyone: Records, taught: Records, task: Task | None, with_ids: bool) -> Self:
        results = taught.usable
        each = results.group_by("trainee").agg(
            n=pl.len(), subjects=pl.n_unique("subject"), rounds=pl.n_unique("round")
        )
        numbers: dict[str, list[str]] = {}
        categories: dict[str, list[str]] = {}
        for table, names in feature_columns(taught).items():
            wanted = sorted({*names} - {*(_ABOUT_SCORING if table == "subjects" else ON_THE_DAY)})
            schema = getattr(taught, table).schema
            numbers[table] = [name for name in wanted if schema[name].is_numeric()]
            categories[table] = [name for name in wanted if not schema[name].is_numeric()]
        repeats = each.select(pl.sum("n") > 1.5 * pl.sum("subjects")).item()
        return cls(
            task or ("next" if (each["rounds"] > 1).sum() >= 0.2 * each.height else "fill"),
            subject_scales(everyone, taught),
            numbers,
            categories,
            [name for name in numbers["results"] + categories["results"] if _lasts(results, name)],
            -(-int(np.median(each["subjects"])) // _FAMILY_SIZE) if repeats else 1,
            float(np.ptp(results["_time"].to_numpy())),
            with_ids,
        )

    def knowing(self, records: Records) -> Self:
        """With the subjects, or their first results, that have come since training."""
        known = self.scales.filter(pl.col("n") > 0)
        if records.subjects.join(known, on="subject", how="anti").is_empty():
            return self
        fresh = subject_scales(records, sample(records, 0)).join(known, on="subject", how="anti")
        added = fresh.join(self.scales, on="subject", how="anti", maintain_order="left")
        return replace(self, scales=pl.concat([self.scales.update(fresh, on="subject"), added]))

    def rows(self, records: Records, queries: pl.DataFrame | None = None) -> tuple[Rows, Rows]:
        """The usable results in order of series and time, and the queries in their own order."""
        results = records.usable
        queries = results.clear() if queries is None else queries
        people = pl.concat([records.results["trainee"], queries["trainee"]]).unique().sort()
        past, asked = self._points(results, people), self._points(queries, people)
        order = np.lexsort((results["score"], past.subject, past.time, past.series))
        past, results = past[order], results[order]
        for name in self.lasting:
            given = _column(results, name).is_not_null().arg_true().to_numpy()
            until = asked.day + (self.task == "fill")
            last = last_before(past.person[given], past.day[given], asked.person, until)
            values = _column(results, name).gather(given).extend_constant(None, 1).gather(last)
            own = _column(queries, name).cast(values.dtype, strict=False)
            queries = queries.with_columns(own.fill_null(values))

        remarks = records.results.filter(pl.col("comment").is_not_null())
        texts = remarks["comment"].unique().sort()
        said, text = self._points(remarks, people), _codes(remarks["comment"], texts)
        grams = character_grams(texts)

        def as_rows(table: pl.DataFrame, points: Points) -> Rows:
            centre, scale = self.scales["centre", "scale"].to_numpy()[points.subject].T
            score = _column(table, "score").cast(pl.Float64).to_numpy()
            attributes = self._attributes(records, table, points, past)
            earlier = latest_comments(said, text, len(texts), points)
            return Rows(points, attributes, (score - centre) / scale, earlier, grams)

        return as_rows(results, past), as_rows(queries.drop("score", strict=False), asked)

    def _points(self, table: pl.DataFrame, people: pl.Series) -> Points:
        person = _codes(table["trainee"], people)
        subject = _codes(table["subject"], self.scales["subject"])
        series = person * self.n_families + subject % self.n_families
        time = table["_time"].to_numpy()
        return Points(person, series, subject, time, np.floor(time).astype(np.int32))

    def _attributes(
        self, records: Records, table: pl.DataFrame, now: Points, past: Points
    ) -> pl.DataFrame:
        def joined(listing: pl.DataFrame, key: str) -> pl.DataFrame:
            return table.select(key).join(listing, on=key, how="left", maintain_order="left")

        # A subject listed ahead of its first test often lacks a figure that its like have.
        blanks = cs.by_name(self.numbers["subjects"], require_all=False) & cs.numeric()
        subjects = records.subjects.with_columns(blanks.fill_null(blanks.mean().over("type")))
        sources = {
            "trainees": joined(records.trainees, "trainee"),
            "subjects": joined(subjects, "subject"),
            "results": table,
        }
        columns = {"subject": pl.Series(now.subject).cast(pl.String)}
        if self.with_ids:
            columns["trainee"] = _disguised(table["trainee"])
        for source, rows in sources.items():
            for name in self.numbers[source]:
                columns[f"{source}.{name}"] = _column(rows, name).cast(pl.Float64, strict=False)
            for name in self.categories[source]:
                columns[f"{source}.{name}"] = _disguised(_column(rows, name))

        columns |= _experience(now, past)
        if self.span > _SHORTEST_TREND:
            columns["time"] = pl.Series(now.time)
        if self.span > 2 * _YEAR:
            columns["season"] = pl.Series(now.time % _YEAR)
        return values_on_day(records, table).with_columns(**columns)


def _experience(now: Points, past: Points) -> dict[str, pl.Series]:
    """How many earlier test days each row's trainee has, and how long ago the first and last."""
    test_days, today = np.unique(day_key(past.person, past.day)), day_key(now.person, now.day)
    first = np.searchsorted(test_days, day_key(now.person, EARLIEST))
    end = np.searchsorted(test_days, today)
    since_first = np.where(end > first, today - np.append(test_days, 0)[first], 0)
    since_last = np.where(end > first, today - np.append(0, test_days)[end], np.nan)
    values = np.log1p([end - first, since_first / 90, since_last])
    return {
        name: pl.Series(v, nan_to_null=True) for name, v in zip(FROM_HISTORY, values, strict=True)
    }


def _codes(values: pl.Series, known: pl.Series) -> Indices:
    return values.cast(pl.Enum(known)).to_physical().to_numpy().astype(np.int64)


def _column(table: pl.DataFrame, name: str) -> pl.Series:
    return table.get_column(name, default=pl.Series(name, dtype=pl.Null).clear(table.height))


def _disguised(values: pl.Series) -> pl.Series:
    """Digests, so that an examiner's name or a trainee's id reaches no model file or worker."""
    texts = values.cast(pl.String)
    if values.dtype.is_float():
        texts = texts.str.strip_suffix(".0")
    distinct = texts.drop_nulls().unique()
    digests = [hashlib.blake2s(text.encode(), digest_size=6).hexdigest() for text in distinct]
    return texts.replace_strict(distinct, digests, default=None, return_dtype=pl.String)


def _lasts(results: pl.DataFrame, name: str) -> bool:
    visits = results.select("trainee", "_time", now=results[name]).drop_nulls()
    visits = visits.unique(["trainee", "_time"], keep="first").sort("trainee", "_time")
    pairs = visits.with_columns(before=pl.col("now").shift().over("trainee")).drop_nulls()
    alike = (pl.col("now") == pl.col("before")).mean()
    if results[name].dtype.is_numeric():
        alike = pl.corr("now", "before").fill_nan(1)
    return pairs.is_empty() or pairs.select(alike > 0.6).item()
