"""The term's pages: what to do next, the roster, the week and the papers."""

import datetime
import re
from dataclasses import replace

import polars as pl
import pytest
from web.serving import Tab, alert_of, client_for, text_of, upload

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
    review, log = workspace.review(), pl.DataFrame({"date": [day(logged or "2000-01-01")]})
    inputs = replace(review.inputs, records=replace(review.records, training=log))
    briefing = workspace.results().briefing
    assert (
        next_step(replace(review, inputs=inputs), Settings(week=week), briefing, day(today)).task
        == task
    )


def test_the_home_page_names_whatever_stands_before_a_run(tmp_path):
    client, rows = client_for(tmp_path), "".join(f"A{n},03/04/2026,{20 + n}\n" for n in range(9))
    upload(client, ("a.csv", f"ID,Date,Push-ups\n{rows}".encode()))
    assert task_of(client) == "answer"
    client.post(
        "/answer", data={"option": Workspace.open(tmp_path).review().questions[0].options[0].toml}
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
