import datetime

import openpyxl
import polars as pl
from hypothesis import example, given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from drillwise.reports import spreadsheet as module
from drillwise.reports.spreadsheet import SHARE, SheetColumn, score_column, spreadsheet


@given(st.lists(st.text(min_size=1), min_size=1, max_size=8))
@example(["=1+1", " a & <b> ", "_x0041_", "\x00\x1f\r\n", "{} $0", "0012345678901234567"])
def test_any_text_comes_back_as_it_was(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.xlsx"
    with spreadsheet(path) as book:
        book.table("Texts", [SheetColumn("=header", pl.Series(texts))])
    rows = (
        CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert rows == [["=header"], *([text] for text in texts)]


def test_cells_have_their_types_and_formats(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_CELLS_AT_ONCE", 6)
    subjects = pl.DataFrame(
        {
            "subject": ["Run", "Sprint", "Drill"],
            "unit": ["s", "s", None],
            "decimals": [0, 1, 0],
            "clock": [True, False, False],
            "_scale": [None, None, ["poor", "good"]],
        }
    )
    day = datetime.date(2026, 3, 1)
    scores, words = pl.Series([750.0, 7.5, 0.8, None]), pl.Series([None, None, None, "absent"])
    columns = [
        SheetColumn("Day", pl.Series([day, None, None, None])),
        SheetColumn("Share", pl.Series([0.5, float("nan"), None, 1e-9]), SHARE),
        score_column("Result", scores, pl.Series([*subjects["subject"], "Run"]), subjects, words),
    ]
    with spreadsheet(tmp_path / "book.xlsx") as book:
        book.table("Empty", [SheetColumn("Nothing", pl.Series([], dtype=pl.String))])
        book.table("Results", columns, top=1).write_string(0, 0, "A caption")
    sheet = openpyxl.load_workbook(tmp_path / "book.xlsx")["Results"]
    assert list(sheet.values) == [
        ("A caption", None, None),
        ("Day", "Share", "Result"),
        (datetime.datetime(2026, 3, 1), 0.5, datetime.timedelta(seconds=750)),
        (None, None, 7.5),
        (None, None, "good"),
        (None, 1e-9, "absent"),
    ]
    assert [sheet[cell].number_format for cell in ("B3", "C3", "C4")] == ["0%", "[m]:ss", '0.0" s"']
