"""Scoring many possible outcomes of a coming test at once."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from drillwise.records import Records, values_on_day
from drillwise.standards.ladders import Flags, Floats, Indices, Ladders
from drillwise.standards.rubric import Rubric
from drillwise.standards.standard import Standard

Rows = Indices | slice
_ALL = slice(None)
_PER_ROW = ("applies", "pass_marks", "higher_is_better", "must_pass", "weight", "ladder")
_PER_TRAINEE = ("judged", "complete", "fixed", "fixed_ok", "pass_total")


@dataclass(frozen=True)
class Scorer:
    """A trainee's total is `fixed` plus the `parts` of their rows. They pass if it reaches
    `pass_total`, `fixed_ok` holds, and so does every row's second part."""

    # One for each row
    applies: Flags
    pass_marks: Floats
    """The worst result that earns the subject's pass points; NaN if there is none."""
    higher_is_better: Flags
    must_pass: Flags
    weight: Floats
    """What one point adds to the total; 0 where the row does not apply."""
    ladder: Indices
    owner: Indices
    """The row's place in `trainees`."""
    # One for each trainee
    judged: Flags
    """False where nothing applies, or the roster lacks what the standard asks about."""
    complete: Flags
    """False where the rows leave out events, for which the others then stand."""
    fixed: Floats
    """Points that no row decides, such as those for BMI."""
    fixed_ok: Flags
    pass_total: Floats
    """Compare with the unrounded total: 59.95 for a line of 60. -inf if none, inf if unjudged."""
    decimals: int
    ladders: Ladders
    trainees: tuple[str, ...] = ()
    """In the order of their first rows. `take` and `arrays` leave these ids out."""

    def parts(self, scores: Floats, rows: Rows = _ALL) -> tuple[Floats, Flags]:
        """(n_rows, n_draws) what each score adds to the total, and whether it allows a pass.

        `scores` has a row for each of `rows`, which may repeat.
        """
        steps = self.ladders.steps(self.ladder[rows], scores)
        added = self.ladders.points.take(steps)
        added *= self.weight[rows, None]
        if self.ladders.bonus.any():
            added += self.ladders.bonus.take(steps) * self.applies[rows, None]
        return added, self.ladders.passes.take(steps) | ~self.must_pass[rows, None]

    def take(self, rows: Rows) -> Self:
        """The scorer of all the rows of some trainees, who keep their order."""
        kept, owner = np.unique(self.owner[rows], return_inverse=True)
        per_row = {name: getattr(self, name)[rows] for name in _PER_ROW}
        per_trainee = {name: getattr(self, name)[kept] for name in _PER_TRAINEE}
        return replace(self, owner=owner, trainees=(), **per_row, **per_trainee)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Everything but the ids, to be saved without pickle."""
        own = {name: np.asarray(getattr(self, name)) for name in (*_PER_ROW, *_PER_TRAINEE)}
        steps = {f"ladders.{name}": values for name, values in vars(self.ladders).items()}
        return {**own, **steps, "owner": self.owner, "decimals": np.array([self.decimals])}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        own: dict[str, Any] = {name: arrays[name] for name in (*_PER_ROW, *_PER_TRAINEE, "owner")}
        ladders = Ladders(**{it.name: arrays[f"ladders.{it.name}"] for it in fields(Ladders)})
        return cls(**own, decimals=int(arrays["decimals"][0]), ladders=ladders)


def scorer(
    records: Records, standard: Standard, rows: pl.DataFrame, exempt: pl.DataFrame | None = None
) -> Scorer:
    """For rows (trainee, subject, date) that make up one coming test for each trainee.

    An event without a row is made up by the others, unless its trainee and subject are in
    `exempt`: then it counts as the standard says.
    """
    rubric = Rubric(records, standard)
    tests = rows.group_by("trainee", maintain_order=True).agg(pl.col("date").min())
    tests = tests.with_row_index("test")
    if years := standard.rules.years:  # whoever stays on repeats the final year
        tests = tests.with_columns(values_on_day(records, tests)["study_year"].clip(None, years))
    rows = rows.select("trainee", "subject", "date").with_row_index("row")
    rows = rows.join(tests.drop("date"), on="trainee", maintain_order="left", nulls_equal=True)
    placed = rubric.place(rows)
    taken = _one_for_each_slot(records, placed.drop_nulls("ladder"))
    bmi = rubric.bmi_rows(tests, taken).drop_nulls("ladder")
    columns = ["test", "slot", "weight", "pass_points"]
    ledger = pl.concat([taken.select(columns), bmi.select(columns)])
    due = rubric.due(tests if standard.rules.required == "all" else tests.join(ledger, on="test"))
    left_out = due.join(ledger, on=["test", "slot"], how="anti").select(columns)
    let_off = (rows.clear() if exempt is None else exempt).join(tests, on="trainee")
    let_off = let_off.select("test", slot=pl.col("subject").replace(rubric.slot_of_subject))
    left_out = left_out.join(
        let_off.unique().with_columns(exempt=True), on=["test", "slot"], how="left"
    ).with_columns(pl.col("exempt").fill_null(False), skips=True)
    ledger = pl.concat([ledger.with_columns(exempt=False, skips=False), left_out])
    scale, fixed = rubric.tally(tests, ledger)
    fixed, fixed_ok = fixed * scale, np.ones(tests.height, bool)
    if bmi.height:
        ladders, test = rubric.ladders, bmi["test"].to_numpy()
        step = ladders.steps(bmi["ladder"].to_numpy(), bmi["score"].to_numpy()[:, None])[:, 0]
        fixed[test] += scale[test] * bmi["weight"].to_numpy() * ladders.points[step]
        fixed[test] += ladders.bonus[step]
        fixed_ok[test] = ladders.passes[step] | ~bmi["must_pass"].to_numpy()

    def has(table: pl.DataFrame) -> Flags:
        return np.bincount(table["test"].to_numpy(), minlength=tests.height) > 0

    _, pass_total, _ = rubric.grade_lines(tests)
    unsure = has(due.drop_nulls("lacks")) | has(placed.drop_nulls("lacks")) | np.isnan(pass_total)
    judged = has(taken) & ~unsure
    owner = rows["test"].to_numpy().astype(np.intp)
    each = rows.select("row").join(taken, on="row", how="left", maintain_order="left")
    return Scorer(
        applies=each["ladder"].is_not_null().to_numpy(),
        pass_marks=each["pass_mark"].to_numpy(),
        higher_is_better=each["higher"].fill_null(_higher(records, rows)).to_numpy(),
        must_pass=each["must_pass"].fill_null(False).to_numpy(),
        weight=each["weight"].fill_null(0).to_numpy() * scale[owner],
        ladder=each["ladder"].fill_null(0).to_numpy(),
        owner=owner,
        judged=judged,
        complete=judged
        & ~has(left_out.filter(~pl.col("exempt") | (standard.rules.exempt == "incomplete"))),
        fixed=fixed,
        fixed_ok=fixed_ok,
        pass_total=np.where(judged, pass_total, np.inf),
        decimals=standard.rules.decimals,
        ladders=rubric.ladders,
        trainees=tuple(tests["trainee"]),
    )


def pass_marks(records: Records, standard: Standard, rows: pl.DataFrame) -> tuple[Floats, Flags]:
    """Each row's mark on its own day (NaN if it has none), and whether higher is better."""
    rows = rows.select("trainee", "subject", "date").with_row_index("row")
    placed = Rubric(records, standard).place(rows).select("row", "pass_mark", "higher")
    each = rows.select("row").join(placed, on="row", how="left", maintain_order="left")
    return each["pass_mark"].to_numpy(), each["higher"].fill_null(True).to_numpy()


def _one_for_each_slot(records: Records, rows: pl.DataFrame) -> pl.DataFrame:
    """Of an event and its substitutes, a trainee will take the one that they took last."""
    if not rows.select(pl.struct("test", "slot").is_duplicated().any()).item():
        return rows
    last = records.usable.group_by("trainee", "subject").agg(last=pl.col("_round_order").max())
    rows = rows.join(last, on=["trainee", "subject"], how="left")
    rows = rows.sort(-pl.col("last").fill_null(-1), "substitute", "row")
    return rows.unique(["test", "slot"], keep="first").drop("last")


def _higher(records: Records, rows: pl.DataFrame) -> pl.Series:
    lower = records.subjects.filter(pl.col("better") == "lower")["subject"]
    return ~rows["subject"].is_in(lower.to_list())
