"""The first stage: one trainee's standardised results, taken as jointly Gaussian."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from drillwise.forecasting.ability.bayesian_fm import BayesianFM
from drillwise.forecasting.ability.conditioning import condition
from drillwise.forecasting.ability.covariance import Covariance, is_one_test
from drillwise.forecasting.ability.falls import Falls, Weighed
from drillwise.forecasting.ability.fanning import Fanning
from drillwise.forecasting.ability.first_retest import (
    assume_a_first_retest,
    gaps_in_the_one_test,
    with_assumed_retests,
)
from drillwise.forecasting.ability.gaussian import fit_gaussian
from drillwise.forecasting.ability.mean.basis import round_edges
from drillwise.forecasting.ability.mean.typical import Typical
from drillwise.forecasting.distribution import SHARED, Floats, Indices
from drillwise.forecasting.options import Task
from drillwise.forecasting.rows import Estimate, Findings, Rows, last_before

MANY_SUBJECTS = 25
"""From this many, a few shared abilities no longer describe how subjects go together."""

_TRUSTED = {"own": 1, "related": 1, "asymmetry": 0, "taste": 0, "level": 0}
"""How much each finding moves a forecast, until cross-fitted rows show otherwise."""
_TRUST_PRIOR_SD = 0.2
_SHIFTS = {"own", "related", "asymmetry", "own_alone", "fall_day_shift", "fall_lasting_shift"}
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
        gaussian = fit_gaussian(history, fold, saw_retests, upwards, random)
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
        expected = found["fall_chance"] * found["fall_size"]
        found["unforeseeable"] = (1 - found["fell"]) * (fallen - expected)
        trust = _trust(found, residuals - found["fall_shift"] - found["unforeseeable"])
        model = cls(task, typical, covariance, factorization, trust, saw_retests, falls, fanning)
        return model, found

    def findings(self, history: Rows, queries: Rows, joint: bool = False) -> Findings:
        past, asked, scores = history.points, queries.points, history.standard
        residuals = scores - self.typical.predict(history).mean
        even = residuals / self.fanning.spread(past.subject, scores - residuals)
        covariance = self.covariance if self.saw_retests else with_assumed_retests(self.covariance)
        if self.task == "fill" and not self.saw_retests and self.covariance.log_spans.size == 0:
            asked = gaps_in_the_one_test(past, asked)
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
            assume_a_first_retest(found, self.covariance, queries)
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
        passed_on = ("typical", "variance", "roughness", "loadings", "luck", "wander")
        of_falls = ("fell", "fall_chance", "fall_size")
        return replace(
            Estimate.of(found["typical"]),
            own_results=own,
            related_subjects=mean - found["typical"] - own,
            other=np.zeros(len(mean)),
            typical_level=found["typical"],
            level=mean,
            **{name: found[name] for name in (*passed_on, *of_falls)},
        )


def _has_retests(history: Rows) -> bool:
    """A few make-ups within the one test say little about the next."""
    points = history.points
    pair = points.person * (points.subject.max() + 1) + points.subject
    share = np.mean(last_before(pair, points.day, pair, points.day) >= 0)
    has_other_tests = len(round_edges(history)) or not is_one_test(points)
    return bool(share > (0.02 if has_other_tests else 0.25))


def _times(found: Findings, spread: Floats) -> Findings:
    """From the Gaussian model's even scale back to that of standardised scores."""
    scaled = {name: values * spread for name, values in found.items() if name in _SHIFTS}
    return found | scaled | {"variance": found["variance"] * spread**2}


def _nothing_shared(n_rows: int) -> Findings:
    luck = np.zeros((n_rows, len(SHARED)))
    return {"luck": luck, "wander": np.zeros(n_rows), "assumed": np.zeros(n_rows)}


def _with_falls(found: Findings, falls: Falls | None, rows: Rows) -> Findings:
    """The evidence of a fall gives way to what it means."""
    none = np.zeros(len(rows.points))
    weighed = Weighed(none, none > 0, none, none)
    if falls:
        weighed = falls.weigh(found, rows.upwards[rows.points.subject])
    kept = {name: values for name, values in found.items() if not name.startswith("fall_")}
    shift, fell, chance, size = weighed
    return kept | {
        "fall_shift": shift,
        "fell": 1.0 * fell,
        "fall_chance": chance,
        "fall_size": size,
    }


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
