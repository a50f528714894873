"""Ids, rosters and private data."""

import re

import pytest
from sheets.made import expected, results_of, save

from drillwise.errors import InputError
from drillwise.jobs.check import check
from drillwise.jobs.inputs import load, load_queries
from drillwise.records import OpenQuestions, feature_columns, values_on_day
from drillwise.settings import Settings

NATIONAL = ["000000200401130000", "00000020050214001X", "000000200603150022"]


def everything_said(tmp_path):
    """The outputs, the preview and the records of a folder's check, as one text."""
    checked = check(tmp_path, tmp_path / "out")
    files = [path.read_text(encoding="utf-8") for path in (tmp_path / "out").iterdir()]
    tables = [getattr(checked.records, name).write_json() for name in ("trainees", "results")]
    return " ".join([*files, *tables, repr(checked.tables)])


def test_ids_stay_as_they_are_meant(tmp_path):
    ids = ["007", "7", "123456789012345678", "123456789012345679", "NA", "1E5", "a-1"]
    save(tmp_path / "results.csv", [["trainee", "subject", "score"], *([i, "x", "1"] for i in ids)])
    assert load(tmp_path).records.trainees["trainee"].to_list() == ids


def test_ids_are_matched_to_the_roster_and_strangers_are_kept(tmp_path):
    save(tmp_path / "roster.xlsx", "ID|Name|Sex\n00104|Ash|F\nA12|Bay|M\n00105|Cob|M")
    save(tmp_path / "scores.csv", "ID|Dips\n104.0|1\na12|2\n'00105|3\n900|4")
    records = load(tmp_path).records
    assert results_of(records) == expected("00104 Dips=1; A12 Dips=2; 00105 Dips=3; 900 Dips=4")
    assert records.problems.select("file", "cell", "value").rows() == [("scores.csv", "A5", "900")]


def test_zeros_lost_in_one_file_are_restored_from_another(tmp_path):
    save(tmp_path / "1.csv", "ID|Dips\n104|1")
    save(tmp_path / "2.csv", "ID|Dips\n00104|2")
    assert results_of(load(tmp_path).records) == expected("00104 Dips=1, Dips=2")


def test_a_shared_column_takes_sex_from_the_roster(tmp_path):
    save(tmp_path / "a.csv", "学号|800米/1000米\nA1|3:40\nA2|3:50\nA3|4:00")
    with pytest.raises(InputError, match=r"800米/1000米.*sex"):
        load(tmp_path)
    save(tmp_path / "z.csv", "学号|性别\nA1|男\nA2|女\nA3|")
    records = load(tmp_path).records
    assert results_of(records) == expected("A1 1000米=220; A2 800米=230")
    assert records.problems["cell"].to_list() == ["B4"]


def test_names_are_matched_across_files_only_once_confirmed(tmp_path):
    save(tmp_path / "1.csv", "Name|Dips\nAsh|1\nBay|2")
    assert results_of(load(tmp_path).records) == expected("Ash Dips=1; Bay Dips=2")
    save(tmp_path / "2.csv", "ID|Name|Dips\nK1|Ash|3")
    with pytest.raises(OpenQuestions, match="by their names"):
        load(tmp_path)
    records = load(tmp_path, yes=True).records
    assert results_of(records) == expected("K1 Dips=1, Dips=3; Bay Dips=2")


def test_one_id_with_two_names_is_a_problem(tmp_path):
    save(tmp_path / "a.csv", "ID|Name|Date|Dips\nK1|Ash|2026-03-05|1\nK1|Bay|2026-06-05|2")
    assert load(tmp_path).records.problems.select("cell", "value").rows() == [("A3", "K1: Bay")]


@pytest.mark.parametrize("ids", [["4.41E+17"] * 3, [f"8801234567890{i}2000" for i in range(3)]])
def test_spoiled_ids_are_refused(tmp_path, ids):
    save(tmp_path / "a.csv", [["Staff No", "Dips"], *([text, "1"] for text in ids)])
    with pytest.raises(InputError, match=r"a\.csv.*Staff No.*A2"):
        load(tmp_path)


