"""Everyone's weekly hours, and what they are expected to bring."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Indices
from drillwise.language import _, later
from drillwise.planning.hours.groups import group_number, groups_of
from drillwise.planning.hours.limits import STEP, Limits, limits_of
from drillwise.planning.hours.problem import Problem
from drillwise.planning.hours.solving import solve
from drillwise.planning.learning.effects import ASSUMED, ESTIMATED, effects_of_training
from drillwise.planning.learning.study import Study, study_log
from drillwise.planning.names import resolved
from drillwise.planning.outlook import Outlook, all_chances
from drillwise.planning.what_if import WhatIf
from drillwise.records import Records
from drillwise.settings.planning import PlanningSettings

AT_RISK = 0.9
"""A chance of passing below this is a risk."""
RAISE_THE_LIMIT = later("plan.most_share in drillwise.toml sets the limit, by default to half.")
LEFT_OUT = later("Trainees with no plan, being exempt or having no subject to train: {n}.")


@dataclass(frozen=True)
class Plan:
    """Hours are weekly. "After" is under the plan, and the rest under the usual training."""

    rows: pl.DataFrame
    """One for each of the outlook's rows, in its order, with or without hours.

    trainee, subject, date, hours
    group       the training group, 1 being the weakest; null without hours
    predicted, predicted_after, p_pass, p_pass_after: in that subject
    gain_is     "estimated" from the training log, or "assumed"
    """
    trainees: pl.DataFrame
    """One for each of the outlook's trainees, in its order.

    trainee, hours (planned), spare (hours that the limits left unused), pinned
    at_limit    whether every subject has the most that it may, which left nothing to choose
    p_pass, p_pass_after, total, total_after: overall, null as in the outlook
    """
    groups: pl.DataFrame
    """subject, group, trainees, hours (their sum), weakest and strongest (forecasts)."""
    effects: pl.DataFrame
    """What the first weekly hour improves each subject by, in its unit.

    subject, gain (as planned with), gain_is,
    estimate, low, high (the log's own figure and its 95% interval, or null), results (behind it)
    """
    capacities: pl.DataFrame
    """name, capacity, wanted (with no capacity anywhere), planned: in trainee-hours."""
    unserved: pl.DataFrame
    """Whoever has fewer hours in a subject for want of capacity, the most at risk first.

    trainee, subject, wanted, hours, p_pass (after, in that subject), at_risk
    """
    n_left_out: int
    """Trainees on the roster with no subject in the next test."""
    settings: PlanningSettings
    what_if: WhatIf

    @property
    def hours(self) -> pl.DataFrame:
        """The rows with hours, which is plans.csv. It can be returned as a `training` table."""
        return self.rows.filter(pl.col("hours") > 0)

    @property
    def halving_hours(self) -> float:
        """A further hour buys half as much after this many."""
        return self.what_if.problem.halving

    @property
    def caveat(self) -> str:
        """What gains rest on, in the current language. Show it wherever a gain is shown."""
        sources = self.effects["gain_is"]
        if (sources == ESTIMATED).all():
            return _("Gains are estimated from the training log, and are not promises.")
        if (sources == ASSUMED).all():
            return _(
                "Gains are assumed, not measured. Return the plan as a training table to have "
                "them estimated, or change the assumption in drillwise.toml."
            )
        return _(
            "Gains are assumed, not measured, in {n} of {total} subjects, and estimated from the "
            "training log in the rest.",
            n=(sources == ASSUMED).sum(),
            total=len(sources),
        )

    def summary(self) -> list[str]:
        """What the plan brings and what it leaves, as sentences in the current language."""
        people = self.trainees
        lines = [_("Hours are planned for {n} trainees.", n=(people["hours"] > 0).sum())]
        if people["p_pass"].count():
            before, after = people.select("p_pass", "p_pass_after").mean().row(0)
            rates = _(
                "Expected to pass: {before:.1%} with usual training, {after:.1%} with the plan.",
                before=before,
                after=after,
            )
            lines += [rates, self.caveat]
        if self.what_if.problem.prospects.scorer is None:
            lines.append(_("With no standard, plans lift the weakest subjects against peers."))
        elif n_unjudged := people["p_pass"].null_count():
            unjudged = _(
                "The standard cannot judge {n} trainees, so their plans lift their weakest "
                "subjects. `drillwise grade` says what it lacks.",
                n=n_unjudged,
            )
            lines.append(unjudged)
        if n_short := self.unserved["trainee"].n_unique():
            lines.append(_("Capacity leaves {n} trainees short of hours in a subject.", n=n_short))
        if note := limit_note(people):
            lines.append(f"{note} {_(RAISE_THE_LIMIT)}")
        if self.n_left_out:
            lines.append(_(LEFT_OUT, n=self.n_left_out))
        return lines


def limit_note(trainees: pl.DataFrame) -> str:
    """Why hours are left over, or plans are alike, if some `trainees` are `at_limit`."""
    held = trainees.filter("at_limit")
    if held.is_empty():
        return ""
    return _(
        "Trainees with every subject at its limit, so that there was nothing to choose: {n}. "
        "Their unused hours a week: {hours:.10g}.",
        n=held.height,
        hours=held["spare"].sum(),
    )


def make_plan(
    records: Records, outlook: Outlook, settings: PlanningSettings, study: Study | None = None
) -> Plan:
    """`study` is of the training log, if it has been made already."""
    settings = resolved(settings, records)
    limits = limits_of(records, outlook.rows, settings)
    study = study or study_log(records, outlook.rows, settings.halving_hours)
    effects = effects_of_training(outlook, study, settings)
    problem = Problem(
        outlook.prospects,
        effects.gain,
        effects.usual,
        effects.narrowing,
        effects.halving,
        limits.budget,
        limits.least,
        limits.most,
    )
    wanted, steps = solve(problem, limits)
    change = problem.change(steps * STEP)
    after = problem.under(steps * STEP)
    chances = all_chances(after)
    predicted_after = (outlook.rows["predicted"].to_numpy() + change).clip(
        after.distribution.floor, after.distribution.ceiling
    )
    rows = outlook.rows.with_columns(
        hours=steps * STEP,
        wanted=wanted * STEP,
        predicted_after=predicted_after,
        p_pass_after=pl.Series(chances.subject).fill_nan(None),
    )
    rows = rows.join(effects.table["subject", "gain_is"], "subject", "left", maintain_order="left")
    rows = rows.with_columns(group=group_number(settings))
    planned = np.bincount(after.owner, steps) * STEP
    pinned = [trainee for trainee, own in settings.trainees.items() if own.pinned is not None]
    room = np.bincount(after.owner, limits.most - steps)
    takes_all = np.bincount(after.owner, steps == limits.budget[after.owner]) > 0
    is_full = (planned > 0) & (room == 0) & ~takes_all
    trainees = outlook.trainees.select(
        "trainee",
        hours=planned,
        spare=limits.budget * STEP - planned,
        pinned=pl.col("trainee").is_in(pinned),
        at_limit=~pl.col("trainee").is_in(pinned) & pl.Series(is_full),
        p_pass="p_pass",
        p_pass_after=chances.overall,
        total="total",
        total_after=chances.total,
    ).fill_nan(None)
    shown = "group", "predicted", "predicted_after", "p_pass", "p_pass_after", "gain_is"
    return Plan(
        rows=rows.select("trainee", "subject", "hours", pl.col("date").dt.date(), *shown),
        trainees=trainees,
        groups=groups_of(rows),
        effects=effects.table,
        capacities=_use_of_capacity(limits, wanted, steps),
        unserved=_unserved(rows, trainees),
        n_left_out=records.trainees.height - trainees.height,
        settings=settings,
        what_if=WhatIf.of(outlook, problem, steps),
    )


def _use_of_capacity(limits: Limits, wanted: Indices, steps: Indices) -> pl.DataFrame:
    uses = [
        (it.name, it.steps * STEP, wanted[it.rows].sum() * STEP, steps[it.rows].sum() * STEP)
        for it in limits.capacities
    ]
    schema = {"name": pl.String, **dict.fromkeys(["capacity", "wanted", "planned"], pl.Float64)}
    return pl.DataFrame(uses, schema, orient="row")


def _unserved(rows: pl.DataFrame, trainees: pl.DataFrame) -> pl.DataFrame:
    short = rows.filter(pl.col("hours") < pl.col("wanted"))
    short = short.join(trainees.select("trainee", overall="p_pass_after"), on="trainee")
    chance = pl.min_horizontal("p_pass_after", "overall")
    return short.sort("p_pass_after", "standing", "trainee", nulls_last=True).select(
        *("trainee", "subject", "wanted", "hours"),
        p_pass="p_pass_after",
        at_risk=(chance < AT_RISK).fill_null(pl.col("standing") < -1),
    )
