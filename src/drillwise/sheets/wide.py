"""A column for each subject, perhaps followed by others that repeat it as points or a grade."""

from drillwise.records.units import known_unit
from drillwise.records.vocabulary import key, label_key, role_of, says
from drillwise.sheets import contents
from drillwise.sheets.headers import OF_A_SUBJECT, OUTCOMES
from drillwise.sheets.scores import MOST_GRADE_WORDS
from drillwise.sheets.tables import Column, Table

YES_OR_NO = r"(?i:y(es)?|no?|是|否)"


def assign_wide(table: Table) -> None:
    results: list[Column] = []
    latest: Column | None = None
    for column in table.columns:
        if column.is_fixed and column.role == "score":
            column.subject = column.subject or column.header.name or None
        elif not column.is_fixed and column.role in (None, *OF_A_SUBJECT):
            _place(column, latest, results, table)
        elif not column.is_fixed and column.role == "derived" and column.content == "words":
            column.role = "attribute"  # a military rank
        if column.role == "score":
            results.append(column)
            latest = column if column.subject else latest
        elif column.role in ("derived", "height_cm", "weight_kg"):
            latest = None
    _one_result_each(results)


def keep_best_attempt(columns: list[Column]) -> None:
    if any(column.header.is_best for column in columns):
        for column in columns:
            if column.header.attempt and not column.is_fixed:
                column.role = "ignore"
            elif column.header.role == "score" and not any(column.header.occasion):
                column.role = column.role if column.is_fixed else "points"  # beside the best


def _place(column: Column, latest: Column | None, earlier: list[Column], table: Table) -> None:
    """`latest` is the subject's column that this one follows; `earlier`, all results so far."""
    name = column.header.name
    if column.role in (None, "score") and latest and _is_named_after(column, latest):
        column.role = "grade" if column.content == "grades" else "points"
        column.subject = latest.subject
    elif column.role is None or (column.role == "score" and name):
        column.role = _role_by_content(column, earlier, table)
        column.subject = (name or None) if column.role == "score" else None
    elif name:
        _attach_named(column, latest, table)
    elif column.role in OUTCOMES and latest:
        _attach_bare(column, latest, table)
    elif column.role == "grade" and column.content != "grades" and not earlier:
        is_year = column.content == "measures" and key(column.label) == "grade"
        column.role = "study_year" if is_year else "attribute"


def _is_named_after(column: Column, latest: Column) -> bool:
    """As "Run score" is after "Run time", and "Run standard met" after "Run"."""
    own, whole = key(column.header.name), key(latest.header.name)
    if column.role is None:
        is_verdict = column.content == "grades" and latest.content == "measures"
        return is_verdict and own != whole and own.startswith(whole)
    rest = whole.removeprefix(own) if own and whole.startswith(own) else ""
    return bool(says("bare_measure", rest) or known_unit(rest))


def _role_by_content(column: Column, earlier: list[Column], table: Table) -> str | None:
    cells, content = column.cells, column.content
    if content is None:
        return "ignore"
    if column.is_event or column.header.unit:
        is_prose = cells.n_distinct > MOST_GRADE_WORDS and content == "words"
        is_other = content in ("dates", "codes") or is_prose
        return None if is_other and cells.share(contents.is_measure) < 0.2 else "score"
    if content == "grades":
        # Single letters may as well be platoons, and yes or no the answers to anything.
        later = table.columns[column.index :]
        is_before_subjects = not earlier and any(
            not c.role and c.content == "measures" for c in later
        )
        is_vague = cells.mostly(YES_OR_NO) or (
            is_before_subjects
            and cells.mostly("[A-E甲乙丙丁]")
            and not cells.containing("[F+-]").any()
        )
        column.may_be_results = is_vague and not cells.mostly(YES_OR_NO)
        # After results, an answer such as "Needs extra training" would give them away.
        return "score" if not is_vague else "derived" if earlier else None
    if content == "measures" and (
        says("numbering", column.header.name) or _is_among_keys(column, table)
    ):
        return None
    if content == "measures":
        return (
            "ignore"
            if contents.is_serial(cells)
            else "derived"
            if _sums_up(column, earlier, table)
            else "score"
        )
    column.may_be_results = bool(earlier) and cells.mostly(r"[1-9]\d{5,6}")
    return ("score" if earlier else "status") if content == "statuses" else None


