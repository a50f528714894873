"""The rules around the tables: groups, profiles, retests, the year and graduation."""

from dataclasses import replace
from datetime import date
from functools import cache

import polars as pl
import pytest
from standards.making import (
    DAY,
    EXAMPLE,
    SIXTIES,
    SOLDIER,
    STUDENT,
    one_trainee,
    records_of,
    results_of,
    standard_of,
    table,
)

from drillwise.errors import InputError
from drillwise.jobs.standard import load_standard
from drillwise.planning import coming_test
from drillwise.records.tables import PROFILES, conform
from drillwise.settings import Settings
from drillwise.standards import grade

built_in = cache(load_standard)
CN, AFT = "cn-2014-university", "us-aft-2025"
LATER = date(2026, 10, 29)
WEAK = dict(zip(EXAMPLE, (3100, 9.1, 3.7, 208, 10, 360), strict=True))
"""56.0 for a first-year man, with 10 points in the run."""


def verdicts(records, name):
    return grade(records, built_in(name)).totals["total", "passed"].rows()


def without(scores, *names):
    return {name: score for name, score in scores.items() if name not in names}


def with_profiles(records, *profiles):
    return replace(records, profiles=conform(table(list(profiles)), PROFILES))


@pytest.mark.parametrize(
    ("who", "day", "group"),
    [
        ({"mos": "12B"}, date(2025, 12, 31), "general"),
        ({"mos": "12B"}, date(2026, 1, 1), "combat"),
        ({"mos": "11b20"}, DAY, "combat"),
        ({"mos": "12B"}, None, "combat"),
        ({"mos": "92Y"}, DAY, "general"),
        ({}, DAY, "general"),
        ({"mos": "12B", "component": "National Guard"}, date(2026, 5, 31), "general"),
        ({"mos": "12B", "component": "National Guard"}, date(2026, 6, 1), "combat"),
    ],
)
def test_the_combat_standard_follows_the_job_from_the_day_in_force(who, day, group):
    records = records_of(results_of("a", SIXTIES, date=day), {"a": SOLDIER | who})
    totals = grade(records, built_in(AFT)).totals
    assert totals["group", "total", "passed"].row(0) == (group, 300, group == "general")


def test_a_test_before_june_2025_is_the_acft():
    scores = {"MDL": 140, "SPT": 6.0, "HRP": 10, "SDC": 148, "PLK": 90, "2MR": 1320}
    records = records_of(results_of("a", scores, date=date(2025, 5, 31)), {"a": SOLDIER})
    assert verdicts(records, AFT) == [(360, True)]
    coming = coming_test(records, built_in(AFT), Settings())
    assert set(coming.rows["subject"]) == set(SIXTIES)


def test_a_group_that_is_not_defined_is_a_fault():
    text = "define group,sex\nmen,M\nsubject,group,better,must pass,60\nx,man,higher,yes,1"
    with pytest.raises(InputError, match="B4: “man” should be one of: men"):
        standard_of(text)


@pytest.mark.parametrize(
    ("name", "scores", "want"),
    [
        (AFT, SIXTIES | {"2MR": "unfinished"}, (240, False)),
        (AFT, SIXTIES | {"HRP": 3, "2MR": "absent"}, (None, False)),
        (AFT, SIXTIES | {"2MR": "absent"}, (None, None)),
        (AFT, SIXTIES | {"HRP": "exempt"}, (300, True)),
        (AFT, SIXTIES | {"2MR": "exempt"}, (None, None)),
        (AFT, dict.fromkeys(SIXTIES, "exempt"), (None, None)),
        # With 100 and all the bonus, the run adds 30 to the 30 or the 29 of the rest.
        (
            CN,
            {"肺活量": 3100, "50米跑": 11, "坐位体前屈": -9, "立定跳远": 100, "引体向上": 10},
            (None, None),
        ),
        (
            CN,
            {"肺活量": 3100, "50米跑": 11, "坐位体前屈": -9, "立定跳远": 100, "引体向上": 9},
            (None, False),
        ),
    ],
)
def test_a_test_fails_as_soon_as_nothing_missing_could_save_it(name, scores, want):
    assert verdicts(one_trainee(scores, STUDENT | SOLDIER), name) == [want]


@pytest.mark.parametrize(
    ("profile", "want"),
    [
        ({"subject": "Hand-release push-up"}, (300, True)),
        ({"subject": "HRP", "from": LATER}, (None, None)),
        ({"subject": "HRP", "until": LATER}, (None, None)),
    ],
)
def test_only_a_permanent_profile_in_force_earns_the_armys_sixty(profile, want):
    records = one_trainee(without(SIXTIES, "HRP"), SOLDIER)
    assert verdicts(with_profiles(records, {"trainee": "a"} | profile), AFT) == [want]


@pytest.mark.parametrize(("typed", "want"), [(True, (300, True)), (False, (240, False))])
def test_go_or_no_go_may_be_typed_for_an_alternate_event(typed, want):
    results = results_of("a", without(SIXTIES, "2MR")) + results_of("b", SIXTIES)
    row = {"trainee": "a", "instead": "Row", "from": DAY, "_is_from_results": True}
    records = with_profiles(
        records_of(results, dict.fromkeys("ab", SOLDIER)), row | {"_passed": typed}
    )
    assert verdicts(records, AFT)[0] == want
    coming = coming_test(records, built_in(AFT), Settings())
    assert "2MR" not in coming.rows.filter(trainee="a")["subject"]
    assert (coming.scorer.fixed.tolist(), coming.instead.rows()) == ([60, 0], [("a", "5 km row")])


