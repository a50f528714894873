import datetime
import html
import re

import openpyxl
import polars as pl
import pytest

import drillwise
from drillwise.errors import InputError
from drillwise.jobs.inputs import load
from drillwise.language import speaking
from drillwise.reports.week import FieldBook, papers
from drillwise.sheets.attendance import attendance_log
from drillwise.simulation import simulate

AWKWARD, UNKNOWN = "=Sit-ups <b>(A + B)</b> {0}", "Leadership"
SETTINGS = """
[week]
sessions = { mon = 90, tue = 60, thu = 45 }
groups = 3
[plan.trainees.T0001]
injured = ["Pull-ups"]
"""
FIRST_WEEK = 6
"""The workbook's column, counting from 1."""


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    """A folder whose last test is still to come, its run, the output, and that test's results."""
    folder, out = tmp_path_factory.mktemp("academy"), tmp_path_factory.mktemp("out")
    names = pl.col("subject").replace({"Sit-ups": AWKWARD, "Rifle shooting": UNKNOWN})
    tables = simulate(60, 5, 3, complete=True, comments="none").tables
    results = tables["results"].with_columns(names).drop("examiner")
    results.filter(pl.col("round") != "2026-Q4").write_csv(folder / "results.csv")
    tables["subjects"].with_columns(names).write_csv(folder / "subjects.csv")
    people = tables["trainees"].with_columns(pl.col("name") + " <script>")
    people.write_csv(folder / "trainees.csv")
    (folder / "drillwise.toml").write_text(SETTINGS, encoding="utf-8")
    return folder, drillwise.run(folder, out), out, results.filter(round="2026-Q4")


def test_the_plans_are_the_sum_of_the_schedule(term):
    out = term[2]
    schedule = pl.read_csv(out / "tables/schedule.csv")
    assert schedule.columns[:5] == ["trainee", "day", "group", "subject", "minutes"]
    summed = schedule.group_by("trainee", "subject").agg(hours=pl.sum("minutes") / 60)
    plans = pl.read_csv(out / "plans.csv").select(summed.columns)
    assert sorted(plans.rows()) == sorted(summed.rows())
    programme = pl.read_csv(out / "tables/programme.csv")
    assert programme.columns[:6] == ["trainees", "passed", "expected", "extra", "low", "high"]
    assert "cannot tell" in (out / "review.html").read_text(encoding="utf-8")


def test_a_units_paper_lists_each_group_with_doses_and_boxes(term):
    book = FieldBook.load(term[2] / "briefing")
    unit, page = book.papers["unit", "page"].row(0)
    text = (term[2] / page).read_text(encoding="utf-8")
    assert "<script>" not in text and "<b>(A" not in text and AWKWARD in html.unescape(text)
    own = book.schedule.filter(unit=unit).unique(["trainee", "day"])
    lists = text.split('<section class="list">')[1:]
    assert len(lists) == own.select("day", "group").n_unique()
    for printed in lists:
        day, group = re.search(r"<h2>(\w+) · Group (\d)", printed).groups()
        members = own.filter(day=day.lower(), group=int(group))["trainee"]
        assert sorted(re.findall(r"T\d{4}", printed)) == sorted(members)
        assert printed.count('<td class="first">' + "<td>" * (book.n_weeks - 1)) == len(members)
    assert "Not to be trained: Pull-ups" in text


def test_doses_follow_the_result_and_nothing_is_invented(term):
    doses = pl.read_csv(term[2] / "tables/doses.csv")
    first = doses.columns[-4]
    assert doses.filter(subject=UNKNOWN).height > doses.filter(subject=UNKNOWN)[first].count() == 0
    last = term[1].planned.outlook.rows.filter(subject="Pull-ups")["trainee", "last"]
    pulls = doses.filter(subject="Pull-ups", light=False).join(last, "trainee")
    for dose, best in pulls.filter(pl.col("last") >= 3)[first, "last"].iter_rows():
        assert dose.endswith(f"× {round(best / 2)} reps")
    intervals = doses.filter(pl.col(first).str.contains("400 m"))
    assert intervals.height > 0 and intervals["trainee"].is_unique().all()


