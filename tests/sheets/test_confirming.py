"""What is guessed is asked once for a layout, and the answer reaches no further than it should."""

import datetime
from types import SimpleNamespace

import pytest
from sheets.made import expected, results_of, save
from sheets.test_layouts import LAYOUTS
from typer.testing import CliRunner

from drillwise.cli import app, asking, common
from drillwise.jobs.check import check
from drillwise.jobs.inputs import load
from drillwise.jobs.standard import with_standard
from drillwise.jobs.train import train
from drillwise.records import OpenQuestions, require_directions
from drillwise.settings import Settings, read_settings
from drillwise.settings.editing import changing

SPRING = "ID|Date|Knots|Mess|Dips\nK1|2026-03-05|7|North|9\nK2|2026-03-05|4|South|12"
AUTUMN = "Dips|ID|Date|Knots|Mess\n10|K1|2026-09-05|8|North"


def accept(folder):
    lines = [question.options[0].toml for question in check(folder).questions]
    with (folder / "drillwise.toml").open("a", encoding="utf-8") as file:
        file.write("\n".join([*lines, ""]))


def test_one_question_says_who_what_and_what_is_left_out(tmp_path):
    for name in ("a.csv", "b.xlsx"):
        save(tmp_path / name, SPRING.replace("Dips", "Jump (cm)"))
    checked = check(tmp_path)
    [question] = checked.questions
    assert question.details == [
        *("People: by ID", "Results: Knots?, Jump [cm]", "Also read: Date", "Left out: Mess?")
    ]
    assert [column.is_known for column in checked.tables[0].columns] == [1, 1, 0, 0, 1]
    with pytest.raises(OpenQuestions, match="--yes"):
        load(tmp_path)
    assert load(tmp_path, yes=True).records.subjects["subject"].to_list() == ["Knots", "Jump"]
    assert not (tmp_path / "drillwise.toml").exists()


def test_the_answer_serves_next_terms_file_and_no_other_layout(tmp_path):
    save(tmp_path / "spring.csv", SPRING)
    accept(tmp_path)
    save(tmp_path / "autumn.xlsx", AUTUMN)
    assert len(load(tmp_path).records.results) == 6
    save(tmp_path / "boats.csv", "ID|Knots|Dips\nK1|14|3")
    assert [question.file for question in check(tmp_path).questions] == ["boats.csv"]


def test_next_terms_dates_in_the_headers_make_no_new_layout(tmp_path):
    save(tmp_path / "knots.csv", "ID|Mar. 2025|Sep. 2025\nK1|7|8")
    accept(tmp_path)
    save(tmp_path / "knots.csv", "ID|Mar. 2025|Sep. 2025|Mar. 2026\nK1|7|8|9")
    assert results_of(load(tmp_path).records) == expected(
        "K1 knots@2025-03-01=7, knots@2025-09-01=8, knots@2026-03-01=9"
    )


def test_a_role_does_not_reach_a_file_whose_cells_contradict_it(tmp_path):
    save(tmp_path / "spring.csv", SPRING)
    accept(tmp_path)
    save(tmp_path / "autumn.csv", AUTUMN.replace("|8|", "|2026-09-01|"))
    [question] = check(tmp_path).questions
    assert question.options[0].key == ("layouts", "autumn.csv", "roles")
    accept(tmp_path)
    knots = load(tmp_path).records.results.filter(subject="Knots")
    assert knots["score"].to_list() == [7, 4]


def test_a_format_does_not_reach_a_file_whose_cells_contradict_it(tmp_path):
    save(tmp_path / "a.csv", "ID|Date|Dips\nK1|03/04/2026|9")
    accept(tmp_path)
    save(tmp_path / "b.csv", "ID|Date|Dips\nK1|05/06/2026|8")
    save(tmp_path / "c.csv", "ID|Date|Dips\nK1|09/21/2026|7\nK2|09/01/2026|7")
    days = load(tmp_path).records.results["date"].dt.date().to_list()
    assert days == [datetime.date(2026, *day) for day in [(4, 3), (6, 5), (9, 21), (9, 1)]]


def test_subjects_that_are_listed_are_no_guess(tmp_path):
    save(tmp_path / "a.csv", "ID|Knots|Radio|Signals\nK1|7|40|3")
    save(tmp_path / "subjects.csv", "subject|better\nKnots|higher")
    save(tmp_path / "ours.csv", "subject|better|100|60\nRadio|higher|50|30")
    settings = 'standard = "ours.csv"\nsubjects.Signals.better = "higher"'
    (tmp_path / "drillwise.toml").write_text(settings, encoding="utf-8")
    assert load(tmp_path).records.subjects["subject"].to_list() == ["Knots", "Radio", "Signals"]


def test_yes_answers_the_questions_that_can_wait_too(tmp_path):
    save(tmp_path / "a.csv", "ID|Sex|Knots|Station (s)\nK1|1|7|30\nK2|0|4|41")
    records = with_standard(load(tmp_path, yes=True))[0].records
    require_directions(records)
    assert records.subjects["better"].to_list() == ["higher", "lower"]
    assert records.trainees["sex"].to_list() == ["M", "F"]


def test_the_command_exits_2_without_a_terminal_and_goes_on_with_yes(tmp_path):
    save(tmp_path / "a.csv", SPRING)
    asked, taken = (CliRunner().invoke(app, ["check", str(tmp_path), *y]) for y in ([], ["--yes"]))
    assert (asked.exit_code, taken.exit_code) == (2, 0)
    assert "guessed: its header is not known" in taken.stdout
    assert "known: a known event or course" in taken.stdout


