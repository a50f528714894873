"""Medical limits: from a table of them, and from the alternate events on a sheet of results."""

from collections.abc import Iterator

import polars as pl

from drillwise.records.vocabulary import meaning, says
from drillwise.sheets.extraction.fields import UNREADABLE, FieldReader
from drillwise.sheets.extraction.results import General
from drillwise.sheets.extraction.subjects import Subjects


def listed_profiles(fields: FieldReader, trainees: pl.Series, subjects: Subjects) -> pl.DataFrame:
    table = fields.table
    assert table.naming is not None
    # A profile may rule out an event that only the standard names.
    names = subjects.names_in(table.naming.cells).fill_null(table.naming.cells.by_row())
    fields.note(UNREADABLE, table.naming, names.is_null().arg_true().to_numpy())
    given = {c.role: fields.read(c) for c in table.having("from", "until", "instead")}
    profiles = pl.DataFrame({"trainee": trainees, "subject": names, **given})
    return profiles.hstack(table.block.sources(table.naming.index)).drop_nulls("subject")


def alternate_events(fields: FieldReader, general: General) -> Iterator[pl.DataFrame]:
    """A GO or NO-GO typed for one is its verdict, so it is taken out of the column's cells."""
    table = fields.table
    named = {column.index: column for column in table.having("instead")}
    for column in table.having("score"):
        naming = named.pop(column.named_by, None) if column.named_by is not None else None
        if not naming and not says("alternate", column.subject or ""):
            continue
        cells = column.cells
        verdicts = pl.Series(cells.mapped(lambda text: meaning("verdicts", text)), dtype=pl.String)
        event = (
            naming.cells.by_row()
            if naming
            else cells.spread([text and column.subject for text in cells.texts])
        )
        column.cells = cells.with_texts(
            cells.texts.clone().scatter(verdicts.is_not_null().arg_true(), None)
        )
        yield _taken(fields, general, column.index, event, _passed=cells.spread(verdicts) == "pass")
    for naming in named.values():
        yield _taken(fields, general, naming.index, naming.cells.by_row())


def _taken(
    fields: FieldReader, general: General, index: int, event: pl.Series, **more: pl.Series
) -> pl.DataFrame:
    given = {"trainee": general["trainee"], "instead": event, "from": general.get("date"), **more}
    taken = pl.DataFrame(given).hstack(fields.table.block.sources(index))
    is_event = [text is not None and not meaning("statuses", text) for text in event]
    return taken.filter(is_event).with_columns(_is_from_results=True)
