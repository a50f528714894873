"""What one column's header says: a role or a subject, and hints such as a unit or a date."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from drillwise.records.units import known_unit
from drillwise.records.vocabulary import (
    BRACKETS,
    folded,
    key,
    meaning,
    meanings,
    pattern,
    plain,
    role_of,
    says,
    words,
)
from drillwise.values.dates import DATE_IN_TEXT, readings
from drillwise.values.events import event_named
from drillwise.values.times import FRACTIONS

OUTCOMES = ("score", "points", "grade")
OF_A_SUBJECT = (*OUTCOMES, "date", "status", "examiner", "place", "comment")
"""Roles whose column may be about one subject, as in "Run date"."""
TIME_HINTS = ("mmss", "minutes.seconds", "decimal-minutes", "clock")
_OF_A_PERSON = ("trainee", "national_id", "name", "private", "sex", "unit")
_CLOCK = r"(\d\d?)['’′分:]([0-5]\d)(?!\d)"
_AMOUNT = r"(?i)(\d|\b(one|two|three|per|a)|hundred|\dm)[ _]+[a-z]+"
"""In "Sit-ups (1 min)" or "Ball throw, 2 kg" the unit is not that of the results."""
_EXAMPLE_AFTER = rf" (例?如|e\.g\.)?:? ?{_CLOCK}.*"


@dataclass(frozen=True)
class Header:
    text: str
    name: str = ""
    """Less hints and role words: the subject or attribute that the column is about."""
    role: str | None = None
    is_exact: bool = False
    """The role comes from the whole header, not from a part of it."""
    is_raw: bool = False
    """It says that it holds raw results, which "Score" alone does not."""
    unit: str | None = None
    time_hint: str | None = None
    date: str | None = None
    round: str | None = None
    attempt: int = 0
    is_best: bool = False
    is_retest: bool = False
    detail: str = ""
    """What tells it from another column of the same name."""

    @property
    def protocol(self) -> str:
        """What makes it another test under one name, as in "Sit-ups (2 min)" or "Quiz (2)"."""
        return (
            self.detail if re.fullmatch(r"[\d.]+ ?[^\d\s]{0,7}|[一二两三]分钟", self.detail) else ""
        )

    @property
    def occasion(self) -> tuple[object, ...]:
        """What tells apart several columns of one subject's results."""
        return self.date, self.round, self.attempt, self.is_retest, self.is_best


def read_headers(texts: Sequence[tuple[str, ...]]) -> list[Header]:
    """A table's headers, which shed light on each other."""
    headers = [read_header(_unnumbered(parts)) for parts in texts]
    if exported := _gradebook([parts[0] if parts else "" for parts in texts], headers):
        return exported
    fields = _repeated_fields(texts)
    groups = {
        parts[0]
        for parts, h in zip(texts, headers, strict=True)
        if len(parts) > 1
        and parts[0] in h.detail
        and h.role in (None, *OF_A_SUBJECT)
        and parts[-1] not in fields
    }
    for i, (parts, header) in enumerate(zip(texts, headers, strict=True)):
        if i and parts and parts[-1] in fields and parts != texts[i - 1]:
            is_first = len(parts) > 1 and parts[:-1] != texts[i - 1][:-1]
            role = read_header(parts[-1:]).role
            word = role if role in ("points", "grade") else "raw" if is_first else "score"
            headers[i] = read_header((*parts[:-1], word))
        elif len(parts) > 1 and header.role in OF_A_SUBJECT and header.name in groups:
            headers[i] = read_header(parts[1:])  # "Results" over 得分 names no subject
    return [replace(h, text=" ".join(parts)) for h, parts in zip(headers, texts, strict=True)]


def _gradebook(texts: list[str], headers: list[Header]) -> list[Header] | None:
    """In a learning platform's export, all is ignored that is not a mark or about the person."""
    for form in words("gradebooks").values():
        signs = form["sign"], form.get("needs", "")
        if not all(any(re.search(sign, text) for text in texts) for sign in signs):
            continue
        found: list[Header] = []
        for text, header in zip(texts, headers, strict=True):
            marks = (
                re.fullmatch(form["marks"], text)
                if text + form.get("beside", "") in texts
                else None
            )
            # Moodle may show one mark in several ways.
            if marks and not ("Real" in form["marks"] and marks[1] in (h.name for h in found)):
                found.append(Header(text, marks[1], "score", True, True, "points"))
            elif header.role in _OF_A_PERSON and not marks and " - " not in text:
                found.append(replace(header, text=text, is_exact=True))
            else:
                found.append(Header(text, "", "ignore", is_exact=True))
        return found if any(header.role == "score" for header in found) else None
    return None


def _unnumbered(parts: tuple[str, ...]) -> tuple[str, ...]:
    """Programs make repeated headers unique, as in "Points.1"."""
    stem = re.sub(r"[._ ]?\d\d?$", "", parts[-1]) if parts else ""
    return (*parts[:-1], stem) if role_of(stem) == "points" and _is_role_word(stem) else parts


