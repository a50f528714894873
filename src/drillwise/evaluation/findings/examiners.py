"""Examiners who mark high or low, after allowing for whom they tested.

A standardised score is the sum of effects of the trainee, the unit in that subject, the subject
in that round, and the examiner. So an examiner is compared only with those who marked the same
unit in the same subject. Results of one sitting share its luck, so uncertainty comes from
refitting on simulated noise with as much shared luck as the residuals show.
"""

import numpy as np
import polars as pl
from scipy.special import stdtrit

from drillwise.evaluation.findings.direction import with_sign
from drillwise.evaluation.findings.fixed_effects import FixedEffects, indicators
from drillwise.forecasting.distribution import Floats, Indices
from drillwise.records import Records

FALSE_FLAG_RATE = 0.01
LEAST_BIAS = 0.1
"""In standard deviations. A smaller one is not flagged, however certain."""
_LEAST_LUCK = 0.05
"""A sitting's luck is taken to be at least this, since a few sittings may agree by chance."""
_N_DRAWS = 16
_COLUMNS = pl.Schema(
    {
        "examiner": pl.String(),
        **dict.fromkeys(("n_results", "n_trainees", "n_units", "n_subjects"), pl.UInt32()),
        **dict.fromkeys(("bias", "low", "high"), pl.Float64()),
        "verdict": pl.String(),
        "tied_to": pl.String(),
    }
)


def examiners(records: Records, rate: float = FALSE_FLAG_RATE) -> pl.DataFrame:
    """A row for each examiner, the most generous first.

    examiner, n_results, n_trainees, n_units, n_subjects
    bias: against the median of comparable examiners, in subjects' standard deviations.
        Positive is generous, also where lower is better. Null if inseparable.
    low, high: an interval that misses the true bias with chance `rate`.
    verdict: "generous", "harsh", "in line" or "inseparable".
    tied_to: what an inseparable examiner cannot be told from: "subject" (nobody else marked
        it), "unit" (nobody else marked that unit in it), or "sitting" (the trainees or round).
    """
    rows = _marked(records)
    if rows.is_empty():
        return _COLUMNS.to_frame()
    bias, margin = _biases(rows, rate)

    def alone(*keys: str) -> pl.Expr:
        return pl.n_unique("examiner").over(keys) == 1

    table = (
        rows.with_columns(in_subject=alone("subject"), in_unit=alone("unit", "subject"))
        .group_by("examiner")
        .agg(
            pl.all("in_subject", "in_unit"),
            n_results=pl.len(),
            n_trainees=pl.n_unique("trainee"),
            n_units=pl.col("unit").drop_nulls().n_unique(),
            n_subjects=pl.n_unique("subject"),
        )
        .sort("examiner")
        .with_columns(bias=bias, low=bias - margin, high=bias + margin)
        .fill_nan(None)
    )
    estimate, low, high = (pl.col(name) for name in ("bias", "low", "high"))
    table = table.with_columns(
        verdict=pl.coalesce(
            pl.when(estimate.is_null()).then(pl.lit("inseparable")),
            pl.when(low > 0, estimate >= LEAST_BIAS).then(pl.lit("generous")),
            pl.when(high < 0, estimate <= -LEAST_BIAS).then(pl.lit("harsh")),
            pl.lit("in line"),
        ),
        tied_to=pl.coalesce(
            pl.when("in_subject").then(pl.lit("subject")),
            pl.when("in_unit").then(pl.lit("unit")),
            pl.when(estimate.is_null()).then(pl.lit("sitting")),
        ),
    )
    return table.sort(-estimate, "examiner", nulls_last=True).select(*_COLUMNS)


def _marked(records: Records) -> pl.DataFrame:
    rows = records.usable.select("trainee", "subject", "round", "examiner", "score")
    rows = with_sign(rows.drop_nulls("examiner"), records)
    rows = rows.join(
        records.trainees.select("trainee", "unit", "sex"), on="trainee", maintain_order="left"
    )
    score = pl.col("score")
    standard = ((score - score.mean()) / score.std()).over("subject") * pl.col("_sign")
    return rows.with_columns(standard=standard.fill_nan(0).fill_null(0).clip(-4, 4))


def _biases(rows: pl.DataFrame, rate: float) -> tuple[Floats, Floats]:
    """Each examiner's bias, NaN if inseparable, and half the width of its interval."""
    from scipy.optimize import nnls

    coded = rows.select(pl.col(pl.String).rank("dense").fill_null(0).cast(pl.Int64))

    def groups(*keys: str) -> Indices:
        shape = [coded[key].to_numpy().max() + 1 for key in keys]
        joint = np.ravel_multi_index([coded[key].to_numpy() for key in keys], shape)
        return np.unique(joint, return_inverse=True)[1]

    examiner, subject = groups("examiner"), groups("subject")
    cell, pair = groups("unit", "sex", "subject"), groups("trainee", "subject")
    # Where subjects are retaken, a trainee's own level in each is the fairest yardstick.
    level = pair if rows.height >= 1.8 * (pair.max() + 1) else groups("trainee")
    model = FixedEffects(examiner, level, [cell, groups("subject", "round")])
    bias, residuals = model.fit(rows["standard"].to_numpy().astype(np.float32)[:, None])

    squares = residuals[:, 0] ** 2 + 1e-6
    noisiness = (np.bincount(subject, squares) / squares.mean() + 20) / (np.bincount(subject) + 20)
    sittings = groups("examiner", "unit", "round", "subject")
    sharing = [np.arange(rows.height), sittings, groups("examiner", "unit", "round")]
    summers = [indicators(group).T.tocsr() for group in sharing]

    def clumping(errors: Floats) -> list[float]:
        return [((s @ errors) ** 2).mean(axis=1) @ (1 / s.sum(axis=1)) for s in summers]

    random, pools = np.random.default_rng(0), _pools(examiner, cell)
    spreads, expected = [], []
    for group in sharing:
        noise = random.standard_normal((group.max() + 1, _N_DRAWS), np.float32)[group]
        noise *= np.sqrt(noisiness, dtype=np.float32)[subject, None]
        effects, left = model.fit(noise)
        spreads.append((_less_median(effects, pools) ** 2).mean(axis=1))
        expected.append(clumping(left))
    # The variances under which simulated residuals clump as the real ones do.
    weights = 1 / (np.array(expected[0]) + 1)
    variances = nnls(np.transpose(expected) * weights[:, None], clumping(residuals) * weights)[0]
    errors = np.sqrt(np.maximum(variances, [0, _LEAST_LUCK**2, 0]) @ spreads)
    freedom = np.clip(expected[0][1], 3, _N_DRAWS)
    # An effect that no noise can move is one that the data says nothing about.
    separable = (spreads[0] * np.bincount(examiner) > 0.01) & (expected[0][0] >= 5)
    bias = np.where(separable, _less_median(bias, pools)[:, 0], np.nan)
    return bias, errors * stdtrit(freedom, 1 - rate / 2)


def _pools(examiner: Indices, cell: Indices) -> Indices:
    """Numbers the sets of examiners who are linked by cells that they both marked."""
    from scipy.sparse.csgraph import connected_components

    marked = indicators(examiner).T @ indicators(cell)
    return connected_components(marked @ marked.T, directed=False)[1]


def _less_median(effects: Floats, pools: Indices) -> Floats:
    table = pl.DataFrame(effects, orient="row")
    return table.select(pl.all() - pl.all().median().over(pl.lit(pools))).to_numpy()
