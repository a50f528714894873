import csv
import io
from contextlib import suppress
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from standards.making import one_trainee, standard_of

from drillwise.errors import InputError
from drillwise.language import speaking
from drillwise.standards import grade
from drillwise.standards.parsing.sharing import sharing
from drillwise.standards.standard import Condition
from drillwise.standards.units import show_distance, show_score

HEADER = "subject,unit,better,must pass,sex,age,100,60\n"


@pytest.mark.parametrize(
    ("unit", "marks", "want"),
    [
        ("", "11:05,12:30", [665, 750]),
        ("秒", "11′05″,12分30秒", [665, 750]),
        ("s", """11'05",≤12：30.5""", [665, 750.5]),
        ("m:ss", "00:11:05,00:12:30", [665, 750]),
        ("m:ss", "11:05:00,25:30:00", [665, 1530]),
        ("h:mm:ss", "1:00:00,1:30:00", [3600, 5400]),
        ("min", "11,12.5", [660, 750]),
        ("ml", '"5,040","5,100.5"', [5040, 5100.5]),
        ("cm", '−1.5,"7,1"', [-1.5, 7.1]),
    ],
)
def test_marks_as_people_and_spreadsheets_write_them(unit, marks, want):
    table = standard_of(f"{HEADER}x,{unit},lower,yes,,,{marks}").tables[0]
    assert [line.high for line in table.lines] == want


@pytest.mark.parametrize(
    ("ages", "inside", "outside"),
    [
        ("17~21", [17, 21.9], [16.9, 22]),
        ("17-21岁", [17, 21], [22]),
        ("17 to 21|22", [22], [23]),
        ("62+", [62, 90], [61]),
        ("24岁以下", [24], [25]),
    ],
)
def test_ranges(ages, inside, outside):
    standard = standard_of(f"{HEADER}x,,higher,yes,,{ages},2,1")
    for age in inside + outside:
        points = grade(one_trainee({"x": 2}, {"age": age}), standard).points["points"][0]
        assert points == (100 if age in inside else None)


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ("x,,higher,yes,M,17~21,2,1\nx,,,yes,M,23~26,2,1", "A3: There is a gap after A2"),
        ("x,,higher,yes,M,17~21,2,1\nx,,,yes,,21~26,2,1", "A3: This overlaps A2"),
        ("x,,higher,yes,,,1,2", "G2: This mark earns more than the one in H2"),
        ("x,,lower,yes,,,13:00,12:00", "G2: This mark earns more than the one in H2"),
        ("x,,,yes,,,18.0~23.9,24.1~", "H2: There is a gap after G2"),
        ("x,,,yes,,,18~24,24~30", "H2: This overlaps G2"),
        ("x,,,yes,,,2,1", "A2: Say under “better”"),
        ("x,,far,yes,,,2,1", "C2: “far” should be one of: higher, lower, band"),
        ("x,,higher,yes,,,2,1O", "H2: “1O” should be one number or time"),
        ("x,m:ss,lower,yes,,,3.15,3:45", "G2: “3.15” should be a time"),
        ("x,s,higher,yes,,,00:50:00,00:40:00", "A2: These times could be minutes or seconds"),
        ("x,,higher,yes,1,,2,1", "E2: “1” should be M, F"),
        ("x,,higher,yes,,2026-01-02,2,1", "F2: .* so type 1~2"),
        ("x,,higher,perhaps,,,2,1", "D2: “perhaps” should be yes or no"),
        ("x,,higher,yes,,,2,1,0", "I2: “0” has no header"),
        ("x,kg,higher,yes,M,,2,1\nx,lb,,yes,F,,2,1", "B3: This disagrees with B2"),
        ("x,,higher,yes,M,,2,1\nx,,,,F", "A3: This row has conditions and no marks"),
        ("x,,higher,,,,2,1", "A2: Nothing says who passes"),
        ("x,,,yes,,,go,GO", "H2: “GO” is given twice"),
        ("x,,higher,yes,,,2,1\nrule,value\nretests,best", "A4: “retests” should be one of"),
        ("x,,higher,,,,2,1\ngrade,total,passes\nok,60,yes\nbad,70,no", "A5: This grade fails"),
        ("x,,higher,,,,2,1\ngrade,total\nok,60", "A4: This row needs a “passes”"),
        ("subject,better,instead of,60\nx,higher,y,1", "C3: “y” should be one of the main"),
        ("subject,better,must pass,10\nx,higher,yes,1", "A3: This subject must be passed"),
        ("", "No table was found"),
    ],
)
def test_a_fault_is_named_with_its_cell(rows, fault):
    with pytest.raises(InputError, match=fault):
        standard_of(HEADER + rows)


