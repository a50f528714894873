"""Each subject's scale, so that seconds, kilograms and marks can share one model."""

import numpy as np
import polars as pl
from scipy.special import ndtri

from drillwise.records import Records
from drillwise.records.directions import SIGN
from drillwise.records.tables import SUBJECTS

_MANY_ALIKE = 8
_MOST_VOTES = 12
_LEAST_HEAP = 0.05
_POOL = ("unit", "better")
_score, _n = pl.col("score"), pl.col("n")
_is_go_or_no_go = pl.col("ceiling") - pl.col("floor") == pl.col("step")


def subject_scales(records: Records, sample: Records) -> pl.DataFrame:
    """subject, n, centre, scale, shared, floor, ceiling, step, bottom, top, upwards.

    `(score - centre) / scale` is about standard, and rises with general ability: the scale is
    negative where lower is better. Many subjects marked alike (courses out of 100) share a
    scale, so that a rare one borrows from the rest. One without results takes its peers'.
    Results heaped on the floor or ceiling stand for `bottom` or `top`. `upwards` is as in `Rows`.
    """
    ends = {"least": _score.min(), "most": _score.max()}
    seen = records.usable.group_by("subject").agg(
        **ends,
        **{f"n_{name}": (_score == end).sum() for name, end in ends.items()},
        n=pl.len().cast(pl.Int64),
        mean=_score.mean(),
        variance=_score.var(ddof=0),
        whole=(_score == _score.round()).all(),
    )
    table = records.subjects.select(*SUBJECTS).join(seen, on="subject", how="left")
    # A subject's place decides its random numbers, so its name only breaks ties.
    figures = [pl.col(name).round_sig_figs(7) for name in ("mean", "variance")]
    table = table.sort(-_n, *figures, "subject", nulls_last=True)
    table = table.with_columns(_n.fill_null(0), pl.col("better").fill_null("higher"))
    table = _with_bounds(_with_centre_and_scale(table))
    signs = _directions(table, sample.usable["trainee", "subject", "score"])
    table = table.with_columns(scale=pl.col("scale") * signs)
    stated = table.select("subject").join(records.subjects, on="subject", maintain_order="left")
    return table.select(
        *("subject", "n", "centre", "scale", "shared", "floor", "ceiling", "step"),
        bottom=_beyond(-1, "floor", "least"),
        top=_beyond(1, "ceiling", "most"),
        upwards=pl.col("scale").sign()
        * stated.select(SIGN.fill_null(0)).to_series()
        * ~_is_go_or_no_go,
    )


def _beyond(side: int, bound: str, end: str) -> pl.Expr:
    """The mean of what results on a bound would have been without it, as a censored normal
    distribution has it. Null where few results lie there, or the only other is the other bound."""

    def total(values: pl.Expr) -> pl.Expr:
        pooled = values.sum().over(*_POOL, "shared", bound)
        return pl.when("shared").then(pooled).otherwise(values)

    line = pl.col(bound) - side * pl.col("step") / 2
    n_heaped = total(pl.when(pl.col(end) == pl.col(bound)).then(f"n_{end}").otherwise(0))
    n_others = total(_n) - n_heaped
    others_mean = (total(_n * pl.col("mean")) - n_heaped * pl.col(bound)) / n_others
    share = n_heaped / total(_n)
    cut = (1 - share).map_batches(lambda s: pl.Series(ndtri(s.to_numpy())), pl.Float64)
    density = (-(cut**2) / 2).exp() / np.sqrt(2 * np.pi)
    sd = (line - others_mean).abs() / (cut + density / (1 - share))
    value = (line + side * sd * (density / share - cut)).round_sig_figs(7)
    return pl.when(share >= _LEAST_HEAP, n_heaped >= 5, n_others >= 5, ~_is_go_or_no_go).then(value)


