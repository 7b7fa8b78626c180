"""What holds for both `Learner` and `Thompson`, with the dense solver and with the sparse one."""

import copy

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import cpmsolve as cpm
from cpmsolve._models import Additive
from cpmsolve.oracles import MILP, Assignment, Custom, Explicit, Ranking, ShortestPath, Subset
from tests.conftest import at_release
from tests.learners.bayesian import gaps, play, trace

MEANS = np.random.default_rng(0).random((4, 5))
DIAGONAL = 0.15 + 0.7 * np.eye(3)


@pytest.fixture(params=[cpm.Learner, *at_release(cpm.Thompson)])
def make(request):
    return request.param


@pytest.fixture(params=["Learner dense", *at_release("Learner sparse", "Thompson dense", "Thompson sparse")])
def solved(request):
    """A learner, with the solver of small problems or with that of large ones."""
    name, solver = request.param.split()
    make = getattr(cpm, name)
    if solver == "dense":
        return make
    return lambda game, **options: make(game, model=Additive(game.outcomes, dense_limit=0), **options)


def audited(bounds=(0, 1)):
    return cpm.Game(Assignment(4, 5), cpm.AuditedSum(2), bounds)


def cheapest_item(weights):
    if (weights < 0).any():
        raise ValueError("like Dijkstra's algorithm, this takes no negative cost")
    return np.eye(len(weights))[weights.argmin()]


GAMES = {
    "audit": (Assignment(3, 3), cpm.AuditedSum(2), (0, 1), DIAGONAL),
    "audit, partial, either sign": (
        Assignment(3, 3, partial=True),
        cpm.AuditedSum(1),
        (-1, 1),
        2 * DIAGONAL - 1,
    ),
    "total, minimised": (Assignment(3, 3, maximize=False), cpm.TotalReward(), (0, 1), 1 - DIAGONAL),
    "teams": (Assignment(3, 3), cpm.GroupSums({"a": [0, 1], "b": [2], "none": []}), (0, 1), DIAGONAL),
    "bounds of its own": (Subset(3, 1), cpm.SemiBandit(), ([0, 50, 0], [100, 70, 10]), [20, 65, 9]),
    "ranking": (Ranking(3), cpm.TopItems(2), (0, 1), [0.1, 0.9, 0.5]),
    "any vectors": (Explicit([[2, -1], [0, 1], [0.5, 0]]), cpm.TotalReward(), (0, 1), [0.9, 0.2]),
    "argmax alone": (Custom(cheapest_item, 3, maximize=False), cpm.SemiBandit(), (0, 9), [7, 1, 8]),
    "route": (ShortestPath(nx.cycle_graph(4), 0, 2), cpm.TotalReward(), (5, 30), [25, 9, 24, 10]),
}


@pytest.mark.parametrize("name", [*list(GAMES)[::2], *at_release(*list(GAMES)[1::2])])
def test_it_ends_on_the_best_solution(solved, name):
    oracle, feedback, bounds, means = GAMES[name]
    learner = solved(cpm.Game(oracle, feedback, bounds), seed=0)
    play(learner, means, 120)
    assert learner.recommend().solution == oracle.best(np.ravel(means))


def test_the_known_part_of_an_objective_counts(make):
    oracle = MILP(LinearConstraint(np.ones(3), 1, 1), unknown=[0, 1], objective=[0, 0, 0.7])
    learner = make(cpm.Game(oracle, cpm.SemiBandit()), seed=0)
    actions = play(learner, [0.05, 0.1], 25)
    assert learner.recommend().solution.value == pytest.approx(0.7)
    assert sum(action.solution.offset > 0 for action in actions) > 15


def test_a_model_need_only_be_bounded_for_means_within_bounds(make):
    # Each unit sold beyond two is bought in at 1.01, which no price within bounds repays.
    supply = LinearConstraint([[1, -1]], ub=2)
    oracle = MILP(supply, bounds=(0, np.inf), unknown=[0], objective=[0, -1.01])
    learner = make(cpm.Game(oracle, cpm.TotalReward()), prior=[1.0], seed=0)
    play(learner, [0.95], 8)
    assert learner.recommend().solution.x.tolist() == [2]


def test_before_any_data_the_estimate_is_the_middle_or_the_prior(make):
    assert (make(audited((10, 30))).estimate == 20).all()
    assert (make(audited(), prior=MEANS).estimate == MEANS.ravel()).all()


def test_the_same_seed_gives_the_same_actions_whatever_is_read_between(solved):
    quiet, watched = solved(audited(), seed=1), solved(audited(), seed=1)
    for stage in range(4):
        assert trace(play(quiet, MEANS, 11, seed=stage)) == trace(play(watched, MEANS, 11, seed=stage))
        assert watched.estimate.shape == watched.intervals()[0].shape == (20,)
        assert watched.recommend().solution.value > 0
    assert watched.recommend().gap_bound() > 0
    assert trace(play(quiet, MEANS, 10)) == trace(play(watched, MEANS, 10))


def test_a_restored_learner_continues_exactly(solved):
    learner = solved(audited(), seed=1)
    for stage in range(3):
        twin = solved(audited(), seed=2)
        twin.restore(copy.deepcopy(learner.state()))
        assert trace(play(learner, MEANS, 27, seed=stage)) == trace(play(twin, MEANS, 27, seed=stage))
        assert (learner.estimate == twin.estimate).all()


