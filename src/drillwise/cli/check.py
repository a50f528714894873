"""`drillwise check`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drillwise.cli.common import LanguageOption, Sources, Yes, exiting_on_bad_input, progress_bar
from drillwise.language import _

if TYPE_CHECKING:
    import polars as pl

    from drillwise.sheets.understanding import TableReading

MOST_TABLES = 12
MOST_COLUMNS = 40
MOST_CELLS = 5
LONGEST_HEADER = 32


def check(
    sources: Sources,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write what was read here, as CSV.")
    ] = None,
    language: LanguageOption = None,
    yes: Yes = False,
) -> None:
    """Show how your files are read, and what is wrong in them."""
    from drillwise.jobs import check as job

    with exiting_on_bad_input(language), progress_bar():
        checked = job.check(sources, yes=yes)
    checked = replace(
        checked, inputs=replace(checked.inputs, language=language or checked.inputs.language)
    )
    records = checked.records
    with exiting_on_bad_input(checked.inputs.language, sources):
        _show_tables(checked.tables)
        show_problems(checked.problems)
        checked.require_read()
        counts = {
            "results": len(records.results),
            "trainees": len(records.trainees),
            "subjects": len(records.subjects),
            "rounds": records.results["_round_order"].n_unique(),
            "problems": len(records.problems),
        }
        summary = _(
            "Read {results} results. Trainees: {trainees}. Subjects: {subjects}. "
            "Test rounds: {rounds}. Problems: {problems}."
        )
        print(summary.format(**{name: f"{n:,}" for name, n in counts.items()}))
        if out:
            job.write_checked(checked, out)
            print(_("What was read is in {out}.", out=out))


def _show_tables(tables: "list[TableReading]") -> None:
    from rich.cells import cell_len

    from drillwise.reports.read_back import KINDS, format_label, reason_label, role_label

    shown: set[object] = set()
    for table in tables:
        place = ", ".join(filter(None, (table.file, table.sheet, table.cells)))
        counts = _(
            "{rows} rows read, {skipped} left out",
            rows=format(table.n_rows, ","),
            skipped=table.n_skipped,
        )
        print(f"{place}: {_(KINDS[table.kind])}; {counts}")
        layout = tuple((column.header, column.role, column.format) for column in table.columns)
        if layout in shown or len(shown) >= MOST_TABLES:
            continue
        shown.add(layout)
        titles = _("Header"), _("Read as"), _("Why"), _("Format")
        rows = [["", *titles, _("Cells read"), _("Blank"), _("Unreadable")]]
        for c in table.columns[:MOST_COLUMNS]:
            numbers = (f"{n:,}" for n in (c.n_read, c.n_blank, c.n_unreadable))
            header = (
                c.header if len(c.header) <= LONGEST_HEADER else c.header[:LONGEST_HEADER] + "…"
            )
            rows.append(
                [c.letter, header, role_label(c), reason_label(c), format_label(c), *numbers]
            )
        widths = [max(map(cell_len, texts)) for texts in zip(*rows, strict=True)]
        for row in rows:
            gaps = [" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)]
            print(
                " ",
                *(
                    text + gap if i < 5 else gap + text
                    for i, (text, gap) in enumerate(zip(row, gaps, strict=True))
                ),
                sep="  ",
            )
        print(*["   …\n"] * (len(table.columns) > MOST_COLUMNS))
    print()


def show_problems(problems: "pl.DataFrame") -> None:
    from drillwise.reports.read_back import translated_problems

    for (cause, advice), found in translated_problems(problems).group_by(
        "cause", "advice", maintain_order=True
    ):
        print(f"{cause} ({len(found):,})\n  {advice}")
        for *place, value in found.head(MOST_CELLS).select("file", "sheet", "cell", "value").rows():
            print(f"    {', '.join(filter(None, place))}" + (f": {value[:80]}" if value else ""))
        print(*["    …\n"] * (len(found) > MOST_CELLS))
