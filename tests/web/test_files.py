"""Adding files, and answering questions about them."""

import datetime
import io

import openpyxl
import pytest
from web.serving import NATIONAL_ID, Tab, buttons_in, client_for, text_of, upload

import drillwise
from drillwise.errors import InputError
from drillwise.web.folder.uploads import safe_name
from drillwise.web.workspace import Workspace

SHEET = b"ID,Date,Knots\nA1,03/04/2026,12\nA2,03/04/2026,15\nA3,03/04/2026,oops\nA4,03/04/2026,9\n"


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("../../a.csv", "a.csv"),
        ("/tmp/a.csv", "a.csv"),
        ("..\\..\\a.csv", "a.csv"),
        ("C:a.csv", "C_a.csv"),
        ("\\\\host\\share\\a.XLSX", "a.XLSX"),
        ("a.txt:b.csv", "a.txt_b.csv"),
        ("nul.csv", "_nul.csv"),
        ("COM1 .x.csv", "_COM1 .x.csv"),
        ("console.csv", "console.csv"),
        ("a.csv. ", "a.csv"),
        (".~$hidden.csv", "hidden.csv"),
        (".csv", "_.csv"),
        ("a\0\n\u202e.csv", "a___.csv"),
        ("成绩" * 200 + ".xls", "成绩" * 33 + ".xls"),
    ],
)
def test_a_name_is_plain_on_every_system(given, kept):
    assert safe_name(given) == kept


def outcomes(client, *files):
    answer = client.post("/api/files", files=[("files", file) for file in files])
    assert answer.status_code == 200
    return [(it["outcome"], it["detail"]) for it in answer.json()["files"]]


def empty_workbook():
    openpyxl.Workbook().save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        *((it, b"x", "not a spreadsheet") for it in ("drillwise.toml", "..", "a.csv/", "a.pdf")),
        ("broken.xlsx", b"PK\3\4", "damaged"),
        ("blank.xlsx", empty_workbook(), "empty"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_a_file_that_cannot_be_used_gets_its_cause_and_the_rest_are_added(
    tmp_path, name, content, cause
):
    first, bad, last = outcomes(
        client_for(tmp_path), ("a.csv", SHEET), (name, content), ("b.csv", SHEET)
    )
    assert (first[0], bad[0], last[0]) == ("added", "refused", "added")
    assert cause in bad[1]
    assert sorted(it.name for it in tmp_path.iterdir() if it.is_file()) == ["a.csv", "b.csv"]


def test_an_upload_of_nothing_usable_is_answered_too(tmp_path):
    assert [it for it, _ in outcomes(client_for(tmp_path), ("a.pdf", b"x"))] == ["refused"]


def test_a_corrected_file_replaces_the_old_one_which_can_be_restored(tmp_path):
    client, corrected = client_for(tmp_path), SHEET.replace(b"oops", b"11")
    page = upload(client, ("../a.csv", SHEET), ("~$a.xlsx", b"1"))
    assert "a.csv was added" in text_of(page)
    assert "~$a.xlsx was skipped" in text_of(page)
    assert outcomes(client, ("a.csv", SHEET))[0][0] == "same"
    assert outcomes(client, ("a.csv", b""))[0][0] == "refused"
    page = upload(client, ("A.csv", corrected))
    assert "a.csv replaced" in text_of(page)
    assert (tmp_path / "a.csv").read_bytes() == corrected
    assert [it.file for it in drillwise.check(tmp_path).tables] == ["a.csv"]

    (version,) = buttons_in(page, "version")
    page = client.post("/restore", data={"version": version})
    assert (tmp_path / "a.csv").read_bytes() == SHEET
    assert "restored already" in text_of(client.post("/restore", data={"version": version}))
    client.post("/restore", data={"version": buttons_in(page, "version")[0], "beside": True})
    saved = {it.name: it.read_bytes() for it in tmp_path.rglob("*.csv")}
    assert saved == {"a.csv": SHEET, "a (2).csv": corrected}


def test_a_correction_finds_its_file_in_a_sub_folder_and_namesakes_do_not_collide(tmp_path):
    for name in ("2025/a.csv", "2026/a.csv", "2026/b.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(SHEET)
    client, new = client_for(tmp_path), SHEET.replace(b"oops", b"11")
    found = outcomes(client, ("a.csv", new), ("b.csv", new), ("B.csv", SHEET))
    assert [outcome for outcome, _ in found] == ["added", "replaced", "refused"]
    assert (tmp_path / "2026" / "b.csv").read_bytes() == new
    client.post("/restore", data={"version": buttons_in(client.get("/files"), "version")[0]})
    assert (tmp_path / "2026" / "b.csv").read_bytes() == SHEET


def test_another_test_under_the_same_name_displaces_nothing(tmp_path):
    def add(day, first, last=9):
        rows = "".join(f"A{n},{day},{first + n}\n" for n in range(last))
        return outcomes(client, ("a.csv", f"ID,Date,Push-ups\n{rows}".encode()))[0][0]

    client = client_for(tmp_path)
    assert [add("2062-03-02", 20), add("2026-03-02", 20)] == ["added", "replaced"]
    assert [add("2026-09-07", 25), add("2026-09-07", 25)] == ["beside", "same"]
    assert [add("2026-09-07", 27, last=8), add("2026-03-02", 22, last=7)] == ["replaced"] * 2
    read = drillwise.check(tmp_path).records.results.group_by("_file").len()
    assert dict(read.rows()) == {"a.csv": 7, "a (2).csv": 8}


def test_answers_go_where_the_command_line_reads_them(tmp_path):
    client = client_for(tmp_path)
    page = upload(client, ("a.csv", SHEET))
    assert Tab(client, page).fields["role:Knots"] == "score"
    assert "C4" in text_of(page)
    assert "oops" in client.get("/problems.csv").text
    assert "Questions to answer" in text_of(client.get("/run"))
    page = Tab(client, page, "/roles").send()
    for answer in ("month-first", "lower"):
        (option,) = [it for it in buttons_in(page, "option") if answer in it]
        page = client.post("/answer", data={"option": option})
    assert "Run now" in text_of(page)
    records = drillwise.check(tmp_path).records
    assert records.results["date"][0].date() == datetime.date(2026, 3, 4)
    assert records.subjects["better"].to_list() == ["lower"]

    assert client.post("/answer", data={"option": 'standard = "x"'}).status_code == 400
    (key,) = [it for it in buttons_in(client.get("/settings"), "remove") if "better" in it]
    assert "Lower is better" in text_of(client.get("/settings"))
    client.post("/settings", data={"remove": key})
    assert "higher or a lower" in text_of(client.get("/files"))


def test_a_damaged_file_is_named_and_can_be_left_out(client, folder):
    (folder / "broken.xlsx").write_bytes(b"PK\3\4")
    assert "broken.xlsx" in text_of(page := client.get("/files"))
    assert "Run now" not in text_of(page)
    assert "Run now" in text_of(client.post("/use", data={"file": "broken.xlsx", "wanted": False}))


def test_a_preview_hides_national_ids(reader):
    page = reader.get("/files?file=trainees.csv")
    assert "national id (hidden)" in page.text
    assert NATIONAL_ID not in page.text


def test_a_folder_that_cannot_be_served_is_named(tmp_path, finished):
    (tmp_path / "drillwise-results").mkdir()
    (tmp_path / "drillwise-results" / "mine.csv").touch()
    for path, cause in [
        (tmp_path, "Rename it"),
        (finished / "results.csv", "is a file"),
        (finished / "drillwise-results", "output"),
    ]:
        with pytest.raises(InputError, match=cause):
            Workspace.open(path)
