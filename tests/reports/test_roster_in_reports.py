"""Leavers, nested units and the last test's points, as a run shows them."""

import re
from dataclasses import replace
from urllib.parse import unquote

import openpyxl
import polars as pl
import pytest

import drillwise
from drillwise.simulation import simulate

STANDARD = """grade,total,passes
Good,170,yes
Pass,120,yes
Fail,0,no

subject,unit,better,100,80,60
3000 m run,m:ss,lower,12:00,13:00,14:30
Pull-ups,reps,higher,14,9,4
"""
LEAVERS = ["T0001", "T0002", "T0003"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("out")


@pytest.fixture(scope="module")
def done(out, tmp_path_factory):
    records = simulate(48, 2, 3, complete=True).records
    row = pl.int_range(pl.len())
    company, platoon = pl.format("Coy {}", row % 2), pl.format("Plt {}", row % 4)
    is_leaver = pl.col("trainee").is_in(LEAVERS)
    trainees = records.trainees.with_columns(
        unit=platoon,
        _units=pl.concat_list(company, platoon),
        status=pl.when(is_leaver).then(pl.lit("graduated")),
    )
    last = pl.col("_round_order") == 2
    slump = pl.when(is_leaver, last, subject="3000 m run").then(300).otherwise(0)
    results = records.results.with_columns(pl.col("score") + slump)
    standard = tmp_path_factory.mktemp("standard") / "own.csv"
    standard.write_text(STANDARD)
    return drillwise.run(
        replace(records, trainees=trainees, results=results), out, standard=standard
    )


def text(path):
    return path.read_text(encoding="utf-8")


def test_leavers_are_named_as_left_out_and_nowhere_else(done, out):
    before, section = text(out / "report.html").split('<section id="left_out">')
    assert "of 45 trainees" in before and "Graduated" in section
    assert all(name in section and name not in before for name in LEAVERS)
    about_the_future = ["register", "risk", "forecasts", "declines"]
    files = [out / "plans.csv", *(out / "tables" / f"{it}.csv" for it in about_the_future)]
    for path in (*files, *out.glob("trainees/*")):
        assert not re.search("|".join(LEAVERS), text(path)), path
    sheet = openpyxl.load_workbook(out / "workbook.xlsx")["Not included"]
    assert [cell.value for cell in sheet["A"][1:]] == LEAVERS


def test_units_roll_up(done, out):
    units = pl.read_csv(out / "tables" / "units.csv")
    assert units["unit"].to_list() == ["Plt 0", "Plt 2", "Plt 1", "Plt 3"]
    wider = pl.read_csv(out / "tables" / "wider_units.csv")
    assert wider["unit", "trainees"].rows() == [("Coy 0", 22), ("Coy 1", 23)]
    assert wider["expected_failures"][0] == pytest.approx(
        units["expected_failures"][:2].sum(), abs=0.001
    )
    assert wider["low"][0] <= wider["expected_failures"][0] <= wider["high"][0]
    page = text(out / "report.html")
    assert page.count(">Coy 1<") == 2  # in the table of counts, and in the grid of subjects
    assert "Coy 1 / Plt 3" in page  # for the search


def test_a_trainees_page_has_their_points_total_and_grade(done, out):
    page = text(out / done.briefing.register.filter(trainee="T0010")["page"].item())
    record = re.search(r'(?s)id="t-T0010".*?<p class="record">(.*?)</p>', page)[1]
    said = " ".join(re.sub("<.*?>", "", record).split())
    verdict = done.grades.totals.filter(trainee="T0010").row(-1, named=True)
    assert f"Total {verdict['total']:g} {verdict['grade']}" in said
    events = done.grades.events.filter(trainee="T0010", round=verdict["round"])
    assert events.height == 2
    assert all(f"{name} {points:g}" in said for name, points in events["subject", "points"].rows())


def test_the_first_screen_counts_the_last_test_as_the_pack_does(done, out):
    verdicts = done.grades.totals.filter(pl.col("round") == pl.col("round").last())["passed"]
    passed, graded = verdicts.sum(), verdicts.count()
    assert graded == 48 > passed
    answer = text(out / "report.html").split('<section id="risk">')[0]
    assert f"of {graded} graded; {graded - passed} failed</small></dt><dd>{passed}</dd>" in answer
    assert f"{passed} of {graded} passed" in text(out / "results.html")


def test_every_file_that_the_report_links_to_is_there(done, out):
    links = set(re.findall(r'<a href="([^"#]+)', text(out / "report.html")))
    assert {"results.html", "workbook.xlsx"} <= links
    assert {link for link in links if not (out / unquote(link)).exists()} == set()
