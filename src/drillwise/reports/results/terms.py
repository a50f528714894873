"""Rounds gathered into terms: a test with the retests and the other units' days that follow it."""

import polars as pl

from drillwise.records import Records
from drillwise.records.roster.calendar import academic_year, dated_rounds, is_real
from drillwise.standards import Standard

LONGEST_TERM = 183
"""In days."""


def term_totals(records: Records, standard: Standard, totals: pl.DataFrame) -> pl.DataFrame:
    """One of each trainee's `totals` for each term: the latest that is complete, else that has a
    verdict. With `term`, `term_order` and the term's first `day`, which is null if unknown."""
    rounds = dated_rounds(records).filter(pl.col("round").is_in(totals["round"].implode()))
    day = pl.when(is_real(pl.col("day"))).then("day")
    rounds = rounds.select("round", day=day, term=pl.col("round"))
    if standard.rules.period == "academic year":
        year = academic_year(day)
        named = pl.format("{}–{}", year, year + 1).fill_null(pl.col("round"))
        rounds = rounds.with_columns(term=named, term_order=pl.int_range(pl.len()))
    else:
        order = pl.Series(_term_of_each(rounds, totals), dtype=pl.Int64)
        rounds = rounds.with_columns(term_order=order)
        rounds = rounds.with_columns(pl.col("term", "day").first().over("term_order"))
    tests = totals.join(rounds, on="round", maintain_order="left")
    tests = tests.sort(
        pl.col("total").is_not_null(), pl.col("passed").is_not_null(), maintain_order=True
    )
    return tests.unique(["term_order", "trainee"], keep="last").sort("term_order", "trainee")


def _term_of_each(rounds: pl.DataFrame, totals: pl.DataFrame) -> list[int]:
    """A round opens a term when those who had passed, or nearly everyone, sit again."""
    by_round = totals.select("round", "trainee", "passed").partition_by("round", as_dict=True)
    terms, term, start = [], -1, None
    seen: set[str] = set()
    passed: set[str] = set()
    for name, day in rounds.select("round", "day").iter_rows():
        tests = by_round[name,]
        sitters = set(tests["trainee"])
        is_late = bool(day and start and (day - start).days > LONGEST_TERM)
        is_few = len(sitters) < 0.1 * len(seen)
        repeats = len(sitters & passed) > 0.3 * len(sitters) or len(sitters & seen) > 0.7 * len(
            seen
        )
        if term < 0 or is_late or (repeats and not is_few):
            term, start, seen, passed = term + 1, day, set(), set()
        seen |= sitters
        passed |= set(tests.filter("passed")["trainee"])
        terms.append(term)
    return terms
