"""What a careful person could not know, asked with the settings that answer it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from drillwise.errors import InputError
from drillwise.language import Language, _, current_language, later, speaking


@dataclass(frozen=True)
class Option:
    """One answer: `value` under the path `key` of drillwise.toml."""

    english: str
    key: tuple[str, ...]
    value: Any
    values: Mapping[str, object] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return _(self.english, **self.values)

    @property
    def toml(self) -> str:
        return f"{'.'.join(map(_as_key, self.key))} = {_as_value(self.value)}"


class Detail(NamedTuple):
    english: str
    columns: str = ""


@dataclass(frozen=True)
class Question:
    english: str
    options: tuple[Option, ...]
    """The first is the proposal."""
    file: str | None = None
    sheet: str | None = None
    column: str | None = None
    samples: tuple[str, ...] = ()
    layout: str | None = None
    """The layout that it asks to have confirmed."""
    proposal: tuple[Detail, ...] = ()
    tags: tuple[str, ...] = ()
    """The names by which an answer about the layout may give its columns other roles."""

    @property
    def text(self) -> str:
        return _(self.english, column=self.column)

    @property
    def details(self) -> list[str]:
        return [_(english, columns=columns) for english, columns in self.proposal]

    @property
    def place(self) -> str:
        return ", ".join(part for part in (self.file, self.sheet) if part)

    @property
    def heading(self) -> str:
        heading = f"{self.place}: {self.text}" if self.place else self.text
        samples = f" ({'; '.join(self.samples)})" if self.samples else ""
        return "\n  ".join([heading + samples, *self.details])

    def __str__(self) -> str:
        answers = (f"    {option.toml}  # {option.label}" for option in self.options)
        return "\n".join([self.heading, *answers])


class OpenQuestions(InputError):  # noqa: N818
    def __init__(self, questions: Sequence[Question], language: Language = "en") -> None:
        super().__init__(
            later(
                "To answer, copy one line for each question to the top of drillwise.toml. "
                "To take the first answer to each for this run, add --yes."
            )
        )
        self.questions = list(questions)
        self.language = language

    def __str__(self) -> str:
        with speaking(self.language if current_language() == "en" else current_language()):
            return "\n\n".join([*map(str, self.questions), super().__str__()])


def _as_key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.A) else _as_value(name)


def _as_value(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{_as_key(name)} = {_as_value(each)}" for name, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    return json.dumps(value, ensure_ascii=False)  # JSON's strings and arrays are TOML's too
