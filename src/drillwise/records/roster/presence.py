"""Who has gone, who has yet to come, and who was here for each round."""

import datetime
from difflib import get_close_matches

import polars as pl

from drillwise.errors import InputError
from drillwise.language import later
from drillwise.records.roster.attributes import values_on_day
from drillwise.records.roster.calendar import (
    GONE,
    academic_year,
    dated_listings,
    dated_rounds,
    is_real,
    sittings,
)
from drillwise.records.tables import DATE, Records
from drillwise.settings.roster import RosterSettings

REASONS = {
    "setting": later("Left out in the settings"),
    "graduated": later("Graduated"),
    "suspended": later("Suspended"),
    "left": later("Has left"),
    "leaving": later("Leaves before the next test"),
    "joins later": later("Joins after the next test"),
    "not on roster": later("Not on the newest roster"),
    "final year over": later("Final year is over by the next test"),
    "silent": later("Long untested while others were"),
    "no event": later("Exempt from every event, or has none"),
}
"""Each `reason` of `left_out`, in English words to be translated when shown."""
USUAL_YEARS = 4

_LEFT = pl.when(pl.col("left") >= pl.col("joined").fill_null(datetime.date.min)).then("left")
"""Null for someone who has joined again since."""


def left_out(
    records: Records,
    day: datetime.date | None,
    choices: RosterSettings | None = None,
    years: int | None = None,
) -> pl.DataFrame:
    """Those who will not sit a test on `day`, which is the last test's or later.

    trainee, name, unit, reason, last_test (a date) and last_round; in the roster's order.
    `years` is the length of the course, where a standard gives it.
    """
    choices = choices or RosterSettings()
    _refuse_unknown(records, [*choices.keep, *choices.leave_out])
    sat = sittings(records)
    people = records.trainees.select("trainee", "name", "unit", "status", "joined", "left").join(
        _seen(sat), on="trainee", how="left", maintain_order="left"
    )
    trainee = pl.col("trainee")
    stated = (
        pl.when(trainee.is_in(choices.leave_out))
        .then(pl.lit("setting"))
        .otherwise(_stated_reason(day, sat))
    )
    people = people.with_columns(reason=stated)
    inferred = {
        "not on roster": _omitted(records, people, sat),
        "final year over": _finished(records, people, sat, day, choices.years, years),
        "silent": _silent(records, people, sat),
    }
    for reason, found_ids in inferred.items():
        is_here, is_found = pl.col("reason").is_null(), trainee.is_in(found_ids.implode())
        # An inference that leaves nobody has misread the files.
        if people.select((is_here & ~is_found).any()).item():
            found = pl.when(is_here & is_found).then(pl.lit(reason))
            people = people.with_columns(reason=found.otherwise("reason"))
    last = pl.col("last_seen")
    return people.filter(pl.col("reason").is_not_null(), ~trainee.is_in(choices.keep)).select(
        "trainee", "name", "unit", "reason", pl.when(is_real(last)).then(last).alias("last_test"),
        "last_round",
    )  # fmt: skip