def test_national_ids_reach_nothing_wherever_they_stand(tmp_path):
    a, b, c = NATIONAL
    save(
        tmp_path / f"{a}.xlsx",
        {
            b: f"""
            负责人 {c}
            学号|号码|SSN|联系方式|民族|跳绳|引体向上 {a}|备注
            A1|{a}|123456789|13800000001|甲族|{b}|3|证件{c}已核
            A2|{b}|987654321|13800000002|乙族|120|4|A123456789
            A3|{c}|555443333|13800000003|乙族|130|5|078-05-1120
            """
        },
    )
    said = everything_said(tmp_path)
    private = [*NATIONAL, "123456789", "987654321", "078-05-1120", "13800000001", "甲族"]
    assert "120" in said
    assert [text for text in private if text in said] == []


@pytest.mark.parametrize("header", ["身份证号", "ID", "trainee"])
def test_a_national_id_as_the_key_becomes_a_lasting_pseudonym(tmp_path, header):
    rows = [[header, "subject", "score"], *([text, "跳绳", "1"] for text in NATIONAL)]
    save(tmp_path / "a.csv", rows)
    assert not any(text[:14] in everything_said(tmp_path) for text in NATIONAL)
    inputs = load(tmp_path)
    made = inputs.records.trainees["trainee"].to_list()
    assert len(set(made)) == 3
    queries = save(tmp_path / "out" / "q.csv", [rows[0][:2], [NATIONAL[1].lower(), "跳绳"]])
    assert load_queries(queries, inputs)["trainee"].to_list() == made[1:2]
    other = load(tmp_path, Settings(pseudonym_key="another academy's secret")).records
    assert set(other.trainees["trainee"]).isdisjoint(made)


def test_a_roster_turns_national_ids_into_its_own(tmp_path):
    save(tmp_path / "名册.csv", f"学号|身份证号\nA1|{NATIONAL[0]}\nA2|{NATIONAL[1]}")
    save(tmp_path / "成绩.csv", f"身份证号|跳绳\n{NATIONAL[1]}|120")
    assert results_of(load(tmp_path).records) == ["A2 跳绳=120"]


def test_student_numbers_are_not_taken_for_national_ids(tmp_path):
    ids = [f"B1101234{i:02}" for i in range(30)]
    save(tmp_path / "a.csv", [["學號", "跳繩"], *([text, "1"] for text in ids)])
    assert load(tmp_path).records.trainees["trainee"].to_list() == ids


def test_private_columns_are_features_only_when_the_user_says_so(tmp_path):
    save(tmp_path / "trainees.csv", "trainee|name|ethnicity|home_region|school\na|Ash|x|y|z")
    save(tmp_path / "results.csv", "trainee|subject|score|points|rank|wind\na|run|1|60|1|0.4")
    found = feature_columns(load(tmp_path).records)
    assert (found["trainees"], found["results"]) == (["school"], ["wind"])
    chosen = Settings(columns={"home_region": {"role": "attribute"}})
    assert feature_columns(load(tmp_path, chosen).records)["trainees"] == ["home_region", "school"]


def test_each_test_has_the_weight_and_year_of_its_own_sheet(tmp_path):
    sheets = {
        "大一": "学号|年级|体重|跳绳\nA1|41|60|120",
        "大二": "学号|年级|体重|跳绳\nA1|42|66|130",
    }
    records = load(save(tmp_path / "a.xlsx", sheets)).records
    values = values_on_day(records, records.results.select("trainee", "date", "round"))
    assert values.select("study_year", "weight_kg").rows() == [(1, 60), (2, 66)]


