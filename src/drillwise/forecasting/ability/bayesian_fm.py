"""Where subjects are many: which kinds of subject suit a trainee.

A Bayesian factorization machine, fitted by variational inference. The priors of trainees'
and subjects' vectors depend on who took what, which tells much before any score is seen.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from drillwise.forecasting.ability.batches import inverted
from drillwise.forecasting.distribution import Floats, Indices
from drillwise.forecasting.options import Task
from drillwise.forecasting.rows import EARLIEST, Findings, Points, day_key

_RANK = 8
_N_TRAITS = 24
_RIDGE = 10.0
_SUBJECT_VARIANCE = 0.05
"""Fixed, since only its product with the trainees' variances matters."""


@dataclass(frozen=True)
class BayesianFM:
    """Vectors have 1 + rank entries. A subject's first is 1, so a trainee's is their level."""

    traits: Floats
    """(n_subjects + 1, n_traits), from who takes each. The last row is for unseen subjects."""
    leanings: Floats
    """From the mean traits of a trainee's subjects to their prior vector."""
    variances: Floats
    """Of trainees' vectors about that prior."""
    vectors: Floats
    squares: Floats
    """The expected outer product of each subject's vector."""
    noise: float

    @classmethod
    def fit(
        cls,
        task: Task,
        points: Points,
        residuals: Floats,
        fold: Indices,
        random: np.random.Generator,
    ) -> tuple[Self, Findings]:
        """The model, and findings for each row from one refitted without its trainee."""
        traits = _traits(points, random)
        vectors = np.hstack([np.ones((len(traits), 1)), 0.3 * traits[:, :_RANK]])
        leanings, variances = np.zeros((_N_TRAITS, 1 + _RANK)), np.full(1 + _RANK, 0.2)
        start = cls(traits, leanings, variances, vectors, _outer(vectors), 1.0)
        fitted = start._improved(points, residuals, n_rounds=20)
        findings: Findings = {}
        for number in np.unique(fold):
            out = fold == number
            others = fitted._improved(points[~out], residuals[~out], n_rounds=5)
            for name, values in others.findings(task, points[out], residuals[out]).items():
                findings.setdefault(name, np.zeros(len(fold)))[out] = values
        return fitted, findings

    def findings(
        self, task: Task, past: Points, residuals: Floats, queries: Points | None = None
    ) -> Findings:
        """For each query, or without queries for each past row."""
        asked = past if queries is None else queries
        keys = day_key(past.person, past.day)
        order = np.argsort(keys, kind="stable")
        until = (asked.person, asked.day) if task == "next" else (asked.person + 1, EARLIEST)
        start = np.searchsorted(past.person[order], asked.person)
        end = np.searchsorted(keys[order], day_key(*until))
        sees_itself = task == "fill" and queries is None

        def seen(values: Floats) -> Floats:
            running = np.zeros((len(values) + 1, *values.shape[1:]))
            np.cumsum(values[order], axis=0, out=running[1:])
            return running[end] - running[start] - (values if sees_itself else 0)

        then, now = (np.minimum(points.subject, len(self.vectors) - 1) for points in (past, asked))
        leanings = self.traits @ self.leanings
        prior = (seen(leanings[then]) + leanings[now]) / (end - start + 1 - sees_itself)[:, None]
        precision = seen(self.squares[then]) / self.noise + np.diag(1 / self.variances)
        pull = seen(self.vectors[then] * residuals[:, None]) / self.noise + prior / self.variances
        parts = np.linalg.solve(precision, pull[..., None])[..., 0] * self.vectors[now]
        return {"level": parts[:, 0], "taste": parts[:, 1:].sum(axis=1)}

    def _improved(self, points: Points, residuals: Floats, n_rounds: int) -> Self:
        person = np.unique(points.person, return_inverse=True)[1]
        places, shape = (person, points.subject), (person.max() + 1, len(self.vectors))
        took = sparse.csr_array((np.ones(len(person)), places), shape)
        scored = sparse.csr_array((residuals, places), shape)
        profiles = took @ self.traits / took.sum(axis=1)[:, None]
        described = np.pad(self.traits, [(0, 0), (0, 1)], constant_values=1)
        model = self
        for _ in range(n_rounds):
            people, covariances, leanings, variances = _posterior(
                _summed(took, model.squares) / model.noise,
                scored @ model.vectors / model.noise,
                profiles,
                model.variances,
            )
            evidence, pull = _summed(took.T, _outer(people) + covariances), scored.T @ people
            subjects, covariances, _, _ = _posterior(
                evidence[:, 1:, 1:] / model.noise,
                (pull[:, 1:] - evidence[:, 1:, 0]) / model.noise,
                described,
                np.full(_RANK, _SUBJECT_VARIANCE),
            )
            vectors = np.pad(subjects, [(0, 0), (1, 0)], constant_values=1)
            squares = _outer(vectors) + np.pad(covariances, [(0, 0), (1, 0), (1, 0)])
            misfit = residuals @ residuals - 2 * np.vdot(pull, vectors) + np.vdot(evidence, squares)
            noise = max(float(misfit) / len(residuals), 1e-3)
            model = type(self)(self.traits, leanings, variances, vectors, squares, noise)
        return model


def _posterior(
    evidence: Floats, pull: Floats, features: Floats, variances: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Vectors with the prior N(features @ slopes, variances): their means and covariances,
    and the slopes and variances that suit them best."""
    covariances = inverted(evidence + np.diag(1 / variances))
    own_variances = np.diagonal(covariances, 0, 1, 2)
    # The slopes are found with the vectors integrated out, one dimension at a time.
    grams = (features.T * (1 - own_variances / variances).T[:, None, :]) @ features
    drawn = np.matvec(covariances, pull).T @ features
    slopes = np.linalg.solve(grams + _RIDGE * np.eye(features.shape[1]), drawn[..., None])[..., 0].T
    prior = features @ slopes
    means = np.matvec(covariances, pull + prior / variances)
    return means, covariances, slopes, ((means - prior) ** 2 + own_variances).mean(axis=0)


def _traits(points: Points, random: np.random.Generator) -> Floats:
    """The leading singular vectors of who took what, by subspace iteration."""
    places = points.person, points.subject
    shape = points.person.max() + 1, points.subject.max() + 2
    took = sparse.csr_array((np.ones(len(points)), places), shape).sign()
    by_person, by_subject = (sparse.diags_array((took.sum(axis=a) + 10) ** -0.5) for a in (1, 0))
    took = by_person @ took @ by_subject
    basis = random.normal(size=(shape[1], _N_TRAITS + 8))
    for _ in range(6):
        basis = np.linalg.qr(took.T @ (took @ basis))[0]
    reduced = took @ basis
    turn, strengths, _ = np.linalg.svd(reduced.T @ reduced)
    traits = (by_subject @ basis @ turn * np.sqrt(strengths))[:, :_N_TRAITS]
    return traits / np.sqrt(np.mean(traits[points.subject] ** 2))


def _summed(weights: sparse.sparray, matrices: Floats) -> Floats:
    return (weights @ matrices.reshape(len(matrices), -1)).reshape(-1, *matrices.shape[1:])


def _outer(vectors: Floats) -> Floats:
    return vectors[:, :, None] * vectors[:, None, :]
