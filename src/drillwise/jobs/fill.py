"""An academy's own upload template, filled in with the test just held."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from drillwise import standards
from drillwise.errors import InputError
from drillwise.files import is_output_folder, output_file
from drillwise.jobs.inputs import Inputs, Source
from drillwise.jobs.standard import load_beside, with_standard
from drillwise.language import speaking
from drillwise.reports.results import make_pack
from drillwise.reports.results.filling import Filled, Filler
from drillwise.reports.results.forms import Form
from drillwise.settings import Settings, read_settings
from drillwise.settings.reading import FileSettings
from drillwise.standards import Standard
from drillwise.values.privacy import pseudonyms


def fill(
    source: Source,
    template: str | Path,
    out: str | Path,
    *,
    standard: str | Path | None = None,
    settings: Settings | None = None,
    yes: bool = False,
) -> Filled:
    """Write to `out` a copy of the template with each person's counting results."""
    template, out = Path(template), Path(out)
    inputs = load_beside(source, standard, settings_without(template, source, settings), yes=yes)
    with speaking(inputs.language):
        form = Form(template)
        _refuse_unless_free(out, template, form, inputs)
        inputs, chosen = with_standard(inputs, standard)
        records, has_marks = inputs.records, chosen is not None
        if chosen is None or chosen.path is None:
            chosen = _every_subject(records.subjects)
        grades = standards.grade(records, chosen, inputs.settings.roster)
        pack = make_pack(records, chosen, grades)
        if not has_marks:
            pack = replace(pack, people=pack.people.with_columns(grade=None))
        secret = inputs.settings.pseudonym_key
        filler = Filler(records, chosen, pack, lambda text: pseudonyms([text], secret)[0])
        filled = filler.fill(form)
        with output_file(out) as draft:
            form.save(draft)
    return filled


def settings_without(template: Path, source: Source, settings: Settings | None) -> Settings | None:
    """A template that lies among the results would otherwise be read as a roster."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    if not isinstance(first, str | Path) or not template.resolve().is_relative_to(
        Path(first).resolve()
    ):
        return settings
    if not Path(first).is_dir():
        return settings
    settings = settings or read_settings(Path(first))
    name = template.resolve().relative_to(Path(first).resolve()).as_posix()
    return settings.model_copy(
        update={"files": settings.files | {name: FileSettings(holds="ignore")}}
    )


def _refuse_unless_free(out: Path, template: Path, form: Form, inputs: Inputs) -> None:
    if out.suffix.lower() != form.suffix:
        raise InputError(
            "A copy of this template is a {suffix} file. Give the output that ending.",
            suffix=form.suffix,
        )
    target = out.resolve()
    is_input = any(target.is_relative_to(path.resolve()) for path in inputs.paths)
    if target == template.resolve() or (
        is_input and not any(map(is_output_folder, target.parents))
    ):
        raise InputError(
            "{out} is the template, or would be read with the results. Choose another place.",
            out=out,
        )


def _every_subject(subjects: pl.DataFrame) -> Standard:
    """Pass marks, in which a subject without one cannot be failed."""
    unmarked = pl.col("pass_mark").is_null() | pl.col("better").is_null()
    marked = subjects.with_columns(
        better=pl.when(unmarked).then(pl.lit("higher")).otherwise("better"),
        pass_mark=pl.when(unmarked).then(-1e9).otherwise("pass_mark"),
    )
    if standard := standards.pass_mark_standard(marked):
        return standard
    raise InputError("There are no results to fill in.")
