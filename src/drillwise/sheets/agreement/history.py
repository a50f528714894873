"""What only all the rounds together show: their order, and an event that changed its name."""

import re
from dataclasses import replace
from difflib import SequenceMatcher

import polars as pl

from drillwise.language import later
from drillwise.records import Option, Question, Records
from drillwise.records.order import in_turn
from drillwise.records.problems import Fault
from drillwise.records.vocabulary import key
from drillwise.sheets.notes import Notes
from drillwise.values.events import event_named

UNDATED = Fault(
    later("A test has no date, though others have."),
    later("It is taken to be earlier than they are. Put its date in its title or its name."),
)


def in_order(records: Records, notes: Notes) -> Records:
    """Undated rounds in the order that the user gives or their names do, or else a question."""
    results = records.results
    if not results["date"].has_nulls():
        return records
    rounds = results.group_by("_round_order").agg(
        pl.col("round", "_file", "_sheet").first(), pl.col("date").count()
    )
    undated = rounds.filter(pl.col("date") == 0).sort("_round_order")
    names = undated["round"].to_list()
    if len(undated) < len(rounds):
        notes.problems += [UNDATED.at(*row) for row in undated["_file", "_sheet"].unique().rows()]
    given = [name for name in dict.fromkeys(notes.settings.rounds) if name in names]
    if len(given) < len(names) > 1:
        if in_turn(names):
            return records
        given += [name for name in names if name not in given]
        options = (
            Option("{words}", ("rounds",), way, {"words": " → ".join(way)})
            for way in (given, given[::-1])
        )
        english = later("These tests have no dates. In which order were they held?")
        notes.questions.append(Question(english, tuple(options)))
    order = pl.col("round").replace_strict(given, range(len(given)), default=pl.col("_round_order"))
    return replace(records, results=results.with_columns(_round_order=order.cast(pl.Int32)))


def ask_about_names(records: Records, medians: dict[str, float], notes: Notes) -> None:
    """One subject ends where another begins, and the two are alike in name or in their results."""
    results, turn = records.results, pl.col("_round_order")
    spans = results.group_by("subject", maintain_order=True).agg(
        pl.col("_file", "_sheet").first(), rounds=turn.unique(), first=turn.min()
    )
    n_rounds = results["_round_order"].n_unique()
    partial = spans.filter(pl.col("rounds").list.len() < n_rounds).sort(
        "first", maintain_order=True
    )
    is_lone_change = len(partial) == 2 and len(spans) > 2
    listed = {*records.subjects.drop_nulls("pass_mark")["subject"]}
    rows = partial.head(200).rows()
    for i, (new, file, sheet, rounds, _) in enumerate(rows):
        for old, *place, earlier, _ in rows[:i]:
            is_apart = place != [file, sheet] and {*rounds}.isdisjoint(earlier)
            if not is_apart or not 0.8 < medians.get(old, 0) / medians.get(new, 1e-9) < 1.25:
                continue
            kept, other = (new, old) if new in listed else (old, new)
            is_open = other not in listed and not notes.about_subject(other).same_as
            if is_open and (is_lone_change or _are_alike(old, new)) and _agree(results, old, new):
                ways = (later("Yes, they are one"), kept), (later("No, they are two"), other)
                options = tuple(Option(e, ("subjects", other, "same_as"), name) for e, name in ways)
                english = later("Is “{column}” another name for this subject?")
                notes.questions.append(Question(english, options, file, sheet, other, (kept,)))


def _are_alike(first: str, second: str) -> bool:
    event = event_named(first)
    if event == event_named(second) and (event.unit or event.timed or event.least):
        return True
    numbers = (re.findall(r"\d+|[一二三四五上下]|\b[IVA-D]+$", name) for name in (first, second))
    return (
        next(numbers) == next(numbers)
        and SequenceMatcher(None, key(first), key(second)).ratio() > 0.8
    )


def _agree(results: pl.DataFrame, first: str, second: str) -> bool:
    score, subject = pl.col("score"), pl.col("subject")
    both = results.filter(subject.is_in([first, second])).group_by("trainee")
    means = both.agg(
        a=score.filter(subject == first).mean(), b=score.filter(subject == second).mean()
    ).drop_nulls()
    return len(means) >= 5 and bool(means.select(pl.corr("a", "b").fill_nan(0)).item() > 0.4)
