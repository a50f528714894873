from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from drillwise.errors import InputError
from drillwise.networks import Encoder, Schedule
from drillwise.networks.batches import Batcher
from drillwise.networks.fields import BLANK, UNSEEN


def codes(encoder, values):
    return encoder.encode(pl.DataFrame({"id": values})).codes[:, 0].tolist()


def numbers(values, asked=None, n_knots=0):
    encoder = Encoder.fit(pl.DataFrame({"x": values}), n_knots)
    return encoder.encode(pl.DataFrame({"x": values if asked is None else asked})).numbers[:, 0]


def test_codes_do_not_depend_on_the_rows_asked_about():
    encoder = Encoder.fit(pl.DataFrame({"id": ["c", "a", "b", "a"]}))
    _, b, c = codes(encoder, ["a", "b", "c"])
    assert codes(encoder, ["c", "new", None, "", "b"]) == [c, UNSEEN, BLANK, BLANK, b]


def test_ids_are_text():
    ids = ["7", "007", "12345678901234567", "12345678901234568"]
    encoder = Encoder.fit(pl.DataFrame({"id": ids}))
    seven, padded, long, longer = codes(encoder, ids)
    assert len({seven, padded, long, longer, UNSEEN}) == 5
    assert codes(encoder, [7, 12345678901234568]) == [seven, longer]
    assert codes(encoder, [7.0, np.nan]) == [seven, BLANK]


def test_columns_are_found_by_name():
    table = pl.DataFrame({"type": ["a", "b"], "keys": ["x", "x"], "*": [1, 2], "^y$": [5.0, 3.0]})
    encoder = Encoder.fit(table)
    shuffled = pl.DataFrame([pl.Series("extra", [0, 0]), *reversed(table.get_columns())])
    fields, again = encoder.encode(table), encoder.encode(shuffled)
    assert fields.codes.tolist() == again.codes.tolist() == [[2, 5], [2, 6]]
    assert fields.numbers.tolist() == again.numbers.tolist() == [[-1, 1], [1, -1]]


def test_a_missing_or_changed_column_is_named():
    encoder = Encoder.fit(pl.DataFrame({"age": [1, 2], "unit": ["a", "b"]}))
    with pytest.raises(InputError, match="lacks: unit"):
        encoder.encode(pl.DataFrame({"age": [1]}))
    with pytest.raises(InputError, match="age held numbers"):
        encoder.encode(pl.DataFrame({"age": ["old"], "unit": ["a"]}))


@pytest.mark.parametrize("n_knots", [0, 4])
def test_scale_and_offset_do_not_matter(n_knots):
    values = np.random.default_rng(0).normal(size=200)
    plain = numbers(values, n_knots=n_knots)
    assert plain.std() > 0.5
    for moved in [values + 1e9, values * 1e-9]:
        np.testing.assert_allclose(numbers(moved, n_knots=n_knots), plain, atol=1e-5)


@pytest.mark.parametrize("n_knots", [0, 4])
@pytest.mark.parametrize("values", [[3.0, 3.0], [np.nan, np.nan], [np.inf, 2.0]])
def test_a_column_that_never_varied_has_no_effect(values, n_knots):
    np.testing.assert_array_equal(numbers(values, [-7.0, 3.0, None], n_knots), [0, 0, np.nan])


def test_one_wild_number_leaves_the_others_apart():
    encoded = numbers(np.r_[np.arange(50.0), 1e12])
    assert encoded[:50].std() == pytest.approx(1, abs=0.05)
    assert encoded[50] == 5


def test_knots_lie_on_quantiles():
    encoded = numbers(np.exp(np.arange(9.0)), n_knots=3)
    assert encoded[::2].tolist() == [-1, -0.5, 0, 0.5, 1]


def test_dates_are_numbers_however_stored():
    assert numbers([date(2025, 1, 1), date(2025, 1, 3)], [datetime(2025, 1, 2, 12)]) == [0.5]


@pytest.mark.parametrize("batch", [1, 16, 299, 10**6])
def test_an_epoch_holds_every_row_once_and_a_batch_every_code_once(batch):
    random = np.random.default_rng(0)
    table = pl.DataFrame({str(n): random.integers(n, size=300).astype(str) for n in (3, 40, 900)})
    fields = Encoder.fit(table).encode(table)
    batcher = Batcher(fields, np.arange(300), np.ones(300), Schedule(batch))
    met = []
    for group, n_batches in batcher.epoch(random):
        for index in range(n_batches):
            rows, touched = group.targets[index].astype(int), group.codes[index]
            np.testing.assert_array_equal(touched[group.slots[index]], fields.codes[rows])
            assert np.bincount(touched)[: sum(fields.sizes)].max() == 1
            met += rows[group.weights[index] > 0].tolist()
    assert sorted(met) == list(range(300))
