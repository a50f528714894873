"""When the next test is, and who takes what in it."""

import datetime
import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from drillwise.errors import InputError
from drillwise.forecasting.timeline import next_test_date
from drillwise.language import later
from drillwise.planning.exemptions import PAIR, Exemptions, exemptions
from drillwise.planning.habits import usual_subjects
from drillwise.records import Records, require_directions, roster
from drillwise.records.roster.calendar import day_after_undated
from drillwise.records.tables import DATE
from drillwise.records.vocabulary import BRACKETS, spaced
from drillwise.settings import Settings
from drillwise.standards import Scorer, Standard, described_by, scorer
from drillwise.standards.names import recognise

_BODY = re.compile(
    r"(body ?|standing )?(height|weight|mass)( (cm|m|in|kg|lbs?))?|.*\b(bmi|body (mass index|fat"
    r"|composition|measurements?)|waist|circumference|girth|skinfolds?|blood pressure|systolic"
    r"|diastolic|resting (heart rate|pulse)|eyesight|visual acuity)\b.*|body|anthropometr\w*"
    r"|.*(身高|体重|体脂|体型|身体(形态|质量|组成|成分)|[腰臀胸]围|腰臀比|皮褶|血压|视力|bmi).*"
)


class NoNextTestError(InputError):
    """There is no next test to speak of, though the last one can still be reported."""


@dataclass(frozen=True)
class ComingTest:
    date: datetime.date | None
    """None where the results have no dates."""
    rows: pl.DataFrame
    """trainee, subject, date, higher_is_better, trainable, and `on_profile` where a profile bars
    training before the test; in the order of roster and subjects, for those who will sit it."""
    scorer: Scorer | None
    """Of these rows; None where there is no standard."""
    has_points: bool
    """False for pass marks, whose total only counts the subjects passed."""
    left_out: pl.DataFrame
    """Everyone who has no rows, as from `roster.left_out`."""
    passed_date: datetime.date | None
    """The settings' `next_test`, where its results are in and so this is the test after it."""
    instead: pl.DataFrame
    """trainee and subject: alternate events. `rows` has those that anyone has a result in."""

    @property
    def queries(self) -> pl.DataFrame:
        return self.rows.select("trainee", "subject", "date")


def coming_test(
    records: Records, standard: Standard | None, settings: Settings, *, to_plan: bool = True
) -> ComingTest:
    """One `to_plan` raises OpenQuestions if it is unknown which way is better in a subject."""
    records = described_by(records, standard) if standard else records
    date = next_test_date(records, settings.next_test)
    subjects = records.subjects.filter(pl.col("subject").is_in(records.usable["subject"].implode()))
    if subjects.is_empty():
        raise NoNextTestError(later("There are no measured results to plan from."))
    day = date or day_after_undated(records)
    gone = roster.left_out(
        records, day, settings.roster, standard.rules.years if standard else None
    )
    if gone.height == records.trainees.height:
        raise NoNextTestError(
            later(
                "Nobody on the roster will sit the next test. Correct their statuses and dates, or "
                "list those who will as `keep` under [roster] in drillwise.toml."
            )
        )
    let_off = exemptions(records, settings, day)
    pairs = _candidates(records, standard, subjects, let_off).join(
        gone, on="trainee", how="anti", maintain_order="left"
    )
    is_body = pl.Series([_is_body(*names) for names in subjects["subject", "type"].iter_rows()])
    about = subjects.select(
        "subject",
        higher_is_better=(pl.col("better") != "lower").fill_null(True),
        trainable=~is_body,
    )
    rows = pairs.with_columns(date=pl.lit(date).cast(DATE))
    rows = rows.join(about, on="subject", maintain_order="left")
    resting = let_off.resting.unique().with_columns(on_profile=True)
    rows = rows.join(resting, on=PAIR, how="left", maintain_order="left")
    rows = rows.with_columns(pl.col("on_profile").fill_null(False))

    kept = (rows["usual"] & rows["trainable"]).to_numpy()
    scored = np.zeros(rows.height, bool)
    on_the_day = rows.with_columns(date=pl.lit(day).cast(DATE))
    marks = scorer(records, standard, on_the_day, let_off.exempt) if standard else None
    has_points = bool(standard and standard.path)
    if marks:
        scored = marks.applies
        if has_points and scored.any():
            # One whom the standard cannot place is still forecast, in the events that it scores.
            is_scored = rows["subject"].is_in(rows["subject"].filter(scored).implode())
            kept = kept & ~marks.judged[marks.owner] & is_scored.to_numpy()
        kept = kept | scored
        rows = rows.with_columns(higher_is_better=marks.higher_is_better)
        marks = marks.take(np.flatnonzero(kept))
    if not kept.any():
        raise NoNextTestError(later("No trainee has a subject that can be trained."))
    if to_plan:
        unscored = subjects.join(rows.filter(kept & ~scored), on="subject", how="semi")
        require_directions(replace(records, subjects=unscored))
    rows = rows.filter(kept).drop("usual")
    passed_date = settings.next_test if settings.next_test != date else None
    instead = let_off.instead.join(gone, on="trainee", how="anti")
    left_out = _with_idle(records, gone, rows)
    return ComingTest(date, rows, marks, has_points, left_out, passed_date, instead)


