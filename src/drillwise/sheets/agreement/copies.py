"""Tables that say again what others do: as copies, by class or subject, or as points."""

from dataclasses import replace

import polars as pl

from drillwise.language import later
from drillwise.records.problems import Fault, describe_result
from drillwise.records.questions import Option, Question
from drillwise.records.vocabulary import label_key, role_of
from drillwise.sheets.notes import Notes
from drillwise.sheets.tables import Column, Table

COPY = Fault(
    later("A table repeats one in another file."),
    later("It counts once. Delete the copy if you wish."),
)
ALTERED = Fault(
    later("A result differs from the one in a table that this one otherwise repeats."),
    later("Both are kept, in one round. Correct the one that is wrong."),
)
MOST_POINTS = 120


def without_copies(results: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """`_table` numbers the tables. A copy may have fewer rows than its original, or no date."""
    if results["_table"].max() == results["_table"].min():
        return results
    parts = [n for n in ("trainee", "subject", "score", "round", "status", "_word") if n in results]
    table, date = pl.col("_table"), pl.col("date") if "date" in results else pl.lit(None)
    rows = results.select(table, "_file", "score", day=date, same=results.select(parts).hash_rows())
    rows = rows.with_row_index().sort(
        pl.col("day").is_null(), -pl.len().over(table).cast(pl.Int64), maintain_order=True
    )
    if_undated = pl.when(pl.col("day").is_null()).then(pl.col("same").is_first_distinct())
    is_first = if_undated.otherwise(pl.struct("same", "day").is_first_distinct())
    is_again = ~is_first & (table.first().over("same") != table)
    # Where marks are few, as pass and fail are, two true tests may agree in nearly all.
    least = pl.when(pl.col("score").n_unique() > 5).then(0.9).otherwise(1)
    rows = rows.with_columns(again=is_again, original=pl.col("_file").first().over("same"))
    rows = rows.with_columns(copy=(pl.col("again").mean() >= least).over(table)).sort("index")
    if not rows["copy"].any():
        return results
    repeated = results.with_columns(rows["original"]).filter(rows["copy"] & rows["again"])
    for row in repeated.unique("_table", maintain_order=True).iter_rows(named=True):
        if row["original"] != row["_file"]:
            notes.problems.append(COPY.at(row["_file"], row["_sheet"], value=row["original"]))
    is_left = rows["copy"] & ~rows["again"]
    is_altered = is_left & results.select("trainee", "subject").is_duplicated()
    notes.problems.append(ALTERED.in_rows(results.filter(is_altered), describe_result()))
    was_retest = pl.col("_retest").fill_null(False) if "_retest" in results else False
    return results.with_columns(_retest=is_altered | was_retest).filter(~rows["copy"] | is_left)


def with_points_sheets(tables: list[Table], notes: Notes) -> list[Table]:
    """A sheet holds points if another in its workbook has the same events as raw results."""
    wide = [t for t in tables if t.kind == "results" and t.block.sheet and not t.naming and t.key]
    found = set()
    for table in wide:
        own, block = _by_subject(table), table.block
        if notes.about_file(block.file, block.sheet).holds or not all(
            map(_are_points, own.values())
        ):
            continue
        others = [_by_subject(t) for t in wide if t.block.file == block.file and t is not table]
        raw = [other[name] for other in others if own.keys() <= other.keys() for name in own]
        is_called_so = role_of(block.sheet or "") == "points"
        is_shown = any(not _are_points(column, 1.5 * MOST_POINTS) for column in raw)
        if raw and (is_called_so or is_shown):
            found.add(table)
        if raw and is_called_so != is_shown:
            key = ("files", table.name, "holds")
            options = (
                Option(later("Points"), key, "points"),
                Option(later("Results"), key, "results"),
            )
            english = later("Does this sheet hold results, or the points for another sheet's?")
            notes.questions.append(Question(english, options, block.file, block.sheet))
    return [replace(table, kind="points") if table in found else table for table in tables]


def _by_subject(table: Table) -> dict[str, Column]:
    return {label_key(column.subject or ""): column for column in table.having("score")}


def _are_points(column: Column, most: float = MOST_POINTS) -> bool:
    numbers, has_clocks = column.cells.numbers, column.cells.containing("[0-9][:'′][0-9]").any()
    return not has_clocks and (numbers > most).sum() <= 0.3 * column.cells.n_distinct * (
        most > MOST_POINTS
    )
