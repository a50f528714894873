"""Ways to hold results out, so that a model can be tested on what it never saw."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from drillwise.forecasting.options import Task
from drillwise.language import later
from drillwise.records import Records

SplitName = Literal["random", "next", "new"]

TITLES: dict[SplitName, str] = {
    "random": later("A random fifth of the results"),
    "next": later("The last test, from earlier ones"),
    "new": later("New trainees"),
}
FEWEST_HELD_OUT = 5
_HELD_OUT_SHARE = 0.2
_ENOUGH_TRAINEES = 500


@dataclass(frozen=True)
class Split:
    name: SplitName
    task: Task | None
    known: Records
    """All that a model may see."""
    held_out: pl.DataFrame


@dataclass(frozen=True)
class NoSplit:
    name: SplitName
    reason: str
    """English, translated when shown."""


def known_beforehand(results: pl.DataFrame) -> pl.DataFrame:
    """As queries. Any other column may have been made from the score, or on the day."""
    return results.select("trainee", "subject", "date", "round")


def random_split(records: Records, seed: int = 0) -> Split | NoSplit:
    """The paper's: any result may be held out, so later ones help to estimate earlier ones."""
    held = pl.lit(_lottery(records.results.height, seed))
    return _split("random", "fill", records, known=~held, asked=held)


def new_trainees(records: Records, seed: int = 0) -> Split | NoSplit:
    people = records.results["trainee"].unique().sort()
    held = pl.col("trainee").is_in(people.filter(_lottery(len(people), seed)).implode())
    return _split("new", None, records, known=~held, asked=held)


def next_test(records: Records) -> Split | NoSplit:
    """The last round. Where few took it, as with a retest or a rolling calendar, the cut moves
    back until a tenth of the trainees lie past it, and each one's first test after it counts."""
    order = pl.col("_round_order")
    if records.usable["_round_order"].n_unique() < 2:
        return NoSplit("next", later("There is only one test round."))
    latest = records.usable.group_by("trainee").agg(order.max())["_round_order"]
    enough = min(len(latest) // 10, _ENOUGH_TRAINEES)
    second = records.usable["_round_order"].unique().sort()[1]
    cut = max(latest.sort(descending=True)[enough], second)
    first_after = order.filter(order >= cut, pl.col("score").is_not_null()).min().over("trainee")
    return _split("next", "next", records, known=order < cut, asked=order == first_after)


def _lottery(n: int, seed: int) -> pl.Series:
    return pl.Series(np.random.default_rng(seed).permutation(n) < _HELD_OUT_SHARE * n)


def _split(
    name: SplitName, task: Task | None, records: Records, known: pl.Expr, asked: pl.Expr
) -> Split | NoSplit:
    history, rest = (replace(records, results=records.results.filter(x)) for x in (known, asked))
    # A subject without known results can only be guessed at, and would swamp the overall error.
    held_out = rest.usable.join(history.usable, on="subject", how="semi", maintain_order="left")
    if 2 * held_out.height < rest.usable.height:
        held_out = rest.usable  # as on a course, where every test is a new subject
    if min(held_out.height, history.usable.height) < FEWEST_HELD_OUT:
        return NoSplit(name, later("There are too few results to hold any out."))
    return Split(name, task, history, held_out)