def _candidates(
    records: Records, standard: Standard | None, subjects: pl.DataFrame, let_off: Exemptions
) -> pl.DataFrame:
    """Each trainee's `usual` subjects, and any more that the standard or a profile may ask for."""
    people, names = records.trainees["trainee"], subjects["subject"]
    usual = usual_subjects(records, names).select(
        trainee=pl.lit(people).gather("trainee"), subject=pl.lit(names).gather("subject")
    )
    pairs = [usual.filter(~pl.col("subject").is_in(_retired(records))), let_off.instead]
    pairs = [table.with_columns(usual=True) for table in pairs]
    events = recognise(standard, records) if standard else {}
    substitutes = [name for name, own in events.items() if all(it.instead_of for it in own)]
    if standard and standard.rules.required == "all":
        asked = names.filter(names.is_in(list(events))).to_frame()
        pairs.append(people.to_frame().join(asked, how="cross").with_columns(usual=False))
    # Nobody is put down for a substitute that neither a profile nor their last result names.
    others = pl.col("subject").is_in(substitutes)
    own = records.usable.filter(others).select(PAIR).join(let_off.instead, on="trainee", how="anti")
    found = pl.concat(pairs).group_by(PAIR).agg(pl.col("usual").any())
    allowed = found.join(pl.concat([own, let_off.instead]), on=PAIR, how="semi").filter(others)
    found = pl.concat([found.filter(~others), allowed])
    found = found.join(pl.concat([let_off.exempt, let_off.no_longer_instead]), on=PAIR, how="anti")
    found = found.filter(
        pl.col("subject").is_in(names.implode()), pl.col("trainee").is_in(people.implode())
    )
    return found.sort(
        pl.col("trainee").cast(pl.Enum(people)), pl.col("subject").cast(pl.Enum(names))
    )


def _retired(records: Records) -> list[str]:
    """Subjects that nobody has had in the last two full rounds, nor for over a year unless every
    round had them until then: a summer's swim comes back."""
    taken = records.results.group_by("subject", "_round_order").len()
    sizes = taken.group_by("_round_order").agg(size=pl.col("len").sum())
    full = sizes.filter(pl.col("size") * 2 >= pl.col("size").median())
    full = full.join(roster.dated_rounds(records), on="_round_order").sort("_round_order")
    if full.height < 3:
        return []
    order = pl.col("_round_order")
    lately = taken.filter(order >= full["_round_order"][-2])
    held = taken.join(lately, on="subject", how="anti").join(full.with_row_index(), on=order)
    held = held.group_by("subject").agg(
        pl.col("len").sum(),
        was_constant=(pl.len() == pl.col("index").max() + 1) & (pl.len() > 1),
        days=(pl.lit(full["day"][-1]) - pl.col("day").max()).dt.total_days(),
    )
    is_over = pl.col("was_constant") | (pl.col("days") > 400)
    return held.filter(is_over, pl.col("len") >= 10)["subject"].to_list()


def _with_idle(records: Records, gone: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    idle = records.trainees.select("trainee", "name", "unit", reason=pl.lit("no event"))
    idle = idle.join(rows, on="trainee", how="anti", maintain_order="left")
    idle = idle.join(gone, on="trainee", how="anti", maintain_order="left")
    return pl.concat([gone, idle], how="diagonal")


def _is_body(*names: str | None) -> bool:
    bare = (re.sub(BRACKETS, "", spaced(name)).strip() for name in names if name)
    return any(_BODY.fullmatch(name) for name in bare)
