"""A field book, from a plan and the records."""

import polars as pl

from drillwise.ordering import by_name
from drillwise.planning import ComingTest, Outlook, Plan
from drillwise.planning.coaching.activities import built_in, coaching_of
from drillwise.planning.coaching.doses import TrainingTerm
from drillwise.planning.learning.review import Review, review_training
from drillwise.records import Records
from drillwise.reports.unit_files import by_unit, unit_file
from drillwise.reports.week.book import FieldBook
from drillwise.reports.wording import precision_of
from drillwise.settings.week import DAYS
from drillwise.sheets import metres_in
from drillwise.standards import Standard

FOLDER = "week"
SHORTEST_INTERVALS = 30
"""Minutes. An activity's second exercise needs a block of this length."""
_TURNS = ("skill", "speed", "strength", "core", "endurance", "mobility")
"""In a session, skill and speed come while the body is fresh, and stretching last."""
_PAIR = ["trainee", "subject"]
_BLOCK = (
    "trainee",
    "subject",
    "minutes",
    "unit",
    "day",
    "group",
    "times",
    "exercise",
    "light",
    "block",
)


def field_book(
    records: Records,
    standard: Standard | None,
    test: ComingTest,
    outlook: Outlook,
    plan: Plan,
    *,
    simulated: bool = False,
    review: Review | None = None,
) -> FieldBook:
    """`review` is from `review_training`, if that has been called already."""
    review = review or review_training(records, standard, plan.settings.halving_hours)
    term = TrainingTerm.before(outlook.date, review.date, plan.settings.weeks)
    subjects = precision_of(records)
    subjects = subjects.join(coaching_of(subjects["subject"], plan.settings), on="subject")
    varied = [key for key, activity in built_in().items() if len(activity.exercises) > 1]
    subjects = subjects.with_columns(
        metres=pl.Series(map(metres_in, subjects["subject"]), dtype=pl.Float64),
        varies=pl.col("activity").is_in(varied).fill_null(False) & pl.col("own_exercise").is_null(),
    )
    timetable = plan.timetable
    blocks = _of_week(timetable.blocks, subjects) if timetable else _of_hours(plan.hours, subjects)
    turn = pl.col("kind").replace_strict(_TURNS, range(len(_TURNS)), default=0)
    blocks = blocks.join(subjects.select("subject", turn=turn), on="subject", maintain_order="left")
    if timetable:
        blocks = blocks.sort("trainee", pl.col("day").cast(pl.Enum(DAYS)), "turn", "block")
    last = outlook.rows.select(*_PAIR, best="last")
    people = by_unit(records.trainees.sort(by_name(pl.coalesce("name", "trainee")), "trainee"))
    timetabled = people.select("trainee").join(
        blocks.drop_nulls("day"), "trainee", maintain_order="left"
    )
    week = timetable.settings if timetable else None
    return FieldBook(
        simulated=simulated,
        last_test=review.date,
        next_test=outlook.date,
        n_weeks=term.n_weeks,
        start=term.start,
        sessions={day: week.sessions[day] for day in week.days} if week else {},
        another_instructor=timetable.another_instructor if timetable else None,
        people=people.select("trainee", "name", "unit"),
        subjects=subjects,
        blocks=blocks.join(last, on=_PAIR, how="left", maintain_order="left"),
        served=_served(plan),
        injuries=_injuries(records, test, plan),
        papers=_papers(timetabled, term),
        programme=review.programme,
        caveat=review.caveat,
        not_improved=review.not_improved,
    )


def _of_week(blocks: pl.DataFrame, subjects: pl.DataFrame) -> pl.DataFrame:
    """A group does the second exercise at the first chance: when none of it has yet that week."""
    blocks = blocks.join(
        subjects["subject", "activity", "varies"], "subject", maintain_order="left"
    )
    together, own = ["unit", "day", "group", "activity"], ["trainee", "activity"]
    blocks = blocks.with_columns(exercise=0, times=1)
    could = pl.col("varies") & (pl.col("minutes") >= SHORTEST_INTERVALS) & ~pl.col("light")
    for day in DAYS:
        has_had = (pl.col("exercise") > 0).any().over(own)
        blocks = blocks.with_columns(has_had=has_had)
        is_due = (pl.col("day") == day) & could & ~pl.col("has_had").any().over(together)
        blocks = blocks.with_columns(pl.col("exercise") + is_due)
    return blocks.select(_BLOCK)


def _of_hours(hours: pl.DataFrame, subjects: pl.DataFrame) -> pl.DataFrame:
    """Weekly hours as equal blocks, none too long, of which one may be the second exercise."""
    rows = hours.select(*_PAIR, total=(pl.col("hours") * 60).cast(pl.Int64))
    rows = rows.join(subjects["subject", "longest", "varies"], "subject", maintain_order="left")
    total = pl.col("total")
    has_two = pl.col("varies") & (total >= 2 * SHORTEST_INTERVALS)
    times = pl.max_horizontal((total / pl.col("longest")).ceil(), 1 + has_two).cast(pl.Int32)
    rows = rows.with_row_index().with_columns(
        minutes=((total / times / 5).round() * 5).cast(pl.Int64),
        times=times - has_two,
        exercise=0,
        light=False,
        unit=pl.lit(None, pl.String),
        day=pl.lit(None, pl.String),
        group=pl.lit(None, pl.Int64),
        block=pl.lit(None, pl.UInt32),
    )
    second = rows.filter(has_two).with_columns(times=1, exercise=1)
    return pl.concat([rows, second]).sort("index", "exercise").select(_BLOCK)


def _served(plan: Plan) -> pl.DataFrame:
    rows = plan.limits.rows.select(*_PAIR, "place", "served_by")
    sources = rows.select("trainee", served_by="place", by="subject")
    served = rows.filter(pl.col("served_by") != pl.col("place"))
    return served.join(sources, ["trainee", "served_by"], maintain_order="left").select(
        *_PAIR, "by"
    )


def _injuries(records: Records, test: ComingTest, plan: Plan) -> pl.DataFrame:
    """Those of the settings, and the profiles that last beyond the latest results."""
    profiles = records.stated_profiles.drop_nulls("subject").filter(
        (pl.col("until") > pl.lit(records.last_test, pl.Date)).fill_null(True),
        (pl.col("from") <= pl.lit(test.date, pl.Date)).fill_null(True),
    )
    barred = plan.limits.rows.filter("barred", pl.col("helps").is_null()).select(_PAIR)
    both = pl.concat([profiles.select(*_PAIR, "until", "instead"), barred], how="diagonal")
    return both.unique(_PAIR, keep="first", maintain_order=True)


def _papers(people: pl.DataFrame, term: TrainingTerm) -> pl.DataFrame:
    """A workbook's name has its term, so that returning it does not replace an earlier one."""
    stem = f"{FOLDER}/attendance-{term.start}-" if term.start else f"{FOLDER}/attendance-"
    units = people.unique("unit", keep="first", maintain_order=True)
    page = unit_file(FOLDER)
    workbook = page.str.replace(f"^{FOLDER}/", stem).str.replace("html$", "xlsx")
    return units.select("unit", page=page, workbook=workbook)
