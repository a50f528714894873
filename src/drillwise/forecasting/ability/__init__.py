"""The first stage: one trainee's standardised results, taken as jointly Gaussian."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from drillwise.forecasting.ability.basis import Basis
from drillwise.forecasting.ability.bayesian_fm import BayesianFM
from drillwise.forecasting.ability.conditioning import condition
from drillwise.forecasting.ability.covariance import Covariance
from drillwise.forecasting.ability.effects import Effects
from drillwise.forecasting.ability.falls import Falls, Weighed, find_falls
from drillwise.forecasting.ability.fanning import Fanning
from drillwise.forecasting.ability.first_retest import FIRST_LUCK, practice_gain, recovery
from drillwise.forecasting.ability.precision import Precision
from drillwise.forecasting.ability.typical import Typical
from drillwise.forecasting.distribution import SHARED, Floats, Indices
from drillwise.forecasting.options import Task
from drillwise.forecasting.rows import (
    EARLIEST,
    SAME_TEST_DAYS,
    Estimate,
    Findings,
    Points,
    Rows,
    last_before,
)

MANY_SUBJECTS = 25
"""From this many, a few shared abilities no longer describe how subjects go together."""

_TRUSTED = {"own": 1, "related": 1, "asymmetry": 0, "taste": 0, "level": 0}
"""How much each finding moves a forecast, until cross-fitted rows show otherwise."""
_TRUST_PRIOR_SD = 0.2
_FEW_TRAINEES = 300
"""With fewer, a covariance flatters the trainees that it was fitted on."""


@dataclass(frozen=True)
class Ability:
    task: Task
    typical: Typical
    covariance: Covariance
    factorization: BayesianFM | None
    trust: dict[str, float]
    saw_retests: bool
    falls: Falls | None = None
    fanning: Fanning = field(default_factory=Fanning)

    @classmethod
    def fit(
        cls, task: Task, history: Rows, fold: Indices, random: np.random.Generator
    ) -> tuple[Self, Findings]:
        """The model, and findings for each row as if it had been a query."""
        points, scores = history.points, history.standard
        saw_retests = _has_retests(history)
        upwards = history.upwards if task == "next" and saw_retests else None
        gaussian = _fit_gaussian(history, fold, saw_retests, upwards, random)
        typical, fanning, covariance, residuals, fallen, unknown = gaussian
        spread = fanning.spread(points.subject, scores - residuals)
        even, steady = residuals / spread, (residuals - fallen) / spread

        def conditioned(covariance: Covariance, rows: Indices | slice) -> Findings:
            return condition(covariance, task, points[rows], even[rows], scores[rows], upwards)

        found = conditioned(covariance, slice(None))
        if np.ptp(fold) and len(np.unique(points.person)) < _FEW_TRAINEES:
            for number in np.unique(fold):
                out, kept = np.flatnonzero(fold == number), np.flatnonzero(fold != number)
                without = covariance.fitted(points[kept], steady[kept], random, again=True)
                for name, values in conditioned(without, out).items():
                    found[name][out] = values
        found = _times(found, spread)
        found["typical"] = scores - residuals
        found["variance"] += unknown
        found |= _nothing_shared(len(scores))

        factorization = None
        if len(np.unique(points.subject)) >= MANY_SUBJECTS and np.ptp(fold):
            factorization, suited = BayesianFM.fit(task, points, residuals, fold, random)
            found |= suited
        falls = Falls.fit(found, residuals, points, fallen) if upwards is not None else None
        found = _with_falls(found, falls, history)
        # What later stages are to learn from: a new fall counts as the average of them.
        found["unforeseeable"] = ~found["fell"] * (
            fallen - found["fall_chance"] * found["fall_size"]
        )
        trust = _trust(found, residuals - found["fall_shift"] - found["unforeseeable"])
        return cls(
            task, typical, covariance, factorization, trust, saw_retests, falls, fanning
        ), found

    def findings(self, history: Rows, queries: Rows, joint: bool = False) -> Findings:
        past, asked, scores = history.points, queries.points, history.standard
        residuals = scores - self.typical.predict(history).mean
        even = residuals / self.fanning.spread(past.subject, scores - residuals)
        covariance = self.covariance if self.saw_retests else self.covariance.with_assumed_retests()
        if self.task == "fill" and not self.saw_retests and self.covariance.log_spans.size == 0:
            asked = _gaps_in_the_one_test(past, asked)
        upwards = history.upwards if self.falls else None
        found = condition(covariance, self.task, past, even, scores, upwards, asked, joint)
        typical = self.typical.predict(queries)
        found = _times(found, self.fanning.spread(asked.subject, typical.mean))
        found |= _nothing_shared(len(asked))
        found["typical"], found["luck"] = typical.mean, typical.unknown.copy()
        found["luck"][:, :2] += typical.wander
        found["wander"] = typical.wander.sum(axis=1)
        found["variance"] += typical.unknown.sum(axis=1)
        if not self.saw_retests:
            _assume_a_first_retest(found, self.covariance, queries)
        if self.factorization:
            found |= self.factorization.findings(self.task, past, residuals, asked)
        return _with_falls(found, self.falls, queries)

    def estimate(self, found: Findings) -> Estimate:
        """A trainee's results in the subject get the credit for all that they alone would show."""
        shift = sum(weight * found[name].astype(float) for name, weight in self.trust.items())
        own = found["own_alone"] + found["fall_shift"] * (found["own_count"] > 0)
        mean = found["typical"] + shift + found["fall_shift"]
        has_only_own = (found["own_count"] == found["all_count"]) & (found["own_count"] > 0)
        own = np.where(has_only_own, mean - found["typical"], own)
        return replace(
            Estimate.of(found["typical"]),
            own_results=own,
            related_subjects=mean - found["typical"] - own,
            other=np.zeros(len(mean)),
            typical=found["typical"],
            typical_level=found["typical"],
            level=mean,
            **{name: found[name] for name in _PASSED_ON},
        )


