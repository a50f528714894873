"""A table's rows as rows of the tidy tables."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from drillwise.errors import InputError
from drillwise.language import later
from drillwise.records.problems import Fault
from drillwise.records.tables import DATE, RESULTS, STATUSES, TRAINEES
from drillwise.records.vocabulary import label_key, says
from drillwise.sheets.cells import Cells, Mask
from drillwise.sheets.contents import status_of
from drillwise.sheets.dates import ORDERS, read_dates
from drillwise.sheets.fields import UNREADABLE as UNREADABLE_FIELD
from drillwise.sheets.fields import Fields
from drillwise.sheets.outcomes import Outcomes, read_outcomes, subject_named
from drillwise.sheets.roles import ON_THE_DAY, PERSONAL
from drillwise.sheets.scales import is_grade_word
from drillwise.sheets.scores import BLANK, MEASURED, UNREADABLE, WORD
from drillwise.sheets.subjects import Subjects, attribute_name
from drillwise.sheets.tables import Column, Table

UNREADABLE_RESULT = Fault(
    later("A result cannot be read."),
    later("It was left out. Type a number, a time such as 3:45, or a word such as absent."),
)
NO_SUBJECT = Fault(
    later("A result has no subject, or is in a shared column and the trainee's sex is unknown."),
    later("It was left out. Fill in the subject or the sex."),
)
BAD_HOURS = Fault(
    later("A row of training has no date or known subject, or more hours than a week has."),
    later("It was left out. Correct the row."),
)
TEXT_FIELDS = ("place", "examiner", "grade", "comment")


def general_fields(fields: Fields, types: Mapping[str, pl.DataType] = {}) -> dict[str, pl.Series]:
    """What a table says of each row as a whole, by the tidy tables' names for it.

    `types` are those that attributes must have.
    """
    table, block = fields.table, fields.table.block
    found: dict[str, pl.Series] = {}
    for role in (*PERSONAL, *ON_THE_DAY, "date", "round", *TEXT_FIELDS):
        columns = [c for c in table.having(role) if c.subject is None and not c.header.is_retest]
        if columns:
            values = [fields.read(column).alias(column.letter) for column in columns]
            joined = pl.concat_str(values, separator=" ", ignore_nulls=True).replace("", None)
            found[role] = (
                pl.select(joined).to_series()
                if len(values) > 1 and values[0].dtype == pl.String
                else values[0]
            )
            if role == "sex" and columns[0].format == "in question":
                found["sex code"] = columns[0].cells.by_row()
    if (
        "date" not in found
        and table.kind != "trainees"
        and (dates := fields.title_dates()) is not None
    ):
        found["date"] = dates
    if chosen := fields.notes.about_file(block.file, block.sheet).round:
        found["round"] = pl.repeat(chosen, len(block.rows), eager=True)
    for name in ("unit", "category", "sex", "place", "examiner", "round"):
        if name not in found and not table.is_tidy and (fact := fields.fact(name)) is not None:
            found[name] = fact
    for column in table.having("attribute"):
        name = attribute_name(column.label, {*found, *RESULTS, *TRAINEES})
        wanted = types.get(name)
        found[name] = fields.read(column, None if wanted is None else wanted == pl.String)
    return found


def is_personal(name: str, table: Table) -> bool:
    """Whether a field belongs to the trainee, rather than to one of their results."""
    if name in (*PERSONAL, "sex code"):
        return True
    if name in RESULTS or name in ON_THE_DAY:
        return table.kind == "trainees" and name in ON_THE_DAY
    return table.kind == "trainees" or not table.naming


def results_of(
    fields: Fields, general: dict[str, pl.Series], subjects: Subjects, sexes: pl.Series | None
) -> Iterator[pl.DataFrame]:
    """A frame for each column of results. `general` has the trainee, and fields of whole rows."""
    table, block = fields.table, fields.table.block
    of_results = {
        name: values
        for name, values in general.items()
        if name == "trainee" or not is_personal(name, table)
    }
    for column in table.having("score"):
        _grades_for_blanks(table, column)
        outcomes = read_outcomes(fields, column, subjects, sexes)
        _apply_statuses(fields, column, outcomes)
        states = outcomes.states
        has_subject = outcomes.subjects < len(outcomes.names) - 1
        if column.subject and not has_subject.any() and len(has_subject):
            raise InputError(
                "{file}: “{column}” holds one event for women and another for men, "
                "but no table gives anyone's sex. Add a column for it.",
                file=table.name,
                column=column.label,
            )
        is_unread = states == UNREADABLE
        kept = (states != BLANK) & ~is_unread
        fields.note(UNREADABLE_RESULT, column, np.flatnonzero(is_unread))
        fields.note(NO_SUBJECT, column, np.flatnonzero(kept & ~has_subject))
        column.n_unreadable = int(np.count_nonzero(is_unread | (kept & ~has_subject)))
        kept &= has_subject
        column.n_read = int(np.count_nonzero(kept))
        own = {
            "subject": outcomes.names[outcomes.subjects],
            "score": pl.Series(outcomes.values, nan_to_null=True),
            **_about(fields, column, general),
        }
        if (kept & (states != MEASURED)).any():
            own["status"] = pl.Series([*STATUSES, None, None, STATUSES[MEASURED]])[
                states.astype(np.uint32)
            ]
        if (states == WORD).any():
            own["_word"] = column.cells.by_row().scatter(np.flatnonzero(states != WORD), None)
        is_retest = outcomes.is_retest | _is_retest(fields, column)
        if is_retest.any():
            own["_retest"] = pl.Series(is_retest)
        frame = pl.DataFrame(of_results | own).hstack(block.sources(column.index))
        yield frame if kept.all() else frame.filter(kept)


def _grades_for_blanks(table: Table, column: Column) -> None:
    """In a long table, a subject without any numbers may have its results in the grade column."""
    grade, naming = table.one("grade"), table.naming
    if column.subject or not grade or not naming or column.cells.filled.all():
        return
    has_scores = np.zeros(len(naming.cells.texts), bool)
    has_scores[naming.cells.codes[column.cells.filled & ~column.cells.where(status_of)]] = True
    use = ~has_scores[naming.cells.codes] & ~column.cells.filled & grade.cells.where(is_grade_word)
    if use.any():
        texts = pl.concat([column.cells.texts, grade.cells.texts])
        codes = np.where(use, grade.cells.codes + len(column.cells.texts), column.cells.codes)
        column.cells = Cells(texts, codes, texts).take(slice(None))


def _companion(table: Table, column: Column, role: str) -> Column | None:
    """The nearest column with this role that is about the same subject and occasion."""
    found = [
        other
        for other in table.having(role)
        if label_key(other.subject or "")
        == label_key(
            column.header.name if other.subject == column.header.name else column.subject or ""
        )
        and other.header.is_retest == column.header.is_retest
        and (other.header.date, other.header.round)
        in ((None, None), (column.header.date, column.header.round))
    ]
    return min(found, key=lambda other: abs(other.index - column.index - 0.5), default=None)


def _about(fields: Fields, column: Column, general: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """The fields that this column's header, or other columns about its subject, give."""
    table, header, n_rows = fields.table, column.header, len(column.cells)
    found: dict[str, pl.Series] = {}
    if column.subject and "grade" in general and len(table.having("score")) > 1:
        found["grade"] = pl.repeat(
            None, n_rows, dtype=pl.String, eager=True
        )  # that of the whole test
    for role in ("date", *TEXT_FIELDS, "points"):
        other = _companion(table, column, role)
        if other is None and role == "date" and header.is_retest:
            other = next((c for c in table.having("date") if c.header.is_retest), None)
        if other and (other.subject or other.header.is_retest or role == "points"):
            values = fields.read(other)
            found["_recorded_points" if role == "points" else role] = (
                values.fill_null(general[role]) if role == "date" and role in general else values
            )
    if table.is_tidy and "points" in general and general["points"].dtype == pl.Float64:
        found["_recorded_points"] = general["points"]
    if header.round:
        found["round"] = pl.repeat(header.round, n_rows, eager=True)
    if header.date:
        texts = [c.header.date for c in table.having("score") if c.header.date]
        cells = Cells.of_values(texts)
        order = next(
            (c.chosen.format for c in table.having("score") if c.chosen.format in ORDERS), None
        )
        dates = read_dates(cells, order, table.block.captions[0].year, table.block.is_chinese)
        if dates.rivals and header.date == texts[0]:
            fields.ask_order(column, dates.rivals, texts)
        day = cells.spread(dates.values)[texts.index(header.date)]
        found["date"] = pl.repeat(day, n_rows, dtype=DATE, eager=True)
        if day is None:
            found["round"] = pl.repeat(header.date, n_rows, eager=True)
    return found


