import threadpoolctl

import drillwise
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