def expected_at(records: Records, rounds: pl.DataFrame, gone: pl.DataFrame) -> pl.DataFrame:
    """trainee and _round_order, for all who were here at each of `rounds` (_round_order, …).

    `gone` is from `left_out`. With no date to go by, a person was here from their first sign to
    their last, or to the present if they have not gone.
    """
    all_rounds, listings = dated_rounds(records), dated_listings(records)
    is_sign = ~pl.col("is_roster") | pl.col("is_stated") | pl.col("is_newer")
    listed = listings.filter(is_sign).group_by("trainee").agg(first_listed=pl.col("day").min())
    people = (
        records.trainees.select("trainee", "joined", "left")
        .join(_seen(sittings(records)), on="trainee", how="left")
        .join(listed, on="trainee", how="left")
        .join(gone.select("trainee", "reason"), on="trainee", how="left")
    )
    asked = all_rounds.join(rounds, on="_round_order", how="semi")
    pairs = people.join(asked, how="cross")
    day, last_day = pl.col("day"), pl.col("last_day")
    first_sign = pl.min_horizontal("first_seen", "first_listed").fill_null(day.max())
    # Someone in their third year was here for the two before, tested or not.
    ahead = pairs.select("trainee", date=pl.lit(all_rounds["day"].max(), pl.Date).cast(DATE))
    years_here = pl.lit(values_on_day(records, ahead)["study_year"])
    years_back = academic_year(pl.lit(all_rounds["day"].max(), pl.Date)) - academic_year(day)
    was_enrolled = (is_real(day) & (years_back < years_here - 1)).fill_null(False)
    has_come = (pl.col("joined") <= last_day).fill_null((first_sign <= last_day) | was_enrolled)
    is_staying = pl.col("reason").is_null() | (day <= pl.col("last_seen")).fill_null(False)
    has_stayed = (pl.when(is_real(day)).then(day) < _LEFT).fill_null(is_staying)
    return pairs.filter(has_come & has_stayed).select("trainee", "_round_order")


def _refuse_unknown(records: Records, ids: list[str]) -> None:
    known = records.trainees["trainee"]
    for unknown in sorted(set(ids).difference(known)):
        raise InputError(
            "The roster's settings name an unknown trainee, “{name}”. The nearest are: {known}.",
            name=unknown,
            known=", ".join(get_close_matches(unknown, known, 3, 0)),
        )


def _seen(sat: pl.DataFrame) -> pl.DataFrame:
    order = pl.col("_round_order")
    return sat.group_by("trainee").agg(
        first_seen=pl.col("day").min(),
        last_seen=pl.col("day").max(),
        first_order=order.min(),
        last_order=order.max(),
        last_round=pl.col("round").get(order.arg_max()),
        n_rounds=pl.len(),
    )


def _stated_reason(day: datetime.date | None, sat: pl.DataFrame) -> pl.Expr:
    """A date decides where there is one, and otherwise a status."""
    status, joined, left = pl.col("status"), pl.col("joined"), _LEFT
    test = pl.lit(day, pl.Date)
    is_ahead = (left > pl.lit(sat["last_day"].max(), pl.Date)) & test.is_not_null()
    return (
        pl.when(status == "suspended")
        .then(status)
        .when(left > test)
        .then(pl.when(joined > test).then(pl.lit("joins later")))
        .when(status.is_in(GONE))
        .then(status)
        .when(is_ahead)
        .then(pl.lit("leaving"))
        .when(left.is_not_null())
        .then(pl.lit("left"))
        .when(joined > test)
        .then(pl.lit("joins later"))
    )


