"""The results that count, written into an academy's own template."""

import datetime
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from drillwise.errors import InputError
from drillwise.language import _
from drillwise.records import Records, feature_columns, units
from drillwise.records.tables import TRAINEES, named
from drillwise.records.vocabulary import folded, has_chinese, key, role_of
from drillwise.reports import wording
from drillwise.reports.csv_files import FORMULA
from drillwise.reports.results import words
from drillwise.reports.results.forms import TEXT_SUFFIXES, Form, FormColumn, header_of, put, text_of
from drillwise.reports.results.pack import Pack
from drillwise.standards import Standard
from drillwise.standards.names import event_key, events_named, recognise
from drillwise.standards.standard import Event

Row = dict[str, Any]
INCOMPLETE = pl.Schema(
    {
        "sheet": pl.String(),
        "row": pl.Int64(),
        **dict.fromkeys(("trainee", "name", "lacks"), pl.String()),
    }
)
FIRST_YEAR_CODE = 41
"""China's national template numbers a university's years from here."""
_NATIONAL = {"年级编号", "学籍号", "民族代码"}
_FROM_THE_ROSTER = ("name", "sex", "unit", "birth_date", "age", "study_year", "mos", "date")
_OF_THE_TEST = ("height_cm", "weight_kg", "total", "grade", "bonus")


@dataclass(frozen=True)
class Filled:
    n_rows: int
    """Those that were given any result."""
    incomplete: pl.DataFrame
    """sheet, row, trainee, name, and what the row `lacks`, in words. Someone who was tested and is
    not in the template has no sheet or row."""


class Filler:
    def __init__(
        self, records: Records, standard: Standard, pack: Pack, disguised: Callable[[str], str]
    ) -> None:
        """`disguised` gives the trainee's key for a national id."""
        self.pack, self.disguised, self.find = pack, disguised, events_named(standard)
        self.unscored: set[str] = set()
        self.events = {event.name: event for event in standard.events}
        self.subjects = {row["subject"]: row for row in pack.subjects.iter_rows(named=True)}
        attributes = [it for it in feature_columns(records)["trainees"] if it not in TRAINEES]
        self.attributes = {key(name): f"roster.{name}" for name in attributes}
        own = (named(name).name.prefix("roster.") for name in attributes)
        known = records.trainees.select("trainee", "birth_date", *own)
        people = pack.people.join(known, on="trainee", maintain_order="left")
        self.people = {row["trainee"]: row for row in people.iter_rows(named=True)}
        self.results: dict[str, list[Row]] = defaultdict(list)
        for row in pack.events.with_columns(mark=words.marks(pack)).iter_rows(named=True):
            self.results[row["trainee"]].append(row)
        self._add_unscored(records, standard)
        id_columns = [it for it in records.trainees.columns if role_of(it) == "trainee"]
        pairs = [
            (text_of(value), trainee)
            for name in id_columns
            for value, trainee in zip(
                records.trainees[name], records.trainees["trainee"], strict=True
            )
        ]
        # A spreadsheet drops the zeros before an id.
        self.by_id = _one_each((text.lstrip("0"), it) for text, it in pairs) | _one_each(pairs)
        self.by_name = _one_each(
            (_name_key(it["name"]), it["trainee"]) for it in self.people.values()
        )

    def _add_unscored(self, records: Records, standard: Standard) -> None:
        """The term's last result in each subject that the standard passes over."""
        others = records.subjects.filter(
            ~pl.col("subject").is_in(list(recognise(standard, records)))
        )
        for about in others.iter_rows(named=True):
            name = about["subject"]
            self.subjects[name] = about | {"clock": False, "decimals": 2}
            self.events[name] = Event(name, "higher", about["unit"])
            self.unscored.add(name)
        in_term = pl.col("round").is_in(self.pack.people["round"].implode())
        in_term |= pl.col("date").dt.date() >= pl.lit(self.pack.first_day, pl.Date)
        latest = records.usable.filter(in_term).join(others, on="subject", how="semi").sort("date")
        latest = latest.unique(["trainee", "subject"], keep="last")
        blank = dict.fromkeys((*self.pack.events.columns, "mark"))
        for trainee, name, score in latest.select("trainee", "subject", "score").iter_rows():
            own = dict.fromkeys(("slot", "event", "subject"), name)
            self.results[trainee].append(blank | own | {"score": score})

    def fill(self, form: Form) -> Filled:
        found = [(sheet, *header) for sheet in form.book.worksheets if (header := header_of(sheet))]
        tables = [_FormTable(self, form, *parts) for parts in found]
        tables = [table for table in tables if table.has_events]
        if not tables:
            raise InputError(
                "The template has no header row with an id or a name and one of these subjects: "
                "{subjects}.",
                subjects=wording.listing(list(self.subjects)),
            )
        rows = [(table, *row) for table in tables for row in table.listed()]
        if not rows:
            rows = [(tables[0], *row) for row in tables[0].appended()]
        incomplete: list[tuple[object, ...]] = []
        n_rows = 0
        for table, number, trainee, name in rows:
            lacks = [_("Not among those who were due at this test")]
            if trainee and trainee in self.people:
                lacks = table.write(number, trainee)
                n_rows += any(it["score"] is not None for it in self.results[trainee])
            if lacks:
                incomplete.append(
                    (table.sheet.title, number, trainee, name, wording.listing(lacks))
                )
        placed = {trainee for _table, _number, trainee, _name in rows}
        incomplete += [
            (None, None, trainee, person["name"], _("Was tested, and has no row in the template"))
            for trainee, person in self.people.items()
            if trainee not in placed and person["outcome"] not in ("absent", "exempt")
        ]
        return Filled(n_rows, pl.DataFrame(incomplete, INCOMPLETE, orient="row"))

    def may_be(self, trainee: str, name: str) -> bool:
        """False where a row's name is plainly another's, as beside a mere serial number."""
        ours = _name_key(self.people.get(trainee, {}).get("name")).split()
        theirs = _name_key(name).split()
        is_alike = bool({*ours} & {*theirs}) or sorted("".join(ours)) == sorted("".join(theirs))
        return is_alike or not ours or not theirs

    def events_of(self, name: str) -> set[str]:
        """The names of the standard's events that a header or a cell may mean."""
        alike = {it for it in self.subjects if event_key(it) == event_key(name)}
        scored = {event.name for it in (name, *alike) for event in self.find(it)}
        return (alike & self.unscored) or scored


