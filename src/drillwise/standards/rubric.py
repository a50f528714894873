"""A standard applied to one academy's records: the steps that grades and forecasts share.

A test is one trainee's sitting: a row of a table with `test` (its row number), `trainee`, `date`.
"""

from collections import defaultdict

import numpy as np
import polars as pl

from drillwise.errors import InputError
from drillwise.records import Records, values_on_day
from drillwise.standards.binding import described_by, restated, with_typed_verdicts
from drillwise.standards.fitting import Fit
from drillwise.standards.ladders import (
    Flags,
    Floats,
    Indices,
    Ladders,
    least_that_rounds_to,
    round_half_up,
)
from drillwise.standards.names import is_bmi
from drillwise.standards.standard import ScoreTable, Standard


class Rubric:
    def __init__(self, records: Records, standard: Standard) -> None:
        self.records = with_typed_verdicts(described_by(records, standard))
        self.standard = standard
        pairs = restated(self.records, standard)
        if not pairs:
            raise InputError(
                "{standard} scores none of these subjects: {ours}. Its own are: {theirs}. Add "
                "your names to its “also called” column, or choose another standard.",
                standard=standard.name,
                ours=", ".join(records.subjects["subject"].head(20)),
                theirs=", ".join(event.name for event in standard.events[:20]),
            )
        bmi = [table for table in standard.tables if is_bmi(table.event)]
        recorded = [subject for subject, table in pairs if bmi and table.event == bmi[0].event]
        self.bmi = bmi[0].event if bmi else None
        self.bmi_subject = recorded[0] if recorded else self.bmi and self.bmi.name
        pairs += [] if recorded else [(table.event.name, table) for table in bmi]
        self.tables = [table for _, table in pairs]
        self.ladders = Ladders.build(self.tables)
        self.ladders_of: dict[str, list[int]] = defaultdict(list)
        for ladder, (subject, _) in enumerate(pairs):
            self.ladders_of[subject].append(ladder)
        self.subject_of_slot = {
            table.event.slot: subject for subject, table in pairs if not table.event.instead_of
        }
        self.slot_of_subject = {table.event.name: table.event.slot for table in standard.tables}
        self.slot_of_subject |= {subject: table.event.slot for subject, table in pairs}
        self.about = _describe(self.tables).rename({"table": "ladder"})

    def place(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows of the standard's subjects, with the `ladder` that scores each and what is known
        of it, or null and perhaps the attribute that the trainee `lacks`."""
        rows = rows.filter(pl.col("subject").is_in(list(self.ladders_of)))
        fit = Fit.of(
            self.records, rows, [*self.tables, *self.standard.grades], self.standard.groups
        )
        subject = rows["subject"].cast(pl.Enum(list(self.ladders_of))).to_physical().to_numpy()
        choices = np.array([fit.first_among(ladders) for ladders in self.ladders_of.values()])
        ladder, lacks = choices[subject, :, fit.case].T
        ladder = np.where(lacks < 0, ladder, -1)
        foreign = fit.foreign[fit.case] & (ladder < 0)
        placed = rows.hstack(rows_at(self.about, ladder))
        return placed.with_columns(fit.named(lacks), foreign=foreign)

    def bmi_rows(self, tests: pl.DataFrame, placed: pl.DataFrame) -> pl.DataFrame:
        """A placed result from the day's height and weight, for each test that records no BMI."""
        if self.bmi is None:
            return placed.clear()
        tests = tests.join(placed.filter(pl.col("slot") == self.bmi.slot), on="test", how="anti")
        ends = tests.with_columns(date="last_date") if "last_date" in tests else tests
        body = values_on_day(self.records, ends)
        bmi = (body["weight_kg"] / (body["height_cm"] / 100) ** 2).to_numpy()
        score = round_half_up(bmi, self.bmi.decimals if self.bmi.kind == "band" else 1)
        rows = tests.with_columns(subject=pl.lit(self.bmi_subject), score=pl.Series(score))
        return self.place(rows.filter(pl.col("score").is_finite()))

    def due(self, tests: pl.DataFrame) -> pl.DataFrame:
        """The events that each test calls for, or may do if the trainee `lacks` an attribute.

        Tests that come with a `slot` column are asked about those events alone.
        """
        tables = [table for table in self.standard.tables if not table.event.instead_of]
        slots = defaultdict(list)
        for index, table in enumerate(tables):
            slots[table.event.slot].append(index)
        fit = Fit.of(self.records, tests, tables, self.standard.groups)
        choices = np.array([fit.first_among(indices) for indices in slots.values()])
        slot, case = np.nonzero(choices[:, 0] >= 0)
        table, lacks = choices[slot, :, case].T
        due = rows_at(_describe(tables), table).select(
            "slot", "weight", "pass_points", "compulsory"
        )
        due = due.with_columns(fit.named(lacks), case=case)
        tests = tests.with_columns(case=fit.case)
        if "slot" in tests.columns:
            return tests.select("test", "slot", "case").join(due, on=["case", "slot"])
        return tests.select("test", "case").join(due, on="case")

    def tally(self, tests: pl.DataFrame, ledger: pl.DataFrame) -> tuple[Floats, Floats]:
        """For each test, what its weighted points are multiplied by, and the weighted points
        granted for events. The ledger has a row for each of a test's events: whether it `skips`
        that event, and whether it does so as `exempt`."""
        rules = self.standard.rules
        test, weight, skips = (ledger[name].to_numpy() for name in ("test", "weight", "skips"))

        def by_test(values: Floats) -> Floats:
            return np.bincount(test, values, tests.height).astype(float)

        granted = skips & ledger["exempt"].to_numpy() & (rules.exempt == "pass")
        whole = np.ones(tests.height) if rules.total == "mean" else by_test(weight)
        counted = by_test(weight * (granted | ~skips))
        scale = np.divide(whole, counted, out=np.ones(tests.height), where=counted > 0)
        return scale, by_test(granted * weight * ledger["pass_points"].to_numpy())

    def grade_lines(self, tests: pl.DataFrame) -> tuple[Flags, Floats, pl.Series]:
        """(n_tests, n_grades) whether each grade line applies; the least unrounded total that
        passes, NaN if none is meant for the trainee; and what the trainee lacks to tell."""
        grades = self.standard.grades
        if not grades:
            blank = pl.Series("lacks", dtype=pl.String).clear(tests.height)
            return np.zeros((tests.height, 0), bool), np.full(tests.height, -np.inf), blank
        fit = Fit.of(self.records, tests, grades, self.standard.groups)
        applies = np.zeros(fit.possible.shape, bool)
        lacking = np.full(len(applies), -1)
        for word in {grade.word for grade in grades}:
            chosen, lacks = fit.first_among(i for i, g in enumerate(grades) if g.word == word)
            applies[chosen >= 0, chosen[chosen >= 0]] = True
            lacking = np.maximum(lacking, lacks)
        totals = np.array([grade.total if grade.passes else np.nan for grade in grades])
        least = np.fmin.reduce(np.where(applies, totals, np.nan), axis=1)
        least = np.where(
            lacking < 0, least_that_rounds_to(least, self.standard.rules.decimals), np.nan
        )
        return applies[fit.case], least[fit.case], fit.named(lacking[fit.case])


def _describe(tables: list[ScoreTable]) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "table": range(len(tables)),
            "slot": [table.event.slot for table in tables],
            "event": [table.event.name for table in tables],
            "compulsory": [table.compulsory for table in tables],
            "substitute": [table.event.instead_of is not None for table in tables],
            "weight": [float(table.weight) for table in tables],
            "pass_points": [float(table.pass_points) for table in tables],
            "must_pass": [table.must_pass for table in tables],
            "pass_mark": pl.Series([_pass_mark(table) for table in tables], dtype=pl.Float64),
            "higher": [table.event.kind != "lower" for table in tables],
        }
    )


def _pass_mark(table: ScoreTable) -> float | None:
    """The worst result that earns the pass points. Bands have none, being closed on two sides."""
    passing = [line for line in table.lines if line.points >= table.pass_points]
    if not passing or table.event.kind == "band":
        return None
    if table.event.kind == "lower":
        return float(max(line.high for line in passing))
    return float(min(line.low for line in passing))


def rows_at(table: pl.DataFrame, indices: Indices) -> pl.DataFrame:
    """The table's rows by number, and a row of nulls for -1."""
    return table.vstack(table.clear(1))[indices]
