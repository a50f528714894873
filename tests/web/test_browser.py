"""The whole path in a real browser, against the real command."""

import os
import shutil

import numpy as np
import openpyxl
import pytest
from web.serving import server_for

from drillwise.settings import read_settings

SUBJECTS = ("Push-ups", "Sit-ups")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        is_required = os.environ.get("CI") and os.environ.get("DRILLWISE_BROWSER") == "required"
        stop = pytest.fail if is_required else pytest.skip
        stop("The web app was not tried in a browser: there is no `chromium` on PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def write_ambiguous_workbook(path):
    """Nothing in it says whether the day or the month comes first."""
    random, book = np.random.default_rng(0), openpyxl.Workbook()
    book.active.append(["ID", "Name", "Date", "Push-ups", "Sit-ups"])
    levels = random.normal(42, 5, (40, 2))
    for date in ("03/02/2026", "05/06/2026", "04/11/2026"):
        for n, scores in enumerate(random.normal(levels, 3).round().tolist()):
            book.active.append([f"2026/{n}", f"Cadet {n}", date, *scores])
    subjects = book.create_sheet("Subjects")
    for row in [("Subject", "Better", "Pass mark"), *((it, "higher", 38) for it in SUBJECTS)]:
        subjects.append(row)
    book.save(path)


def test_from_an_ambiguous_workbook_to_a_download(browser, tmp_path):
    from playwright.sync_api import expect

    write_ambiguous_workbook(tmp_path / "tests.xlsx")
    page, faults = browser.new_page(locale="en-GB"), []
    expect.set_options(timeout=30_000)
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
        expect(page.locator("#count")).to_have_text("Trainees found: 13")
        page.locator("#people a").nth(3).press("Enter")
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

        page.set_viewport_size({"width": 360, "height": 700})
        for url in (page.url, *(origin + it for it in ("files", "settings", "trainees", "run"))):
            page.goto(url)
            assert page.locator("html").evaluate("it => it.scrollWidth") == 360, url

        page.get_by_role("link", name="Downloads").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="workbook.xlsx").click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert openpyxl.load_workbook(tmp_path / "workbook.xlsx")["Register"].max_row > 40
    assert faults == []
