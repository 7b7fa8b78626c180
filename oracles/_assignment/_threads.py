"""Work in threads, within every limit that the user has set on them."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def in_threads(work: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> list[_Result]:
    """The results in order. No thread outlives the call, so a later fork is safe."""
    count = min(len(jobs), thread_limit()) if len(jobs) > 2 else 1
    if count == 1:
        return [work(job) for job in jobs]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, jobs))


def thread_limit() -> int:
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for variable in "OMP_NUM_THREADS", "NUMBA_NUM_THREADS":
        if (outermost := os.environ.get(variable, "").partition(",")[0].strip()).isdecimal():
            limits.append(int(outermost))
    if min(limits) > 1:
        limits += [pool["num_threads"] for pool in _thread_pools().info() if pool["num_threads"]]
    return max(min(limits), 1)


@cache
def _thread_pools() -> Any:
    """threadpoolctl limits these libraries, and we follow them."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
