"""What was read, as CSV files and as words for a person to check."""

from pathlib import Path

import polars as pl

from drillwise.language import _, later
from drillwise.records import Records
from drillwise.records.tables import named
from drillwise.reports.csv_files import write_csv
from drillwise.sheets.understanding import ColumnReading, TableReading

KINDS = {
    "results": later("results"),
    "trainees": later("roster"),
    "subjects": later("subjects"),
    "training": later("training hours"),
    "profiles": later("medical profiles"),
    "points": later("recorded points"),
    "unfilled": later("a list that is not filled in"),
    None: later("not recognised"),
}
ROLES = {
    "trainee": later("id"),
    "name": later("person's name"),
    "national_id": later("national id (hidden)"),
    "private": later("private (not used)"),
    "sex": later("sex"),
    "birth_date": later("date of birth"),
    "birth_year": later("year of birth"),
    "age": later("age"),
    "enrolment_year": later("year of enrolment"),
    "study_year": later("year of study"),
    "height_cm": later("height"),
    "weight_kg": later("body weight"),
    "unit": later("unit"),
    "measure": later("unit of measure"),
    "category": later("category"),
    "attribute": later("attribute"),
    "subject": later("subject"),
    "subject_code": later("subject code"),
    "code": later("subject code"),
    "score": later("results"),
    "date": later("test date"),
    "round": later("test round"),
    "status": later("status"),
    "attempt": later("first attempt or retest"),
    "place": later("place"),
    "examiner": later("examiner"),
    "comment": later("comment"),
    "points": later("recorded points"),
    "grade": later("recorded grade"),
    "derived": later("total or rank (not used)"),
    "hours": later("weekly hours"),
    "ignore": later("not used"),
    "roster_status": later("status on the roster"),
    "joined": later("date of joining"),
    "left": later("date of leaving"),
    "mos": later("military job code"),
    "test_type": later("record or diagnostic"),
    "instead": later("event taken instead"),
    "from": later("first day of a profile"),
    "until": later("last day of a profile"),
    "type": later("kind of subject"),
    "better": later("which way is better"),
    "pass_mark": later("pass mark"),
    "minimum": later("minimum"),
    "maximum": later("maximum"),
}
FORMATS = {
    "number": later("number"),
    "decimal-point": later("number"),
    "decimal-comma": later("decimal comma"),
    "seconds": later("seconds"),
    "minutes.seconds": later("3.45 is 3:45"),
    "decimal-minutes": later("3.5 is 3:30"),
    "mmss": later("345 is 3:45"),
    "tenths": later("75 is 7.5 s"),
    "hundredths": later("750 is 7.5 s"),
    "days": later("fractions of a day"),
    "m:ss": later("minutes and seconds"),
    "grade words": later("grade words"),
    "mixed": later("by subject"),
    "in question": later("see the question"),
    "day-first": later("day first"),
    "month-first": later("month first"),
    "year-first": later("year first"),
    "1-is-male": later("1 is male"),
    "1-is-female": later("1 is female"),
}


def role_label(column: ColumnReading) -> str:
    role = _(ROLES[column.role])
    return f"{role}: {column.subject}" if column.subject else role


def reason_label(column: ColumnReading) -> str:
    certainty = later("known: {reason}") if column.is_known else later("guessed: {reason}")
    return _(certainty, reason=_(column.reason))


def format_label(column: ColumnReading) -> str:
    way = _(FORMATS[column.format]) if column.format in FORMATS else column.format
    return ", ".join(filter(None, (way, column.unit)))


def translated_problems(problems: pl.DataFrame) -> pl.DataFrame:
    """In the current language, grouped by cause."""
    texts = {text: _(text) for name in ("cause", "advice") for text in problems[name].unique()}
    by_cause = problems.sort(pl.int_range(pl.len()).min().over("cause"), maintain_order=True)
    return by_cause.with_columns(pl.col("cause", "advice").replace(texts))


def write_read_back(records: Records, tables: list[TableReading], folder: Path) -> None:
    scale = pl.col("_scale").list.join(" < ").alias("scale")
    subjects = (
        records.subjects.with_columns(scale, code="_code")
        if not {"scale", "code"} & {*records.subjects.columns}
        else records.subjects
    )
    sources = {"_set_aside": "set_aside", "_file": "file", "_sheet": "sheet", "_cell": "cell"}
    results = records.results.rename(
        {old: new for old, new in sources.items() if new not in records.results}
    )
    write_csv(_public(records.trainees, "trainee", "name", "sex"), folder / "trainees.csv")
    write_csv(_public(subjects, "subject", "unit", "better"), folder / "subjects.csv")
    write_csv(
        _public(results, "trainee", "subject", "date", "score", "status"), folder / "results.csv"
    )
    write_csv(translated_problems(records.problems), folder / "problems.csv")
    if len(records.training):
        write_csv(records.training, folder / "training.csv")
    if len(records.profiles):
        write_csv(_public(records.profiles, "trainee", "subject"), folder / "profiles.csv")
    columns = [
        {
            "file": t.file,
            "sheet": t.sheet,
            "table": t.kind,
            **vars(column),
            "reason": _(column.reason),
        }
        for t in tables
        for column in t.columns
    ]
    if columns:
        write_csv(pl.DataFrame(columns, infer_schema_length=None), folder / "columns.csv")


def _public(table: pl.DataFrame, *always: str) -> pl.DataFrame:
    filled = (c.name for c in table if c.count() and not c.name.startswith("_"))
    return table.select(named(name) for name in dict.fromkeys([*always, *filled]))
