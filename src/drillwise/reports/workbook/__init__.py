"""The tables that an officer edits, as a workbook with real numbers, dates and times."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from drillwise.language import _
from drillwise.reports import answer
from drillwise.reports.briefing import Briefing
from drillwise.reports.spreadsheet import COUNT, SheetColumn, score_column, spreadsheet
from drillwise.reports.wording import Scores
from drillwise.reports.workbook.columns import (
    CHANGE,
    COLUMNS,
    IN_ENGLISH,
    LEFT_OUT,
    RENAMED,
    SCORE,
    SHEETS,
)

WORKBOOK = "workbook.xlsx"
MOST_RESULT_COLUMNS = 2000


def write_workbook(briefing: Briefing, tables: Mapping[str, pl.DataFrame], path: Path) -> None:
    """`tables` are from `exports.tables_of`. Empty ones, and empty columns, are left out."""
    with spreadsheet(path) as book:
        book.notes("drillwise", list(_notes(briefing)))
        for name, title in SHEETS.items():
            if name in tables and tables[name].height:
                results = _latest_results(briefing) if name == "register" else []
                book.table(_(title), [*_columns(briefing, name, tables[name]), *results])


def _notes(briefing: Briefing) -> Iterator[str]:
    yield answer.headline(briefing)
    if briefing.simulated:
        yield _("Simulated data: these trainees and their results are made up.")
    yield from answer.details(briefing)
    yield from answer.cautions(briefing)
    yield ""
    yield _("The register ends with each trainee's latest result in each subject.")
    yield _(
        "To learn what an hour really gains, correct the weekly hours in the sheet “{sheet}” to "
        "those trained, and put this workbook with the next test's results. Keep this first "
        "sheet: it tells drillwise to read only the plans.",
        sheet=_(SHEETS["plans"]),
    )


def _columns(briefing: Briefing, name: str, table: pl.DataFrame) -> Iterator[SheetColumn]:
    for values in _in_words(table):
        # A plan without dates keeps the column, to be filled in before it is returned.
        is_wanted = values.count() or (name, values.name) == ("plans", "date")
        if values.name not in COLUMNS or (name, values.name) in LEFT_OUT or not is_wanted:
            continue
        label, code = COLUMNS[values.name]
        header = _(RENAMED.get((name, values.name), label))
        if code == SCORE and "subject" not in table:
            yield SheetColumn(header, values, COUNT)
        elif code == SCORE:
            yield score_column(header, values, table["subject"], briefing.subjects)
        elif code == CHANGE:
            yield SheetColumn(header, values, table["subject"].replace_strict(_signed(briefing)))
        else:
            yield SheetColumn(header, values, code)


def _signed(briefing: Briefing) -> dict[str, str]:
    """The number format of a change, by subject."""
    return {
        subject: "+{0};-{0};{0}".format("0." + "0" * max(decimals, 1) + '" s"' * (unit == "s"))
        for subject, decimals, unit in briefing.subjects["subject", "decimals", "unit"].iter_rows()
    }


def _latest_results(briefing: Briefing) -> Iterator[SheetColumn]:
    """A column for each subject, in the register's order."""
    latest = briefing.history.drop_nulls("score").unique(["trainee", "subject"], keep="last")
    by_subject = latest.partition_by("subject", as_dict=True)
    tested = [subject for subject in briefing.subjects["subject"] if (subject,) in by_subject]
    people, scores = briefing.register.select("trainee"), Scores(briefing.subjects)
    for subject in tested[:MOST_RESULT_COLUMNS]:
        own = people.join(by_subject[subject,], on="trainee", how="left", maintain_order="left")
        header = f"{subject} ({unit})" if (unit := scores.unit(subject)) else subject
        yield score_column(header, own["score"], subject, briefing.subjects)


def _in_words(table: pl.DataFrame) -> pl.DataFrame:
    flags = [name for name, dtype in table.schema.items() if dtype == pl.Boolean]
    words = [pl.when(name).then(pl.lit(_("yes"))).alias(name) for name in flags]
    translated = [
        pl.col(name).replace({it: _(it) for it in table[name].unique() if it})
        for name in IN_ENGLISH.intersection(table.columns)
    ]
    return table.with_columns(*words, *translated)
