"""A pack, from the records and their grades."""

import polars as pl

from drillwise.language import _
from drillwise.planning import ComingTest
from drillwise.records import Records, roster
from drillwise.records.vocabulary import key
from drillwise.reports.results.pack import Pack
from drillwise.reports.results.terms import term_totals
from drillwise.reports.unit_files import by_unit, unit_file
from drillwise.standards import Grades, Standard
from drillwise.standards.names import events_named, is_bmi

CARDS = "scorecards"
_PAY_GRADE = ("paygrade", "rank", "军衔")
_GRADUATION = pl.Schema(
    {
        "trainee": pl.String(),
        **dict.fromkeys(("total", "needed", "study_year", "earlier_mean", "chance"), pl.Float64()),
        **dict.fromkeys(("passed", "is_senior"), pl.Boolean()),
        "earlier_years": pl.UInt32(),
    }
)


def make_pack(
    records: Records,
    standard: Standard,
    grades: Grades,
    test: ComingTest | None = None,
    *,
    simulated: bool = False,
) -> Pack:
    """Of the latest term. Without a coming `test` there are blank sheets for retests only."""
    tests = term_totals(records, standard, grades.totals)
    latest = tests.filter(pl.col("term_order") == pl.col("term_order").max())
    events = grades.events.join(latest, on=["trainee", "round"], how="semi")
    people = _people(records, grades, latest, events)
    entries = _entries(standard, people, events, test)
    subjects = _subjects(records, standard, events, entries)
    places = pl.Enum(subjects["subject"])
    words, n_passing = _grade_words(standard)
    graduation = _GRADUATION.to_frame() if grades.graduation is None else grades.graduation
    entrants = records.trainees.select("trainee", "name", "sex", "unit", "_units")
    return Pack(
        standard=standard.name,
        term=latest["term"][0] if latest.height else "",
        first_day=latest.select(pl.col("date").min().dt.date()).item(),
        last_day=latest.select(pl.col("last_date").max().dt.date()).item(),
        next_test=test.date if test else None,
        has_points=standard.path is not None,
        is_yearly=standard.rules.period == "academic year",
        retakes_whole=standard.rules.retest_of == "whole test",
        takes_bmi=any(map(is_bmi, standard.events)),
        decimals=standard.rules.decimals,
        grades=words,
        n_passing=n_passing,
        graduation_total=standard.rules.graduation_total,
        simulated=simulated,
        subjects=subjects,
        people=people,
        events=events.with_columns(grade=_event_grade(standard)).sort(
            "trainee", pl.col("slot").cast(places)
        ),
        history=tests.select(
            "trainee", "unit", "term", "term_order", "day", "total", "grade", "passed"
        ),
        graduation=people.select("trainee").join(graduation, on="trainee", maintain_order="left"),
        entrants=by_unit(entrants.join(entries, on="trainee", how="semi", maintain_order="left")),
        entries=entries,
    )


def _people(
    records: Records, grades: Grades, latest: pl.DataFrame, events: pl.DataFrame
) -> pl.DataFrame:
    rounds = roster.dated_rounds(records).join(latest, on="round", how="semi")
    expected = roster.expected_at(records, rounds, grades.gone)["trainee"]
    trainee, has_gone = pl.col("trainee"), pl.col("trainee").is_in(grades.gone["trainee"].implode())
    ranks = [name for name in records.trainees.columns if key(name) in _PAY_GRADE]
    people = records.trainees.select(
        "trainee",
        "name",
        "sex",
        has_gone=has_gone,
        pay_grade=pl.lit(records.trainees[ranks[0]] if ranks else None).cast(pl.String),
    ).filter(
        trainee.is_in(latest["trainee"].implode()) | (trainee.is_in(expected.implode()) & ~has_gone)
    )
    verdicts = latest.select(
        *("trainee", "round", "date", "total", "grade", "passed", "bonus", "pass_total"),
        *("attempts", "retest_due", "age", "study_year", "group"),
    )
    status = pl.col("status")
    marks = (
        events.filter(~pl.col("is_bmi"))
        .group_by("trainee")
        .agg(
            took_part=(pl.col("score").is_not_null() | pl.col("passed").is_not_null()).any()
            | (status == "unfinished").any(),
            is_exempt=(status == "exempt").all(),
        )
    )
    for table in (verdicts, marks):
        people = people.join(table, on="trainee", how="left", maintain_order="left")
    days = people.select("trainee", "round", pl.col("date").fill_null(pl.col("date").min()))
    weighed = days.join(
        latest.select("trainee", "last_date"), on="trainee", how="left", maintain_order="left"
    )
    then = roster.values_on_day(records, days)
    body = roster.values_on_day(
        records, weighed.with_columns(date=pl.coalesce("last_date", "date"))
    )
    outcome = (
        pl.when("passed")
        .then(pl.lit("passed"))
        .when(~pl.col("passed"))
        .then(pl.lit("failed"))
        .when("is_exempt")
        .then(pl.lit("exempt"))
        .when("took_part")
        .then(pl.lit("incomplete"))
        .otherwise(pl.lit("absent"))
    )
    people = people.with_columns(
        *roster.listed_on_day(records, days, ["unit", "mos"]),
        *body.select("height_cm", "weight_kg"),
        pl.col("age").fill_null(then["age"].floor()),
        pl.col("study_year").fill_null(then["study_year"]),
        pl.col("date").dt.date(),
        pl.col("retest_due").fill_null(False) & ~pl.col("has_gone"),
        outcome=outcome,
    )
    return by_unit(people.drop("took_part", "is_exempt")).with_columns(card=unit_file(CARDS))


