"""Results of another size than the rest of their subject's, as metres among centimetres are."""

import math
from collections.abc import Iterator

import polars as pl

from drillwise.language import later
from drillwise.records.problems import Fault, describe_result
from drillwise.records.questions import Option, Question
from drillwise.sheets.notes import Notes

OTHER_SIZE = Fault(
    later("Results are of another size than the rest of their subject's."),
    later("They may be in another unit, and are read as the answer about them says. Correct them."),
)
FACTORS = (2.20462, 2.54, 10, 60, 100, 1000)
"""Between pounds and kilograms, inches and centimetres, and the rest."""
FAR, UNLIKE = 8, 1.6
SAMPLE = 60_000
TABLE = ("_file", "_sheet")


def sample_of(results: pl.DataFrame) -> pl.DataFrame:
    """The positive results, of some of the trainees if there are many."""
    rows = results.select("trainee", "subject", "score", *TABLE)
    if len(rows) > SAMPLE:
        rows = rows.sample(SAMPLE, seed=0)
    return rows.filter(pl.col("score") > 0)


def in_one_size(
    results: pl.DataFrame, sample: pl.DataFrame, marks: dict[str, float], notes: Notes
) -> pl.DataFrame:
    """Rescale as the user has answered, and ask otherwise. `marks` are the subjects' pass marks."""
    score = pl.col("score")
    for subject, file, sheet, factor, is_odd in _suspects(results, sample, marks):
        rows = (pl.col("subject") == subject) & _in_table(file, sheet) & is_odd.fill_null(False)
        name = "/".join(filter(None, (file, sheet)))
        odd, key = results.filter(rows), ("subjects", subject, "rescale", name)
        if (answer := notes.about_subject(subject).rescale.get(name)) != 1:
            notes.problems.append(OTHER_SIZE.in_rows(odd.head(200), describe_result()))
        if answer:
            results = results.with_columns(
                pl.when(rows).then((score * answer).round(9)).otherwise(score)
            )
            continue
        multiply = Option(
            later("Multiply them by {factor}"), key, factor, {"factor": f"{factor:g}"}
        )
        options = (
            *([multiply] if factor != 1 else []),
            Option(later("They are right as they are"), key, 1),
            Option(later("Leave this table out"), ("files", name, "holds"), "ignore"),
        )
        shown = (f"{cell}: {value:g}" for cell, value in odd["_cell", "score"].head(3).rows())
        english = later("These results in “{column}” are of another size than the rest. Why?")
        notes.questions.append(Question(english, options, file, sheet, subject, tuple(shown)))
    return results


def _in_table(file: str, sheet: str | None) -> pl.Expr:
    return (pl.col("_file") == file) & pl.col("_sheet").eq_missing(sheet)


def _suspects(
    results: pl.DataFrame, sample: pl.DataFrame, marks: dict[str, float]
) -> Iterator[tuple[str, str, str | None, float, pl.Expr]]:
    """Each subject and table, the factor that would mend it, and which of its results need that."""
    score, size = pl.col("score"), pl.col("size")
    mark = pl.col("subject").replace_strict(marks, default=None, return_dtype=pl.Float64)
    is_near_mark = (score / mark).is_between(0.5, 2).any()
    usual = pl.when(is_near_mark).then(mark.first()).otherwise(score.quantile(0.5, "higher"))
    sample = sample.with_columns(usual=usual.over("subject"))
    sample = sample.with_columns(size=(score / pl.col("usual")).log())
    is_far = size.abs() > math.log(FAR)
    n_between = (~is_far & (size.abs() > 1)).sum()
    tables = sample.with_columns(n_between=n_between.over("subject")).group_by(
        "subject", *TABLE, maintain_order=True
    )
    found = tables.agg(
        pl.col("usual", "n_between").first(),
        size=size.median(),
        far=size.filter(is_far).median(),
        n_far=is_far.sum(),
        spread=size.filter(is_far).max() - size.filter(is_far).min(),
    )
    # A group that lies far off, close together, and with nothing between it and the rest.
    is_group = (
        (pl.col("n_far") >= 3)
        & (pl.col("spread") < 1.5)
        & (pl.col("n_between") <= 0.2 * pl.col("n_far"))
    )
    for row in found.filter(is_group).iter_rows(named=True):
        is_odd = ((score / row["usual"]).log() - row["far"]).abs() < 1.2
        yield row["subject"], row["_file"], row["_sheet"], _factor(row["far"], 0.5), is_odd
    # A whole table that is unlike the others may be of other people, so their own results decide.
    is_unlike = (
        (size.max() - size.min()).over("subject") > math.log(UNLIKE)
    ) & ~is_group.any().over("subject")
    odd = found.filter(is_unlike, pl.col("usual") >= 10).sort(size.abs(), maintain_order=True)
    for subject, file, sheet in odd.unique("subject", keep="last", maintain_order=True)[
        "subject", *TABLE
    ].rows():
        here = _in_table(file, sheet)
        own = results.filter(pl.col("subject") == subject, score > 0).group_by("trainee")
        by_trainee = own.agg(
            change=(score.filter(here).mean() / score.filter(~here).median()).log()
        )
        changes = by_trainee["change"].drop_nulls()
        low, middle, high = (changes.quantile(share) or 0 for share in (0.25, 0.5, 0.75))
        if len(changes) >= 5 and abs(middle) > math.log(UNLIKE) and high - low < 0.5:
            yield subject, file, sheet, _factor(middle, 0.12), score > 0


def _factor(size: float, tolerance: float) -> float:
    """The factor between two units that brings results of this logarithmic size to the usual."""
    nearest = min(FACTORS, key=lambda factor: abs(math.log(factor) - abs(size)))
    if abs(math.log(nearest) - abs(size)) > tolerance:
        return 1
    return nearest if size < 0 else round(1 / nearest, 9)
