"""Questions put in a terminal, and their answers saved in drillwise.toml."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

import typer

from drillwise.language import Language, _, speaking
from drillwise.records import OpenQuestions, Option, Question
from drillwise.records.vocabulary import label_key
from drillwise.settings import SETTINGS_FILE
from drillwise.settings.editing import changing
from drillwise.settings.reading import Role


def ask_and_save(error: Exception, source: Path, language: Language | None) -> bool:
    """Whether the error was one of open questions, which now have their answers."""
    if not isinstance(error, OpenQuestions):
        return False
    folder = source if source.is_dir() else source.parent
    with speaking(language or error.language):
        for question in error.questions:
            answer = _answer_to(question)
            with changing(folder, {answer.key: answer.value}):
                pass
        typer.echo(_("The answers are saved in {path}.", path=folder / SETTINGS_FILE), err=True)
    return True


def _answer_to(question: Question) -> Option:
    options = {str(number): option for number, option in enumerate(question.options, 1)}
    lines = [f"  {number}. {option.label}" for number, option in options.items()]
    if question.layout:
        hint = _("To change a column first, type its header and a role: Locker = attribute")
        lines.append(f"  {hint}")
    typer.echo("\n".join(["", question.heading, *lines]), err=True)
    tags = {label_key(tag): tag for tag in question.tags}
    while (typed := typer.prompt(_("Your answer"), "1", err=True).strip()) not in options:
        header, role = (part.strip() for part in typed.rpartition("=")[::2])
        if label_key(header) in tags and role in get_args(Role):
            roles = options["1"].value | {tags[label_key(header)]: role}
            options["1"] = replace(options["1"], value=roles)
        elif tags:
            names = {"headers": ", ".join(tags.values()), "roles": ", ".join(get_args(Role))}
            typer.echo(_("The headers are {headers}. The roles are {roles}.", **names), err=True)
    return options[typed]
