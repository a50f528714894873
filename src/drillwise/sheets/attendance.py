"""drillwise's attendance workbook, ticked by an instructor, as rows of the training table.

A row is one trainee's session on a day of the week, with its blocks. A column is one week.
"""

import datetime
import re
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from drillwise.errors import InputError
from drillwise.records.tables import TRAINING
from drillwise.records.vocabulary import folded
from drillwise.sheets.grids.grid import letters

MARK = "drillwise attendance"
"""In the first cell, in every language."""
HEADER_ROW = 2
BLOCK, BLOCKS_APART = "{} ({}′)", " + "
_A_BLOCK = re.compile(r"(?s)(?:^| \+ )(.+?) \((\d+)[′']\)(?= \+ |$)")
_CAME = re.compile(r"[✓✔√☑✅v/ypo○〇●]\ufe0f?|1|yes|true|present|ok|是|到|有|出勤|出席|参加")
_MISSED = re.compile(
    r"[×✗✘❌☐\-–—ane]\ufe0f?|0|no|false|absent|excused|sick|leave|否|缺[勤席]?|未到|旷课?|[病事请公]?假|病|伤"
)
_LOG = pl.Schema({**TRAINING, "planned": pl.Float64()})

Rows = Sequence[Sequence[str | None]]
"""A sheet's cells from A1 on, with dates as ISO text."""


def is_attendance(rows: Rows) -> bool:
    return bool(rows and rows[0]) and (rows[0][0] or "").strip() == MARK


def attendance_log(rows: Rows, place: str) -> pl.DataFrame:
    """Mean weekly `hours`, and those `planned`. A week without any mark was not recorded."""
    blocks_at, top = _layout(rows, place)
    header, body = rows[top - 1], [(n, row) for n, row in enumerate(rows) if n >= top and row[0]]
    marks = {
        week: [folded(row[week] or "") for _n, row in body]
        for week in range(blocks_at + 1, len(header))
        if _is_week(header[week])
    }
    recorded = {week: own for week, own in marks.items() if any(own)}
    used = {mark for own in recorded.values() for mark in own}
    # A Latin x is a tick to some and a cross to others. Beside real ticks it is a cross.
    x_is_tick = not any(map(_CAME.fullmatch, used))
    minutes = {mark: _minutes(mark, x_is_tick) for mark in used}
    if recorded and all(it == 0 for it in minutes.values()):
        raise InputError("{place} marks only absences. Tick those who came.", place=place)

    attended: dict[tuple[str, str], float] = defaultdict(float)
    planned: dict[tuple[str, str], float] = defaultdict(float)
    for index, (n, row) in enumerate(body if recorded else []):
        blocks = _blocks(row[blocks_at], place, f"{letters(blocks_at)}{n + 1}")
        length, came = sum(its for _subject, its in blocks), 0.0
        for week, own in recorded.items():
            if (there := minutes[own[index]]) is None:
                raise InputError(
                    "{place} has a mark that cannot be read in cell {cell}. Put ✓ or 1 for whoever "
                    "came, their minutes if they left early, or nothing.",
                    place=place,
                    cell=f"{letters(week)}{n + 1}",
                )
            came += min(there / length, 1)
        for subject, its in blocks:
            attended[str(row[0]).strip(), subject] += its / 60 * came / len(recorded)
            planned[str(row[0]).strip(), subject] += its / 60
    # An early date would be taken for the test before.
    date = _date(header[max(*recorded, [*marks][len(marks) // 2])]) if recorded else None
    log = [(*pair, date, hours, planned[pair]) for pair, hours in attended.items()]
    return pl.DataFrame(log, _LOG, orient="row")


def _layout(rows: Rows, place: str) -> tuple[int, int]:
    """The column of blocks and its first row, wherever rows or columns have been put in."""
    for n, row in enumerate(rows):
        for column, cell in enumerate(row):
            if n and cell and _A_BLOCK.match(cell):
                return column, n
    raise InputError("{place} has lost its column of blocks. Tick a fresh copy.", place=place)


def _is_week(header: str | None) -> bool:
    """Not a column of remarks or totals that someone has added."""
    return bool(_date(header) or re.fullmatch(r"week \d+|第 ?\d+ ?周", folded(header or "")))


def _date(header: str | None) -> datetime.datetime | None:
    try:
        return datetime.datetime.fromisoformat(header or "")
    except ValueError:
        return None


def _blocks(cell: str | None, place: str, address: str) -> list[tuple[str, int]]:
    text = (cell or "").strip()
    found = [(subject, int(minutes)) for subject, minutes in _A_BLOCK.findall(text)]
    if _A_BLOCK.sub("", text) or not sum(minutes for _subject, minutes in found):
        raise InputError(
            "{place} has blocks that cannot be read in cell {cell}. Write them as {example}.",
            place=place,
            cell=address,
            example=BLOCKS_APART.join([BLOCK.format("A", 30), BLOCK.format("B", 60)]),
        )
    return found


def _minutes(mark: str, x_is_tick: bool) -> float | None:
    """Infinite for the whole session, and None for what is no mark."""
    mark = mark.removesuffix(".0")
    if _CAME.fullmatch(mark) or (mark == "x" and x_is_tick):
        return float("inf")
    if mark in ("", "x") or _MISSED.fullmatch(mark):
        return 0
    # 2 or 0.5 could be hours, sessions or a share.
    number = re.fullmatch(r"(\d+) ?(min|分钟?|′′?|')?", mark)
    return float(number[1]) if number and int(number[1]) >= 5 else None
