"""Changes to drillwise.toml from the page of settings, and mending it."""

import datetime
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from web.serving import (
    SETTINGS,
    SWIM,
    Tab,
    alert_of,
    buttons_in,
    client_for,
    links_in,
    text_of,
    upload,
)

import drillwise
from drillwise.settings import read_settings
from drillwise.settings.editing import edited, leaves
from drillwise.standards import BUILT_IN

STYLES = [
    "# one\n[plan]\nhours = 4\ntrainees.a.pinned.x = 1\n",
    "",
    '# one\nstandard = "x" # two\n[plan]\nhours = 6\n\n# three\n[plan.trainees.a]\nhours = 1\n',
    '# one\nplan.hours = 6\nplan.trainees.a.hours = 1\n# two\nfiles."a.csv".holds = "ignore"',
    "# one\nplan = { hours = 6, trainees = { a = { hours = 1, pinned = { x = 1 } } } }\n",
    "[plan.trainees.a]\nhours = 1\n# one\n[subjects.x]\nunit = 's'\n# two\n[plan]\nhours = 6\n",
    'plan.trainees.a.hours = 1\n# one\n[[plan.groups]]\nwhere = { unit = "A" }\nhours = 2\n',
]
CHANGES = [
    (("standard",), "y"),
    (("next_test",), datetime.date(2027, 1, 2)),
    (("plan", "hours"), 2.5),
    (("plan", "trainees", "a", "hours"), 3),
    (("plan", "trainees", "a", "pinned"), {"x": 2, '跑 "1.5"': 0.5}),
    (("plan", "trainees", "b.\\\n", "injured"), ["x"]),
    (("files", "a.csv", "holds"), "results"),
    (("files", "b.csv", "columns", "日期", "format"), "day-first"),
    (("subjects", "y", "better"), "lower"),
]


@pytest.mark.parametrize("text", STYLES)
@given(steps=st.lists(st.tuples(st.sampled_from(CHANGES), st.booleans()), max_size=6))
def test_an_edit_changes_one_thing_and_keeps_comments_in_any_style(text, steps):
    comments = [line for line in text.splitlines() if line.startswith("#")]
    for (key, value), is_removed in steps:
        expected = {k: v for k, v in leaves(tomllib.loads(text)) if k[: len(key)] != key}
        if not is_removed:
            expected |= dict(leaves({key[-1]: value}, key[:-1]))
        text = edited(text, {key: None if is_removed else value})
        assert dict(leaves(tomllib.loads(text))) == expected
    assert all(text.count(comment) == 1 for comment in comments)


def saved(folder):
    return (folder / "drillwise.toml").read_text(encoding="utf-8")


def test_the_form_writes_only_what_changed(client, folder):
    (folder / "drillwise.toml").write_bytes(SETTINGS.replace("\n", "\r\n").encode("utf-8-sig"))
    form = {"hours": "5.5", "next_test": "2027-03-31", "remedial_places": "", "standard": ""}
    client.post("/settings", data=form | {f"subject:{SWIM}": "20", "subject:Sit-ups": ""})
    assert tomllib.loads(saved(folder)) == {
        "next_test": datetime.date(2027, 3, 31),
        "plan": {"hours": 5.5, "subjects": {SWIM: {"capacity": 20}}},
    }
    assert "# Agreed with the commander" in saved(folder)
    assert b"hours = 5.5  # a short term\r\n" in (folder / "drillwise.toml").read_bytes()


def test_a_typed_pass_mark_overrides_the_files_until_it_is_cleared(client, folder):
    def mark():
        return drillwise.check(folder).records.subjects.filter(subject=SWIM)["pass_mark"].item()

    in_the_files = mark()
    client.post("/settings", data={f"mark:{SWIM}": "47.5", "most_share": "1"})
    assert (mark(), read_settings(folder).plan.most_share) == (47.5, 1)
    assert 'value="47.5"' in client.get("/settings").text
    client.post("/settings", data={f"mark:{SWIM}": ""})
    assert mark() == in_the_files != 47.5


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"hours": "many"}, "not a number"),
        ({"hours": "200"}, "plan.hours"),
        ({"hours": "nan"}, "plan.hours"),
        ({"remedial_places": "-1"}, "remedial_places"),
        ({"next_test": "soon"}, "should be a date"),
        ({"next_test": "0027-03-01"}, "0027"),
        ({"mark:Sit-ups": "400"}, "far outside"),
        ({"mark:Sit-ups": "4"}, "far outside"),
        ({"language": "fr"}, "language"),
        ({"standard": "../elsewhere.csv"}, "on the list"),
        ({"standard": "trainees.csv"}, "trainees.csv"),
    ],
)
def test_a_bad_setting_is_explained_and_not_written(client, folder, form, cause):
    answer = client.post("/settings", data=form)
    assert answer.status_code == 400
    assert cause in alert_of(answer)
    assert saved(folder) == SETTINGS


