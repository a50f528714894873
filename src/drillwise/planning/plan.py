"""Everyone's weekly hours, and what they are expected to bring."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from drillwise.forecasting.distribution import Floats
from drillwise.language import _, later
from drillwise.planning.coming import ComingTest
from drillwise.planning.hours.comparing import cheapest_points, compare
from drillwise.planning.hours.groups import group_number, groups_of
from drillwise.planning.hours.limits import STEP, Limits, limits_of
from drillwise.planning.hours.problem import Problem
from drillwise.planning.hours.solving import solve
from drillwise.planning.learning.effects import ASSUMED, ESTIMATED, effects_of_training
from drillwise.planning.learning.study import Study
from drillwise.planning.names import resolved
from drillwise.planning.outlook import Outlook
from drillwise.planning.what_if import WhatIf
from drillwise.records import Records
from drillwise.settings import Settings
from drillwise.settings.planning import PlanningSettings
from drillwise.workers import one_blas_thread

if TYPE_CHECKING:  # its solvers are slow to import, and most jobs have no week
    from drillwise.planning.week import Timetable

AT_RISK = 0.9
"""A chance of passing below this is a risk."""
RAISE_THE_LIMIT = later(
    "In drillwise.toml, plan.most_share limits each subject, by default to half, and "
    "so does the most of its activity."
)
LEFT_OUT = later("Trainees with no plan, being exempt or having no subject to train: {n}.")
HELD_BACK = later(
    "For {n} trainees, the limits leave no plan as good as the usual split of hours. They are "
    "shown with their usual chance, and may fall a little short of it."
)
ANOTHER_INSTRUCTOR = later("One more instructor in each unit would add about {n:.1f} passes.")


@dataclass(frozen=True)
class Plan:
    """Hours are weekly. "After" is under the plan, and the rest under the usual training."""

    rows: pl.DataFrame
    """One for each of the outlook's rows, in its order, with or without hours.

    trainee, subject, date, hours
    group       the training group, 1 being the weakest; null without hours, or with a week
    predicted, predicted_after, p_pass, p_pass_after: in that subject
    gain_is     "estimated" from the training log, or "assumed"
    usual_hours those that the plan is compared with
    activity, kind: what trains the subject, where that is known
    """
    trainees: pl.DataFrame
    """One for each of the outlook's trainees, in its order.

    trainee, hours (planned), spare (hours that the limits left unused), pinned
    at_limit    whether every subject has the most that it may, which left nothing to choose
    p_pass, p_pass_after, total, total_after: overall, null as in the outlook
    held_back   whether the limits left no plan as good as usual training, so that none is credited
    points_short, cheapest: as from `cheapest_points`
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
    timetable: "Timetable | None"
    """None unless the settings have a week."""
    limits: Limits

    @property
    def hours(self) -> pl.DataFrame:
        """The rows with hours, which is plans.csv. It can be returned as a `training` table."""
        return self.rows.filter(pl.col("hours") > 0)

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
        if n_held := people["held_back"].sum():
            lines.append(_(HELD_BACK, n=n_held))
        if self.timetable and (gain := self.timetable.another_instructor) is not None:
            lines.append(_(ANOTHER_INSTRUCTOR, n=gain))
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
    records: Records,
    test: ComingTest,
    outlook: Outlook,
    settings: Settings,
    study: Study | None,
) -> Plan:
    """`study` is of the training log, if there is one to learn from."""
    chosen = resolved(settings.plan, records, settings.subjects)
    listed = outlook.trainees.filter(pl.col("rank") <= outlook.n_listed(settings.remedial_places))
    only = listed["trainee"].to_list() if chosen.remedial_only else None
    limits = limits_of(records, test.rows, chosen, settings.week, only)
    effects = effects_of_training(outlook, study, limits, chosen)
    problem = Problem(
        outlook.prospects,
        *(effects.gain, effects.usual, effects.narrowing, effects.halving),
        *(limits.budget, limits.least, limits.most),
        *(limits.column("pool"), limits.steps("pool_most"), limits.column("served_by")),
    )
    wanted, steps = solve(problem, limits)
    hours, timetable = steps * STEP, None
    if settings.week:
        from drillwise.planning.week import make_timetable

        usual = effects.usual_hours
        with one_blas_thread:
            timetable = make_timetable(
                records, problem, limits, steps, usual, chosen, settings.week
            )
        hours = timetable.hours
    people = limits.rows.filter(pl.col("trainee").is_first_distinct())
    compared = compare(outlook, problem, hours, people["pinned"].to_numpy())
    rows = outlook.rows.with_columns(
        *limits.rows.select("activity", "kind"),
        hours=hours,
        usual_hours=effects.usual_hours,
        wanted=np.where(steps < wanted, wanted * STEP, 0),
        predicted_after=compared.predicted,
        p_pass_after=pl.Series(compared.chances.subject).fill_nan(None),
    )
    rows = rows.join(effects.table["subject", "gain_is"], "subject", "left", maintain_order="left")
    rows = rows.with_columns(group=pl.lit(None, pl.Int32) if timetable else group_number(chosen))
    owner = outlook.prospects.owner
    planned = np.bincount(owner, hours)
    room = np.bincount(owner, limits.most * STEP - hours)
    takes_all = np.bincount(owner, hours == limits.column("hours")) > 0
    is_full = (planned > 0) & (room == 0) & ~takes_all
    trainees = outlook.trainees.select(
        "trainee",
        hours=planned,
        spare=(people["hours"] - pl.Series(planned)).round(6),
        pinned=people["pinned"],
        at_limit=~people["pinned"] & pl.Series(is_full),
        p_pass="p_pass",
        p_pass_after=compared.chances.overall,
        total="total",
        total_after=compared.chances.total,
        held_back=compared.held_back,
    ).fill_nan(None)
    shown = "group", "predicted", "predicted_after", "p_pass", "p_pass_after", "gain_is"
    return Plan(
        rows=rows.select(
            *("trainee", "subject", "hours", pl.col("date").dt.date(), *shown),
            *("usual_hours", "activity", "kind"),
        ),
        trainees=trainees.hstack(cheapest_points(outlook, problem, hours)),
        groups=groups_of(rows),
        effects=effects.table,
        capacities=_use_of_capacity(limits, wanted * STEP, hours),
        unserved=_unserved(rows, trainees),
        n_left_out=records.trainees.height - trainees.height,
        settings=chosen,
        what_if=WhatIf.of(outlook, compared.problem, hours / STEP),
        timetable=timetable,
        limits=limits,
    )


def _use_of_capacity(limits: Limits, wanted: Floats, hours: Floats) -> pl.DataFrame:
    uses = [
        (it.name, it.steps * STEP, wanted[it.rows].sum(), hours[it.rows].sum())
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
