import itertools

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve._learners._rounds._certificate import _gap_within
from cpmsolve._problem import Step
from cpmsolve.oracles import Assignment, Explicit, Ranking, Subset
from tests.conftest import at_release

GAMES = {
    "audits": lambda: cpm.Game(Assignment(3, 3), cpm.AuditedSum(2)),
    "totals, minimised": lambda: cpm.Game(Assignment(3, 3, maximize=False), cpm.TotalReward(), (10, 30)),
    "ranking": lambda: cpm.Game(Ranking(4), cpm.TopItems(1)),
}


@pytest.mark.parametrize(
    "oracle", [Ranking(4), Subset(4, 2), Explicit([[2, -1, 0, 1], [0, 3, 1, -2], [1, 1, 1, 1]])], ids=type
)
def test_the_gap_over_a_box_is_never_below_the_enumerated_one(oracle):
    rng, game = np.random.default_rng(0), cpm.Game(oracle, cpm.TotalReward())
    for _ in range(20):
        low, high = np.sort(rng.random((2, 4)), axis=0)
        chosen = oracle.best((low + high) / 2)
        corners = np.array(list(itertools.product(*zip(low, high, strict=True))))
        worst = max(oracle.best(means).value - chosen.x @ means for means in corners)
        bound = _gap_within(Step(game), chosen, (low + high) / 2, low, high)
        assert bound == pytest.approx(worst) if oracle.binary else bound >= worst - 1e-12


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("seeds", [range(1), *at_release(range(1, 10))], ids=str)
def test_proved_bounds_hold_and_shrink(name, seeds):
    game = GAMES[name]()
    for seed in seeds:
        means = np.random.default_rng(seed).uniform(*game.bounds)
        learner, bounds = cpm.BestSearch(game, epsilon=1e-9), []
        for steps in (100, 1000, 20_000):
            cpm.simulate(learner, cpm.Bernoulli(means), steps, seed=seed + steps)
            advice, (low, high) = learner.recommend(), learner.intervals()
            bounds.append(advice.gap_bound())
            assert advice.proved
            assert abs(game.oracle.best(means).value - advice.solution.x @ means) <= bounds[-1] + 1e-9
            assert ((low <= means) & (means <= high)).all()
        assert bounds[-1] < bounds[0] / 2


def test_an_outcome_that_is_not_identified_keeps_all_of_its_bounds():
    learner = cpm.PEGE(GAMES["totals, minimised"]())
    cpm.simulate(learner, cpm.Bernoulli(np.full(9, 12)), 1000, seed=0)
    assert np.array_equal(learner.intervals(), learner.game.bounds)


def test_a_recommendation_does_not_change_with_later_feedback():
    learner, world = cpm.PEGE(GAMES["ranking"]()), cpm.Bernoulli([0.1, 0.4, 0.6, 0.9])
    cpm.simulate(learner, world, 500, seed=0)
    advice = learner.recommend()
    before = advice.gap_bound()
    cpm.simulate(learner, world, 5000, seed=1)
    assert advice.gap_bound(0.99) > advice.gap_bound() == before > learner.recommend().gap_bound()


def test_the_search_stops_within_epsilon_even_on_a_tie():
    search, rng = (
        cpm.BestSearch(cpm.Game(Subset(3, 1), cpm.SemiBandit()), epsilon=0.3),
        np.random.default_rng(0),
    )
    means = np.array([0.8, 0.2, 0.8])
    while not search.done:
        action = search.ask()
        assert action.exploring
        search.tell(action, action.matrix @ (rng.random(3) < means))
    assert search.recommend().gap_bound() <= 0.3
    assert search.ask().solution.items in ([0], [2])
