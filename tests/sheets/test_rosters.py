"""Who is here, in which unit and with which limits, as sheets say it."""

import datetime

from sheets.made import expected, results_of, save

from drillwise.jobs.inputs import load


def test_a_roster_gives_statuses_dates_and_job_codes(tmp_path):
    save(tmp_path / "a.csv", "学号|跳绳\nA1|120")
    roster = "学号|姓名|学籍状态|离校日期|MOS\nA1|甲|在读||11B\nA2|乙|已退学|2026-03-05|92Y"
    save(tmp_path / "名册.csv", roster)
    assert load(tmp_path).records.trainees["name", "status", "left", "mos"].rows() == [
        *[("甲", "active", None, "11B"), ("乙", "left", datetime.date(2026, 3, 5), "92Y")]
    ]


def test_a_tidy_status_of_another_kind_stays_an_attribute(tmp_path):
    save(tmp_path / "results.csv", "trainee|subject|score|test_type\na|x|1|indoor")
    save(tmp_path / "trainees.csv", "trainee|status|left\na|full-time|31.5")
    records = load(tmp_path).records
    assert records.trainees["status", "status_", "left_"].row(0) == (None, "full-time", 31.5)
    assert records.results["test_type", "test_type_"].row(0) == (None, "indoor")


def test_units_nest_and_a_repeated_name_gets_its_path(tmp_path):
    save(tmp_path / "roster.csv", "ID|Squad|Company|Platoon\nK1|1|A|1st\nK2|1|A|2nd")
    save(tmp_path / "a.csv", "ID|Squad|Dips\nK1|1|9\nK2|1|4")
    trainees = load(tmp_path).records.trainees
    assert trainees["_units"].to_list() == [["A", "1st", "1"], ["A", "2nd", "1"]]
    assert trainees["unit"].to_list() == ["A / 1st / 1", "A / 2nd / 1"]


def test_alternate_events_give_results_and_profiles(tmp_path):
    text = """
        ID|Date|Test Type|HRP|2MR|Alternate Event|Alternate Time
        K1|2026-04-14|Record|30||5 km row|25:00
        K2|2026-04-14|Diagnostic|31||12 km bike|NO-GO
        K3|2026-04-14|Record|32|17:00||
        K4|2026-04-14|Record|33||5 km row|GO
    """
    records = load(save(tmp_path / "a.xlsx", text)).records
    assert "K1 5 km row@2026-04-14=1500" in results_of(records)
    assert records.profiles["trainee", "instead", "_passed"].rows() == [
        *[("K1", "5 km row", None), ("K2", "12 km bike", False), ("K4", "5 km row", True)]
    ]
    assert records.results.filter(test_type="diagnostic")["trainee"].to_list() == ["K2"]
    assert records.problems.is_empty()


def test_a_table_of_profiles(tmp_path):
    save(tmp_path / "a.csv", "ID|2-mile run\nK1|17:00")
    save(tmp_path / "limits.xlsx", "ID|Event|Start date|End date\nK1|2 mile run|2026-03-05|")
    save(tmp_path / "profiles.csv", "trainee|subject|instead\nK1|Plank|Leg tuck")
    records = load(tmp_path).records
    assert results_of(records) == expected("K1 2-mile run=1020")
    assert records.profiles["subject", "from", "instead"].rows() == [
        *[("2-mile run", datetime.date(2026, 3, 5), None), ("Plank", None, "Leg tuck")]
    ]


def test_a_roster_is_dated_by_its_title(tmp_path):
    save(tmp_path / "a.csv", "ID|Dips\nK1|9")
    save(tmp_path / "b.xlsx", "Roster as of 2026-09-01\nID|Name|Unit\nK1|Ash|A")
    listings = load(tmp_path).records.listings.filter("is_roster")
    assert listings["date"].to_list() == [datetime.datetime(2026, 9, 1)]


def test_a_transfer_between_platoons_of_one_name_is_kept(tmp_path):
    save(tmp_path / "a.csv", "ID|Date|Dips\nK1|2026-03-05|9\nK2|2026-03-05|4")
    for day, company in (("2026-01-05", "A"), ("2026-06-05", "B")):
        save(tmp_path / f"Roster {day}.csv", f"ID|Company|Platoon\nK1|{company}|1st\nK2|A|1st")
    save(tmp_path / "zz 2025-01-05.csv", "ID|Company|Platoon|Dips\nK1|A|1st|8")
    assert load(tmp_path).records.trainees["unit"].to_list() == ["B / 1st", "A / 1st"]


def test_an_attribute_of_one_day_is_marked_as_changing(tmp_path):
    save(tmp_path / "1.csv", "ID|Date|Major|Waist|Dips\nK1|2026-03-05|Law|80|9")
    save(tmp_path / "2.csv", "ID|Date|Major|Waist|Room|Dips\nK1|2026-06-05|Law|84|B|7")
    assert load(tmp_path).records.changing == {"Waist", "Room"}
