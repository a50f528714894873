"""The batched algebra against plain loops and planted truth."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from drillwise.forecasting.ability.batches import inverted, padded, whitening
from drillwise.forecasting.ability.bayesian_fm import BayesianFM
from drillwise.forecasting.ability.conditioning import WINDOW, condition
from drillwise.forecasting.ability.covariance import Covariance
from drillwise.forecasting.ability.mean.effects import Effects
from drillwise.forecasting.ability.mean.terms import Term
from drillwise.forecasting.ability.precision import Blocks, Precision
from drillwise.forecasting.distribution import KNOTS, Distribution
from drillwise.forecasting.rows import Points
from drillwise.forecasting.second_stage.trees import Trees, _grow
from drillwise.networks import Fields


def some_points(random, lengths, n_subjects=3, n_days=6):
    person = np.repeat(np.arange(len(lengths)), lengths)
    day = 30 * random.integers(n_days, size=len(person))
    day = day[np.lexsort((day, person))]
    return Points(person, person, random.integers(n_subjects, size=len(day)), 1.0 * day, day)


def by_loops(covariance, points):
    matrix = np.diag(covariance.noise(points)).astype(float)
    for i, j in np.ndindex(matrix.shape):
        a, b = covariance.kind[points.subject[[i, j]]]
        apart = abs(points.time[i] - points.time[j])
        closeness = [1, np.exp(-apart / np.exp(covariance.log_spans[0])), apart == 0]
        for part, near in enumerate(closeness):
            shared = covariance.loadings[part, a] @ covariance.loadings[part, b]
            own = np.exp(covariance.log_own[part, a]) * (a == b)
            matrix[i, j] += (shared + own) * near * (points.person[i] == points.person[j])
    return matrix


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("task", ["next", "fill"])
def test_conditioning_matches_the_textbook(random, task):
    points = some_points(random, [1, 7, 8, 12])
    covariance, values = Covariance.initial(points, True, random), random.normal(size=len(points))
    matrix, found = (
        by_loops(covariance, points),
        condition(covariance, task, points, values, values),
    )
    for row in range(len(points)):
        seen = points.day < points.day[row] if task == "next" else np.arange(len(points)) != row
        weights = np.linalg.solve(matrix[seen][:, seen], matrix[row, seen])
        own = points.subject[seen] == points.subject[row]
        expected = {
            "own": weights[own] @ values[seen][own],
            "related": weights[~own] @ values[seen][~own],
            "variance": matrix[row, row] - weights @ matrix[row, seen],
        }
        assert {name: found[name][row] for name in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("task", ["next", "fill"])
def test_a_row_is_seen_as_the_query_for_it_would_be(random, task):
    points = some_points(random, [40, 30], n_subjects=30)
    covariance, values = (
        Covariance.initial(points, True, random),
        2 * random.normal(size=len(points)),
    )
    factorization = BayesianFM.fit(task, points, values, points.person, random)[0]

    def findings(past, values, queries=None):
        gaussian = condition(covariance, task, past, values, values, None, queries)
        return gaussian | factorization.findings(task, past, values, queries)

    as_row, others = findings(points, values), np.arange(len(points)) != 20
    for name, found in findings(points[others], values[others], points[20:21]).items():
        np.testing.assert_allclose(found[0], as_row[name][20], atol=1e-4, err_msg=name)


def test_features_of_a_long_history_see_only_earlier_days(random):
    points = some_points(random, [5 * WINDOW], n_days=200)
    covariance, values = Covariance.initial(points, True, random), random.normal(size=len(points))
    middle = points.day[len(points) // 2]
    changed = np.where(points.day >= middle, 9, values)
    before, after = (condition(covariance, "next", points, v, v) for v in (values, changed))
    for name in before:
        kept = points.day <= middle
        np.testing.assert_allclose(before[name][kept], after[name][kept], atol=1e-4, err_msg=name)
    assert WINDOW / 2 < before["all_count"][-1] <= WINDOW


def test_gradients_match_finite_differences(random):
    points = some_points(random, [5, 8])
    covariance, values = Covariance.initial(points, True, random), random.normal(size=len(points))
    rows, real = padded(np.array([0, 5]), np.array([5, 8]))
    for name, gradient in covariance.gradients(points[rows], values[rows] * real, real).items():
        nudge = 1e-3 * random.normal(size=gradient.shape)
        moved = (
            replace(covariance, **{name: getattr(covariance, name) + s}) for s in (nudge, -nudge)
        )
        up, down = (-multivariate_normal(cov=by_loops(c, points)).logpdf(values) for c in moved)
        assert np.vdot(gradient, nudge) == pytest.approx((up - down) / 2, rel=0.01), name


def test_a_planted_covariance_is_recovered(random):
    planted = np.array([[1, 0.7, -0.3], [0.7, 1, 0], [-0.3, 0, 0.5]])
    person, subject = np.indices((3000, 3)).reshape(2, -1)
    points = Points(person, person, subject, 0.0 * person, 0 * person)
    values = random.multivariate_normal(np.zeros(3), planted, 3000).ravel()
    fitted = Covariance.initial(points, True, random).fitted(points, values, random)
    found = np.linalg.inv(fitted.precision(points, np.ones(9000)).times(np.eye(9000, 3))[:3])
    np.testing.assert_allclose(found, planted, atol=0.07)


def test_effects_match_least_squares_and_folds_do_not_see_themselves(random, monkeypatch):
    monkeypatch.setattr("drillwise.forecasting.ability.mean.effects._CONVERGED", 0)
    level, fold = random.integers(5, size=200), np.arange(200) % 2
    terms = [
        Term(level, np.ones((200, 1), np.float32), 5),
        Term(0 * level, random.normal(size=(200, 2)).astype(np.float32), 1),
    ]
    identity = Precision(
        [Blocks(*padded(np.arange(200), np.ones(200, int)), np.ones((200, 1, 1), np.float32))]
    )
    targets, effects = random.normal(size=200) + level, Effects(fold)
    effects.add(terms, [np.full(1, 0.5), np.full(2, 0.5)])
    effects.improve(targets, identity, n_rounds=1)
    design = np.hstack([np.eye(5)[level], terms[1].values])

    def ridge(rows):
        return np.linalg.solve(
            design[rows].T @ design[rows] + 2 * np.eye(7), targets[rows] @ design[rows]
        )

    np.testing.assert_allclose(np.concatenate(effects.values, None), ridge(fold >= 0), atol=1e-3)
    expected = design[fold == 0] @ ridge(fold == 1)
    np.testing.assert_allclose(effects.cross_fitted()[fold == 0], expected, atol=1e-3)


@pytest.mark.parametrize("size", [1, 2, 7, 128])
def test_inverses_match_numpys(random, size):
    factors = random.normal(size=(3, size, 4))
    covariances = factors @ factors.mT + 0.1 * np.eye(size)
    single = covariances.astype(np.float32)
    expected = np.linalg.inv(np.linalg.cholesky(covariances))
    np.testing.assert_allclose(whitening(single), expected, atol=1e-3)
    np.testing.assert_allclose(inverted(single), np.linalg.inv(covariances), atol=5e-3)


def test_each_level_of_a_tree_asks_the_best_question(random):
    answers = random.random((12, 900)) < random.uniform(0.2, 0.8, (12, 1))
    errors, weights = random.normal(size=12) @ answers, random.uniform(0.5, 2, 900)

    def gain(questions):
        leaf = 2 ** np.arange(len(questions)) @ answers[questions]
        leaves = (leaf == number for number in np.unique(leaf))
        return sum((errors @ (weights * rows)) ** 2 / (weights @ rows + 20) for rows in leaves)

    chosen = _grow(answers, errors, weights)
    for level, question in enumerate(chosen):
        best = max(gain([*chosen[:level], other]) for other in range(12))
        assert gain([*chosen[:level], question]) == pytest.approx(best)


def test_trees_find_a_planted_interaction(random):
    codes, numbers = random.integers(3, size=(4000, 1)), random.normal(size=(4000, 3))
    truth = (codes[:, 0] == 1) * (numbers[:, 0] > 0.5) * 2.0
    fields, held = Fields(codes, numbers, [3], 0), np.arange(4000) % 5 == 0
    trees = Trees.fit(fields, truth + random.normal(0, 0.3, 4000), np.ones(4000), held, seed=0)
    assert np.std(trees.predict(fields[held]) - truth[held]) < 0.25 * truth.std()


@pytest.mark.parametrize("higher", [True, False])
def test_chances_agree_with_draws(higher):
    marks = np.array([0.0, 2, 2.5, 5, 9, 10, 11])
    ones, shape = np.ones(len(marks)), np.zeros(len(marks), int)
    skewed = np.expm1(KNOTS / 2)[None]
    counts = Distribution(
        4 * ones, 6 * ones, shape, shape, 0 * ones, 10 * ones, ones, np.empty((7, 0)), skewed
    )
    draws = counts.sample(2000)
    met = draws >= marks[:, None] if higher else draws <= marks[:, None]
    chance = counts.chance_of_meeting(marks, np.full(len(marks), higher))
    np.testing.assert_allclose(chance, met.mean(axis=1), atol=0.002)


@pytest.mark.parametrize(("days_between_trainees", "n_drifts"), [(0, 0), (5, 1)])
def test_time_is_ignored_only_within_one_test(random, days_between_trainees, n_drifts):
    person, subject = np.indices((40, 3)).reshape(2, -1)
    day = subject + days_between_trainees * person
    points = Points(person, person, subject, 1.0 * day, day)
    assert len(Covariance.initial(points, False, random).log_spans) == n_drifts
