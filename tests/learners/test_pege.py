import itertools
import math

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Subset
from tests.reference import play

MEANS = np.array([1.0, 0.0])


def two_arms():
    """|σ| = 2, L = 1, β² = 2 and R_max = 1."""
    return cpm.Game(Subset(2, 1), cpm.SemiBandit())


def stretches(actions):
    return [len(list(run)) for _, run in itertools.groupby(action.exploring for action in actions)]


@pytest.mark.parametrize(
    ("options", "phase"),
    [
        ({}, lambda b: (2, math.ceil(math.sqrt(b)))),
        ({"schedule": "instance_dependent", "rate": 0.5}, lambda b: (2 * b, math.ceil(math.exp(0.5 * b)))),
        ({"schedule": "gap_known", "rate": 0.5}, lambda b: (2, math.ceil(math.exp(0.5 * b)))),
    ],
)
def test_phases_have_the_published_lengths(options, phase):
    expected = [length for b in range(1, 8) for length in phase(b)]
    actions = play(cpm.PEGE(two_arms(), **options), [MEANS] * sum(expected))
    assert stretches(actions) == expected
    assert all(action.solution.items == [0] for action in actions if not action.exploring)


def test_pege2_stops_estimating_when_the_gap_exceeds_six_widths():
    horizon = 10**7
    episodes = next(
        b for b in itertools.count(1) if 6 * math.sqrt(4 * math.log(4 * math.e**2 * b**2 * horizon) / b) < 1
    )
    learner, certain = cpm.PEGE2(two_arms(), horizon=horizon), cpm.Bernoulli(MEANS)
    cpm.simulate(learner, certain, 2 * episodes)
    assert learner.rate is None
    assert stretches(play(learner, [MEANS] * 4)) == [2, 2]
    assert learner.rate == pytest.approx(1 / 36)


def test_pege2_gives_up_on_a_tie_and_stays_greedy():
    learner = cpm.PEGE2(two_arms(), horizon=500)
    rounds = math.ceil((2 * math.sqrt(2) * 500 / 2) ** (2 / 3))
    assert stretches(play(learner, np.ones((500, 2)))) == [2 * rounds, 500 - 2 * rounds]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"schedule": "fast"}, "worst_case"),
        ({"schedule": "gap_known"}, "needs a rate"),
        ({"rate": 1}, "no rate"),
    ],
)
def test_a_schedule_and_its_rate_must_fit(options, message):
    with pytest.raises(ValueError, match=message):
        cpm.PEGE(two_arms(), **options)
