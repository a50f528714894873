"""What is assumed of a second test until there has been one. docs/model.md has the evidence."""

from dataclasses import replace

import numpy as np

from drillwise.forecasting.ability.covariance import Covariance
from drillwise.forecasting.distribution import Floats
from drillwise.forecasting.rows import (
    EARLIEST,
    SAME_TEST_DAYS,
    Findings,
    Points,
    Rows,
    last_before,
)

_COMMON_KEPT, _OWN_KEPT = 0.92, 0.72
"""The shares of variance that last to the next test: of what a trainee's subjects have in common,
and of what is each subject's own."""
_OWN_NOISE, _FADING_DAYS = 0.2, 10.0
"""The rest is noise, or fades over days, so that a test that takes a week is still one."""
FIRST_LUCK = np.array([0.2, 0.15]) ** 2
"""The variance of the whole cohort's change, as a share of that among similar trainees: in all
subjects together, and in each."""


def _practice_gain(days: Floats) -> Floats:
    """What everyone gains from having taken the test before, in standard deviations."""
    return 0.1 * np.exp(-days / 300)


def _recovery(lag: Floats) -> Floats:
    """A poor result repeats less well than a good one, and a very poor one was often a mishap.
    Both are in standard deviations among similar trainees."""
    return 0.05 * np.maximum(lag, 0) + 0.25 * np.maximum(lag - 2, 0)


def with_assumed_retests(covariance: Covariance) -> Covariance:
    """The same covariance within one test, with the usual share of it lasting to the next."""
    own = np.exp(covariance.log_own).sum(axis=0) + np.exp(covariance.log_noise)
    loadings, log_spans = covariance.loadings, covariance.log_spans
    if len(log_spans) == 0:
        common = np.array([_COMMON_KEPT, 1 - _COMMON_KEPT, 0], np.float32)
        loadings = loadings * np.sqrt(common)[:, None, None]
        log_spans = np.log([_FADING_DAYS], dtype=np.float32)
    shares = np.full(len(loadings), 1e-9, np.float32)
    shares[:2] = _OWN_KEPT, 1 - _OWN_KEPT - _OWN_NOISE
    log_own, log_noise = np.log(np.outer(shares, own)), np.log(_OWN_NOISE * own)
    return Covariance(covariance.kind, loadings, log_own, log_noise, log_spans)


def gaps_in_the_one_test(past: Points, asked: Points) -> Points:
    """A subject that the trainee has not taken is asked about as of the test that they took."""
    n_subjects = max(past.subject.max(initial=0), asked.subject.max(initial=0)) + 1
    taken = np.isin(*(it.person * n_subjects + it.subject for it in (asked, past)))
    last = last_before(past.person, past.day, asked.person, np.full(len(asked), -EARLIEST - 1))
    gaps, time, day = ~taken & (last >= 0), asked.time.copy(), asked.day.copy()
    time[gaps], day[gaps] = past.time[last[gaps]], past.day[last[gaps]]
    return replace(asked, time=time, day=day)


def assume_a_first_retest(found: Findings, covariance: Covariance, queries: Rows) -> None:
    """Adds practice, recovery and shared luck to the findings, and marks the rows `assumed`."""
    retested = np.flatnonzero(found["own_gap"] >= 1)
    asked = queries.points[retested]
    upwards, sd = queries.upwards[asked.subject], np.sqrt(covariance.variance(asked))
    found["typical"][retested] += upwards * _practice_gain(found["own_gap"][retested])
    lag = -upwards * found["own_mean"][retested] / sd
    for name in ("own", "own_alone"):
        found[name][retested] += upwards * sd * _recovery(lag)

    assumed = (found["all_gap"] > SAME_TEST_DAYS) & (covariance.log_spans.size == 0)
    assumed[retested] = True
    found["assumed"][assumed], found["asymmetry"][assumed] = 1, 0
    luck = np.outer(assumed * covariance.variance(queries.points), FIRST_LUCK)
    found["luck"][:, :2] = np.maximum(found["luck"][:, :2], luck)
    found["wander"] += luck.sum(axis=1)
