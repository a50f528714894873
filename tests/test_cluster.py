import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import polars as pl
import pytest
from distributed import LocalCluster
from polars.testing import assert_frame_equal

import drillwise
from drillwise import workers
from drillwise.forecasting import shards
from drillwise.simulation import simulate
from drillwise.workers import spread, using_cluster

ACADEMY = simulate(150, 4, 3, complete=True)


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        yield cluster.scheduler_address


def answers():
    planned = drillwise.plan(ACADEMY.records)
    return planned.outlook.rows, planned.plan.hours


def test_a_cluster_gives_the_local_answer_even_if_a_worker_dies(address, tmp_path, monkeypatch):
    witness = tmp_path / "died"

    def die_once(work, piece):
        try:
            witness.touch(exist_ok=False)
        except FileExistsError:
            return work(piece)
        os._exit(1)

    monkeypatch.setattr(shards, "ROWS_A_SHARD", 800)
    local = answers()
    with using_cluster(address):
        assert os.getpid() not in set(spread(lambda _: os.getpid(), range(4)))
        executor = workers._cluster.get()
        send = executor.map
        executor.map = lambda work, pieces: send(partial(die_once, work), pieces)
        remote = answers()
    assert witness.exists()
    for here, there in zip(local, remote, strict=True):
        assert_frame_equal(here, there)


def test_workers_receive_no_name_or_id():
    sent = []

    class Recorder(ThreadPoolExecutor):
        def map(self, work, pieces):
            sent.append(pickle.dumps((work, pieces)))
            return super().map(work, pieces)

    tables = dict(ACADEMY.tables)
    for name in ("results", "trainees"):
        tables[name] = tables[name].with_columns(trainee="PRIVATE" + pl.col("trainee"))
    tables["trainees"] = tables["trainees"].with_columns(name="PRIVATE" + pl.col("name"))
    tables["results"] = tables["results"].with_columns(pl.col("examiner", "comment") + "PRIVATE")
    with Recorder() as recorder:
        token = workers._cluster.set(recorder)
        try:
            drillwise.run(tables)
            drillwise.evaluate(tables, kind="fm")
        finally:
            workers._cluster.reset(token)
    assert len(sent) >= 5
    assert not any(b"PRIVATE" in message for message in sent)
