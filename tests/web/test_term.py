"""The term's pages: what to do next, the roster, the week and the papers."""

import datetime
import io
import re
from dataclasses import replace

import openpyxl
import polars as pl
import pytest
from web.serving import IDS, MARKS, Tab, alert_of, client_for, links_in, text_of, upload

import drillwise
from drillwise.settings import Settings, read_settings
from drillwise.web.term import next_step
from drillwise.web.workspace import Workspace

WEEK = {"sessions": {"mon": 60}}


def task_of(client):
    return re.search('data-task="(.*?)"', client.get("/").text)[1]


@pytest.mark.parametrize(
    ("today", "week", "logged", "task"),
    [
        ("2026-09-10", None, None, "hand out results"),
        ("2026-10-01", None, None, "set week"),
        ("2026-10-01", WEEK, "2026-08-03", "print week"),
        ("2026-10-01", WEEK, "2026-09-21", "keep attendance"),
        ("2026-11-30", WEEK, "2026-09-21", "print score sheets"),
        ("2026-12-09", WEEK, "2026-09-21", "add results"),
    ],
)
def test_the_next_step_follows_the_calendar(finished, today, week, logged, task):
    workspace, day = Workspace.open(finished), datetime.date.fromisoformat
    inspection, log = workspace.inspection(), pl.DataFrame({"date": [day(logged or "2000-01-01")]})
    inputs = replace(inspection.inputs, records=replace(inspection.records, training=log))
    briefing = workspace.results().briefing
    assert (
        next_step(
            replace(inspection, inputs=inputs), Settings(week=week), briefing, day(today)
        ).task
        == task
    )


def test_the_home_page_names_whatever_stands_before_a_run(tmp_path):
    client, rows = client_for(tmp_path), "".join(f"A{n},03/04/2026,{20 + n}\n" for n in range(9))
    upload(client, ("a.csv", f"ID,Date,Push-ups\n{rows}".encode()))
    assert task_of(client) == "answer"
    client.post(
        "/answer",
        data={"option": Workspace.open(tmp_path).inspection().questions[0].options[0].toml},
    )
    assert task_of(client) == "choose standard"
    client.post("/settings", data={"mark:Push-ups": "24"})
    assert task_of(client) == "run"
    (tmp_path / "broken.xlsx").write_bytes(b"PK\3\4")
    assert task_of(client) == "mend"
    (tmp_path / "drillwise.toml").write_text("colour = 1", "utf-8")
    assert task_of(client) == "mend settings"


def test_the_roster_shows_leavers_and_profiles_and_brings_someone_back(client, folder):
    people = pl.read_csv(folder / "trainees.csv")
    status = pl.when(trainee="T4").then(pl.lit("graduated")).otherwise(pl.lit("active"))
    profile = b"trainee,subject,from,until,instead\nT5,Sit-ups,2026-10-01,2027-02-01,\n"
    upload(
        client,
        ("trainees.csv", people.with_columns(status=status).write_csv().encode()),
        ("profiles.csv", profile),
    )
    assert "Cadet 4 T4 Bravo Graduated" in text_of(client.get("/roster?group=out"))
    page = text_of(client.get("/roster?group=profiles"))
    assert "Trainees found: 1 " in page
    assert "Sit-ups from 1 Oct 2026 until 1 Feb 2027" in page
    assert "by your choice" in text_of(
        client.post("/roster", data={"trainee": "T4", "choice": "keep"})
    )
    client.post("/roster", data={"trainee": "T7", "choice": "leave_out"})
    assert "Cadet 7 T7 Bravo Left out in the settings" in text_of(client.get("/roster?group=out"))
    client.post("/roster", data={"trainee": "T7", "choice": "undo"})
    chosen = read_settings(folder).roster
    assert (chosen.keep, chosen.leave_out) == (["T4"], [])
    assert client.post("/roster", data={"trainee": "nobody", "choice": "keep"}).status_code == 400


def test_a_week_is_set_changed_and_removed(client, folder):
    assert "at least one day" in alert_of(Tab(client, "/settings").send(groups="2"))
    Tab(client, "/settings").send({"day:mon": "90", "day:thu": "60", "groups": "2"})
    Tab(client, "/settings").send({"day:mon": "", "day:tue": "120"})
    week = read_settings(folder).week
    assert (week.sessions, week.groups) == ({"tue": 120, "thu": 60}, 2)
    Tab(client, "/settings").send({"day:tue": "", "day:thu": ""})
    assert read_settings(folder).week is None


def test_the_results_are_those_of_the_last_test_for_all_or_a_unit(reader, finished):
    last = pl.read_csv(finished / "results.csv").filter(date="2026-09-07")
    is_passed = (pl.col("score") >= pl.col("subject").replace_strict(MARKS)).all()
    passed = set(last.group_by("trainee").agg(ok=is_passed).filter("ok")["trainee"])
    assert f"{len(passed)} of 60 passed" in text_of(reader.get("/results"))
    page = reader.get("/results?unit=Bravo")
    assert f"{len(passed & {*IDS[1::3]})} of 20 passed" in text_of(page)
    (cards,) = {link.partition("#")[0] for link in links_in(page, "cards?file")}
    assert reader.get(cards).text.count("<article") == 20
    assert reader.get("/cards").text.count("<article") == 60
    assert {
        reader.get(it).status_code for it in ("/results?unit=x", "/cards?page=2", "/cards?page=0")
    } == {404}


def test_a_units_score_sheet_comes_back_as_its_next_results(client, folder):
    (link,) = [it for it in links_in(client.get("/papers"), "workbook?file=score") if "Bravo" in it]
    book = openpyxl.load_workbook(io.BytesIO(client.get(link).content))
    for row in book.active.iter_rows(min_row=4):
        for cell in row[-3:]:
            cell.value = 30 + cell.row
    book.save(filled := io.BytesIO())
    assert "Run now" in text_of(upload(client, ("Bravo.xlsx", filled.getvalue())))
    added = drillwise.check(folder).records.results.filter(_file="Bravo.xlsx")
    assert (added.height, {*added["trainee"]}) == (60, {*IDS[1::3]})


def test_a_template_is_filled_in_and_never_joins_the_files(client, folder):
    before = sorted(folder.rglob("*"))
    template = b"ID,Name,Push-ups,Sit-ups\nT4,Cadet 4,,\nT99,Stranger,,\n"
    page = client.post("/fill", files={"template": ("form.csv", template)})
    assert "Rows filled in: 1" in text_of(page)
    assert "Stranger" in text_of(page)
    copy = pl.read_csv(client.get(links_in(page, "filled?")[0]).content)
    own = pl.read_csv(folder / "results.csv").filter(trainee="T4", date="2026-09-07")
    assert copy.row(0)[2:] == (*own["score"][:2],)
    assert sorted(folder.rglob("*")) == before
    assert "not a spreadsheet" in alert_of(
        client.post("/fill", files={"template": ("a.pdf", b"x")})
    )
