"""From records and queries to rows, in the same way at training and at prediction."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl
import polars.selectors as cs

from drillwise.forecasting.distribution import Indices, Mask
from drillwise.forecasting.options import Task
from drillwise.forecasting.rows import (
    EARLIEST,
    FROM_HISTORY,
    SAME_TEST_DAYS,
    Points,
    Rows,
    day_key,
    last_before,
)
from drillwise.forecasting.scales import subject_scales
from drillwise.forecasting.second_stage.comments import character_grams, latest_comments
from drillwise.forecasting.shards import sample
from drillwise.records import Records, feature_columns, values_on_day
from drillwise.records.roster import LISTED, ON_THE_DAY, dated_listings, listed_on_day

_FAMILY_SIZE = 24
_SHORTEST_TREND = 28
_YEAR = 365.25
_ABOUT_SCORING = ("unit", "better", "pass_mark", "minimum", "maximum")
_MEASURED_ON_THE_DAY = ("height_cm", "weight_kg")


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
    conditions: dict[str, bool] = field(default_factory=dict)
    """Results' attributes that are known only on the day, and whether nearly all rows have each."""
    withheld: list[str] = field(default_factory=list)
    """Body measurements that are left out, since each is known only on its day."""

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
        retested = (each["rounds"] > 1).sum() >= 0.2 * each.height
        own = numbers["results"] + categories["results"]
        measured = [name for name in _MEASURED_ON_THE_DAY if retested and results[name].count()]
        return cls(
            task or ("next" if retested else "fill"),
            subject_scales(everyone, taught),
            numbers,
            categories,
            [name for name in own if _lasts(results, name)],
            -(-int(np.median(each["subjects"])) // _FAMILY_SIZE) if repeats else 1,
            float(np.ptp(results["_time"].to_numpy())),
            with_ids,
            {
                name: results[name].count() > 0.9 * results.height
                for name in own + measured
                if not _never_changes(results, name)
            },
        )

    def beforehand(self) -> Self:
        """With only what is known before a test."""

        def known(names: list[str]) -> list[str]:
            return [name for name in names if name not in self.conditions]

        return replace(
            self,
            numbers=self.numbers | {"results": known(self.numbers["results"])},
            categories=self.categories | {"results": known(self.categories["results"])},
            lasting=known(self.lasting),
            conditions={},
            withheld=[name for name in _MEASURED_ON_THE_DAY if name in self.conditions],
        )

    def has_conditions(self, queries: pl.DataFrame) -> Mask:
        """Which queries tell as much about the day as results do."""
        given = np.array([_column(queries, name).is_not_null() for name in self.conditions], bool)
        usual = np.array(list(self.conditions.values()))
        return (
            given.any(axis=0)
            & given[usual].all(axis=0)
            & (set(self.conditions) <= {*queries.columns})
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
        records = replace(records, listings=dated_listings(records))
        results = records.usable
        queries = results.clear() if queries is None else queries
        people = pl.concat([records.results["trainee"], queries["trainee"]]).unique().sort()
        past, asked = self._points(results, people), self._points(queries, people)
        order = np.lexsort((results["score"], past.subject, past.time, past.series))
        past, results = past[order], results[order]
        for name in self.lasting:
            until = asked.day + (self.task == "fill")
            given = _column(results, name).is_not_null().arg_true().to_numpy()
            last = last_before(past.person[given], past.day[given], asked.person, until)
            values = _column(results, name).gather(given).extend_constant(None, 1).gather(last)
            own = _column(queries, name).cast(values.dtype, strict=False)
            queries = queries.with_columns(own.fill_null(values))

        remarks = records.results.filter(pl.col("comment").is_not_null())
        texts = remarks["comment"].unique().sort()
        said, text = self._points(remarks, people), _codes(remarks["comment"], texts)
        grams = character_grams(texts)
        upwards = self.scales["upwards"].to_numpy().astype(np.float32)
        round_starts = (
            results.group_by("_round_order").agg(pl.min("_time"))["_time"].sort().to_numpy()
        )

        def as_rows(table: pl.DataFrame, points: Points) -> Rows:
            names = ("centre", "scale", "floor", "ceiling", "bottom", "top")
            centre, scale, floor, ceiling, bottom, top = (
                self.scales[names].to_numpy()[points.subject].T
            )
            score = _column(table, "score").cast(pl.Float64).to_numpy()
            heaped = [(score <= floor) & ~np.isnan(bottom), (score >= ceiling) & ~np.isnan(top)]
            standard = (np.select(heaped, [bottom, top], score) - centre) / scale
            attributes = self._attributes(records, table, points, past)
            earlier = latest_comments(said, text, len(texts), points)
            return Rows(points, attributes, standard, earlier, grams, upwards, round_starts)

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
            "trainees": joined(records.trainees, "trainee").with_columns(
                _listed_before(records, table)
            ),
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
        columns |= {name: pl.Series(dtype=pl.Float64).clear(len(now)) for name in self.withheld}
        bmi = pl.col("weight_kg") / (pl.col("height_cm") / 100) ** 2
        return values_on_day(records, table).with_columns(**columns).with_columns(bmi=bmi)


def _listed_before(records: Records, table: pl.DataFrame) -> pl.DataFrame:
    """Units and categories as they were before each test: its results may have changed them."""
    before = pl.col("date") - pl.duration(days=SAME_TEST_DAYS + 1)
    return listed_on_day(records, table.select("trainee", "round", before), LISTED)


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
    again = pl.col("trainee") == pl.col("trainee").shift()
    pairs = visits.with_columns(before=pl.col("now").shift()).filter(again)
    alike = (pl.col("now") == pl.col("before")).mean()
    if results[name].dtype.is_numeric():
        alike = pl.corr("now", "before").fill_nan(1)
    return pairs.is_empty() or pairs.select(alike > 0.6).item()


def _never_changes(results: pl.DataFrame, name: str) -> bool:
    """Whether it describes the trainee, like a class or a course: nothing made from a score
    changes so much less often than by chance. A blank counts as a value, as it does in a flag."""
    values = results[name].cast(pl.String).fill_null("")
    if values.n_unique() == 1:
        return True
    n_trainees = results["trainee"].n_unique()
    n_retests = results.select("trainee", "_round_order").n_unique() - n_trainees
    n_changes = results.select("trainee", value=values).n_unique() - n_trainees
    by_chance = 1 - np.sum((values.unique_counts().to_numpy() / len(values)) ** 2)
    return bool(n_changes + 1 < 0.1 * by_chance * min(n_retests, 3 * n_trainees))
