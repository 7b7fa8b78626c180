import threading
from functools import partial

import joblib
import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment

MEANS = np.random.default_rng(0).random((3, 3))
WORLD = cpm.Game(Assignment(3, 3), cpm.AuditedSum(2)), cpm.Bernoulli(MEANS)


def mixed(**options):
    learners = {"class": cpm.Learner, "unseeded": lambda game: cpm.Thompson(game), "rounds": cpm.PEGE2}
    return cpm.compare(learners, *WORLD, 60, runs=2, seed=1, **options).to_frame()


def test_each_run_is_the_simulation_with_its_seed():
    result = cpm.compare([cpm.Thompson, cpm.PEGE], *WORLD, 15, runs=3, seed=0)
    frame, game = result.to_frame(), WORLD[0]
    assert list(frame.columns) == ["learner", "run", "step", "regret"]
    assert len(set(result.seeds)) == 3
    for kind in cpm.Thompson, cpm.PEGE:
        runs = [cpm.simulate(kind(game, seed=seed), WORLD[1], 15, seed=seed) for seed in result.seeds]
        regrets = [run.regret for run in runs]
        gaps = [run.best.value - run.learner.recommend().solution.x @ MEANS.ravel() for run in runs]
        assert frame[(frame.learner == kind.__name__) & (frame.step == 15)].regret.tolist() == regrets
        assert result.summary().loc[kind.__name__].tolist() == pytest.approx(
            [np.mean(regrets), np.std(regrets, ddof=1) / 3**0.5, np.mean(gaps)]
        )


def test_learners_face_the_same_draws_and_keep_apart_under_one_name():
    frame = cpm.compare([cpm.PEGE, cpm.PEGE], *WORLD, 200, runs=2).to_frame()
    curves = frame.pivot(index=["run", "step"], columns="learner", values="regret")
    assert curves["PEGE"].equals(curves["PEGE (2)"])


def test_a_factory_is_given_the_horizon_unless_it_has_its_own():
    given = set()

    def factory(game, horizon):
        given.add(horizon)
        return cpm.PEGE(game)

    result = cpm.compare([factory, partial(factory, horizon=7)], *WORLD, 10, runs=1)
    assert given == {10, 7}
    assert set(result.summary().index) == {"factory", "factory(horizon=7)"}


@pytest.mark.release
def test_processes_and_threads_give_the_results_of_one_worker():
    alone = mixed()
    assert mixed(n_jobs=2).equals(alone)
    with joblib.parallel_config("threading"):
        assert mixed(n_jobs=3).equals(alone)
    with joblib.parallel_config("multiprocessing", n_jobs=2):
        assert mixed().equals(alone)


def test_an_enclosing_configuration_sets_the_number_of_workers():
    threads = set()

    def factory(game):
        threads.add(threading.current_thread())
        return cpm.PEGE(game)

    with joblib.parallel_config("threading", n_jobs=2):
        cpm.compare([factory], *WORLD, 5, runs=2, n_jobs=1)
        assert threads == {threading.current_thread()}
        cpm.compare([factory], *WORLD, 5, runs=2)
    assert len(threads) > 1


def test_a_wrapper_runs_as_the_learner_inside_it():
    class Wrapper:
        def __init__(self, game, seed):
            inner = cpm.Thompson(game, seed=seed)
            self.game, self.ask, self.tell, self.recommend = game, inner.ask, inner.tell, inner.recommend

    summary = cpm.compare([Wrapper, cpm.Thompson], *WORLD, 20, runs=2, seed=0).summary()
    assert summary.loc["Wrapper"].tolist() == summary.loc["Thompson"].tolist()


@pytest.mark.release
def test_a_dask_cluster_gives_the_results_of_one_worker():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **local
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config("dask"),
    ):
        on_cluster = mixed()
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    assert on_cluster.equals(mixed())


def test_a_short_horizon_for_gcb_warns_once():
    with pytest.warns(UserWarning, match="too short for GCB") as caught:
        cpm.compare([cpm.GCB], *WORLD, 20, runs=3)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("learners", "options", "message"),
    [
        (cpm.PEGE, {}, "list or a dict"),
        ([], {}, "empty"),
        ([cpm.PEGE(WORLD[0])], {}, "classes or functions"),
        ([lambda game: None], {}, "gave None"),
        ([cpm.PEGE], {"runs": 0}, "runs"),
        ([cpm.PEGE], {"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_arguments_are_refused_before_any_run(learners, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cpm.compare(learners, *WORLD, 10**14, **{"runs": 1} | options)


def test_any_key_of_the_dict_names_a_learner():
    game = cpm.Game(cpm.oracles.Subset(3, 1), cpm.SemiBandit())
    learners = {None: cpm.PEGE, ("rate", 2): cpm.PEGE}
    result = cpm.compare(learners, game, cpm.Bernoulli([0.1, 0.5, 0.9]), 5, runs=1, seed=0)
    assert set(result.to_frame()["learner"]) == set(result.summary().index) == {"None", "('rate', 2)"}
