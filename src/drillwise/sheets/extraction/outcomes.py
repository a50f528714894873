"""A column of results as a subject, a score and a state for each row."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from drillwise.errors import InputError
from drillwise.language import later
from drillwise.records.problems import Fault
from drillwise.records.questions import Option
from drillwise.records.units import canonical, factor, known_unit
from drillwise.records.vocabulary import label_key
from drillwise.sheets.evidence.headers import Header, time_hint_in
from drillwise.sheets.extraction.fields import FieldReader
from drillwise.sheets.extraction.shared_columns import shared_events
from drillwise.sheets.extraction.subjects import Subject, Subjects, hinted
from drillwise.sheets.tables import IN_QUESTION, Column, Table
from drillwise.values import times
from drillwise.values.cells import Cells, Floats, Index, Mask
from drillwise.values.events import KnownEvent, event_named
from drillwise.values.numbers import COMMA, POINT, WHOLE_UNITS
from drillwise.values.scores import MEASURED, UNREADABLE, WORD, Hints, ScoreReading, read_scores

FORMAT_LABELS = {
    times.SECONDS: later("Seconds: {example}"),
    times.MINUTES_SECONDS: later("Minutes and seconds: {example}"),
    times.DECIMAL_MINUTES: later("Decimal minutes: {example}"),
    times.MMSS: later("Minutes and seconds run together: {example}"),
    POINT: later("1,234 is over a thousand, and 1.234 is not"),
    COMMA: later("1.234 is over a thousand, and 1,234 is not"),
}
CONTRADICTED = Fault(
    later("A column's cells rule out the format that was confirmed for its layout."),
    later("They are read as they show themselves to be. Check the column."),
)
ALL = slice(None)


@dataclass
class Outcomes:
    """Each array has an entry for each row of the table."""

    subjects: pl.Series
    has_subject: Mask
    values: Floats
    states: NDArray[np.int8]
    is_retest: Mask


@dataclass(frozen=True)
class _Part:
    """The rows of a column that are of one subject."""

    subject: Subject
    header: Header


def read_outcomes(
    fields: FieldReader, column: Column, subjects: Subjects, sexes: Callable[[], pl.Series]
) -> Outcomes:
    """`sexes` gives each row's, which matters where men's and women's events share a column."""
    cells, codes = column.cells, column.cells.codes
    parts, index = _parts(fields, column, subjects, sexes)
    names = pl.Series([*(part.subject.name for part in parts), None], dtype=pl.String)

    # Most subjects of a long table are plain numbers, and are read all at once.
    plainly = read_scores(cells, Hints(KnownEvent(), chosen="number"))
    is_number = ~np.isnan(cells.numbers) & (plainly.states == MEASURED)
    is_odd = ~is_number & np.isin(plainly.states, (MEASURED, UNREADABLE, WORD))
    odd = _parts_with(
        cells, cells.has_text if fields.usual_mark == COMMA else is_odd, index, len(parts)
    )
    numbered = _parts_with(cells, is_number, index, len(parts))
    found = Outcomes(
        names[index],
        index < len(parts),
        plainly.values[codes],
        plainly.states[codes],
        cells.rows_with(plainly.is_retest),
    )

    hints = [_hints(fields, column, part) for part in parts]
    special = [i for i, hint in enumerate(hints) if i in odd or _needs_a_look(hint, parts[i])]
    for i, rows in _rows_of(index, special, len(parts)):
        own = cells if rows is ALL else cells.take(rows)
        scores = read_scores(own, hints[i])
        answer = fields.table.answers.formats.get(_tag(column, parts[i].subject))
        if answer and scores.rivals and answer in (*scores.rivals, "number"):
            scores = read_scores(own, replace(hints[i], chosen=answer))
        elif answer in times.NUMBER_FORMATS and scores.format not in (answer, "m:ss"):
            fields.note(CONTRADICTED, column, np.arange(len(cells))[rows][:1])
        _adopt(fields, column, parts[i].subject, own, scores)
        found.values[rows], found.states[rows] = scores.values[own.codes], scores.states[own.codes]
    for i in sorted({*range(len(parts))} - {*special}):
        parts[i].subject.has_numbers |= i in numbered
        parts[i].subject.unit = parts[i].subject.unit or hints[i].unit
        column.format = "number" if column.format in (None, "number") else "mixed"
    column.unit = parts[0].subject.unit if column.subject and parts else None
    if any(part.header.is_retest for part in parts):
        found.is_retest |= np.array([*(part.header.is_retest for part in parts), False])[index]
    return found


