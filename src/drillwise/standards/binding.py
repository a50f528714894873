"""A standard's tables restated in the units and grade words of the user's subjects."""

from collections.abc import Mapping
from dataclasses import replace
from math import isfinite
from typing import Any

import polars as pl

from drillwise.errors import InputError
from drillwise.records import Records, units
from drillwise.records.tables import MEASURED, SOURCE
from drillwise.records.vocabulary import word_key
from drillwise.standards.names import events_named, recognise
from drillwise.standards.standard import Event, ScoreTable, Standard, Threshold

_WRONG_UNIT = 10
"""Results that are all this many times beyond a table are in another unit, not remarkable."""


def described_by(records: Records, standard: Standard) -> Records:
    """The records, with the standard's direction and unit for subjects that have none, and with
    profiles that name events as the results do."""
    recognised = recognise(standard, records)
    events = {
        name: found[0]
        for name, found in recognised.items()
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
    return replace(records, subjects=subjects, profiles=_profiles(records, standard, recognised))


def _profiles(
    records: Records, standard: Standard, recognised: Mapping[str, list[Event]]
) -> pl.DataFrame:
    """A profile that names only its alternate event rules out the event which that replaces."""
    profiles, find = records.profiles, events_named(standard)
    if profiles.is_empty():
        return profiles
    subject_of = {event.name: name for name, events in recognised.items() for event in events}
    ours, replaced = {}, {}
    for name in pl.concat([profiles["subject"], profiles["instead"]]).drop_nulls().unique():
        for event in find(name):
            ours[name] = name if name in recognised else subject_of.get(event.name, event.name)
            replaced[name] = event.instead_of and subject_of.get(event.slot, event.slot)
    main = pl.col("instead").replace_strict(replaced, default=None, return_dtype=pl.String)
    return profiles.with_columns(
        pl.col("subject").replace(ours).fill_null(main), pl.col("instead").replace(ours)
    )


def with_typed_verdicts(records: Records) -> Records:
    """Each GO or NO-GO typed for an alternate event as a result without a score, `_passed` or not.

    It takes its round and date from the trainee's nearest result, on the same sheet if any.
    """
    results = records.results.with_columns(_passed=pl.lit(None, pl.Boolean))
    typed = records.profiles.drop_nulls(["_passed", "instead"]).with_row_index()
    if typed.is_empty():
        return replace(records, results=results)
    beside = results.select("trainee", "date", "round", "_round_order", "test_type", *SOURCE)
    same_sheet = pl.all_horizontal(
        pl.col(name).eq_missing(pl.col(f"{name}_right")) for name in ("_file", "_sheet")
    )
    apart = (pl.col("date").dt.date() - pl.col("from")).abs()
    nearest = typed.join(beside, on="trainee").sort("index", apart, ~same_sheet)
    added = nearest.unique("index", keep="first", maintain_order=True).select(
        *beside.columns, "_passed", subject="instead", status=pl.lit(MEASURED), _set_aside=False
    )
    new = added.select(pl.col("subject").unique(maintain_order=True))
    new = new.join(records.subjects, on="subject", how="anti", maintain_order="left")
    return replace(
        records,
        results=pl.concat([results, added], how="diagonal"),
        subjects=pl.concat([records.subjects, new], how="diagonal"),
    )


def restated(records: Records, standard: Standard) -> list[tuple[str, ScoreTable]]:
    """Each recognised subject with each table that may score it."""
    events = recognise(standard, records)
    tables: dict[str, list[ScoreTable]] = {}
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


def _restated(table: ScoreTable, subject: Mapping[str, Any]) -> ScoreTable:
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


def _on_scale(table: ScoreTable, subject: Mapping[str, Any]) -> ScoreTable:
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
    lines, line = [], Threshold(0)
    for rank, word in enumerate(scale):
        line = listed.get(word, line)
        lines.append(replace(line, low=rank, high=rank))
    return replace(table, lines=tuple(lines))


def _refuse_other_units(records: Records, pairs: list[tuple[str, ScoreTable]]) -> None:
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
