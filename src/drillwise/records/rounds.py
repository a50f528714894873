"""Which results belong to one assessment: the `round` column, else the sheet, else close dates."""

from collections import Counter
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from drillwise.records.order import in_turn

LONGEST_GAP = 21
LONGEST_ROUND = 92
LONGEST_SHEET = 183
"""All in days."""
MOST_RETESTS = 0.3
"""The share of a round's results that may repeat others. Beyond it there are two rounds."""
SAMPLE = 50_000

SHEET = ("_file", "_sheet")


def with_rounds(results: pl.DataFrame) -> pl.DataFrame:
    """Fill `round` and `_round_order`. `_pair` numbers each pair of trainee and subject."""
    unnamed = results["round"].is_null()
    if unnamed.all():
        labels, index = _found(results)
        order = pl.Series(index, dtype=pl.Int32)
        return results.with_columns(round=labels.gather(order), _round_order=order)
    if unnamed.any():
        labels, index = _found(results.filter(unnamed))
        rounds = results["round"].scatter(unnamed.arg_true(), labels.gather(index))
        results = results.with_columns(rounds)
    starts = results.group_by("round", maintain_order=True).agg(pl.col("date").min())
    names = starts["round"].to_list()
    told = in_turn(names) if starts["date"].is_duplicated().any() else None
    turn = pl.col("round").replace_strict(told or names, range(len(names)))
    ordered = starts.sort("date", turn)["round"]
    order = results["round"].replace_strict(ordered, range(len(ordered)), return_dtype=pl.Int32)
    return results.with_columns(_round_order=order)


def _found(results: pl.DataFrame) -> tuple[pl.Series, NDArray[np.int32]]:
    """The rounds' labels, earliest first, and each result's index among them."""
    table = results.select(*SHEET, "_pair", "_retest", "_day")
    if table["_sheet"].null_count() < len(table):
        table = table.with_columns(_day=_day_of_sheet())
    undated = table["_day"].is_null().to_numpy()
    labels: list[str] = []
    index = np.zeros(len(table), np.int32)
    if undated.any():
        labels, index[undated] = _by_sheet(table.filter(undated))
        table = table.filter(~undated)
    if len(table):
        starts, within = _by_date(table)
        index[~undated] = within + len(labels)
        labels += pl.Series(starts, dtype=pl.Int32).cast(pl.Date).cast(pl.String).to_list()
    return pl.Series(labels, dtype=pl.String), index


def _day_of_sheet() -> pl.Expr:
    """A sheet that holds one assessment counts as its first day."""
    day = pl.col("_day")
    is_one = (day.max() - day.min() <= LONGEST_SHEET) & (
        pl.col("_pair").n_unique() >= (1 - MOST_RETESTS) * (~pl.col("_retest")).sum()
    )
    start = pl.when(is_one).then(day.min()).over(SHEET)
    return pl.coalesce(pl.when(pl.col("_sheet").is_not_null()).then(start), day)


def _by_sheet(table: pl.DataFrame) -> tuple[list[str], NDArray[np.int32]]:
    """Sheets of different people or subjects share a round; one that repeats them starts one."""
    labels: list[str] = []
    held: list[NDArray[np.int64]] = []
    index = np.zeros(len(table), np.int32)
    sheets = table.with_row_index().partition_by(SHEET, as_dict=True)
    names = _sheet_names([*sheets])
    for (file, sheet), rows in sheets.items():
        pairs = rows["_pair"].to_numpy()
        fits = [i for i, seen in enumerate(held) if np.isin(pairs, seen).mean() <= MOST_RETESTS]
        if held and rows["_retest"].all():
            fits = [len(held) - 1]
        if fits:
            held[fits[0]] = np.concatenate([held[fits[0]], pairs])
        else:
            label = names[file, sheet]
            labels.append(f"{label} ({len(labels) + 1})" if label in labels else label)
            held.append(pairs)
        index[rows["index"].to_numpy()] = fits[0] if fits else len(held) - 1
    told = in_turn(labels) or labels
    return told, np.array([told.index(label) for label in labels], np.int32)[index]


def _sheet_names(sheets: list[tuple[Any, ...]]) -> dict[tuple[Any, ...], str]:
    """By its file, its own name or both: whichever tell it from the others."""
    n_sheets = Counter(file for file, _ in sheets)
    names = {}
    for file, sheet in sheets:
        stem = PurePosixPath(file or "1").with_suffix("").as_posix()
        whole = f"{stem} {sheet}" if n_sheets[file] > 1 else stem
        names[file, sheet] = sheet if len(n_sheets) == 1 < len(sheets) else whole
    return names


def _by_date(table: pl.DataFrame) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    day, retest = table["_day"].to_numpy(), table["_retest"].to_numpy()
    first = int(day.min())
    offset = np.subtract(day, first, dtype=np.intp)
    # A retest belongs to the round before it, however late it is.
    days = np.bincount(offset if retest.all() or not retest.any() else offset[~retest]).nonzero()[0]
    starts = days[_first_days(days + first, table)]
    round_of_day = np.searchsorted(starts, np.arange(offset.max() + 1), "right") - 1
    return starts + first, round_of_day.clip(0).astype(np.int32)[offset]


def _first_days(days: NDArray[np.int64], table: pl.DataFrame) -> list[int]:
    """Cut the days at long gaps, and then wherever people take the same subjects again."""
    gaps = np.diff(days)
    cuts = [0, *(np.flatnonzero(gaps > LONGEST_GAP) + 1)]
    spans = [(a, b) for a, b in zip(cuts, [*cuts[1:], len(days)], strict=True) if b - a > 1]
    if not spans:
        return cuts
    stride = len(table) // SAMPLE + 1
    sample = table.select("_pair", "_day", "_retest")
    sample = sample.filter(~pl.col("_retest"), pl.col("_pair").hash() % stride == 0)
    sample = sample.unique().sort("_pair", "_day")
    taken = np.searchsorted(days, sample["_day"].to_numpy())
    again = np.flatnonzero(np.diff(sample["_pair"].to_numpy()) == 0)
    again = again[np.argsort(taken[again + 1])]
    before, after = taken[again], taken[again + 1]
    n_taken = np.bincount(taken, minlength=len(days))
    while spans:
        a, b = spans.pop()
        ending = slice(*np.searchsorted(after, [a, b]))
        inside = before[ending] >= a
        opened, closed = before[ending][inside] - a, after[ending][inside] - a
        if inside.sum() > MOST_RETESTS * n_taken[a:b].sum():
            parted = np.cumsum(np.bincount(opened, None, b - a) - np.bincount(closed, None, b - a))
            best = parted[:-1] >= 0.9 * parted.max()
        elif days[b - 1] - days[a] > LONGEST_ROUND:
            best = np.ones(b - a - 1, bool)
        else:
            continue
        nearness_to_middle = -abs(np.linspace(-0.4, 0.4, b - a - 1))
        cut = a + 1 + int(np.argmax(np.where(best, gaps[a : b - 1] + nearness_to_middle, -1)))
        cuts.append(cut)
        spans += [span for span in ((a, cut), (cut, b)) if span[1] - span[0] > 1]
    return sorted(cuts)
