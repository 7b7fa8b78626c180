"""Loading the compiled code, or failing to, changes the speed and nothing else."""

import os
import tempfile
import threading
from types import SimpleNamespace
from unittest.mock import Mock

import numba
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from threadpoolctl import threadpool_limits

from cpmsolve._cli import main
from cpmsolve.oracles import Assignment
from cpmsolve.oracles._assignment import _automatic, _threads
from cpmsolve.oracles._assignment._jit import _build, _loading
from cpmsolve.oracles._assignment._jit._marks import KERNELS, Kernel


def tied_tables(rng, shape):
    levels = rng.integers(4, size=shape)
    return [np.zeros(shape), levels - 1.0, levels / 10, np.round(np.outer(*map(rng.random, shape)), 1)]


@pytest.mark.release
@pytest.mark.parametrize("shape", [(5, 5), (8, 8), (13, 40), (57, 16), (70, 70)])
def test_ties_break_as_scipy_breaks_them(shape):
    oracle = Assignment(*shape, maximize=False, backend="hungarian")
    for table in tied_tables(np.random.default_rng(0), shape):
        assert oracle.best(table).items == list(zip(*linear_sum_assignment(table), strict=True))


@pytest.mark.release
@pytest.mark.parametrize(
    "options",
    [{}, {"partial": True}, {"demand": 2}, {"capacity": 2, "demand": 3}, {"demand": 4, "min_demand": 1}],
)
def test_a_small_problem_has_the_same_answers_with_and_without_it(options, uncompiled):
    def answers(oracle):
        tables = tied_tables(np.random.default_rng(1), (20, 9))
        found = [one for table in tables for one in [oracle.best(table), *oracle.top(table, 6)]]
        return [(one, one.value) for one in found + oracle.best_many(tables)]

    compiled = answers(Assignment(20, 9, **options, backend="hungarian"))
    uncompiled()
    assert Assignment(20, 9, **options).repeatable
    assert answers(Assignment(20, 9, **options)) == compiled


@pytest.mark.release
@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("limits", [{}, {"demand": [2, 1, 0, 3]}, {"capacity": 2, "demand": 2}])
def test_a_rare_tie_breaks_the_same_way_with_and_without_it(limits, partial, uncompiled):
    rng = np.random.default_rng(7)
    tables = [rng.integers(-3, 12, (4, 4)) + 9 * np.eye(4) * rng.integers(2) for _ in range(50)]
    tables += [(table + table.T) / 10 for table in tables]
    oracle = Assignment(4, 4, **limits, partial=partial, backend="hungarian")
    compiled = [[oracle.best(table), *oracle.top(table, 2)] for table in tables]
    uncompiled()
    assert [[oracle.best(table), *oracle.top(table, 2)] for table in tables] == compiled


@pytest.mark.release
@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("shape", [(300, 300), (270, 700), (700, 270)])
def test_large_tables_equal_scipy_whether_easy_or_hard(shape, partial):
    rng = np.random.default_rng(2)
    for table in (
        rng.random(shape) - 0.01,
        *tied_tables(rng, shape)[1:],
        np.outer(*map(rng.standard_normal, shape)),
    ):
        oracle = Assignment(*shape, partial=partial, maximize=False, backend="hungarian")
        best, clipped = oracle.best(table), table.clip(max=0) if partial else table
        assert oracle.solution(best.x) == best
        assert best.value == pytest.approx(clipped[linear_sum_assignment(clipped)].sum(), abs=1e-10)
    assert not oracle.repeatable


@pytest.mark.release
@pytest.mark.parametrize("noise", [0.0, 0.6, 5.0])
def test_large_sparse_problems_are_as_exact_with_and_without_it(noise, uncompiled, monkeypatch):
    rng, n = np.random.default_rng(3), 600
    allowed = (sparse.random_array((n, n + 5), density=5 / n, rng=rng) + sparse.eye_array(n, n + 5)).tocsr()
    row, col = allowed.tocoo().coords
    costs = (row != col) + np.round(noise * rng.normal(size=len(row)), 1) + 1e-11 * rng.random(len(row))
    table = np.full(allowed.shape, np.inf)
    table[row, col] = costs
    expected = pytest.approx(table[linear_sum_assignment(table)].sum(), abs=2e-12, rel=0)
    assert (
        Assignment(n, n + 5, allowed=allowed, maximize=False, backend="hungarian").best(costs).value
        == expected
    )
    uncompiled()
    monkeypatch.setattr(_automatic.Large, "_scipy_seconds", np.inf)
    assert Assignment(n, n + 5, allowed=allowed, maximize=False).best(costs).value == expected