def _parts(
    fields: FieldReader, column: Column, subjects: Subjects, sexes: Callable[[], pl.Series]
) -> tuple[list[_Part], Index]:
    """The column's subjects, and each row's place among them, which is past the last if none."""
    table, parts = fields.table, dict[_Part, int]()
    places: list[list[int]] = []
    labels, codes = _labels(table, column, subjects)
    for header, code in labels:
        is_listed = not column.subject and (table.is_tidy or subjects.is_listed(header.name))
        pair = None if is_listed else shared_events(fields, column, header)
        name = subjects.by_protocol(header) if column.subject else header.name
        named = [subjects.named(name) for name in pair] if pair else [subjects.named(name, code)]
        if column.subject:
            named[0].is_listed |= bool(column.chosen.subject) or header.role not in (None, "score")
            named[0].detail = named[0].detail or header.detail
        hints = replace(header, text="", name="")
        places.append([parts.setdefault(_Part(subject, hints), len(parts)) for subject in named])
    # A row for each label, with the part of women, of men and of those whose sex is unknown.
    by_sex = [own * 3 if len(own) == 1 else [*own, len(parts)] for own in [*places, [len(parts)]]]
    lookup = np.array(by_sex, np.uint32)
    if all(len(own) == 1 for own in places):
        return [*parts], lookup[:, 0][codes]
    sex = sexes().replace_strict({"F": 0, "M": 1}, default=2, return_dtype=pl.UInt32).to_numpy()
    if len(sex) and (sex == 2).all():
        raise InputError(
            "{file}: “{column}” holds one event for women and another for men, "
            "but no table gives anyone's sex. Add a column for it.",
            file=table.name,
            column=column.label,
        )
    return [*parts], lookup[codes, sex]


def _parts_with(cells: Cells, is_wanted: Mask, index: Index, n_parts: int) -> set[int]:
    """The parts in which one of the wanted texts is found."""
    if not cells.counts[~is_wanted].any():
        return {*range(n_parts)}
    return {*np.bincount(index[cells.rows_with(is_wanted)]).nonzero()[0].tolist()}


def _labels(
    table: Table, column: Column, subjects: Subjects
) -> tuple[list[tuple[Header, str | None]], Index]:
    """What names a column's subjects, each with its code, and each row's place among these."""
    if column.subject is not None:
        return [(replace(column.header, name=column.subject), None)], np.zeros(
            len(column.cells), np.uint8
        )
    naming = table.naming if column.named_by is None else table.columns[column.named_by]
    assert naming is not None
    cells, texts = naming.cells, naming.cells.texts.to_list()
    used = [text for text in np.argsort(cells.first_rows).tolist() if texts[text]]
    # A subject goes by its commonest spelling, and all its spellings are read together.
    by_count = sorted(used, key=lambda t: (cells.counts[t], -cells.first_rows[t]))
    commonest = {label_key(texts[t]): texts[t] for t in by_count}
    of_column = column.header.unit if column.header.unit != "points" else None
    # Where several columns are results of each row's subject, each is a subject of its own.
    others = [
        c for c in table.having("score") if c.header.role in (None, "subject") and c.header.name
    ]
    part = f" {column.header.name}" * (len(others) > 1 and column in others)
    labels = []
    for text in used:
        label = texts[text] if subjects.find(texts[text]) else commonest[label_key(texts[text])]
        own = Header(label, label) if subjects.find(label) else hinted(label)
        code, measure = (
            c.cells.text(int(cells.first_rows[text])) if c else None
            for c in (table.one("subject_code"), table.one("measure"))
        )
        header = Header(
            label,
            own.name + part,
            unit=own.unit or known_unit(measure or "") or of_column,
            time_hint=own.time_hint or time_hint_in(measure or "") or column.header.time_hint,
            is_retest=own.is_retest,
            detail=own.detail,
        )
        labels.append((header, code if code != texts[text] else None))
    places = np.full(len(texts), len(used), np.min_scalar_type(len(used)))
    places[used] = np.arange(len(used))
    return labels, places[cells.codes]