def _entries(
    standard: Standard, people: pl.DataFrame, events: pl.DataFrame, test: ComingTest | None
) -> pl.DataFrame:
    """Besides retests, whatever is still owed of the test just held is taken on the same sheets."""
    pair = ["trainee", "subject"]
    coming = (
        pl.concat([test.rows.select(pair), test.instead]) if test else events.select(pair).clear()
    )
    owing = people.filter(~pl.col("has_gone"), pl.col("retest_due") | pl.col("passed").is_null())
    own = events.filter(~pl.col("is_bmi"), pl.col("status") != "exempt").join(
        owing.select("trainee", "retest_due"), on="trainee"
    )
    is_short = ~pl.col("passed").fill_null(True) & pl.col("retest_due")
    # A total can fall short with no event below its line, and then any may be improved.
    is_any = pl.col("retest_due") & ~(is_short | pl.col("open")).any().over("trainee")
    again = own.filter(
        is_short | is_any | pl.col("open") | (standard.rules.retest_of == "whole test")
    )
    unseen = owing.filter(outcome="absent").join(events, on="trainee", how="anti")
    again = pl.concat([again.select(pair), coming.join(unseen, on="trainee", how="semi")])
    both = [coming.with_columns(is_retest=False), again.with_columns(is_retest=True)]
    return pl.concat(both).unique(maintain_order=True)


def _subjects(
    records: Records, standard: Standard, events: pl.DataFrame, entries: pl.DataFrame
) -> pl.DataFrame:
    """How the results of each subject in use are written."""
    used = {*events["slot"].unique(), *events["subject"].unique(), *entries["subject"].unique()}
    find, places = events_named(standard), {it: n for n, it in enumerate(standard.events)}
    known = {row["subject"]: row for row in records.subjects.iter_rows(named=True)}
    score = pl.col("score")
    scores = pl.concat(
        [records.usable.select("subject", "score"), events.select("subject", "score")]
    )
    decimals = sum(((score - score.round(n)).abs() > 1e-9).any() for n in range(3))
    measured = scores.group_by("subject").agg(decimals=decimals, is_long=score.median() >= 60)
    rows = []
    for name in dict.fromkeys([*known, *sorted(used)]):
        if name in used:
            about, own = known.get(name, {}), list(find(name))
            unit = about.get("unit") or (own[0].unit if own else None)
            place = min(map(places.__getitem__, own), default=len(places))
            rows.append((name, unit, about.get("_scale"), place))
    schema = pl.Schema(
        {
            "subject": pl.String(),
            "unit": pl.String(),
            "_scale": pl.List(pl.String),
            "place": pl.Int32(),
        }
    )
    subjects = pl.DataFrame(rows, schema, orient="row").sort("place", maintain_order=True)
    return subjects.join(measured, on="subject", how="left", maintain_order="left").select(
        "subject",
        "unit",
        "_scale",
        pl.col("decimals").fill_null(0).cast(pl.Int32),
        clock=(pl.col("unit") == "s").fill_null(False) & pl.col("is_long").fill_null(True),
    )


def _grade_words(standard: Standard) -> tuple[list[str], int]:
    """Where the standard has no word for passing or for failing, its totals use the plain one."""
    lines = sorted(standard.grades, key=lambda line: -line.total)
    passing = list(dict.fromkeys(line.word for line in lines if line.passes)) or [_("Pass")]
    failing = list(dict.fromkeys(line.word for line in lines if not line.passes)) or [_("Fail")]
    return list(dict.fromkeys([*passing, *failing])), len(passing)


def _event_grade(standard: Standard) -> pl.Expr:
    """Where the total is on the scale of an event's points, the grade lines serve for events."""
    is_mean = standard.rules.total == "mean" or all(table.weight < 1 for table in standard.tables)
    grade = pl.lit(None, pl.String)
    if is_mean and not any(line.conditions for line in standard.grades):
        for line in sorted(standard.grades, key=lambda line: line.total):
            grade = pl.when(pl.col("points") >= line.total).then(pl.lit(line.word)).otherwise(grade)
    return grade
