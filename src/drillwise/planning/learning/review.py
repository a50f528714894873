"""Did it work? Those who had extra hours before the last test, and how they would have fared.

Each one's results are taken back by what their hours are estimated to have brought, and judged
again. Their luck on the day thus stays the same on both sides of the comparison.
"""

import datetime
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Floats, Indices, Mask
from drillwise.language import later
from drillwise.ordering import naturally
from drillwise.planning.hours.problem import worth
from drillwise.planning.learning import training_log
from drillwise.planning.learning.extra_hours import N_DRAWS, Multipliers, slope_draws
from drillwise.planning.learning.study import HALVINGS
from drillwise.planning.learning.training_log import PAIR
from drillwise.records import Records, roster
from drillwise.records.directions import SIGN
from drillwise.standards import Scorer, Standard, scorer

NO_LOG = later(
    "There is no dated training log for the weeks before the last test. Return the attendance "
    "workbook or the plan with the next results, and this question will be answered."
)
NO_EARLIER_TEST = later(
    "There is no test from before the training, so those who had extra hours cannot be compared "
    "with others like them. Add the results by which they were chosen."
)
NO_COMPARISON = later(
    "Too few trainees with like records had different hours. Next term, draw lots for some of the "
    "places, or give units different subjects, and keep everyone's results."
)
NO_STANDARD = later(
    "There is no standard or pass mark, so only the gains in each subject can be shown. Set one to "
    "count passes."
)
MOST_UNTOLD = 0.1
"""The share of the hours that may be in subjects without an estimate. They count for nothing."""
PROGRAMME = pl.Schema(
    {
        **dict.fromkeys(["trainees", "passed"], pl.Int64()),
        **dict.fromkeys(["expected", "extra", "low", "high"], pl.Float64()),
        **dict.fromkeys(["by", "name"], pl.String()),
        **dict.fromkeys(["attended", "planned", "gain", "gain_low", "gain_high"], pl.Float64()),
    }
)


@dataclass(frozen=True)
class Review:
    date: datetime.date | None
    """Of the last test."""
    programme: pl.DataFrame
    """A first row for all who had extra hours, then one `by` each "subject" and "unit" `name`.

    trainees, passed   at the first attempt; in a subject's row, that subject's mark
    expected           would have passed without the extra hours
    extra, low, high   the difference and its 95% interval
    attended, planned  trainee-hours a week
    gain, gain_low, gain_high: for a subject, what the hours brought on average, in its unit
    """
    caveat: str | None = None
    """In English: why the extra passes cannot be told, and what would tell them."""
    not_improved: pl.DataFrame = field(default_factory=pl.DataFrame)
    """trainee, subject, hours, before, after, failed: extra hours, and a result no better."""


def review_training(
    records: Records, standard: Standard | None, halving: float | None = None
) -> Review:
    """`halving` is the settings' `halving_hours`."""
    date = records.last_test
    unlogged = Review(date, pl.DataFrame([{"trainees": 0}], PROGRAMME), NO_LOG)
    if records.training.is_empty():
        return unlogged
    records = _with_general_hours_shared(records)
    sittings = training_log.sittings_of(records, _scales(records))
    rows = _last_test(records, sittings, halving or HALVINGS[0])
    if not rows["dose"].sum():
        return replace(unlogged, caveat=NO_COMPARISON) if rows["hours_0"].sum() else unlogged

    has_earlier = sittings["order"].n_unique() > 1
    luck = Multipliers.drawn(rows["owner"][-1] + 1, rows["unit_code"].n_unique())
    trained = rows.filter(pl.col("dose") > 0)
    gains = np.full((trained.height, N_DRAWS), np.nan, np.float32)
    if has_earlier:
        _fill_gains(gains, records, sittings, rows, luck)
    is_told = ~np.isnan(gains[:, 0])
    caveat = None
    if np.average(~is_told, weights=trained["dose"]) > MOST_UNTOLD:
        caveat = NO_COMPARISON if has_earlier else NO_EARLIER_TEST
    without = _taken_back(trained, np.nan_to_num(gains))
    marks = scorer(records, standard, rows) if standard else None
    tally = _Tally(rows, trained, luck, marks, without, _unfinished(records, rows))
    found = [tally.of_trainees(None, is_told=not caveat)]
    places = training_log.places_of(trained)
    subjects = [name for name in records.subjects["subject"] if name in places]
    found += [tally.of_subject(name, places[name], gains[places[name]]) for name in subjects]
    if (units := trained["unit"].drop_nulls().unique()).len() > 1:
        in_order = units.to_frame().sort(naturally(pl.col("unit")))["unit"]
        found += [tally.of_trainees(unit, is_told=not caveat) for unit in in_order]
    programme = _with_attendance(pl.DataFrame(found, PROGRAMME), rows)
    caveat = caveat or (NO_STANDARD if programme["passed"][0] is None else None)
    return Review(date, programme, caveat, _not_improved(sittings, trained, tally.failed))


