import polars as pl
import pytest

from drillwise.ordering import by_name, naturally
from drillwise.reports import pages
from drillwise.reports.searching import matching, searchable

PEOPLE = pl.DataFrame(
    [
        ("T0001", "Marco Hughes", "Company 12"),
        ("T0101", "José O'Neil", "Company 01"),
        ("T0002", "Ann Hughes", "Company 01"),
        ("2023010456", "张伟", "2班"),
        ("2023010457", "张三", "12班"),
        ("#", None, None),
    ],
    schema=["trainee", "name", "unit"],
    orient="row",
)
SEARCHES = {
    "Company 01": {"T0101", "T0002"},
    "company 1": {"T0101", "T0002"},
    "Hughes, Marco": {"T0001"},
    "hug": {"T0001", "T0002"},
    "jose o’neil": {"T0101"},
    "２班": {"2023010456"},
    "3班": set(),
    "张 12班": {"2023010457"},
    "0456": {"2023010456"},
    "t0001": {"T0001"},
    "#": {"#"},
    "(": set(),
}


@pytest.mark.parametrize("query", SEARCHES)
def test_search(query):
    assert set(matching(searchable(PEOPLE), query)["trainee"]) == SEARCHES[query]


def test_the_report_searches_alike(browser):
    script = (pages.STATIC / "search.js").read_text(encoding="utf-8")
    listed = {
        "texts": ["", *PEOPLE["unit"].fill_null("")],
        "people": [
            [row["trainee"], row["name"] or "", n, n, 0, 0, 0]
            for n, row in enumerate(PEOPLE.to_dicts(), 1)
        ],
    }
    section = pages.environment().get_template("sections/search.html")
    shown = section.render(overview={"directory": lambda: listed}, briefing={"has_standard": True})
    page = browser.new_page()
    page.set_content(f'<input id="search">{shown}<script>{script}</script>')
    ids = dict(PEOPLE.select(pl.coalesce("name", "trainee"), "trainee").rows())
    for query, expected in SEARCHES.items():
        page.fill("#search", query)
        assert {ids[name] for name in page.locator("tbody a").all_inner_texts()} == expected, query
    page.close()


@pytest.mark.parametrize(
    ("key", "order"),
    [
        (naturally, ["alpha", "Bravo 2", "Bravo 10", "Émile", "Foxtrot"]),
        (naturally, ["一连", "二连", "3连", "十连", "十一连", "二十连", "法学院", "文学院"]),
        (by_name, ["陈静", "李安", "李四", "林芳", "单雄", "王五", "曾明", "张三", "张伟", "章安"]),
        (by_name, ["陳靜", "黃明", "劉芳", "鄭安"]),
    ],
)
def test_order(key, order):
    names = pl.DataFrame({"name": [None, *order[::-1]]})
    assert names.sort(key(pl.col("name")), nulls_last=True)["name"].to_list() == [*order, None]
