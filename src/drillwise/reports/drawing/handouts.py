"""What one trainee's sheet holds: their own results, forecasts and plan, and nobody else's."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import polars as pl
from markupsafe import Markup

from drillwise.language import _
from drillwise.planning.outlook import LIKELY
from drillwise.reports.briefing import Briefing, Row
from drillwise.reports.drawing import charts
from drillwise.reports.stamping import stamped, worded
from drillwise.reports.wording import Scores, chance, day, graduation, hours, number

LINES_A_PAGE = 16
FEWEST_PRINTED = 2
RESULTS_A_LINE = 4
OTHERS_A_PAGE = 12
_PAIR = ["trainee", "subject"]
_WEAKNESS = [pl.col("p_pass").fill_null(1), pl.col("standing")]


class Line(NamedTuple):
    subject: str
    html: str


@dataclass(frozen=True)
class Handout:
    person: Row
    """Their row of the register."""
    plan: Markup
    """An item for each subject, most hours first."""
    lines: list[Line]
    """Weakest first."""
    has_marks: bool
    n_left_out: int
    """Subjects for which there is no room."""
    in_brief: Markup
    """Those of the lines for which there is no room on paper."""
    others: list[str]
    """Latest results in subjects that are not in the next test."""
    points: Markup
    """What each event earned in their last graded test."""
    graduation: str
    week: Markup
    """Their timetable, doses and injuries."""

    @property
    def table_rows(self) -> Markup:
        return Markup("".join([line.html for line in self.lines]))


def handouts(
    briefing: Briefing,
    scores: Scores,
    people: pl.DataFrame,
    macros: Any,
    weeks: Mapping[str, Markup],
    most: int | None = LINES_A_PAGE,
) -> dict[str, Handout]:
    """For rows of the register, with the `macros` of sheet_line.html.

    Of more than `most` subjects, those with hours and then the weakest are kept.
    """
    is_theirs = pl.col("trainee").is_in(people["trainee"].implode())
    by_need = briefing.forecasts.filter(is_theirs).sort(
        -pl.col("hours"), *_WEAKNESS, maintain_order=True
    )
    history = briefing.history.filter(is_theirs)
    history = history.with_columns(text=_results(scores, history))
    planned = by_need.filter(pl.col("hours") > 0).select(*_PAIR, "hours", "usual_hours", "group")
    plans = _plans(planned, macros)
    place = pl.int_range(pl.len()).over("trainee")
    room = pl.col("trainee").replace_strict(_room(briefing, people, plans, weeks))
    kept = by_need.filter(place < (most or by_need.height)).sort(_WEAKNESS, maintain_order=True)
    lines = _lines(scores, kept.with_columns(is_printed=place < room), history)
    drawn = lines.select(*_PAIR, "has_marks", html=stamped(macros.line, lines))
    by_trainee = drawn.group_by("trainee").agg("subject", "html", pl.first("has_marks"))
    own_lines = by_trainee.rows_by_key("trainee", unique=True)
    spare = lines.filter(~pl.col("is_printed")).select(*_PAIR, "forecast", "chance", "has_mark")
    in_brief = _joined(spare["trainee"], stamped(macros.in_brief, spare))
    n_subjects = dict(by_need.group_by("trainee").len().iter_rows())
    others = _others(history.join(by_need, on=_PAIR, how="anti", maintain_order="left"))
    points = _points(briefing.points.filter(is_theirs), macros) if briefing.points.width else {}
    seniors = {}
    if briefing.graduation.width:
        seniors = briefing.graduation.filter(is_theirs).rows_by_key("trainee", unique=True)

    def handout(person: Row) -> Handout:
        trainee = person["trainee"]
        subjects, rows, has_marks = own_lines.get(trainee, ([], [], False))
        return Handout(
            person,
            Markup(plans.get(trainee, "")),
            list(map(Line, subjects, rows)),
            has_marks,
            n_subjects.get(trainee, 0) - len(rows),
            Markup(in_brief.get(trainee, "")),
            others.get(trainee, []),
            Markup(points.get(trainee, "")),
            graduation(*seniors[trainee]) if trainee in seniors else "",
            weeks.get(trainee, Markup()),
        )

    return {person["trainee"]: handout(person) for person in people.iter_rows(named=True)}


def _room(
    briefing: Briefing,
    people: pl.DataFrame,
    plans: Mapping[str, str],
    weeks: Mapping[str, Markup],
) -> dict[str, int]:
    """How many subjects fit on each one's printed page.

    What else it holds is counted in their lines, as measured in Chromium on Letter paper.
    """
    book, room = briefing.field_book, {}
    has_timetable = bool(book and book.sessions)
    for trainee, fell in people["trainee", "fell"].iter_rows():
        taken = 0.7 + 1.2 * fell + 1.3 * (plans.get(trainee, "").count("<li>") // 5)
        if n_rows := weeks.get(trainee, "").count("<tr"):
            # Without a timetable, each dose has its method under it.
            taken += 1.8 + 0.6 * n_rows if has_timetable else 1 + 1.05 * n_rows
        room[trainee] = max(FEWEST_PRINTED, int(LINES_A_PAGE - taken))
    return room


def _plans(planned: pl.DataFrame, macros: Any) -> dict[str, str]:
    def usually(usual: float | None) -> str:
        return "" if usual is None else _("usually {hours}", hours=hours(usual))

    planned = planned.with_columns(pl.col("usual_hours").round(1))
    shown = planned.select(
        "subject",
        "group",
        hours=worded(planned, hours, "hours"),
        usually=worded(planned, usually, "usual_hours"),
        has_group=pl.col("group").is_not_null(),
        has_usual=pl.col("usual_hours").is_not_null(),
    )
    return _joined(planned["trainee"], stamped(macros.planned, shown))


def _results(scores: Scores, history: pl.DataFrame) -> pl.Series:
    def word(score: float | None, subject: str, status: str) -> str:
        return scores.score(score, subject) or _(status)

    return worded(history, word, "score", "subject", "status")


def _others(history: pl.DataFrame) -> dict[str, list[str]]:
    def word(subject: str, text: str) -> str:
        return _("{subject}: {score}", subject=subject, score=text)

    latest = history.group_by(_PAIR, maintain_order=True).last()
    latest = latest.with_columns(text=worded(latest, word, "subject", "text"))
    return dict(latest.group_by("trainee").agg(pl.col("text").tail(OTHERS_A_PAGE)).iter_rows())


def _points(events: pl.DataFrame, macros: Any) -> dict[str, str]:
    def name(event: str, score: float | None) -> str:
        """BMI is worked out from height and weight, so no line of the sheet shows it."""
        return f"{event} ({number(score, 1)})" if score is not None else event

    events = events.with_columns(score=pl.when(event="BMI").then("score"))
    shown = events.select(
        event=worded(events, name, "event", "score"),
        points=worded(events, partial(number, decimals=1), "points"),
        failed=pl.col("passed").eq_missing(False),
    )
    return _joined(events["trainee"], stamped(macros.points, shown))


def _joined(trainees: pl.Series, html: pl.Series) -> dict[str, str]:
    drawn = pl.DataFrame({"trainee": trainees, "html": html})
    return dict(drawn.group_by("trainee").agg(pl.col("html").str.join()).iter_rows())


def _lines(scores: Scores, forecasts: pl.DataFrame, history: pl.DataFrame) -> pl.DataFrame:
    """What the macro `line` of sheet_line.html prints."""
    past = history.group_by(_PAIR).agg(
        pl.col("text").tail(RESULTS_A_LINE),
        latest=pl.col("date").last(),
        past=pl.col("score").drop_nulls(),
    )
    rows = forecasts.join(past, on=_PAIR, how="left", maintain_order="left")
    shown = scores.as_shown(rows, "predicted", "low", "high", "similar")
    standing = ("subject", "predicted", "pass_mark", "similar", "higher_is_better")
    has_mark = pl.col("pass_mark").is_not_null()
    # Similar trainees are shown only where there is no mark, which leaves fewer lines to word.
    shown = shown.with_columns(
        similar=pl.when(~has_mark).then("similar"), line=pl.coalesce("pass_mark", "similar")
    )

    def distance(*values: Any) -> str:
        return scores.distance(dict(zip(standing, values, strict=True)))

    return shown.select(
        *_PAIR,
        *charts.trends(rows),
        unit=worded(shown, scores.unit, "subject"),
        past=pl.col("text").list.join(" · "),
        latest=worded(shown, day, "latest"),
        forecast=worded(shown, scores.score, "predicted", "subject"),
        span=worded(shown, scores.span, "low", "high", "subject"),
        line=worded(shown, scores.score, "line", "subject"),
        distance=worded(shown, distance, *standing),
        chance=pl.Series(map(chance, shown["p_pass"]), dtype=pl.String),
        is_printed="is_printed",
        is_tested=pl.col("text").is_not_null(),
        is_dated=pl.col("latest").is_not_null(),
        has_mark=has_mark,
        has_marks=has_mark.any().over("trainee"),
        is_unlikely=(pl.col("p_pass") < LIKELY).fill_null(False),
    )
