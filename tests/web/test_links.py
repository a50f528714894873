"""A unit's link reads that unit and nothing else."""

import hashlib
import html
import io
import re
import zipfile
from urllib.parse import unquote

import pytest
from web.serving import IDS, NAMES, ORIGIN, TOKEN, UNITS, buttons_in, client_for, links_in, text_of

UNIT, OWN, OTHER = "Bravo", "T4", "T5"
OWN_IDS = IDS[1::3]


def token_for(client, unit=UNIT):
    return client.post("/api/links", json={"unit": unit}).json()["token"]


def holder_of(token, folder):
    return client_for(folder, headers={"authorization": f"Bearer {token}"})


def routes_of(app, root=""):
    """Every method and path, whether or not the OpenAPI document has it."""
    for route in app.routes:
        if included := getattr(route, "original_router", None):
            yield from routes_of(included, root)
        elif hasattr(route, "methods"):
            yield from ((method, root + route.path) for method in route.methods)
        else:
            yield from routes_of(route.app, root + route.path)


def others_in(answer):
    """The ids, names and units of other trainees that an answer holds, even inside a workbook."""
    parts = [answer.content]
    if answer.content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(answer.content))
        parts = [archive.read(name) for name in archive.namelist()]
    text = unquote(html.unescape(b"".join(parts).decode(errors="replace"))).replace('\\"', '"')
    text = re.sub('name="back" value=".*', "", text)  # the address that was asked for
    people = [pair for pair in zip(IDS, NAMES, strict=True) if pair[0] not in OWN_IDS]
    words = [UNITS[0], *(word for pair in people for word in pair)]
    return {it for it in words if re.search(rf"(?<![\w+/-]){re.escape(it)}(?![\w+/:])", text)}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_no_route_shows_another_trainee_or_changes_anything(client, folder):
    instructor, sites = holder_of(token_for(client), folder), client.app.sites
    routes = {*routes_of(sites.officer), *routes_of(sites.instructor)}
    assert {("GET", "/overview"), ("POST", "/api/links"), ("GET", "/demo/api/plans")} < routes
    assert len(others_in(client.get("/api/trainees"))) > 70
    (link,), before = client.get("/api/links").json()["links"], contents(folder)
    wanted = {"choice": "pin", "hours": "1", "language": "zh-Hans", "link": link["id"]}
    queries = [{}, {"q": "cadet"}, {"language": "en"}]
    queries += [{name: who} for name in ("id", "trainee") for who in (OWN, OTHER)]
    queries += [{name: unit or ""} for name in ("name", "unit") for unit in UNITS]
    queries += [{"file": it} for it in ("results.xlsx", "score-sheets.xlsx", "retest-sheets.xlsx")]
    opened = set()
    for method, path in sorted(routes):
        for query in queries:
            body = (
                {"json": {"trainee": OTHER, "hours": {}}} if "/api/" in path else {"data": wanted}
            )
            url = re.sub("{.*}", link["id"], path)
            answer = instructor.request(method, url, params=query, **body)
            assert answer.status_code < 500, (method, path, query)
            assert not others_in(answer), (method, path, query)
            if answer.is_success:
                opened.add((method, path))
            elif answer.status_code == 403:
                break
    assert contents(folder) == before
    assert {method for method, _ in opened} <= {"GET", "HEAD"}
    assert opened <= {*routes_of(sites.instructor)}
    assert {"/", "/trainee", "/api/plans", "/workbook"} < {path for _, path in opened}


def test_it_downloads_only_files_that_hold_nobody_else(client, folder):
    instructor = holder_of(token_for(client), folder)
    (run,) = folder.glob("drillwise-results/run-*")
    names = ["reports.zip", *(path.relative_to(run).as_posix() for path in run.rglob("*"))]
    answers = [instructor.get("/download", params={"file": name}) for name in names]
    given = [answer for answer in answers if answer.status_code != 404]
    assert len(given) == len(links_in(instructor.get("/downloads"), "download?")) > 0
    for answer in given:
        assert (answer.status_code, others_in(answer)) == (200, set()), answer.url
    assert others_in(client.get("/download?file=workbook.xlsx"))


