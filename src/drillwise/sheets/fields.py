"""A table's columns as typed values, with a problem for each cell that is not one."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from drillwise.language import later
from drillwise.records.outliers import IMPLAUSIBLE, implausible
from drillwise.records.problems import Fault
from drillwise.records.questions import Option, Question
from drillwise.records.tables import DATE
from drillwise.records.units import factor
from drillwise.records.vocabulary import folded, meaning, plain
from drillwise.sheets.cells import Cells, Index
from drillwise.sheets.contents import status_of
from drillwise.sheets.dates import ORDERS, is_blank, read_dates, readings
from drillwise.sheets.notes import Notes
from drillwise.sheets.numbers import COMMA, POINT, decimal_mark, read_numbers
from drillwise.sheets.tables import Column, Table

UNREADABLE = Fault(
    later("A cell does not hold what its column does."),
    later("It is treated as blank. Correct the cell."),
)
WHICH_ORDER = later("Is the day or the month first in “{column}”?")
ORDER_LABELS = {
    "day-first": later("Day first: {example}"),
    "month-first": later("Month first: {example}"),
}
STUDY_YEARS = {
    **dict(zip("一二三四五六七八九", range(1, 10), strict=True)),
    **{"freshman": 1, "sophomore": 2, "junior": 3, "senior": 4},
    **{"first": 1, "second": 2, "third": 3, "fourth": 4},
}


@dataclass
class Fields:
    """Each method returns a value for each row of the table."""

    table: Table
    notes: Notes
    formats: dict[str, str] = field(default_factory=dict)
    """By role: those decided before, for use where this table's own cells cannot decide."""

    def read(self, column: Column, as_text: bool | None = None) -> pl.Series:
        """`as_text` fixes the type of an attribute."""
        role, cells = str(column.role), column.cells
        match role:
            case "date":
                values = self._dates(column)
            case "birth_date":
                values = self._dates(column).dt.date()
            case "sex":
                values = self._sexes(column)
            case "birth_year" | "enrolment_year" | "study_year":
                values = pl.Series(
                    cells.mapped(_year if role != "study_year" else _study_year), dtype=pl.Float64
                )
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
            cells = column.cells
            shown = cells.texts[cells.codes[rows]] if show else None
            found = self.table.block.sources(column.index, rows).with_columns(text=shown)
            self.notes.problems.append(fault.in_rows(found, pl.col("text")))

    def of_sections(self, values: list[object], dtype: pl.DataType) -> pl.Series | None:
        """A value for each row, from one for each caption; None if there is none at all."""
        if all(value is None for value in values):
            return None
        return pl.Series(values, dtype=dtype)[self.table.block.sections]

    def fact(self, name: str) -> pl.Series | None:
        captions = self.table.block.captions
        return self.of_sections([caption.facts.get(name) for caption in captions], pl.String())

    def title_dates(self) -> pl.Series | None:
        block = self.table.block
        if chosen := self.notes.about_file(block.file, block.sheet).date:
            return self.of_sections([chosen] * len(block.captions), DATE)
        days: list[object] = []
        for caption in block.captions:
            dates = caption.dates
            if "year-first" in dates and (block.is_chinese or len(dates) == 1):
                dates = {None: dates["year-first"]}
            rivals = sorted({date.date() for order, date in dates.items() if order != "year-first"})
            days.append(rivals[0] if rivals else None)
            if len(rivals) > 1:
                key = ("files", self.table.name, "date")
                options = tuple(Option("{day}", key, str(day), {"day": day}) for day in rivals)
                english = later("Which day does the title give?")
                titles = tuple(line for line in caption.lines if re.search(r"\d[-/.]\d", line))
                self.notes.questions.append(
                    Question(english, options, block.file, block.sheet, None, titles[:1])
                )
        return self.of_sections(days, DATE)

    @cached_property
    def usual_mark(self) -> str | None:
        """The decimal mark that the table's numbers show, or that its language implies."""
        if self.table.block.is_chinese:
            return POINT
        if not any("," in text for column in self.table.columns for text in column.cells.sample):
            return None
        return decimal_mark(text for column in self.table.columns for text in column.cells.sample)

    def _checked(self, column: Column, values: pl.Series) -> pl.Series:
        cells = column.cells
        unread = values.is_null().to_numpy() & cells.has_text
        for code in np.flatnonzero(unread).tolist():
            unread[code] = not (status_of if column.role == "points" else is_blank)(
                cells.texts[code]
            )
        if unread.any() and (column.role, column.format) != ("sex", "in question"):
            rows = np.flatnonzero(unread[cells.codes])
            column.n_unreadable = len(rows)
            self.note(UNREADABLE, column, rows)
        name = str(column.role) if column.role != "attribute" else column.label
        if (absurd := implausible(name, values)).any():
            self.note(IMPLAUSIBLE, column, np.flatnonzero(absurd.to_numpy()[cells.codes]))
            values = values.clone().scatter(absurd.arg_true(), None)
        return values

    def _dates(self, column: Column) -> pl.Series:
        cells, block, role = column.cells, self.table.block, str(column.role)
        chosen = column.chosen.format if column.chosen.format in ORDERS else None
        year = block.captions[0].year
        dates = read_dates(cells, chosen, year, block.is_chinese)
        if dates.rivals and self.formats.get(role) in dates.rivals:
            dates = read_dates(cells, self.formats[role], year, block.is_chinese)
        column.format = "in question" if dates.rivals else dates.order
        if dates.rivals:
            self.ask_order(column, dates.rivals, cells.sample)
        elif dates.order:
            self.formats[role] = dates.order
        unread = [text for text in cells.sample if not readings(text, year) and not status_of(text)]
        if 2 * len(unread) > len(cells.sample) and not column.chosen.role:
            key = self.table.setting(column, "role")
            options = [
                Option(later("It names test rounds"), key, "round"),
                Option(later("Leave the column out"), key, "ignore"),
            ]
            english = later(
                "The cells of “{column}” cannot be read as dates. "
                "Type them as 2026-03-05, or say what they are."
            )
            self.notes.questions.append(self.table.question(english, column, options, unread))
        return dates.values

    def ask_order(self, column: Column, orders: tuple[str, ...], texts: list[str]) -> None:
        year = self.table.block.captions[0].year
        samples = [text for text in texts if len({*readings(text, year).values()}) > 1] or texts
        days = readings(samples[0], year)
        key = self.table.setting(column, "format")
        options = [
            Option(
                ORDER_LABELS[order],
                key,
                order,
                {"example": days[order].date() if order in days else "?"},
            )
            for order in orders
        ]
        self.notes.questions.append(self.table.question(WHICH_ORDER, column, options, samples))

    def _sexes(self, column: Column) -> pl.Series:
        cells = column.cells
        codes = {int(number) for number in cells.numbers if number in (0, 1, 2)}
        one = {"1-is-male": "M", "1-is-female": "F"}.get(str(column.chosen.format))
        keyed = _sex_key(column.header.text) if not one else {}
        if codes and not one and not keyed:
            # 1 for men and 2 for women is ISO 5218; 0 and 1 are used both ways round.
            one = "M" if 2 in codes else self.formats.get("sex")
            if one is None:
                column.format = "in question"
                key = self.table.setting(column, "format")
                options = [
                    Option(later("1 is male"), key, "1-is-male"),
                    Option(later("1 is female"), key, "1-is-female"),
                ]
                english = later("Which sex is 1 in “{column}”?")
                self.notes.deferred.append(
                    self.table.question(english, column, options, cells.sample)
                )
        if one:
            keyed = {1: one, 2 if 2 in codes else 0: "F" if one == "M" else "M"}
        if codes and keyed:
            self.formats["sex"] = keyed.get(1, "M")
            column.format = "1-is-male" if keyed.get(1) == "M" else "1-is-female"
        sexes = cells.mapped(lambda text: meaning("sexes", re.sub(r"^\d\W*(?=\D)", "", text)))
        return pl.Series(
            [
                sex or keyed.get(number)
                for sex, number in zip(sexes, cells.numbers.tolist(), strict=True)
            ],
            dtype=pl.String,
        )

    def _numbers(self, column: Column) -> pl.Series:
        cells = column.cells
        wanted = {"height_cm": "cm", "weight_kg": "kg"}.get(str(column.role))
        if column.role == "age" and cells.words:
            texts = cells.texts.str.replace(r"(?i) ?(周?[岁歲]|y(ea)?rs?|y)$", "")
            cells = Cells(texts, cells.codes, texts)
        mark = column.chosen.format if column.chosen.format in (POINT, COMMA) else None
        unit = column.header.unit if wanted else None
        numbers = read_numbers(cells, unit, mark, self.usual_mark if cells.words else None)
        values, unit = numbers.values, numbers.unit
        if wanted == "cm" and unit is None and (values < 2.6).sum() > (values >= 2.6).sum():
            unit = "m"
        if wanted and (scale := factor(unit, wanted)) not in (None, 1):
            values, column.format = np.round(values * float(scale or 1), 6), unit
        return pl.Series(values, nan_to_null=True)