_PASSED_ON = (
    "variance",
    "roughness",
    "loadings",
    "luck",
    "wander",
    "fell",
    "fall_chance",
    "fall_size",
)


def _has_retests(history: Rows) -> bool:
    points = history.points
    pair = points.person * (points.subject.max() + 1) + points.subject
    return bool(np.mean(last_before(pair, points.day, pair, points.day) >= 0) > 0.02)


def _gaps_in_the_one_test(past: Points, asked: Points) -> Points:
    """A subject that the trainee has not taken is asked about as of the test that they took."""
    n_subjects = max(past.subject.max(initial=0), asked.subject.max(initial=0)) + 1
    taken = np.isin(*(it.person * n_subjects + it.subject for it in (asked, past)))
    last = last_before(past.person, past.day, asked.person, np.full(len(asked), -EARLIEST - 1))
    gaps, time, day = ~taken & (last >= 0), asked.time.copy(), asked.day.copy()
    time[gaps], day[gaps] = past.time[last[gaps]], past.day[last[gaps]]
    return replace(asked, time=time, day=day)


def _times(found: Findings, spread: Floats) -> Findings:
    """From the Gaussian model's even scale back to that of standardised scores."""
    shifts = {
        "own",
        "related",
        "asymmetry",
        "own_alone",
        "fall_day_shift",
        "fall_lasting_shift",
    } & found.keys()
    scaled = {name: found[name] * spread for name in shifts}
    return found | scaled | {"variance": found["variance"] * spread**2}


def _nothing_shared(n_rows: int) -> Findings:
    luck = np.zeros((n_rows, len(SHARED)))
    return {"luck": luck, "wander": np.zeros(n_rows), "assumed": np.zeros(n_rows)}


