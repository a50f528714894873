"""A pack's results and verdicts as people write them, in the current language."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from drillwise.language import _, current_language, later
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


def title(pack: Pack) -> str:
    return (
        _("Academic year {years}", years=pack.term)
        if "–" in pack.term and pack.is_yearly
        else pack.term
    )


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


def marks(pack: Pack) -> pl.Expr:
    """For a row of events without a score, the word in its place."""
    typed = pl.when("passed").then(pl.lit(pack.grades[pack.n_passing - 1]))
    typed = typed.when(~pl.col("passed")).then(pl.lit(pack.grades[-1]))
    word = pl.col("status").replace_strict({it: _(MARKS[it]) for it in MARKS}, default=None)
    return pl.when(pl.col("score").is_null()).then(pl.coalesce(word, typed))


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
        result_text=pl.coalesce(marks(pack), worded(events, shown, "score", "subject")),
        points_text=pl.when(pack.has_points).then(figure("points")),
        bonus_text=pl.when(pl.col("bonus") > 0).then("+" + figure("bonus")),
        is_short=~pl.col("passed").fill_null(True),
    )


def follow_up(pack: Pack) -> pl.DataFrame:
    """Those of the people who have something to take, with `to_take` in words."""
    places = pl.Enum(pack.subjects["subject"])
    again = pack.entries.filter("is_retest").sort(pl.col("subject").cast(places))
    lists = again.group_by("trainee").agg(
        to_take=pl.col("subject").str.join(_("{a}, {b}", a="", b=""))
    )
    owing = pack.people.filter(
        ~pl.col("has_gone"),
        pl.col("retest_due") | pl.col("outcome").is_in(["absent", "incomplete"]),
    )
    is_whole = (pl.col("outcome") == "absent") | pack.retakes_whole
    return owing.join(lists, on="trainee", how="left", maintain_order="left").with_columns(
        to_take=pl.when(is_whole).then(pl.lit(_("The whole test"))).otherwise("to_take")
    )


def graduation_texts(pack: Pack) -> pl.DataFrame:
    """trainee and `graduation`, a sentence for each who has that grade or a score to get."""

    def sentence(grade: float | None, needed: float | None, chance: float | None) -> str:
        if grade is not None:
            line = wording.number(pack.graduation_total, 1)
            return _(
                "Graduation grade {total}; {line} is needed.", total=total(pack, grade), line=line
            )
        if chance is None:
            return _("Needs {needed} in the final year to graduate.", needed=total(pack, needed))
        return _(
            "Needs {needed} in the final year to graduate, with a chance of {chance}.",
            needed=total(pack, needed),
            chance=wording.chance(chance),
        )

    known = pack.graduation.filter(pl.coalesce("total", "needed").is_not_null())
    return known.select("trainee", graduation=worded(known, sentence, "total", "needed", "chance"))
