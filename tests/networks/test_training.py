"""Most tests share one design and one set of columns, and so one compilation."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from drillwise.errors import InputError
from drillwise.networks import Design, Encoder, Schedule
from drillwise.networks.kinds import KINDS
from drillwise.networks.training import rehearse, train
from drillwise.progress import watching

SMALL = Design(layers=2, width=16, embedding=4, dropout=0.1)
NOISE = 0.2


def planted(n_rows=3000, n_trainees=40):
    """Simulated scores, in which a trainee's talent and age each act through the subject."""
    random = np.random.default_rng(0)
    trainee, subject = random.integers(n_trainees, size=n_rows), random.integers(4, size=n_rows)
    age, talent = random.normal(size=n_rows), random.normal(size=n_trainees)
    truth = talent[trainee] * (subject - 1) + age * (subject % 2)
    table = pl.DataFrame({"trainee": trainee.astype(str), "subject": subject.astype(str)})
    return table.with_columns(age=age), truth + NOISE * random.normal(size=n_rows)


TABLE, SCORES = planted()
ENCODER = Encoder.fit(TABLE)
FIELDS = ENCODER.encode(TABLE)


def rmse(predicted, scores):
    return np.sqrt(np.mean((predicted - scores) ** 2))


def fitted(design=SMALL, n_rows=2500, scores=SCORES, weights=None, **schedule):
    validation = FIELDS[2500:], scores[2500:]
    return train(
        design, Schedule(**schedule), FIELDS[:n_rows], scores[:n_rows], validation, weights
    )


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_recovers_planted_interactions(kind):
    network = fitted(replace(SMALL, kind=kind), max_epochs=60)
    assert SCORES.std() > 5 * NOISE
    assert rmse(network.predict(FIELDS[2500:]), SCORES[2500:]) < 1.5 * NOISE


def test_ids_that_outnumber_a_batch_are_learnt():
    table, scores = planted(12_000, n_trainees=600)
    fields = Encoder.fit(table).encode(table)
    network = train(SMALL, Schedule(epochs=20), fields[1000:], scores[1000:])
    assert rmse(network.predict(fields[:1000]), scores[:1000]) < 1.6 * NOISE


def test_stopping_keeps_the_best_epoch():
    scores = SCORES + 3 * np.random.default_rng(1).normal(size=len(SCORES))
    network = fitted(scores=scores, patience=12)
    losses = network.validation_losses
    assert len(losses) == len(network.training_losses) == network.best_epoch + 12
    assert rmse(network.predict(FIELDS[2500:]), scores[2500:]) ** 2 == pytest.approx(min(losses))


def test_a_given_number_of_epochs_is_run_and_reported():
    reports = []
    with watching(lambda stage, done, total: reports.append((done, total))):
        network = fitted(scores=np.r_[SCORES[:2500], -SCORES[2500:]], epochs=15)
    assert network.best_epoch == len(network.training_losses) == 15
    assert reports == [(done, 15) for done in range(16)]


def test_a_correction_that_does_not_help_stays_at_zero():
    network = fitted(scores=np.r_[SCORES[:2500] + 5, SCORES[2500:] * 0], start_at_zero=True)
    assert network.best_epoch == 0
    assert not network.predict(FIELDS).any()


def test_rows_count_by_their_weights():
    spoilt = np.arange(3000) % 3 == 0
    network = fitted(scores=SCORES + 50 * spoilt, weights=~spoilt[:2500] * 7.0, epochs=30)
    assert rmse(network.predict(FIELDS[2500:]), SCORES[2500:]) < 2 * NOISE


def test_the_same_seed_gives_the_same_network():
    np.testing.assert_array_equal(*(fitted(epochs=2).predict(FIELDS) for _ in range(2)))


@pytest.mark.parametrize(
    "setting",
    [
        {"seed": 1},
        {"batch": 100},
        {"learning_rate": 0.02},
        {"weight_decay": 5},
        {"shrinkage": 1000},
        {"jitter": 3},
        {"averaging": 0},
        {"design": replace(SMALL, dropout=0.6)},
        {"design": replace(SMALL, residual=False)},
    ],
    ids=str,
)
def test_every_setting_has_an_effect(setting):
    assert (
        rmse(fitted(epochs=3, **setting).predict(FIELDS), fitted(epochs=3).predict(FIELDS)) > 5e-3
    )


def test_the_design_gives_the_sizes():
    weights = fitted(Design(layers=3, width=7, embedding=5), epochs=0).weights
    assert weights["projection"].shape == (3 * 5, 7)
    assert weights["cross_bias"].shape == (3, 3 * 5)
    assert "deep_2" in weights and "deep_3" not in weights


@pytest.mark.parametrize("n_rows", [1, 2, 30, 257])
def test_few_rows_train_and_stay_on_the_scale(n_rows):
    scores = 1e9 + 40 * SCORES[:n_rows]
    network = train(SMALL, Schedule(), FIELDS[:n_rows], scores)
    assert rmse(network.predict(FIELDS[:n_rows]), scores) <= 0.8 * scores.std()
    assert np.abs(network.predict(FIELDS) - scores.mean()).max() <= 5 * np.ptp(scores)