def _repeated_fields(texts: Sequence[tuple[str, ...]]) -> set[str]:
    """Unknown words that come again with each subject, and so mean its result or its points."""
    above: dict[str, list[tuple[str, ...]]] = {}
    for parts in filter(None, texts):
        above.setdefault(parts[-1], []).append(parts[:-1])
    repeated = {word: read_header((word,)) for word, groups in above.items() if len(groups) > 1}
    # Such words could be subjects under several occasions, but not beside a plain 得分.
    scored = {
        group
        for word, own in repeated.items()
        if own.role in ("points", "derived") or (own.role in OUTCOMES and not own.name)
        for group in above[word]
    }

    def is_subject(group: tuple[str, ...]) -> bool:
        header = read_header(group)
        return not group or bool(
            header.name and (group in scored or header.unit or event_named(header.name).is_known)
        )

    def follows_subjects(word: str) -> bool:
        places = [i for i, parts in enumerate(texts) if parts == (word,)]
        between = (texts[i + 1 : j] for i, j in pairwise(places))
        return all(any(parts and parts[-1] not in repeated for parts in run) for run in between)

    return {
        word
        for word, own in repeated.items()
        if own.name
        and own.role in (None, "category", *OUTCOMES)
        and not any(own.occasion)
        and not (event_named(own.name).is_known or says("side", own.name))
        and any(map(is_subject, above[word]))
        and (any(above[word]) or follows_subjects(word))
    }


@lru_cache(2**14)
def read_header(parts: tuple[str, ...]) -> Header:
    """`parts` are the header's texts from the top down."""
    parts = tuple(re.sub(r"(?<=.)(--|——).*", "", part) for part in parts)  # an instruction
    whole = plain(" ".join(parts))
    hints = [found[1:-1].strip() for found in re.findall(BRACKETS, whole)]
    header = Header(" ".join(parts), time_hint=time_hint_in(whole))
    names: list[str] = []
    for depth, part in enumerate(reversed(parts)):
        bare = re.sub(_EXAMPLE_AFTER, "", re.sub(BRACKETS, " ", plain(part))).strip(" *:-—")
        header, name = _read_part(header, bare, role_of(bare if depth else part), "".join(names))
        if name and (not names or _is_narrowed_by(name, names[0])):
            names.insert(0, name)
        elif name:
            hints.append(name)
    for hint in hints:
        header = _read_hint(header, hint)
    sides = [
        hint
        for hint in hints
        if (found := says("side", hint)) and len(found[0]) >= len(hint) / 2.5 and hint != "l"
    ]
    name = " ".join([*names, *sides])
    if header.unit is None and header.time_hint not in (None, "decimal-minutes"):
        header = replace(header, unit="s")
    return replace(header, name=name, detail=" ".join(hints))


def time_hint_in(text: str) -> str | None:
    """How a text says that times are typed, by a word or by an example such as 3'25 输入325."""
    if found := re.search(_CLOCK, text):
        minutes, seconds = found.groups()
        spellings = {
            minutes + seconds: "mmss",
            f"{minutes}.{seconds}": "minutes.seconds",
            str(int(minutes) * 60 + int(seconds)): "seconds",
        }
        numbers = re.findall(r"\d+(?:\.\d+)?", text.replace(found[0], " "))
        if hints := [spellings[number] for number in numbers if number in spellings]:
            return hints[-1]
    if found := re.search(r"([\d.]*\d) ?(?:s|秒)\D{1,9}(\d+)\)", folded(text)):  # 7.5秒输入75
        typed = {
            f"{float(found[1]) * by:g}": way
            for way, by in FRACTIONS.items()
            if found[1].count(".") < 2
        }
        if found[2] in typed:
            return typed[found[2]]
    return next((hint for hint in TIME_HINTS if pattern("units", hint).search(folded(text))), None)


def _read_part(header: Header, text: str, role: str | None, below: str) -> tuple[Header, str]:
    """The header with what one of its texts adds, and the name that is left of the text.

    `below` is the name that the texts under this one gave.
    """
    is_sure = (
        _is_role_word(text)
        or role in ("derived", "ignore", "attribute")
        or not event_named(text).is_known
    )
    if (
        role
        and role not in OF_A_SUBJECT
        and is_sure
        and not (role == "attempt" and says("retest", text))
    ):
        return _with_role(header, text, role, below)
    header, text = _without_occasion(header, text)
    role, is_exact = role_of(text) if text else None, _is_role_word(text)
    if role in OF_A_SUBJECT:
        if not header.role:
            is_raw = role == "score" and bool(says("raw", text))
            header = replace(header, role=role, is_exact=is_exact and not below, is_raw=is_raw)
        stem = (
            ""
            if is_exact
            else _cut(text, pattern("headers", str(role)).search(folded(text).replace("_", " ")))
        )
        return header, "" if role_of(stem) in OF_A_SUBJECT or says("any_test", stem) else stem
    if meaning("sexes", text) and text != "m":
        return header, ""
    if known_unit(text) or says("bare_measure", text) or _is_time_hint(text):
        unit = header.unit or known_unit(text)
        return replace(header, role=header.role or "score", is_raw=True, unit=unit), ""
    for word in ("raw", "score"):
        if found := says(word, text):
            header = replace(header, role=header.role or "score", is_raw=word == "raw")
            text = _cut(text, found)
            if says("any_test", text):
                return replace(header, is_exact=not below), ""
    return _without_unit(header, text)


