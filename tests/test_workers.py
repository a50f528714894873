import time
from threading import Barrier, Event, Semaphore

import pytest
import threadpoolctl

import drillwise
from drillwise import workers
from drillwise.simulation import simulate


def test_a_run_searches_for_blas_once_before_any_thread_can_be_importing(monkeypatch):
    searches, limit = [], threadpoolctl.threadpool_limits
    records = simulate(40, 3, 3, complete=True).records
    monkeypatch.setattr(
        threadpoolctl, "threadpool_limits", lambda *given: searches.append(given) or limit(*given)
    )
    before = threadpoolctl.ThreadpoolController()
    usual = before.info()
    drillwise.run(records)
    assert len(searches) == 1
    assert before.info() == usual


@pytest.mark.parametrize("n_cores", [1, 2, 4])
def test_nested_work_keeps_its_order_and_shares_the_cores(n_cores, monkeypatch):
    monkeypatch.setattr(workers, "_N_THREADS", n_cores)
    monkeypatch.setattr(workers, "_spare_cores", spare := Semaphore(n_cores - 1))
    free = Semaphore(n_cores)

    def inner(number):
        assert free.acquire(blocking=False)
        time.sleep(0.002)
        free.release()
        return number

    def outer(start):
        return list(workers.on_threads(inner, range(start, start + 5)))

    answers = workers.on_threads(outer, range(0, 20, 5))
    assert [number for answer in answers for number in answer] == list(range(20))
    with pytest.raises(ZeroDivisionError):
        list(workers.on_threads(lambda number: 1 / number, [3, 0, 2, 1]))
    assert [spare.acquire(blocking=False) for _ in range(n_cores)].count(True) == n_cores - 1


def test_a_lone_piece_leaves_the_spare_cores_to_its_own_work(monkeypatch):
    monkeypatch.setattr(workers, "_N_THREADS", 3)
    monkeypatch.setattr(workers, "_spare_cores", Semaphore(2))
    together = Barrier(3)
    [places] = workers.on_threads(lambda _: {*workers.on_threads(together.wait, [30] * 3)}, [0])
    assert places == {0, 1, 2}


def test_an_error_drops_the_background_work_that_has_not_started(monkeypatch):
    monkeypatch.setattr(workers, "_N_THREADS", 2)
    dropped = Event()
    with pytest.raises(KeyError), workers.in_background() as meanwhile:
        meanwhile(dropped.wait, 30)
        queued = meanwhile(print)
        queued.add_done_callback(lambda _: dropped.set())
        raise KeyError
    assert queued.cancelled()
