"""Changes to drillwise.toml: from the settings, and from a trainee's page."""

import datetime
import shutil
import tomllib
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from web.serving import IDS, SETTINGS, SWIM, buttons_in, client_for, text_of, wait_for

import drillwise
from drillwise.settings import read_settings
from drillwise.settings.editing import edited, leaves
from drillwise.standards import BUILT_IN

STYLES = [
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
    client.post("/settings", data={f"mark:{SWIM}": "77.5", "most_share": "1"})
    assert (mark(), read_settings(folder).plan.most_share) == (77.5, 1)
    assert 'value="77.5"' in client.get("/settings").text
    client.post("/settings", data={f"mark:{SWIM}": ""})
    assert mark() == in_the_files != 77.5


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"hours": "many"}, "not a number"),
        ({"hours": "200"}, "plan.hours"),
        ({"hours": "nan"}, "plan.hours"),
        ({"remedial_places": "-1"}, "remedial_places"),
        ({"next_test": "soon"}, "not a date"),
        ({"language": "fr"}, "language"),
        ({"standard": "../elsewhere.csv"}, "on the list"),
        ({"standard": "trainees.csv"}, "trainees.csv"),
    ],
)
def test_a_bad_setting_is_explained_and_not_written(client, folder, form, cause):
    answer = client.post("/settings", data=form)
    assert answer.status_code == 400
    assert cause in answer.text.rpartition('role="alert">')[2].partition("</p>")[0]
    assert saved(folder) == SETTINGS


def test_a_standard_can_be_one_of_the_files(tmp_path):
    shutil.copy(BUILT_IN["us-aft-2025"], tmp_path / "ours.csv")
    rows = "".join(f"A{n},M,20,2026-03-02,{20 + n}\n" for n in range(9))
    (tmp_path / "a.csv").write_text(f"ID,Sex,Age,Date,Hand-release push-ups\n{rows}", "utf-8")
    client = client_for(tmp_path)
    client.post("/settings", data={"standard": "ours.csv"})
    assert read_settings(tmp_path).standard == "ours.csv"
    assert "Run now" in text_of(client.get("/files"))


def change(client, trainee, choice, hours=(), injured=()):
    form = {f"hours:{name}": n for name, n in dict(hours).items()} | {"choice": choice}
    form |= {f"injured:{name}": "on" for name in injured}
    return client.post("/trainee?" + urlencode({"id": trainee}), data=form)


def test_choices_from_two_servers_at_once_all_survive_the_next_plan(client, folder):
    clients, pinned = [client, client_for(folder)], {SWIM: 3.5, "Sit-ups": 0.5}
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: change(clients[n % 2], IDS[n], "pin", pinned), range(6)))
    planned = client.get("/api/plans?trainee=T7").json()["items"][0]["subject"]
    assert "Injuries are saved" in text_of(change(client, "T7", "injuries", injured=[planned]))
    assert "Trainees found: 7" in text_of(client.get("/trainees?group=chosen"))
    assert saved(folder).startswith(SETTINGS)

    model = next(folder.rglob("model.safetensors"))
    hours = drillwise.plan(folder, model=model).plan.hours
    for trainee in IDS[:6]:
        assert dict(hours.filter(trainee=trainee)["subject", "hours"].rows()) == pinned
    assert planned not in hours.filter(trainee="T7")["subject"]


def test_a_pin_that_would_stop_the_next_run_is_refused(client, folder):
    assert "add up to 5" in text_of(change(client, "T2", "pin", {SWIM: 5}))
    client.post("/settings", data={f"subject:{SWIM}": "3"})
    assert change(client, "T2", "pin", {SWIM: 2}).status_code == 200
    assert "Raise its capacity" in text_of(change(client, "T3", "pin", {SWIM: 2}))
    assert client.post("/settings", data={"hours": "1"}).status_code == 400
    assert [*read_settings(folder).plan.trainees] == ["T2"]


def test_an_injury_undoes_a_pin_only_if_it_has_to(client, folder):
    change(client, "T2", "pin", {SWIM: 2})
    change(client, "T2", "injuries", injured=["Sit-ups"])
    assert read_settings(folder).plan.trainees["T2"].pinned == {SWIM: 2}
    change(client, "T2", "injuries", injured=[SWIM])
    assert read_settings(folder).plan.trainees["T2"].pinned is None
    change(client, "T2", "pin", {"Sit-ups": 1})
    change(client, "T2", "unpin")
    assert read_settings(folder).plan.trainees == {}


def test_an_exemption_in_the_results_can_be_ended(client, folder):
    rows = "trainee,subject,date,score\nT2,Sit-ups,2026-12-07,exempt\nT3,Sit-ups,2026-12-07,44\n"
    (folder / "later.csv").write_text(rows, encoding="utf-8")
    client.post("/run")
    assert wait_for(client)["state"] == "finished"
    assert "last marked exempt: Sit-ups" in text_of(client.get("/trainee?id=T2"))
    assert "No longer exempt" not in client.get("/trainee?id=T3").text
    client.post("/trainee?id=T2", data={"choice": "unexempt"})
    assert read_settings(folder).plan.trainees["T2"].exempt == []


def test_a_choice_for_someone_who_has_left_can_be_removed(client, folder):
    (folder / "drillwise.toml").write_text("[plan.trainees.gone]\nhours = 2\n", "utf-8")
    page = client.get("/settings")
    assert "unknown trainee" in text_of(page)
    client.post("/forget", data={"key": buttons_in(page, "key")[0]})
    assert read_settings(folder).plan.trainees == {}


def test_results_stay_readable_beside_broken_settings(client, folder):
    (folder / "drillwise.toml").write_text("hours = = 3", "utf-8")
    assert client.get("/trainee?id=T2").status_code == 200
    assert "is not TOML" in text_of(client.post("/settings", data={"hours": "3"}))
    assert saved(folder) == "hours = = 3"
