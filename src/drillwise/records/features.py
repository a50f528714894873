"""What a model or a standard may know about a result before it is taken."""

import polars as pl

from drillwise.records.tables import Records, named
from drillwise.records.vocabulary import key, meanings, role_of

NEVER_FEATURES = {
    "trainees": {"trainee", "name", "birth_date", "status", "joined", "left"},
    "subjects": {"subject"},
    "results": {"trainee", "subject", "score", "date", "round", "status", "grade", "comment"},
}
PRIVATE_ROLES = ("name", "national_id", "private")
OUTCOME_ROLES = ("points", "derived", "grade", "score", "comment")


def feature_columns(records: Records) -> dict[str, list[str]]:
    """Each table's columns that hold something, and are neither private nor an outcome."""

    def is_feature(table: str, column: pl.Series) -> bool:
        name = column.name
        if name.startswith("_") or name in NEVER_FEATURES[table] or not column.count():
            return False
        if table == "trainees" and name in records.changing:
            return False  # the roster has only its latest value, which earlier tests could not know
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