def _assume_a_first_retest(found: Findings, covariance: Covariance, queries: Rows) -> None:
    retested = np.flatnonzero(found["own_gap"] >= 1)
    asked = queries.points[retested]
    upwards, sd = queries.upwards[asked.subject], np.sqrt(covariance.variance(asked))
    found["typical"][retested] += upwards * practice_gain(found["own_gap"][retested])
    for name in ("own", "own_alone"):
        found[name][retested] += (
            upwards * sd * recovery(-upwards * found["own_mean"][retested] / sd)
        )

    assumed = (found["all_gap"] > SAME_TEST_DAYS) & (covariance.log_spans.size == 0)
    assumed[retested] = True
    found["assumed"][assumed], found["asymmetry"][assumed] = 1, 0
    luck = np.outer(assumed * covariance.variance(queries.points), FIRST_LUCK)
    found["luck"][:, :2] = np.maximum(found["luck"][:, :2], luck)
    found["wander"] += luck.sum(axis=1)


def _with_falls(found: Findings, falls: Falls | None, rows: Rows) -> Findings:
    """The evidence of a fall gives way to what it means."""
    none = np.zeros(len(rows.points))
    weighed = Weighed(none, none > 0, none, none)
    if falls:
        weighed = falls.weigh(found, rows.upwards[rows.points.subject])
    kept = {name: values for name, values in found.items() if not name.startswith("fall_")}
    shift, fell, chance, size = weighed
    return kept | {"fall_shift": shift, "fell": fell, "fall_chance": chance, "fall_size": size}


class _Gaussian(NamedTuple):
    typical: Typical
    fanning: Fanning
    covariance: Covariance
    residuals: Floats
    fallen: Floats
    """The part of each residual that is a fall, which the fit leaves out."""
    unknown: Floats
    """The variance owed to groups that nobody else is in."""


def _fit_gaussian(
    history: Rows,
    fold: Indices,
    saw_retests: bool,
    upwards: Floats | None,
    random: np.random.Generator,
) -> _Gaussian:
    """The mean and the covariance in turn, since each is best fitted knowing the other."""
    points, scores = history.points, history.standard
    basis, regressors = Basis.fit(history, saw_retests)
    typical, effects = Typical.start(basis, regressors), Effects(fold)

    def residuals_of(typical: Typical, precision: Precision, n_rounds: int) -> Floats:
        new = typical.groupings[len(effects.terms) :]
        effects.add([grouping.term(regressors) for grouping in new], [g.variance for g in new])
        effects.improve(scores, precision, n_rounds)
        return scores - effects.cross_fitted()

    covariance = Covariance.initial(points, saw_retests, random)
    precision = covariance.precision(points, np.ones(len(scores), np.float32))
    residuals = residuals_of(typical, precision, n_rounds=2)
    fallen = np.zeros(len(scores))
    if upwards is not None:
        fallen = find_falls(points, residuals, precision, upwards)
        scores, residuals = scores - fallen, residuals - fallen
    fanning = Fanning.fit(points.subject, scores - residuals, residuals)
    spread = fanning.spread(points.subject, scores - residuals)
    covariance = covariance.fitted(points, residuals / spread, random)
    precision = covariance.precision(points, spread)
    surprises = precision.times(residuals_of(typical, precision, n_rounds=1)[:, None])[:, 0]
    typical = typical.grown(regressors, surprises)
    residuals = residuals_of(typical, precision, n_rounds=5)
    typical = typical.solved(effects, regressors, history)
    unknown = typical.given(effects.terms, points).unknown.sum(axis=1)
    return _Gaussian(typical, fanning, covariance, residuals + fallen, fallen, unknown)


def _trust(found: Findings, residuals: Floats) -> dict[str, float]:
    """A ridge regression, in which wild residuals count as merely large ones."""
    names = [name for name in _TRUSTED if name in found]
    prior, spread = np.array([_TRUSTED[name] for name in names]), np.sqrt(found["variance"])
    findings = np.column_stack([found[name] / spread for name in names])
    left = np.clip(residuals / spread - findings @ prior, -4, 4)
    change = np.linalg.solve(
        findings.T @ findings + np.eye(len(names)) / _TRUST_PRIOR_SD**2, left @ findings
    )
    return dict(zip(names, (prior + change).tolist(), strict=True))
