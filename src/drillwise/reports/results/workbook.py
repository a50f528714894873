"""results.xlsx: the pack's tables, with real numbers, dates and times."""

from pathlib import Path

import polars as pl

from drillwise.language import _
from drillwise.reports.results import rates, words
from drillwise.reports.results.pack import Pack
from drillwise.reports.spreadsheet import SheetColumn, score_column, spreadsheet

MOST_EVENTS = 100
"""With more, results get a sheet of their own with a row for each."""
_RATE = "0.0%"


def write_results_workbook(pack: Pack, path: Path) -> None:
    pack = words.in_our_script(pack)
    owing = words.follow_up(pack)
    is_wide = pack.events["slot"].n_unique() <= MOST_EVENTS
    sheets = {
        _("Each person"): _people(pack, is_wide),
        _("Each result"): [] if is_wide else _results(pack),
        _("Rates"): _rates(pack),
        _("Retests due"): _owing(pack, owing.filter("retest_due")),
        _("Absent or incomplete"): _owing(pack, owing.filter(~pl.col("retest_due"))),
        _("Term on term"): _terms(pack),
        _("Tested both times"): _compared(pack),
        _("Graduation"): _graduation(pack),
    }
    notes = [words.headline(pack), words.title(pack), words.days(pack), _(pack.standard)]
    if pack.simulated:
        notes.append(_("Simulated data: these trainees and their results are made up."))
    notes.append(_(words.DENOMINATORS))
    with spreadsheet(path) as book:
        # The reader passes over a workbook with this sheet, so its results never count twice.
        book.notes("drillwise", [line for line in dict.fromkeys(notes) if line])
        for title, columns in sheets.items():
            if filled := [it for it in columns if it.values.count() or it.words is not None]:
                book.table(title, filled)


def _who(people: pl.DataFrame) -> list[SheetColumn]:
    headers = {"trainee": _("ID"), "name": _("Name"), "unit": _("Unit")}
    return [SheetColumn(header, people[name]) for name, header in headers.items()]


def _total(pack: Pack, header: str, values: pl.Series) -> SheetColumn:
    return SheetColumn(header, values, f"{0:.{pack.decimals}f}")


def _verdicts(pack: Pack, people: pl.DataFrame) -> list[SheetColumn]:
    totals = [_total(pack, _("Total"), people["total"])] if pack.has_points else []
    return [*totals, SheetColumn(_("Grade"), people.select(words.verdict()).to_series())]


def _people(pack: Pack, is_wide: bool) -> list[SheetColumn]:
    people = pack.people
    columns = [
        *_who(people),
        SheetColumn(_("Sex"), people["sex"].replace(words.sexes())),
        SheetColumn(_("Year of study"), people["study_year"]),
        SheetColumn(_("Age"), people["age"]),
        SheetColumn("MOS", people["mos"]),
        SheetColumn(_("Date"), people["date"]),
    ]
    events = pack.events.with_columns(mark=words.marks(pack))
    by_slot = events.partition_by("slot", as_dict=True) if is_wide else {}
    for about in pack.subjects.iter_rows(named=True):
        if (own := by_slot.get((name := about["subject"],))) is None:
            continue
        own = people.select("trainee").join(own, on="trainee", how="left", maintain_order="left")
        subject = own["subject"].fill_null(name)
        columns.append(
            score_column(words.header(about), own["score"], subject, pack.subjects, own["mark"])
        )
        columns.append(
            SheetColumn(_("{subject}: taken instead", subject=name), subject.replace(name, None))
        )
        if pack.has_points:
            columns.append(SheetColumn(_("{subject}: points", subject=name), own["points"]))
    if people["bonus"].sum():
        columns.append(SheetColumn(_("Bonus points"), people["bonus"]))
    return [*columns, *_verdicts(pack, people)]


def _results(pack: Pack) -> list[SheetColumn]:
    people = pack.people.select("trainee", "name", "unit")
    events = people.join(pack.events, on="trainee", maintain_order="left_right")
    marks = events.select(words.marks(pack)).to_series()
    return [
        *_who(events),
        SheetColumn(_("Subject"), events["subject"]),
        score_column(_("Result"), events["score"], events["subject"], pack.subjects, marks),
        SheetColumn(_("Points"), events["points"]),
    ]


def _shares(
    pack: Pack, table: pl.DataFrame, suffix: str = "", form: str = "{what}"
) -> list[SheetColumn]:
    counts = {_("Pass rate"): "n_passed"} | {it: f"grade_{n}" for n, it in enumerate(pack.grades)}
    return [
        SheetColumn(form.format(what=what), table[name + suffix] / table[f"judged{suffix}"], _RATE)
        for what, name in counts.items()
    ]


def _rates(pack: Pack) -> list[SheetColumn]:
    kinds = {"all": None, "unit": _("Unit"), "year": _("Year of study"), "sex": _("Sex")}
    parts = [
        it.with_columns(by=pl.lit(kinds[name], pl.String))
        for name, it in rates.by_group(pack).items()
    ]
    table = pl.concat(parts, how="diagonal_relaxed")
    label = table["within"].fill_null(table["label"]) if "within" in table else table["label"]
    return [
        SheetColumn(_("Who"), label),
        SheetColumn(_("Grouped by"), table["by"]),
        SheetColumn(_("Due to sit"), table["due"]),
        SheetColumn(_("Completed"), table["complete"]),
        SheetColumn(_("Completion rate"), table["complete"] / table["due"], _RATE),
        SheetColumn(_("With a verdict"), table["judged"]),
        SheetColumn(_("Passed"), table["n_passed"]),
        *_shares(pack, table),
    ]


def _owing(pack: Pack, people: pl.DataFrame) -> list[SheetColumn]:
    return [*_who(people), *_verdicts(pack, people), SheetColumn(_("To take"), people["to_take"])]


def _terms(pack: Pack) -> list[SheetColumn]:
    terms = rates.by_term(pack)
    return [
        SheetColumn(_("Test"), terms["term"]),
        SheetColumn(_("Date"), terms["day"]),
        SheetColumn(_("With a verdict"), terms["judged"]),
        SheetColumn(_("Passed"), terms["n_passed"]),
        *_shares(pack, terms),
    ]


def _compared(pack: Pack) -> list[SheetColumn]:
    pairs = rates.compared(pack)
    kinds = {True: _("Year on year"), False: _("Term on term")}
    return [
        SheetColumn(_("Test"), pairs["term"]),
        SheetColumn(_("Compared with"), pairs["term_before"]),
        SheetColumn(
            _("Comparison"), pairs["is_year"].replace_strict(kinds, return_dtype=pl.String)
        ),
        SheetColumn(_("Tested both times"), pairs["judged"]),
        *_shares(pack, pairs, "_before", _("{what}, before")),
        *_shares(pack, pairs, "", _("{what}, after")),
    ]


def _graduation(pack: Pack) -> list[SheetColumn]:
    known = pack.graduation.filter(pl.coalesce("total", "needed").is_not_null())
    rows = known.join(
        pack.people.select("trainee", "name", "unit"), on="trainee", maintain_order="left"
    )
    return [
        *_who(rows),
        SheetColumn(_("Year of study"), rows["study_year"]),
        SheetColumn(_("Earlier years counted"), rows["earlier_years"]),
        _total(pack, _("Their mean"), rows["earlier_mean"]),
        _total(pack, _("Needed in the final year"), rows["needed"]),
        SheetColumn(_("Chance of that"), rows["chance"], "0%"),
        _total(pack, _("Graduation grade"), rows["total"]),
    ]