def _with_role(header: Header, text: str, role: str, below: str) -> tuple[Header, str]:
    """Over other texts, a role's word may only name their group, as "Subjects" does."""
    is_group = role in ("subject", "trainee", "category", "unit") or event_named(below).is_known
    if header.role not in (None, "score", "points", "grade") or (below and is_group):
        return header, ""
    if header.role in ("points", "grade") and role != "ignore":
        role = "derived"
    if role == "subject" and header.role:
        return header, ""
    unit = header.unit or known_unit(re.split("[ _/]", text)[-1]) if "_" in role else header.unit
    return replace(header, role=role, is_exact=_is_role_word(text), unit=unit), text


def _is_role_word(text: str) -> bool:
    return key(text) in meanings("headers", "roles")


def _without_occasion(header: Header, text: str) -> tuple[Header, str]:
    """Take out a date, a round, or the number of an attempt."""
    if (found := DATE_IN_TEXT.search(folded(text))) and readings(found[0], 2000):
        header, text = replace(header, date=found[0]), _cut(text, found).removesuffix("00:00:00")
    if found := says("round", text):
        rest = _cut(text, found)
        is_subject = event_named(rest).is_known or found[0] in ("pre", "post")
        if not rest or is_subject or role_of(rest) == "score" or says("plain_title", rest):
            header = replace(header, round=text[found.start() : found.end()].strip())
            text = rest if is_subject else ""
    if found := says("attempt", text) or re.fullmatch("([1-5])", text):
        digit = next(filter(None, found.groups()))
        number = int(digit) if digit.isascii() else "一二三四五".index(digit) + 1
        header, text = replace(header, attempt=number), _cut(text, found)
    if found := says("best", text):
        header, text = replace(header, is_best=True), _cut(text, found)
    if found := says("retest", text):
        header, text = replace(header, is_retest=True), _cut(text, found)
    return header, text


def _without_unit(header: Header, text: str) -> tuple[Header, str]:
    """A unit that is not in brackets: 握力/kg loses it, and `jump_cm` keeps it in its name."""
    if found := re.fullmatch(r"(.*[^\d\s]) ?/ ?\d+", text):  # a mark out of so many
        return replace(header, unit=header.unit or "points"), found[1]
    found = re.fullmatch(r"(.*[^\s/_,])([ /_,]+)([^\s/_,]+)", re.sub(" ?[单單]位: ?", "/", text))
    if not found or re.search(_AMOUNT + "$", text) or says("rate", text):
        return header, text
    if found[3] in ("in", "l", "L", "M", "S", "H", "times") and found[2] + found[3] != "_in":
        return header, text
    if known_unit(found[3]) or _is_time_hint(found[3]):
        header = replace(header, unit=header.unit or known_unit(found[3]))
        return header, found[1] if found[2].strip(" _") else text
    return header, text


def _read_hint(header: Header, hint: str) -> Header:
    if says("rate", hint) or hint.isdecimal():
        return replace(header, unit=header.unit or (None if hint.isdecimal() else hint))
    header, rest = _without_occasion(header, hint)
    pieces = re.split(r"[,;、 ]|[单單]位:", re.sub(_AMOUNT, "", rest))
    units = map(
        known_unit, [rest, *(piece for piece in pieces if piece != "in")] if rest != "M" else []
    )
    unit = header.unit or next(filter(None, units), None)
    if header.role is None and role_of(rest) == "points":
        header = replace(header, role="score")  # which is points only beside a raw namesake
    return replace(header, unit=unit)


def _is_time_hint(text: str) -> bool:
    return any(pattern("units", hint).fullmatch(folded(text)) for hint in TIME_HINTS)


def _is_narrowed_by(upper: str, lower: str) -> bool:
    """Whether 握力 over 左手 is one name, rather than a group over a subject."""
    return not event_named(lower).is_known and (
        event_named(upper).is_known or bool(says("side", lower))
    )


def _cut(text: str, found: re.Match[str] | None) -> str:
    if not found:
        return text
    return " ".join(f"{text[: found.start()]} {text[found.end() :]}".split()).strip(" _-/:,")
