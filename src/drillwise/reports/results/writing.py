"""The pack's files."""

from pathlib import Path

from drillwise.reports.results.cards import card_pages
from drillwise.reports.results.pack import Pack
from drillwise.reports.results.page import results_page
from drillwise.reports.results.score_sheets import NEXT_TEST, RETESTS, write_score_sheets
from drillwise.reports.results.workbook import write_results_workbook

PAGE, WORKBOOK = "results.html", "results.xlsx"


def write_pack(pack: Pack, folder: Path) -> None:
    """Into a draft from `files.output_folder`, in the current language."""
    (folder / PAGE).write_text(results_page(pack), encoding="utf-8")
    write_results_workbook(pack, folder / WORKBOOK)
    for name, text in card_pages(pack):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    write_score_sheets(pack, folder / NEXT_TEST)
    write_score_sheets(pack, folder / RETESTS, retests=True)
