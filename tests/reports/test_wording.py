import datetime

import polars as pl
import pytest

from drillwise.language import speaking
from drillwise.reports.drawing import charts
from drillwise.reports.wording import Scores, chance, day, listing, percent

SUBJECTS = pl.DataFrame(
    {
        "subject": ["Run", "Pull-ups", "Swim", "Essay"],
        "unit": ["s", "reps", None, "mark 0-100"],
        "_scale": [None, None, ["no-go", "go"], None],
        "decimals": 0,
        "clock": [True, False, False, False],
    }
)


def forecast(subject="Run", **own):
    row = {"subject": subject, "higher_is_better": subject != "Run", "no_history": False}
    row |= {"predicted": 762.4, "low": 730, "high": 800, "pass_mark": 750, "similar": 720}
    row |= {"last": 770, "typical": 720, "own_results": 35, "related_subjects": 9, "other": -1.6}
    return row | own


@pytest.mark.parametrize(
    ("row", "shown", "distance"),
    [
        (forecast(), "12:42", "12 s short"),
        (forecast(predicted=749.8), "12:30", "on the line"),
        (forecast(predicted=685), "11:25", "1:05 to spare"),
        (forecast(pass_mark=None), "12:42", "42 s behind"),
        (forecast("Pull-ups", predicted=3.2, pass_mark=5), "3", "2 pull-ups short"),
        (forecast("Swim", predicted=0.3, pass_mark=1), "no-go", "1 grade short"),
        (forecast("Essay", predicted=71, pass_mark=60), "71", "11 to spare"),
    ],
)
def test_a_distance_is_from_the_forecast_as_shown(row, shown, distance):
    scores = Scores(SUBJECTS)
    assert scores.about(row["predicted"], row["subject"]) == shown
    assert scores.distance(row) == distance


@pytest.mark.parametrize(
    ("own", "reason"),
    [
        ({}, "Own results put them 35 s behind"),
        ({"own_results": -35}, "Related subjects put them 9 s behind"),
        ({"own_results": 0, "last": None}, "Never tested in it. Related"),
        ({"typical": 810}, "Trainees like them typically fall 1:00 short"),
        ({"own_results": -1, "related_subjects": 0}, "No clear weakness"),
        ({"no_history": True}, "No results yet"),
    ],
)
def test_the_reason_is_the_part_that_hurts_most(own, reason):
    assert Scores(SUBJECTS).reason(forecast(**own)).startswith(reason)


def test_chances_promise_nothing_and_keep_their_side_of_a_half():
    assert [*map(chance, (0, 0.499, 0.5, 1, None))] == ["<1%", "49%", "50%", ">99%", ""]


def test_dates_and_lists_follow_the_language():
    assert (day(datetime.date(2027, 3, 9)), listing([*"abc"], 2)) == (
        "9 Mar 2027",
        "a, b and 1 more",
    )
    with speaking("zh-Hans"):
        assert (day(datetime.date(2027, 3, 9)), listing([*"ab"])) == ("2027年3月9日", "a、b")


def test_better_is_up_and_to_the_right_where_lower_is_better():
    points, _, predicted, _, line = charts.trends(pl.DataFrame([forecast(past=[790.0, 740.0])]))
    slow, quick = (int(point.split(",")[1]) for point in points[0].split())
    assert quick < line[0] < predicted[0] < slow
    reach = charts.reach(forecast())
    assert reach.start < reach.dot < 50 < reach.end
    fall = charts.fall(forecast(score=830), higher_is_better=False)
    assert fall.dot < fall.start < fall.end


def test_rounding_hides_neither_a_failure_nor_a_gain():
    assert [percent(n / 300) for n in (0, 1, 150, 299, 300)] == ["0%", "1%", "50%", "99%", "100%"]
    assert Scores(SUBJECTS).gain(0.043, "Swim") == "< 0.1 grades"
