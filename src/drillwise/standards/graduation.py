"""The graduation grade: a share of the final year's total, and the rest the earlier years' mean."""

import polars as pl

from drillwise.standards.ladders import round_half_up
from drillwise.standards.standard import Rules


def graduation(totals: pl.DataFrame, rules: Rules, gone: pl.DataFrame) -> pl.DataFrame | None:
    """trainee, total, needed, passed, study_year, earlier_years, earlier_mean, final_year,
    `is_senior` where the final year is this one or the next, and a `chance` for a forecast to fill.

    `total` comes once the final year is in. Until then `needed` is the least total in that year
    that would graduate. Years without a total are left out of the mean, and with no earlier year
    there is neither figure. Those who went before their final year have no row.
    """
    if rules.graduation_total is None or rules.years is None:
        return None
    year, total = pl.col("study_year"), pl.col("total")
    # Of a year of study that was repeated, the later total stands.
    years = totals.drop_nulls("study_year").sort(total.is_not_null(), maintain_order=True)
    years = years.unique(["trainee", "study_year"], keep="last").sort("trainee", "study_year")
    people = years.group_by("trainee", maintain_order=True).agg(
        year.max(),
        earlier_years=total.filter(year < rules.years).count(),
        earlier_mean=total.filter(year < rules.years).mean(),
        final_year=total.filter(year == rules.years).first(),
    )
    is_in = pl.col("final_year").is_not_null()
    people = people.filter(is_in | ~pl.col("trainee").is_in(gone["trainee"].implode()))
    share, earlier = rules.final_year_share, people["earlier_mean"]
    exact = share * people["final_year"] + (1 - share) * earlier
    step = 10**rules.decimals
    needed = (rules.graduation_total - (1 - share) * earlier) / share
    people = people.with_columns(
        pl.col("earlier_mean").round(2),
        total=pl.Series(round_half_up(exact.to_numpy(), rules.decimals), nan_to_null=True),
        needed=pl.when(~is_in).then(((needed * step - 1e-9).ceil() / step).clip(0)),
    )
    return people.select(
        *("trainee", "total", "needed", (total >= rules.graduation_total).alias("passed")),
        *("study_year", "earlier_years", "earlier_mean", "final_year"),
        is_senior=year >= rules.years - 1,
        chance=pl.lit(None, pl.Float64),
    )
