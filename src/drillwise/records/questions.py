"""What a careful person could not know, asked with the settings that answer it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from drillwise.errors import InputError
from drillwise.language import Language, _, current_language, later, speaking
from drillwise.records.tables import MEASURED, Records


@dataclass(frozen=True)
class Option:
    """One answer: `value` under the path `key` of drillwise.toml."""

    english: str
    key: tuple[str, ...]
    value: str | list[str]
    values: Mapping[str, object] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return _(self.english, **self.values)

    @property
    def toml(self) -> str:
        parts = (
            part if re.fullmatch(r"[\w-]+", part, re.A) else _quoted(part) for part in self.key
        )
        return f"{'.'.join(parts)} = {_quoted(self.value)}"


@dataclass(frozen=True)
class Question:
    english: str
    options: tuple[Option, ...]
    file: str | None = None
    sheet: str | None = None
    column: str | None = None
    samples: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return _(self.english, column=self.column)

    @property
    def place(self) -> str:
        return ", ".join(part for part in (self.file, self.sheet) if part)

    def __str__(self) -> str:
        heading = f"{self.place}: {self.text}" if self.place else self.text
        samples = f" ({'; '.join(self.samples)})" if self.samples else ""
        answers = (f"    {option.toml}  # {option.label}" for option in self.options)
        return "\n".join([heading + samples, *answers])


class OpenQuestions(InputError):  # noqa: N818
    def __init__(self, questions: Sequence[Question], language: Language = "en") -> None:
        super().__init__(
            later("To answer, copy one line for each question to the top of drillwise.toml.")
        )
        self.questions = list(questions)
        self.language = language

    def __str__(self) -> str:
        with speaking(self.language if current_language() == "en" else current_language()):
            return "\n\n".join([*map(str, self.questions), super().__str__()])


def direction_questions(records: Records) -> list[Question]:
    """A question for each subject with results in which it is unknown which way is better."""
    unknown = records.subjects.filter(pl.col("better").is_null()).select("subject")
    if unknown.is_empty():
        return []
    examples = (
        records.results.filter(pl.col("status") == MEASURED)
        .join(unknown, on="subject", how="semi", maintain_order="left")
        .group_by("subject", maintain_order=True)
        .agg(pl.col("_file", "_sheet").first(), pl.col("score").head(4))
    )
    labels = {"higher": later("Higher is better"), "lower": later("Lower is better")}
    return [
        Question(
            later("Is a higher or a lower result better in “{column}”?"),
            tuple(Option(labels[way], ("subjects", subject, "better"), way) for way in labels),
            file,
            sheet,
            subject,
            tuple(f"{score:g}" for score in scores),
        )
        for subject, file, sheet, scores in examples.iter_rows()
    ]


def require_directions(records: Records) -> None:
    """Ask what a job must know to tell good results from bad, but a forecast need not."""
    if questions := [*records.questions, *direction_questions(records)]:
        raise OpenQuestions(questions, records.language)


def _quoted(value: str | list[str]) -> str:
    # JSON's strings and arrays are TOML's too.
    return json.dumps(value, ensure_ascii=False)
