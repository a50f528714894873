"""A column of results as a subject, a score and a state for each row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from drillwise.language import later
from drillwise.records.questions import Option
from drillwise.records.units import canonical, factor, known_unit
from drillwise.records.vocabulary import BRACKETS, label_key, meaning, plain, says
from drillwise.sheets import times
from drillwise.sheets.cells import Cells, Floats, Index, Mask
from drillwise.sheets.events import Event, event_named, women_first
from drillwise.sheets.fields import Fields
from drillwise.sheets.headers import Header, read_header
from drillwise.sheets.numbers import COMMA, POINT
from drillwise.sheets.scores import MEASURED, UNREADABLE, WORD, Hints, Scores, read_scores
from drillwise.sheets.subjects import Subject, Subjects
from drillwise.sheets.tables import Column

FORMAT_LABELS = {
    times.SECONDS: later("Seconds: {example}"),
    times.MINUTES_SECONDS: later("Minutes and seconds: {example}"),
    times.DECIMAL_MINUTES: later("Decimal minutes: {example}"),
    times.MMSS: later("Minutes and seconds run together: {example}"),
    POINT: later("The comma separates thousands"),
    COMMA: later("The comma is a decimal mark"),
}
ALL = slice(None)


@dataclass
class Outcomes:
    """Each array has an entry for each row of the table."""

    names: pl.Series
    subjects: Index
    """Places in `names`, whose last is null."""
    values: Floats
    states: NDArray[np.int8]
    is_retest: Mask


@dataclass(frozen=True)
class _Part:
    """The rows of a column that are of one subject."""

    subject: Subject
    header: Header


def read_outcomes(
    fields: Fields, column: Column, subjects: Subjects, sexes: pl.Series | None
) -> Outcomes:
    """`sexes`, one for each row, is needed only where men's and women's events share a column."""
    cells, codes = column.cells, column.cells.codes
    parts, index = _parts(fields, column, subjects, sexes)
    names = pl.Series([*(part.subject.name for part in parts), None], dtype=pl.String)

    # Most subjects of a long table are plain numbers, and are read all at once.
    plainly = read_scores(cells, Hints(Event(), chosen="number"))
    is_number = ~np.isnan(cells.numbers) & (plainly.states == MEASURED)
    is_odd = ~is_number & np.isin(plainly.states, (MEASURED, UNREADABLE, WORD))
    odd = _parts_with(
        cells, cells.has_text if fields.usual_mark == COMMA else is_odd, index, len(parts)
    )
    numbered = _parts_with(cells, is_number, index, len(parts))
    values = cells.spread(pl.Series(plainly.values)).to_numpy(writable=True)
    found = Outcomes(
        names, index, values, plainly.states[codes], cells.rows_with(plainly.is_retest)
    )

    hints = [_hints(fields, column, part) for part in parts]
    special = [i for i, hint in enumerate(hints) if i in odd or _needs_a_look(hint, parts[i])]
    for i, rows in _rows_of(index, special, len(parts)):
        own = cells if rows is ALL else cells.take(rows)
        scores = read_scores(own, hints[i])
        _adopt(fields, column, parts[i].subject, own, scores)
        found.values[rows], found.states[rows] = scores.values[own.codes], scores.states[own.codes]
    for i in sorted({*range(len(parts))} - {*special}):
        parts[i].subject.has_numbers |= i in numbered
        parts[i].subject.unit = parts[i].subject.unit or hints[i].unit
        column.format = "number" if column.format in (None, "number") else "mixed"
    if any(part.header.is_retest for part in parts):
        found.is_retest |= np.array([*(part.header.is_retest for part in parts), False])[index]
    return found


def _parts(
    fields: Fields, column: Column, subjects: Subjects, sexes: pl.Series | None
) -> tuple[list[_Part], Index]:
    """The column's subjects, and each row's place among them, which is past the last if none."""
    if column.subject is None:
        return _named_by_column(fields, column, subjects)
    pair = shared_events(fields, column)
    parts = [_Part(subjects.named(name), column.header) for name in pair or [column.subject]]
    if pair and sexes is not None:
        return parts, sexes.replace_strict({"F": 0, "M": 1}, default=2).to_numpy()
    return parts, np.full(len(column.cells), 2 if pair else 0, np.uint32)


def _parts_with(cells: Cells, is_wanted: Mask, index: Index, n_parts: int) -> set[int]:
    """The parts in which one of the wanted texts is found."""
    if not cells.counts[~is_wanted].any():
        return {*range(n_parts)}
    return {*np.bincount(index[cells.rows_with(is_wanted)]).nonzero()[0].tolist()}


def subject_named(label: str, subjects: Subjects, is_tidy: bool) -> tuple[str, Header]:
    """The subject that a cell names, less any bracketed unit or hint, and what the hints say."""
    if subjects.find(label) or (
        not re.search(r"[(\[【（]", label) and (is_tidy or not says("retest", label))
    ):
        return label, Header(label)
    header = read_header((label,))
    hints = [hint[1:-1] for hint in re.findall(BRACKETS, plain(label))]
    is_hint = (
        header.unit
        or header.time_hint
        or header.is_retest
        or any(meaning("sexes", hint) for hint in hints)
    )
    return (
        (header.name, header)
        if is_hint and header.name and header.role is None
        else (label, Header(label))
    )


def _named_by_column(
    fields: Fields, column: Column, subjects: Subjects
) -> tuple[list[_Part], Index]:
    table = fields.table
    naming = table.naming
    assert naming is not None
    code, measure = table.one("subject_code"), table.one("measure")
    cells = naming.cells
    first_rows = cells.first_rows
    parts: list[_Part] = []
    places = np.full(len(cells.texts), -1, np.int32)
    labels = cells.texts.to_list()
    # A subject goes by its commonest spelling.
    by_count = np.lexsort((-first_rows, cells.counts)).tolist()
    commonest = {label_key(labels[text]): labels[text] for text in by_count if labels[text]}
    for text in np.argsort(first_rows).tolist():
        if labels[text] is None or (row := int(first_rows[text])) < 0:
            continue
        name, header = subject_named(
            labels[text] if subjects.find(labels[text]) else commonest[label_key(labels[text])],
            subjects,
            table.is_tidy,
        )
        own_code, own_unit = (
            c.cells.text(row) if c and c is not naming else None for c in (code, measure)
        )
        unit = (
            header.unit
            or (own_unit and known_unit(own_unit))
            or (column.header.unit if column.header.unit != "points" else None)
        )
        part = _Part(
            subjects.named(name, own_code),
            replace(
                header, text="", unit=unit, time_hint=header.time_hint or column.header.time_hint
            ),
        )
        places[text] = len(parts)
        parts.append(part)
    # Spellings of one subject are read together.
    distinct = {part: i for i, part in enumerate(dict.fromkeys(parts))}
    merged = np.array([*(distinct[part] for part in parts), len(distinct)], np.uint32)
    return [*distinct], cells.spread(pl.Series(merged[places])).to_numpy()


def shared_events(fields: Fields, column: Column) -> tuple[str, str] | None:
    """The women's and the men's event, where a header such as 800米/1000米 names both."""
    halves = re.split(r"[/|、]|或| or ", column.subject or "")
    if len(halves) != 2 or column.chosen.subject:
        return None
    texts = re.split(r"[/|、](?![^(]*\))|或| or ", plain(column.header.text))
    names = [
        re.sub(
            r"^[男女][生子]?:?|[男女][生子]?$|^(wo)?men:? |^(fe)?male:? ", "", h.strip(), flags=re.I
        ).strip()
        for h in halves
    ]
    if names[0].isdecimal() and (ending := re.fullmatch(r"\d+(\D+)", names[1])):
        names[0] += ending[1]
    marks = [_sex_in(text) for text in texts]
    if {*marks} != {"M", "F"} and not all(event_named(name).is_known for name in names):
        return None
    if women := column.chosen.women:
        return (names[0], names[1]) if women == names[0] else (names[1], names[0])
    if {*marks} != {"M", "F"}:
        # A title may say so: 女生测800米,男生测1000米.
        clauses = [
            c for line in fields.table.block.captions[0].lines for c in re.split(r"[,;()\t]", line)
        ]
        marks = [
            next((_sex_in(c) for c in clauses if name in c and _sex_in(c)), None) for name in names
        ]
    is_first = marks[0] == "F" if {*marks} == {"M", "F"} else women_first(*names)
    if is_first is None:
        english = later("“{column}” seems to hold two events. Which do the women take?")
        options = [
            Option("{name}", fields.table.setting(column, "women"), name, {"name": name})
            for name in names
        ]
        options.append(
            Option(
                later("It is one subject"),
                fields.table.setting(column, "subject"),
                str(column.subject),
            )
        )
        fields.notes.questions.append(
            fields.table.question(english, column, options, column.cells.sample)
        )
        return None
    return (names[0], names[1]) if is_first else (names[1], names[0])


def _sex_in(text: str) -> str | None:
    men, women = (
        bool(says(name, text) or re.search(rf"\({letter}\)", text))
        for name, letter in (("men", "M"), ("women", "[FW]"))
    )
    return None if men == women else "M" if men else "F"


def _hints(fields: Fields, column: Column, part: _Part) -> Hints:
    subject, header = part.subject, part.header
    chosen = fields.notes.about_subject(*subject.names)
    event = event_named(subject.name)
    listed_unit = subject.unit if subject.listed or fields.table.is_tidy else None
    unit = canonical(chosen.unit or header.unit or listed_unit)
    if unit == "points" and event.timed and "分" in column.header.detail + header.detail:
        unit = "min"
    way = column.chosen.format or chosen.format
    return Hints(
        event,
        unit,
        header.time_hint or (None if header.unit else subject.time_hint),
        way,
        chosen.scale,
        fields.usual_mark,
        fields.table.is_tidy,
    )


def _needs_a_look(hints: Hints, part: _Part) -> bool:
    if hints.chosen or hints.scale or hints.time_hint or factor(hints.unit, part.subject.unit) != 1:
        return True
    return not (hints.is_tidy and hints.unit) and (hints.event.timed or hints.unit in ("s", "min"))


def _rows_of(index: Index, wanted: list[int], n_parts: int) -> Iterator[tuple[int, Index | slice]]:
    if n_parts == 1 and not index.any():
        yield from ((i, ALL) for i in wanted)
    elif wanted:
        order = np.argsort(index.astype(np.min_scalar_type(n_parts)), kind="stable")
        ends = np.cumsum([0, *np.bincount(index, minlength=n_parts)])
        yield from ((i, order[ends[i] : ends[i + 1]]) for i in wanted)


def _adopt(fields: Fields, column: Column, subject: Subject, cells: Cells, scores: Scores) -> None:
    """Put scores in their subject's unit, and keep what they tell about it."""
    block = fields.table.block
    subject.place = subject.place or (block.file, block.sheet)
    subject.words |= dict.fromkeys(cells.texts.filter(scores.states == WORD).to_list())
    if (scores.states == MEASURED).any():
        if scores.unit == "s" and not subject.has_numbers and subject.unit in ("min", "h"):
            subject.listed = {**subject.listed, **_in_seconds(subject)}
            subject.unit = "s"
        subject.has_numbers = True
        subject.unit = subject.unit or scores.unit
        if (scale := factor(scores.unit, subject.unit)) not in (None, 1):
            scores.values = np.round(scores.values * float(scale or 1), 9)
    column.format = scores.format if column.format in (None, scores.format) else "mixed"
    if scores.rivals:
        column.format = "in question"
        _ask_format(fields, column, subject, cells, scores.rivals)


