"""What a model or a standard may know about a result before it is taken."""

import polars as pl

from drillwise.records.tables import DATE, Records, named
from drillwise.records.vocabulary import key, meanings, role_of

NEVER_FEATURES = {
    "trainees": {"trainee", "name", "birth_date"},
    "subjects": {"subject"},
    "results": {"trainee", "subject", "score", "date", "round", "status", "grade", "comment"},
}
PRIVATE_ROLES = ("name", "national_id", "private")
OUTCOME_ROLES = ("points", "derived", "grade", "score", "comment")
ON_THE_DAY = ("age", "study_year", "height_cm", "weight_kg")
FIRST_MONTH_OF_STUDY = 9


def feature_columns(records: Records) -> dict[str, list[str]]:
    """Each table's columns that hold something, and are neither private nor an outcome."""

    def is_feature(table: str, column: pl.Series) -> bool:
        name = column.name
        if name.startswith("_") or name in NEVER_FEATURES[table] or not column.count():
            return False
        if table == "subjects" or name in records.trusted:
            return True
        role = role_of(name)
        if table == "trainees":
            # On a roster, a grade is a year of school, a rank in words is a title, and an
            # entry_total was known before any test.
            is_word = meanings("headers", "roles").get(key(name)) in ("points", "derived")
            is_outcome = is_word and column.dtype == pl.Float64
        else:
            is_outcome = role in OUTCOME_ROLES or _follows_score(records.results, name)
        return not is_outcome and role not in PRIVATE_ROLES

    return {
        table: [column.name for column in getattr(records, table) if is_feature(table, column)]
        for table in NEVER_FEATURES
    }


def _follows_score(results: pl.DataFrame, name: str) -> bool:
    """Whether a column ranks results as their scores do, as points under any name would."""
    if results[name].dtype != pl.Float64:
        return False
    rows = results.select("subject", "score", value=named(name))
    agreement = (
        rows.sample(min(len(rows), 20_000), seed=0)
        .drop_nulls()
        .group_by("subject")
        .agg(pl.corr("score", "value", method="spearman").abs().fill_nan(0), n=pl.len())
        .filter(pl.col("n") >= 10)
    )
    return agreement.select(pl.col("score").median() > 0.985).item() is True


def values_on_day(records: Records, rows: pl.DataFrame) -> pl.DataFrame:
    """Age, study year, height and weight for each row of trainee and date, in order.

    A row's own value wins. Otherwise it comes from a birth date or enrolment year, the latest
    results up to that day, or the roster. The whole part of an age is exact on birthdays.
    """
    own = [name for name in ON_THE_DAY if rows.schema.get(name) == pl.Float64]
    date = pl.col("date").cast(DATE) if "date" in rows else pl.lit(None, DATE).alias("date")
    days = rows.select("trainee", *own, *({"round"} & {*rows.columns}), date)
    roster = records.trainees
    if roster.schema.get("birth_year") != pl.Float64:
        roster = roster.with_columns(birth_year=pl.lit(None, pl.Float64))
    roster = roster.select("trainee", "birth_date", "birth_year", "enrolment_year", *ON_THE_DAY)
    people = days.select("trainee", "date").join(
        roster, on="trainee", how="left", maintain_order="left"
    )
    day = pl.col("date")
    computed = {
        "age": _age(pl.col("birth_date"), day),
        "study_year": _year_of_study(day) - pl.col("enrolment_year") + 1,
    }
    values = []
    for name in ON_THE_DAY:
        last = _last_recorded(records.results, days, name)
        then = pl.lit(last["date"])
        elapsed = {
            "age": (day - then).dt.total_days() / 365.25,
            "study_year": _year_of_study(day) - _year_of_study(then),
        }.get(name, pl.lit(0.0))
        choices = [
            *([pl.lit(days[name])] if name in own else []),
            pl.when(elapsed.fill_null(0) == 0).then(pl.lit(last["value"])),
            computed.get(name, pl.lit(None)),
            pl.lit(last["value"]) + elapsed,
            pl.col(name),
        ]
        if name == "age":
            choices.insert(0, computed["age"])
            choices.append(day.dt.year() + day.dt.ordinal_day() / 366 - pl.col("birth_year") - 0.5)
        values.append(pl.coalesce(choices).cast(pl.Float64).alias(name))
    return people.with_columns(values).select(ON_THE_DAY)


def _age(born: pl.Expr, day: pl.Expr) -> pl.Expr:
    def in_years(date: pl.Expr) -> pl.Expr:
        return date.dt.year() * 372 + date.dt.month().cast(pl.Int32) * 31 + date.dt.day()

    days = in_years(day) - in_years(born)
    return days // 372 + days % 372 / 372


def _year_of_study(day: pl.Expr) -> pl.Expr:
    return day.dt.year() - (day.dt.month() < FIRST_MONTH_OF_STUDY).cast(pl.Int32)


def _last_recorded(results: pl.DataFrame, days: pl.DataFrame, name: str) -> pl.DataFrame:
    """For each row, the latest `value` recorded with a result up to that day, and its `date`."""
    if results.schema.get(name) != pl.Float64 or not results[name].count():
        return pl.Schema({"value": pl.Float64(), "date": DATE}).to_frame().clear(len(days))
    given = results.select("trainee", "date", "round", "_round_order", value=name)
    given = given.drop_nulls("value").sort("_round_order", maintain_order=True)
    # Undated results come before all days, and an undated row after all results.
    day = pl.col("date").dt.date().cast(pl.Int32).alias("day")
    history = given.with_columns(day.fill_null(-(2**30))).unique(
        ["trainee", "day"], keep="last", maintain_order=True
    )
    latest = (
        days.select("trainee", day.fill_null(2**30))
        .with_row_index()
        .sort("day")
        .join_asof(history.sort("day"), on="day", by="trainee", check_sortedness=False)
        .sort("index")
        .select("value", "date")
    )
    if "round" not in days:
        return latest
    undated = given.filter(pl.col("date").is_null()).unique(["trainee", "round"], keep="last")
    in_round = days.select("trainee", "round").join(
        undated, on=["trainee", "round"], how="left", maintain_order="left"
    )
    return latest.with_columns(value=pl.coalesce(in_round["value"], "value"))
