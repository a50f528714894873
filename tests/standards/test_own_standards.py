import datetime

import pytest
from standards.making import DAY, one_trainee, records_of, results_of, standard_of

from drillwise.errors import InputError
from drillwise.standards import grade, pass_mark_standard

BASE = """
    grade,total,passes
    good,160,yes
    fair,120,yes
    poor,0,no
    subject,unit,better,must pass,110,100,80,60,40
    run,m:ss,lower,yes,10:00,11:00,12:00,13:00,14:00
    rope,reps,higher,,50,40,30,20,10
"""


def ruled(rule, value):
    return standard_of(f"rule,value\n{rule},{value}{BASE}")


def verdicts(records, standard):
    return grade(records, standard).totals["total", "grade", "passed"].rows()


@pytest.mark.parametrize(
    ("scores", "want", "retests"),
    [
        ({"run": 600, "rope": 50}, (220, "good", True), []),
        ({"run": 720, "rope": 10}, (120, "fair", True), []),
        ({"run": 781, "rope": 50}, (150, "poor", False), ["run"]),
        ({"run": 780, "rope": 19}, (100, "poor", False), ["rope"]),
    ],
)
def test_grades_must_pass_and_points_above_100(scores, want, retests):
    grades = grade(one_trainee(scores), standard_of(BASE))
    assert grades.totals["total", "grade", "passed"].row(0) == want
    assert grades.outstanding["subject", "reason"].rows() == [(it, "retest") for it in retests]


@pytest.mark.parametrize("status", ["absent", "exempt", "unfinished", "pending", "missing"])
def test_a_test_without_a_result_is_incomplete_and_not_failed(status):
    scores = {"run": 600} | ({} if status == "missing" else {"rope": status})
    grades = grade(one_trainee(scores), standard_of(BASE))
    assert grades.totals["total", "passed", "total_so_far"].row(0) == (None, None, 110)
    assert grades.points["points"].drop_nulls().to_list() == [110]
    assert grades.outstanding["subject", "reason"].rows() == [("rope", status)]


@pytest.mark.parametrize(
    ("rule", "value", "rope", "want"),
    [
        ("exempt", "rescale", "exempt", (160, "good", True)),
        ("exempt", "pass", "exempt", (140, "fair", True)),
        ("exempt", "pass", "absent", (None, None, None)),
        ("unfinished", "zero", "unfinished", (80, "poor", False)),
        ("total", "mean", 50, (95, "poor", False)),
    ],
)
def test_rules(rule, value, rope, want):
    assert verdicts(one_trainee({"run": 720, "rope": rope}), ruled(rule, value)) == [want]


def test_a_trainee_exempt_from_everything_has_not_passed():
    records = one_trainee({"run": "exempt", "rope": "exempt"})
    assert verdicts(records, ruled("exempt", "pass")) == [(None, None, None)]


@pytest.mark.parametrize(("rule", "counted"), [("latest", 30), ("best", 40), ("first", 10)])
def test_the_retest_rule_picks_one_attempt_and_keeps_all(rule, counted):
    attempts = {2: 40, 3: 30, 0: "absent", 1: 10, 4: "absent"}
    results = results_of("a", {"run": 720})
    for days, score in attempts.items():
        results += results_of("a", {"rope": score}, date=DAY + datetime.timedelta(days))
    grades = grade(records_of(results), ruled("retest", rule))
    assert grades.points.height == 6
    assert grades.points.filter("counts")["score"].to_list() == [720, counted]
    assert grades.totals["date"].dt.date().to_list() == [DAY]


def test_a_total_of_59_95_passes_at_60():
    standard = standard_of("""
        grade,total,passes
        pass,60,yes
        subject,better,weight,61,58,57
        a,higher,35%,3,2,1
        b,higher,0.65,3,2,1
    """)
    assert 0.35 * 58 + 0.65 * 61 < 59.95
    assert verdicts(one_trainee({"a": 2, "b": 3}), standard) == [(60.0, "pass", True)]
    assert verdicts(one_trainee({"a": 1, "b": 3}), standard) == [(59.6, "Fail", False)]


def test_tables_and_pass_lines_by_any_roster_attribute():
    standard = standard_of("""
        等級,人員類別,總分,通過
        優秀,,90,是
        及格,一类,75,是
        合格,二类|三类,55,是
        科目,方向,Branch,100,80,60
        举重,越高越好,infantry,90,80,70
        ,,signals,70,60,50
    """)
    roster = {
        "a": {"category": "一类", "branch": "Infantry"},
        "b": {"category": "三類", "branch": "infantry"},
        "c": {"category": "一类", "branch": "signals"},
        "d": {"category": None, "branch": "signals"},
    }
    records = records_of([row for name in roster for row in results_of(name, {"舉重": 70})], roster)
    want = [(60, "Fail", False), (60, "合格", True), (100, "優秀", True), (None, None, None)]
    assert verdicts(records, standard) == want
    with pytest.raises(InputError, match="“Branch”, and the roster has none"):
        grade(one_trainee({"举重": 70}), standard)


