import numpy as np
import polars as pl
import pytest

from drillwise.simulation import simulate, words


def levels(academy):
    """The results, with a `level` in standard deviations, higher being better."""
    sign = pl.when(better="lower").then(-1).otherwise(1)
    level = sign * (pl.col("score") - pl.col("score").mean()) / pl.col("score").std()
    results = academy.tables["results"].join(academy.tables["subjects"], on="subject")
    return results.with_columns(level=level.over("subject"))


def change_by_trainee(academy):
    by_round = levels(academy).pivot(
        "round", index="trainee", values="level", aggregate_function="mean"
    )
    return by_round.sort("trainee").select(pl.col("2026-Q4") - pl.col("2026-Q3")).to_numpy()[:, 0]


def test_the_default_has_the_papers_shape_and_most_pass():
    academy = simulate()
    results = academy.tables["results"]
    assert 19_000 < results.height < 21_000
    assert (results["subject"].n_unique(), results["round"].n_unique()) == (15, 4)
    assert academy.tables["trainees"].height == 3600
    assert 0.75 < academy.truth.pass_rate() < 0.92


@pytest.mark.parametrize("n_subjects", [1, 15, 40])
def test_complete_results_stay_within_their_bounds(n_subjects):
    results = levels(simulate(200, n_subjects, 3, complete=True, training="random"))
    assert results.select("trainee", "subject", "round").n_unique() == 200 * n_subjects * 3
    assert results.filter((pl.col("score") < 0) | (pl.col("score") > pl.col("maximum"))).is_empty()


def test_the_seed_decides():
    first, again, other = (simulate(50, seed=seed).tables["results"] for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(("comments", "change"), [("signal", -0.8), ("noise", 0)])
def test_only_signal_comments_foretell_a_fall(comments, change):
    academy = simulate(1500, complete=True, comments=comments)
    warned = academy.tables["results"].filter(
        pl.col("comment").is_in(words.COMMENTS[0]), round="2026-Q3"
    )
    hurt = academy.tables["trainees"]["trainee"].is_in(warned["trainee"].implode()).to_numpy()
    assert change_by_trainee(academy)[hurt].mean() == pytest.approx(change, abs=0.15)


def test_planted_declines_and_biases_show_in_the_results():
    academy = simulate(1500, complete=True, declines=0.05, examiner_bias=0.5)
    assert change_by_trainee(academy)[academy.truth.declined].mean() < -1.2
    marking = levels(academy).group_by("examiner").agg(pl.mean("level")).sort("examiner")
    assert marking["level"].to_numpy() == pytest.approx(academy.truth.examiner_bias, abs=0.12)


def test_the_log_can_favour_the_weakest():
    def level_of_the_trained(training):
        academy = simulate(300, complete=True, training=training)
        last_period = academy.tables["training"].filter(pl.col("date").dt.month() == 12)
        before = levels(academy).filter(round="2026-Q3")
        return before.join(last_period, on=["trainee", "subject"])["level"].mean()

    assert level_of_the_trained("weakest") < -0.6
    assert abs(level_of_the_trained("random")) < 0.15


def test_hours_move_the_next_test_by_the_true_trainability():
    truth = simulate(200).truth
    none, one = np.zeros((200, 15)), np.ones((200, 15))
    gain = truth.expected_level(one) - truth.expected_level(none)
    assert gain[0] == pytest.approx(truth.trainability, abs=1e-6)
    assert truth.pass_rate(one) > truth.pass_rate() > truth.pass_rate(none)


def test_the_pass_rate_is_that_of_drawn_tests():
    academy = simulate(200)
    truth, subjects = academy.truth, academy.tables["subjects"]
    best = truth.best_hours()
    assert (best.sum(axis=1) == 6).all() and best.max() == 3
    lead = truth.next_test(best, n_draws=200) - subjects["pass_mark"].to_numpy()
    met = np.where(subjects["better"] == "higher", lead >= 0, lead <= 0)
    assert truth.pass_rate(best) == pytest.approx(met.all(axis=2).mean(), abs=0.004)
    assert truth.pass_rate(best) > truth.pass_rate() + 0.03
