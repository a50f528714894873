"""What titles, and the names of sheets and files, say about the rows under them."""

import datetime
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from drillwise.records.tables import DIAGNOSTIC
from drillwise.records.vocabulary import folded, plain, role_of, says
from drillwise.values.dates import DATE_IN_TEXT, readings

LABELLED = ("unit", "place", "examiner", "subject", "round", "category")


@dataclass
class Caption:
    lines: list[str]
    """Nearest first: section heading, titles, sheet name, file name."""
    facts: dict[str, str] = field(default_factory=dict)
    dates: dict[str | None, datetime.datetime] = field(default_factory=dict)
    """The test day, in each order of day and month that it could be written in."""
    year: int | None = None
    is_retest: bool = False
    test_type: str | None = None
    footers: list[str] = field(default_factory=list)

    @property
    def all_lines(self) -> list[str]:
        """Those that may explain a column, as notes under the table do."""
        return [*self.lines, *self.footers]


def line_of(row: Iterable[str | None]) -> str:
    """A row's texts. A label in one cell and its value in the next become "label: value"."""
    texts = [plain(text) for text in dict.fromkeys(row) if text]
    line = ""
    for text in texts[:-1]:
        is_label = text.endswith(":") or (
            ":" not in text and role_of(text) and not line.endswith(":")
        )
        line += f"{text.rstrip(':')}:" if is_label else f"{text}\t"
    return line + "".join(texts[-1:])


def read_caption(titles: list[str], names: list[str], footers: list[str]) -> Caption:
    caption = Caption([*titles, *names], footers=footers)
    years = (
        re.search(r"(?<!\d)(?<!lass of )20\d\d(?!\d|[米m级級届屆])", line) for line in caption.lines
    )
    caption.year = next((int(found[0]) for found in years if found), None)
    headings = [line for line in caption.lines if len(line) <= 40 and ":" not in line]
    for line in (*titles, *footers):
        for label, value in re.findall(r"([^\t:]+): ?([^\t:]+?)(?= ?\t|$| [^\s:]+:)", line):
            if (role := role_of(label)) in LABELLED and (line in titles or role != "unit"):
                caption.facts.setdefault(str(role), value.strip())
    for line in headings:
        if found := says("unit", line):
            caption.facts.setdefault("unit", plain(line)[found.start() : found.end()])
        if bool(says("men", line)) != bool(says("women", line)) and not re.search("[,;/(]", line):
            caption.facts.setdefault("sex", "M" if says("men", line) else "F")
    caption.is_retest = any(says("retest", re.sub("[含及与和]补.", "", line)) for line in headings)
    caption.test_type = DIAGNOSTIC if any(says(DIAGNOSTIC, line) for line in headings) else None
    # A bare date under a table is the day on which it was signed.
    dated = [
        *titles,
        *(line for line in footers if re.search("(?i)[测考][试核验][日时]|test", line)),
    ]
    days = (day for line in (*dated, *names) for day in _test_days(line, caption.year))
    caption.dates = next(days, {})
    return caption


def _in_digits(text: str) -> str:
    """Folded text in which 二〇二六年三月十五日 is 2026年3月15日."""

    def number(found: re.Match[str]) -> str:
        digits = found[0].translate(str.maketrans("〇○零一二三四五六七八九", "000123456789"))
        tens, has_tens, ones = digits.partition("十")
        return f"{tens or 1}{ones or 0}" if has_tens else digits

    return re.sub("[〇○零一二三四五六七八九十]+(?=[年月日])", number, folded(text))


def _test_days(line: str, year: int | None) -> Iterator[dict[str | None, datetime.datetime]]:
    for text in map(_in_digits, line.split("\t")):
        start = 0
        for found in DATE_IN_TEXT.finditer(text):
            before = text[max(start, found.start() - 30) : found.start()]
            start = found.end()
            # Words after a date are about it, unless they are the label of something else.
            after = "" if re.match(r" ?[^\s:]+( \w+)?:", text[start:]) else text[start : start + 3]
            is_other = says("not_a_test_day", before) or says("not_a_test_day", after)
            is_other = None if says("roster", text) else is_other  # its day is when it was made
            if not is_other and (dates := readings(found[0], year)):
                yield dates
