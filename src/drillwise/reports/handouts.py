"""What one trainee's sheet holds: their own results, forecasts and plan, and nobody else's."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from drillwise.language import _
from drillwise.reports import charts
from drillwise.reports.briefing import Briefing, Row
from drillwise.reports.wording import Scores, chance, day

LINES_A_PAGE = 16
RESULTS_A_LINE = 4
OTHERS_A_PAGE = 12


class Line(NamedTuple):
    """One subject, as text."""

    subject: str
    unit: str
    past: str
    latest: str
    trend: charts.Trend
    forecast: str
    span: str
    has_mark: bool
    line: str
    distance: str
    chance: str
    behind: bool


@dataclass(frozen=True)
class Handout:
    person: Row
    """Their row of the register."""
    plan: list[Row]
    """Their forecasts that have hours, most hours first."""
    lines: list[Line]
    n_left_out: int
    others: list[str]
    """Latest results in subjects that are not in the next test."""


def handout(
    briefing: Briefing, scores: Scores, trainee: str, most: int | None = LINES_A_PAGE
) -> Handout:
    """Of more than `most` subjects, those with hours and then the weakest are kept."""
    (person,) = briefing.rows_of(trainee, "register")
    rows = briefing.rows_of(trainee, "forecasts")
    history = defaultdict(list)
    for result in briefing.rows_of(trainee, "history"):
        history[result["subject"]].append(result)
    by_need = sorted(rows, key=_need)
    kept = sorted(by_need[:most], key=_weakness)
    coming = {row["subject"] for row in rows}
    others = [own[-1] for subject, own in history.items() if subject not in coming]
    return Handout(
        person,
        [row for row in by_need if row["hours"]],
        [_line(scores, row, history[row["subject"]]) for row in kept],
        len(rows) - len(kept),
        [
            _("{subject}: {score}", subject=result["subject"], score=_result(scores, result))
            for result in others[-OTHERS_A_PAGE:]
        ],
    )


def _weakness(row: Row) -> tuple[float, float]:
    return 1 if row["p_pass"] is None else row["p_pass"], row["standing"]


def _need(row: Row) -> tuple[float, ...]:
    return -row["hours"], *_weakness(row)


def _result(scores: Scores, result: Row) -> str:
    return scores.score(result["score"], result["subject"]) or _(result["status"])


def _line(scores: Scores, row: Row, results: list[Row]) -> Line:
    subject, mark = row["subject"], row["pass_mark"]
    return Line(
        subject=subject,
        unit=scores.unit(subject),
        past=" · ".join([_result(scores, result) for result in results[-RESULTS_A_LINE:]]),
        latest=day(results[-1]["date"]) if results else "",
        trend=charts.trend([it["score"] for it in results if it["score"] is not None], row),
        forecast=scores.about(row["predicted"], subject),
        span=scores.span(row["low"], row["high"], subject),
        has_mark=mark is not None,
        line=scores.about(row["similar"], subject) if mark is None else scores.score(mark, subject),
        distance=scores.distance(row),
        chance=chance(row["p_pass"]),
        behind=mark is not None and scores.lead(row) < 0,
    )
