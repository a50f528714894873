"""Which columns hold results, of which subjects, and which only repeat them as points or grades."""

import re
from collections import Counter
from dataclasses import replace

from drillwise.records.vocabulary import folded, key, label_key, pattern, plain, role_of, says
from drillwise.sheets import contents
from drillwise.sheets.dates import DATE_IN_TEXT
from drillwise.sheets.events import event_named
from drillwise.sheets.headers import OF_A_SUBJECT, read_header
from drillwise.sheets.tables import Column, Table

OUTCOMES = ("score", "points", "grade")


def assign_subjects(table: Table, chosen_subject: str | None) -> None:
    """Give the role "score" to the columns of results, with a subject unless a column names it."""
    _find_subject_column(table)
    naming = table.having("subject", "subject_code")
    if naming and _assign_long(table):
        return
    if naming and any(key(column.label) in ("subject", "科目") for column in naming):
        return  # a list of queries or forecasts
    for column in naming:
        if not column.is_fixed:
            column.role = None if _is_outcome(column) else "attribute"
    _assign_wide(table)
    _assign_lone(table, chosen_subject)


def _is_outcome(column: Column) -> bool:
    return column.content in ("measures", "statuses", "grades")


def _find_subject_column(table: Table) -> None:
    """Under any header: words that differ within a trainee, beside one column of results."""
    ids = table.key
    if table.having("subject", "subject_code") or ids is None:
        return
    measures = [c for c in table.having(None, "score") if _is_outcome(c)]
    if len(measures) > 2 or any(event_named(c.header.name).is_known for c in measures):
        return
    n_repeats = contents.n_repeats(ids.cells)
    for column in table.having(None, "name"):
        if column.content in ("words", "codes") and column is not ids and not column.is_fixed:
            names_events = column.cells.share(lambda text: event_named(text).is_known) > 0.5
            if names_events or contents.n_repeats(ids.cells, column.cells) < 0.8 * n_repeats:
                column.role = "subject"
                return


def _assign_long(table: Table) -> bool:
    """A row for each trainee and subject. Several columns may be dates, rounds or attempts."""
    scores = [c for c in table.having("score") if c.is_fixed]
    if not scores:
        unknown = [c for c in table.having(None) if _is_outcome(c)]
        if sum(event_named(c.header.name).is_known for c in unknown + table.having("score")):
            return False
        occasions = [c for c in unknown if _is_occasion(c) and not c.header.name]
        worded = table.having("score")
        raw = [c for c in worded if c.header.is_raw or _is_occasion(c)] or worded[:1]
        first = [c for c in raw if c.header.is_exact and not _is_occasion(c)][:1]
        scores = occasions + (first + [c for c in raw if _is_occasion(c)] if first else raw)
        is_plain = {"trainee", "subject"} <= {column.label for column in table.columns}
        fallbacks = (
            table.having("points"),
            [] if is_plain or len(unknown) > 1 else unknown,
            table.having("grade"),
        )
        scores = scores or next((found[:1] for found in fallbacks if found), [])
    for column in table.having("score"):
        column.role = "points" if not column.header.name and not column.header.is_raw else "derived"
    for column in scores:
        column.role, column.subject = "score", column.chosen.subject
    _keep_best_attempt(scores)
    return bool(scores)


def _is_occasion(column: Column) -> bool:
    header = column.header
    return bool(header.date or header.round or header.attempt or header.is_retest or header.is_best)


def _assign_wide(table: Table) -> None:
    """A column for each subject, perhaps followed by others about it."""
    results: list[Column] = []
    latest: Column | None = None
    for column in table.columns:
        if column.is_fixed:
            name = column.chosen.subject or column.header.name
            column.subject = name or None if column.role == "score" else None
        elif column.role in (None, *OF_A_SUBJECT):
            _place(column, latest, results, table)
        elif column.role == "derived" and column.content == "words":
            column.role = "attribute"  # a military rank
        if column.role == "score":
            results.append(column)
            latest = column if column.subject else latest
        elif column.role in ("derived", "height_cm", "weight_kg"):
            latest = None
    _one_result_each(results)


def _place(column: Column, latest: Column | None, earlier: list[Column], table: Table) -> None:
    name = column.header.name
    if column.role is None or (column.role == "score" and name):
        if _holds_results(column, earlier, table):
            column.role, column.subject = "score", name or None
        elif column.role == "score":
            column.role = None
    elif name:
        _attach_named(column, latest, table)
    elif column.role in OUTCOMES and latest:
        _attach_bare(column, latest, table)
    elif column.role == "grade" and column.content != "grades" and not earlier:
        is_year = column.content == "measures" and key(column.label) == "grade"
        column.role = "study_year" if is_year else "attribute"


def _holds_results(column: Column, earlier: list[Column], table: Table) -> bool:
    name, content = column.header.name, column.content
    if content is None:
        column.role = "ignore"
        return False
    if event_named(name).is_known or column.header.unit:
        return content not in ("dates", "codes") and (
            content != "words"
            or column.cells.n_distinct <= 12
            or column.cells.share(contents.is_measure) > 0.2
        )
    if content == "grades":
        # Single letters, and yes or no, may as well be platoons or answers.
        is_vague = (
            column.cells.share(
                lambda text: re.fullmatch(r"(?i)[a-e甲乙丙丁]|y(es)?|no?|是|否", text)
            )
            > 0.9
        )
        is_answer = (
            column.cells.share(lambda text: re.fullmatch(r"(?i)y(es)?|no?|是|否", text)) > 0.9
        )
        is_last = not any(
            c.role is None and c.content == "measures" for c in table.columns[column.index :]
        )
        return not is_vague or (not is_answer and (bool(earlier) or is_last))
    if content == "measures":
        points = [c.cells for c in table.having("points") if c.index < column.index]
        parts = [c.cells for c in earlier]
        if contents.is_serial(column.cells):
            column.role = "ignore"
        elif (earlier and contents.is_ranking(column.cells)) or any(
            contents.is_total_of(column.cells, p) for p in (parts, points)
        ):
            column.role = "derived"
        return column.role in (None, "score")
    if content == "statuses" and not earlier:
        column.role = "status"
    return content == "statuses" and bool(earlier)


