"""The tidy tables and their columns.

Every column listed here is always present, null where the input has nothing. Any other column
is an attribute, of type Float64 or String. drillwise's own bookkeeping starts with `_`.
"""

import datetime
from dataclasses import dataclass, field

import polars as pl

from drillwise.language import Language
from drillwise.records.questions import Question

MEASURED = "measured"
STATUSES = (MEASURED, "absent", "exempt", "unfinished", "pending")
ROSTER_STATUSES = ("active", "suspended", "left", "graduated")
DIAGNOSTIC = "diagnostic"
DATE = pl.Datetime("us")

SOURCE = pl.Schema({"_file": pl.String(), "_sheet": pl.String(), "_cell": pl.String()})

TRAINEES = pl.Schema(
    {
        "trainee": pl.String(),
        "name": pl.String(),
        "sex": pl.String(),  # "M" or "F"
        "birth_date": pl.Date(),
        "age": pl.Float64(),
        "enrolment_year": pl.Float64(),
        "study_year": pl.Float64(),
        "height_cm": pl.Float64(),
        "weight_kg": pl.Float64(),
        "unit": pl.String(),
        "category": pl.String(),
        "status": pl.String(),  # one of ROSTER_STATUSES
        "joined": pl.Date(),
        "left": pl.Date(),
        "mos": pl.String(),
        "_units": pl.List(pl.String()),  # where a table gives several, from the widest to `unit`
    }
)
LISTINGS = pl.Schema(
    {
        "trainee": pl.String(),
        "date": DATE,  # of the row, else of its table's title or name
        "year": pl.Int32(),  # in the table's title or name
        "is_roster": pl.Boolean(),
        **{name: TRAINEES[name] for name in ("unit", "_units", "category", "status", "mos")},
        **dict.fromkeys(("age", "study_year", "height_cm", "weight_kg"), pl.Float64()),
        **SOURCE,
    }
)
PROFILES = pl.Schema(
    {
        "trainee": pl.String(),
        "subject": pl.String(),  # null where a sheet gives an alternate event for no one subject
        "from": pl.Date(),
        "until": pl.Date(),
        "instead": pl.String(),
        "_is_from_results": pl.Boolean(),  # an alternate event on a sheet of the day `from`
        "_passed": pl.Boolean(),  # GO or NO-GO, typed in place of that event's result
        **SOURCE,
    }
)
SUBJECTS = pl.Schema(
    {
        "subject": pl.String(),  # as outputs show it: the name, where there is a code too
        "_code": pl.String(),
        "type": pl.String(),
        "unit": pl.String(),  # "s" for every time
        "better": pl.String(),  # "higher", "lower", or null where unknown
        "pass_mark": pl.Float64(),
        "minimum": pl.Float64(),
        "maximum": pl.Float64(),
        "_scale": pl.List(pl.String()),  # grade words, worst first; a score is an index into them
    }
)
RESULTS = pl.Schema(
    {
        "trainee": pl.String(),
        "subject": pl.String(),
        "score": pl.Float64(),  # null unless measured
        "date": DATE,
        "round": pl.String(),  # never null
        "status": pl.String(),
        "test_type": pl.String(),  # "record" or DIAGNOSTIC; null is a record
        "place": pl.String(),
        "examiner": pl.String(),
        "grade": pl.String(),
        "comment": pl.String(),
        "height_cm": pl.Float64(),
        "weight_kg": pl.Float64(),
        "_round_order": pl.Int32(),  # 0 for the earliest round
        "_recorded_points": pl.Float64(),
        "_set_aside": pl.Boolean(),  # impossible, so kept from training and forecasts
        **SOURCE,
    }
)
TRAINING = pl.Schema(
    {"trainee": pl.String(), "subject": pl.String(), "date": DATE, "hours": pl.Float64()}
)
PROBLEMS = pl.Schema(
    {
        "file": pl.String(),
        "sheet": pl.String(),
        "cell": pl.String(),
        "value": pl.String(),
        "cause": pl.String(),  # English, translated when shown; so is the advice
        "advice": pl.String(),
    }
)


@dataclass(frozen=True)
class Records:
    """Every trainee and subject in `results` and `training` has a row in its own table."""

    trainees: pl.DataFrame
    subjects: pl.DataFrame
    results: pl.DataFrame
    training: pl.DataFrame
    problems: pl.DataFrame
    language: Language = "en"
    trusted: frozenset[str] = frozenset()
    """Columns that the user has declared attributes, whatever their names suggest."""
    questions: tuple[Question, ...] = ()
    """Those that forecasting can do without, but grading and planning cannot."""
    changing: frozenset[str] = frozenset()
    """Trainees' attributes whose value is that of one day, so was not known on the days before."""
    profiles: pl.DataFrame = field(default_factory=PROFILES.to_frame)
    listings: pl.DataFrame = field(default_factory=LISTINGS.to_frame)
    """What each table says of each person whom it names, on each day, in the files' order."""

    @property
    def stated_profiles(self) -> pl.DataFrame:
        """Without the alternate events that a sheet of results names, which have no dates."""
        return self.profiles.filter(~pl.col("_is_from_results").fill_null(False))

    @property
    def last_test(self) -> datetime.date | None:
        """The day of the latest usable result."""
        return self.usable.select(pl.col("date").max().dt.date()).item()

    @property
    def usable(self) -> pl.DataFrame:
        """The results to learn from."""
        return self.results.filter((pl.col("status") == MEASURED) & ~pl.col("_set_aside"))


def conform(table: pl.DataFrame | None, schema: pl.Schema) -> pl.DataFrame:
    """The table with all the schema's columns in their types, and then its attributes."""
    if table is None:
        return schema.to_frame()
    given = table.schema
    attributes = {
        name: pl.Float64() if dtype.is_numeric() else pl.String()
        for name, dtype in given.items()
        if name not in schema and not name.startswith("_")
    }
    wanted = {**schema, **attributes}
    typed = table.with_columns(
        _typed(name, given.get(name), dtype)
        for name, dtype in wanted.items()
        if given.get(name) != dtype or dtype == pl.Float64
    )
    return typed.select(named(name) for name in {**wanted, **given})


def named(name: str) -> pl.Expr:
    """A column by its exact name: `pl.col` takes `*` and `^...$` for patterns."""
    return pl.col(f"^{pl.escape_regex(name)}$" if name[:1] in "*^" else name)


def _typed(name: str, given: pl.DataType | None, wanted: pl.DataType) -> pl.Expr:
    if given is None:
        return pl.lit(None, wanted).alias(name)
    column = named(name)
    if wanted == pl.Float64:
        number = column.cast(wanted, strict=False)
        return pl.when(number.is_finite()).then(number)
    if wanted.is_temporal() and given == pl.String:
        column = column.str.to_datetime(time_unit="us", strict=False)
    if wanted == pl.String and given.is_float():
        return column.cast(wanted).str.strip_suffix(".0")
    return column.cast(wanted)
