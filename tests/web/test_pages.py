"""Reading the results: pages, downloads and the API."""

import io
import re
import zipfile
from urllib.parse import parse_qs, quote, unquote

import polars as pl
import pytest
from web.serving import IDS, MARKS, MARKUP, SWIM, UNITS, client_for, links_in, text_of

from drillwise.records.tables import TRAINEES, conform
from drillwise.reports import wording
from drillwise.standards import BUILT_IN
from drillwise.web import names
from drillwise.web.runs.directory import Directory
from drillwise.web.templating import environment

JSON = {"content-type": "application/json"}
PAGES = [
    *(
        "/",
        "/files",
        "/subjects",
        "/roster",
        "/settings",
        "/run",
        "/results",
        "/cards",
        "/overview",
    ),
    *("/trainees", "/trainee?id=T2", "/week", "/review", "/papers", "/downloads", "/links"),
]


def listed(page):
    return [parse_qs(link.partition("?")[2])["id"][0] for link in links_in(page, "trainee?")]


def test_awkward_ids_and_units_link_to_their_pages_and_stay_text(reader):
    overview = reader.get("/overview")
    units = [reader.get(link) for link in links_in(overview, "unit?")]
    assert sorted(map(sorted, map(listed, units))) == sorted(sorted(IDS[n::3]) for n in range(3))
    pages = [reader.get(f"/trainee?id={quote(trainee, safe='')}") for trainee in IDS[:2]]
    assert MARKUP in text_of(pages[0])
    assert IDS[1] in text_of(pages[1])
    pages += [reader.get("/trainees", params={"q": MARKUP}), reader.get("/files?file=trainees.csv")]
    for page in [overview, *units, *pages, *map(reader.get, PAGES)]:
        assert page.status_code == 200
        assert not any(typed in page.text for typed in (MARKUP, SWIM, IDS[1], UNITS[0]))


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"q": "张三"}, [IDS[1]]),
        ({"q": " NUNEZ  jose"}, ["T2"]),
        ({"q": "ｔ５９"}, ["T59"]),
        ({"q": ".*"}, []),
        ({"name": "Bravo", "q": "cadet 5", "order": "id"}, []),
        ({"name": "Bravo", "q": "cadet 25"}, ["T25"]),
        ({"q": "Núñez, José"}, ["T2"]),
        ({"q": "bravo", "order": "id"}, [*(f"T{n}" for n in range(4, 60, 3)), IDS[1]]),
    ],
)
def test_search_and_filter(reader, query, found):
    assert listed(reader.get("/trainees", params=query)) == found


def test_pages_of_the_list_hold_everyone_once_by_risk(reader):
    people = reader.get("/api/trainees").json()["items"]
    assert [it["rank"] for it in people] == [*range(1, 61)]
    first = reader.get("/trainees?order=safest")
    second = reader.get("/trainees" + links_in(first, "?")[-1])
    assert listed(first) + listed(second) == [it["trainee"] for it in reversed(people)]
    assert listed(reader.get("/trainees?order=safest&page=99")) == listed(second)
    likely = [it["trainee"] for it in people if it["p_pass"] < 0.5 and it["subject"] == SWIM]
    assert likely
    assert listed(reader.get("/trainees", params={"group": "likely", "subject": SWIM})) == likely


def test_hours_change_the_chance_alike_on_the_page_and_in_the_api(reader):
    people = reader.get("/api/trainees").json()["items"]
    person = min(people, key=lambda it: abs(it["p_pass"] - 0.4))
    who, weakest = person["trainee"], person["subject"]

    def chance(hours):
        answer = reader.post("/api/what-if", json={"trainee": who, "hours": hours}).json()
        form = {f"hours:{subject}": n for subject, n in hours.items()}
        page = text_of(reader.get("/trainee", params={"id": who, "shown": "{}"} | form))
        assert re.search(rf"with these hours assumed gain {wording.chance(answer['p_pass'])}", page)
        return answer["p_pass"]

    plan = reader.get("/api/plans", params={"trainee": who}).json()["items"]
    as_planned = chance({it["subject"]: it["hours"] for it in plan})
    assert as_planned == pytest.approx(person["p_pass_after"])
    assert chance({weakest: 4}) > chance({}) + 0.03


def test_every_download_arrives_and_nothing_else_does(reader):
    links = links_in(reader.get("/downloads"), "download?")
    files = {unquote(link.partition("=")[2]): reader.get(link) for link in links}
    archive = zipfile.ZipFile(io.BytesIO(files.pop("reports.zip").content))
    assert {"report.html", "workbook.xlsx", "plans.csv", "tables/risk.csv"} < files.keys()
    for name, answer in files.items():
        assert archive.read(f"drillwise-reports/{name}") == answer.content
    (unit,) = [answer for name, answer in files.items() if "一连" in name]
    assert re.fullmatch(
        r"attachment; filename\*=utf-8''\d-一连-二排-A\.html",
        unquote(unit.headers["content-disposition"]),
    )
    for name in ("../../trainees.csv", "..\\..\\trainees.csv", "briefing/facts.json", "tables"):
        assert reader.get("/download", params={"file": name}).status_code == 404


