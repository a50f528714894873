"""Adding files, and answering questions about them."""

import datetime

import pytest
from web.serving import NATIONAL_ID, buttons_in, client_for, text_of

import drillwise
from drillwise.errors import InputError
from drillwise.web.folder.uploads import safe_name
from drillwise.web.workspace import Workspace

SHEET = b"ID,Date,Knots\nA1,03/04/2026,12\nA2,03/04/2026,15\nA3,03/04/2026,oops\nA4,03/04/2026,9\n"


def upload(client, *files):
    return client.post("/upload", files=[("files", file) for file in files])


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


@pytest.mark.parametrize("name", ["drillwise.toml", "..", "a.csv/", "a.csv.exe", "csv"])
def test_one_file_that_is_no_spreadsheet_stops_the_upload(tmp_path, name):
    answer = upload(client_for(tmp_path), ("good.csv", SHEET), (name, b"x"))
    assert answer.status_code == 400
    assert "not a spreadsheet" in answer.text
    assert list(tmp_path.iterdir()) == []


def test_an_upload_stays_inside_and_never_overwrites(tmp_path):
    client, corrected = client_for(tmp_path / "new"), SHEET.replace(b"oops", b"11")
    assert "Files added: 1" in text_of(upload(client, ("../a.csv", SHEET), ("~$a.xlsx", b"1")))
    assert "same content" in text_of(upload(client, ("a.csv", SHEET)))
    assert "kept as A (2).csv" in text_of(upload(client, ("A.csv", corrected)))
    assert "same content" in text_of(upload(client, ("A.csv", corrected)))
    saved = {it.relative_to(tmp_path).as_posix(): it.read_bytes() for it in tmp_path.rglob("*.csv")}
    assert saved == {"new/a.csv": SHEET, "new/A (2).csv": corrected}

    for wanted, n_read in [(False, 1), (True, 2)]:
        client.post("/use", data={"file": "a.csv", "wanted": wanted})
        assert len(drillwise.check(tmp_path / "new").tables) == n_read


def test_answers_go_where_the_command_line_reads_them(tmp_path):
    client = client_for(tmp_path)
    page = upload(client, ("a.csv", SHEET))
    assert "results: Knots" in text_of(page)
    assert "C4" in text_of(page)
    assert "oops" in client.get("/problems.csv").text
    assert "Questions to answer" in text_of(client.get("/run"))
    for answer in ("month-first", "lower"):
        (option,) = [it for it in buttons_in(page, "option") if answer in it]
        page = client.post("/answer", data={"option": option})
    assert "Run now" in text_of(page)
    records = drillwise.check(tmp_path).records
    assert records.results["date"][0].date() == datetime.date(2026, 3, 4)
    assert records.subjects["better"].to_list() == ["lower"]

    assert client.post("/answer", data={"option": 'standard = "x"'}).status_code == 400
    (key,) = [it for it in buttons_in(client.get("/settings"), "key") if "better" in it]
    client.post("/forget", data={"key": key})
    assert "higher or a lower" in text_of(client.get("/files"))


def test_a_column_can_be_given_another_role(client, folder):
    client.post("/role", data={"file": "trainees.csv", "column": "name", "role": "private"})
    assert "Cadet" not in client.get("/files?file=trainees.csv").text
    assert drillwise.check(folder).records.trainees["name"].count() == 0


def test_a_damaged_file_is_named_and_can_be_left_out(client):
    assert "broken.xlsx" in text_of(page := upload(client, ("broken.xlsx", b"PK\3\4")))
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
