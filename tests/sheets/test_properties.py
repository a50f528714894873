"""Any supported layout reads back the same, and no cell can cause a traceback."""

import contextlib
import datetime
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from sheets.made import results_of, save

from drillwise.errors import InputError
from drillwise.jobs.check import check
from drillwise.jobs.inputs import load

WORDS = [
    {"id": "Cadet ID", "date": "Test date", "subject": "Event", "score": "Result"}
    | {"points": "Points", "absent": "DNS", "total": "Total", "run": "3 km run", "reach": "Reach"},
    {"id": "学员编号", "date": "考核日期", "subject": "课目", "score": "成绩"}
    | {"points": "得分", "absent": "缺考", "total": "合计", "run": "3000米", "reach": "体前屈"},
    {"id": "學號", "date": "測驗日期", "subject": "項目", "score": "成績"}
    | {"points": "得分", "absent": "未測", "total": "總計", "run": "3000公尺", "reach": "體前彎"},
]
CLOCKS = {
    "{m}:{s:02}": "",
    "{m}'{s:02}\"": "",
    "{m}分{s}秒": "",
    "{m}.{s:02}": "(m.ss)",
    "{m}{s:02}": "(mmss)",
    "{t}": "(s)",
}
DATES = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%Y%m%d"]
DAYS = [datetime.date(2026, 3, 21), datetime.date(2026, 6, 4)]


def cells_of(values):
    return st.one_of(values, values, values, st.sampled_from(["absent", None]))


taken = st.tuples(
    cells_of(st.integers(600, 1100)), cells_of(st.integers(-50, 300).map(lambda n: n / 10))
)


@settings(max_examples=60)
@given(
    people=st.lists(st.tuples(taken, taken), min_size=0, max_size=5),
    words=st.sampled_from(WORDS),
    clock=st.sampled_from([*CLOCKS]),
    date=st.sampled_from(DATES),
    layout=st.sampled_from(["long", "wide", "two rows", "blocks"]),
    saved=st.sampled_from([(".xlsx", ","), (".csv", ","), (".csv", ";"), (".tsv", "\t")]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    has_title=st.booleans(),
)
def test_records_read_back_the_same(people, words, clock, date, layout, saved, line_end, has_title):
    people = [((700, 10.5), (800, -2.0)), *people]
    names = words["run"], words["reach"]
    headers = f"{names[0]}{CLOCKS[clock]}", f"{names[1]} (cm)"

    def typed(subject, value):
        if value in (None, "absent"):
            return words["absent"] if value else ""
        if subject == 0:
            return clock.format(m=value // 60, s=value % 60, t=value)
        return str(value).replace(".", "," if saved[1] == ";" else ".")

    tests = [
        (f"0{i:03}", day, results[n])
        for n, day in enumerate(DAYS)
        for i, results in enumerate(people)
    ]
    wanted = sorted(
        f"{who} {name}@{day}={value if value == 'absent' else format(value, 'g')}"
        for who, day, values in tests
        for name, value in zip(names, values, strict=True)
        if value is not None
    )
    keys = [words["id"], words["date"]]
    wide = [[who, day.strftime(date), typed(0, a), typed(1, b)] for who, day, (a, b) in tests]
    half = len(people)
    rows = {
        "long": [[*keys, words["subject"], words["score"]]]
        + [[*row[:2], headers[i], row[2 + i]] for row in wide for i in (0, 1)],
        "wide": [[*keys, *headers], *wide, [words["total"], "", "", "99"]],
        "two rows": [
            [*keys, headers[0], "<", headers[1], "<"],
            ["^", "^", *[words["score"], words["points"]] * 2],
            *([*row[:3], "60", row[3], "70"] for row in wide),
        ],
        "blocks": [[*keys, *headers], *wide[:half], [""]]
        + [row[::-1] for row in ([*keys, *headers], *wide[half:])],
    }[layout]
    with tempfile.TemporaryDirectory() as folder:
        titles = [["Fitness, by company; all ranks"], [""]] * has_title
        path = save(
            Path(folder, f"a{saved[0]}"), titles + rows, separator=saved[1], line_end=line_end
        )
        records = load(path).records
    assert results_of(records) == wanted


TELLING = [
    "trainee", "subject", "score", "date", "hours", "ID", "姓名", "性别",
    "Sex (1=M)", "年级", "身高", "DOB", "status", "round", "成绩", "得分", "等级",
    "unit", "better", "pass_mark", "name", "Run", "1000米(分.秒)",
    "800米/1000米", "Q1", "3月5日", "补测", "第一次", "备注", "合计", "示例", "K1", "K2",
    "007", "1", "0", "2", "-1", "3.45", "3:45", "25:61:00", "1,234",
    "1e400", "²", "٣", "①", "2026-03-05", "03/04/2026", "31/02/2026",
    "2026-13-45 25:00:00", "男", "F", "GO", "优秀", "缺考", "cm", "(s)", "()",
    ":", "*", "^a$", "/", "4.4E+17", "000000200401130000", "a: b", "", "",
    "", "", ""
]  # fmt: skip
any_cell = st.one_of(
    *[st.sampled_from(TELLING)] * 4,
    st.text(max_size=6),
    st.text("0123456789:.,'\"-/分秒年月日eE ", max_size=22),
)


@settings(max_examples=150)
@given(
    headers=st.sampled_from(
        [
            [],
            ["ID", "Run"],
            ["trainee", "subject", "score"],
            ["subject", "unit"],
            ["学号", "科目", "成绩", "日期"],
            ["ID", "性别", "800米/1000米"],
        ]
    ),
    rows=st.lists(st.lists(any_cell, min_size=1, max_size=6), min_size=1, max_size=6),
    has_company=st.booleans(),
)
def test_any_cells_give_records_or_a_message(headers, rows, has_company):
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder, "a.csv"), [headers + rows[0], *rows[1:]])
        if has_company:
            save(Path(folder, "b.csv"), "ID|Run|Age|note 2\nK1|12:30|20|x")
        with contextlib.suppress(InputError):
            checked = check(folder, Path(folder, "out"))
            for table in checked.tables:
                assert all(0 <= column.n_blank <= table.n_rows for column in table.columns)
            results = checked.records.results
            assert (results["score"].is_not_null() == (results["status"] == "measured")).all()
            assert results["trainee"].is_in(checked.records.trainees["trainee"].implode()).all()
