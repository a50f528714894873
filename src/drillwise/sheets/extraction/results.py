"""A table's rows as rows of the tidy tables."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import polars as pl

from drillwise.errors import InputError
from drillwise.language import later
from drillwise.records.problems import Fault
from drillwise.records.tables import DATE, RESULTS, STATUSES, TRAINEES
from drillwise.records.vocabulary import folded, key, meaning, words
from drillwise.sheets.extraction.fields import FieldReader, attribute_name, standing_of
from drillwise.sheets.extraction.outcomes import Outcomes, read_outcomes
from drillwise.sheets.extraction.statuses import apply_statuses, retests
from drillwise.sheets.extraction.subjects import Subjects
from drillwise.sheets.tables import IN_QUESTION, ON_THE_DAY, PERSONAL, Column, Table
from drillwise.values.cells import Cells
from drillwise.values.contents import status_of
from drillwise.values.scales import is_grade_word
from drillwise.values.scores import BLANK, MEASURED, UNREADABLE, WORD

General = dict[str, pl.Series]
"""What a table says of each row as a whole, by the tidy tables' names for it."""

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
PLANNED = ("planned", "hoursplanned", "计划学时", "计画时数")
"""The headers of the hours that were planned, in a plan that comes back as a log."""
TEXT_FIELDS = ("place", "examiner", "grade", "comment")
SEX_CODE = "sex code"
"""An attribute that stands in for sex while it is not known what the codes mean."""


def general_fields(fields: FieldReader, types: Mapping[str, pl.DataType] | None = None) -> General:
    """`types` are those that attributes must have."""
    table = fields.table
    found = _from_captions(fields)
    for role in (*PERSONAL, *ON_THE_DAY, "date", "round", *TEXT_FIELDS):
        columns = table.general(role)
        if role == "unit" and len(columns) > 1:
            found |= _nested(columns)
        elif columns:
            found[role] = _joined([fields.read(column) for column in columns])
            if role == "sex" and columns[0].format == IN_QUESTION:
                found[SEX_CODE] = columns[0].cells.by_row()
    if kinds := table.having("test_type", "attempt"):
        said = [c.cells.spread(c.cells.mapped(partial(meaning, "kinds of test"))) for c in kinds]
        found["test_type"] = pl.select(pl.coalesce(said)).to_series()
    if "roster_status" not in found and not table.is_tidy and (comment := table.one("comment")):
        standings = comment.cells.spread(comment.cells.mapped(standing_of))
        found |= {"roster_status": standings} if standings.count() else {}
    if chosen := fields.notes.about_file(table.block.file, table.block.sheet).round:
        found["round"] = pl.repeat(chosen, len(table.block.rows), eager=True)
    reserved = {*TRAINEES, "date"} if table.kind == "trainees" else {*TRAINEES, *RESULTS}
    for column in table.having("attribute"):
        name = attribute_name(column.label, {*found, *reserved})
        wanted = (types or {}).get(name)
        found[name] = fields.read(column, None if wanted is None else wanted == pl.String)
    return found


def is_personal(name: str, table: Table) -> bool:
    """Whether a field belongs to the trainee, rather than to one of their results."""
    if name in (*PERSONAL, "_units", SEX_CODE) or table.kind == "trainees":
        return name not in ("trainee", "date")
    return name not in (*RESULTS, *ON_THE_DAY) and not table.naming


def results_of(
    fields: FieldReader, general: General, subjects: Subjects, sexes: Callable[[], pl.Series]
) -> Iterator[pl.DataFrame]:
    """A frame for each column of results. `general` includes the trainee."""
    table = fields.table
    shared = {name: values for name, values in general.items() if not is_personal(name, table)}
    for column in table.having("score"):
        _take_grades_for_blanks(table, column)
        outcomes = read_outcomes(fields, column, subjects, sexes)
        apply_statuses(fields, column, outcomes)
        own = _outcome_fields(table, column, outcomes) | _from_companions(fields, column, general)
        frame = pl.DataFrame(shared | own).hstack(table.block.sources(column.index))
        is_unread, has_subject = outcomes.states == UNREADABLE, outcomes.has_subject
        is_given = (outcomes.states != BLANK) & ~is_unread
        fields.note(UNREADABLE_RESULT, column, np.flatnonzero(is_unread))
        fields.note(NO_SUBJECT, column, np.flatnonzero(is_given & ~has_subject))
        frame = frame if (kept := is_given & has_subject).all() else frame.filter(kept)
        column.n_read = len(frame)
        column.n_unreadable = int(np.count_nonzero(is_given | is_unread)) - len(frame)
        yield frame