def _is_numeric(column: Column) -> bool:
    """Codes such as 007 are not numbers, and a few slips do not make numbers text."""
    cells = column.cells
    if cells.containing("^(0[0-9]|[0-9]{16})").any():
        return False
    texts = [text for text in cells.sample if not is_blank(text)]
    n_numbers = sum(
        bool(re.fullmatch(r"[+-]?([\d.,]*\d\.?([eE][+-]?\d+)?|inf)", text)) for text in texts
    )
    return n_numbers >= 0.95 * len(texts)


def _sex_key(header: str) -> dict[int, str]:
    """The key in a header such as 性别(男:1,女:2) or "Sex (1=F, 0=M)"."""
    tokens = re.findall(
        r"\d|[男女]|\b[a-z]+\b", folded(re.sub(r"(?<=\d)(?=\D)", " ", plain(header)))
    )
    sexes = [sex for token in tokens if (sex := meaning("sexes", token))]
    codes = [int(token) for token in tokens if token.isdecimal()]
    if len(sexes) == len(codes) == 1 and codes[0] < 2:
        return {
            codes[0]: sexes[0],
            **dict.fromkeys({0, 1, 2} - {codes[0]}, "F" if sexes[0] == "M" else "M"),
        }
    return dict(zip(codes, sexes, strict=True)) if len(sexes) == len(codes) else {}


def _year(text: str) -> float | None:
    if found := re.fullmatch(r"(\d{4})(\.0)? ?[级級年届屆]?", text):
        return float(found[1])
    return next((float(date.year) for date in readings(text).values()), None)


def _study_year(text: str) -> float | None:
    if found := re.search(r"[0-9]+", text):
        number = int(found[0][:6])
        return (
            number - 40 if 41 <= number <= 46 else number
        )  # the ministry's codes for universities
    return next((year for word, year in STUDY_YEARS.items() if word in folded(text)), None)
