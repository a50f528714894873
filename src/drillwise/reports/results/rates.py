"""Counts and shares of a pack's people, now and from term to term."""

import polars as pl

from drillwise.language import _
from drillwise.records import roster
from drillwise.reports.results.pack import Pack
from drillwise.reports.results.words import sexes

A_YEAR = range(305, 426)
"""The days between two terms that are a year apart."""


def by_group(pack: Pack) -> dict[str, pl.DataFrame]:
    """Under "all", "unit", "year" and "sex": `label`, `depth`, and the columns of `_counts`, with
    `due`, `complete` and `absent`. Those exempt from the whole test are not due."""
    outcome, people = pl.col("outcome"), pack.people
    counts = [
        (outcome != "exempt").sum().alias("due"),
        pl.col("total").count().alias("complete"),
        (outcome == "absent").sum().alias("absent"),
        *_counts(pack),
    ]
    last = pl.col("path").list.last()
    own_name = (
        pl.when(last.str.contains("^[0-9]+$"))
        .then(pl.col("path").list.tail(2).list.join(" / "))
        .otherwise(last)
    )
    units = roster.rolled_up(people).group_by("within", maintain_order=True)
    years = people.group_by("study_year").agg(counts).sort("study_year", nulls_last=True)
    year_names = {it: _("Year {n}", n=f"{it:g}") for it in years["study_year"].drop_nulls()}
    year = pl.col("study_year").replace_strict(year_names, default=None, return_dtype=pl.String)
    by_sex = people.group_by("sex").agg(counts).sort("sex", descending=True, nulls_last=True)
    tables = {
        "unit": units.agg(*counts, pl.col("depth").first().fill_null(0), label=own_name.first()),
        "year": years.with_columns(label=year, depth=0),
        "sex": by_sex.with_columns(label=pl.col("sex").replace(sexes()), depth=0),
    }
    known = {
        name: table.with_columns(pl.col("label").fill_null(_("Not given")))
        for name, table in tables.items()
        if table["label"].count()
    }
    return {"all": people.select(*counts, label=pl.lit(_("All trainees")), depth=0), **known}


def by_term(pack: Pack) -> pl.DataFrame:
    """term, term_order, day and the columns of `_counts`, earliest first."""
    terms = pack.history.group_by("term_order").agg(pl.col("term", "day").first(), *_counts(pack))
    return terms.sort("term_order")


def compared(pack: Pack) -> pl.DataFrame:
    """Each term beside the one before and the one a year before, for those judged in both.

    `term` and the columns of `_counts`, each also with the suffix `_before`; and `is_year`.
    """
    terms = by_term(pack).select("term_order", "day")
    apart = (pl.col("day") - pl.col("day_before")).dt.total_days()
    pairs = terms.join(terms, how="cross", suffix="_before").with_columns(apart=apart)
    yearly = pairs.filter(pl.col("apart").is_between(A_YEAR.start, A_YEAR.stop))
    yearly = yearly.sort((pl.col("apart") - 365).abs()).unique("term_order", keep="first")
    following = pairs.filter(pl.col("term_order_before") < pl.col("term_order"))
    following = following.sort("term_order_before").unique("term_order", keep="last")
    keys = ["term_order", "term_order_before"]
    pairs = pl.concat(
        [yearly.with_columns(is_year=True), following.with_columns(is_year=pack.is_yearly)]
    ).unique(keys, keep="first")
    judged = pack.history.drop_nulls("passed").select(
        "trainee", "term_order", "term", "grade", "passed"
    )
    before = judged.rename(lambda name: name if name == "trainee" else f"{name}_before")
    both = judged.join(pairs.select(*keys, "is_year"), on="term_order")
    both = both.join(before, on=["trainee", "term_order_before"])
    counts = both.group_by(keys).agg(
        pl.col("term", "term_before", "is_year").first(), *_counts(pack), *_counts(pack, "_before")
    )
    return counts.sort(keys, descending=[False, True])


def _counts(pack: Pack, suffix: str = "") -> list[pl.Expr]:
    """`judged`, `n_passed`, and `grade_0` and so on for each of the pack's grades."""
    passed, grade = pl.col(f"passed{suffix}"), pl.col(f"grade{suffix}")
    return [
        passed.count().alias(f"judged{suffix}"),
        passed.sum().alias(f"n_passed{suffix}"),
        *((grade == word).sum().alias(f"grade_{n}{suffix}") for n, word in enumerate(pack.grades)),
    ]
