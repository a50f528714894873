"""Which way is better, which grading and planning must know and a forecast need not."""

from dataclasses import replace

import polars as pl

from drillwise.language import later
from drillwise.records.questions import OpenQuestions, Option, Question
from drillwise.records.tables import MEASURED, Records

LABELS = {"higher": later("Higher is better"), "lower": later("Lower is better")}
SIGN = pl.col("better").replace_strict({"higher": 1.0, "lower": -1.0}, default=None)
"""1 where a higher result is better, -1 where a lower is, and null where that is unknown."""
PROPOSED = pl.when(pl.col("unit") == "s").then(pl.lit("lower")).otherwise(pl.lit("higher"))


def direction_questions(records: Records) -> list[Question]:
    """A question for each subject with results in which it is unknown which way is better."""
    unknown = records.subjects.filter(pl.col("better").is_null()).select("subject", way=PROPOSED)
    if unknown.is_empty():
        return []
    examples = (
        records.results.filter(pl.col("status") == MEASURED)
        .select("subject", "score", "_file", "_sheet")
        .join(unknown, on="subject", maintain_order="left")
        .group_by("subject", maintain_order=True)
        .agg(pl.col("way", "_file", "_sheet").first(), pl.col("score").head(4))
    )
    return [
        Question(
            later("Is a higher or a lower result better in “{column}”?"),
            tuple(
                Option(LABELS[way], ("subjects", subject, "better"), way)
                for way in dict.fromkeys([proposed, *LABELS])
            ),
            file,
            sheet,
            subject,
            tuple(f"{score:g}" for score in scores),
        )
        for subject, proposed, file, sheet, scores in examples.iter_rows()
    ]


def require_directions(records: Records) -> None:
    if questions := [*records.questions, *direction_questions(records)]:
        raise OpenQuestions(questions, records.language)


def with_proposed_directions(records: Records) -> Records:
    subjects = records.subjects.with_columns(pl.col("better").fill_null(PROPOSED))
    return replace(records, subjects=subjects)
