"""Tidy tables, from files and from Python, and queries."""

import datetime

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sheets.made import expected, results_of, save

from drillwise.errors import InputError
from drillwise.jobs.inputs import load, load_queries
from drillwise.records import OpenQuestions, feature_columns, require_directions

ODD_NAMES = [
    "type",
    "keys",
    "event",
    "weight",
    "time",
    "id",
    "gender",
    "index",
    "^a.*$",
    "*",
    "len",
]


def test_other_columns_stay_attributes_whatever_their_names(tmp_path):
    header = ["trainee", "subject", "score", *ODD_NAMES, "_cell", "big", "blank", "code", "type"]
    rows = [
        [t, "total", "1", *[v] * len(ODD_NAMES), "x", "1e9", "", "007", "b"]
        for t, v in ("a1", "b2")
    ]
    records = load(save(tmp_path / "results.csv", [header, *rows])).records
    assert results_of(records) == ["a total=1", "b total=1"]
    assert all(records.results.get_column(name).to_list() == [1, 2] for name in ODD_NAMES)
    assert records.results.select("cell", "big", "blank", "code", "type_").row(0) == (
        "x",
        1e9,
        None,
        "007",
        "b",
    )
    assert feature_columns(records)["results"] == [*ODD_NAMES, "cell", "big", "code", "type_"]


def test_a_tidy_roster_and_subjects_keep_their_odd_columns(tmp_path):
    save(tmp_path / "results.csv", "trainee|subject|score\na|r1|12.45\nb|r1|13.1")
    save(
        tmp_path / "people.csv",
        [["trainee", "entry_test", *ODD_NAMES], *([t, "5", *["1"] * 11] for t in "ab")],
    )
    save(tmp_path / "subjects.csv", "subject|name|unit|max|*\nr1|3 km run|min|9|1\nr2|Swim|s|9|2")
    save(tmp_path / "training.csv", "trainee|subject|date|hours")
    records = load(tmp_path).records
    assert results_of(records) == expected("a 3 km run=12.45; b 3 km run=13.1")
    assert feature_columns(records) == {
        "trainees": ["entry_test", *ODD_NAMES],
        "subjects": ["unit", "better", "max", "*"],
        "results": [],
    }


def test_tidy_numbers_that_cannot_be_seconds_are_asked_only_when_it_matters(tmp_path):
    records = load(
        save(tmp_path / "a.csv", "trainee|subject|score\na|1000m|3.45\na|800m|325\nb|1000m|DNS")
    ).records
    assert results_of(records) == expected("a 1000m=3.45, 800m=325; b 1000m=absent")
    with pytest.raises(OpenQuestions, match=r'formats\.1000m = "minutes\.seconds"'):
        require_directions(records)


def test_python_tables_read_as_their_files_do(tmp_path):
    day = datetime.date(2026, 3, 5)
    results = {"trainee": [7, 8, 9], "subject": ["run"] * 3, "score": [0.1 + 0.2, None, 3.0]}
    results |= {"date": [day] * 3, "indoor": [True, False, None], "wind": [1.5, float("nan"), 2]}
    trainees = {"trainee": ["7", "8", "9"], "sex": ["male", "F", None]}
    pl.DataFrame(results, strict=False).write_csv(tmp_path / "results.csv")
    pl.DataFrame(trainees).write_csv(tmp_path / "trainees.csv")
    wanted = load(tmp_path).records
    assert wanted.results["score"].to_list() == [0.1 + 0.2, 3]
    as_pandas = pd.DataFrame(results).astype({"trainee": float, "date": "datetime64[ns]"})
    for tables in (
        {"results": pl.DataFrame(results, strict=False), "trainees": pl.DataFrame(trainees)},
        {"results": as_pandas, "trainees": pd.DataFrame(trainees).set_index("trainee")},
    ):
        records = load(tables).records
        assert_frame_equal(
            records.results.drop("_file"), wanted.results.drop("_file"), check_exact=True
        )
        assert_frame_equal(records.trainees, wanted.trainees)


def test_a_wide_python_table_with_mixed_cells():
    table = pd.DataFrame({"学号": [7, "7a"], "1000米": [pd.Timedelta(seconds=225), "缺考"]})
    assert results_of(load(table).records) == expected("7 1000米=225; 7a 1000米=absent")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"result": pl.DataFrame()}, "no table called “result”"),
        (42, "not a polars or pandas"),
        ("nowhere", "does not exist"),
        (pl.DataFrame(), "No results"),
    ],
)
def test_other_sources_are_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        load(source)


@pytest.fixture
def inputs(tmp_path):
    save(
        tmp_path / "in" / "results.csv",
        "trainee|subject|score|date|room\n007|r|1|21/03/2026|B2\n8|r|2|01/04/2026|12",
    )
    save(tmp_path / "in" / "subjects.csv", "subject|name\nr|Run\ns|Swim")
    return load(tmp_path / "in")


def test_queries_are_read_as_the_records_were(tmp_path, inputs):
    path = save(
        tmp_path / "q.csv",
        "date|room|subject|trainee|score\n03/04/2026|12|s|7|5\n||RUN|new|\n||r|008|\n||r|008|",
    )
    queries = load_queries(path, inputs)
    assert queries.select("trainee", "subject", pl.col("date").dt.month(), "room").rows() == [
        *[("007", "Swim", 4, "12"), ("new", "Run", None, None)],
        *[("8", "Run", None, None)] * 2,
    ]
    assert "score" not in queries
    assert load_queries(save(path, "trainee|subject"), inputs).is_empty()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("trainee|subject\n8|r\n8|Jump", "“Jump” in cell B3"),
        ("trainee|subject\n8|r\n|r\n8|r", "cell A3 is blank"),
        ("trainee|subject\n8|r\n9|\n8|r", "cell B3 is blank"),
        ("trainee|subject\nann|r\nbob|\ncy|r", "cell B3 is blank"),
        ("trainee|subject|date\n8|r|soon\n8|r|2026-05-01", "“soon” in cell C2"),
        ("trainee|score\n8|1", "needs the columns"),
    ],
)
def test_a_query_that_cannot_be_answered_is_named(tmp_path, inputs, text, cause):
    with pytest.raises(InputError, match=cause):
        load_queries(save(tmp_path / "q.csv", text), inputs)
