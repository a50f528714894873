"""When the next test is, and who takes what in it."""

import datetime
import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from drillwise.errors import InputError
from drillwise.planning.exemptions import without_exempt
from drillwise.planning.habits import usual_subjects
from drillwise.records import Records, require_directions
from drillwise.records.tables import DATE
from drillwise.records.vocabulary import BRACKETS, spaced
from drillwise.settings import Settings
from drillwise.standards import Scorer, Standard, scorer
from drillwise.standards.names import recognise

QUARTER = datetime.timedelta(days=91)
_BODY = re.compile(
    r"(body ?|standing )?(height|weight|mass)( (cm|m|in|kg|lbs?))?|.*\b(bmi|body (mass index|fat"
    r"|composition|measurements?)|waist|circumference|girth|skinfolds?|blood pressure|systolic"
    r"|diastolic|resting (heart rate|pulse)|eyesight|visual acuity)\b.*|body|anthropometr\w*"
    r"|.*(身高|体重|体脂|体型|身体(形态|质量|组成|成分)|[腰臀胸]围|腰臀比|皮褶|血压|视力|bmi).*"
)


@dataclass(frozen=True)
class ComingTest:
    date: datetime.date | None
    """None where the results have no dates."""
    rows: pl.DataFrame
    """trainee, subject, date, higher_is_better, trainable; in the order of roster and subjects."""
    scorer: Scorer | None
    """Of these rows; None where there is no standard."""
    has_points: bool
    """False for pass marks, whose total only counts the subjects passed."""

    @property
    def queries(self) -> pl.DataFrame:
        return self.rows.select("trainee", "subject", "date")


def coming_test(records: Records, standard: Standard | None, settings: Settings) -> ComingTest:
    """Raises OpenQuestions if it is unknown which way is better in one of its subjects."""
    date = settings.next_test or _next_date(records)
    subjects = records.subjects.join(
        records.usable.select("subject").unique(), on="subject", how="semi", maintain_order="left"
    )
    if subjects.is_empty():
        raise InputError("There are no measured results to plan from.")
    pairs = _candidates(records, standard, subjects)
    is_body = pl.Series([_is_body(*names) for names in subjects["subject", "type"].iter_rows()])
    rows = pairs.select(
        "usual",
        trainee=records.trainees["trainee"].gather(pairs["trainee"]),
        subject=subjects["subject"].gather(pairs["subject"]),
        date=pl.lit(date).cast(DATE),
        higher_is_better=(subjects["better"] != "lower").fill_null(True).gather(pairs["subject"]),
        trainable=~is_body.gather(pairs["subject"]),
    )
    rows = without_exempt(rows, records, settings)

    kept = (rows["usual"] & rows["trainable"]).to_numpy()
    scored = np.zeros(rows.height, bool)
    marks = scorer(records, standard, rows) if standard else None
    has_points = bool(standard and standard.path)
    if marks:
        scored = marks.applies
        kept = scored | (kept & ~(has_points & marks.judged[marks.owner]))
        rows = rows.with_columns(higher_is_better=marks.higher_is_better)
        marks = marks.take(np.flatnonzero(kept))
    if not kept.any():
        raise InputError("No trainee has a subject that can be trained.")
    unscored = subjects.join(rows.filter(kept & ~scored), on="subject", how="semi")
    require_directions(replace(records, subjects=unscored))
    return ComingTest(date, rows.filter(kept).drop("usual"), marks, has_points)


def usual_gap(records: Records) -> datetime.timedelta:
    """The time between a trainee's tests; a quarter if nobody has had two."""
    tests = records.results.group_by("trainee", "_round_order").agg(pl.col("date").min())
    tests = tests.drop_nulls().sort("trainee", "date")
    days = tests["date"].diff().dt.total_days().filter(~tests["trainee"].is_first_distinct())
    # Below the median, since a missed test makes a gap too long and nothing makes one too short.
    gap = days.filter(days > 0).quantile(0.4)
    return datetime.timedelta(days=gap) if gap else QUARTER


def _next_date(records: Records) -> datetime.date | None:
    last = records.usable.select(pl.col("date").max().dt.date()).item()
    return last and last + usual_gap(records)


def _candidates(
    records: Records, standard: Standard | None, subjects: pl.DataFrame
) -> pl.DataFrame:
    """Indices of each trainee's `usual` subjects, and of any more that the standard may ask for."""
    pairs = usual_subjects(records, subjects["subject"]).with_columns(usual=True)
    if standard and standard.rules.required == "all":
        events = subjects["subject"].is_in(list(recognise(standard, records))).arg_true()
        everyone = pl.DataFrame({"trainee": np.arange(records.trainees.height)})
        asked = everyone.join(events.to_frame("subject"), how="cross").with_columns(usual=False)
        pairs = pl.concat([pairs, asked], how="vertical_relaxed")
        pairs = pairs.group_by("trainee", "subject").agg(pl.col("usual").any())
    return pairs.sort("trainee", "subject")


def _is_body(*names: str | None) -> bool:
    bare = (re.sub(BRACKETS, "", spaced(name)).strip() for name in names if name)
    return any(_BODY.fullmatch(name) for name in bare)