def test_a_third_row_may_fill_a_gap():
    rows = "x,,higher,yes,M,17~21,2,1\nx,,,yes,,22,2,1\nx,,,yes,M,23+,2,1"
    assert len(standard_of(HEADER + rows).tables) == 3


def test_all_faults_are_reported_at_once_in_the_users_language():
    with pytest.raises(InputError) as error:
        standard_of(HEADER + "x,,higher,yes,,,2,1O\ny,,higher,maybe,,,2,1")
    with speaking("zh-Hans"):
        assert "H2: “1O”应为" in str(error.value)
        assert "D3: “maybe”应为" in str(error.value)


CELLS = [
    ["rule", "value"],
    ["exempt", "pass"],
    ["grade", "total", "passes", "from"],
    ["ok", "60", "yes", "2020-01-01"],
    ["subject", "unit", "better", "weight", "age", "instead of", "100", "60", "bonus 1"],
    ["x", "s", "lower", "1", "17~21", "", "1:00", "2:00", "0:50"],
    ["y", "", "", "1", "", "x", "1~2", "3~", ""],
]
ODD = st.text("0123456789:~-+.,|%≥ 分x", max_size=6) | st.text(max_size=4)


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.integers(0, 62), ODD | st.sampled_from([*CELLS[4], *CELLS[6]])), max_size=3
    )
)
def test_any_text_in_any_cell_gives_grades_or_a_message(changes):
    rows = [row + [""] * (9 - len(row)) for row in CELLS]
    for place, text in changes:
        rows[place // 9][place % 9] = text
    csv.writer(file := io.StringIO()).writerows(rows)
    with suppress(InputError):
        grades = grade(one_trainee({"x": 70, "y": 2}, {"age": 20}), standard_of(file.getvalue()))
        assert grades.totals.height == 1


@pytest.mark.parametrize(
    ("value", "subject", "score", "distance"),
    [
        (750, {"unit": "s"}, "12:30", "12:30"),
        (12, {"unit": "s"}, "12 s", "12 s"),
        (59.999, {"unit": "s"}, "1:00", "1:00"),
        (3725.5, {"unit": "s"}, "1:02:05.5", "1:02:05.5"),
        (2, {"unit": "次", "subject": "Pull ups"}, "2", "2 pull-ups"),
        (1, {"unit": "reps", "subject": "Rope"}, "1", "1 rep"),
        (-1.5, {"unit": "cm"}, "-1.5 cm", "1.5 cm"),
        (100, {"unit": None}, "100", "100"),
        (1.2, {"_scale": ["poor", "fair", "good"]}, "fair", "1.2 grades"),
        (float("nan"), {}, "", ""),
    ],
)
def test_scores_and_distances_are_shown_in_their_unit(value, subject, score, distance):
    assert (show_score(value, subject), show_distance(value, subject)) == (score, distance)


CONDITIONS = st.lists(
    st.builds(
        lambda name, words, ends: Condition(name, words, tuple((a, a + b) for a, b in ends)),
        st.sampled_from("abc"),
        st.frozensets(st.sampled_from("uvwxyz"), max_size=2),
        st.lists(st.tuples(st.integers(0, 30), st.integers(1, 4)), max_size=2),
    ),
    unique_by=lambda condition: condition.attribute,
)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(CONDITIONS, min_size=10, max_size=25))
def test_the_rows_found_to_share_someone_are_those_that_every_pair_would_show(rows):
    def people(row, name):
        everyone = {*"uvwxyz", *range(35)}
        own = [
            {*it.words, *(n for span in it.spans for n in range(*span))}
            for it in row
            if it.attribute == name
        ]
        return own[0] if own else everyone

    rows = [row for row in rows if all(it.words or it.spans for it in row)]
    pairs = combinations(range(len(rows)), 2)
    want = [
        (a, b) for a, b in pairs if all(people(rows[a], it) & people(rows[b], it) for it in "abc")
    ]
    assert sorted(sharing(rows)) == want
