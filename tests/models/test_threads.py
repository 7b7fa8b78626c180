"""BLAS rounds differently on several threads, so the model must be limited to one whichever thread calls it."""

from concurrent.futures import ThreadPoolExecutor

import scipy.linalg  # noqa: F401  (it brings its own BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from cpmsolve._models import one_thread


def counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def counts_inside():
    with one_thread:
        return counts()


def test_the_limit_holds_in_a_thread_that_was_not_the_first_to_set_it():
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        before = counts()
        assert counts_inside() == pool.submit(counts_inside).result() == counts_inside() == {1}
        assert counts() == before


def test_the_limit_lasts_until_the_last_thread_has_left():
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        before = counts()
        with one_thread:
            pool.submit(one_thread.__enter__).result()
        assert pool.submit(counts).result() == {1}
        pool.submit(one_thread.__exit__).result()
        assert counts() == before
