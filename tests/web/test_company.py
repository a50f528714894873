"""Companies of platoons with a week and a transfer: timetables, attendance and nested links."""

import io
import re
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
from web.serving import client_for, links_in, saved_by_libreoffice, text_of, upload, wait_for

import drillwise

PLATOONS = [(company, platoon) for company in ("Alpha", "Bravo") for platoon in ("1st", "2nd")]
MOVED = 0
"""Tested in Alpha's first platoon, and now in Bravo's second."""
SETTINGS = """next_test = 2026-12-07
week = { sessions = { mon = 60, wed = 60 }, groups = 2 }
subjects = { Push-ups.pass_mark = 38, Sit-ups.pass_mark = 38 }
"""


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("company"), np.random.default_rng(0)
    people = [(f"S{n:02}", f"Soldier{n:02}", *PLATOONS[n // 10]) for n in range(40)]
    headers, levels = ["ID", "Name", "Company", "Platoon", "Date"], random.normal(42, 5, (40, 2))
    for day in ("2026-03-02", "2026-09-07"):
        scores = random.normal(levels, 3).round().astype(int).tolist()
        rows = [(*person, day, *own) for person, own in zip(people, scores, strict=True)]
        pl.DataFrame(rows, [*headers, "Push-ups", "Sit-ups"], orient="row").write_csv(
            folder / f"{day}.csv"
        )
    people[MOVED] = (*people[MOVED][:2], *PLATOONS[3])
    pl.DataFrame(people, headers[:4], orient="row").write_csv(folder / "Roster 2026-09-20.csv")
    (folder / "drillwise.toml").write_text(SETTINGS, "utf-8")
    with client_for(folder) as client:
        client.post("/run")
        assert wait_for(client)["state"] == "finished"
        yield client, folder


def soldiers_in(answer):
    content = answer.content
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(archive.read, archive.namelist()))
    return {int(n) for n in re.findall(rb"(?:Soldier|[>=\"]S)(\d\d)\b", content)}


@pytest.mark.parametrize(
    ("member", "level", "own"), [(1, 0, range(1, 20)), (30, 1, [MOVED, *range(30, 40)])]
)
def test_everything_that_a_link_leads_to_holds_its_own_soldiers_only(company, member, level, own):
    officer, folder = company
    person = drillwise.check(folder).records.trainees.row(
        by_predicate=pl.col("trainee") == f"S{member:02}", named=True
    )
    unit = person["unit"] if level else person["_units"][0]
    token = officer.post("/api/links", json={"unit": unit}).json()["token"]
    instructor = client_for(folder, headers={"authorization": f"Bearer {token}"})
    seen, waiting = {}, ["/", "/api/forecasts"]
    while waiting:
        if (url := waiting.pop()) not in seen:
            answer = instructor.get(url)
            assert answer.status_code == 200, url
            seen[url] = soldiers_in(answer)
            assert seen[url] <= {*own}, url
            if not url.startswith(("download?", "workbook?", "trainee?")):
                waiting += [
                    it.partition("#")[0]
                    for it in links_in(answer)
                    if it[0] != "#" and it != "data:,"
                ]
    assert seen["/"] == {*own}
    for start in ("field-paper?", "download?file=week", "workbook?file=score", "cards?", "sheets?"):
        assert any(found for url, found in seen.items() if url.startswith(start)), start


def test_a_timetable_prints_and_its_ticked_workbook_comes_back(company, tmp_path):
    client, _folder = company
    page = client.get("/week")
    assert text_of(page).count("Nothing yet") == 4
    assert "Group 1" in text_of(page)
    paper = client.get(links_in(page, "field-paper?")[0])
    assert soldiers_in(paper) == {*range(1, 10)}
    assert re.search(
        "style-src 'sha256-.*frame-ancestors 'none'", paper.headers["content-security-policy"]
    )

    book = openpyxl.load_workbook(io.BytesIO(client.get(links_in(page, "download?")[0]).content))
    for row in book.worksheets[0].iter_rows():
        if any(cell.value == "S01" for cell in row):
            row[-1].value = "x"
    book.save(tmp_path / "ticked.xlsx")
    (saved,) = saved_by_libreoffice([tmp_path / "ticked.xlsx"], tmp_path / "saved")
    assert "Run now" in text_of(upload(client, (saved.name, saved.read_bytes())))
    assert text_of(client.get("/week")).count("Nothing yet") == 3
    assert "Out of date" not in paper.text
    assert "Out of date" in client.get(str(paper.url)).text
    assert "cannot tell" in text_of(client.get("/review"))