def test_a_standard_can_be_one_of_the_files(tmp_path):
    rows = "".join(f"A{n},M,20,2026-03-02,{20 + n}\n" for n in range(9))
    (tmp_path / "a.csv").write_text(f"ID,Sex,Age,Date,Hand-release push-ups\n{rows}", "utf-8")
    client = client_for(tmp_path)
    upload(client, ("ours.csv", BUILT_IN["us-aft-2025"].read_bytes()))
    client.post("/settings", data={"standard": "ours.csv"})
    assert read_settings(tmp_path).standard == "ours.csv"
    assert "Run now" in text_of(client.get("/files"))


def test_a_time_is_typed_as_people_write_it_and_a_far_mark_is_asked_about(tmp_path):
    rows = "".join(f"A{n},2026-03-02,{11 + n // 3}:{n}0\n" for n in range(6))
    (tmp_path / "a.csv").write_text(f"ID,Date,3000 m run\n{rows}", "utf-8")
    client, field = client_for(tmp_path), "mark:3000 m run"

    def mark():
        return drillwise.check(tmp_path).records.subjects["pass_mark"].item()

    tab = Tab(client, Tab(client, "/settings").send({field: "13:30"}))
    assert (mark(), tab.fields[field]) == (810, "13:30")
    tab = Tab(client, tab.send({field: "1330"}))
    assert "22:10 is far outside" in alert_of(tab.page)
    assert (mark(), tab.send().status_code) == (810, 400)
    tab.send({"sure:3000 m run": "1330"})
    assert mark() == 1330


def test_an_older_tab_saves_only_what_was_typed_in_it(client, folder):
    older = Tab(client, "/settings")
    Tab(client, "/settings").send({f"subject:{SWIM}": "90", "hours": "5"})
    older.send(remedial_places="7")
    settings = read_settings(folder)
    assert settings.plan.subjects[SWIM].capacity == 90
    assert (settings.plan.hours, settings.remedial_places) == (5, 7)

    refused = older.send(hours="8", most_share="0.75")
    assert (refused.status_code, read_settings(folder)) == (409, settings)
    assert "Weekly hours: 5" in alert_of(refused)
    Tab(client, refused).send()
    plan = read_settings(folder).plan
    assert (plan.hours, plan.most_share, plan.subjects[SWIM].capacity) == (8, 0.75, 90)


def test_a_choice_is_removed_only_as_the_page_showed_it(client, folder):
    (folder / "drillwise.toml").write_text("[plan.trainees.gone]\nhours = 2\n", "utf-8")
    older = Tab(client, "/settings")
    (folder / "drillwise.toml").write_text("[plan.trainees.gone]\nhours = 3\n", "utf-8")
    refused = older.send(remove=buttons_in(older.page, "remove")[0], hours="5")
    assert refused.status_code == 409
    Tab(client, refused).send(remove=buttons_in(refused, "remove")[0])
    assert tomllib.loads(saved(folder)) == {"plan": {"hours": 5}}


def test_bad_values_are_mended_in_the_app_in_its_language(client, folder):
    text = 'language = "zh-Hans"\nnext_test = "soon"\ncolour = 1\n' + SETTINGS.replace(
        "4", '"four"'
    )
    (folder / "drillwise.toml").write_text(text, "utf-8")
    for url in links_in(client.get("/"), "/"):
        page = client.get(url)
        assert page.status_code == 200, url
        assert url == "/app.css" or "修正设置" in page.text
    tab = Tab(client, "/settings", "/mend")
    assert tab.send({'["plan", "hours"]': "five"}).status_code == 400
    assert saved(folder) == text
    tab.send({'["plan", "hours"]': "4", '["next_test"]': "2027-03-31", '["colour"]': ""})
    assert saved(folder) == f'language = "zh-Hans"\nnext_test = 2027-03-31\n{SETTINGS}'


def test_a_line_that_is_not_toml_is_mended_or_the_file_is_set_aside(client, folder):
    broken = f'pseudonym_key = "{"k" * 20}"\n{SETTINGS.replace("= 4", "= = 4")}'
    (folder / "drillwise.toml").write_text(broken, "utf-8")
    assert client.get("/trainee?id=T2").status_code == 200
    assert "is not TOML" in text_of(client.post("/settings", data={"hours": "3"}))
    assert "修正設定" in client.post("/language", data={"language": "zh-Hant"}).text
    tab = Tab(client, "/settings", "/mend")
    assert "kkkk" not in tab.page.text
    tab.send({"4": "hours = 3"})
    assert read_settings(folder).plan.hours == 3

    (folder / "drillwise.toml").write_bytes(gbk := "# 设置".encode("gbk"))
    assert tab.send({"4": "hours = 3"}).status_code == 409
    client.post("/start-anew")
    assert saved(folder) == ""
    assert [it.read_bytes() for it in folder.glob("drillwise-earlier-files/*/*.toml")] == [gbk]