def test_profiles_decide_what_is_planned_until_they_end():
    results = [row for who in ("long", "short", "fit") for row in results_of(who, SIXTIES)]
    results += results_of("rower", without(SIXTIES, "2MR") | {"5 km row": 1500})
    results += results_of("healed", SIXTIES | {"MDL": "exempt"})
    results += results_of("hurt", dict.fromkeys(SIXTIES, "exempt"))
    records = with_profiles(
        records_of(results, {row["trainee"]: SOLDIER for row in results}),
        {"trainee": "long", "subject": "2MR", "instead": "row", "from": LATER},
        {"trainee": "short", "subject": "PLK", "from": LATER, "until": date(2026, 12, 1)},
        {"trainee": "healed", "subject": "MDL", "until": DAY},
    )
    coming = coming_test(records, built_in(AFT), Settings(next_test=date(2027, 4, 1)))
    found = {who: set(own) for who, own in coming.rows.group_by("trainee").agg("subject").rows()}
    rowing = {*without(SIXTIES, "2MR"), "5 km row"}
    assert found == dict.fromkeys(("long", "rower"), rowing) | dict.fromkeys(
        ("short", "fit", "healed"), frozenset(SIXTIES)
    )
    assert coming.rows.filter("on_profile")["trainee", "subject"].rows() == [("short", "PLK")]
    assert coming.left_out["trainee", "reason"].rows() == [("hurt", "no event")]


@pytest.mark.parametrize(
    ("again", "more", "want"),
    [
        ({"2MR": 1100}, {}, (299, False)),
        (SIXTIES, {}, (300, True)),
        (SIXTIES | {"HRP": "exempt"}, {}, (300, True)),
        (SIXTIES, {"test_type": "diagnostic"}, (299, False)),
    ],
)
def test_only_a_whole_record_test_replaces_a_failed_one(again, more, want):
    results = results_of("a", SIXTIES | {"2MR": 1198}) + results_of("a", again, date=LATER, **more)
    grades = grade(records_of(results, {"a": SOLDIER}), built_in(AFT))
    assert grades.totals["total", "passed"].rows() == [want]
    assert grades.points.height == len(results)
    assert grades.points.filter("counts")["date"].n_unique() == 1
    assert grades.diagnostics["passed"].to_list() == [True] * bool(more)


def made_up(first, *runs, standard=None):
    results = results_of("a", first)
    for month, run in enumerate(runs, 3):
        results += results_of("a", {"1000米跑": run}, date=date(2027, month, 9), round=str(month))
    totals = grade(records_of(results, {"a": STUDENT}), standard or built_in(CN)).totals
    return totals["total", "passed", "retest_due"].rows()


def test_a_failed_year_has_one_make_up_and_a_passed_one_stands():
    assert made_up(WEAK) == [(56, False, True)]
    assert made_up(WEAK, 272) == [(66, True, False)]
    assert made_up(WEAK, 352, 272) == [(58, False, False)]
    assert made_up(EXAMPLE, 400) == [(83, True, False)]
    assert made_up(without(WEAK, "1000米跑"), 360, 272) == [(66, True, False)]
    capped = replace(built_in(CN), rules=replace(built_in(CN).rules, make_up_cap=60))
    assert made_up(WEAK, 272, standard=capped) == [(60, True, False)]


def test_the_graduation_grade_is_half_the_final_year_and_half_the_mean_before():
    def years(who, *tests):
        return [
            row
            for year, scores in enumerate(tests, 2027 - len(tests))
            for row in results_of(who, scores, date=date(year, 10, 9), round=str(year))
        ]

    results = years("senior", EXAMPLE, WEAK, WEAK, WEAK) + years("junior", WEAK, EXAMPLE, WEAK)
    body = without(STUDENT, "study_year")
    roster = {"senior": body | {"enrolment_year": 2023}, "junior": body | {"enrolment_year": 2024}}
    grades = grade(records_of(results, roster), built_in(CN))
    senior, junior = (grades.totals.filter(trainee=who)["total"] for who in roster)
    got = {row[0]: row[1:] for row in grades.graduation["trainee", "total", "needed"].rows()}
    assert got["senior"] == (pytest.approx((senior[:3].mean() + senior[3]) / 2, abs=0.05), None)
    assert got["junior"][0] is None
    assert 50 <= (junior.mean() + got["junior"][1]) / 2 < 50.05


def test_an_intake_is_not_missing_from_earlier_tests_nor_a_leaver_from_later():
    spring = {"date": date(2026, 4, 1), "round": "spring"}
    results = [row for who in ("a", "b", "c", "gone") for row in results_of(who, SIXTIES, **spring)]
    results += [row for who in ("a", "b", "new", "ill") for row in results_of(who, SIXTIES)]
    roster = dict.fromkeys(("a", "b", "c", "new"), SOLDIER)
    roster |= {"gone": SOLDIER | {"status": "left"}, "ill": SOLDIER | {"joined": date(2025, 1, 1)}}
    found = grade(records_of(results, roster), built_in(AFT)).outstanding
    missing = found.filter(pl.col("reason") == "missing")
    assert missing["trainee", "round"].rows() == [("ill", "spring"), ("c", "autumn")]


def test_each_trainees_own_retest_counts_however_the_rows_are_ordered():
    first = [row for who in "abc" for row in results_of(who, WEAK)]
    again = [row for who in "ca" for row in results_of(who, {"1000米跑": 272}, date=LATER)]
    results = sorted(first + again, key=lambda row: row["subject"])
    grades = grade(records_of(results, dict.fromkeys("abc", STUDENT)), built_in(CN))
    assert dict(grades.totals["trainee", "total"].rows()) == {"a": 66, "b": 56, "c": 66}
    assert grades.points.filter(~pl.col("counts"))["score"].to_list() == [360, 360]
