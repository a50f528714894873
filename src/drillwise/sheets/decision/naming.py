"""The subject of each column: from its header, the column that it is about, or a title."""

import re
from dataclasses import replace

from drillwise.records.vocabulary import folded, label_key, pattern, plain, role_of, says
from drillwise.sheets.evidence.headers import OF_A_SUBJECT, read_header
from drillwise.sheets.evidence.signs import Signs
from drillwise.sheets.evidence.survey import Survey
from drillwise.sheets.tables import Column
from drillwise.values.dates import DATE_IN_TEXT
from drillwise.values.events import event_named


def named_subjects(columns: list[Column], survey: Survey, chosen: str | None) -> list[Column]:
    """`chosen` is the user's word on the subject of the whole table."""
    title = chosen or _known_title(survey)
    is_long = survey.naming and columns[survey.naming.index].role in ("subject", "subject_code")
    named = {}
    for column, signs in zip(columns, survey.columns, strict=True):
        if signs in survey.pairs:
            column = replace(column, named_by=survey.pairs[signs].index)
        elif signs in survey.pairs.values():
            column = replace(column, subject="")
        elif column.role == "score" and (not is_long or column.chosen.subject):
            column = _named(column, signs, survey, title, chosen)
        named[signs] = column
    for signs, column in named.items():
        if column.role in OF_A_SUBJECT[1:] and (owner := survey.owner(signs)):
            named[signs] = replace(column, subject=named[owner].subject or owner.header.name)
    return [*named.values()]


def _named(
    column: Column, signs: Signs, survey: Survey, title: str | None, chosen: str | None
) -> Column:
    header = column.header
    if column.chosen.subject or (header.name and signs is not survey.last_resort):
        alike = [c.header for c in survey.namesakes.get(signs.stem, ()) if c in survey.wide_results]
        is_other = any(
            (label_key(h.name), h.occasion) == (label_key(header.name), header.occasion)
            and h.detail != header.detail
            for h in alike
        ) and not (says("men", header.detail) or says("women", header.detail))
        name = f"{header.name} {header.detail}".strip() if is_other else header.name
        return replace(column, subject=column.chosen.subject or name)
    if any(header.occasion[2:]) and (latest := survey.latest_before(signs)):
        return replace(column, subject=latest.header.name)  # its retest, or another attempt
    lines = survey.block.captions[0].lines
    # Midterm and final are subjects, unless they are known to be times at which one was taken.
    is_own = header.round and not title and says("part_of_a_course", header.round)
    titles = map(_subject_in, [*lines[-2 if survey.block.sheet else -1 :][:1], *lines])
    title = title or next(filter(None, titles), None)
    if survey.has_named_results or is_own or not header.text:
        subject = header.round or column.label
        return replace(column, subject=subject, header=replace(header, round=None))
    if title is None:
        is_dated = header.date or header.round
        return replace(column, subject=lines[-1] if is_dated else column.label)
    about = read_header((title,))
    unit, hint = header.unit or about.unit, header.time_hint or about.time_hint
    header = replace(header, unit=unit, time_hint=hint)
    return replace(column, subject=chosen or about.name or title, header=header)


def _known_title(survey: Survey) -> str | None:
    caption = survey.block.captions[0]
    titles = map(_subject_in, caption.lines)
    events = (title for title in titles if event_named(read_header((title,)).name).is_known)
    return caption.facts.get("subject") or min(events, key=len, default=None)


def _subject_in(line: str) -> str:
    """A title less its date, unit, round and the words that any title has."""
    text = plain(line.split("\t")[0])
    others = [pattern("cells", name) for name in ("unit", "round", "plain_title", "retest")]
    for other in (DATE_IN_TEXT, *others, re.compile(r"20\d\d年|[男女][生子]|\(\W*\)")):
        for found in reversed([*other.finditer(folded(text))]):
            text = plain(f"{text[: found.start()]} {text[found.end() :]}")
    return text.strip(" _-:,") if len(text) <= 40 and role_of(text) != "date" else ""
