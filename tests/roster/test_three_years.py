import polars as pl
import pytest
from roster.university import University

import drillwise
from drillwise.jobs.inputs import load
from drillwise.jobs.standard import with_standard
from drillwise.planning import coming_test
from drillwise.planning.graduation import with_graduation_chances
from drillwise.reports.results import make_pack
from drillwise.standards import grade

VERDICT = ["trainee", "round", "study_year", "total", "grade", "passed"]


@pytest.mark.parametrize("keeps_old_rosters", [False, True])
def test_no_past_verdict_changes_and_no_leaver_is_listed(tmp_path, keeps_old_rosters):
    university, known = University(tmp_path, keeps_old_rosters=keeps_old_rosters), set()

    def look():
        inputs, standard = with_standard(load(tmp_path))
        grades = grade(inputs.records, standard)
        test = coming_test(inputs.records, standard, inputs.settings)
        verdicts = set(grades.totals.drop_nulls("total").select(VERDICT).rows())
        assert known <= verdicts
        known.update(verdicts)
        here = {it.id for it in university.here}
        pack = make_pack(inputs.records, standard, grades, test)
        for listed in (test.rows, grades.outstanding, pack.entries):
            assert set(listed["trainee"]) <= here
        units = dict(inputs.records.trainees.select("trainee", "unit").rows())
        assert all(units[it.id] == it.group for it in university.here)
        return grades, test

    for year in (2024, 2025, 2026):
        university.open_year(year)
        if known:  # the roster is promoted before any test of the new year
            look()
        university.hold_tests(after_intake=look if year == 2026 else lambda: None)
        grades, _ = look()
        now = grades.totals.filter(pl.col("date").dt.year() == year)
        wanted = {(it.id, year - it.intake + 1) for it in university.here}
        assert set(now.select("trainee", "study_year").rows()) == wanted
        assert now["total"].null_count() == 0
        assert 0.5 < now["passed"].mean() < 0.95
        assert "missing" not in grades.outstanding["reason"]


def test_graduates_get_no_hours_and_seniors_get_their_chance(tmp_path):
    university = University(tmp_path)
    for year in (2024, 2025, 2026):
        university.open_year(year)
        university.hold_tests()
    (tmp_path / "drillwise.toml").write_text(
        'standard = "cn-2014-university"\nnext_test = 2027-10-15'
    )
    planned = drillwise.plan(tmp_path)
    staying = {it.id for it in university.here if it.intake > 2023}
    assert set(planned.outlook.trainees["trainee"]) == staying
    assert set(planned.plan.hours["trainee"]) <= staying

    records, standard = planned.inputs.records, planned.standard
    grades = with_graduation_chances(grade(records, standard), records, standard, planned.outlook)
    seniors = grades.graduation.drop_nulls("chance").join(planned.outlook.trainees, on="trainee")
    assert set(seniors["trainee"]) == {it for it in staying if it.startswith("2024")}
    margin = pl.col("total_right") - pl.col("needed")
    assert seniors.filter(margin > 25)["chance"].min() > 0.9
    assert seniors.filter(margin < 0)["chance"].max() < 0.6
