"""What the user has said about their files, and what reading them has found to say back."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TypeVar, cast

import polars as pl

from drillwise.errors import InputError
from drillwise.language import later
from drillwise.national_ids import hide
from drillwise.records.problems import Fault
from drillwise.records.questions import Question
from drillwise.records.vocabulary import label_key
from drillwise.settings import SETTINGS_FILE
from drillwise.settings.reading import (
    ColumnSettings,
    FileSettings,
    LayoutSettings,
    ReadingSettings,
    Role,
    SubjectSettings,
)
from drillwise.settings.section import Section

Chosen = TypeVar("Chosen", bound=Section)

UNUSED_SETTING = Fault(
    later("A setting names a file, column or subject that was not found."),
    later("It had no effect. Correct its spelling, or delete it."),
)
_NO_ANSWERS = LayoutSettings()


@dataclass
class Notes:
    settings: ReadingSettings
    problems: list[pl.DataFrame] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    deferred: list[Question] = field(default_factory=list)
    """Questions whose answers only some jobs need."""
    unusable: dict[str, InputError] = field(default_factory=dict)
    left_out: list[tuple[str, str | None]] = field(default_factory=list)
    """The files and sheets that the settings say to ignore."""
    used: set[int] = field(default_factory=set)

    def about_file(self, file: str, sheet: str | None = None) -> FileSettings:
        return _merged(FileSettings, self._files(file, sheet))

    def about_column(
        self, file: str, sheet: str | None, header: str, letter: str
    ) -> ColumnSettings:
        found = self._named(self.settings.columns, header)
        for chosen in self._files(file, sheet):
            found += self._named(chosen.columns, header, letter)
        return _merged(ColumnSettings, found)

    def about_subject(self, *names: str) -> SubjectSettings:
        return _merged(SubjectSettings, self._named(self.settings.subjects, *names))

    def about_layout(self, layout: str, table: str) -> tuple[LayoutSettings, Mapping[str, Role]]:
        """The answers about a layout, and the roles that one table has of its own."""
        answers, own = (self.settings.layouts.get(name, _NO_ANSWERS) for name in (layout, table))
        return answers, own.roles or {}

    def note_unused_settings(self) -> None:
        files = self.settings.files
        sections = [files, self.settings.columns, self.settings.subjects]
        for section in (*sections, *(chosen.columns for chosen in files.values())):
            self.problems += [
                UNUSED_SETTING.at(SETTINGS_FILE, value=hide(name))
                for name, chosen in section.items()  # type: ignore[attr-defined]
                if id(chosen) not in self.used
            ]

    def _files(self, file: str, sheet: str | None) -> list[FileSettings]:
        """By the very name, but for its case: "Q 1.xlsx" is not "Q_1.xlsx"."""
        names = [file, f"{file}/{sheet}"] if sheet else [file]
        found = [self._by_file[n] for n in map(_file_key, names) if n in self._by_file]
        self.used.update(map(id, found))
        return found

    @cached_property
    def _by_file(self) -> dict[str, FileSettings]:
        return {_file_key(name): chosen for name, chosen in self.settings.files.items()}

    def _named(self, section: Mapping[str, Chosen], *names: str) -> list[Chosen]:
        wanted = {label_key(name) for name in names} if section else set()
        found = [chosen for name, chosen in section.items() if label_key(name) in wanted]
        self.used.update(map(id, found))
        return found


def once_each(questions: Iterable[Question]) -> list[Question]:
    """A question that several tables raise is asked once, since one answer serves them all."""
    asked: dict[tuple[str, ...], Question] = {}
    for question in questions:
        first = asked.setdefault(key := question.options[0].key, question)
        if question.layout:
            roles = question.options[0].value | first.options[0].value
            proposal = replace(first.options[0], value=roles)
            asked[key] = replace(first, options=(proposal, *first.options[1:]))
    return list(asked.values())


def _file_key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/")


def _merged(section: type[Chosen], found: list[Chosen]) -> Chosen:
    """The last of the settings found for a thing win, key by key."""
    if not found:
        return cast(Chosen, _unset(section))
    values = {name: getattr(chosen, name) for chosen in found for name in chosen.model_fields_set}
    return section.model_construct(**values)


@cache
def _unset(section: type[Section]) -> Section:
    return section.model_construct()
