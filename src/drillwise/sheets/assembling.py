"""Tables with roles, set against each other and joined into one set of records."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from drillwise.language import Language, later
from drillwise.records import Records, build_records
from drillwise.records.problems import Fault
from drillwise.records.roster import with_latest
from drillwise.records.vocabulary import label_key, word_key
from drillwise.sheets.agreement import copies, history, magnitudes, slips
from drillwise.sheets.decision.confirming import confirmation
from drillwise.sheets.evidence.headers import read_header
from drillwise.sheets.extraction import profiles, rosters
from drillwise.sheets.extraction.days import order_in_titles
from drillwise.sheets.extraction.fields import FieldReader
from drillwise.sheets.extraction.identities import identify
from drillwise.sheets.extraction.results import (
    UNREADABLE_RESULT,
    General,
    general_fields,
    results_of,
    training_of,
)
from drillwise.sheets.extraction.subjects import Subjects
from drillwise.sheets.notes import Notes, once_each
from drillwise.sheets.tables import Table
from drillwise.values.numbers import plain_number

PROTOCOL = Fault(
    later("A subject is tested in another way than in an earlier table."),
    later("It is read as a subject of its own, which needs its own pass mark."),
)
Read = list[tuple[FieldReader, General]]


def assemble(
    tables: list[Table], subjects: Subjects, language: Language
) -> tuple[Records, dict[str, str]]:
    """The records, and by role the formats that were decided."""
    notes = subjects.notes
    ids, guessed = identify(tables, notes)
    read = _general(tables, ids, notes)

    def of_kind(kind: str) -> Read:
        return [(fields, general) for fields, general in read if fields.table.kind == kind]

    said = rosters.all_mentions([rosters.mentions(f.table, general) for f, general in read])
    roster = rosters.roster_of(said, notes)
    limits = [found for f, g in of_kind("results") for found in profiles.alternate_events(f, g)]
    results = _with_points(
        _results(of_kind("results"), subjects, roster), of_kind("points"), subjects
    )
    limits += [profiles.listed_profiles(f, g["trainee"], subjects) for f, g in of_kind("profiles")]
    logs = [training_of(f, g["trainee"], subjects) for f, g in of_kind("training")]
    is_tidy = all(fields.table.is_tidy for fields, _ in of_kind("results"))
    if not is_tidy:
        results, roster = rosters.with_steady_values(_without_other_rows(results, subjects), roster)
    asked = (confirmation(table, table in guessed) for table in tables)
    notes.questions[:0] = filter(None, asked)

    results = slips.without_future(copies.without_copies(results, notes), notes)
    results = slips.without_codes(results, subjects, roster, notes)
    sample = magnitudes.sample_of(results)
    medians = dict(sample.group_by("subject").agg(pl.col("score").median()).rows())
    marks = {s.name: plain_number(s.listed.get("pass_mark") or "") or 0 for s in subjects.all}
    results = magnitudes.in_one_size(results, sample, marks, notes).drop("_table")
    listed = subjects.table(medians)
    results = _on_scales(results, listed, notes)
    n_noted = len(notes.problems)
    records = build_records(
        results,
        roster,
        _directions_from_points(listed, results),
        _joined(logs, "trainee", "subject", "date"),
        profiles=_joined(limits),
        listings=rosters.listings_of(said),
        problems=notes.problems,
        language=language,
    )
    if any(records.listings[name].count() for name in ("unit", "category", "status", "mos")):
        records = with_latest(records)
    if not is_tidy:
        records = history.in_order(records, notes)
    if len(of_kind("results")) > 1 and not is_tidy:
        history.ask_about_names(records, medians, notes)
    notes.note_unused_settings()
    trusted = {
        c.label
        for table in tables
        for c in table.columns
        if c.role == "attribute"
        and (c.chosen.role or (c.header.role and c.tag in (table.answers.roles or ())))
    }
    records = replace(
        records,
        problems=_as_typed(pl.concat([records.problems, *notes.problems[n_noted:]]), tables),
        trusted=frozenset(trusted),
        questions=tuple(once_each(notes.deferred)),
    )
    return records, {role: way for fields, _ in read for role, way in fields.formats.items()}


def _joined(frames: list[pl.DataFrame], *key: str) -> pl.DataFrame | None:
    if not frames:
        return None
    return pl.concat(frames, how="diagonal_relaxed").unique(
        key or None, keep="last", maintain_order=True
    )


def _general(tables: list[Table], ids: list[pl.Series], notes: Notes) -> Read:
    # The sheets of one workbook were typed alike, but another file may come from anywhere.
    formats: dict[str, dict[str, str]] = {table.block.file: {} for table in tables}
    for table in tables:
        if order := order_in_titles(table):
            formats[table.block.file]["date"] = order
    read = []
    for table, trainees in zip(tables, ids, strict=True):
        fields = FieldReader(table, notes, formats[table.block.file])
        general = general_fields(fields) if table.kind in ("results", "trainees") else {}
        if "date" in general and (column := table.one("date")) and not table.is_tidy:
            general["date"], is_slip = slips.with_meant_years(general["date"])
            fields.note(slips.WRONG_YEAR, column, is_slip.arg_true().to_numpy())
        read.append((fields, {"trainee": trainees, **general}))
    return read


def _results(read: Read, subjects: Subjects, roster: pl.DataFrame) -> pl.DataFrame:
    for fields, _ in read:
        for column in filter(
            lambda c: c.subject and c.header.protocol, fields.table.having("score")
        ):
            known = subjects.protocols.setdefault(label_key(column.subject or ""), [])
            if (protocol := label_key(column.header.protocol)) not in known:
                known.append(protocol)
                place = fields.table.block.sources(column.index, slice(len(known) > 1))
                subjects.notes.problems.append(PROTOCOL.in_rows(place, pl.lit(column.label)))
    frames = [
        (number, frame)
        for number, (fields, general) in enumerate(read)
        for frame in results_of(
            fields, general, subjects, partial(rosters.sexes_of, general["trainee"], roster)
        )
    ]
    numbers, parts = zip(*frames, strict=True)
    results = pl.concat(parts, how="diagonal_relaxed", rechunk=len(parts) > 1)
    results = results.with_columns(
        _table=np.repeat(np.array(numbers, np.uint32), [*map(len, parts)])
    )
    return results if "status" in results else results.with_columns(status=pl.lit(None, pl.String))


def _with_points(results: pl.DataFrame, read: Read, subjects: Subjects) -> pl.DataFrame:
    """What a sheet of points gives, beside the results in its workbook."""
    given = [
        pl.DataFrame(
            {"trainee": general["trainee"], "_given": c.cells.numbers[c.cells.codes]}
        ).with_columns(subject=pl.lit(subject.name), _file=pl.lit(fields.table.block.file))
        for fields, general in read
        for c in fields.table.having("score")
        if (subject := subjects.find(c.subject or ""))
    ]
    key = ["trainee", "subject", "_file"]
    if (points := _joined(given, *key)) is None:
        return results
    results = results.join(points, on=key, how="left", maintain_order="left")
    return results.with_columns(
        _recorded_points=pl.coalesce(pl.col("^_(recorded_points|given)$"))
    ).drop("_given")


def _as_typed(problems: pl.DataFrame, tables: list[Table]) -> pl.DataFrame:
    """A problem with a time quotes its cell, and not the seconds that it was read as."""
    troubled = {*problems["file", "sheet"].unique().rows()}
    cells = [
        table.block.sources(column.index).with_columns(text=column.cells.by_row())
        for table in tables
        if (table.block.file, table.block.sheet) in troubled
        for column in table.having("score")
        if column.format not in (None, "number")
    ]
    if not cells:
        return problems
    place = ["file", "sheet", "cell"]
    texts = pl.concat(cells).rename({f"_{name}": name for name in place})
    problems = problems.join(texts, on=place, how="left", nulls_equal=True, maintain_order="left")
    quoted = pl.col("value").str.extract(r"^(.*: )-?[0-9.]+$") + pl.col("text")
    return problems.with_columns(value=pl.coalesce(quoted, "value")).drop("text")


def _on_scales(results: pl.DataFrame, subjects: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Give each grade word its place on its subject's scale as a score."""
    if "_word" not in results:
        return results
    places = {
        (subject, word_key(word)): place
        for subject, scale in subjects.select("subject", "_scale").iter_rows()
        for place, word in enumerate(scale or ())
    }
    used = results.select("subject", "_word").drop_nulls().unique()
    found = [places.get((subject, word_key(word))) for subject, word in used.iter_rows()]
    used = used.with_columns(_place=pl.Series(found, dtype=pl.Float64))
    results = results.join(used, on=["subject", "_word"], how="left", maintain_order="left")
    is_stray = pl.col("_word").is_not_null() & pl.col("_place").is_null()
    notes.problems.append(UNREADABLE_RESULT.in_rows(results.filter(is_stray), pl.col("_word")))
    scored = results.filter(~is_stray).with_columns(score=pl.coalesce("_place", "score"))
    return scored.drop("_word", "_place")


