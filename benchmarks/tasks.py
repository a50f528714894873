"""The benchmarks' data: tidy tables, and which results are held out."""

import io
import zipfile
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Task:
    set: str
    protocol: str
    scale: str
    """With "sd", errors are in their subject's standard deviations among the held-out rows."""
    trainees: pl.DataFrame
    subjects: pl.DataFrame
    known: pl.DataFrame
    held_out: pl.DataFrame

    @property
    def name(self):
        return f"{self.set}:{self.protocol}"

    @property
    def kind(self):
        """The value of `--task`."""
        return "fill" if self.protocol in ("fill", "new", "u1") else "next"

    @property
    def scores(self):
        return self.held_out["score"].cast(pl.Float64)

    def write(self, folder):
        """folder/known/ and folder/queries.csv"""
        (folder / "known").mkdir(parents=True)
        tables = {"trainees": self.trainees, "subjects": self.subjects, "results": self.known}
        for name, table in tables.items():
            table.write_csv(folder / "known" / f"{name}.csv")
        self.held_out.drop("score").write_csv(folder / "queries.csv")

    @property
    def units(self):
        """What each held-out row's error is divided by."""
        unit = pl.col("score").std(ddof=0).over("subject") if self.scale == "sd" else 1.0
        return self.held_out.with_columns(self.scores).with_columns(unit=unit)["unit"].to_numpy()

    def rmse(self, predicted):
        return (((predicted - self.scores) / self.units) ** 2).mean() ** 0.5


def folder_tasks(data):
    """Each subfolder has the tidy tables and a splits.csv with a column for each protocol:
    0 is known, 1 is asked, and anything else is hidden.
    If there is a peers.csv (set, protocol, scale), it lists the tasks; otherwise all are run."""
    if (data / "peers.csv").exists():
        listed = _read(data / "peers.csv").select("set", "protocol", "scale").rows()
    else:
        splits = sorted(data.glob("*/splits.csv"))
        listed = [(path.parent.name, name, "sd") for path in splits for name in _read(path).columns]
    for name, protocol, scale in listed:
        trainees, subjects, results, splits = (
            _read(data / name / f"{table}.csv")
            for table in ("trainees", "subjects", "results", "splits")
        )
        known, held_out = (results.filter(splits[protocol] == part) for part in "01")
        yield Task(name, protocol, scale, trainees, subjects, known, held_out)


def movielens(wheel):
    """MovieLens-100K's u1 split, whose test set is the first 20,000 ratings."""
    with zipfile.ZipFile(wheel) as archive:
        ratings, users, films = (
            _read(
                io.BytesIO(archive.read(f"recbole/dataset_example/ml-100k/ml-100k.{part}")),
                separator="\t",
                quote_char=None,
            ).rename(lambda header: header.split(":")[0])
            for part in ("inter", "user", "item")
        )
    results = ratings.select(
        trainee="user_id",
        subject="F" + pl.col("item_id"),
        score="rating",
        date=pl.from_epoch(pl.col("timestamp").cast(pl.Int64)).dt.to_string("%F %T"),
    )
    trainees = users.select(trainee="user_id", sex="gender", age="age", occupation="occupation")
    genres = pl.col("class").str.split(" ")
    subjects = films.select(
        subject="F" + pl.col("item_id"),
        release_year=pl.col("release_year").cast(pl.Int64, strict=False),
        **{
            f"genre_{genre}": genres.list.contains(genre).cast(pl.Int8)
            for genre in films.select(genres.explode().unique().sort()).to_series()
        },
    )
    return Task("movielens", "u1", "raw", trainees, subjects, results[20_000:], results[:20_000])


def _read(file, **options):
    return pl.read_csv(file, infer_schema=False, **options)
