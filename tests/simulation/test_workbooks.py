from dataclasses import replace

import polars as pl
import pytest

from drillwise.jobs.inputs import load
from drillwise.jobs.standard import with_standard
from drillwise.language import speaking
from drillwise.planning import coming_test
from drillwise.simulation import demo_academy
from drillwise.simulation.workbooks import write_workbooks
from drillwise.simulation.year import lived_through, with_leavers
from drillwise.standards import grade


@pytest.mark.parametrize("language", ["en", "zh-Hans", "zh-Hant"])
def test_workbooks_read_back_as_the_academy_but_for_their_slips(language, tmp_path):
    academy = demo_academy(400)
    write_workbooks(academy, tmp_path, language)
    inputs = load(tmp_path)
    with speaking(language):
        subjects = academy.truth.syllabus.tidy()
    names = dict(zip(academy.tables["subjects"]["subject"], subjects["subject"], strict=True))
    written = academy.records.usable.with_columns(pl.col("subject").replace(names))
    read, same = inputs.records, ["trainee", "subject", "date", "score", "examiner"]
    assert inputs.language == language
    assert read.usable.join(written, on=same, how="anti").is_empty()
    assert written.height - read.usable.height == 4 <= read.problems.height
    assert read.results["round"].n_unique() == 4
    assert read.training.height == academy.records.training.height
    described = ["subject", "better", "pass_mark"]
    assert read.subjects[described].rows() == subjects[described].rows()
    assert inputs.settings.plan.subjects[names["200 m swim"]].capacity == 40


@pytest.mark.parametrize("language", ["en", "zh-Hans", "zh-Hant"])
def test_the_demos_year_is_read_with_no_question(tmp_path, language):
    academy = demo_academy(with_leavers(120), complete=True)
    write_workbooks(academy, tmp_path, language, staying=120)
    inputs, standard = with_standard(load(tmp_path))
    records, planted = (
        inputs.records,
        lived_through(replace(academy, language=language).tables, 120),
    )
    test = coming_test(records, standard, inputs.settings)
    assert (test.rows["trainee"].n_unique(), test.left_out.height, test.has_points) == (
        120,
        3,
        True,
    )
    assert records.trainees["joined"].count() == planted["trainees"]["joined"].count() > 0
    moved = planted["transfers"]["trainee", "unit"].row(0)
    assert moved in records.trainees["trainee", "unit"].rows()
    assert records.profiles["from"].count() == 2
    assert test.rows["on_profile"].sum() == 1
    replaced = grade(records, standard).points.filter(~pl.col("counts"))
    assert replaced.height == planted["retests"].height > 0
