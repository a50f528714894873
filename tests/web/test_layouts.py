"""Confirming a layout, changing roles, and joining subjects."""

import io
import re

import openpyxl
import pytest
from web.serving import Tab, alert_of, buttons_in, client_for, text_of, upload

import drillwise


def sheet(day, *rows, headers="Cadet no,Date,Push-ups,Knots,Locker"):
    rows = rows or [f"{20 + 3 * n},{(n * 7) % 11 + 2},{(n * 37) % 90 + 100}" for n in range(12)]
    lines = [f"A{n},{day},{row}" for n, row in enumerate(rows)]
    return "\n".join([headers, *lines]).encode()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, content in sheets.items():
        own = book.create_sheet(name)
        for line in content.decode().splitlines():
            own.append(line.split(","))
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def field_of(tab, header):
    return next(
        name for name in tab.fields if name.startswith("role:") and header.lower() in name.lower()
    )


def subjects_in(folder):
    return sorted(drillwise.check(folder).records.subjects["subject"])


def is_asked_about_a_layout(folder):
    return any(question.layout for question in drillwise.check(folder).questions)


def test_a_layout_is_confirmed_once_over_its_preview(tmp_path):
    client = client_for(tmp_path)
    tab = Tab(client, upload(client, ("spring.csv", sheet("2026-03-02"))), "/roles")
    assert "This layout is new" in text_of(tab.page)
    assert "A3 2026-03-02 29" in text_of(tab.page)
    assert sum(name.startswith("role:") for name in tab.fields) == 5
    tab.send({field_of(tab, "Locker"): "ignore", field_of(tab, "Knots"): "score"})
    assert subjects_in(tmp_path) == ["Knots", "Push-ups"]

    corrected = sheet("2026-03-02").replace(b",20,", b",21,")
    upload(client, ("spring.csv", corrected), ("autumn.csv", sheet("2026-09-07")))
    assert not is_asked_about_a_layout(tmp_path)
    assert subjects_in(tmp_path) == ["Knots", "Push-ups"]
    assert drillwise.check(tmp_path).records.results.height == 48
    assert "Locker: not used" in text_of(client.get("/settings"))


def test_saving_roles_unchanged_changes_nothing_and_an_older_tab_is_refused(client, folder):
    before = (folder / "drillwise.toml").read_bytes()
    older, newer = (Tab(client, "/files?file=trainees.csv", "/roles") for _ in range(2))
    older.send()
    assert (folder / "drillwise.toml").read_bytes() == before
    newer.send({"role:name": "private"})
    assert "Cadet" not in client.get("/files?file=trainees.csv").text
    assert older.send({"role:name": "attribute"}).status_code == 409
    older.send({"role:unit": "category"})
    people = drillwise.check(folder).records.trainees
    assert (people["name"].count(), people["category"].count()) == (0, 40)


def test_a_result_that_is_not_used_takes_its_points_with_it(tmp_path):
    rows = [f"{30 + n},{60 + 2 * n},{200 + 4 * n},{55 + 3 * n}" for n in range(12)]
    headers = "学号,日期,仰卧起坐成绩,仰卧起坐得分,立定跳远成绩,立定跳远得分"
    client = client_for(tmp_path)
    tab = Tab(
        client, upload(client, ("a.csv", sheet("2026-03-02", *rows, headers=headers))), "/roles"
    )
    assert len(subjects_in(tmp_path)) == 2
    tab.send({field_of(tab, "仰卧起坐成绩"): "ignore"})
    assert subjects_in(tmp_path) == ["立定跳远"]


def test_a_roster_alone_is_shown_and_results_can_be_pointed_out(tmp_path):
    client = client_for(tmp_path)
    rows = "".join(f"{2026000 + n},张{'一二三四五六'[n]},男,{n * n}\n" for n in range(6))
    page = upload(client, ("名单.csv", f"学号,姓名,性别,初测\n{rows}".encode()))
    assert "还没有找到成绩" in text_of(page)
    assert not re.search(r'class="notice bad"(?! id="offline")', page.text)
    assert (
        "名称" not in client.post("/language", data={"language": "zh-Hans", "back": "files"}).text
    )
    tab = Tab(client, "/files", "/roles")
    tab.send({field_of(tab, "初测"): "score"})
    assert drillwise.check(tmp_path).records.results.height == 6


def test_one_file_or_one_sheet_is_left_out_alone(tmp_path):
    def days():
        return sorted({*drillwise.check(tmp_path).records.results["date"].dt.month()})

    def test_of(month):
        return sheet(f"2026-0{month}-02", *range(20, 30), headers="ID,Date,Push-ups")

    client = client_for(tmp_path)
    upload(client, ("Q 1.csv", test_of(1)), ("Q_1.csv", test_of(3)))
    upload(client, ("book.xlsx", workbook(May=test_of(5), July=test_of(7))))
    assert "book.xlsx/May" in buttons_in(client.get("/files?file=book.xlsx"), "file")
    client.post("/use", data={"file": "Q 1.csv", "wanted": False})
    page = client.post("/use", data={"file": "book.xlsx/May", "wanted": False})
    assert days() == [3, 7]
    assert "Sheet left out: May" in text_of(page)
    for name in ("Q 1.csv", "book.xlsx/May"):
        client.post("/use", data={"file": name, "wanted": True})
    assert days() == [1, 3, 5, 7]


def test_two_names_of_one_event_are_joined_and_separated(client, folder):
    rows = "".join(f"T{n},Crunches,2026-12-07,{30 + n}\n" for n in range(2, 30))
    upload(client, ("later.csv", f"trainee,subject,date,score\n{rows}".encode()))
    assert "Crunches" in text_of(client.get("/subjects"))
    page = client.post("/join", data={"subject": "Crunches", "into": "Sit-ups"})
    assert "Also called Crunches" in text_of(page)
    assert drillwise.check(folder).records.results.filter(subject="Sit-ups").height == 208
    assert client.post("/join", data={"subject": "Crunches", "into": "Push-ups"}).status_code == 409
    client.post("/separate", data={"subject": "Crunches"})
    assert "Crunches" in subjects_in(folder)


@pytest.mark.parametrize(("into", "cause"), [("Push-ups", "two events"), ("Sit-ups", "different")])
def test_events_of_one_test_are_not_joined(client, into, cause):
    assert cause in alert_of(client.post("/join", data={"subject": "Sit-ups", "into": into}))
