import threading

from threadpoolctl import threadpool_info, threadpool_limits

from whowrote.runtime.threads import limit_jobs, thread_map


def test_jobs_caps_threads_and_keeps_the_order():
    with limit_jobs(2):
        results = thread_map(lambda item: (item, threading.get_ident()), range(200))
    assert [item for item, _ in results] == list(range(200))
    assert len({thread for _, thread in results}) <= 2


def test_blas_gets_its_threads_back_when_the_last_caller_leaves(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    with threadpool_limits(2):
        before = threads()
        with limit_jobs(None):
            with limit_jobs(None):
                pass
            assert threads() <= {1}
        assert threads() == before