def _directions_from_points(subjects: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """The points beside a subject's results show which way is better."""
    if "_recorded_points" not in results or not subjects["better"].has_nulls():
        return subjects
    pairs = results.select("subject", "score", "_recorded_points").drop_nulls().unique()
    agreement = pl.corr("score", "_recorded_points", method="spearman").fill_nan(0)
    way = (
        pl.when(agreement > 0.8).then(pl.lit("higher")).when(agreement < -0.8).then(pl.lit("lower"))
    )
    found = pairs.group_by("subject").agg(way=way, n=pl.len()).filter(pl.col("n") >= 5)
    shown = pl.col("subject").replace_strict(found["subject"], found["way"], default=None)
    return subjects.with_columns(pl.col("better").fill_null(shown))


def _without_other_rows(results: pl.DataFrame, subjects: Subjects) -> pl.DataFrame:
    """A long table may have rows for height, weight and totals among those for subjects."""
    occasion = list(filter(results.__contains__, ("trainee", "date", "round", "_file", "_sheet")))
    for subject in [subject for subject in subjects.all if not subject.is_listed]:
        header, is_it = read_header((subject.name,)), pl.col("subject") == subject.name
        if header.is_exact and header.role in ("height_cm", "weight_kg", "age", "derived"):
            if (role := str(header.role)) != "derived":
                value = pl.col("score").filter(is_it).last().over(occasion)
                results = results.with_columns(
                    pl.coalesce(value, *filter(results.__contains__, [role])).alias(role)
                )
            results = results.filter(~is_it)
            subjects.all.remove(subject)
    return results
