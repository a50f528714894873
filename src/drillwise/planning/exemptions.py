"""Who is let off which subject at the next test, and who cannot train for one until then."""

import datetime
from dataclasses import dataclass

import polars as pl

from drillwise.planning.names import resolved
from drillwise.records import Records
from drillwise.records.roster import profiles_on_day
from drillwise.records.tables import MEASURED
from drillwise.settings import Settings

PAIR = ["trainee", "subject"]
_PAIRS = pl.Schema(dict.fromkeys(PAIR, pl.String()))


@dataclass(frozen=True)
class Exemptions:
    """Each is a table of trainee and subject."""

    exempt: pl.DataFrame
    instead: pl.DataFrame
    """The events taken in place of exempt ones."""
    no_longer_instead: pl.DataFrame
    """Those of profiles that are over."""
    resting: pl.DataFrame
    """Ruled out for some of the time before the test."""


def exemptions(records: Records, settings: Settings, day: datetime.date | None) -> Exemptions:
    """By the day's profiles; and as the settings say, else as the results last did."""
    everyone = records.trainees.select("trainee", date=pl.lit(day, pl.Date))
    in_force = profiles_on_day(records, everyone)
    dated = records.stated_profiles
    ended = dated.filter(pl.col("until") < day) if day else dated.clear()

    marks = pl.concat([_last_marked_exempt(records), _last_replaced(records)], how="diagonal")
    # A mark made under a profile ends with it.
    explained = marks.join(ended, on=PAIR).filter(pl.col("date").dt.date() <= pl.col("until"))
    people = resolved(settings.plan, records, settings.subjects).trainees
    stated = {trainee: own.exempt for trainee, own in people.items() if own.exempt is not None}
    lifted = [
        (trainee, subject, held)
        for trainee, own in people.items()
        for subject, held in own.exemption_ended.items()
    ]
    marks = (
        marks.join(explained, on=PAIR, how="anti")
        .join(
            pl.DataFrame(lifted, {**_PAIRS, "round": pl.String}, orient="row"),
            on=[*PAIR, "round"],
            how="anti",
        )
        .filter(~pl.col("trainee").is_in(list(stated)))
    )
    chosen = [(trainee, subject) for trainee, own in stated.items() for subject in own]
    limits = pl.concat([in_force, marks], how="diagonal_relaxed")
    instead = limits.select("trainee", subject="instead").drop_nulls().unique()
    last_test = records.results.select(pl.col("date").max().dt.date()).item()
    return Exemptions(
        pl.concat([limits.select(PAIR), pl.DataFrame(chosen, _PAIRS, orient="row")]).drop_nulls(),
        instead,
        ended.select("trainee", subject="instead").join(instead, on=PAIR, how="anti"),
        ended.filter(pl.col("until") > pl.lit(last_test, pl.Date)).select(PAIR),
    )


def _last_marked_exempt(records: Records) -> pl.DataFrame:
    """A test that all were let off, as for the weather, exempts nobody."""
    status = pl.col("status")
    results = records.results.select(*PAIR, "status", "_round_order", "round", "date")
    sittings = results.filter(status == MEASURED).select("subject", "_round_order").unique()
    held = results.join(sittings, on=sittings.columns, how="semi")
    own = held.join(held.filter(status == "exempt"), on=PAIR, how="semi")
    latest = own.sort("_round_order", status == MEASURED, "date").unique(PAIR, keep="last")
    return latest.filter(status == "exempt").select(*PAIR, "round", "date")


def _last_replaced(records: Records) -> pl.DataFrame:
    """The events for which a sheet last gave an alternate, with no result in them since."""
    typed = records.profiles.filter("_is_from_results").drop_nulls("subject")
    results = records.results.select(
        *PAIR, "status", "_round_order", "round", "date", "_file", "_sheet"
    )
    beside = typed.join(
        results.drop("subject"), on=["trainee", "_file", "_sheet"], nulls_equal=True
    )
    beside = beside.filter((pl.col("date").dt.date() <= pl.col("from")).fill_null(True))
    latest = beside.sort("_round_order", "from").unique(PAIR, keep="last")
    taken = results.filter(status=MEASURED).join(
        latest.select(*PAIR, since="_round_order"), on=PAIR
    )
    since = taken.filter(pl.col("_round_order") > pl.col("since"))
    return latest.join(since, on=PAIR, how="anti").select(*PAIR, "round", "date", "instead")
