import datetime
import html
import re
import shutil
from urllib.parse import unquote

import openpyxl
import polars as pl
import pytest
from roster.university import University, write

import drillwise
from drillwise.jobs.inputs import load
from drillwise.jobs.standard import with_standard
from drillwise.reports.results import Pack, make_pack, rates
from drillwise.settings import Settings
from drillwise.standards import grade

CN = "cn-2014-university"
HEADER = ["DoD ID", "Name", "Sex", "Age", "Platoon", "Test Date", "MDL", "HRP", "SDC", "PLK", "2MR"]
EVIL = "=1+1<script>"


@pytest.fixture(scope="module")
def university(tmp_path_factory):
    made = University(tmp_path_factory.mktemp("university"), 9, keeps_old_rosters=True)
    for year in (2025, 2026):
        made.open_year(year)
        made.hold_tests()
    return made.folder


def company(folder, day, runs, name=None):
    """Soldiers by number, each with a time in the run or a word for the whole test."""
    rows = [
        [f"00{100 + n}", name or f"Soldier{n} Lee", "M", 20, f"PLT {n // 10}", day]
        + (
            [200 + 10 * (n % 5), 30 + n, f"2:{n:02}", f"2:{n + 9:02}", run]
            if ":" in run
            else [run] * 5
        )
        for n, run in runs.items()
    ]
    folder.mkdir(exist_ok=True)
    write(folder / f"AFT {day}.csv", [HEADER, *rows])
    (folder / "drillwise.toml").write_text('standard = "us-aft-2025"')
    return folder


def pack_of(folder):
    inputs, standard = with_standard(load(folder))
    return make_pack(inputs.records, standard, grade(inputs.records, standard))


def rows_of(path, sheet):
    header, *rows = openpyxl.load_workbook(path)[sheet].values
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture
def two_years(tmp_path):
    """Platoons are tested a month apart, and one of three who failed passes a retest."""
    passing = dict.fromkeys(range(20), "17:00")
    company(tmp_path, "2025-10-14", passing | {0: "21:00"})
    company(tmp_path, "2026-04-14", dict.fromkeys(range(2, 20), "17:00"))
    autumn = passing | dict.fromkeys((1, 2, 11), "21:00") | {3: "Absent", 4: "Profile"}
    company(tmp_path, "2026-10-13", {n: autumn[n] for n in range(10)})
    company(tmp_path, "2026-11-17", {n: autumn[n] for n in range(10, 19)})
    return company(tmp_path, "2026-12-20", {1: "18:00"})


def test_the_test_just_held_takes_in_other_units_days_and_retests(two_years):
    pack = pack_of(two_years)
    counts = [pack.count(it) for it in ("passed", "failed", "absent", "exempt")]
    assert (counts, pack.first_day) == ([15, 2, 2, 1], datetime.date(2026, 10, 13))
    assert pack.people.filter("retest_due")["trainee"].to_list() == ["00102", "00111"]
    by_unit = rates.by_group(pack)["unit"]["label", "due", "complete", "n_passed"]
    assert by_unit.rows() == [("PLT 0", 9, 8, 7), ("PLT 1", 10, 9, 8)]
    assert rates.by_term(pack)["judged", "n_passed"].rows() == [(20, 19), (18, 18), (17, 15)]
    both = rates.compared(pack)["is_year", "judged", "n_passed_before", "n_passed"]
    assert both.rows() == [(False, 18, 18, 18), (False, 15, 15, 13), (True, 17, 16, 15)]


def test_a_saved_pack_can_be_cut_to_one_unit(two_years, tmp_path_factory):
    pack_of(two_years).save(out := tmp_path_factory.mktemp("out"))
    own = Pack.load(out).within(["PLT 1"])
    for table in (own.people, own.events, own.history, own.entries):
        assert set(table["trainee"].str.slice(0, 4)) == {"0011"}
    assert own.last_day == datetime.date(2026, 12, 20)


@pytest.mark.parametrize(
    ("language", "sheet", "total", "best"),
    [("zh-Hans", "个人成绩", "总分", "优秀"), ("zh-Hant", "個人成績", "總分", "優秀")],
)
def test_page_workbook_and_cards_agree_with_the_totals(
    university, tmp_path, language, sheet, total, best
):
    grades = drillwise.grade(
        university, tmp_path, settings=Settings(standard=CN, language=language)
    )
    latest = grades.totals.filter(pl.col("round") == grades.totals["round"][-1])
    want = dict(latest["trainee", "total"].rows())
    rows = rows_of(tmp_path / "results.xlsx", sheet)
    assert {next(iter(row.values())): row[total] for row in rows} == want
    assert all(row["BMI"] for row in rows)
    page = (tmp_path / "results.html").read_text(encoding="utf-8")
    assert f"{len(want)} 人中 {latest['passed'].sum()} 人" in page
    assert best in page
    assert re.search(r">\d′\d\d″<", page)
    for trainee, value in want.items():
        file = re.search(f'href="([^"#]+)#t-{trainee}"', page)[1]
        cards = (tmp_path / unquote(file)).read_text(encoding="utf-8")
        card = re.search(f'id="t-{trainee}".*?</article>', cards, re.S)[0]
        assert f"<dd>{value:.1f}</dd>" in card
    assert pl.read_csv(tmp_path / "graduation.csv").columns[:3] == ["trainee", "total", "needed"]