def test_faulty_settings_neither_stop_it_nor_tell_it_anything(client, folder):
    instructor = holder_of(token_for(client), folder)
    (folder / "drillwise.toml").write_text(f"plan.trainees.{OTHER}.hours = -1", "utf-8")
    for url in ("/", "/trainees?group=chosen", f"/trainee?id={OWN}", "/week", "/api/plans"):
        answer = instructor.get(url)
        assert (answer.status_code, others_in(answer)) == (200, set()), url


def test_it_reads_all_of_its_own_unit(client, folder):
    instructor = holder_of(token_for(client), folder)
    for table in ("trainees", "forecasts", "plans"):
        assert (
            instructor.get(f"/api/{table}").json() == client.get(f"/api/{table}?unit={UNIT}").json()
        )
    proposal = {"trainee": OWN, "hours": {"Sit-ups": 2}}
    assert (
        instructor.post("/api/what-if", json=proposal).json()
        == client.post("/api/what-if", json=proposal).json()
    )
    home = instructor.get("/")
    assert "Trainees found: 20" in text_of(home)
    for url in {*links_in(home), *links_in(instructor.get(f"/trainee?id={OWN}"))} - {"data:,"}:
        page = instructor.get(url)
        assert (page.status_code, 'method="post"' in page.text) == (200, False), url
    assert "学员" in instructor.get("/language?language=zh-Hans&back=/trainees").text
    assert "Trainees" in client.get("/trainees").text


def test_only_its_digest_is_kept_and_revoking_ends_it_everywhere(client, folder):
    page = client.post("/links", data={"unit": UNIT, "holder": "Sergeant"})
    (token,) = re.findall(r"\?token=([\w-]+)", page.text)
    kept = b"".join(contents(folder).values()) + "".join(map(str, folder.rglob("*"))).encode()
    assert token.encode() not in kept
    assert token not in client.get("/links").text
    (digest,) = buttons_in(page, "link")
    assert digest == hashlib.sha256(token.encode()).hexdigest()
    assert holder_of(digest, folder).get("/").status_code == 401

    browser, other = client_for(folder, headers={}), holder_of(token_for(client), folder)
    assert str(browser.get(f"/?token={token}").url) == f"{ORIGIN}/"
    assert browser.get("/files").status_code == 403
    client.post("/revoke", data={"link": digest})
    assert {browser.get(url).status_code for url in ("/", f"/?token={token}")} == {401}
    assert other.get("/").status_code == 200
    (link,) = client.get("/api/links").json()["links"]
    assert client.delete(f"/api/links/{link['id']}").json() == {"links": []}
    assert other.get("/").status_code == 401


def test_an_officer_who_tries_a_link_can_come_back_and_its_holder_cannot(client, folder):
    token, (officer, holder) = token_for(client), [client_for(folder, headers={}) for _ in range(2)]
    officer.get(f"/?token={TOKEN}")
    (back,) = links_in(officer.get(f"/?token={token}"), "/?token")
    assert officer.get("/files").status_code == 403
    officer.get(back)
    assert officer.get("/files").status_code == 200
    assert not links_in(holder.get(f"/?token={token}"), "/?token")
    assert holder.get(back).status_code == 401


@pytest.mark.parametrize("unit", ["", "Brav", "Nowhere"])
def test_a_link_is_only_for_a_unit_that_exists(reader, unit):
    assert reader.post("/api/links", json={"unit": unit}).status_code == 400


def test_a_link_made_before_any_run_waits_for_one(finished, tmp_path):
    for path in finished.glob("*.csv"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    instructor = holder_of(token_for(client_for(tmp_path)), tmp_path)
    assert "nobody in this unit" in text_of(instructor.get("/"))
    assert instructor.get("/api/trainees").status_code == 409