def test_a_misspelt_category_does_not_quietly_lose_an_event():
    standard = standard_of("""
        grade,total,passes
        pass,60,yes
        subject,better,category,60
        run,lower,,780
        rope,higher,infantry,20
        radio,higher,signals,50
    """)
    scores = {"run": 700, "rope": 25}
    people = (one_trainee(scores, {"category": it}) for it in ("infantry", "infnatry"))
    assert [verdicts(records, standard)[0][0] for records in people] == [120, None]
    signaller = one_trainee(scores | {"radio": 50}, {"category": "signals"})
    assert verdicts(signaller, standard) == [(120, "pass", True)]


def test_a_later_table_replaces_an_earlier_one_from_its_date():
    standard = standard_of("""
        subject,better,must pass,from,until,pass
        rope,higher,yes,2020-01-01,,20
        rope,higher,yes,2026/9/1,2027年8月31日,30
    """)
    days = [(2019, 12, 31), (2026, 8, 31), (2026, 9, 1), (2027, 8, 31), (2027, 9, 1)]
    results = [
        row
        for day in days
        for row in results_of("a", {"rope": 25}, date=datetime.date(*day), round=str(day))
    ]
    passed = grade(records_of(results), standard).totals["passed"].to_list()
    assert passed == [None, True, False, False, True]


def test_a_substitute_takes_the_weight_and_the_minimum_of_its_event():
    standard = standard_of("""
        subject,better,weight,must pass,instead of
        run,lower,2,yes
        swim,lower,,,run
        subject,100,60
        run,11:00,13:00
        swim,20:00,25:00
    """)
    assert verdicts(one_trainee({"swim": 1400}), standard) == [(120, "Pass", True)]
    assert verdicts(one_trainee({"swim": 1501}), standard) == [(0, "Fail", False)]
    assert verdicts(one_trainee({"run": 660, "swim": 1501}), standard) == [(200, "Pass", True)]


WORDS = """
    subject,must pass,100,60,50
    drill,yes,优秀,及格,合格
"""


def test_grade_words_are_scored_on_their_scale():
    scale = ["不及格", "合格", "及格", "良好", "优秀"]
    results = [row for rank in range(5) for row in results_of(str(rank), {"drill": rank})]
    records = records_of(results, subjects={"drill": {"_scale": scale}})
    got = grade(records, standard_of(WORDS)).points
    assert got["points"].to_list() == [0, 50, 60, 60, 100]
    assert got["to_pass_text"].to_list() == ["2 grades", "1 grade", None, None, None]


@pytest.mark.parametrize("scale", [["NO-GO", "GO"], ["不及格", "良好", "优秀"], None])
def test_words_that_the_standard_cannot_place_are_refused(scale):
    records = one_trainee({"drill": 1}, subjects={"drill": {"_scale": scale} if scale else {}})
    with pytest.raises(InputError, match=r"drill is recorded as .* \(A2\)"):
        grade(records, standard_of(WORDS))


def test_pass_marks_are_a_standard_of_the_subjects_held():
    marks = {
        "run": ("lower", 780),
        "bar": ("higher", 8),
        "hang": ("higher", 30),
        "swim": ("lower", 99),
    }
    subjects = {name: {"better": way, "pass_mark": mark} for name, (way, mark) in marks.items()}
    people = {
        "on the line": ("M", {"run": 780, "bar": 8}),
        "one short": ("M", {"run": 780, "bar": 7, "swim": 90, "unmarked": 0}),
        "missed one": ("M", {"run": 700}),
        "exempt": ("M", {"run": "exempt", "bar": 9}),
        "her events": ("F", {"run": 700, "hang": 30}),
    }
    results = [row for name, (_, scores) in people.items() for row in results_of(name, scores)]
    roster = {name: {"sex": sex} for name, (sex, _) in people.items()} | {"away": {}}
    records = records_of(results, roster, subjects)
    grades = grade(records, pass_mark_standard(records.subjects))
    want = [(100, True), (66.7, False), (None, None), (100, True), (100, True)]
    assert grades.totals["total", "passed"].rows() == want
    assert grades.outstanding["trainee", "subject", "reason"].rows() == [
        ("away", None, "missing"),
        ("exempt", "run", "exempt"),
        ("missed one", "bar", "missing"),
        ("one short", "bar", "retest"),
    ]
    assert grades.problems.is_empty()


def test_records_with_no_result_in_the_standard_give_empty_tables():
    grades = grade(one_trainee({"chess": 1}, subjects={"run": {}}), standard_of(BASE))
    assert (grades.points.height, grades.totals.height) == (0, 0)
    assert grades.problems["value"].to_list() == ["chess"]
