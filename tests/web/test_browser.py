"""The whole path in a real browser, against the real command."""

import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import openpyxl
import pytest
from web.serving import SETTINGS, SWIM, program, saved_by_libreoffice, server_for

import drillwise
from drillwise.settings import read_settings

SUBJECTS = ("Push-ups", "Sit-ups")


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def write_ambiguous_workbook(path, dates=("03/02/2026", "05/06/2026", "04/11/2026"), best=None):
    """Nothing in it says whether the day or the month comes first."""
    random, book = np.random.default_rng(0), openpyxl.Workbook()
    book.active.append(["ID", "Name", "Date", "Push-ups", "Sit-ups"])
    levels = random.normal(42, 5, (40, 2))
    for date in dates:
        for n, scores in enumerate(random.normal(levels, 3).round().tolist()):
            book.active.append([f"2026/{n}", f"Cadet {n}", date, *scores])
    book.active["D2"] = best or book.active["D2"].value
    subjects = book.create_sheet("Subjects")
    for row in [("Subject", "Better", "Pass mark"), *((it, "higher", 38) for it in SUBJECTS)]:
        subjects.append(row)
    book.save(path)
    return path


def add_a_second_term(page, folder, scratch):
    """A corrected copy and the next test, both as LibreOffice saves them."""
    from playwright.sync_api import expect

    corrected = write_ambiguous_workbook(scratch / "tests.xlsx", best=59)
    spring = write_ambiguous_workbook(scratch / "spring.xlsx", ["02/03/2027"])
    page.get_by_role("link", name="Files", exact=True).click()
    page.get_by_label("Choose files").set_input_files(
        saved_by_libreoffice([corrected, spring], scratch / "saved")
    )
    expect(page.get_by_text("tests.xlsx replaced")).to_be_visible()
    expect(page.get_by_role("button", name="Restore")).to_be_visible()
    expect(page.locator("#questions")).to_have_count(0)
    records = drillwise.check(folder).records
    assert (records.trainees.height, records.results.height) == (40, 320)
    assert (
        records.results.filter(trainee="2026/0", subject="Push-ups").sort("date")["score"][0] == 59
    )

    page.get_by_role("link", name="Home").click()
    page.locator("#next").get_by_role("button", name="Run now").click()
    page.wait_for_url("**/overview", timeout=600_000)
    expect(page.locator("#answer")).to_contain_text("2 Mar 2027")
    page.get_by_role("link", name="Test results").first.click()
    expect(page.locator("#terms table").first.locator("tbody tr")).to_have_count(4)
    page.get_by_role("link", name="Scorecards").click()
    page.wait_for_url("**/cards?*")
    assert len(printed(page, scratch)) == 40


def test_two_terms_from_an_ambiguous_workbook_to_a_download(browser, tmp_path):
    from playwright.sync_api import expect

    write_ambiguous_workbook(tmp_path / "tests.xlsx")
    page, faults = browser.new_page(locale="en-GB"), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    with server_for(tmp_path / "new") as (_, link):
        origin = link.partition("?")[0]
        page.on("request", lambda it: it.url.startswith(origin) or faults.append(it.url))
        page.goto(link)
        assert page.url == origin
        page.get_by_label("Choose files").set_input_files(tmp_path / "tests.xlsx")
        page.get_by_role("button", name="Day first").press("Enter")
        page.get_by_role("button", name="Run now").press("Enter")
        expect(page.get_by_role("progressbar")).to_be_visible()
        page.wait_for_url("**/overview", timeout=600_000)
        expect(page.locator("#answer")).to_contain_text("4 Nov 2026")

        page.get_by_role("link", name="All trainees").first.click()
        page.locator("#filters").get_by_role("searchbox").press_sequentially("cadet 3")
        expect(page.locator("#count")).to_have_text("Trainees found: 1")
        page.locator("#filters").get_by_role("searchbox").clear()
        expect(page.locator("#count")).to_have_text("Trainees found: 40")
        page.locator("#people a").nth(12).press("Enter")
        page.wait_for_url("**/trainee?*")
        chance = page.locator("#verdict dd")
        before = chance.inner_text()
        for subject, hours in zip(SUBJECTS, ("0", "0.5"), strict=True):
            page.get_by_label(f"{subject}: Hours a week").fill(hours)
        page.keyboard.press("ArrowUp")
        page.keyboard.press("Enter")
        expect(page.locator("#verdict")).to_contain_text("1 h of 6 h")
        assert int(chance.inner_text().strip("<>%")) < int(before.strip("<>%"))
        page.get_by_role("button", name="Pin this plan").press("Enter")
        expect(page.get_by_text("The plan is pinned")).to_be_visible()
        (own,) = read_settings(tmp_path / "new").plan.trainees.values()
        assert own.pinned == {"Sit-ups": 1}

        without_script = browser.new_page(java_script_enabled=False)
        without_script.goto(link)
        without_script.goto(page.url)
        without_script.get_by_label("Push-ups: Hours a week").fill("2")
        without_script.keyboard.press("Enter")
        expect(without_script.locator("#verdict")).to_contain_text("3 h of 6 h")

        pinned = page.url
        add_a_second_term(page, tmp_path / "new", tmp_path)
        page.goto(pinned)
        expect(page.locator(".paper .plan li")).to_have_text([re.compile("1 h Sit-ups")])

        page.set_viewport_size({"width": 360, "height": 700})
        tabs = page.locator(".tabs a").evaluate_all("links => links.map(it => it.href)")
        for url in (pinned, *tabs):
            page.goto(url)
            assert page.locator("html").evaluate("it => it.scrollWidth") == 360, url

        page.get_by_role("link", name="Downloads").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Workbook", exact=True).click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert openpyxl.load_workbook(tmp_path / "workbook.xlsx")["Register"].max_row > 40
    assert faults == []