def training_of(fields: FieldReader, trainees: pl.Series, subjects: Subjects) -> pl.DataFrame:
    table = fields.table
    hours, date = table.one("hours"), table.one("date")
    dates = fields.read(date) if date else fields.title_days()
    if table.naming is None or hours is None or dates is None:
        raise InputError(
            "{file} needs the columns trainee, subject, date and hours.", file=table.name
        )
    names = subjects.names_in(table.naming.cells)
    planned = [fields.read(c, False) for c in table.columns if key(c.label) in PLANNED]
    given = {"trainee": trainees, "subject": names, "date": dates, "hours": fields.read(hours)}
    training = pl.DataFrame(
        given | ({"planned": planned[0].cast(pl.Float64, strict=False)} if planned else {})
    )
    kept = training["hours"].is_between(0, 168) & names.is_not_null() & dates.is_not_null()
    fields.note(BAD_HOURS, hours, (~kept & training["hours"].is_not_null()).arg_true().to_numpy())
    return training.filter(kept)


def _from_captions(fields: FieldReader) -> General:
    table, captions = fields.table, fields.table.block.captions
    found: dict[str, pl.Series | None] = {}
    if not table.general("date"):
        found["date"] = fields.title_days()
    for name in () if table.is_tidy else ("unit", "category", "sex", "place", "examiner", "round"):
        found[name] = table.block.by_section([c.facts.get(name) for c in captions], pl.String())
    kinds = [c.test_type for c in captions] if table.kind == "results" else []
    found["test_type"] = table.block.by_section([*kinds], pl.String())
    return {name: values for name, values in found.items() if values is not None}


def _nested(columns: list[Column]) -> General:
    """A college over its classes, or a company over its platoons and their squads."""

    def depth(column: Column) -> tuple[int, int]:
        levels = words("headers")["nesting"]
        found = (i for i, level in enumerate(levels) if re.search(level, folded(column.label)))
        return max(found, default=0), column.cells.n_distinct

    path = pl.concat_list([c.cells.by_row() for c in sorted(columns, key=depth)]).list.drop_nulls()
    return pl.select(
        unit=path.list.last(), _units=pl.when(path.list.len() > 0).then(path)
    ).to_dict()


def _joined(parts: list[pl.Series]) -> pl.Series:
    """A first and a last name, or a year and a term."""
    if len(parts) == 1 or parts[0].dtype != pl.String:
        return parts[0]
    return pl.select(
        pl.concat_str(parts, separator=" ", ignore_nulls=True).replace("", None)
    ).to_series()


def _take_grades_for_blanks(table: Table, column: Column) -> None:
    """In a long table, a subject without any numbers may have its results in the grade column."""
    grade, naming, cells = table.one("grade"), table.naming, column.cells
    if column.subject or not grade or not naming or cells.filled.all():
        return
    has_scores = np.zeros(len(naming.cells.texts), bool)
    has_scores[naming.cells.codes[cells.filled & ~cells.where(status_of)]] = True
    use = ~has_scores[naming.cells.codes] & ~cells.filled & grade.cells.where(is_grade_word)
    if use.any():
        texts = pl.concat([cells.texts, grade.cells.texts])
        codes = np.where(use, grade.cells.codes + len(cells.texts), cells.codes)
        column.cells = Cells(texts, codes, texts).take(slice(None))


def _outcome_fields(table: Table, column: Column, outcomes: Outcomes) -> General:
    """Fields that would be the same in every row are left out, since rows may be millions."""
    states = outcomes.states
    found = {"subject": outcomes.subjects, "score": pl.Series(outcomes.values, nan_to_null=True)}
    if ((states != MEASURED) & (states != BLANK)).any():
        statuses = pl.Series([*STATUSES, None, None, STATUSES[MEASURED]])
        found["status"] = statuses[states.astype(np.uint32)]
    if (states == WORD).any():
        found["_word"] = column.cells.by_row().scatter(np.flatnonzero(states != WORD), None)
    if (is_retest := outcomes.is_retest | retests(table, column)).any():
        found["_retest"] = pl.Series(is_retest)
        # A third attempt that equals the second is no copy of it.
        numbered = [c.cells.numbers[c.cells.codes] for c in table.having("attempt")]
        found["_attempt"] = pl.Series(
            numbered[0] if numbered else np.full(len(states), float(column.header.attempt))
        )
    return found


def _from_companions(fields: FieldReader, column: Column, general: General) -> General:
    """The fields that a column's header, or other columns about its subject, give."""
    table, header, n_rows = fields.table, column.header, len(column.cells)
    found: General = {}
    if column.subject and "grade" in general and len(table.having("score")) > 1:
        found["grade"] = general["grade"].clear(n_rows)  # it is that of the whole test
    for role in ("date", *TEXT_FIELDS):
        other = table.companion(column, role)
        if other and other not in table.general(role):
            found[role] = fields.read(other)
            found[role] = (
                found[role].fill_null(general[role])
                if role == "date" and role in general
                else found[role]
            )
    if points := table.companion(column, "points"):
        found["_recorded_points"] = fields.read(points)
    elif table.is_tidy and "points" in general and general["points"].dtype == pl.Float64:
        found["_recorded_points"] = general["points"]
    if day := fields.header_days.get(str(header.date)):
        found["date"] = pl.repeat(day, n_rows, dtype=DATE, eager=True)  # type: ignore[call-overload]
    elif label := header.round or header.date:
        found["round"] = pl.repeat(label, n_rows, eager=True)
    return found