@pytest.mark.parametrize(
    "command",
    [
        "check",
        *(f"{name} --out out" for name in ("grade", "plan", "run", "evaluate", "experiments")),
        "train --model model",
        "predict --model model --queries q.csv --out p.csv",
        "fill --template t.csv --out filled.csv",
    ],
)
def test_every_command_that_reads_asks_in_a_terminal(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "academy").mkdir()
    save(folder / "a.csv", SPRING)
    save(tmp_path / "t.csv", "ID|Knots\nK1|")
    if command.startswith("predict"):
        train(folder, "model", yes=True)
    terminal = SimpleNamespace(isatty=lambda: True)
    monkeypatch.setattr(common, "sys", SimpleNamespace(stdin=terminal, stderr=terminal))
    result = CliRunner().invoke(app, [*command.split(), "academy"], input="\n")
    assert isinstance(result.exception, common.Answered)
    assert not check(folder).questions


def test_a_terminal_saves_the_answer_with_any_change(tmp_path, monkeypatch):
    save(tmp_path / "a.csv", SPRING)
    (tmp_path / "drillwise.toml").write_text("# Ours\nremedial_places = 3\n", encoding="utf-8")
    typed = iter(["7", "mess = nonsense", "mess = unit", "1"])
    monkeypatch.setattr(asking.typer, "prompt", lambda *_, **__: next(typed))
    assert asking.ask_and_save(OpenQuestions(check(tmp_path).questions), tmp_path, None)
    assert load(tmp_path).records.trainees["unit"].to_list() == ["North", "South"]
    assert read_settings(tmp_path).remedial_places == 3


EXPORTS = {
    "canvas": (
        """
        Student|ID|SIS User ID|Section|Knots (1501)|Radio (1502)|Labs Current Score|Final Score
        ||||Manual Posting|Manual Posting||
        Points Possible||||10|20|(read only)|(read only)
        Ash, Al|91|K1|A|7|EX|70|70
        Bay, Bo|92|K2|A|5||50|50
        Cob, Cy|93|K3|A||||
        Dee, Di|94|K4|A||||
        Student, Test|99||A|1|1|7|7
        """,
        "K1 Knots=7, Radio=exempt; K2 Knots=5",
    ),
    "moodle": (
        """
        First name|Surname|ID number|Email address|Quiz: Knots (Real)|Quiz: Knots (Percentage)|\
Radio (Real)|Radio (Feedback)|Course total (Real)|Last downloaded from this course
        Al|Ash|K1|al@example.org|7.00|70.00 %|-|Fine|7.00|1772700000
        """,
        "K1 Knots=7",
    ),
    "blackboard": (
        [
            [
                *("Last Name", "First Name", "Username", "Last Access", "Availability"),
                *("Total [Total Pts: up to 10 Score] |11", "Knots [Total Pts: 10 Score] |12"),
            ],
            ["Ash", "Al", "aash", "2026-03-05 10:00:00", "Yes", "7", "7"],
        ],
        "aash Knots=7",
    ),
    "gradescope": (
        """
        Name|SID|Email|Knots|Knots - Max Points|Knots - Submission Time|Knots - Lateness (H:M:S)|\
Total Lateness (H:M:S)
        Al Ash|K1|al@example.org|7|10|2026-03-05 10:00:00 -0700|01:00:00|01:00:00
        """,
        "K1 Knots=7",
    ),
    "national template": (
        """
        年级编号|班级编号|班级名称|学籍号|民族代码|姓名|性别|出生日期|家庭住址|身高|体重|肺活量|\
50米跑|800米跑|1000米跑|引体向上|左眼裸眼视力|左眼屈光不正|右眼串镜
        41|101|一班|G1|1|甲|1|2007-03-05|某地|175|68|4300|7.1||3'42|9|5.0|0|0
        """,
        "G1 肺活量=4300, 50米跑=7.1, 1000米跑=222, 引体向上=9",
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_well_known_exports_ask_nothing(tmp_path, name):
    text, results = EXPORTS[name]
    records = load(save(tmp_path / "export.csv", text)).records
    assert results_of(records) == expected(results)
    assert records.problems.is_empty()


@pytest.mark.parametrize(
    ("text", "header", "role", "subjects"),
    [
        ("ID|Age|Dips\nK1|20|9", "Age", "score", ["Age", "Dips"]),
        ("trainee|subject|score|Age\nK1|Dips|9|20", "Age", "private", ["Dips"]),
    ],
)
def test_an_answer_may_change_a_role_that_was_known(tmp_path, text, header, role, subjects):
    [table] = check(save(tmp_path / "a.csv", text)).tables
    records = load(tmp_path, Settings(layouts={table.layout: {"roles": {header: role}}})).records
    assert records.subjects["subject"].to_list() == subjects
    assert "age" not in records.results and not records.trainees["age"].count()


@pytest.mark.parametrize("name", LAYOUTS)
def test_saved_answers_give_what_was_proposed_and_end_the_questions(tmp_path, name):
    save(tmp_path / "a.csv", LAYOUTS[name][0])
    for question in check(tmp_path).questions:
        with changing(tmp_path, {question.options[0].key: question.options[0].value}):
            pass
    assert results_of(load(tmp_path).records) == expected(LAYOUTS[name][1])