def _scales(records: Records) -> pl.DataFrame:
    """`step` is how finely a subject's results are recorded."""
    score = pl.col("score")
    scales = records.usable.group_by("subject").agg(
        sd=score.std().fill_null(0).clip(1e-6),
        step=score.round(6).unique().sort().diff().min().fill_null(1),
    )
    directed = records.subjects.drop_nulls("better")
    return scales.join(directed.select("subject", sign=SIGN), on="subject")


def _with_general_hours_shared(records: Records) -> Records:
    """Hours under a name that is never tested, such as "Remedial PT", go to every subject."""
    log, tested = records.training, records.usable.select(PAIR).unique()
    general = log.join(tested, on="subject", how="anti").drop("subject")
    if general.is_empty():
        return records
    shared = general.join(tested.with_columns(_n=pl.len().over("trainee")), on="trainee")
    shared = shared.with_columns(pl.col("^(hours|planned)$") / pl.col("_n")).select(log.columns)
    return replace(records, training=pl.concat([log.join(tested, "subject", "semi"), shared]))


def _last_test(records: Records, sittings: pl.DataFrame, halving: float) -> pl.DataFrame:
    """Its sittings by trainee, with the `dose` of the hours beyond those that nearly all had."""
    last = sittings.filter(pl.col("order") == pl.max("order"))
    rows = training_log.with_hours(records, last, is_whole=True)
    planned = pl.lit(None, pl.Float64)
    if "planned" in records.training and records.training["planned"].count():
        meant = training_log.with_hours(records, last, is_whole=True, column="planned")
        planned = pl.lit(meant["hours_0"]) if meant.height == rows.height else planned
    common = pl.col("hours_0").quantile(0.1, "lower").over("subject")
    rows = rows.with_columns(planned=planned, common=common)
    doses = [worth(rows[hours].to_numpy(), halving) for hours in ("hours_0", "common")]
    rows = rows.with_columns(dose=(doses[0] - doses[1]).clip(0))
    rows = rows.join(records.trainees["trainee", "unit"], on="trainee", maintain_order="right_left")
    return rows.with_columns(
        owner=pl.col("trainee").rle_id(),
        unit_code=pl.col("unit").fill_null("").rank("dense") - 1,
    ).with_row_index("row")


def _fill_gains(
    gains: Floats, records: Records, sittings: pl.DataFrame, rows: pl.DataFrame, luck: Multipliers
) -> None:
    """(n_trained, N_DRAWS) in each subject's unit, left as they are where it has no estimate."""
    background = training_log.Background.of(records, sittings, rows)
    # Standards allow for age, so it may have had a part in who was chosen.
    age = roster.values_on_day(records, rows["trainee", "date"])["age"].fill_null(strategy="mean")
    ages = age.fill_null(0).to_numpy() / 10
    level, dose, sd, owner, unit = (
        rows[name].to_numpy() for name in ("level", "dose", "sd", "owner", "unit_code")
    )
    place = np.cumsum(dose > 0) - 1
    for own in training_log.places_of(rows).values():
        if not (trained := own[dose[own] > 0]).size:
            continue
        known = background.features(own, len(own), int(background.own[own, 0].sum()))
        known = np.column_stack([known, ages[own]])
        slopes = slope_draws(level[own], dose[own], known, owner[own], unit[own], luck)
        if slopes is not None:
            gains[place[trained]] = np.outer(dose[trained] * sd[trained], slopes)


def _taken_back(trained: pl.DataFrame, gains: Floats) -> Floats:
    """(n_trained, N_DRAWS) results without their gains. Half a step is one in half the draws."""
    score, sign, step = (trained[name].to_numpy()[:, None] for name in ("score", "sign", "step"))
    fraction = np.random.default_rng(0).random(gains.shape, np.float32)
    return score - sign * step * np.floor(gains / step + fraction)


def _unfinished(records: Records, rows: pl.DataFrame) -> Mask:
    """(n_trainees,) who gave up in a subject, and so has no result in it to take back."""
    results = records.results.filter(status="unfinished", _round_order=rows["order"][0])
    return (
        rows["trainee"].unique(maintain_order=True).is_in(results["trainee"].implode()).to_numpy()
    )


