"""Small records and standards, written the way a test reads best."""

import csv
import datetime
from pathlib import Path

import numpy as np
import polars as pl

from drillwise.records import build_records
from drillwise.standards import read_standard
from drillwise.standards.ladders import round_half_up

DAY = datetime.date(2026, 10, 15)
STUDENT = {"sex": "M", "study_year": 1, "height_cm": 175, "weight_kg": 68}
EXAMPLE = {
    "肺活量": 4300,
    "50米跑": 7.1,
    "坐位体前屈": 17.7,
    "立定跳远": 248,
    "引体向上": 15,
    "1000米跑": 222,
}
SOLDIER = {"sex": "M", "age": 20}
SIXTIES = {"MDL": 150, "HRP": 15, "SDC": 148, "PLK": 90, "2MR": 1197}


def table(rows):
    return pl.DataFrame(rows, infer_schema_length=None, strict=False)


def results_of(trainee, scores, **more):
    """A text in place of a score is a status."""
    return [
        {"trainee": trainee, "subject": subject, "date": DAY, "round": "autumn"}
        | ({"score": None, "status": score} if isinstance(score, str) else {"score": score})
        | more
        for subject, score in scores.items()
    ]


def records_of(results, roster=None, subjects=None):
    trainees = roster and table([{"trainee": name, **row} for name, row in roster.items()])
    subjects = subjects and table([{"subject": name, **row} for name, row in subjects.items()])
    return build_records(table(results), trainees, subjects)


def one_trainee(scores, who=None, subjects=None):
    return records_of(results_of("a", scores), {"a": who or {}}, subjects)


def standard_of(text):
    lines = csv.reader(line.strip() for line in text.strip().splitlines())
    rows = [
        [(f"{chr(65 + column)}{row}", cell) for column, cell in enumerate(line)]
        for row, line in enumerate(lines, 1)
    ]
    return read_standard([(None, rows)], Path("own.csv"))


def outcome(scorer, scores):
    """(n_trainees, n_draws) totals and passes, by a plain loop over the scorer's parts."""
    total = np.repeat(scorer.fixed[:, None], scores.shape[1], axis=1)
    passed = np.repeat(scorer.fixed_ok[:, None], scores.shape[1], axis=1)
    for owner, added, allowed in zip(scorer.owner, *scorer.parts(scores), strict=True):
        total[owner] += added
        passed[owner] &= allowed
    passed &= total >= scorer.pass_total[:, None]
    total[~scorer.judged] = np.nan
    return round_half_up(total, scorer.decimals), passed