def _attach_named(column: Column, latest: Column | None, table: Table) -> None:
    """Such as 50米得分 or "Run date". Points or a grade may be all that a subject has."""
    name = column.header.name
    if role_of(name) and column.role in OUTCOMES:
        column.role = "derived"
        return
    others = [c for c in table.having(None, "score") if c.header.name and c is not column]
    same = [c for c in others if label_key(c.header.name) == label_key(name)]
    same = same or [
        c for c in others if key(name) in key(c.header.name) or key(c.header.name) in key(name)
    ]
    if same:
        column.subject = min(same, key=lambda c: abs(c.index - column.index + 0.5)).header.name
    elif column.role in OUTCOMES:
        follows = (
            latest
            and latest.index == column.index - 1
            and latest.header.role not in ("points", "grade")
        )
        if (
            latest
            and follows
            and column.content == "measures"
            and contents.moves_with(column.cells, latest.cells)
        ):
            column.subject = latest.subject
        elif _is_outcome(column):
            column.role, column.subject = "score", name


def _attach_bare(column: Column, latest: Column, table: Table) -> None:
    """A bare 得分 is about the subject before it, if each has one; if not, about them all."""
    alike = [c for c in table.columns if c.header.role == column.header.role and not c.header.name]
    if _is_occasion(column) and column.role == "score":
        column.subject = latest.subject
    elif column.header.is_raw and not column.header.is_exact:
        return
    elif len(alike) > 1 or (
        len(table.having("score")) <= 2
        and latest.index == column.index - 1
        and not any(c.subject and c is not latest for c in table.having("score"))
    ):
        column.role, column.subject = (
            "grade" if column.role == "grade" else "points",
            latest.subject,
        )
    elif column.role != "grade":
        column.role = "derived"


def _one_result_each(results: list[Column]) -> None:
    """Of "Run raw" and "Run score", the second is points. Other namesakes keep their hints."""
    groups: dict[object, list[Column]] = {}
    for column in results:
        header = column.header
        occasion = (header.date, header.round, header.attempt, header.is_retest, header.is_best)
        groups.setdefault((label_key(column.subject or ""), occasion), []).append(column)
    for group in groups.values():
        raw = [c for c in group if c.header.is_raw or c.header.role is None or c.is_fixed] or group[
            :1
        ]
        for column in group:
            if column not in raw:
                column.role = "grade" if column.content == "grades" else "points"
        details = Counter(c.header.detail for c in raw)
        for column in raw:
            detail = column.header.detail
            if (
                len(details) > 1
                and detail
                and column.subject
                and not (says("men", detail) or says("women", detail))
            ):
                column.subject = f"{column.subject} {detail}"
    for subject in {column.subject for column in results}:
        _keep_best_attempt([c for c in results if c.subject == subject and c.role == "score"])


def _keep_best_attempt(columns: list[Column]) -> None:
    if any(column.header.is_best for column in columns):
        for column in columns:
            if column.header.attempt and not column.is_fixed:
                column.role = "ignore"


def _assign_lone(table: Table, chosen: str | None) -> None:
    """Columns that name no subject hold the one that the title or the sheet names."""
    if not table.having("score"):
        for column in table.having("points", "grade")[:1]:
            column.role = "score" if _is_outcome(column) else column.role
    unnamed = [column for column in table.having("score") if column.subject is None]
    if len(unnamed) < len(table.having("score")):
        # Beside named subjects, a bare score is their total and a bare time is that of the day.
        for column in unnamed:
            if column.header.is_exact or key(column.label) in ("time", "时间"):
                column.role = "derived" if column.header.is_exact else "ignore"
            else:
                column.subject = column.header.round or column.label
                column.header = replace(column.header, round=None)
        return
    if not unnamed:
        return
    lines = table.block.captions[0].lines
    titled = [_subject_in(line) for line in lines]
    known = table.block.captions[0].facts.get("subject") or next(
        (t for t in titled if event_named(read_header((t,)).name).is_known), None
    )
    title = chosen or known
    for column in unnamed:
        if column.header.round and not title:
            # Midterm and final are subjects, unless they are times at which one was taken.
            column.subject = column.header.round
            column.header = replace(column.header, round=None)
            continue
        name = title or next(
            filter(None, titled[-2 if table.block.sheet else -1 :] + titled), column.label
        )
        about = read_header((name,))
        column.subject = chosen or about.name or name
        column.header = replace(
            column.header,
            unit=column.header.unit or about.unit,
            time_hint=column.header.time_hint or about.time_hint,
        )


def _subject_in(line: str) -> str:
    """A title less its date, unit, round and the words that any title has."""
    text = plain(line.split("\t")[0])
    others = [pattern("cells", name) for name in ("unit", "round", "plain_title", "retest")]
    for other in (DATE_IN_TEXT, *others, re.compile(r"20\d\d年|[男女][生子]|\(\W*\)")):
        for found in reversed([*other.finditer(folded(text))]):
            text = plain(f"{text[: found.start()]} {text[found.end() :]}")
    return text.strip(" _-:,") if len(text) <= 40 else ""