def test_names_stay_text(tmp_path):
    drillwise.grade(company(tmp_path / "in", "2026-10-13", {1: "21:00"}, EVIL), tmp_path / "out")
    for path in (tmp_path / "out").rglob("*.html"):
        text = path.read_text(encoding="utf-8")
        assert EVIL not in text
        assert (html.escape(EVIL) in text) == (path.name != "index.html")
    for path in (tmp_path / "out").glob("*.xlsx"):
        cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row]
        assert {cell.data_type for cell in cells if cell.value == EVIL} == {"s"}


def typed_in(blank, path, values):
    """Type a value into each cell of the sheets that is not shaded, and return whose and what."""
    book, typed = openpyxl.load_workbook(blank), set()
    for sheet in book:
        for row in range(4, sheet.max_row + 1):
            for header in sheet[3]:
                name, cell = header.value.split(" (")[0], sheet.cell(row, header.column)
                if name in values and cell.fill.fill_type is None:
                    cell.value = values[name]
                    typed.add((sheet.cell(row, 1).value, name))
    book.save(path)
    return typed


@pytest.mark.parametrize("language", ["en", "zh-Hans", "zh-Hant"])
def test_score_sheets_read_back_with_no_question(university, tmp_path, language):
    folder = shutil.copytree(university, tmp_path / "in")
    settings = Settings(standard=CN, language=language, next_test=datetime.date(2027, 10, 9))
    before = drillwise.grade(folder, tmp_path / "out", settings=settings)
    scores = {"肺活量": 5200, "50米跑": 6.5, "立定跳远": 275, "坐位体前屈": 26.5, "引体向上": 18}
    scores |= {"一分钟仰卧起坐": 55, "1000米跑": 205, "800米跑": 210}
    values = scores | {"1000米跑": "3:25", "800米跑": "3'30"}
    body = {"Height": 170, "Weight": 62, "身高": 170, "体重": 62, "體重": 62}
    typed_in(tmp_path / "out/retest-sheets.xlsx", folder / "again.xlsx", values)
    typed = typed_in(tmp_path / "out/score-sheets.xlsx", folder / "next.xlsx", values | body)
    after = drillwise.grade(folder, settings=settings)
    assert after.problems.is_empty()

    read = after.points.filter(pl.col("date").dt.month() == 10, pl.col("date").dt.year() == 2027)
    want = {(who, name, scores[name]) for who, name in typed if name in scores}
    assert (
        set(read.filter(pl.col("subject") != "BMI")["trainee", "subject", "score"].rows()) == want
    )
    assert set(read.filter(subject="BMI")["score"]) == {21.5}
    assert not any(who.startswith(("2022", "2023")) for who, _ in typed)
    due = before.totals.filter("retest_due", round=before.totals["round"][-1])
    made_up = after.totals.join(due, on=["trainee", "round"], how="semi")
    assert made_up["passed"].to_list() == [True] * due.height != []


def test_an_army_retest_sheet_asks_for_the_whole_test(two_years, tmp_path_factory):
    drillwise.grade(two_years, out := tmp_path_factory.mktemp("out"))
    values = {"MDL": 250, "HRP": 40, "SDC": "1:50", "PLK": "2:30", "2MR": "16:30"}
    typed = typed_in(out / "retest-sheets.xlsx", two_years / "again.xlsx", values)
    assert typed == {(who, it) for who in ("00102", "00103", "00111", "00119") for it in values}
    pack = pack_of(two_years)
    assert [pack.count(it) for it in ("passed", "failed", "absent")] == [19, 0, 0]


def test_a_pack_is_written_with_only_diagnostics_or_no_dates(tmp_path):
    subjects = pl.DataFrame({"subject": ["x"], "better": "higher", "pass_mark": 5})
    results = pl.DataFrame({"trainee": ["a", "b"], "subject": "x", "score": [9, 2]})
    for kind, headline in (("diagnostic", "Nobody has a verdict"), ("record", "1 of 2 passed")):
        tables = {"results": results.with_columns(test_type=pl.lit(kind)), "subjects": subjects}
        drillwise.grade(tables, tmp_path / kind)
        assert headline in (tmp_path / kind / "results.html").read_text(encoding="utf-8")
