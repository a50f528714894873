import datetime
from datetime import date

import polars as pl
import pytest
from roster.university import write

from drillwise.errors import InputError
from drillwise.forecasting.shards import shards
from drillwise.jobs.inputs import load
from drillwise.planning import coming_test
from drillwise.records import build_records, roster
from drillwise.settings import Settings
from drillwise.settings.roster import RosterSettings
from drillwise.simulation import simulate

NEXT = date(2027, 4, 1)
PEOPLE = [f"S{n:03}" for n in range(20)]


def sheet(folder, day, people, **columns):
    rows = [
        [it, day, 30 + n, *(own(it) for own in columns.values())] for n, it in enumerate(people)
    ]
    write(folder / f"test {day}.csv", [["ID", "Date", "Push-ups (reps)", *columns], *rows])


def listing(folder, name, people, **columns):
    rows = [[it, f"Name{it} Family", "M", *(own(it) for own in columns.values())] for it in people]
    write(folder / f"{name}.csv", [["ID", "Name", "Sex", *columns], *rows])


def reasons(records, day=NEXT, **choices):
    return dict(
        roster.left_out(records, day, RosterSettings(**choices))["trainee", "reason"].rows()
    )


def records_of(days_by_trainee, **columns):
    rows = [(who, "x", 1.0, day) for who, days in days_by_trainee.items() for day in days]
    results = pl.DataFrame(rows, ["trainee", "subject", "score", "date"], orient="row")
    return build_records(results, pl.DataFrame({"trainee": list(days_by_trainee), **columns}))


def test_a_date_decides_and_otherwise_a_status():
    said = {
        "stays": ("active", None, None),
        "resting": ("suspended", None, None),
        "done": ("graduated", None, None),
        "went": (None, None, date(2026, 1, 1)),
        "going": ("active", None, date(2027, 2, 1)),
        "posted for the summer": ("left", None, date(2027, 7, 1)),
        "coming": (None, date(2027, 9, 1), None),
        "back": (None, date(2026, 6, 1), date(2025, 1, 1)),
    }
    columns = dict(zip(("status", "joined", "left"), zip(*said.values(), strict=True), strict=True))
    records = records_of(dict.fromkeys(said, (date(2026, 10, 1),)), **columns)
    assert reasons(records) == {
        **{"resting": "suspended", "done": "graduated", "went": "left"},
        **{"going": "leaving", "coming": "joins later"},
    }
    chosen = reasons(records, keep=["done"], leave_out=["stays"])
    assert ("done" in chosen, chosen["stays"]) == (False, "setting")
    with pytest.raises(InputError, match=r"“stay”.*stays"):
        reasons(records, keep=["stay"])


def test_the_newest_roster_leaves_out_old_hands_but_not_a_newcomer(tmp_path):
    sheet(tmp_path, "2026-04-01", PEOPLE[:19])
    sheet(tmp_path, "2026-10-01", PEOPLE[1:])
    listing(tmp_path, "roster", PEOPLE[2:19])
    assert reasons(load(tmp_path).records) == dict.fromkeys(PEOPLE[:2], "not on roster")


def test_a_later_roster_replaces_an_earlier_and_a_short_list_replaces_nothing(tmp_path):
    sheet(tmp_path, "2025-10-01", PEOPLE)
    listing(tmp_path, "roster 2025", PEOPLE)
    listing(tmp_path, "team 2026", PEOPLE[:4])
    assert reasons(load(tmp_path).records) == {}
    listing(tmp_path, "roster 2026", PEOPLE[:17])
    assert list(reasons(load(tmp_path).records)) == PEOPLE[17:]


def test_a_unit_whose_roster_is_missing_has_not_left(tmp_path):
    for day in ("2026-04-01", "2026-10-01"):
        sheet(tmp_path, day, PEOPLE, Company=lambda it: "B Co" if it > "S014" else "A Co")
    listing(tmp_path, "roster", PEOPLE[:15], Company=lambda _: "A Co")
    assert reasons(load(tmp_path).records) == {}


def test_the_final_year_ends_in_summer_and_its_length_can_be_set():
    records = records_of(dict.fromkeys("abcd", (date(2026, 10, 1),)), study_year=[1, 2, 3, 4])
    assert reasons(records) == {}
    assert reasons(records, date(2027, 10, 1)) == {"d": "final year over"}
    assert list(reasons(records, date(2027, 10, 1), years=3)) == ["c", "d"]


def test_a_shorter_course_shows_in_who_never_came_back():
    intakes = {f"{intake}-{n}": intake for intake in range(2023, 2027) for n in range(6)}
    days = {
        who: [date(year, 10, 1) for year in (2025, 2026) if 0 <= year - intake < 3]
        for who, intake in intakes.items()
    }
    gone = reasons(records_of(days, enrolment_year=intakes.values()), date(2027, 10, 1))
    assert {who[:4] for who in gone} == {"2023", "2024"}


