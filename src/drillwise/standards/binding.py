"""A standard's tables restated in the units and grade words of the user's subjects."""

from collections.abc import Mapping
from dataclasses import replace
from math import isfinite
from typing import Any

import polars as pl

from drillwise.errors import InputError
from drillwise.records import Records, units
from drillwise.records.vocabulary import word_key
from drillwise.standards.names import recognise
from drillwise.standards.standard import Line, Standard, Table

_WRONG_UNIT = 10
"""Results that are all this many times beyond a table are in another unit, not remarkable."""


def described_by(records: Records, standard: Standard) -> Records:
    """The records, with the standard's direction and unit for subjects that have none."""
    events = {
        name: found[0]
        for name, found in recognise(standard, records).items()
        if len({(event.kind, event.unit) for event in found}) == 1
    }
    better = {name: e.kind for name, e in events.items() if e.kind in ("higher", "lower")}
    unit = {name: event.unit for name, event in events.items() if event.unit}
    subjects = records.subjects.with_columns(
        pl.col(column).fill_null(
            pl.col("subject").replace_strict(values, default=None, return_dtype=pl.String)
        )
        for column, values in (("better", better), ("unit", unit))
    )
    return replace(records, subjects=subjects)


def restated(records: Records, standard: Standard) -> list[tuple[str, Table]]:
    """Each recognised subject with each table that may score it."""
    events = recognise(standard, records)
    tables: dict[str, list[Table]] = {}
    for table in standard.tables:
        tables.setdefault(table.event.name, []).append(table)
    pairs = [
        (subject["subject"], _restated(table, subject) if standard.path else table)
        for subject in records.subjects.iter_rows(named=True)
        for event in events.get(subject["subject"], [])
        for table in tables[event.name]
    ]
    if standard.path:
        _refuse_other_units(records, pairs)
    return pairs


def _restated(table: Table, subject: Mapping[str, Any]) -> Table:
    event = table.event
    if event.kind == "words" or subject["_scale"]:
        return _on_scale(table, subject)
    factor = units.factor(event.unit, subject["unit"])
    if factor is None or (factor != 1 and event.kind == "band"):
        raise InputError(
            "{subject} is recorded in {unit}, and the standard scores it in {other}. "
            "Give both the same unit.",
            subject=subject["subject"],
            unit=subject["unit"],
            other=event.unit,
        )
    if factor == 1:
        return table
    lines = (replace(it, low=it.low * factor, high=it.high * factor) for it in table.lines)
    return replace(table, lines=tuple(lines))


def _on_scale(table: Table, subject: Mapping[str, Any]) -> Table:
    """A word earns its own line's points, else those of the nearest worse word that has a line."""
    scale = [word_key(word) for word in subject["_scale"] or []]
    listed = {word_key(line.word): line for line in table.lines if line.word}
    unplaced = listed.keys() - set(scale) and set(scale) - listed.keys()
    if not scale or not listed or unplaced:
        raise InputError(
            "{subject} is recorded as {ours}, and the standard ({cell}) scores {theirs}. "
            "Use the same words, or numbers, in both.",
            subject=subject["subject"],
            cell=table.cell,
            ours=", ".join(subject["_scale"] or ["1, 2, 3…"]),
            theirs=", ".join([line.word for line in table.lines if line.word] or ["1, 2, 3…"]),
        )
    lines, line = [], Line(0)
    for rank, word in enumerate(scale):
        line = listed.get(word, line)
        lines.append(replace(line, low=rank, high=rank))
    return replace(table, lines=tuple(lines))


def _refuse_other_units(records: Records, pairs: list[tuple[str, Table]]) -> None:
    """A jump of 2.48 against a table in centimetres must not quietly score 0."""
    marks: dict[str, list[float]] = {}
    for subject, table in pairs:
        if units.canonical(table.event.unit) not in (None, "reps", "points"):
            ends = (end for line in table.lines for end in (line.low, line.high))
            marks.setdefault(subject, []).extend(filter(isfinite, ends))
    score = pl.col("score")
    positive = records.results.select("subject", "score", "_set_aside").filter(score > 0)
    ranges = (
        positive.filter(~pl.col("_set_aside")).group_by("subject").agg(score.min(), top=score.max())
    )
    for subject, least, most in ranges.sort("subject").iter_rows():
        lines = marks.get(subject)
        if lines and (most * _WRONG_UNIT < min(lines) or least > _WRONG_UNIT * max(lines) > 0):
            raise InputError(
                "{subject} has results from {least:g} to {most:g}, and the standard's lines run "
                "from {low:g} to {high:g}. Put the results' true unit in their header.",
                subject=subject,
                least=least,
                most=most,
                low=min(lines),
                high=max(lines),
            )