def test_what_was_never_met_counts_as_average():
    network = fitted(epochs=30)

    def predict(trainees, age):
        table = pl.DataFrame({"trainee": trainees}).with_columns(subject=pl.lit("3"), age=age)
        return network.predict(ENCODER.encode(table))

    known = predict(ENCODER.categories["trainee"], 0.0)
    assert known.std() > 1
    assert predict(["new", None], 0.0) == pytest.approx(known.mean(), abs=0.2)
    assert predict(["1"], None) == pytest.approx(predict(["1"], TABLE["age"].mean()), abs=0.02)
    assert abs(predict(["1"], 1e30)) < 20


def test_blank_and_idle_columns_do_no_harm():
    table = TABLE.with_columns(
        age=pl.when(pl.int_range(3000) % 50 > 0).then(pl.col("age") + 1e9),
        constant=1,
        no_number=pl.lit(None, pl.Float64),
        no_text=pl.lit(None, pl.String),
    )
    fields = Encoder.fit(table, n_knots=3).encode(table)
    network = train(SMALL, Schedule(epochs=40), fields[:2500], SCORES[:2500])
    assert rmse(network.predict(fields[2500:]), SCORES[2500:]) < 1.6 * NOISE


@pytest.mark.parametrize("column", ["subject", "age"])
def test_one_sort_of_column_is_enough(column):
    fields = Encoder.fit(TABLE[[column]]).encode(TABLE)
    scores = TABLE[column].cast(float).to_numpy()
    assert rmse(train(SMALL, Schedule(epochs=20), fields, scores).predict(fields), scores) < 0.1


def test_no_columns_give_the_mean():
    fields = Encoder.fit(pl.DataFrame()).encode(TABLE)
    predicted = train(SMALL, Schedule(epochs=3), fields, SCORES).predict(fields)
    assert predicted == pytest.approx(SCORES.mean(), abs=0.05)


def test_rows_ids_and_rates_need_no_new_compilation():
    from drillwise.networks.steps import _run_steps

    fitted(epochs=1)
    before = _run_steps._cache_size()
    table, scores = planted(20_000, n_trainees=5000)
    schedule = Schedule(epochs=2, learning_rate=0.1, seed=5)
    train(replace(SMALL, dropout=0), schedule, Encoder.fit(table).encode(table), scores)
    assert _run_steps._cache_size() == before


@pytest.mark.parametrize("kind", KINDS)
def test_room_for_more_fields_changes_nothing_that_is_learnt(kind):
    tight, roomy = (fitted(replace(SMALL, kind=kind), epochs=2, room=r) for r in [(0, 0), (5, 3)])
    for name, weights in tight.weights.items():
        np.testing.assert_allclose(roomy.weights[name], weights, atol=1e-3, err_msg=name)


def test_a_rehearsal_compiles_for_any_table_that_fits_the_room():
    from drillwise.networks.steps import _run_steps

    schedule = Schedule(epochs=1, room=(5, 3))
    rehearse(SMALL, schedule, len(SCORES))
    before = _run_steps._cache_size()
    for table in (TABLE, TABLE.drop("subject").with_columns(height=SCORES)):
        train(SMALL, schedule, Encoder.fit(table).encode(table), SCORES)
    assert _run_steps._cache_size() == before


def test_unusable_input_is_refused():
    with pytest.raises(InputError, match="diverged"):
        fitted(learning_rate=1e9, epochs=3)
    with pytest.raises(ValueError, match="finite target"):
        fitted(scores=SCORES * np.nan)
    with pytest.raises(ValueError, match="dropout must be"):
        Design(dropout=1)
    with pytest.raises(ValueError, match="kind must be"):
        Design("deepFM")
    with pytest.raises(ValueError, match="batch must be at least 1, not 0"):
        Schedule(batch=0)


def test_another_process_predicts_the_same_without_jax():
    network = fitted(epochs=1)
    script = (
        "import pickle, sys; network, fields = pickle.load(sys.stdin.buffer);"
        "print(network.predict(fields).sum(), {'jax', 'sklearn'} & {*sys.modules})"
    )
    sent = pickle.dumps((network, FIELDS))
    printed = subprocess.check_output([sys.executable, "-c", script], input=sent).split()
    assert float(printed[0]) == pytest.approx(network.predict(FIELDS).sum(), abs=1e-3)
    assert printed[1] == b"set()"


@pytest.mark.parametrize("usable", [True, False])
def test_compilations_are_cached_where_possible(usable, tmp_path):
    if not usable:
        (tmp_path / "cache").touch()
    script = """if True:
        import pathlib, sys, platformdirs
        platformdirs.user_cache_path = lambda *_, **__: pathlib.Path(sys.argv[1])
        import numpy as np
        from drillwise.networks import Design, Fields, Schedule, training
        fields = Fields(np.zeros((2, 1), np.int32), np.zeros((2, 0), np.float32), [1], 0)
        training.train(Design("fm"), Schedule(epochs=1), fields, np.arange(2))
    """
    environment = {name: value for name, value in os.environ.items() if "JAX_COMP" not in name}
    command = [sys.executable, "-c", script, tmp_path / "cache"]
    done = subprocess.run(command, capture_output=True, env=environment, check=True)
    assert b"cache" not in done.stderr
    assert any(tmp_path.rglob("*run_steps*")) == usable
