import re
import subprocess
import sys
import zipfile
from dataclasses import fields, is_dataclass

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from reports.awkward import NATIONAL_ID, UNITS
from typer.testing import CliRunner

import drillwise
from drillwise.cli import app
from drillwise.errors import InputError
from drillwise.jobs import run as job
from drillwise.progress import watching
from drillwise.reports import gathering
from drillwise.reports.briefing import Briefing
from drillwise.simulation import simulate


def csv(out, name):
    return pl.read_csv(out / f"{name}.csv", schema_overrides={"trainee": pl.String})


def text(path):
    return path.read_text(encoding="utf-8")


def test_the_files_agree_with_the_page(done, out):
    page = text(out / "report.html")
    register, units, risk = (csv(out, f"tables/{it}") for it in ("register", "units", "risk"))
    expected = sum(1 - chance for chance in register["p_pass"])
    assert f"Expect about {expected:.0f} of 48 trainees" in page
    assert units["expected_failures"].sum() == pytest.approx(expected, abs=0.01)
    assert units["trainees"].sum() == 48
    for name in ("plans", "tables/register", "tables/units", "tables/groups"):
        assert csv(out, name)["hours"].sum() == 48 * 6
    assert "<dd>288</dd>" in page
    assert risk.height == units["listed"].sum() == 14
    assert risk["p_pass"].to_list() == sorted(register["p_pass"])[:14]
    without_place = (register["p_pass"] < 0.5).sum() - 14
    assert f"left without a place: {without_place}." in page


