"""Problems on which a learner could settle on a bad solution for good, and be sure of it."""

import math

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import cpmsolve as cpm
from cpmsolve.oracles import MILP, Assignment, Subset

INF = math.inf
MIXED = [0, -INF, 0, -INF], INF
ONE_SOLD = MILP(LinearConstraint(np.ones((1, 4)), -1, -1), bounds=(-1, 0))
# With each game: its means, and the deviation of its noise.
TRAPS = {
    "all reports equal": (cpm.Game(Subset(3, 1), cpm.SemiBandit(), (None, None)), [0, 5, 9], 0),
    "negative amounts": (cpm.Game(ONE_SOLD, cpm.SemiBandit()), [0.4, 0.8, 0.5, 0.2], 0.03),
    "mixed bounds": (cpm.Game(Subset(4, 2), cpm.SemiBandit(), MIXED), [1000, 2000, 3000, 4000], 50),
    "mixed bounds, totals": (cpm.Game(Subset(4, 2), cpm.TotalReward(), MIXED), [1000, 2000, 3000, 4000], 50),
    "wide bounds": (cpm.Game(Subset(4, 2), cpm.TotalReward(), (-1e6, 1e6)), [0.1, 0.2, 0.3, 0.4], 0.01),
    "a known cost": (
        cpm.Game(Assignment(2, 2, partial=True), cpm.SemiBandit(), (0, None), known=-500),
        [1000, 700, 800, 1200],
        20,
    ),
}


@pytest.mark.release
@pytest.mark.parametrize("name", TRAPS)
def test_it_finds_the_best_solution(name):
    (game, means, noise), rng = TRAPS[name], np.random.default_rng(0)
    learner = cpm.Learner(game, seed=0)
    for _ in range(80):
        action = learner.ask()
        learner.tell(action, action.matrix @ rng.normal(means, noise))
    assert learner.recommend().solution == game.oracle.best(means + game.known)
    assert learner.recommend().gap_bound() < np.ptp(means)


def test_nothing_is_claimed_before_the_size_of_the_outcomes_is_known():
    game = cpm.Game(Subset(12, 2), cpm.SemiBandit(), (None, None))
    assert cpm.Learner(game).recommend().gap_bound() == INF
    assert np.isinf(cpm.Learner(game).intervals()).all()
    assert 0.01 < cpm.Learner(game, prior=np.full(12, 0.1)).recommend().gap_bound() < INF
