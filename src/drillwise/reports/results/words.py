"""A pack's results and verdicts as people write them, in the current language."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from drillwise.language import _, current_language, later
from drillwise.records.vocabulary import has_chinese
from drillwise.reports import wording
from drillwise.reports.results.pack import Pack
from drillwise.reports.stamping import worded

OUTCOMES = {
    "passed": later("Pass"),
    "failed": later("Fail"),
    "incomplete": later("Incomplete"),
    "exempt": later("Exempt from the test"),
    "absent": later("Absent from the test"),
}
MARKS = {
    **{word: word for word in wording.STATUSES},
    "missing": later("no result"),
}
DENOMINATORS = later(
    "Completion is of all who were due to sit the test, which leaves out those exempt from the "
    "whole of it. The other rates are of those who have a verdict."
)
_GROUPS = (later("general"), later("combat"))
_MEASURES = (later("reps"), later("points"), later("s"), later("min:sec"))


def sexes() -> dict[str, str]:
    return {"M": _("Male"), "F": _("Female")}


def in_our_script(pack: Pack) -> Pack:
    """With the built-in Chinese standard's grades in the reader's characters."""
    ours = {word: _(word) if has_chinese(word) else word for word in pack.grades}
    grade = pl.col("grade").replace(ours)
    tables = {
        name: getattr(pack, name).with_columns(grade) for name in ("people", "events", "history")
    }
    return replace(pack, grades=list(ours.values()), **tables)


def title(pack: Pack) -> str:
    if pack.is_yearly and "–" in pack.term:
        return _("Academic year {years}", years=pack.term)
    return days(pack) if pack.term == str(pack.first_day) else pack.term


def days(pack: Pack) -> str:
    return " – ".join(dict.fromkeys(map(wording.day, (pack.first_day, pack.last_day))))


def headline(pack: Pack) -> str:
    passed, judged = pack.count("passed"), pack.count("passed") + pack.count("failed")
    if not judged:
        return _("Nobody has a verdict yet")
    return _("{passed:,} of {judged:,} passed", passed=passed, judged=judged)


def measure(about: Mapping[str, Any]) -> str:
    """What a header says that a subject's results are in."""
    unit = "min:sec" if about["clock"] else "" if about["_scale"] else about["unit"] or ""
    return _(unit) if unit in _MEASURES else unit


def header(about: Mapping[str, Any]) -> str:
    return f"{about['subject']} ({unit})" if (unit := measure(about)) else about["subject"]


def clock(seconds: float, form: str, decimals: int = 0) -> str:
    """`form` has {minutes} and {seconds}, the latter of two digits."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    text = f"{rest:0{2 + decimals + bool(decimals)}.{decimals}f}"
    return form.format(minutes=int(minutes), seconds=text)


def written(score: float, about: Mapping[str, Any]) -> str:
    """12:30, 7.1 or a grade word. Its `measure` stands in the header."""
    if words := about["_scale"]:
        return words[min(max(round(score), 0), len(words) - 1)]
    if about["clock"] and score >= 0:
        form = "{minutes}:{seconds}" if current_language() == "en" else "{minutes}′{seconds}″"
        return clock(score, form, 0 if score == round(score) else about["decimals"])
    return f"{score:z.{about['decimals']}f}"


def total(pack: Pack, value: float | None) -> str:
    return "" if value is None else f"{value:.{pack.decimals}f}"


def pass_or_fail(pack: Pack) -> pl.Expr:
    """For a row of events, the standard's plainest word for its verdict."""
    words = {True: pack.grades[pack.n_passing - 1], False: pack.grades[-1]}
    return pl.col("passed").replace_strict(words, default=None, return_dtype=pl.String)


def marks(pack: Pack) -> pl.Expr:
    """For a row of events without a score, the word in its place."""
    word = pl.col("status").replace_strict({it: _(MARKS[it]) for it in MARKS}, default=None)
    return pl.when(pl.col("score").is_null()).then(pl.coalesce(word, pass_or_fail(pack)))


def verdict() -> pl.Expr:
    """For a row of people: their grade, or why they have none."""
    outcomes = {name: _(word) for name, word in OUTCOMES.items()}
    return pl.coalesce("grade", pl.col("outcome").replace(outcomes))


def event_texts(pack: Pack) -> pl.DataFrame:
    """The pack's events with `result_text`, `points_text`, `bonus_text` and `is_short`."""
    about = {row["subject"]: row for row in pack.subjects.iter_rows(named=True)}

    def shown(score: float | None, subject: str) -> str:
        return "" if score is None else written(score, about[subject])

    def figure(name: str) -> pl.Expr:
        return pl.col(name).round(2).cast(pl.String).str.strip_suffix(".0")

    events = pack.events
    return events.with_columns(
        result_text=pl.coalesce(marks(pack), worded(events, shown, "score", "subject"))
        + pl.when("is_doubtful").then(pl.lit(" ?")).otherwise(pl.lit("")),
        points_text=pl.when(pack.has_points).then(figure("points")),
        bonus_text=pl.when(pl.col("bonus") > 0).then("+" + figure("bonus")),
        is_short=~pl.col("passed").fill_null(True),
    )


def follow_up(pack: Pack) -> pl.DataFrame:
    """Those of the people who have something to take, with `to_take` in words."""
    places, comma = pl.Enum(pack.subjects["subject"]), _("{a}, {b}", a="", b="")
    again = pack.entries.filter("is_retest").sort(pl.col("subject").cast(places))
    lists = again.group_by("trainee").agg(to_take=pl.col("subject").str.join(comma))
    owing = pack.people.filter(
        ~pl.col("has_gone"),
        pl.col("retest_due") | pl.col("outcome").is_in(["absent", "incomplete"]),
    )
    failed = pack.events.filter(~pl.col("passed"))
    short = failed.group_by("trainee").agg(short=pl.col("subject").str.join(comma))
    whole = pl.lit(_("The whole test"))
    because = pl.format(_("The whole test (fell short in {subjects})", subjects="{}"), "short")
    for table in (lists, short):
        owing = owing.join(table, on="trainee", how="left", maintain_order="left")
    is_whole = (pl.col("outcome") == "absent") | pack.retakes_whole
    return owing.with_columns(
        to_take=pl.when(is_whole).then(pl.coalesce(because, whole)).otherwise("to_take")
    )


def graduation_texts(pack: Pack) -> pl.DataFrame:
    """trainee and `graduation`, a sentence for each senior."""
    sentence = partial(wording.graduation, line=pack.graduation_total or 0)
    known = pack.graduation.filter("is_senior", pl.coalesce("total", "needed").is_not_null())
    return known.select("trainee", graduation=worded(known, sentence, "total", "needed", "chance"))