def _is_among_keys(column: Column, table: Table) -> bool:
    """Numbers that come before the id or the name, where results come after, describe people."""
    last = max(key.index for key in table.having("trainee", "national_id", "name"))
    return column.index < last and any(c.is_event and c.is_outcome for c in table.columns[last:])


def _sums_up(column: Column, earlier: list[Column], table: Table) -> bool:
    """Whether a column is a total, a mean or a rank of those before it."""
    points = [other for other in table.having("points") if other.index < column.index]
    is_total = (contents.is_total_of(column.cells, [c.cells for c in p]) for p in (earlier, points))
    return any(is_total) or (bool(earlier) and contents.is_ranking(column.cells))


def _attach_named(column: Column, latest: Column | None, table: Table) -> None:
    """Such as 50米得分 or "Run date". Points or a grade may be all that a subject has."""
    name = column.header.name
    others = [c for c in table.having(None, "score") if c.header.name and c is not column]
    same = [c for c in others if label_key(c.header.name) == label_key(name)]
    same = same or [
        c for c in others if key(name) in key(c.header.name) or key(c.header.name) in key(name)
    ]
    if role_of(name) and not same and column.role in OUTCOMES:
        column.role = "derived"
    elif same:
        column.subject = min(same, key=lambda c: abs(c.index - column.index + 0.5)).header.name
    elif latest and _scores_the_last(column, latest):
        column.subject = latest.subject
    elif column.role in OUTCOMES and column.is_outcome:
        column.role, column.subject = "score", name


def _scores_the_last(column: Column, latest: Column) -> bool:
    """Whether points under another name, as "MDL points" after "Deadlift", are the last one's."""
    is_next = latest.index == column.index - 1 and latest.header.role not in ("points", "grade")
    return column.role == "points" and is_next and contents.moves_with(column.cells, latest.cells)


def _attach_bare(column: Column, latest: Column, table: Table) -> None:
    """A bare 得分 is about the subject before it, if each has one; if not, about them all."""
    header = column.header
    if column.role == "score" and any(header.occasion):
        column.subject = latest.subject
    elif header.is_exact or not header.is_raw:
        n_alike = sum(c.header.role == header.role and not c.header.name for c in table.columns)
        is_alone = not any(c.subject and c is not latest for c in table.having("score"))
        is_grade = column.role == "grade" or column.content in ("grades", "words")
        if n_alike > 1 or (is_alone and latest.index == column.index - 1):
            column.role, column.subject = "grade" if is_grade else "points", latest.subject
        else:
            column.role = "grade" if is_grade else "derived"


def _one_result_each(results: list[Column]) -> None:
    """Of "Run raw" and "Run score", the second is points. Other namesakes keep their hints."""
    namesakes: dict[object, list[Column]] = {}
    for column in results:
        if column.subject:
            namesakes.setdefault((label_key(column.subject), column.header.occasion), []).append(
                column
            )
    for group in namesakes.values():
        raw = [c for c in group if c.is_fixed or c.header.role is None]
        raw = raw or [c for c in group if c.header.is_raw][:1] or group[:1]
        for column in group:
            detail = column.header.detail
            if column not in raw:
                column.role = "grade" if column.content in ("grades", "words") else "points"
            elif any(c.header.detail != detail for c in raw) and not (
                says("men", detail) or says("women", detail)
            ):
                column.subject = f"{column.subject} {detail}".strip()
    for subject in {column.subject for column in results}:
        keep_best_attempt([c for c in results if c.subject == subject and c.role == "score"])
