"""Columns that hold one event for women and another for men, such as 800米/1000米."""

import re

from drillwise.language import later
from drillwise.records.questions import Option
from drillwise.records.vocabulary import BRACKETS, plain, says
from drillwise.sheets.evidence.headers import Header
from drillwise.sheets.extraction.fields import FieldReader
from drillwise.sheets.tables import Column
from drillwise.values.events import are_two, women_first

_BETWEEN = r"[/|、](?![^(]*\))|或| or "
_CLAUSE_END = r"[,;()\t。]|\. | (?=[男女])"
_SEX = re.compile(r"^[男女][生子]?[:测測]?|[男女][生子]?$|^((wo)?men|(fe)?male):? ", re.I)


def shared_events(fields: FieldReader, column: Column, header: Header) -> tuple[str, str] | None:
    """The women's event and the men's, if a header or a long table's subject names both."""
    if column.chosen.subject or not (found := _halves(header)):
        return None
    names, sexes = found
    if women := column.chosen.women or fields.table.answers.women.get(column.tag):
        is_first: bool | None = women == names[0] if women in names else None
    else:
        if {*sexes} != {"M", "F"}:  # a title may say: 女生测800米，男生测1000米
            lines = fields.table.block.captions[0].all_lines
            clauses = [c for line in lines for c in re.split(_CLAUSE_END, line) if _sex_in(c)]
            sexes = [
                next((_sex_in(c) for c in clauses if name.lower() in c.lower()), None)
                for name in names
            ]
        is_first = sexes[0] == "F" if {*sexes} == {"M", "F"} else women_first(*names)
    if is_first is None and (women or not column.subject):
        return None
    if is_first is None:
        key = fields.table.answer_key("women", column.tag)
        options = [Option(later("It is one subject"), key, column.subject)]
        options += [Option("{name}", key, name, {"name": name}) for name in names]
        english = later("“{column}” seems to hold two events. Which do the women take?")
        fields.notes.questions.append(fields.table.question(english, column, options))
        return None
    return (names[0], names[1]) if is_first else (names[1], names[0])


def _halves(header: Header) -> tuple[list[str], list[str | None]] | None:
    """Two events' names, and the sex that is written beside each."""
    text = plain(header.text)
    choices = [(re.split(_BETWEEN, header.name), re.split(_BETWEEN, text))]
    # As in 耐力跑(男1000米/女800米).
    choices += [
        (parts := re.split("[/,;]", hint[1:-1]), parts) for hint in re.findall(BRACKETS, text)
    ]
    for i, (halves, texts) in enumerate(choices):
        names = [_SEX.sub("", half.strip()).strip() for half in halves]
        if len(names) != 2 or not all(names):
            continue
        if names[0].isdecimal() and (ending := re.fullmatch(r"\d+(\D+)", names[1])):
            names[0] += ending[1]
        sexes = [_sex_in(text) for text in texts[:2]]
        if are_two(*names) or (not i and {*sexes} == {"M", "F"}):
            return names, sexes
    return None


def _sex_in(text: str) -> str | None:
    men = bool(says("men", text) or "(M)" in text)
    women = bool(says("women", text) or re.search(r"\([FW]\)", text))
    return None if men == women else "M" if men else "F"