@pytest.fixture(scope="module")
def served(finished, tmp_path_factory):
    """A copy of the academy, its server's link and its address."""
    folder = shutil.copytree(finished, tmp_path_factory.mktemp("served") / "academy")
    with server_for(folder) as (_, link):
        yield folder, link, link.partition("?")[0]


@pytest.fixture
def tabs(browser, served):
    """Opens the app in one more tab of one browser, with the settings of the run."""
    folder, link, origin = served
    (folder / "drillwise.toml").write_text(SETTINGS, "utf-8")
    with browser.new_context(locale="en-GB") as context:

        def open_at(address):
            page = context.new_page()
            page.goto(link)
            page.goto(origin + address)
            return page

        yield open_at


def printed(page, folder):
    """The text of each sheet of paper."""
    page.pdf(path=folder / "printed.pdf", format="Letter")
    command = [program("pdftotext"), folder / "printed.pdf", "-"]
    return subprocess.run(command, capture_output=True, encoding="utf-8").stdout.split("\f")[:-1]


def test_two_tabs_lose_nothing(tabs, served):
    from playwright.sync_api import expect

    older, newer, settings = tabs("trainee?id=T2"), tabs("trainee?id=T2"), tabs("settings")
    newer.get_by_label("Push-ups: Injured").check()
    newer.get_by_role("button", name="Save injuries").click()
    expect(newer.get_by_text("Injuries are saved")).to_be_visible()
    for subject, hours in [("Push-ups", "1"), ("Sit-ups", "2"), (SWIM, "0")]:
        older.get_by_label(f"{subject}: Hours a week").fill(hours)
    older.get_by_role("button", name="Pin this plan").click()
    expect(older.get_by_role("alert").first).to_contain_text("Injured: Push-ups")
    older.get_by_role("button", name="Pin this plan").click()
    expect(older.get_by_text("The plan is pinned")).to_be_visible()

    settings.get_by_label("Weekly hours").fill("5")
    settings.get_by_role("button", name="简体中文").click()
    expect(settings.locator("#hours")).to_have_value("5")
    expect(settings.locator("html")).to_have_attribute("lang", "zh-Hans")
    settings.locator("#hours").fill("7")
    settings.keyboard.press("Enter")
    expect(settings.locator("[name=shown]")).to_have_value(re.compile('"hours": ?"7"'))
    settings.locator("#remedial_places").fill("9")
    settings.locator(".stale button").click()
    settings.wait_for_url("**/run")
    settings.request.delete(served[2] + "api/run")
    saved = read_settings(served[0])
    own = saved.plan.trainees["T2"]
    assert (own.injured, own.pinned) == (["Push-ups"], {"Sit-ups": 2})
    assert (saved.plan.hours, saved.remedial_places, saved.language) == (7, 9, "zh-Hans")


def test_a_chance_is_shown_only_beside_its_own_hours(tabs):
    from playwright.sync_api import expect

    page = tabs("trainees?group=likely&order=safest")
    page.locator("#people a").first.click()
    hours, verdict = page.get_by_label("Hours a week"), page.locator("#verdict")
    planned = verdict.inner_text()
    for field in hours.all():
        field.fill("0")
    expect(verdict).to_contain_text("0 h of 4 h")
    tried = verdict.inner_text()
    assert tried.split("%")[0] != planned.split("%")[0]
    hours.first.fill("-3")
    expect(verdict).to_be_hidden()
    expect(page.get_by_text("No chance can be shown")).to_be_visible()
    page.get_by_role("link", name="Downloads").click()
    page.go_back()
    assert ([it.input_value() for it in hours.all()], verdict.inner_text()) == (["0"] * 3, tried)
    page.get_by_role("button", name="繁體中文").click()
    expect(page.locator("html")).to_have_attribute("lang", "zh-Hant")
    expect(page.locator("[name='hours:Sit-ups']")).to_have_value("0")


def test_printing_gives_a_sheet_a_trainee_and_whole_lists(tabs, tmp_path):
    page = tabs("trainee?id=T4")
    (sheet,) = printed(page, tmp_path)
    assert "T4" in sheet
    assert "Out of date" not in sheet
    page.get_by_role("button", name="Pin this plan").click()
    page.get_by_text("The plan is pinned").wait_for()
    (sheet,) = printed(page, tmp_path)
    assert "Out of date" in sheet

    page.get_by_role("link", name="Bravo").click()
    page.get_by_role("link", name="Pages to print").click()
    page.get_by_role("button", name="Print 20 pages").wait_for()
    assert [sheet.count("Out of date") for sheet in printed(page, tmp_path)] == [1] * 20

    page = tabs("trainees")
    page.add_init_script("window.print = () => (document.title = 'printing')")
    page.get_by_role("link", name="Print this list").click()
    page.wait_for_function("document.title == 'printing'")
    assert len(set(re.findall(r"Cadet\s+\d+", "".join(printed(page, tmp_path))))) == 57


def test_a_link_works_from_web_mail(browser, served, tmp_path):
    _, link, origin = served
    (tmp_path / "index.html").write_text(f'<a href="{link}">drillwise</a>', "utf-8")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as mail, browser.new_page() as page:
        threading.Thread(target=mail.serve_forever, daemon=True).start()
        page.goto(f"http://localhost:{mail.server_port}/")  # to a browser, another site
        page.get_by_role("link").click()
        page.wait_for_url(origin)
        mail.shutdown()
        assert page.get_by_role("link", name="Downloads").count()
        assert page.reload().status == 200
