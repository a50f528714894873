import re
from dataclasses import replace

import polars as pl
import pytest
from reports.awkward import NAMES

import drillwise
from drillwise.language import _, speaking
from drillwise.reports import pages
from drillwise.reports.drawing.grid import grid_of


def section(name, briefing, **own):
    template = pages.environment().get_template(f"sections/{name}.html")
    return template.render(pages.context(briefing), **own)


def test_pages_suit_a_strict_content_security_policy():
    for template in pages.TEMPLATES.rglob("*.html"):
        assert not re.search(
            r"\s(style|on\w+)=|(?<!xmlns=.)https?:", template.read_text(encoding="utf-8")
        )


def test_a_sheet_holds_its_own_trainee_and_labels_an_assumed_gain(done, out):
    register = done.briefing.register.filter(pl.col("trainee").str.starts_with("T"))
    trainee, page = register.select("trainee", "page").row(0)
    sheets = (out / page).read_text(encoding="utf-8").split("<article")
    (sheet,) = (it for it in sheets if f'id="t-{trainee}"' in it)
    assert set(re.findall(r"T\d{4}", sheet)) == {trainee}
    run = done.planned.inputs.records.usable.filter(trainee=trainee, subject="3000 m run")
    assert " · ".join(f"{s // 60:.0f}:{s % 60:02.0f}" for s in run.sort("date")["score"]) in sheet
    assert "13:20" in sheet  # the pass line
    assert "assumed gain" in sheet


def test_an_examiner_who_cannot_be_told_from_the_unit_is_named(done):
    first = pl.int_range(pl.len()) == 0
    examiners = done.briefing.examiners.with_columns(
        bias=pl.when(~first).then("bias"),
        verdict=pl.when(first).then(pl.lit("inseparable")).otherwise("verdict"),
        tied_to=pl.when(first).then(pl.lit("unit")),
    )
    shown = section("examiners", replace(done.briefing, examiners=examiners))
    assert f"{examiners['examiner'][0]}: nobody else marked the same units" in shown


def test_advice_links_to_the_settings_where_there_is_a_page_for_them(done):
    briefing = replace(done.briefing, places=None)
    assert "drillwise.toml" in section("risk", briefing)
    linked = section("risk", briefing, settings_url="settings")
    assert 'href="settings"' in linked and "drillwise.toml" not in linked


def test_only_a_unit_that_is_clearly_behind_is_marked(done):
    weak = (pl.col("unit") == "CON") & (pl.col("subject") == "Pull-ups")
    cells = done.briefing.unit_subjects.with_columns(
        n_judged=100, n_passed=pl.when(weak).then(60).otherwise(88 + pl.int_range(pl.len()) % 5)
    )
    grid = grid_of(replace(done.briefing, unit_subjects=cells), ["Alpha", "CON", None])
    marked = [(unit, it["subject"]) for unit, row in grid.units for it in row if it["behind"]]
    assert marked == [("CON", "Pull-ups")]


@pytest.mark.parametrize("language", ["en", "zh-Hans", "zh-Hant"])
def test_in_a_browser(done, browser, tmp_path, language):
    with speaking(language):
        pages.write_pages(done.briefing, tmp_path)
        title = _("Training report")
    page, faults = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda it: it.url.startswith(("file:", "data:")) or faults.append(it.url))

    def fits():
        return page.evaluate("document.documentElement.scrollWidth") == 390

    def printed_pages():
        return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter")))

    page.goto((tmp_path / "report.html").as_uri())
    assert page.title() == title
    assert fits()
    page.fill("#search", "jose")
    assert page.locator("#found tbody a").all_inner_texts() == ["José 王"]
    page.fill("#search", "onerror")
    page.click("#found tbody a")
    page.wait_for_url("**/trainees/*")
    assert page.locator(".sheet:visible h2").all_inner_texts() == [NAMES[0]]
    assert fits()
    assert printed_pages() == 1
    page.click(".back")
    assert fits()
    assert printed_pages() == 1 + 6
    assert page.locator("img").count() == 0
    assert faults == []
    page.close()


def test_a_sheet_with_a_week_and_many_subjects_prints_on_one_page(browser, tmp_path):
    done = drillwise.demo(tmp_path, trainees=24, complete=True)
    file = done.briefing.units["page"][0]
    page = browser.new_page()
    page.goto((tmp_path / file).as_uri())
    assert page.locator(".sheet .own-week .days").count() == page.locator(".sheet").count() > 1
    page.evaluate("document.querySelector('.cover').remove()")
    page.evaluate("document.querySelector('.masthead').remove()")
    n_pages = len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter")))
    assert n_pages == done.briefing.register.filter(page=file).height
    page.emulate_media(media="print")
    printed = page.locator(".sheet").first.locator(".subjects tbody th:visible, .in-brief b")
    assert printed.count() == 15
    page.close()
