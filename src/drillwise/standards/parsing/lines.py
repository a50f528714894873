"""One row's marks, read as the lines of a table."""

from math import inf

from drillwise.errors import InputError
from drillwise.records import units
from drillwise.records.vocabulary import key
from drillwise.standards.parsing import notation
from drillwise.standards.parsing.blocks import Cell, Faults, Row
from drillwise.standards.standard import Event, Kind, Threshold


def marks_of(row: Row) -> list[Cell]:
    passing = [row.named["pass"]] if "pass" in row.named else []
    return [*row.points.values(), *passing, *row.bonus.values()]


def texts_of(rows: list[Row]) -> list[str]:
    cells = (cell for row in rows for cell in marks_of(row))
    return [text for cell in cells for text in notation.alternatives(cell.text)]


def evident_kind(texts: list[str]) -> Kind | None:
    """Words and bands show in the cells; thresholds need to be told which way is better."""
    if not any(notation.is_value(text) or notation.ends(text) for text in texts):
        return "words"
    ranges = [ends for text in texts if (ends := notation.ends(text))]
    return "band" if len(ranges) > len(texts) / 2 and any(all(ends) for ends in ranges) else None


def lines_of(
    row: Row, event: Event, unit: str, pass_points: float, faults: Faults
) -> tuple[Threshold, ...]:
    """`unit` is as it was typed, which tells how to read times."""
    earned = [(points, 0.0) for points in row.points] + [(pass_points, 0.0)] * ("pass" in row.named)
    best = max((points for points, _ in earned), default=0)
    earned += [(best, bonus) for bonus in row.bonus]
    lines = []
    with faults.at(row.place):
        scale = _Scale(texts_of([row]), unit)
        for cell, (points, bonus) in zip(marks_of(row), earned, strict=True):
            with faults.at(cell.place):
                for text in notation.alternatives(cell.text):
                    word = text if event.kind == "words" else None
                    low, high = (-inf, inf) if word else scale.reach(text, event.kind)
                    lines.append(Threshold(points, low, high, word, bonus, cell.place))
    return tuple(lines)


class _Scale:
    """How one row writes its results. Times come out in seconds."""

    def __init__(self, texts: list[str], unit: str) -> None:
        in_seconds = units.factor(unit, "s")
        self.timed, self.seconds = in_seconds is not None, float(in_seconds or 1)
        self.only_clocks = units.canonical(unit) == "s" and (":" in unit or "分" in unit)
        # A spreadsheet takes a typed 12:30 for twelve and a half hours, and saves 12:30:00.
        long = [t for text in texts if (t := notation.clock(text)) and "h:mm:ss" in t.readings]
        self.shifted = key(unit) != "hmmss" and bool(long) and all(t.ends_in_zeros for t in long)
        if self.shifted and all(time.readings["h:mm:ss"] < 3600 for time in long):
            raise InputError(
                "These times could be minutes or seconds. Type them as plain seconds under the "
                "unit s, or set the unit to h:mm:ss."
            )

    def reach(self, text: str, kind: Kind) -> tuple[float, float]:
        low, high = notation.ends(text) or (text, text)
        if kind != "band":
            mark, other = (low, high) if kind == "higher" else (high, low)
            if mark is None or other not in (None, text):
                raise InputError("“{text}” should be one number or time.", text=text)
            low, high = (mark, None) if kind == "higher" else (None, mark)
        reach = self._value(low) if low else -inf, self._value(high) if high else inf
        if reach[0] > reach[1]:
            raise InputError("“{text}” should run from low to high.", text=text)
        return reach

    def _value(self, text: str) -> float:
        if self.timed and (time := notation.clock(text)):
            return (
                time.readings["m:ss"]
                if self.shifted and time.ends_in_zeros
                else next(iter(time.readings.values()))
            )
        if self.only_clocks:
            raise InputError("“{text}” should be a time such as 12:30.", text=text)
        if (value := notation.number(text)) is None:
            raise InputError("“{text}” should be one number or time.", text=text)
        return value * self.seconds