def _omitted(records: Records, people: pl.DataFrame, sat: pl.DataFrame) -> pl.Series:
    """Those whom the rosters in force leave out, where these list most of the academy."""
    rosters = dated_listings(records).filter("is_roster")
    day = pl.col("day")
    # A roster is out of date once later ones list half of its people.
    is_replaced = (day < day.max().over("trainee")).alias("is_replaced")
    rosters = rosters.with_columns(is_replaced)
    current = rosters.filter(pl.col("is_replaced").mean().over("table") < 0.5)
    is_listed = pl.col("trainee").is_in(current["trainee"].implode())
    was_listed = pl.col("trainee").is_in(rosters["trainee"].implode())
    # By most of its names, since a short list of transfers does not renew the whole roster.
    bulk = current.slice(current.height // 2, 1)
    written = pl.lit(bulk["day"].max(), pl.Date)
    until_then = sat.filter(day <= written + pl.duration(days=60))
    rounds = until_then.group_by("day").agg(pl.len(), listed=is_listed.mean())
    general = rounds.filter(pl.col("len") * 2 >= pl.col("len").max()).sort("day").tail(1)
    if not general.select((pl.col("listed") >= 0.5).any()).item():
        return people["trainee"].clear()
    first, last = pl.col("first_seen"), pl.col("last_seen")
    # An undated roster may be older than a newcomer, or lack one unit's sheet.
    is_later = (bulk["is_newer"].any() | (bulk["is_stated"].any() & (last < written))) | (
        last < general["day"].item()
    )
    knew_of_them = (first <= first.filter(is_listed).max()) & (first < general["day"].item())
    has_their_unit = is_listed.any().over("unit")
    is_meant = was_listed | is_later | (knew_of_them & has_their_unit)
    is_back = (last > written + pl.duration(days=60)).fill_null(False)
    return people.filter(~is_listed & is_meant & ~is_back)["trainee"]


def _finished(
    records: Records,
    people: pl.DataFrame,
    sat: pl.DataFrame,
    day: datetime.date | None,
    chosen: int | None,
    by_standard: int | None,
) -> pl.Series:
    """Those who by `day` have moved up out of the final year."""
    ahead = values_on_day(records, people.select("trainee", date=pl.lit(day, pl.Date)))
    if day is None or not ahead["study_year"].count():
        return people["trainee"].clear()
    past = sat.filter(is_real(pl.col("day"))).select("trainee", "round", date="last_day")
    past = past.hstack(values_on_day(records, past).select("study_year")).drop_nulls()
    final = chosen or _final_year(past, by_standard)
    reached = past.group_by("trainee").agg(reached=pl.col("study_year").max())
    people = people.hstack(ahead.select("study_year")).join(reached, on="trainee", how="left")
    year = pl.col("study_year")
    return people.filter(year > final, year > pl.col("reached").fill_null(0))["trainee"]


def _final_year(past: pl.DataFrame, by_standard: int | None) -> float:
    """The first year of study from which next to nobody has come back; else the highest that many
    have reached, or the usual length of a course if that is more."""
    year, study_year = academic_year(pl.col("date")), pl.col("study_year")
    years = past.select("trainee", "study_year", year=year).unique()
    came_back = pl.col("year") < pl.col("year").max().over("trainee")
    counts = years.with_columns(came_back=came_back).with_columns(
        had_chance=pl.col("year") < pl.col("year").max()
    )
    counts = counts.group_by("study_year").agg(pl.len(), pl.col("came_back", "had_chance").sum())
    common = counts.filter(pl.col("len") * 10 >= pl.col("len").max())
    highest = common.select(study_year.max()).item() or 0
    ended = common.filter(
        study_year == highest,
        pl.col("had_chance") >= 5,
        pl.col("came_back") * 5 < pl.col("had_chance"),
    )
    return highest if ended.height else max(highest, by_standard or USUAL_YEARS)


def _silent(records: Records, people: pl.DataFrame, sat: pl.DataFrame) -> pl.Series:
    """Those who have missed more of the last rounds than chance explains, and for long.

    The chance of missing a round is how often others did between their own first and last.
    """
    first, last = pl.col("first_order"), pl.col("last_order")
    between = (last - first - 1).clip(0).sum()
    skipped = (last - first + 1 - pl.col("n_rounds")).sum()
    missed = last.max() - last
    is_unlikely = ((skipped + 0.5) / (between + 10)) ** missed < 0.01
    newest = pl.lit(sat["day"].max(), pl.Date)
    days = pl.when(is_real(pl.col("last_seen"))).then(
        (newest - pl.col("last_seen")).dt.total_days()
    )
    is_long = ((missed >= 2) & (days >= 330)) | ((missed >= 3) & (days.fill_null(240) >= 240))
    signs = dated_listings(records).filter(
        "is_roster", pl.col("is_stated") | pl.col("is_newer") | (pl.col("status") == "active"),
        pl.col("day") >= newest - pl.duration(days=330),
    )  # fmt: skip
    is_vouched_for = pl.col("trainee").is_in(signs["trainee"].implode())
    is_vouched_for |= (pl.col("joined") > pl.col("last_seen")).fill_null(False)
    return people.filter((is_unlikely & is_long) | (days > 1000), ~is_vouched_for)["trainee"]