def _apply_statuses(fields: Fields, column: Column, outcomes: Outcomes) -> None:
    """A status beside a result says why it is blank, or that its 0 is no score."""
    table, states = fields.table, outcomes.states
    own = _companion(table, column, "status")
    for other in filter(
        None, (table.one("comment") if not table.is_tidy else None, own or table.one("status"))
    ):
        said = other.cells.mapped(lambda text: status_of(text) if len(text) < 40 else None)
        stated = np.array(
            [STATUSES.index(s) if s in STATUSES else MEASURED for s in said], np.int8
        )[other.cells.codes]
        is_status = other.role == "status"
        applies = outcomes.values == 0
        if other is own:
            applies[:] = True
            unknown = other.cells.where(lambda text: not (status_of(text) or is_grade_word(text)))
            fields.note(UNREADABLE_FIELD, other, np.flatnonzero(unknown))
        elif is_status or column.subject is None:
            applies |= states == BLANK
        applies &= stated != MEASURED
        states[applies], outcomes.values[applies] = stated[applies], np.nan


def _is_retest(fields: Fields, column: Column) -> Mask:
    table, header = fields.table, column.header
    marked = np.array([caption.is_retest for caption in table.block.captions])
    found = marked[table.block.sections] if marked.any() else np.zeros(len(column.cells), bool)
    found |= header.is_retest or header.attempt > 1
    for other in table.having("status", "attempt", *(() if table.is_tidy else ("comment",))):
        found |= other.cells.where(lambda text: status_of(text) == "retest")
        if other.role == "attempt":
            is_yes = other.cells.where(
                lambda text: text.lower() in ("是", "y", "yes", "true") or says("retest", text)
            )
            found |= (
                is_yes
                | (other.cells.numbers > (0 if says("retest", other.label) else 1))[
                    other.cells.codes
                ]
            )
    return found


def training_of(fields: Fields, trainees: pl.Series, subjects: Subjects) -> pl.DataFrame:
    table = fields.table
    naming, hours, date = (
        table.naming,
        table.one("hours"),
        table.one("date"),
    )
    dates = fields.read(date) if date else fields.title_dates()
    if naming is None or hours is None or dates is None:
        raise InputError(
            "{file} needs the columns trainee, subject, date and hours.", file=table.name
        )

    def name(label: str) -> str | None:
        subject = subjects.find(subject_named(label, subjects, table.is_tidy)[0])
        return subject.name if subject else None

    training = pl.DataFrame(
        {
            "trainee": trainees,
            "subject": naming.cells.spread(naming.cells.mapped(name)),
            "date": dates,
            "hours": fields.read(hours),
        }
    )
    is_whole = pl.all_horizontal(
        pl.col("subject", "date").is_not_null(), pl.col("hours").is_between(0, 168)
    )
    kept = training.select(is_whole).to_series()
    fields.note(BAD_HOURS, hours, (~kept & training["hours"].is_not_null()).arg_true().to_numpy())
    return training.filter(kept)
