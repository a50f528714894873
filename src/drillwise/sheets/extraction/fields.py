"""A table's columns as typed values, with a problem for each cell that is not one."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from drillwise.language import later
from drillwise.records.outliers import IMPLAUSIBLE, implausible
from drillwise.records.problems import Fault
from drillwise.records.questions import Option
from drillwise.records.units import factor
from drillwise.records.vocabulary import meaning
from drillwise.sheets.evidence.headers import time_hint_in
from drillwise.sheets.extraction import days
from drillwise.sheets.notes import Notes
from drillwise.sheets.tables import IN_QUESTION, Column, Table
from drillwise.values import demographics, times
from drillwise.values.cells import Index
from drillwise.values.contents import status_of
from drillwise.values.events import event_named
from drillwise.values.numbers import COMMA, POINT, decimal_mark, read_numbers, with_feet

UNREADABLE = Fault(
    later("A cell does not hold what its column does."),
    later("It is treated as blank. Correct the cell."),
)
SWAPPED = Fault(
    later("A spreadsheet may have exchanged a date's day and month."),
    later("It is read as it stands. Check it, and type dates as 2026-03-05."),
)
SEX_FORMATS = {"M": "1-is-male", "F": "1-is-female"}


@dataclass
class FieldReader:
    table: Table
    notes: Notes
    formats: dict[str, str] = field(default_factory=dict)
    """By role: those decided before, for use where this table's own cells cannot decide."""

    def read(self, column: Column, as_text: bool | None = None) -> pl.Series:
        """A value for each row. `as_text` fixes the type of an attribute."""
        cells = column.cells
        match column.role:
            case "date" | "birth_date" | "joined" | "left" | "from" | "until":
                values = days.column_days(self.table, column, self.notes, self.formats)
                self.note(
                    SWAPPED,
                    column,
                    np.flatnonzero(cells.rows_with(days.seem_swapped(cells, values))),
                )
                values = values if column.role == "date" else values.dt.date()
            case "sex":
                values = self._sexes(column)
            case "roster_status":
                values = pl.Series(cells.mapped(standing_of), dtype=pl.String)
            case "birth_year" | "enrolment_year":
                values = pl.Series(cells.mapped(demographics.year_of), dtype=pl.Float64)
            case "study_year":
                values = pl.Series(cells.mapped(demographics.study_year_of), dtype=pl.Float64)
            case "age" | "height_cm" | "weight_kg" | "hours" | "points":
                values = self._numbers(column)
            case "attribute" if as_text is False or (as_text is None and _is_numeric(column)):
                values = self._numbers(column)
            case _:
                return cells.by_row()
        return cells.spread(self._checked(column, values))

    def note(self, fault: Fault, column: Column, rows: Index, show: bool = True) -> None:
        """A problem in each of these rows of a column."""
        if len(rows):
            shown = column.cells.texts[column.cells.codes[rows]] if show else None
            found = self.table.block.sources(column.index, rows).with_columns(text=shown)
            self.notes.problems.append(fault.in_rows(found, pl.col("text")))

    @cached_property
    def usual_mark(self) -> str | None:
        """The decimal mark that the table's numbers show, or that its language implies."""
        if self.table.block.is_chinese:
            return POINT
        samples = (column.cells.sample for column in self.table.columns)
        texts = [text for sample in samples for text in sample if text[-1].isdigit()]
        return decimal_mark(texts) if any("," in text for text in texts) else None

    def title_days(self) -> pl.Series | None:
        return days.title_days(self.table, self.notes, self.formats.get("date"))

    @cached_property
    def noted_times(self) -> str | None:
        """How the table types times, by a title or a note, or by all its races together."""
        if noted := [*filter(None, map(time_hint_in, self.table.block.captions[0].all_lines))]:
            return noted[0]
        columns = self.table.having("score")
        races = [(c.cells.numbers, event_named(c.subject or "").seconds) for c in columns]
        return times.MINUTES_SECONDS if times.all_show_sixtieths(races) else None

    @cached_property
    def header_days(self) -> dict[str, object]:
        return days.header_days(self.table, self.notes)

    def _checked(self, column: Column, values: pl.Series) -> pl.Series:
        cells = column.cells
        is_unread = values.is_null().to_numpy() & cells.has_text
        is_unread[is_unread] = [not status_of(text) for text in cells.texts.filter(is_unread)]
        if column.format != IN_QUESTION:
            rows = np.flatnonzero(cells.rows_with(is_unread))
            column.n_unreadable = len(rows)
            self.note(UNREADABLE, column, rows)
        name = column.label if column.role == "attribute" else str(column.role)
        if (is_absurd := implausible(name, values)).any():
            self.note(IMPLAUSIBLE, column, np.flatnonzero(cells.rows_with(is_absurd.to_numpy())))
            return values.clone().scatter(is_absurd.arg_true(), None)
        return values

    def _sexes(self, column: Column) -> pl.Series:
        cells = column.cells
        sexes = pl.Series(cells.mapped(demographics.sex_of), dtype=pl.String)
        if not np.isin(cells.numbers, (0, 1, 2)).any():
            return sexes
        # 1 for men and 2 for women is ISO 5218; 0 and 1 are used both ways round.
        other_code = 2 if 2 in cells.numbers else 0
        sex_by_format = {way: sex for sex, way in SEX_FORMATS.items()}
        answered = sex_by_format.get(self.table.answers.formats.get(column.tag, ""))
        one = sex_by_format.get(column.chosen.format or "")
        one = one or demographics.sex_of_one(column.header.text)
        one = one or ("M" if other_code else answered or self.formats.get("sex"))
        if one is None:
            column.format, key = IN_QUESTION, self.table.answer_key("formats", column.tag)
            options = [
                Option(later("1 is male"), key, SEX_FORMATS["M"]),
                Option(later("1 is female"), key, SEX_FORMATS["F"]),
            ]
            english = later("Which sex is 1 in “{column}”?")
            self.notes.deferred.append(self.table.question(english, column, options))
            return sexes
        column.format, self.formats["sex"] = SEX_FORMATS[one], one
        coded = {1: one, other_code: demographics.OTHER_SEX[one]}
        return sexes.fill_null(pl.Series(map(coded.get, cells.numbers.tolist()), dtype=pl.String))

    def _body_unit(self, column: Column, median: np.floating) -> str:
        """No group's heights or weights are plausible in two units, if those of infants are not."""
        if column.role == "height_cm":
            return "m" if median < 2.6 else "ft" if median < 8 else "in" if median < 90 else "cm"
        height = self.table.one("height_cm")
        if self.table.block.is_chinese:
            return "斤" if median > 95 else "kg"
        return "lb" if median > 120 or (height and height.unit in ("in", "ft")) else "kg"

    def _numbers(self, column: Column) -> pl.Series:
        cells = with_feet(column.cells) if column.role == "height_cm" else column.cells
        wanted = {"height_cm": "cm", "weight_kg": "kg"}.get(column.role)
        if column.role == "age" and cells.words:
            cells = cells.with_texts(cells.texts.str.replace("(?i) ?(周?[岁歲]|y(ea)?r?s?)$", ""))
        mark = column.chosen.format if column.chosen.format in (POINT, COMMA) else None
        unit = column.header.unit if wanted and column.label != "height_cm" else None
        numbers = read_numbers(cells, unit, mark, self.usual_mark if cells.words else None)
        values = numbers.values
        if wanted and (values > 0).any():
            column.unit = numbers.unit or self._body_unit(column, np.median(values[values > 0]))
            values = np.round(values * float(factor(column.unit, wanted) or 1), 6)
        return pl.Series(values, nan_to_null=True)


def standing_of(text: str) -> str | None:
    return meaning("standings", re.sub(r"^已|\(.*\)", "", text))


def attribute_name(label: str, taken: set[str]) -> str:
    """A column's header, changed only as far as it must be to stand beside the others."""
    name = label.lstrip("_") or "column"
    while name in taken:
        name += "_"
    return name


def _is_numeric(column: Column) -> bool:
    """Codes such as 007 are not numbers, and a few slips do not make numbers text."""
    if column.cells.containing("^(0[0-9]|[0-9]{16})").any():
        return False
    number = re.compile(r"[+-]?([\d.,]*\d\.?([eE][+-]?\d+)?|inf)")
    texts = [text for text in column.cells.sample if status_of(text) != "blank"]
    return sum(bool(number.fullmatch(text)) for text in texts) >= 0.95 * len(texts)
