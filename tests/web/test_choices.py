"""What a trainee's page saves: pins, injuries and the end of an exemption."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

from web.serving import (
    IDS,
    MARKS,
    SETTINGS,
    SWIM,
    Tab,
    alert_of,
    buttons_in,
    client_for,
    text_of,
    wait_for,
)

import drillwise
from drillwise.jobs.inputs import load
from drillwise.jobs.plan import plannable_test
from drillwise.jobs.standard import with_standard
from drillwise.settings import read_settings
from drillwise.web.pages.results.hours import in_half_hours


def tab_of(client, trainee):
    return Tab(client, "/trainee?" + urlencode({"id": trainee}))


def pin(tab, hours):
    return tab.send({f"hours:{name}": hours.get(name, 0) for name in MARKS}, choice="pin")


def injure(tab, subject, is_injured=True):
    return tab.send({f"injured:{subject}": "on" if is_injured else None}, choice="injuries")


def saved(folder, trainee="T2"):
    own = read_settings(folder).plan.trainees[trainee]
    return own.pinned, own.injured


def test_choices_from_two_servers_at_once_all_survive_the_next_plan(client, folder):
    clients, pinned = [client, client_for(folder)], {SWIM: 3.5, "Sit-ups": 0.5}
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: pin(tab_of(clients[n % 2], IDS[n]), pinned), range(6)))
    planned = client.get("/api/plans?trainee=T7").json()["items"][0]["subject"]
    assert "Injuries are saved" in text_of(injure(tab_of(client, "T7"), planned))
    assert "Trainees found: 7" in text_of(client.get("/trainees?group=chosen"))
    assert (folder / "drillwise.toml").read_text("utf-8").startswith(SETTINGS)

    model = next(folder.rglob("model.safetensors"))
    hours = drillwise.plan(folder, model=model).plan.hours
    for trainee in IDS[:6]:
        assert dict(hours.filter(trainee=trainee)["subject", "hours"].rows()) == pinned
    assert planned not in hours.filter(trainee="T7")["subject"]


def test_an_older_tab_erases_no_injury_and_no_pin(client, folder):
    older = tab_of(client, "T2")
    injure(tab_of(client, "T2"), SWIM)
    refused = pin(older, {SWIM: 2, "Sit-ups": 1})
    assert (refused.status_code, saved(folder)) == (409, (None, [SWIM]))
    assert SWIM in alert_of(refused)
    assert Tab(client, refused).fields["hours:Sit-ups"] == "1"
    pin(older, {"Sit-ups": 2})
    assert saved(folder) == ({"Sit-ups": 2}, [SWIM])
    injure(older, "Push-ups")
    assert saved(folder) == ({"Sit-ups": 2}, [SWIM, "Push-ups"])
    assert pin(older, {"Sit-ups": 1}).status_code == 409
    injure(tab_of(client, "T2"), SWIM, is_injured=False)
    assert saved(folder) == ({"Sit-ups": 2}, ["Push-ups"])


def test_an_injury_takes_only_its_own_hours_from_a_pin_and_says_so(client, folder):
    pin(tab_of(client, "T2"), {SWIM: 2, "Sit-ups": 1})
    assert "other hours stay pinned" in text_of(injure(tab_of(client, "T2"), SWIM))
    assert saved(folder) == ({"Sit-ups": 1}, [SWIM])
    assert "no longer pinned" in text_of(injure(tab_of(client, "T2"), "Sit-ups"))
    assert saved(folder) == (None, [SWIM, "Sit-ups"])
    pin(tab_of(client, "T3"), {SWIM: 2})
    tab_of(client, "T3").send(choice="unpin")
    assert [*read_settings(folder).plan.trainees] == ["T2"]


def test_a_pin_that_would_stop_the_next_run_is_refused(client, folder):
    assert "add up to 5" in alert_of(pin(tab_of(client, "T2"), {SWIM: 5}))
    client.post("/settings", data={f"subject:{SWIM}": "3"})
    assert pin(tab_of(client, "T2"), {SWIM: 2}).status_code == 200
    assert "Raise its capacity" in alert_of(pin(tab_of(client, "T3"), {SWIM: 2}))
    assert client.post("/settings", data={"hours": "1"}).status_code == 400
    assert [*read_settings(folder).plan.trainees] == ["T2"]


def test_a_fault_in_one_trainees_choices_lets_no_other_through(client, folder):
    (folder / "drillwise.toml").write_text(f"{SETTINGS}trainees.T2.pinned.Sit-ups = 9\n", "utf-8")
    assert "add up to 23" in alert_of(pin(tab_of(client, "T3"), {SWIM: 23}))
    assert pin(tab_of(client, "T3"), {SWIM: 2}).status_code == 200


def test_a_timetables_quarters_become_halves_that_can_be_pinned():
    planned = {"a": 1.25, "b": 0.25, "c": 2, "d": 5 / 12, "e": 0}
    assert in_half_hours(planned) == {"a": 1, "b": 0, "c": 2, "d": 0.5, "e": 0}


def test_one_exemption_ends_alone_and_a_later_one_counts(client, folder):
    def add_test(day, *exempt):
        rows = [f"T3,{subject},{day},44" for subject in ("Sit-ups", "Push-ups")]
        rows += [f"T2,{subject},{day},exempt" for subject in exempt]
        (folder / f"{day}.csv").write_text(
            "\n".join(["trainee,subject,date,score", *rows]), "utf-8"
        )

    def taken():
        return {*plannable_test(*with_standard(load(folder))).rows.filter(trainee="T2")["subject"]}

    pin(tab_of(client, "T2"), {"Sit-ups": 2, SWIM: 1})
    add_test("2026-12-07", "Sit-ups", "Push-ups")
    client.post("/run")
    assert wait_for(client)["state"] == "finished"
    assert sorted(buttons_in(client.get("/trainee?id=T2"), "subject")) == ["Push-ups", "Sit-ups"]
    assert "No longer exempt" not in client.get("/trainee?id=T3").text
    page = client.post("/end-exemption?id=T2", data={"subject": "Sit-ups"})
    assert buttons_in(page, "subject") == ["Push-ups"]
    assert taken() == {SWIM, "Sit-ups"}
    add_test("2027-03-01", "Sit-ups")
    assert taken() == {SWIM}
