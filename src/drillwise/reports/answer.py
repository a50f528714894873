"""The answer in a few sentences, for the top of the report and the end of a run."""

import datetime

import polars as pl

from drillwise.language import _
from drillwise.reports.briefing import Briefing, Row
from drillwise.reports.wording import day, listing, number

FEWEST_TO_TRUST = 30
LEAST_COVERAGE = 0.75


def headline(briefing: Briefing) -> str:
    totals = briefing.totals
    if not briefing.has_standard:
        return _(
            "Start with the {n} of {total} trainees who are furthest behind.",
            n=number(totals["listed"]),
            total=number(totals["trainees"]),
        )
    if round(totals["expected_failures"]) == 0 and not briefing.high:
        return _("Expect nobody to fail the next test.")
    counts = {"n": number(totals["expected_failures"]), "total": number(totals["judged"])}
    if briefing.low == briefing.high:
        return _("Expect about {n} of {total} trainees to fail the next test.", **counts)
    return _(
        "Expect about {n} of {total} trainees to fail the next test, likely {low} to {high}.",
        **counts,
        low=number(briefing.low),
        high=number(briefing.high),
    )


def troubles(briefing: Briefing) -> pl.DataFrame:
    """subject and `n`, worst first: expected failures, or without a standard the listed."""
    count = pl.col("expected_failures" if briefing.has_standard else "listed")
    found = briefing.subjects.select("subject", "trainees", n=count).filter(pl.col("n") > 0.5)
    return found.sort("n", descending=True, maintain_order=True)


def details(briefing: Briefing) -> list[str]:
    """In what, and what the plan would change."""
    totals, worst = briefing.totals, listing(troubles(briefing)["subject"].head(3).to_list())
    lines = [_("The main trouble: {subjects}.", subjects=worst)] if worst else []
    if briefing.standard and not briefing.has_standard:
        return [*lines, _("The standard can judge nobody, so the list compares similar trainees.")]
    if not briefing.has_standard:
        return [*lines, _("With no pass marks, each is compared with similar trainees.")]
    before, after = (number(totals[f"expected_failures{when}"]) for when in ("", "_after"))
    if before != after:
        lines.append(
            _(
                "With the plan, expect about {n} to fail ({basis}).",
                n=after,
                basis=basis_of_gains(briefing),
            )
        )
    if n_unjudged := briefing.register["rank"].count() - totals["judged"]:
        lines.append(_("The standard cannot judge {n} more.", n=number(n_unjudged)))
    return lines


def cautions(briefing: Briefing) -> list[str]:
    """What must be read with the answer."""
    lines = [moved_on(briefing.passed_date, briefing.next_test)] if briefing.passed_date else []
    lines += [_(sentence) for sentence in briefing.assumptions]
    if briefing.n_partly_judged:
        partly = _(
            "For {n} of them, the standard also asks for subjects with no results here. Their "
            "chances cover only the rest.",
            n=number(briefing.n_partly_judged),
        )
        lines.append(partly)
    if n_left_out := briefing.left_out.height:
        left_out = _(
            "Left out of the forecast and the plans: {n}. The report names them.",
            n=number(n_left_out),
        )
        lines.append(left_out)
    record = briefing.track.row(0, named=True) if briefing.track_split else {"n": 0}
    if record["n"] < FEWEST_TO_TRUST:
        lines.append(_("Treat this with care: there are too few results to check the forecast."))
    elif not _beats_the_rule(record) or record["coverage"] < LEAST_COVERAGE:
        lines.append(_("Treat this with care: the forecast did poorly when tried on past results."))
    return lines


def moved_on(passed: datetime.date, coming: datetime.date | None) -> str:
    return _(
        "The next test is set for {passed}, and results up to that day have arrived. So this is "
        "about the test after it, taken to be on {coming}. Set next_test to give its real date.",
        passed=day(passed),
        coming=day(coming),
    )


def _beats_the_rule(record: Row) -> bool:
    """By either measure: in a go/no-go subject, a true chance misses by more on average."""
    return bool(record["mae"] < record["last_mae"] or record["rmse"] < record["last_rmse"])


def basis_of_gains(briefing: Briefing) -> str:
    """Words to go beside any gain."""
    return _("{basis} gain", basis=_(briefing.gain_is))
