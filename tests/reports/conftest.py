import shutil

import polars as pl
import pytest
from reports.awkward import NAMES, NATIONAL_ID, UNITS

import drillwise
from drillwise.simulation import simulate


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A small academy whose names, ids, units and subjects are as awkward as text can be."""
    tables = dict(simulate(48, 5, 3, complete=True, absences=0.02).tables)
    ids = {"T0001": 'a"b <i>%20#', "T0002": "007"}
    subjects = {"Sit-ups": "<b>Sit-ups</b> {0}"}
    for name, table in tables.items():
        renamed = {"trainee": ids, "subject": subjects}
        tables[name] = table.with_columns(
            pl.col(column).replace(new) for column, new in renamed.items() if column in table
        )
    people = tables["trainees"]
    tables["trainees"] = people.with_columns(
        people["name"].scatter(range(len(NAMES)), NAMES),
        unit=pl.Series((UNITS * 48)[:48]),
        national_id=pl.Series([f"{NATIONAL_ID}{n:04}" for n in range(48)]),
    )
    tables["subjects"] = tables["subjects"].with_columns(
        pass_mark=pl.Series([800, 9, 35, 14.8, 50], dtype=pl.Float64)
    )
    path = tmp_path_factory.mktemp("academy")
    for name, table in tables.items():
        table.write_csv(path / f"{name}.csv")
    (path / "drillwise.toml").write_text("remedial_places = 14\n", encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("out")


@pytest.fixture(scope="session")
def done(folder, out):
    return drillwise.run(folder, out)


@pytest.fixture(scope="module")
def browser():
    """For one module only, since Playwright holds the event loop that later tests need."""
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("Chromium is not installed, so pages are not checked in a browser.")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
