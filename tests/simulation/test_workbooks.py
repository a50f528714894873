import polars as pl
import pytest

from drillwise.jobs.inputs import load
from drillwise.language import speaking
from drillwise.simulation import demo_academy
from drillwise.simulation.workbooks import write_workbooks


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
