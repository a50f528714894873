"""What the peers are given: standardised scores, every attribute, and features of history."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import polars.selectors as cs

MOST_SUBJECTS_AS_FEATURES = 40


@dataclass(frozen=True)
class Data:
    """Known results and then queries, whose `z` is null. A higher `z` is better, and categories
    are codes from 0."""

    rows: pl.DataFrame
    task: str
    categories: list[str]
    numbers: list[str]

    @property
    def known(self):
        return self.rows["z"].is_not_null().to_numpy()

    @property
    def z(self):
        return self.rows["z"].to_numpy()

    def parts(self):
        """Masks of the rows to learn from, to stop by, and to forecast."""
        check = self.known & (np.random.default_rng(0).random(self.rows.height) < 0.1)
        return self.known & ~check, check, ~self.known

    def size(self, category):
        return self.rows[category].max() + 1

    def standard(self, number):
        values = self.rows[number]
        return ((values - values.mean()) / values.std()).fill_null(0).clip(-5, 5).to_numpy()


def read(folder, task, scale):
    def table(path):
        ids = {"trainee": pl.String, "subject": pl.String}
        ids = {name: ids[name] for name in pl.read_csv(path, n_rows=0).columns if name in ids}
        return pl.read_csv(path, schema_overrides=ids, infer_schema_length=None)

    results, queries = table(folder / "known/results.csv"), table(folder / "queries.csv")
    rows = pl.concat([results, queries], how="diagonal_relaxed")
    for name, key in (("trainees", "trainee"), ("subjects", "subject")):
        listing = table(folder / f"known/{name}.csv").drop("name", strict=False)
        rows = rows.join(listing, on=key, how="left", suffix=f"_{key}", maintain_order="left")
    days = pl.col("date").str.to_datetime().dt.epoch("s") / 86_400 if "date" in rows else 0.0
    rows = rows.with_columns(time=days).drop("date", strict=False)
    if "birth_year" in rows:
        rows = rows.with_columns(years=1970 + pl.col("time") / 365.25 - pl.col("birth_year"))

    # An id is only noise to learn from where every query is about a newcomer.
    newcomers = not queries["trainee"].is_in(results["trainee"].implode()).any()
    unused = {"score", *["trainee"] * newcomers}
    varying = rows[[c.name for c in rows if c.name not in unused and c.n_unique() > 1]]
    score, over = pl.col("score"), "subject" if scale == "sd" else pl.lit(0)
    centre, spread = score.mean().over(over), score.std().over(over)
    if "better" in rows:
        spread *= pl.when(better="lower").then(-1).otherwise(1)
    rows = rows.with_columns(
        (~cs.numeric()).rank("dense").fill_null(0).cast(pl.Int32),
        z=(score - centre) / spread,
        centre=centre,
        spread=spread,
    )
    kinds = (varying.select(kind).columns for kind in (~cs.numeric(), cs.numeric()))
    return Data(rows, task, *kinds)


def history_features(data):
    """Summaries of the trainee's other results: in this subject, in all, and in each. For
    "next" those are the results of earlier days, and for "fill" all but the row itself."""
    z = pl.col("z")
    rows = data.rows.select("trainee", "subject", "time", "z").with_row_index()
    # A rare subject's mean would give a row's own score away, so it comes from other folds.
    fold = pl.col("index").shuffle(0) % 10
    rows = rows.with_columns(fold=pl.when(z.is_not_null()).then(fold))
    total, n = (x.over("subject") - x.over("subject", "fold") for x in (z.sum(), z.count()))
    many = data.size("subject") > MOST_SUBJECTS_AS_FEATURES
    rows = rows.with_columns(
        usual=total / (n + 5) if many else z.mean().over("subject").fill_null(0)
    )
    rows = rows.with_columns(z=z - pl.col("usual"))
    features = [rows.select("usual", n_results=z.count().over("subject"))]
    if "trainee" not in data.categories:
        return features[0]
    features += [
        _summaries(rows, ["trainee", "subject"], data.task, "own"),
        _summaries(rows, ["trainee"], data.task, "all"),
    ]
    if many:
        return pl.concat(features, how="horizontal")
    for subject in range(data.size("subject")):
        only = rows.with_columns(pl.when(subject=subject).then(z))
        summaries = _summaries(only, ["trainee"], data.task, f"s{subject}")
        features.append(summaries.select(cs.ends_with("_nearest", "_same_day", "_others")))
    table = pl.concat(features, how="horizontal")
    levels = table.select(cs.matches(r"^s\d+_others" if data.task == "fill" else r"^s\d+_before"))
    return table.with_columns(related=_related(levels, rows))


def _related(levels, rows):
    """The mean of the trainee's levels, weighted by how each goes with the row's subject."""
    weights = [
        pl.corr("z", name).over("subject").fill_nan(0).clip(0) ** 3 * pl.col(name).is_not_null()
        for name in levels.columns
    ]
    weights = rows.hstack(levels).select(w.alias(f"w{n}") for n, w in enumerate(weights))
    return (weights * levels).sum_horizontal() / (weights.sum_horizontal() + 0.02)


def _summaries(rows, keys, task, prefix):
    z, time = pl.col("z"), pl.col("time")
    columns = []
    for side, sign in (("before", 1), ("after", -1))[: 1 + (task == "fill")]:
        turned = rows.with_columns(time * sign).sort("time")
        days = turned.drop_nulls("z").group_by(*keys, "time", maintain_order=True).agg(z.mean())
        so_far = {
            "nearest": z,
            "second": z.shift(),
            "recent": z.ewm_mean(half_life=1.5),
            "mean": z.cum_sum() / z.cum_count(),
            "best": z.cum_max(),
            "worst": z.cum_min(),
            "count": z.cum_count(),
            "gap": time,
        }
        days = days.select(*keys, "time", **{k: v.over(keys) for k, v in so_far.items()})
        found = turned.join_asof(
            days, on="time", by=keys, allow_exact_matches=False, check_sortedness=False
        )
        found = found.with_columns(gap=time - pl.col("gap")).sort("index")
        columns += [found[name].alias(f"{side}_{name}") for name in so_far]
    if task == "fill":
        others = (z.sum() - z.fill_null(0)) / (z.count() - z.is_not_null())
        means = rows.select(others=others.over(keys), same_day=others.over(*keys, time.floor()))
        columns += [pl.when(mean.is_finite()).then(mean).alias(mean.name) for mean in means]
    return pl.select(columns).rename(lambda name: f"{prefix}_{name}")
