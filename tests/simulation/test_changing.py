"""Worlds that change, and regret with volumes, known parts and the price of changes."""

from itertools import count, permutations

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Subset
from tests.simulation.scripted import Scripted

PICK = cpm.Game(Subset(3, 1), cpm.SemiBandit())
MEANS, FIRST, LAST = [0.2, 0.5, 0.9], [1.0, 0, 0], [0, 0, 1.0]


def test_a_learner_that_stays_with_the_best_plan_has_no_regret_and_each_change_has_its_price():
    priced = PICK.replace(change_cost=3)
    assert cpm.simulate(Scripted(priced, [LAST]), cpm.Bernoulli(MEANS), 9).regret == 0
    wavering = Scripted(priced, [LAST, FIRST, LAST, LAST, FIRST])
    result = cpm.simulate(wavering, cpm.Bernoulli(MEANS), 4)
    assert result.curve.regret.tolist() == pytest.approx([0, 3.7, 6.7, 6.7])
    assert cpm.simulate(wavering, cpm.Bernoulli(MEANS), 1).regret == pytest.approx(3.7)


@pytest.mark.parametrize("maximize", [True, False])
def test_regret_in_a_changing_world_equals_enumeration(maximize):
    standing = cpm.Game(Assignment(4, 3, maximize=maximize), cpm.SemiBandit(), change_cost=0.3)
    days, sign = [], 1 if maximize else -1

    def world(rng):
        for day in count():
            means, volume, known = rng.random((3, 4, 3))
            away, pin = day % 4, [((day + 1) % 4, 0)][: day % 2]
            days.append((volume * means + known, away, set(pin)))
            game = standing.replace(volume=volume, known=known)
            yield cpm.Beta(means), {"game": game, "unavailable": {"rows": [away]}, "pin": iter(pin)}

    learner = Scripted(standing, np.random.default_rng(0).random((12, 12)))
    result = cpm.simulate(learner, world, 12, seed=0)
    regret, before = 0, None
    for (worth, away, pin), (observed, _) in zip(days, learner.seen, strict=True):
        plans = [{*zip(rows, range(3), strict=True)} for rows in permutations(set(range(4)) - {away})]
        gains = {frozenset(plan): sign * sum(worth[pair] for pair in plan) for plan in plans if plan >= pin}
        played = frozenset(pair for (pair,) in observed)
        regret += max(gains.values()) - gains[played] + 0.3 * len(played - (before or played))
        before = played
    assert result.regret == pytest.approx(regret)
    assert sign * result.best.value == pytest.approx(max(gains.values()))


def test_means_may_be_a_function_of_the_step():
    swapping = cpm.Bernoulli(lambda step: FIRST if step < 4 else LAST)
    learner = Scripted(PICK, [FIRST])
    result = cpm.simulate(learner, swapping, 6)
    assert (result.regret, result.best.items) == (2, [2])
    assert [y for _, (y,) in learner.seen] == [1, 1, 1, 1, 0, 0]
    assert cpm.simulate(cpm.PEGE(PICK), swapping, 6).best.items == [2]


def test_a_world_that_yields_the_same_at_each_step_is_the_fixed_one():
    def world(rng):
        while True:
            yield cpm.Beta(MEANS)

    fixed, yielded = Scripted(PICK, [LAST]), Scripted(PICK, [LAST])
    cpm.simulate(fixed, cpm.Beta(MEANS), 5, seed=3)
    cpm.simulate(yielded, world, 5, seed=3)
    assert fixed.seen == yielded.seen


def test_compared_learners_face_the_same_steps_and_pay_the_true_prices():
    def wandering(rng):
        means = np.full(3, 0.5)
        while True:
            means = np.clip(means + rng.normal(0, 0.1, 3), 0, 1)
            yield cpm.Beta(means), {"unavailable": [int(rng.integers(3))]}

    made = []

    def factory(game):
        made.append(Scripted(game, [MEANS]))
        return made[-1]

    learners = {"told": factory, "not told": lambda game: factory(game.replace(change_cost=0))}
    summary = cpm.compare(learners, PICK.replace(change_cost=1), wandering, 20, runs=2, seed=0).summary()
    first, second, first_again, _ = (each.seen for each in made[2:])
    assert first == first_again != second
    assert summary.regret["told"] == summary.regret["not told"] > 5


def test_the_worlds_random_numbers_are_not_those_of_a_learner_with_the_same_seed():
    drawn = []

    def world(rng):
        drawn.append(rng.random())
        return cpm.Bernoulli(MEANS)

    cpm.simulate(cpm.PEGE(PICK), world, 1, seed=0)
    learners = np.random.default_rng(0)
    assert all(drawn[0] not in rng.random(50) for rng in [learners, *learners.spawn(3)])


STILL = cpm.Bernoulli(MEANS)


@pytest.mark.parametrize(
    ("world", "message"),
    [
        (lambda rng: [STILL] * 2, "ends after 2 steps"),
        (lambda rng: [MEANS], "each step must be Bernoulli"),
        (lambda rng: [(STILL, {"absent": [0]})], "not 'absent'"),
        (lambda rng: [STILL, cpm.Bernoulli(FIRST[:2])], "(?s)shape.*at step 1"),
        (lambda rng: None, "must yield each step"),
        (iter([STILL]), "do not call it"),
        (cpm.Bernoulli, "environment must be"),
        (cpm.Noisy(MEANS, -1), "sd must not be negative"),
    ],
)
def test_a_bad_world_is_refused_with_the_cause(world, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cpm.simulate(Scripted(PICK, [LAST]), world, 3)


def test_a_step_may_bring_its_baseline_and_a_learner_may_have_a_budget():
    game = cpm.Game(Subset(2, 1), cpm.SemiBandit(), ([0, 1], [0, 1]), spend=[1, 2])

    def days(rng):
        while True:
            yield cpm.Bernoulli([0, 1]), {"baseline": [0]}

    learner = cpm.Learner(game, budget=cpm.Budget(30, steps=20), seed=0)
    assert cpm.simulate(learner, days, 20).regret == 10
    assert (learner.spending().left, learner.gain().so_far.estimate) == (0, 10)