class _Tally:
    """Who passed, and who would have in each draw. Everything is of the trained alone."""

    def __init__(
        self,
        rows: pl.DataFrame,
        trained: pl.DataFrame,
        luck: Multipliers,
        marks: Scorer | None,
        without: Floats,
        gave_up: Mask,
    ) -> None:
        place, owner = trained["row"].to_numpy(), trained["owner"].to_numpy()
        starts = trained["owner"].is_first_distinct().arg_true().to_numpy()
        people = owner[starts]
        self.trained, self.units = trained, trained["unit"].gather(starts)
        # Positive, with a mean and variance of 1, as in a Bayesian bootstrap.
        weights = np.exp(np.sqrt(np.log(2)) * luck.trainees - np.log(2) / 2)
        self.row_weights, self.weights = weights[owner], weights[people]
        self.mark = marks.pass_marks[place] if marks else np.full(len(place), np.nan)
        sign = trained["sign"].to_numpy()
        self.failed = sign * (trained["score"].to_numpy() - self.mark) < 0
        self.would_meet = sign[:, None] * (without - self.mark[:, None]) > -1e-9
        self.judged = marks.judged[people] if marks else np.zeros(len(people), bool)
        if marks is None:
            return
        added, allows = marks.parts(rows["score"].to_numpy()[:, None])
        points, allowed = added[:, 0], allows[:, 0]
        lead = (marks.fixed - marks.pass_total + np.bincount(marks.owner, points))[people]
        n_bars = (np.bincount(marks.owner, ~allowed) + ~marks.fixed_ok + gave_up)[people]
        self.passed = (lead >= 0) & (n_bars == 0)
        other_points, other_allowed = marks.parts(without, place)
        lost = np.add.reduceat(points[place, None] - other_points, starts)
        new_bars = np.add.reduceat(allowed[place, None].astype(np.int16) - other_allowed, starts)
        self.would_pass = (lead[:, None] >= lost) & (n_bars[:, None] + new_bars == 0)

    def of_trainees(self, unit: str | None, *, is_told: bool) -> dict[str, object]:
        own = self.units.eq_missing(unit).to_numpy() if unit else np.ones(len(self.judged), bool)
        row: dict[str, object] = {"by": unit and "unit", "name": unit, "trainees": int(own.sum())}
        if not (own := own & self.judged).any():
            return row
        would = self.would_pass[own] if is_told else None
        return row | _counted(self.passed[own], would, self.weights[own])

    def of_subject(self, subject: str, own: Indices, gains: Floats) -> dict[str, object]:
        row: dict[str, object] = {"by": "subject", "name": subject, "trainees": len(own)}
        if is_told := not np.isnan(gains[0, 0]):
            low, gain, high = np.quantile(gains.mean(axis=0), [0.025, 0.5, 0.975]).tolist()
            row |= {"gain": gain, "gain_low": low, "gain_high": high}
        if not (own := own[~np.isnan(self.mark[own])]).size:
            return row
        would = self.would_meet[own] if is_told else None
        return row | _counted(~self.failed[own], would, self.row_weights[own])


def _counted(passed: Mask, would_pass: Mask | None, weights: Floats) -> dict[str, object]:
    """The weights add the luck of who happened to be near the line."""
    counts: dict[str, object] = {"trainees": len(passed), "passed": int(passed.sum())}
    if would_pass is None:
        return counts
    turned = passed[:, None].astype(np.float32) - would_pass
    extra = float(np.median(turned.sum(axis=0)))
    low, high = np.quantile((turned * weights).sum(axis=0), [0.025, 0.975])
    return counts | {
        "expected": passed.sum() - extra,
        "extra": extra,
        "low": max(min(np.round(low), extra), passed.sum() - len(passed)) + 0.0,
        "high": min(max(np.round(high), extra), passed.sum()) + 0.0,
    }


def _with_attendance(programme: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Those who had a plan and never came count here too."""
    planned = pl.when(pl.col("planned").count() > 0).then(pl.sum("planned"))
    hours = {"attended": pl.sum("hours_0"), "planned": planned}
    parts = [
        rows.group_by(name=by).agg(**hours).with_columns(by=pl.lit(by))
        for by in ("subject", "unit")
    ]
    whole = pl.concat([*parts, rows.select(**hours)], how="diagonal")
    found = programme.drop(*hours).join(
        whole, ["by", "name"], "left", nulls_equal=True, maintain_order="left"
    )
    return found.select(*PROGRAMME)


def _not_improved(sittings: pl.DataFrame, trained: pl.DataFrame, failed: Mask) -> pl.DataFrame:
    """Those who also failed come first, and then those with the most hours."""
    earlier = sittings.filter(pl.col("order") < pl.max("order")).unique(PAIR, keep="last")
    rows = trained.with_columns(failed=failed).join(earlier.select(*PAIR, before="score"), on=PAIR)
    rows = rows.filter(pl.col("sign") * (pl.col("score") - pl.col("before")) <= 0)
    return rows.sort(~pl.col("failed"), -pl.col("hours_0"), "row").select(
        *PAIR, pl.col("hours_0").alias("hours"), "before", pl.col("score").alias("after"), "failed"
    )