def test_a_briefing_loads_back_whole_and_without_jax(done, out):
    loaded = Briefing.load(out)

    def assert_same(ours, theirs):
        if is_dataclass(ours):
            for field in fields(ours):
                assert_same(getattr(ours, field.name), getattr(theirs, field.name))
        elif isinstance(ours, pl.DataFrame):
            assert_frame_equal(ours, theirs)
        else:
            assert ours == theirs

    assert_same(done.briefing, loaded)
    code = (
        "import sys, pathlib; from drillwise.reports import briefing, pages;"
        "pages.context(briefing.Briefing.load(pathlib.Path(sys.argv[1])));"
        "sys.exit('jax' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, out], check=True)


def test_each_unit_has_a_harmless_file_of_its_own(done, out):
    names = [path.name for path in (out / "trainees").iterdir()]
    assert len({name.lower() for name in names}) == len(UNITS)
    assert all(re.fullmatch(r"\d[\w-]*\.html", name) and len(name.encode()) < 200 for name in names)
    units = done.briefing.units["unit"].to_list()
    assert units.index("Unit 2") < units.index("Unit 10")


def test_paths_leave_room_within_the_260_characters_of_windows(done, out):
    assert max(len(path.relative_to(out).as_posix()) for path in out.rglob("*")) <= 70


def test_no_national_id_is_written(done, out):
    for path in filter(lambda path: path.is_file(), out.rglob("*")):
        content = path.read_bytes()
        if path.suffix == ".parquet":
            content = repr(pl.read_parquet(path).rows()).encode()
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                content = b"".join(map(packed.read, packed.namelist()))
        assert NATIONAL_ID.encode() not in content, path


def test_csv_holds_no_formula(done, out):
    assert {"'=1+1", "'@SUM(A1)"} <= set(csv(out, "tables/register")["name"])


@pytest.mark.parametrize("bad", ["input", "file", "file/below", "foreign"])
def test_a_bad_output_folder_is_refused_before_the_work(folder, tmp_path, monkeypatch, bad):
    (tmp_path / "file").touch()
    (tmp_path / "foreign").mkdir()
    (tmp_path / "foreign" / "report.html").touch()
    monkeypatch.setattr(job, "fit", lambda *_, **__: pytest.fail("the work began"))
    with pytest.raises(InputError, match="Choose"):
        drillwise.run(folder, folder if bad == "input" else tmp_path / bad)


def test_the_command_takes_its_options_and_gives_the_answer(done, folder, out, tmp_path):
    options = ["--hours", "4", "--language", "zh-Hant", "--model", str(out / job.MODEL)]
    stages = []
    with watching(lambda stage, *_: stages.append(stage)):
        result = CliRunner().invoke(app, ["run", str(folder), "--out", str(tmp_path), *options])
    assert "48 名學員中預計約" in result.output
    assert str(tmp_path / "report.html") in result.output
    assert csv(tmp_path, "plans")["hours"].sum() == 48 * 4
    assert 'lang="zh-Hant"' in text(tmp_path / "report.html")
    assert {"Writing the tables", "Writing the trainees' pages"} <= set(stages)


def test_bare_results_say_what_is_lacking(tmp_path):
    results = pl.DataFrame(
        {"trainee": [*"aabbcc"], "subject": [*"xyxyxy"], "score": [1.0, 9, 2, 8, 5, 3]}
    )
    subjects = pl.DataFrame({"subject": [*"xy"], "better": "higher"})
    drillwise.run({"results": results, "subjects": subjects}, tmp_path)
    page = text(tmp_path / "report.html")
    for advice in ("pass_mark column", "date column", "unit column", "examiner column"):
        assert advice in page
    assert "Nobody has two tests" in page
    assert "too few results to check the forecast" in page
    assert "the 1 of 3 trainees" in page
    assert not re.search(r"\b(None|nan)\b", page.split("</style>")[1])
    assert not (tmp_path / "tables" / "points.csv").exists()


@pytest.mark.parametrize(
    ("known", "said"),
    [({"age": 20}, "For 4 of them, the standard also asks"), ({}, "The standard can judge nobody")],
)
def test_a_standard_that_fits_badly_is_not_passed_over(tmp_path, known, said):
    people = pl.DataFrame({"trainee": [*"abcd"], "sex": "M", **known})
    results = people.select("trainee", subject=pl.lit("Deadlift"), score=pl.int_range(200, 280, 20))
    drillwise.run({"results": results, "trainees": people}, tmp_path, standard="us-aft-2025")
    assert said in text(tmp_path / "report.html")


def test_a_large_academy_is_sampled_for_the_track_record(done, folder, monkeypatch):
    monkeypatch.setattr(gathering, "MOST_FOR_TRACK", 360)
    briefing = drillwise.run(folder, model=done.planned.model).briefing
    assert briefing.track_sampled and not done.briefing.track_sampled
    assert briefing.track["n"][0] == pytest.approx(24 * 5, abs=10)


def test_many_subjects_are_cut_to_a_page(tmp_path):
    done = drillwise.run(simulate(12, 40, 2, complete=True).records, tmp_path)
    assert "Stronger subjects left off this page: 24." in text(
        tmp_path / done.briefing.units["page"][0]
    )
    assert "This shows 15 of 40." in text(tmp_path / "report.html")


def test_the_demo_is_labelled_and_leaves_input_that_can_be_run(tmp_path):
    done = drillwise.demo(tmp_path, trainees=40)
    assert not any("only one test" in sentence for sentence in done.briefing.assumptions)
    for page in tmp_path.rglob("*.html"):
        assert "Simulated data" in text(page)
    assert drillwise.check(tmp_path / "academy").records.usable.height == done.briefing.n_results


@pytest.mark.parametrize(("n_subjects", "unused"), [(1, 33), (2, 0), (3, None)])
def test_what_limits_and_exemptions_leave_unplanned_is_said(tmp_path, n_subjects, unused):
    tables = simulate(12, n_subjects, 2, complete=True).tables
    let_off = pl.col("trainee") == "T0001"
    results = tables["results"].with_columns(
        status=pl.when(let_off).then(pl.lit("exempt")), score=pl.when(~let_off).then("score")
    )
    done = drillwise.run(tables | {"results": results}, tmp_path)
    assert "T0001" not in csv(tmp_path, "plans")["trainee"]
    assert csv(tmp_path, "tables/left_out")["trainee", "code"].rows() == [("T0001", "no event")]
    for said in (text(tmp_path / "report.html"), " ".join(done.planned.plan.summary())):
        assert "cannot judge" not in said
        found = re.findall(r"nothing to choose: 11. Their unused hours a week: (\d+)", said)
        assert found == ([] if unused is None else [str(unused)])


def test_plan_says_that_it_outdates_a_report_and_errors_follow_the_language(
    done, folder, out, tmp_path
):
    (tmp_path / "report.html").touch()
    plan = ["plan", str(folder), "--out", str(tmp_path), "--model", str(out / job.MODEL)]
    assert "show earlier plans" in CliRunner().invoke(app, plan).output
    refused = CliRunner().invoke(app, [*plan, "--standard", "none", "--language", "zh-Hans"])
    assert refused.exit_code == 2 and "标准" in refused.output


def test_the_count_has_a_range_for_everyone_and_for_each_unit(done, out):
    (summary,) = csv(out, "tables/summary").to_dicts()
    assert list(summary) == ["trainees", "expected_failures", "low", "high"]
    assert summary["low"] < summary["expected_failures"] < summary["high"] <= summary["trainees"]
    page = text(out / "report.html")
    for row in (summary, *csv(out, "tables/units").to_dicts()):
        assert f"likely {row['low']} to {row['high']}" in page


def test_a_fall_and_a_result_set_aside_are_shown_on_the_trainees_page(tmp_path):
    tables = simulate(40, 4, 4, complete=True).tables
    last = pl.col("date") == pl.col("date").max().over("trainee", "subject")
    score, is_run = pl.col("score"), pl.col("subject").str.contains(" m ")
    fell = pl.when(is_run).then(score * 1.25).otherwise(score / 2).round(1)
    results = tables["results"].with_columns(
        score=pl.when(last, trainee="T0001")
        .then(fell)
        .when(trainee="T0002", subject="Pull-ups")
        .then(-5)
        .otherwise(score)
    )
    done = drillwise.run(tables | {"results": results}, tmp_path)
    pages = "".join(map(text, tmp_path.glob("trainees/*")))
    sheets = dict(re.findall(r'(?s)<article class="sheet" id="t-(\w+)"(.*?)</article>', pages))
    told = {name for name, sheet in sheets.items() if "well below your earlier ones" in sheet}
    assert "T0001" in told and told == set(done.briefing.register.filter("fell")["trainee"])
    assert pages.count("fell at the last test") == len(told) < 5
    assert "set aside" in sheets["T0002"] and "not yet tested" not in sheets["T0002"]


def test_limits_are_checked_against_the_hours_that_are_asked_for(done, folder):
    pinned = {"T0003": {"pinned": {"Pull-ups": 4, "3000 m run": 4}}}
    settings = drillwise.Settings(plan={"trainees": pinned})
    longer = drillwise.run(folder, hours=8, model=done.planned.model, settings=settings)
    assert longer.briefing.totals["hours"] == 48 * 8


def test_score_sheets_of_many_electives_leave_open_only_what_each_takes(tmp_path):
    done = drillwise.run(simulate(40, 60, 2, results_each=6).records, tmp_path)
    opened = set()
    for sheet in openpyxl.load_workbook(tmp_path / "score-sheets.xlsx"):
        spans = [it for it in sheet.column_dimensions.values() if it.fill.fill_type]
        shaded = {n for it in spans for n in range(it.min, it.max + 1)}
        assert shaded
        headers = [cell.value for cell in sheet[3]]
        for row in sheet.iter_rows(min_row=4):
            for header, cell in list(zip(headers, row, strict=True))[headers.index("Date") + 1 :]:
                if not (cell.fill.fill_type if cell.has_style else cell.column in shaded):
                    opened.add((row[0].value, header.split(" (")[0]))
    assert opened == set(done.pack.entries.filter(is_retest=False)["trainee", "subject"].rows())
