"""Blocks with their doses, in words."""

from typing import Any

import polars as pl

from drillwise.language import _, later
from drillwise.planning.coaching import doses
from drillwise.planning.coaching.activities import RUNNING, Exercise, built_in, spoken
from drillwise.planning.coaching.doses import Best, Stage
from drillwise.reports.week.book import FieldBook
from drillwise.reports.wording import number
from drillwise.standards.units import show_score

DAY_NAMES = {
    **{"mon": later("Mon"), "tue": later("Tue"), "wed": later("Wed"), "thu": later("Thu")},
    **{"fri": later("Fri"), "sat": later("Sat"), "sun": later("Sun")},
}
_DOSES = {
    "count": later("{sets} × {figure} reps"),
    "hold": later("{sets} × {figure} hold"),
    "load": later("{sets} × 8 at {figure} {measure}"),
    "length": later("{sets} × 5 to {figure} {measure}"),
    "time": later("{sets} × {figure} each"),
    "split": later("{sets} × {metres} m in {figure}"),
    "pace": later("{sets} min at {figure}/{distance}"),
}
_FIGURES = {
    "count": later("Repetitions in a set"),
    "hold": later("Time to hold"),
    "load": later("Load, {measure}"),
    "length": later("Mark, {measure}"),
    "time": later("Time for each"),
    "split": later("Time for {metres} m"),
    "pace": later("Time for each {distance}"),
}
_SHARED = ["subject", "exercise", "light", "minutes"]
_OWN = ["subject", "exercise", "light", "best"]


def weeks_of(stage: Stage) -> str:
    if stage.first_week == stage.last_week:
        return _("Week {n}", n=stage.first_week)
    return _("Weeks {first}–{last}", first=stage.first_week, last=stage.last_week)


def dosed(book: FieldBook, blocks: pl.DataFrame) -> pl.DataFrame:
    """The blocks, in order, with these. Each is null where it does not apply.

    activity, kind, how   the activity's name and kind, and what to do
    means                 what the figures are, such as "Load, lb"
    sets_mark             follows sets that are minutes
    pace_group
    sets_0, figure_0, dose_0 and so on, for each of the term's stages
    """
    wording = _Wording(book)
    stages = range(len(book.term.stages))
    shared = ["activity", "kind", "how", "sets_mark", "means", *(f"sets_{n}" for n in stages)]
    own = ["pace_group", *(f"{name}_{n}" for name in ("figure", "dose") for n in stages)]
    for keys, word, names in ((_SHARED, wording.shared, shared), (_OWN, wording.own, own)):
        distinct = blocks.select(keys).unique()
        texts = [word(*values) for values in distinct.iter_rows()]
        found = pl.DataFrame(
            [[row.get(name) for name in names] for row in texts],
            dict.fromkeys(names, pl.String),
            orient="row",
        )
        blocks = blocks.join(
            distinct.hstack(found), keys, "left", nulls_equal=True, maintain_order="left"
        )
    return blocks.with_columns(
        (pl.col(f"sets_{n}") + pl.col(f"dose_{n}")).alias(f"dose_{n}") for n in stages
    )


def doses_table(book: FieldBook) -> pl.DataFrame:
    """doses.csv"""
    stages = [
        pl.col(f"dose_{n}").alias(f"weeks_{first}_to_{last}")
        for n, (_number, first, last) in enumerate(book.term.stages)
    ]
    when = "day" if book.sessions else "times"
    return dosed(book, book.blocks).select(
        "trainee", "subject", when, "minutes", "activity", "kind", "light", "pace_group", *stages
    )


class _Wording:
    def __init__(self, book: FieldBook) -> None:
        self.subjects = book.subjects.rows_by_key("subject", named=True, unique=True)
        self.stages = [stage.number for stage in book.term.stages]

    def shared(self, subject: str, place: int, light: bool, minutes: int) -> dict[str, str | None]:
        about, exercise = self.subjects[subject], self._exercise(subject, place)
        known = built_in().get(about["activity"])
        texts = {
            "activity": spoken(known.name) if known else about["activity"],
            "kind": about["kind"] and _(about["kind"]),
            "how": spoken(exercise.text) if exercise else about["own_exercise"],
        }
        if exercise is None:
            return texts
        texts["sets_mark"] = "′" if exercise.figure == "pace" else ""
        if exercise.figure:
            texts["means"] = _(_FIGURES[exercise.figure], **self._terms(subject, exercise))
        sets = (doses.sets_of(exercise, stage, minutes, light) for stage in self.stages)
        return texts | {f"sets_{n}": str(count) for n, count in enumerate(sets)}

    def own(
        self, subject: str, place: int, light: bool, score: float | None
    ) -> dict[str, str | None]:
        """Each `dose` lacks the number of sets, with which it begins in every language."""
        if (exercise := self._exercise(subject, place)) is None:
            return {}
        about, terms = self.subjects[subject], self._terms(subject, exercise)
        best = Best(score, about["unit"], about["metres"])
        texts = {"pace_group": doses.pace_group(best) if about["activity"] == RUNNING else None}
        for n, stage in enumerate(self.stages):
            value = doses.figure_of(about["activity"], exercise, best, stage, light)
            if exercise.beginner and doses.needs_aid(exercise, best):
                figure, dose = _("aided"), spoken(exercise.beginner).format(sets="")
            elif value is None:
                figure, dose = (
                    None,
                    (
                        _("{sets} min", sets="")
                        if exercise.figure == "pace"
                        else _("{sets} sets", sets="")
                    ),
                )
            else:
                figure = (
                    show_score(value, {"unit": "s"}) if about["unit"] == "s" else number(value, 2)
                )
                dose = _(_DOSES[str(exercise.figure)], sets="", figure=figure, **terms)
            texts |= {f"figure_{n}": figure, f"dose_{n}": dose}
        return texts

    def _exercise(self, subject: str, place: int) -> Exercise | None:
        about = self.subjects[subject]
        known = None if about["own_exercise"] else built_in().get(about["activity"])
        return known.exercises[place] if known and known.exercises else None

    def _terms(self, subject: str, exercise: Exercise) -> dict[str, Any]:
        about = self.subjects[subject]
        by_mile = doses.pace_metres(about["metres"] or 1000) == doses.MILE
        return {
            "measure": about["unit"] or "",
            "metres": exercise.metres,
            "distance": _("mile") if by_mile else _("km"),
        }
