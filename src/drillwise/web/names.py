"""What standards, downloads and saved answers are called on the pages, in place of their codes."""

from collections.abc import Mapping
from typing import Any

from drillwise.language import _, later
from drillwise.reports import read_back
from drillwise.reports.wording import day, listing
from drillwise.settings.editing import Key
from drillwise.sheets import TableReading

STANDARDS = {
    "cn-2014-university": (
        later("China's national student standard, for universities (2014)"),
        later("Weighted points by sex and year of study. A total of 60 passes."),
    ),
    "us-aft-2025": (
        later("US Army Fitness Test (2025)"),
        later("Five events by sex and age, each needing 60 points. It follows each soldier's MOS."),
    ),
    "us-aft-2025-combat": (
        later("US Army Fitness Test (2025), combat standard for all"),
        later("Everyone is scored on the men's tables, and needs a total of 350."),
    ),
}
FOR_PEOPLE = {
    "report.html": (
        later("Training report"),
        later("The overview as one page. Its links to trainees work in the full download."),
    ),
    "workbook.xlsx": (
        later("Workbook"),
        later("The register, risk list, plans, groups and units, to edit."),
    ),
    "results.html": (
        later("Results of the test"),
        later("Pass rates, retests due and absentees, as one page."),
    ),
    "results.xlsx": (
        later("Results workbook"),
        later("Each person's results, points, total and grade, by unit."),
    ),
    "review.html": (later("Did it work?"), later("What the extra training achieved, as one page.")),
    "score-sheets.xlsx": (
        later("Score sheets"),
        later("Blank, for the next test, with the names filled in."),
    ),
    "retest-sheets.xlsx": (
        later("Sheets for retests"),
        later("Blank, with only those who must retest."),
    ),
}
FOR_PROGRAMS = {
    "plans.csv": (later("Plans"), later("Each trainee's weekly hours.")),
    "summary.csv": (later("Summary"), later("How many are expected to fail, with a range.")),
    "risk.csv": (later("Risk list"), later("Who is most likely to fail, and why.")),
    "register.csv": (later("Register"), later("Everyone's chance of passing and latest grade.")),
    "left_out.csv": (later("Not in the next test"), later("Who was left out, and why.")),
    "forecasts.csv": (later("Forecasts"), later("Each trainee's next result in each subject.")),
    "groups.csv": (later("Groups"), later("The training groups of each subject.")),
    "schedule.csv": (later("Timetable"), later("Each trainee's blocks, day by day.")),
    "doses.csv": (later("Doses"), later("Each trainee's pace, load or count, stage by stage.")),
    "not_improved.csv": (
        later("Trained and did not improve"),
        later("Who had extra hours and gained nothing."),
    ),
    "effects.csv": (
        later("Gains from training"),
        later("What an hour a week gains in each subject."),
    ),
    "unserved.csv": (
        later("Hours not given"),
        later("Who would have had more hours with more capacity."),
    ),
    "programme.csv": (later("Review"), later("The passes that were due to extra hours.")),
    "units.csv": (later("Units"), later("Expected failures and hours in each unit.")),
    "unit_subjects.csv": (
        later("Units by subject"),
        later("Means and pass rates, and how they changed."),
    ),
    "declines.csv": (later("Fallen back"), later("Results well below the trainee's own record.")),
    "examiners.csv": (later("Examiners"), later("How each examiner marks beside the others.")),
    "track_record.csv": (
        later("Accuracy"),
        later("How far off the forecast of the last test was."),
    ),
    "problems.csv": (later("Things to check"), later("Each doubtful cell, with its cause.")),
    "points.csv": (later("Points"), later("Each result's points under the standard.")),
    "totals.csv": (later("Totals"), later("Each trainee's total and grade in each test.")),
    "outstanding.csv": (
        later("Outstanding"),
        later("Events that are failed or still to be taken."),
    ),
    "graduation.csv": (
        later("Graduation"),
        later("Each student's graduation score, or what they still need."),
    ),
    "model.safetensors": (later("Trained model"), later("For forecasting again without training.")),
}
"""By the file's name, without its folder."""

_SETTINGS = {
    "role": later("Read as"),
    "format": later("Written as"),
    "holds": later("Read as"),
    "subject": later("Subject"),
    "women": later("The women's event"),
    "encoding": later("Text encoding"),
    "separator": later("Separator"),
    "header_row": later("Row of headers"),
    "date": later("Test date"),
    "round": later("Round"),
    "unit": later("Unit of measure"),
    "minimum": later("Lowest possible"),
    "maximum": later("Highest possible"),
    "scale": later("Grades, worst first"),
    "rounds": later("Order of the rounds"),
    "same_as": later("Joined to"),
}
_WORDS: dict[str, Mapping[Any, str]] = {
    "role": read_back.ROLES,
    "format": read_back.FORMATS,
    "holds": read_back.KINDS,
}
_WHOLE_ANSWERS = {
    ("better", "higher"): later("Higher is better"),
    ("better", "lower"): later("Lower is better"),
    ("holds", "ignore"): later("Left out"),
}


def standard(code: str) -> str:
    return _(STANDARDS[code][0]) if code in STANDARDS else _("Your file {file}", file=code)


def answer(key: Key, value: Any, tables: list[TableReading]) -> tuple[str, str]:
    """What a saved answer is about, and what it says."""
    if key[0] == "layouts":
        return _layout(key[1], value, tables)
    if key[-2:-1] == ("rescale",):
        return f"{key[1]} › {key[-1]}", _("Multiplied by {n}", n=f"{value:g}")
    about = " › ".join(part for part in key[1:-1] if part != "columns")
    return about or _("All files"), _said(key[-1], value)


def _layout(name: str, answers: dict[str, Any], tables: list[TableReading]) -> tuple[str, str]:
    like = next((table for table in tables if name in (table.layout, table.name)), None)
    headers = {it.tag: it.header or it.letter for it in like.columns} if like else {}
    words = read_back.ROLES | read_back.FORMATS
    said = [
        _("{subject}: {score}", subject=headers.get(tag, tag), score=_(words.get(text, text)))
        for by_tag in answers.values()
        for tag, text in by_tag.items()
    ]
    about = _("Sheets like {file}", file=like.name) if like else _("A layout that no file has now")
    return about, listing(said) or _("Yes, read it so")


def _said(setting: str, value: Any) -> str:
    text = day(value) if setting == "date" else str(value)
    text = " < ".join(value) if isinstance(value, list) else text
    if whole := _WHOLE_ANSWERS.get((setting, text)):
        return _(whole)
    word = _WORDS.get(setting, {}).get(text)
    label = _(_SETTINGS.get(setting, setting))
    return _("{subject}: {score}", subject=label, score=_(word) if word else text)
