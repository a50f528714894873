"""The results of all tables as one frame, with their points and their places on scales."""

from functools import partial

import numpy as np
import polars as pl

from drillwise.language import later
from drillwise.records.problems import Fault
from drillwise.records.vocabulary import label_key, word_key
from drillwise.sheets.evidence.headers import read_header
from drillwise.sheets.extraction.fields import FieldReader
from drillwise.sheets.extraction.results import UNREADABLE_RESULT, General, results_of
from drillwise.sheets.extraction.rosters import sexes_of
from drillwise.sheets.extraction.subjects import Subjects
from drillwise.sheets.notes import Notes

PROTOCOL = Fault(
    later("A subject is tested in another way than in an earlier table."),
    later("It is read as a subject of its own, which needs its own pass mark."),
)
Read = list[tuple[FieldReader, General]]


def joined(frames: list[pl.DataFrame], *key: str) -> pl.DataFrame | None:
    if not frames:
        return None
    return pl.concat(frames, how="diagonal_relaxed").unique(
        key or None, keep="last", maintain_order=True
    )


def all_results(read: Read, subjects: Subjects, roster: pl.DataFrame) -> pl.DataFrame:
    """`_table` numbers the tables that they come from."""
    for fields, _ in read:
        _note_protocols(fields, subjects)
    frames: list[pl.DataFrame] = []
    numbers: list[int] = []
    for number, (fields, general) in enumerate(read):
        sexes = partial(sexes_of, general["trainee"], roster)
        frames += results_of(fields, general, subjects, sexes)
        numbers += [number] * (len(frames) - len(numbers))
    results = pl.concat(frames, how="diagonal_relaxed", rechunk=len(frames) > 1)
    status = pl.col("status") if "status" in results else pl.lit(None, pl.String)
    tables = np.repeat(np.array(numbers, np.uint32), [*map(len, frames)])
    return results.with_columns(_table=tables, status=status)


def _note_protocols(fields: FieldReader, subjects: Subjects) -> None:
    for column in fields.table.having("score"):
        if column.subject and (protocol := label_key(column.header.protocol)):
            known = subjects.protocols.setdefault(label_key(column.subject), [])
            if known and protocol not in known:
                place = fields.table.block.sources(column.index, slice(1))
                subjects.notes.problems.append(PROTOCOL.in_rows(place, pl.lit(column.label)))
            known += [] if protocol in known else [protocol]


def with_points(results: pl.DataFrame, read: Read, subjects: Subjects) -> pl.DataFrame:
    """What a sheet of points gives, beside the results in its workbook."""
    given = [
        pl.DataFrame(
            {"trainee": general["trainee"], "_given": c.cells.numbers[c.cells.codes]}
        ).with_columns(subject=pl.lit(subject.name), _file=pl.lit(fields.table.block.file))
        for fields, general in read
        for c in fields.table.having("score")
        if (subject := subjects.find(c.subject or ""))
    ]
    key = ["trainee", "subject", "_file"]
    if (points := joined(given, *key)) is None:
        return results
    results = results.join(points, on=key, how="left", maintain_order="left")
    return results.with_columns(
        _recorded_points=pl.coalesce(pl.col("^_(recorded_points|given)$"))
    ).drop("_given")


def on_scales(results: pl.DataFrame, subjects: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Give each grade word its place on its subject's scale as a score."""
    if "_word" not in results:
        return results
    places = {
        (subject, word_key(word)): place
        for subject, scale in subjects.select("subject", "_scale").iter_rows()
        for place, word in enumerate(scale or ())
    }
    used = results.select("subject", "_word").drop_nulls().unique()
    found = [places.get((subject, word_key(word))) for subject, word in used.iter_rows()]
    used = used.with_columns(_place=pl.Series(found, dtype=pl.Float64))
    results = results.join(used, on=["subject", "_word"], how="left", maintain_order="left")
    is_stray = pl.col("_word").is_not_null() & pl.col("_place").is_null()
    notes.problems.append(UNREADABLE_RESULT.in_rows(results.filter(is_stray), pl.col("_word")))
    scored = results.filter(~is_stray).with_columns(score=pl.coalesce("_place", "score"))
    return scored.drop("_word", "_place")


def directions_from_points(subjects: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """The points beside a subject's results show which way is better."""
    if "_recorded_points" not in results or not subjects["better"].has_nulls():
        return subjects
    pairs = results.select("subject", "score", "_recorded_points").drop_nulls().unique()
    agreement = pl.corr("score", "_recorded_points", method="spearman").fill_nan(0)
    way = (
        pl.when(agreement > 0.8).then(pl.lit("higher")).when(agreement < -0.8).then(pl.lit("lower"))
    )
    found = pairs.group_by("subject").agg(way=way, n=pl.len()).filter(pl.col("n") >= 5)
    shown = pl.col("subject").replace_strict(found["subject"], found["way"], default=None)
    return subjects.with_columns(pl.col("better").fill_null(shown))


def without_other_rows(results: pl.DataFrame, subjects: Subjects) -> pl.DataFrame:
    """A long table may have rows for height, weight and totals among those for subjects."""
    occasion = list(filter(results.__contains__, ("trainee", "date", "round", "_file", "_sheet")))
    for subject in [subject for subject in subjects.all if not subject.is_listed]:
        header, is_it = read_header((subject.name,)), pl.col("subject") == subject.name
        if header.is_exact and header.role in ("height_cm", "weight_kg", "age", "derived"):
            if (role := str(header.role)) != "derived":
                value = pl.col("score").filter(is_it).last().over(occasion)
                results = results.with_columns(
                    pl.coalesce(value, *filter(results.__contains__, [role])).alias(role)
                )
            results = results.filter(~is_it)
            subjects.all.remove(subject)
    return results