def test_reports_unzipped_among_the_files_are_not_read(client, folder):
    before = client.get("/api/plans").json()
    zipfile.ZipFile(io.BytesIO(client.get("/download?file=reports.zip").content)).extractall(folder)
    assert len(list(folder.glob("drillwise-reports/**/*.csv"))) > 5
    assert client.get("/api/plans").json() == before
    assert "drillwise-reports" not in client.get("/files").text


def test_downloads_and_standards_have_names_and_descriptions(reader, finished):
    (run,) = finished.glob("drillwise-results/run-*")
    written = {
        it.name for it in [*run.glob("[!.]*.*"), *run.glob("tables/*")] if it.suffix != ".zip"
    }
    assert written <= {*names.FOR_PEOPLE, *names.FOR_PROGRAMS}
    assert names.STANDARDS.keys() == BUILT_IN.keys()
    assert "us-aft-2025" not in text_of(reader.get("/settings"))


def test_a_list_of_several_units_says_whose_each_trainee_is(reader):
    assert reader.get("/trainees?q=bravo").text.count("<td>Bravo") == 20
    assert "<td>Bravo" not in reader.get("/unit?name=Bravo").text


def test_chinese_names_sort_by_pinyin():
    people = {
        "trainee": [*"1234"],
        "name": ["张三", "曾一", "阿依", "李四"],
        "unit": "a",
        "rank": 1,
    }
    assert Directory(conform(pl.DataFrame(people), TRAINEES)).find(order="name")[
        "trainee"
    ].to_list() == [*"3421"]


def test_the_api_agrees_with_the_files(reader):
    written = pl.read_csv(reader.get("/download?file=plans.csv").content)
    pages = [reader.get("/api/plans", params={"offset": n, "limit": 100}).json() for n in (0, 100)]
    assert pages[0]["total"] == written.height
    rows = [(it["trainee"], it["subject"], it["hours"]) for page in pages for it in page["items"]]
    assert rows == written["trainee", "subject", "hours"].rows()
    forecasts = reader.get("/api/forecasts", params={"unit": UNITS[0], "subject": SWIM}).json()
    assert [it["trainee"] for it in forecasts["items"]] == IDS[::3]
    for it in forecasts["items"]:
        assert it["low"] < it["predicted"] < it["high"]
        assert it["pass_mark"] == MARKS[SWIM]


def test_the_api_is_typed_and_names_its_refusals(reader, tmp_path):
    paths = reader.get("/openapi.json").json()["paths"]
    assert {"/api/forecasts", "/api/plans", "/api/what-if"} < paths.keys()
    for operation in (it for path in paths.values() for it in path.values()):
        assert operation["security"] == [{"HTTPBearer": []}]
        for response in operation["responses"].values():
            assert "$ref" in response["content"]["application/json"]["schema"]
    for proposal, cause in [
        ({"trainee": "nobody", "hours": {}}, "no plan"),
        ({"trainee": "T2", "hours": {"Chess": 1}}, "Chess"),
        ({"trainee": "T2", "hours": {SWIM: -1}}, "0 to 168"),
    ]:
        answer = reader.post("/api/what-if", json=proposal)
        assert (answer.status_code, cause in answer.json()["detail"]) == (400, True)
    assert reader.post("/api/what-if", content='{"trainee": NaN}', headers=JSON).status_code == 422
    assert reader.get("/api/plans?trianee=T2").status_code == 422
    assert client_for(tmp_path).get("/api/plans").status_code == 409


def test_empty_and_error_pages_say_what_to_do(tmp_path, reader):
    client = client_for(tmp_path)
    assert "Drop your spreadsheets" in text_of(client.get("/"))
    for url in ("/overview", "/trainees", "/downloads", "/run"):
        assert "Add your spreadsheets" in text_of(client.get(url))
    assert "表格拖到" in client.get("/", headers={"accept-language": "zh-CN,en"}).text
    assert "試算表拖到" in client.get("/", headers={"accept-language": "zh-TW"}).text
    assert list(tmp_path.iterdir()) == []
    for url, status in [("/trainee?id=x", 404), ("/unit?name=x", 404), ("/trainees?page=x", 400)]:
        answer = reader.get(url)
        assert (answer.status_code, "Back to the start" in answer.text) == (status, True)


@pytest.mark.parametrize(("language", "word"), [("zh-Hans", "首页"), ("zh-Hant", "首頁")])
def test_the_language_changes_at_once(client, language, word):
    back = client.post("/language", data={"language": language, "back": "//elsewhere.example/run"})
    assert str(back.url) == "http://127.0.0.1:8000/run"
    for page in map(client.get, PAGES):
        assert f'<html lang="{language}">' in page.text
        assert word in page.text
        assert not re.search(r" (the|of|to|and|Mon|Monday) ", text_of(page))
    assert "English" in client.get("/downloads").text.partition("<footer")[0]
    assert "Your plan" not in client.get("/sheets?name=Bravo").text
    assert not client.get("/api/plans").json()["out_of_date"]


def test_no_template_is_compiled_for_a_request(finished, monkeypatch):
    environment().cache.clear()
    with client_for(finished) as client:
        monkeypatch.setattr(environment(), "compile", None)
        assert {client.get(url).status_code for url in PAGES} == {200}