def _hints(fields: FieldReader, column: Column, part: _Part) -> Hints:
    subject, header, is_tidy = part.subject, part.header, fields.table.is_tidy
    chosen, event = fields.notes.about_subject(*subject.names), event_named(subject.event_name)
    listed_unit = subject.unit if subject.is_listed or is_tidy else None
    unit = canonical(chosen.unit or header.unit or listed_unit)
    if unit == "points" and event.timed and "分" in header.detail + (listed_unit or ""):
        unit = "min"
    elif event.unit == "reps" and header.unit in ("s", "min") and not chosen.unit:
        unit = "reps"  # as in "Sit-ups/min"
    time_hint = header.time_hint or (None if header.unit else subject.time_hint)
    way = column.chosen.format or chosen.format
    return Hints(
        event, unit, time_hint, way, chosen.scale, fields.usual_mark, is_tidy, fields.noted_times
    )


def _needs_a_look(hints: Hints, part: _Part) -> bool:
    if hints.chosen or hints.scale or hints.time_hint or factor(hints.unit, part.subject.unit) != 1:
        return True
    return not (hints.is_tidy and hints.unit) and (
        hints.event.timed or hints.unit in ("s", "min", *WHOLE_UNITS)
    )


def _rows_of(index: Index, wanted: list[int], n_parts: int) -> Iterator[tuple[int, Index | slice]]:
    if n_parts == 1 and not index.any():
        yield from ((i, ALL) for i in wanted)
    elif wanted:
        order = np.argsort(index.astype(np.min_scalar_type(n_parts)), kind="stable")
        ends = np.cumsum([0, *np.bincount(index, minlength=n_parts)])
        yield from ((i, order[ends[i] : ends[i + 1]]) for i in wanted)


def _adopt(
    fields: FieldReader, column: Column, subject: Subject, cells: Cells, scores: ScoreReading
) -> None:
    """Put scores in their subject's unit, and keep what they tell about it."""
    block = fields.table.block
    subject.place = subject.place or (block.file, block.sheet)
    subject.words |= dict.fromkeys(cells.texts.filter(scores.states == WORD).to_list())
    if (scores.states == MEASURED).any():
        if scores.unit == "s" and not subject.has_numbers and subject.unit in ("min", "h"):
            subject.unit = "s"
        subject.format = subject.format or scores.format
        subject.has_numbers = True
        subject.unit = subject.unit or scores.unit
        if (scale := factor(scores.unit, subject.unit)) not in (None, 1):
            scores.values = np.round(scores.values * float(scale or 1), 9)
    column.format = scores.format if column.format in (None, scores.format) else "mixed"
    if scores.rivals:
        column.format = IN_QUESTION
        _ask_format(fields, column, subject, cells, scores)


def _tag(column: Column, subject: Subject) -> str:
    """What an answer about a format is kept under: a subject's own header, or else its name."""
    return column.tag if column.subject and column.header.name else subject.name


def _ask_format(
    fields: FieldReader, column: Column, subject: Subject, cells: Cells, scores: ScoreReading
) -> None:
    table, ways = fields.table, scores.rivals
    samples = [text for text in cells.sample if re.fullmatch(r"[\d.,]+", text)] or cells.sample
    numbers = cells.numbers[cells.numbers > 0]
    key = table.answer_key("formats", _tag(column, subject))
    options = [
        Option(FORMAT_LABELS[way], key, way, {"example": times.example(numbers, way)})
        for way in ways
        if way in FORMAT_LABELS
    ]
    is_time = POINT not in ways
    if is_time:
        options.append(Option(later("They are not times"), key, "number"))
    english = later("How are the numbers in “{column}” meant?")
    question = table.question(english, column, options, samples)
    # Tidy numbers stay as they are meanwhile, which is all that a forecast needs.
    can_wait = table.is_tidy and is_time and scores.format == "number"
    asked = fields.notes.deferred if can_wait else fields.notes.questions
    asked.append(question if column.subject else replace(question, column=subject.name))