@pytest.mark.release
@pytest.mark.parametrize(("shape", "options"), [((90, 60), {}), ((270, 270), {"capacity": 2, "demand": 2})])
def test_threads_never_change_an_answer(shape, options, monkeypatch):
    stack = np.random.default_rng(4).integers(50, size=(500_000 // np.prod(shape), *shape)) / 10
    oracle, found = Assignment(*shape, **options, backend="hungarian"), []
    before = threading.active_count()
    for count in 1, 3:
        monkeypatch.setattr(_threads, "thread_limit", lambda count=count: count)
        found.append(oracle.best_many(stack))
    assert found[0] == found[1]
    assert [one.value for one in found[0]] == pytest.approx([oracle.best(table).value for table in stack])
    assert threading.active_count() == before


def test_every_limit_on_threads_is_kept(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "6,2")
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    with threadpool_limits(1):
        assert _threads.thread_limit() == 1
    monkeypatch.setattr(_threads, "_thread_pools", lambda: SimpleNamespace(info=list))
    assert _threads.thread_limit() == 6
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    assert _threads.thread_limit() == 3
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(2))
    assert _threads.thread_limit() == 2


@pytest.mark.parametrize(("cached", "enough"), [(True, 1), (False, 30)])
def test_a_process_waits_for_the_compiler_only_after_spending_as_long(cached, enough, monkeypatch):
    monkeypatch.setattr(_loading, "_is_cached", lambda: cached)
    monkeypatch.setattr(_loading, "_build", lambda: (True, ""))
    clock = iter([0, enough / 2, 0, enough / 2])
    monkeypatch.setattr(_loading, "time", SimpleNamespace(perf_counter=lambda: next(clock)))
    loader = _loading.Loader()
    loader.metered(int)
    assert not loader.ready()
    loader.metered(int)
    assert loader.ready()


@pytest.fixture
def only_kernel(monkeypatch, tmp_path):
    """It compiles in a moment, and stands in for all the others."""

    def double(x: int) -> int:
        return 2 * x

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    kernel = Kernel(double)
    KERNELS.remove(kernel)
    monkeypatch.setattr(_build, "KERNELS", [kernel])
    return kernel


def test_private_options_that_numba_drops_cost_a_warning(only_kernel, monkeypatch):
    monkeypatch.setattr(_build, "PRIVATE_OPTIONS", {"_withdrawn": False})
    with pytest.warns(RuntimeWarning, match="slower without its fastest code.*_withdrawn"):
        assert _loading.Loader().load()
    assert only_kernel.run.signatures
    assert only_kernel.run(4) == 8


@pytest.mark.filterwarnings("error")
def test_a_process_compiles_for_itself_where_no_folder_is_writable(only_kernel, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)  # how numba tries a folder
    assert _loading.Loader().load()
    assert only_kernel.run.signatures
    assert _build.cache_folder() is None


@pytest.mark.filterwarnings("error")
def test_a_cache_that_is_filled_but_read_only_is_used(only_kernel, monkeypatch):
    assert _loading.Loader().load()
    monkeypatch.setattr(tempfile, "TemporaryFile", Mock(side_effect=PermissionError))
    assert _build.cache_folder() is not None
    assert _loading.Loader().load()
    assert (only_kernel.run.stats.cache_hits.total(), only_kernel.run(4)) == (1, 8)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["*.nbi", "*.nbc", "complete_*"])
def test_a_damaged_cache_is_repaired(only_kernel, name):
    assert _loading.Loader().load()
    (file,) = _build.cache_folder().glob(name)
    file.write_bytes(file.read_bytes()[:-5] + bytes(5))
    assert _build.cache_folder() is None
    for hits in 0, 1:
        assert _loading.Loader().load()
        assert (only_kernel.run.stats.cache_hits.total(), only_kernel.run(4)) == (hits, 8)


def test_a_numba_that_compiles_nothing_leaves_the_answers(uncompiled, monkeypatch):
    uncompiled()
    monkeypatch.setattr(_loading.LOADER, "_failed", False)
    monkeypatch.setattr(_build, "build", lambda tuned: 1 / 0)
    table = np.random.default_rng(5).random((300, 300))
    with pytest.warns(RuntimeWarning, match="slower without compiled code"):
        best, second = Assignment(300, 300, maximize=False, backend="hungarian").top(table, 2)
    assert best.value == pytest.approx(table[linear_sum_assignment(table)].sum())
    assert best.value < second.value


@pytest.mark.release
def test_the_kernels_need_nothing_private_of_numba(monkeypatch):
    tables = [np.random.default_rng(6).random((n, n)) for n in (30, 700)]
    expected = [Assignment(*table.shape, backend="hungarian").top(table, 3) for table in tables]
    for kernel in KERNELS:
        monkeypatch.setattr(kernel, "run", kernel.run)
    _build.build(tuned=False)
    assert [Assignment(*table.shape).top(table, 3) for table in tables] == expected


@pytest.mark.release
def test_the_compile_command_fills_the_cache_and_nothing_compiles_later(capsys):
    assert main(["compile"]) == 0
    assert str(_build.cache_folder()) in capsys.readouterr().out
    Assignment(3, 2, backend="hungarian").top(np.broadcast_to(1.0, 6), 2)
    Assignment(300, 300, allowed=np.eye(300), backend="hungarian").top(np.ones(300, int), 2)
    assert [len(kernel.run.signatures) for kernel in KERNELS] == [1] * len(KERNELS)
