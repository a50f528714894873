"""The day of each row: from a column of dates, from the headers, or from a title."""

import re

import numpy as np
import polars as pl

from drillwise.language import later
from drillwise.records.questions import Option, Question
from drillwise.records.tables import DATE
from drillwise.sheets.notes import Notes
from drillwise.sheets.tables import IN_QUESTION, Column, Table
from drillwise.values.cells import Cells, Mask
from drillwise.values.dates import ORDERS, Dates, read_dates, readings

ORDER_LABELS = {
    "day-first": later("Day first: {example}"),
    "month-first": later("Month first: {example}"),
}


def column_days(table: Table, column: Column, notes: Notes, formats: dict[str, str]) -> pl.Series:
    """A date for each distinct text. `formats` has, by role, the orders decided before."""
    cells = column.cells
    others = (text for other in table.general("date") for text in other.cells.sample[:5])
    if any(re.fullmatch(r"1\d\d\D?\d\d\D?\d\d", text) for text in others):
        # Beside the Republic of China's year 115, its year 87 is written with two digits.
        cells = cells.with_texts(cells.texts.str.replace(r"^([3-9]\d(\d{4}|\D\d+\D\d+))$", "0$1"))
    dates = _decided(table, column, cells, notes, formats.get(column.role))
    column.format = IN_QUESTION if dates.rivals else dates.order
    if dates.order and not dates.rivals:
        formats[column.role] = dates.order
    return dates.values


def header_days(table: Table, notes: Notes) -> dict[str, object]:
    """The date in each header that has one, in an order that is decided for them all."""
    columns = [column for column in table.having("score") if column.header.date]
    if not columns:
        return {}
    texts = [str(column.header.date) for column in columns]
    cells = Cells.of_values(texts)
    dates = _decided(table, columns[0], cells, notes, None)
    return dict(zip(texts, cells.spread(dates.values), strict=True))


def order_in_titles(table: Table) -> str | None:
    """The order of day and month, if a title's date can be read in only one."""
    orders = ([*caption.dates] for caption in table.block.captions)
    return next((own[0] for own in orders if len(own) == 1 and own[0] in ORDER_LABELS), None)


def title_days(table: Table, notes: Notes, usual: str | None) -> pl.Series | None:
    """A date for each row; None if no title, sheet or file gives one."""
    block = table.block
    chosen = notes.about_file(block.file, block.sheet).date
    days: list[object] = []
    for caption in block.captions:
        dates = caption.dates
        if "year-first" in dates and (block.is_chinese or len(dates) == 1):
            dates = {None: dates["year-first"]}
        elif usual and usual in dates:
            dates = {None: dates[usual]}
        rivals = sorted({date.date() for order, date in dates.items() if order != "year-first"})
        days.append(chosen or next(iter(rivals), None))
        if len(rivals) > 1 and not chosen:
            key = ("files", table.name, "date")
            options = tuple(Option("{day}", key, str(day), {"day": day}) for day in rivals)
            titles = tuple(line for line in caption.lines if re.search(r"\d[-/.]\d", line))[:1]
            english = later("Which day does the title give?")
            notes.questions.append(
                Question(english, options, block.file, block.sheet, None, titles)
            )
    return block.by_section(days, DATE)


def seem_swapped(cells: Cells, dates: pl.Series) -> Mask:
    """For each text, whether a spreadsheet seems to have exchanged its day and month.

    One that expects the other order does so to all dates that it can, and leaves the rest as text.
    """
    is_typed = cells.containing(r"^[0-9]{4}-[0-9]{2}-(0[1-9]|1[0-2])$")
    is_left = cells.containing(r"^[0-9]{1,2}/[0-9]{1,2}/[0-9]{2,4}$")
    if not (is_typed.any() and is_left.any()):
        return is_typed & is_left
    days = dates.dt.date()
    left, typed = days.filter(is_left).drop_nulls(), days.filter(is_typed)
    swapped = cells.texts.filter(is_typed).str.to_date("%Y-%d-%m", strict=False)
    if left.is_empty() or (left.dt.day() <= 12).any():
        return is_typed & is_left
    middle = left.sort()[len(left) // 2]
    found = np.zeros(len(is_typed), bool)
    found[is_typed] = ((swapped - middle).abs() * 2 < (typed - middle).abs()).fill_null(False)
    return found


def _decided(table: Table, column: Column, cells: Cells, notes: Notes, usual: str | None) -> Dates:
    chosen = column.chosen.format if column.chosen.format in ORDERS else None
    dates = read_dates(cells, chosen, table.year, table.block.is_chinese)
    usual = table.answers.formats.get(column.tag, usual)
    if usual in dates.rivals:
        return read_dates(cells, usual, table.year, table.block.is_chinese)
    if dates.rivals:
        both_ways = [t for t in cells.sample if len({*readings(t, table.year).values()}) > 1]
        samples, key = both_ways or cells.sample, table.answer_key("formats", column.tag)
        days = {order: day.date() for order, day in readings(samples[0], table.year).items()}
        options = [
            Option(ORDER_LABELS[o], key, o, {"example": days.get(o, "?")}) for o in dates.rivals
        ]
        english = later("Is the day or the month first in “{column}”?")
        notes.questions.append(table.question(english, column, options, samples))
    return dates
