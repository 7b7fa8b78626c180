"""A holdout proves the gain, under drift and under a wrong model."""

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Ranking, Subset
from tests.conftest import at_release
from tests.learners.bayesian import Stubborn


def run(feedback, steps, *, maximize=True, lost=0.0, overridden=0.0, **options):
    """The baseline is poor, then good, then poor. Gives each look's gain so far and the true one."""
    rng, game = np.random.default_rng(0), cpm.Game(Subset(4, 2, maximize=maximize), feedback, **options)
    sign, true, looks = 1 if maximize else -1, 0.0, []
    model = Stubborn(0.5 + sign * np.array([-0.1, 0.2, 0.1, -0.2]), variance=1e-4)
    learner = cpm.Learner(game, baseline=[0, 1], holdout=0.3, model=model, seed=0)
    for turn in range(steps):
        edge = -0.3 if 100 <= turn < 150 else 0.4
        outcomes = 1.0 * (rng.random(4) < 0.5 + sign * np.array([-edge, 0, edge, 0]))
        action = learner.ask()
        assert action.holdout == (action.solution == learner.baseline)
        x = action.solution.x
        if rng.random() < lost:
            learner.cancel(action, used=True)
        elif rng.random() < overridden:
            x = np.array([0, 0, 1, 1])
            learner.tell(action, {2: outcomes[2], 3: outcomes[3]}, ran=[2, 3])
        else:
            learner.tell(action, action.matrix @ outcomes)
        true += sign * (x - learner.baseline.x) @ (game.volume * outcomes + game.known)
        if turn % 20 == 19:
            looks.append((learner.gain().so_far, true))
    return looks


@pytest.mark.parametrize(
    "options",
    [
        {"feedback": cpm.SemiBandit(), "lost": 0.05, "overridden": 0.05},
        *at_release(
            {"feedback": cpm.SemiBandit()},
            {"feedback": cpm.SemiBandit(), "maximize": False},
            {"feedback": cpm.TotalReward(), "volume": [3, 3, 3, 1], "known": [0, 0, 0.1, 0]},
            {"feedback": cpm.GroupSums({"some": [0, 2], "rest": [1, 3]})},
        ),
    ],
)
def test_the_proved_gain_covers_at_every_look_and_shows_a_real_one(options):
    looks = run(steps=500, **options)
    assert all(gain.proved and gain.low <= true <= gain.high for gain, true in looks)
    gain, true = looks[-1]
    assert gain.low > 0
    assert gain.estimate == pytest.approx(true, rel=0.3)


@pytest.mark.release
def test_the_share_drawn_is_the_one_asked_for_and_pending_steps_count_at_their_bounds():
    game = cpm.Game(Subset(2, 1), cpm.SemiBandit())
    learner = cpm.Learner(game, baseline=[0], holdout=0.2, model=Stubborn([0, 1], 1e-6), seed=0)
    drawn = sum(learner.ask().holdout for _ in range(500))
    assert 75 < drawn < 125
    so_far = learner.gain().so_far
    assert so_far.low < -0.9 * (500 - drawn)
    assert so_far.high >= 500 - drawn
    for action in learner.pending():
        learner.cancel(action, used=False)
    assert learner.gain().so_far.steps == 0


def test_with_an_open_bound_the_gain_is_not_called_proved():
    learner = cpm.Learner(
        cpm.Game(Subset(3, 1), cpm.SemiBandit(), (0, None)), baseline=[0], holdout=0.3, seed=0
    )
    for _ in range(30):
        action = learner.ask()
        learner.tell(action, 1 + action.solution.indices)
    assert not learner.gain().so_far.proved


@pytest.mark.parametrize(
    ("game", "share", "message"),
    [
        (cpm.Game(Assignment(3, 3), cpm.AuditedSum(2)), 0.1, "shows a step's total"),
        (cpm.Game(Ranking(3), cpm.TopItems(1)), 0.1, "shows a step's total"),
        (cpm.Game(Subset(3, 3), cpm.GroupSums({"some": [0, 1]})), 0.1, "shows a step's total"),
        (cpm.Game(Subset(3, 1), cpm.SemiBandit(), max_changes=1), 0.1, "max_changes"),
        (cpm.Game(Subset(3, 1), cpm.SemiBandit()), 1, "below 1"),
    ],
)
def test_a_holdout_that_could_prove_nothing_is_refused(game, share, message):
    with pytest.raises(ValueError, match=message):
        cpm.Learner(game, holdout=share)