class _FormTable:
    """One sheet of the template."""

    def __init__(
        self, filler: Filler, form: Form, sheet: Any, columns: list[FormColumn], first_row: int
    ) -> None:
        self.filler, self.sheet, self.columns, self.first_row = filler, sheet, columns, first_row
        self.is_text = form.suffix in TEXT_SUFFIXES
        self.is_national = any(key(column.header) in _NATIONAL for column in columns)
        self.events = {
            it.number: filler.events_of(it.event) or filler.events_of(it.header) for it in columns
        }
        self.subject_column = next((it for it in columns if it.role == "subject"), None)
        self.has_events = any(self.events.values()) or self.subject_column is not None
        usual = "{minutes}'{seconds}" if has_chinese(columns[-1].header) else "{minutes}:{seconds}"
        # An example in one timed column speaks for the others.
        shown = (it.time_form("") for it in columns)
        usual = next((it for it in shown if "{" in it and "." not in it), usual)
        self.time_forms = {it.number: it.time_form(usual) for it in columns}

    def listed(self) -> list[tuple[int, str | None, str | None]]:
        """The number, trainee and name of each row that names someone."""
        filler, rows = self.filler, []
        numbers = range(self.first_row, self.sheet.max_row + 1)
        for number, values in zip(
            numbers, self.sheet.iter_rows(self.first_row, values_only=True), strict=False
        ):
            texts = [(it.role, text_of(values[it.number - 1])) for it in self.columns]
            ids = [text for role, text in texts if text and role in ("trainee", "national_id")]
            name = " ".join(text for role, text in texts if text and role == "name")
            if ids or name:
                found = (
                    filler.by_id.get(it)
                    or filler.by_id.get(it.lstrip("0"))
                    or self._by_national_id(it)
                    for it in ids
                )
                rows.append(
                    (
                        number,
                        next((it for it in found if it and filler.may_be(it, name)), None),
                        name or None,
                    )
                )
        if not any(trainee for _number, trainee, _name in rows):
            once = _one_each((_name_key(name), str(number)) for number, _trainee, name in rows)
            return [
                (
                    number,
                    filler.by_name.get(_name_key(name)) if _name_key(name) in once else None,
                    name,
                )
                for number, _trainee, name in rows
            ]
        return rows

    def _by_national_id(self, text: str) -> str | None:
        bare = text.removeprefix("G")  # a student's national number is G and their id
        return self.filler.by_id.get(self.filler.disguised(bare)) if len(bare) >= 9 else None

    def appended(self) -> list[tuple[int, str, str | None]]:
        """Give an empty template a row for each person, or for each of their events."""
        rows: list[tuple[int, str, str | None]] = []
        ids = [it for it in self.columns if it.role == "trainee"]
        for trainee, person in self.filler.people.items():
            subjects = [it["subject"] for it in self.filler.results[trainee] if not it["is_bmi"]]
            for subject in subjects if self.subject_column else [None]:
                rows.append((number := self.first_row + len(rows), trainee, person["name"]))
                for column, value in (
                    (ids[0] if ids else None, trainee),
                    (self.subject_column, subject),
                ):
                    if column:
                        self._put(number, column, value)
        return rows

    def write(self, number: int, trainee: str) -> list[str]:
        """Fill one row, and return what it lacks."""
        person, results = self.filler.people[trainee], self.filler.results[trainee]
        asked = self.subject_column and self.sheet.cell(number, self.subject_column.number).value
        if asked:
            results = [
                it
                for it in results
                if (it["event"] or "") in self.filler.events_of(str(asked))
                or it["subject"] == asked
            ]
        alternate = next((it for it in results if it["subject"] != it["slot"]), None)
        for column in self.columns:
            events, value = self.events[column.number], None
            if events:
                result = next((it for it in results if it["event"] in events), None)
                value = result and self._of_result(column, result)
            elif asked and column.role in ("score", "points"):
                result = results[0] if results else None
                value = result and (
                    result["points"] if column.role == "points" else self._of_result(column, result)
                )
            elif alternate and column.role in ("alternate", "alternate_score"):
                is_name = column.role == "alternate"
                value = alternate["subject"] if is_name else self._of_result(column, alternate)
            elif column.role in _OF_THE_TEST or (
                column.role in _FROM_THE_ROSTER
                and self.sheet.cell(number, column.number).value is None
            ):
                value = self._of_person(column, person)
            elif self.sheet.cell(number, column.number).value is None:
                value = person.get(self.filler.attributes.get(key(column.header), ""))
            if value is not None:
                self._put(number, column, value)
        if not results:
            return [_(words.OUTCOMES["absent"])]
        return [
            f"{it['subject']} ({it['mark']})" for it in results if it["open"] and it["mark"]
        ] or ([_(words.OUTCOMES["incomplete"])] * (person["passed"] is None and not asked))

    def _of_person(self, column: FormColumn, person: Row) -> object:
        value = person[column.role or ""]
        if value is None or (column.role in ("total", "bonus") and not self.filler.pack.has_points):
            return None
        if column.role == "sex":
            return column.sex_codes(self.is_national).get(value)
        if column.role == "study_year" and re.search("编号|代码", key(column.header)):
            return value + FIRST_YEAR_CODE - 1
        if column.role in ("height_cm", "weight_kg"):
            return round(value * float(units.factor(column.role[-2:], column.unit) or 1), 2)
        return value.isoformat() if isinstance(value, datetime.date) else value

    def _of_result(self, column: FormColumn, result: Row) -> object:
        if column.part != "score":
            return result[column.part]
        score, about = result["score"], self.filler.subjects[result["subject"]]
        if score is None:  # the national system takes nothing but figures
            return None if self.is_national else result["mark"]
        event = self.filler.events[result["event"]]
        if about["_scale"]:
            return words.written(score, about)
        if about["clock"]:
            return self._time(column, score, about["decimals"], event)
        factor = units.factor(about["unit"], column.unit or event.unit)
        return round(score * float(factor or 1), 6)

    def _time(self, column: FormColumn, seconds: float, decimals: int, event: Event) -> object:
        form = self.time_forms[column.number]
        if form in ("seconds", "minutes"):
            return round(seconds / (60 if form == "minutes" else 1), 6)
        if form == "cell":
            return datetime.timedelta(seconds=seconds)
        if self.is_national or "." in form:  # whole seconds, and never a better time than was run
            seconds = math.floor(seconds) if event.kind == "higher" else math.ceil(seconds)
        return words.clock(seconds, form, 0 if seconds == round(seconds) else decimals)

    def _put(self, number: int, column: FormColumn, value: object) -> None:
        cell = self.sheet.cell(number, column.number)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if self.is_text and isinstance(value, str) and re.search(FORMULA, value):
            value = f"'{value}"
        # Formulas are the academy's own, and only the first of merged cells holds anything.
        if cell.data_type != "f" and type(cell).__name__ != "MergedCell":
            put(cell, value)
            if isinstance(value, datetime.timedelta):
                cell.number_format = "[m]:ss"


def _one_each(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Of pairs of a text and whom it names, the texts that name only one."""
    named = defaultdict(set)
    for text, who in pairs:
        named[text].add(who)
    return {text: people.pop() for text, people in named.items() if text and len(people) == 1}


def _name_key(name: str | None) -> str:
    return " ".join(sorted(re.findall(r"\w+", folded(name or ""))))