def test_the_units_do_not_matter(solved):
    # Scaling by a power of two leaves even the rounding as it was.
    unit, scaled = solved(audited(), seed=1), solved(audited((0, 128)), seed=1)
    assert trace(play(unit, MEANS, 60)) == trace(play(scaled, 128 * MEANS, 60))
    assert scaled.estimate == pytest.approx(128 * unit.estimate)


def test_every_report_shows_in_the_estimate_at_once(make):
    """Beside a twin that hears the opposite: the estimate before is no yardstick, as a refit moves the prior too."""
    learner = make(audited(), seed=0)
    play(learner, MEANS, 70)
    for _ in range(10):
        action, twin = learner.ask(), copy.deepcopy(learner)
        learner.tell(action, 0)
        twin.tell(action.id, 2)
        assert action.matrix @ learner.estimate < action.matrix @ twin.estimate - 0.1


def test_asks_before_any_tell_spread_their_audits(solved):
    learner = solved(cpm.Game(Assignment(6, 6), cpm.AuditedSum(2)), seed=0)
    play(learner, np.random.default_rng(0).random(36), 60)
    assert len({pair for _ in range(6) for pair in learner.ask().observed[0]}) >= 9


@pytest.mark.parametrize("seed", range(3))
def test_the_first_asks_seldom_audit_a_pair_twice(make, seed):
    learner = make(cpm.Game(Assignment(10, 10), cpm.AuditedSum(3)), seed=seed)
    audits = {tuple(learner.ask().observed[0]) for _ in range(10)}
    assert len(audits) == 10
    assert len(set().union(*audits)) >= 25


def test_late_and_lost_feedback_does_not_stop_it(make):
    learner = make(cpm.Game(Assignment(3, 3), cpm.AuditedSum(2)), seed=0)
    learner.ask()
    learner.cancel(learner.ask())
    play(learner, DIAGONAL, 80, delay=10)
    assert learner.recommend().solution.items == [(0, 0), (1, 1), (2, 2)]


def test_what_is_unavailable_is_left_out_of_that_action_alone(make):
    learner = make(cpm.Game(Subset(["a", "b", "c"], 1), cpm.SemiBandit()), seed=0)
    play(learner, [0.95, 0.5, 0.05], 100)
    assert "a" not in learner.ask(unavailable=["a"]).solution.items
    assert learner.ask().solution.items == ["a"]


def test_an_impossible_ask_changes_nothing(make):
    game = cpm.Game(Subset(3, 2), cpm.SemiBandit())
    refused, twin = make(game, seed=0), make(game, seed=0)
    for stage in range(2):
        assert trace(play(refused, [0.9, 0.5, 0.4], 21, seed=stage)) == trace(
            play(twin, [0.9, 0.5, 0.4], 21, seed=stage)
        )
        with pytest.raises(cpm.Infeasible):
            refused.ask(unavailable=[0, 1])
    assert (refused.estimate == twin.estimate).all()


@pytest.mark.release
def test_the_gap_bound_is_a_belief_that_shrinks_and_stays_as_it_was_given(solved):
    learner = solved(audited(), seed=0)
    first, bound = learner.recommend(), learner.recommend().gap_bound()
    play(learner, MEANS, 300)
    last = learner.recommend()
    assert not last.proved
    assert first.gap_bound() == bound
    assert last.gap_bound() < 0.7 * bound
    assert first.gap_bound(0.5) < first.gap_bound(0.95) < first.gap_bound(0.9999)


@pytest.mark.release
def test_the_gap_bound_holds_where_a_run_stops_because_it_is_small(make):
    game, failures = cpm.Game(Subset(4, 1), cpm.SemiBandit()), 0
    for seed in range(12):
        learner, means = make(game, seed=seed), np.random.default_rng(seed).uniform(0.3, 0.7, 4)
        for stage in range(60):
            play(learner, means, 10, seed=[seed, stage])
            if (best := learner.recommend()).gap_bound() < 0.2:
                break
        assert best.gap_bound() < 0.2
        failures += gaps(game, means, [best.solution])[0] > best.gap_bound()
    assert failures <= 2  # a bound that holds in 95% of runs fails more often than this once in fifty


@pytest.mark.release
def test_intervals_hold_most_means(solved):
    held = []
    for seed in range(5):
        means = np.random.default_rng(seed).random(20)
        learner = solved(audited(), seed=seed)
        play(learner, means, 100, seed=seed)
        low, high = learner.intervals(0.95)
        held += list((low <= means) & (means <= high))
        assert np.mean(high - low) < 0.85
    assert np.mean(held) >= 0.9


def test_a_non_linear_reward_is_refused_with_the_learner_that_takes_it(make):
    oracle = Custom(cheapest_item, 3, reward=lambda x, means: (x @ means) ** 2)
    with pytest.raises(ValueError, match="GCB"):
        make(cpm.Game(oracle, cpm.SemiBandit()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": np.ones(3)}, "prior"),
        ({"prior": np.full(20, 2.0)}, "prior has 2 for .* outside"),
        ({"features": np.ones((3, 2))}, r"features must have shape \(20, k\)"),
        ({"features": np.where(np.arange(20) == 6, np.inf, 1)}, r"features must be finite.*\(1, 1\)"),
        ({"horizon": 0}, "horizon must be at least 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        cpm.Learner(audited(), **options)