@pytest.mark.parametrize(
    ("text", "people"),
    [
        ("Email|Dips\nal@example.org|1\nbo@example.org|2", ["al@example.org", "bo@example.org"]),
        ("Last Name|First Name|Username|Dips\nAsh|Al|aash|1\nAsh|Bo|bash|2", ["aash", "bash"]),
        ("First name|Last name|Dips\nAl|Ash|1\nBo|Ash|2", ["Al Ash", "Bo Ash"]),
        ("Name|Date|Dips\nAsh|2026-03-05|1\nAsh|2026-06-05|2", ["Ash"]),
        ("Subject|Dips\n1|9\n2|4\n3|7", ["1", "2", "3"]),
        ("Sex|Age|Dips\nM|20|9\nF|21|4", ["a.csv:2", "a.csv:3"]),
        ("Name|Dips|Burpees\nA|2|9\nB|4|7\nC|6|5\nD|8|3\nThe lot|5|6", [*"ABCD"]),
    ],
)
def test_whatever_fits_tells_people_apart(tmp_path, text, people):
    records = load(save(tmp_path / "a.csv", text), yes=True).records
    assert records.trainees["trainee"].to_list() == people


def test_rows_without_a_key_are_never_linked_across_files(tmp_path):
    save(tmp_path / "1.csv", "Sex|Dips\nM|9\nF|4")
    save(tmp_path / "2.csv", "Sex|Dips\nM|8\nF|5")
    checked = check(tmp_path)
    assert "one for each row" in checked.questions[0].details[0]
    assert len(checked.records.trainees) == 4


@pytest.mark.parametrize(
    "text",
    [
        "Name|Dips\nAsh|1\nBay|2\nAsh|3",
        "Name|Sex|Date|Dips\nAsh|M|2026-03-05|1\nBay|M|2026-03-05|2\nAsh|F|2026-06-05|3",
    ],
)
def test_namesakes_are_kept_apart_and_named(tmp_path, text):
    checked = check(save(tmp_path / "a.csv", text))
    assert (len(checked.records.trainees), len(checked.questions)) == (3, 1)
    assert checked.problems["cell", "value"].rows() == [("A2", "Ash"), ("A4", "Ash")]


def test_text_that_nothing_identifies_is_not_used(tmp_path):
    text = "ID|Creed|Where|Reach on|Dips\nK1|Xq|1 Elm Road|(555) 010-0001|9\nK2|Zq|2 Elm Road||4"
    records = load(save(tmp_path / "a.csv", text), yes=True).records
    assert not {"Creed", "Where", "Reach on"} & {
        *records.trainees.columns,
        *records.results.columns,
    }
    assert results_of(records) == expected("K1 Dips=9; K2 Dips=4")


@pytest.mark.parametrize(
    "typed",
    [
        *("0000 0020 0401 1300 00", "1.110000200401130000", "110000990303123", "SSN 078051120"),
        *("SSN-078-05-1120", "078 05 1120", "000000-20040113-0000", "电话13800000001"),
    ],
)
def test_national_ids_stay_hidden_however_they_are_typed(tmp_path, typed):
    for suffix in (".csv", ".xlsx"):
        path = save(tmp_path / f"a{suffix}", f"ID|Dips|Comment\nK1|9|see {typed} here")
        assert not re.search(r"\d\d", load(path).records.results["comment"][0])


def test_a_national_id_in_the_settings_reaches_no_message(tmp_path):
    save(tmp_path / "a.csv", "ID|Dips\nK1|9")
    (tmp_path / "drillwise.toml").write_text(f"plan.trainees.{NATIONAL[1]}.x = 1", encoding="utf-8")
    with pytest.raises(InputError, match=r"plan\.trainees\.•••\.x: there is no such setting"):
        load(tmp_path)


def test_numbers_that_start_again_in_each_class_are_no_ids(tmp_path):
    for unit, names in (("a", "Ash Bay Cob"), ("b", "Dee Elm Fir")):
        rows = [[str(n), name, "9"] for n, name in enumerate(names.split(), 1)]
        save(tmp_path / f"{unit}.csv", [["ID", "Name", "Dips"], *rows])
    checked = check(tmp_path)
    assert (len(checked.records.trainees), len(checked.questions)) == (6, 1)
