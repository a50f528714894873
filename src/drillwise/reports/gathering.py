"""A briefing, from the records and what the jobs made of them."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from drillwise.evaluation import findings, metrics
from drillwise.evaluation.findings.declines import Declines
from drillwise.forecasting.model import Model
from drillwise.forecasting.options import Options
from drillwise.forecasting.shards import sample
from drillwise.language import current_language
from drillwise.planning import ComingTest, Outlook, Plan
from drillwise.planning.outlook import LIKELY
from drillwise.records import Records, roster
from drillwise.records.tables import MEASURED
from drillwise.reports.briefing import SET_ASIDE, Briefing
from drillwise.reports.exports import tables_of_plan
from drillwise.reports.results import Pack
from drillwise.reports.unit_files import by_unit, unit_file
from drillwise.reports.wording import precision_of
from drillwise.standards import Grades, Standard

RESULTS_KEPT = 8
MOST_FOR_TRACK = 30_000
"""Results for the second model, which would otherwise double the time of a large run."""
_PAIR = ["trainee", "subject"]


class Findings(NamedTuple):
    """What the records show without the forecast. Each is a field of the briefing."""

    track_split: str | None
    track_sampled: bool
    track: pl.DataFrame
    unit_subjects: pl.DataFrame
    all_units: pl.DataFrame
    widest_unit_subjects: pl.DataFrame
    examiners: pl.DataFrame


def look_back(
    records: Records, test: ComingTest, grades: Grades | None, options: Options
) -> Findings:
    here = _without(records, test.left_out)
    by_widest = pl.DataFrame()
    if here.trainees.select((roster.unit_path().list.len() > 1).any()).item():
        widest = here.trainees.with_columns(unit=roster.unit_path().list.first())
        by_widest = findings.units_by_subject(replace(here, trainees=widest), grades)
    tried = sample(records, options.seed, MOST_FOR_TRACK)
    track = findings.track_record(tried, options)
    return Findings(
        track_split=track.split if track else None,
        track_sampled=tried is not records,
        track=pl.concat([metrics.overall(track.rows), track.subjects]) if track else pl.DataFrame(),
        unit_subjects=findings.units_by_subject(here, grades),
        all_units=findings.units_by_subject(here, grades, together=True),
        widest_unit_subjects=by_widest,
        examiners=findings.examiners(records),
    )


def who_fell(records: Records, test: ComingTest, model: Model) -> Declines:
    return findings.declines(_without(records, test.left_out), model)


def gather(
    records: Records,
    standard: Standard | None,
    grades: Grades | None,
    test: ComingTest,
    outlook: Outlook,
    plan: Plan,
    places: int | None = None,
) -> Briefing:
    """All but what `with_findings` and `with_last_test` add, which can be made meanwhile."""
    briefing = _of_plan(records, grades, outlook, plan, places)
    order = briefing.register.select("trainee")
    return replace(
        briefing,
        standard=standard.name if standard else None,
        left_out=test.left_out,
        points=_last_points(grades, order) if grades and test.has_points else pl.DataFrame(),
        history=order.join(_history(records), on="trainee", maintain_order="left_right"),
        problems=pl.concat([records.problems, *([grades.problems] if grades else [])]),
    )


def with_findings(briefing: Briefing, found: Findings, declines: Declines) -> Briefing:
    has_declined = pl.col("trainee").is_in(declines.flagged["trainee"].implode())
    return replace(
        briefing,
        register=briefing.register.with_columns(pl.col("fell") | has_declined),
        n_compared=declines.n_checked,
        n_by_chance=declines.n_by_chance,
        declines=declines.flagged.with_columns(pl.col("date").dt.date()),
        **found._asdict(),
    )


def with_last_test(briefing: Briefing, pack: Pack) -> Briefing:
    """The same counts as the results pack gives, to stand beside the forecast."""
    counts = {"last_graded": pl.col("passed").count(), "last_passed": pl.col("passed").sum()}
    by_units = pack.people.group_by("unit").agg(**counts)
    units = briefing.units.drop(*counts).join(
        by_units, on="unit", how="left", nulls_equal=True, maintain_order="left"
    )
    graduation = pack.graduation.filter(pl.coalesce("total", "needed").is_not_null())
    return replace(
        briefing,
        units=units,
        graduation=graduation.select(
            "trainee", "total", "needed", "chance", line=pl.lit(pack.graduation_total, pl.Float64)
        ),
        **pack.people.select(**counts).row(0, named=True),
    )


def plan_tables(
    records: Records, outlook: Outlook, plan: Plan, places: int | None
) -> dict[str, pl.DataFrame]:
    """The tables that a plan alone can fill. Without `places`, the risk list ranks everyone."""
    listed = outlook.trainees.height if places is None else places
    return tables_of_plan(_of_plan(records, None, outlook, plan, listed))


def _of_plan(
    records: Records, grades: Grades | None, outlook: Outlook, plan: Plan, places: int | None
) -> Briefing:
    register = _register(records, grades, outlook, plan, places)
    scorer = outlook.prospects.scorer
    forecasts = outlook.rows.hstack(plan.rows.drop(outlook.rows.columns, strict=False))
    forecasts = forecasts.with_columns(pl.col("date").dt.date())
    order = register.select("trainee")
    return Briefing(
        language=current_language(),
        last_test=records.last_test,
        next_test=outlook.date,
        passed_date=outlook.passed_date,
        assumptions=outlook.assumptions,
        low=outlook.summary["low"].item(),
        high=outlook.summary["high"].item(),
        n_results=records.usable.height,
        places=places,
        n_partly_judged=int((scorer.judged & ~scorer.complete).sum()) if scorer else 0,
        subjects=_subjects(records, forecasts, register, plan),
        register=register,
        forecasts=order.join(forecasts, on="trainee", maintain_order="left_right"),
        units=_units(register, outlook),
        wider_units=_wider_units(register, outlook),
        groups=plan.groups,
        capacities=plan.capacities,
        unserved=plan.unserved,
    )


def _without(records: Records, people: pl.DataFrame) -> Records:
    stays = ~pl.col("trainee").is_in(people["trainee"].implode())
    trainees, results = records.trainees.filter(stays), records.results.filter(stays)
    return replace(records, trainees=trainees, results=results)


def _register(
    records: Records, grades: Grades | None, outlook: Outlook, plan: Plan, places: int | None
) -> pl.DataFrame:
    verdict = {"date": pl.Date, "total": pl.Float64, "grade": pl.String, "passed": pl.Boolean}
    latest = _last_verdicts(grades) if grades else pl.DataFrame(schema={"trainee": str, **verdict})
    latest = latest.select("trainee", *(pl.col(it).cast(verdict[it]) for it in verdict))
    register = (
        records.trainees.select("trainee", "name", "unit", "_units")
        .join(outlook.trainees.drop("p_pass", "total"), on="trainee", maintain_order="left")
        .join(plan.trainees.drop("pinned"), on="trainee", maintain_order="left")
        .join(
            latest.rename({name: f"last_{name}" for name in verdict}),
            on="trainee",
            how="left",
            maintain_order="left",
        )
        .with_columns(listed=pl.col("rank") <= outlook.n_listed(places))
    )
    return by_unit(register).with_columns(page=unit_file("trainees"))


def _last_verdicts(grades: Grades) -> pl.DataFrame:
    return grades.totals.drop_nulls("passed").unique("trainee", keep="last")


def _last_points(grades: Grades, people: pl.DataFrame) -> pl.DataFrame:
    tests = _last_verdicts(grades).join(people, on="trainee", how="semi")
    events = grades.events.join(tests, on=["trainee", "round"], how="semi", maintain_order="left")
    return events.drop_nulls("points").select(
        "trainee",
        pl.coalesce("subject", "slot").alias("event"),
        "score",
        pl.col("points") + pl.col("bonus").fill_null(0),
        "passed",
    )


def _failures() -> list[pl.Expr]:
    return [
        pl.when(pl.col("p_pass").count() > 0)
        .then((1 - pl.col(f"p_pass{when}")).sum())
        .alias(f"expected_failures{when}")
        for when in ("", "_after")
    ]


def _unit_counts() -> list[pl.Expr]:
    chance = pl.col("p_pass")
    return [
        pl.len().alias("trainees"),
        chance.count().alias("judged"),
        pl.when(chance.count() > 0).then((chance < LIKELY).sum()).alias("likely_to_fail"),
        *_failures(),
        pl.col("listed", "hours").sum(),
    ]


def _units(register: pl.DataFrame, outlook: Outlook) -> pl.DataFrame:
    units = register.group_by("unit", maintain_order=True).agg(*_unit_counts(), pl.first("page"))
    unknown = dict.fromkeys(("last_graded", "last_passed"), pl.lit(None, pl.UInt32))
    return _with_ranges(units, outlook.units).with_columns(**unknown)


def _wider_units(register: pl.DataFrame, outlook: Outlook) -> pl.DataFrame:
    rolled = roster.in_wider_units(register)
    groups = rolled.group_by(unit="within", maintain_order=True)
    return _with_ranges(groups.agg(pl.first("depth"), *_unit_counts()), outlook.wider_units)


def _with_ranges(units: pl.DataFrame, ranges: pl.DataFrame) -> pl.DataFrame:
    ranges = ranges.select("unit", "low", "high")
    return units.join(ranges, on="unit", how="left", nulls_equal=True, maintain_order="left")


def _subjects(
    records: Records, forecasts: pl.DataFrame, register: pl.DataFrame, plan: Plan
) -> pl.DataFrame:
    coming = forecasts.group_by("subject").agg(
        pl.len().alias("trainees"),
        *_failures(),
        planned=(pl.col("hours") > 0).sum(),
        hours=pl.col("hours").sum(),
        usual_hours=pl.col("usual_hours").sum(),
    )
    subjects = precision_of(records)
    listed = register.group_by("subject").agg(pl.col("listed").sum())
    for table in (coming, listed, plan.effects):
        subjects = subjects.join(table, on="subject", how="left", maintain_order="left")
    return subjects.with_columns(pl.col("trainees", "listed", "planned", "hours").fill_null(0))


def _history(records: Records) -> pl.DataFrame:
    results = records.results.with_columns(
        status=pl.when("_set_aside").then(pl.lit(SET_ASIDE)).otherwise("status"),
        score=pl.when(~pl.col("_set_aside")).then("score"),
    )
    results = results.filter(pl.col("score").is_not_null() | (pl.col("status") != MEASURED))
    results = results.sort("_round_order", "date", maintain_order=True)
    from_the_end = pl.col("status").cum_count(reverse=True).over(_PAIR)
    return results.filter(from_the_end <= RESULTS_KEPT).select(
        *_PAIR, pl.col("date").dt.date(), "round", "status", "score"
    )