def _with_centre_and_scale(table: pl.DataFrame) -> pl.DataFrame:
    mean, variance = pl.col("mean"), pl.col("variance")
    pooled_mean = (mean * _n).sum() / _n.sum()
    within = (variance * _n).sum() / (_n - 1).clip(0).sum()
    between = ((mean - pooled_mean) ** 2 * _n).sum() / _n.sum()
    pooled_sd = (within + between).sqrt()
    alike = ((_n > 0).sum() >= _MANY_ALIKE) & (between < 2 * within) & within.is_finite()
    far = (mean - pooled_mean).abs() > 3 * pooled_sd
    unlike = (_n >= 20) & (far | ~(variance / within).is_between(1 / 16, 16))
    table = table.with_columns(shared=(alike & ~unlike).over(_POOL).fill_null(False))

    def first_known(own: pl.Expr, pooled: pl.Expr) -> pl.Expr:
        pools = [pooled.over("unit", "type"), pooled.over("unit"), pooled.over("type"), pooled]
        unshared = pl.coalesce(own, *(pool.fill_nan(None) for pool in pools))
        value = pl.when("shared").then(pooled.over(*_POOL, "shared")).otherwise(unshared)
        # Sums' last digits depend on the order of rows, and training would magnify them.
        return value.round_sig_figs(7)

    # One imagined result a tenth away from the mean keeps a tiny or constant sample's scale sane.
    imagined = pl.when(mean == 0).then(1.0).otherwise(0.1 * mean) ** 2
    imagined = pl.when((_n >= 10) & (variance > 0)).then(variance).otherwise(imagined)
    own_sd = (variance + imagined / _n).sqrt()
    scale = first_known(own_sd, pooled_sd).fill_nan(1.0).replace(0.0, 1.0)
    return table.with_columns(centre=first_known(mean, pooled_mean), scale=scale)


def _with_bounds(table: pl.DataFrame) -> pl.DataFrame:
    def of_alike(column: str, pooled: pl.Expr) -> pl.Expr:
        borrows = pl.col("shared") | (_n == 0)
        return pl.when(borrows).then(pooled.over(*_POOL, "shared")).otherwise(column)

    def heaped(name: str, end: pl.Expr) -> pl.Expr:
        """Results heaped on an end, or on a full 100, show a bound that nobody stated."""
        value = of_alike(name, end)
        count = of_alike(f"n_{name}", pl.col(f"n_{name}").filter(pl.col(name) == end).sum())
        is_heap = (count >= 0.02 * of_alike("n", _n.sum())) | (value == 100)
        return pl.when(
            is_heap, count >= 10, pl.col("variance").ne_missing(0) | pl.col("shared")
        ).then(value)

    least = of_alike("least", pl.min("least"))
    # A flexibility of 1 cm is no sign that -1 cm is impossible.
    signed = (least < 0) | (pl.col("unit").is_in(["cm", "mm", "in"]) & (least < pl.col("scale")))
    natural_floor = pl.when(signed).then(float("-inf")).otherwise(0.0)
    best_word = pl.col("_scale").list.len() - 1.0
    return table.with_columns(
        floor=pl.coalesce("minimum", heaped("least", pl.min("least")), natural_floor),
        ceiling=pl.coalesce("maximum", best_word, heaped("most", pl.max("most")), float("inf")),
        step=of_alike("whole", pl.col("whole").all()).cast(pl.Float64).fill_null(0),
    )


def _directions(table: pl.DataFrame, results: pl.DataFrame) -> pl.Series:
    """+1 or -1 per subject: whichever agrees with the same trainees' other results."""
    table = table.with_columns(sign=SIGN.fill_null(1))
    standard = (_score - pl.col("centre")) / pl.col("scale")
    levels = results.join(table, on="subject").group_by("trainee", "subject").agg(z=standard.mean())
    signed = pl.col("z") * pl.col("sign")
    others = signed.sum().over("trainee") - signed
    for _ in range(0 if table["shared"].all() else _MOST_VOTES):
        votes = levels.join(table.select("subject", "sign"), on="subject")
        votes = votes.with_columns(vote=signed * others)
        evidence = votes.group_by("subject").agg(
            t=pl.sum("vote") / (pl.col("vote") ** 2).sum().sqrt()
        )
        against = evidence.join(table.filter(~pl.col("shared")), on="subject", how="semi")
        against = against.filter(pl.col("t") < -2).sort("t")
        if against.is_empty():
            break
        # Flipping all at once would send two opposed subjects past each other for ever.
        flipped = against["subject"].head(max(against.height // 2, 1)).implode()
        flip = pl.when(pl.col("subject").is_in(flipped)).then(-1.0).otherwise(1.0)
        table = table.with_columns(sign=pl.col("sign") * flip)
    return table["sign"]