def test_a_trainees_page_has_their_week_and_injury(term):
    page = next((term[2] / "trainees").glob("1*.html")).read_text(encoding="utf-8")
    own = page.split('id="t-T0001"')[1].split("</article>")[0]
    assert "Not to be trained:</b> Pull-ups" in own and "<th>Mon<th>Tue<th>Thu" in own


@pytest.mark.parametrize("language", ["en", "zh-Hans", "zh-Hant"])
def test_a_ticked_workbook_comes_back_as_the_log(term, language, tmp_path):
    folder, done, _out, results = term
    book = done.briefing.field_book
    with speaking(language):
        papers.write_papers(book, tmp_path)
    returned = tmp_path / "academy"
    returned.mkdir()
    for path in folder.iterdir():
        (returned / path.name).write_bytes(path.read_bytes())
    results.write_csv(returned / "next.csv")
    ticked, untouched = book.papers["workbook"][:2]
    workbook = openpyxl.load_workbook(tmp_path / ticked)
    for row in workbook.active.iter_rows(min_row=4):
        for week in range(4):
            row[FIRST_WEEK - 1 + week].value = None if row[0].value == "T0002" and week else "√"
    workbook.save(returned / "ticks.xlsx")
    (returned / "blank.xlsx").write_bytes((tmp_path / untouched).read_bytes())

    records = load(returned).records
    assert records.problems.is_empty()
    unit = book.schedule.filter(unit=book.papers["unit"][0])["trainee"].implode()
    planned = done.planned.plan.hours.filter(pl.col("trainee").is_in(unit))
    log = records.training.join(planned, ["trainee", "subject"], suffix="_meant")
    assert log.height == planned.height == records.training.height
    assert log["planned"].to_list() == pytest.approx(log["hours_meant"].to_list())
    share = pl.Series([0.25 if who == "T0002" else 1.0 for who in log["trainee"]])
    assert log["hours"].to_list() == pytest.approx((log["planned"] * share).to_list())
    if language == "en":
        outcome = drillwise.run(returned, model=done.planned.model).briefing.field_book.outcome
        assert outcome["trainees"] == 15 and outcome["attended"] < outcome["planned"] == 15 * 3.25


def sheet(*marks, blocks="Run (30′) + Plank (30′)"):
    """One trainee's session for each row of marks, over two weeks, with a column of remarks."""
    header = ["Trainee", "Name", "Day", "Group", "Blocks", "2026-09-14", "2026-09-21", "Remarks"]
    rows = [[f"T{n}", None, "Mon", "1", blocks, *own, "late"] for n, own in enumerate(marks)]
    return [["drillwise attendance", *[None] * 7], [None] * 8, header, *rows]


@pytest.mark.parametrize(
    ("marks", "hours"),
    [
        ([("✓", "1"), ("Y", None), ("缺", "到")], [0.5, 0.25, 0.25]),
        ([("x", "X"), ("x", None)], [0.5, 0.25]),
        ([("✔️", "x"), ("×", "√")], [0.25, 0.25]),
        ([("30", "1"), ("0", "90")], [0.375, 0.25]),
        ([("1", None), (None, None)], [0.5, 0]),
    ],
)
def test_marks_are_read_as_people_make_them(marks, hours):
    log = attendance_log(sheet(*marks), "ticks.xlsx").filter(subject="Run")
    assert log["hours"].to_list() == hours and set(log["date"]) == {datetime.datetime(2026, 9, 21)}


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        (sheet(("1", "1"), ("1", "?")), "cell G5"),
        (sheet(("1", "0.5")), "cell G4"),
        (sheet(("×", None), (None, "缺")), "only absences"),
        (sheet(("1", "1"), blocks="Run (30′) + a swim"), "blocks that cannot be read in cell E4"),
        (sheet(("1", "1"), blocks=None), "lost its column"),
    ],
)
def test_a_mark_that_cannot_be_read_is_named(rows, named):
    with pytest.raises(InputError, match=named):
        attendance_log(rows, "ticks.xlsx")