def test_a_class_of_seniors_alone_is_still_forecast():
    records = records_of(dict.fromkeys("ab", (date(2026, 10, 1),)), study_year=[4, 4])
    assert reasons(records, date(2027, 10, 1)) == {}


def test_silence_must_be_long_and_unusual():
    days = [date(2025, 1, 1) + datetime.timedelta(91 * n) for n in range(8)]
    people = dict.fromkeys(PEOPLE, days) | {"ill": days[:-1], "gone": days[:3], "new": []}
    assert reasons(records_of(people)) == {"gone": "silent"}
    assert reasons(simulate(600).records) == {}  # of whom a sample is tested each quarter


def test_a_promoted_roster_is_counted_back_to_each_test(tmp_path):
    for day in ("2024-10-20", "2025-10-12", "2026-10-15"):
        sheet(tmp_path, day, PEOPLE)
    listing(tmp_path, "roster", PEOPLE, Age=lambda _: 22, **{"Study year": lambda _: 3})
    records = load(tmp_path).records
    values = roster.values_on_day(records, records.results.filter(trainee="S000").sort("date"))
    assert values["age", "study_year"].rows() == [(20, 1), (21, 2), (22, 3)]


def test_a_roster_that_was_never_promoted_is_counted_on(tmp_path):
    sheet(tmp_path, "2025-10-15", PEOPLE)
    sheet(tmp_path, "2026-10-15", PEOPLE)
    listing(tmp_path, "roster", PEOPLE, **{"Study year": lambda it: 1 + (it > "S009")})
    records = load(tmp_path).records
    rows = records.results.filter(trainee="S019").sort("date")
    assert roster.values_on_day(records, rows)["study_year"].to_list() == [2, 3]


def test_a_later_weight_is_not_known_earlier(tmp_path):
    sheet(tmp_path, "2026-04-01", PEOPLE)
    sheet(tmp_path, "2026-10-01", PEOPLE, **{"Weight (kg)": lambda it: 60 + int(it[1:])})
    records = load(tmp_path).records
    rows = records.results.filter(trainee="S001").sort("date")
    assert roster.values_on_day(records, rows)["weight_kg"].to_list() == [None, 61]


def test_a_transfer_follows_the_newer_sheet_and_leaves_the_past_alone(tmp_path):
    def company(it):
        return "A Co" if it < "S010" else "B Co"

    listing(tmp_path, "roster", PEOPLE, Company=company)
    sheet(tmp_path, "2026-04-01", PEOPLE, Company=company)
    sheet(
        tmp_path, "2026-10-01", PEOPLE, Company=lambda it: "B Co" if it == "S000" else company(it)
    )
    records = load(tmp_path).records
    assert records.trainees["unit"][0] == "B Co"
    assert records.problems["value"].to_list() == ["S000: A Co → B Co"]
    rows = records.results.filter(trainee="S000").sort("date")
    assert roster.listed_on_day(records, rows, ["unit"])["unit"].to_list() == ["A Co", "B Co"]


def test_units_nest_and_a_sheet_naming_the_company_moves_nobody(tmp_path):
    nested = {"Company": lambda _: "A Co", "Platoon": lambda it: f"PLT {1 + (it > 'S004')}"}
    listing(tmp_path, "roster", PEOPLE, **nested)
    sheet(tmp_path, "2026-10-01", PEOPLE, Company=lambda _: "A Co")
    people = load(tmp_path).records.trainees
    counts = roster.rolled_up(people).group_by("within", "depth", maintain_order=True).len()
    assert counts.rows() == [("A Co", 0, 20), ("PLT 1", 1, 5), ("PLT 2", 1, 15)]
    assert roster.units_within(people, "A Co") == ["PLT 1", "PLT 2"]


def test_sheets_known_only_by_their_year_still_move_everyone_up(tmp_path):
    for year in (2025, 2026):
        rows = [[it, n % 3 + year - 2024, 30 + n + year % 2] for n, it in enumerate(PEOPLE)]
        write(tmp_path / f"test {year}.csv", [["ID", "Study year", "Push-ups (reps)"], *rows])
    test = coming_test(load(tmp_path).records, None, Settings())
    assert (test.date, test.left_out["trainee"].to_list()) == (None, PEOPLE[2::3])


@pytest.mark.parametrize(("said", "unit"), [("Blue", "Blue"), ("Everyone", "Red")])
def test_a_shard_has_only_its_own_listings_and_knows_their_units(said, unit, tmp_path):
    listing(tmp_path, "roster 2026-01-05", PEOPLE, Unit=lambda it: "Red" if it < "S010" else "Blue")
    sheet(tmp_path, "2026-06-05", PEOPLE, Unit=lambda it: said)
    queries = pl.DataFrame({"trainee": "S000", "date": [date(2026, 2, 1), NEXT]})
    [(shard, _)] = shards(load(tmp_path).records, queries)
    assert set(shard.listings["trainee"]) == {"S000"}
    assert roster.listed_on_day(shard, queries, ["unit"])["unit"].to_list() == ["Red", unit]
