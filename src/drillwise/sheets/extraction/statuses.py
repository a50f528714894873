"""What other columns say about a column's results: absences, and which are retests."""

import numpy as np

from drillwise.records.tables import STATUSES
from drillwise.records.vocabulary import says
from drillwise.sheets.extraction.fields import UNREADABLE, FieldReader, standing_of
from drillwise.sheets.extraction.outcomes import Outcomes
from drillwise.sheets.tables import Column, Table
from drillwise.values.cells import Mask
from drillwise.values.contents import status_of
from drillwise.values.scales import is_grade_word
from drillwise.values.scores import BLANK, MEASURED

YES = ("是", "y", "yes", "true")


def apply_statuses(fields: FieldReader, column: Column, outcomes: Outcomes) -> None:
    """A result's own status wins. A row's, or a comment, only explains a 0 or a blank."""
    table = fields.table
    own = table.companion(column, "status")
    comment = None if table.is_tidy else table.one("comment")
    for other in filter(None, (comment, own or table.one("status"))):
        said = other.cells.mapped(status_of)
        places = [STATUSES.index(status) if status in STATUSES else MEASURED for status in said]
        stated = np.array(places, np.int8)[other.cells.codes]
        applies = stated != MEASURED
        if other is own:
            is_unknown = other.cells.where(
                lambda text: not (status_of(text) or is_grade_word(text) or standing_of(text))
            )
            fields.note(UNREADABLE, other, np.flatnonzero(is_unknown))
        else:
            explains_blanks = other is not comment or column.subject is None
            applies &= (outcomes.values == 0) | ((outcomes.states == BLANK) & explains_blanks)
        outcomes.states[applies], outcomes.values[applies] = stated[applies], np.nan


def retests(table: Table, column: Column) -> Mask:
    """The rows in which this column's result is not the first attempt."""
    found = np.full(len(column.cells), column.header.is_retest or column.header.attempt > 1)
    by_caption = np.array([caption.is_retest for caption in table.block.captions])
    if by_caption.any():
        found |= by_caption[table.block.sections]
    for other in table.having("status", "test_type") + table.having("comment") * (
        not table.is_tidy
    ):
        found |= other.cells.where(lambda text: status_of(text) == "retest")
    for other in table.having("attempt"):
        first = 0 if says("retest", other.label) else 1
        found |= other.cells.rows_with(other.cells.numbers > first)
        found |= other.cells.where(lambda text: text.lower() in YES or says("retest", text))
    return found
