"""What the user has said about their files, and what reading them has found to say back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import polars as pl

from drillwise.language import later
from drillwise.records.problems import Fault
from drillwise.records.questions import Question
from drillwise.records.vocabulary import label_key
from drillwise.settings import SETTINGS_FILE
from drillwise.settings.reading import (
    ColumnSettings,
    FileSettings,
    ReadingSettings,
    SubjectSettings,
)
from drillwise.settings.section import Section

Chosen = TypeVar("Chosen", bound=Section)

UNUSED_SETTING = Fault(
    later("A setting names a file, column or subject that was not found."),
    later("It had no effect. Correct its spelling, or delete it."),
)


@dataclass
class Notes:
    settings: ReadingSettings
    problems: list[pl.DataFrame] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    deferred: list[Question] = field(default_factory=list)
    """Questions whose answers only some jobs need."""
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

    def note_unused_settings(self) -> None:
        files = self.settings.files
        sections = [files, self.settings.columns, self.settings.subjects]
        for section in (*sections, *(chosen.columns for chosen in files.values())):
            self.problems += [
                UNUSED_SETTING.at(SETTINGS_FILE, value=name)
                for name, chosen in section.items()  # type: ignore[attr-defined]
                if id(chosen) not in self.used
            ]

    def _files(self, file: str, sheet: str | None) -> list[FileSettings]:
        return self._named(self.settings.files, file) + (
            self._named(self.settings.files, f"{file}/{sheet}") if sheet else []
        )

    def _named(self, section: Mapping[str, Chosen], *names: str) -> list[Chosen]:
        wanted = {label_key(name) for name in names} if section else set()
        found = [chosen for name, chosen in section.items() if label_key(name) in wanted]
        self.used.update(map(id, found))
        return found


def once_each(questions: Iterable[Question]) -> list[Question]:
    """A question that several files raise about one header is asked once, for all of them."""
    asked: dict[tuple[str, str | None], Question] = {}
    for question in questions:
        about = (question.english, question.column or question.place)
        first = asked.setdefault(about, question)
        if first.options[0].key != question.options[0].key and "columns" in first.options[0].key:
            options = (replace(option, key=option.key[-3:]) for option in first.options)
            asked[about] = replace(first, options=tuple(options))
    return list(asked.values())


def _merged(section: type[Chosen], found: list[Chosen]) -> Chosen:
    """The last of the settings found for a thing win, key by key."""
    values = {name: getattr(chosen, name) for chosen in found for name in chosen.model_fields_set}
    return section.model_construct(**values)