def _in_seconds(subject: Subject) -> dict[str, str]:
    """The listed bounds of a subject that was listed in minutes."""
    typed = {name: subject.listed.get(name) for name in ("pass_mark", "minimum", "maximum")}
    scale = float(factor(subject.unit, "s") or 1)
    return {
        name: f"{float(text) * scale:.9g}"
        for name, text in typed.items()
        if text and re.fullmatch(r"\d+(\.\d+)?", text)
    }


def _ask_format(
    fields: Fields, column: Column, subject: Subject, cells: Cells, ways: list[str]
) -> None:
    table = fields.table
    samples = [text for text in cells.sample if re.fullmatch(r"[\d.,]+", text)] or cells.sample
    numbers = [float(text) for text in samples if re.fullmatch(r"\d+(\.\d+)?", text)]
    number = np.array([max(numbers[:20], key=lambda n: len(f"{n:g}"), default=0)])
    key = (
        table.setting(column, "format") if column.subject else ("subjects", subject.name, "format")
    )
    options = []
    for way in filter(FORMAT_LABELS.__contains__, ways):
        seconds = times.in_seconds(number, way)[0] if way in times.NUMBER_FORMATS else 0
        example = f"{number[0]:g} = {seconds // 60:.0f}:{seconds % 60:05.2f}".removesuffix(".00")
        options.append(Option(FORMAT_LABELS[way], key, way, {"example": example}))
    is_time = POINT not in ways
    if is_time:
        options.append(Option(later("They are not times"), key, "number"))
    question = table.question(
        later("How are the numbers in “{column}” meant?"), column, options, samples
    )
    question = question if column.subject else replace(question, column=subject.name)
    # Tidy numbers stay as they are meanwhile, which is all that a forecast needs.
    (
        fields.notes.deferred
        if table.is_tidy and is_time and not cells.words
        else fields.notes.questions
    ).append(question)
