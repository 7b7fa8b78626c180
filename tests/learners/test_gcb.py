import math

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import MILP, Assignment, Custom, Explicit, Solution, Subset
from tests.reference import bernoulli, matchings, plain_gcb, play

DIAGONAL = 0.1 + 0.8 * np.eye(3)


def paper_game(bounds=(0, 1)):
    return cpm.Game(Assignment(3, 3, partial=True), cpm.AuditedSum(1), bounds)


@pytest.mark.parametrize(
    ("shape", "partial", "feedback", "options", "steps"),
    [
        ((3, 3), True, cpm.AuditedSum(1), {"alpha": 0.3}, 600),
        ((3, 3), False, cpm.AuditedSum(2), {"alpha": 0.5}, 600),
        ((4, 5), False, cpm.AuditedSum(2), {"alpha": 0.2, "tolerance": 0.3}, 600),
        ((3, 3), False, cpm.TotalReward(), {"alpha": 1}, 600),
        ((2, 3), False, cpm.SemiBandit(), {"alpha": 1}, 600),
        pytest.param((1, 2), False, cpm.SemiBandit(), {}, 1800, marks=pytest.mark.release),
    ],
)
def test_decisions_equal_those_of_a_plain_enumerating_gcb(shape, partial, feedback, options, steps):
    learner = cpm.GCB(cpm.Game(Assignment(*shape, partial=partial), feedback), **options)
    outcomes = bernoulli(0.15 + 0.7 * np.eye(*shape), steps)
    observers = learner.observers.actions
    expected = plain_gcb(
        matchings(*shape, partial=partial),
        [action.matrix.toarray() for action in observers],
        learner.alpha,
        outcomes,
        tolerance=learner.tolerance,
        clip=learner.observers.rank == learner.game.n,
    )
    assert {kind for kind, _ in expected} == {"explore", "exploit"}
    for (kind, detail), v in zip(expected, outcomes, strict=True):
        action = learner.ask()
        assert action.exploring == (kind == "explore")
        if action.exploring:
            assert (action.solution, action.observed) == (
                observers[detail].solution,
                observers[detail].observed,
            )
        else:
            assert action.solution.x @ learner.estimate == pytest.approx(detail)
        learner.tell(action, action.matrix @ v)


def test_the_ceiling_on_rounds_makes_it_exploit_despite_a_tie():
    learner = cpm.GCB(cpm.Game(Subset(2, 1), cpm.Linear(lambda s: np.eye(2))))
    outcomes = np.ones((600, 2))
    expected = plain_gcb(np.eye(2), [np.eye(2)], learner.alpha, outcomes)
    exploring = [action.exploring for action in play(learner, outcomes)]
    assert exploring == [kind == "explore" for kind, _ in expected]
    assert not all(exploring)


@pytest.mark.release
def test_the_papers_regime_explores_as_predicted_and_stays_under_both_bounds():
    learner, horizon = cpm.GCB(paper_game()), 10**10
    assert learner.alpha == pytest.approx(648)
    regret = cpm.simulate(learner, cpm.Bernoulli(DIAGONAL), horizon, seed=0).regret
    assert learner.rounds == pytest.approx(648 * (math.log(horizon) + 2 * math.log(34)) / 0.81, rel=0.1)
    assert 0 < regret < min(learner.regret_bound(horizon), learner.regret_bound(horizon, DIAGONAL))


def test_the_bounds_equal_the_theorems_formulas():
    learner, horizon = cpm.GCB(paper_game()), 10**6
    f, rare, l_beta = math.log(horizon * 34**2), math.e**2 / 34**4, math.sqrt(3) * 3
    worst_case = 3 * 9 * 1e4 * f + 6 * l_beta * 1e4 + 3 * (9 + 4 * rare)
    assert learner.regret_bound(horizon) == pytest.approx(worst_case)
    round_cost = sum(2.7 - action.solution.x @ DIAGONAL.ravel() for action in learner.observers.actions)
    rounds = 96 * l_beta**2 / 0.81 * f + 4 * rare * math.log(horizon) + 1
    instance = round_cost * rounds + 2.7 * (3 * rare + 941 * l_beta**3 / 0.9**3)
    assert learner.regret_bound(horizon, DIAGONAL) == pytest.approx(instance)


@pytest.mark.parametrize(
    ("options", "means", "message"),
    [
        ({"alpha": 1}, None, "alpha >= 648"),
        ({"tolerance": 0.1}, None, "tolerance"),
        ({}, np.ones(9), "unique"),
    ],
)
def test_no_bound_is_given_where_the_theorems_do_not_hold(options, means, message):
    with pytest.raises(ValueError, match=message):
        cpm.GCB(paper_game(), **options).regret_bound(1000, means)


def test_it_foretells_its_first_exploitation():
    learner = cpm.GCB(paper_game(), alpha=2)
    foretold = learner.first_exploit(means=DIAGONAL)
    exploring = [action.exploring for action in play(learner, [DIAGONAL.ravel()] * (foretold + 1))]
    assert exploring.index(False) == foretold == learner.first_exploit(0.9) > learner.first_exploit()


def test_units_change_neither_alpha_nor_any_decision():
    outcomes = bernoulli(DIAGONAL, 400)
    unit, percent = (cpm.GCB(paper_game((0, scale)), alpha=0.3) for scale in (1, 100))
    assert play(unit, outcomes) == play(percent, 100 * outcomes)
    assert percent.estimate == pytest.approx(100 * unit.estimate)
    assert cpm.GCB(paper_game((0, 100))).regret_bound(99) == pytest.approx(
        100 * cpm.GCB(paper_game()).regret_bound(99)
    )


def test_the_mean_is_clipped_but_a_single_round_is_not():
    learner = cpm.GCB(cpm.Game(Subset(3, 3), cpm.AuditedSum(2)))
    rounds = np.array([[2, 0, 0], [0, 2, 2], [1, 1, 1]])
    for action, y in zip([learner.ask() for _ in range(9)], rounds.ravel(), strict=True):
        learner.tell(action, y)
        assert 0 <= learner.estimate.min() <= learner.estimate.max() <= 1
    assert learner.estimate == pytest.approx([0.5] * 3)


def test_late_reports_count_towards_later_rounds_in_any_order():
    learner, rng = cpm.GCB(paper_game()), np.random.default_rng(0)
    actions = [learner.ask() for _ in range(27)]
    assert [action.observed for action in actions[:9]] * 3 == [action.observed for action in actions]
    values = rng.random(27)
    for place in rng.permutation(27):
        learner.tell(actions[place], values[place])
    assert learner.rounds == 3
    assert learner.estimate == pytest.approx(values.reshape(3, 9).mean(axis=0))


def test_a_cancelled_observer_is_asked_again():
    learner = cpm.GCB(paper_game())
    lost = learner.ask()
    play(learner, np.ones((8, 9)))
    learner.cancel(lost)
    assert learner.rounds == 0
    assert play(learner, np.ones((1, 9)))[0].observed == lost.observed
    assert learner.rounds == 1


def test_steady_delay_and_loss_do_not_keep_it_exploring():
    learner, rng = cpm.GCB(paper_game(), alpha=0.3), np.random.default_rng(0)
    waiting, exploring = [], []
    for v in bernoulli(DIAGONAL, 1500):
        waiting.append(learner.ask())
        exploring.append(waiting[-1].exploring)
        if len(waiting) > 20 and rng.random() < 0.8:
            learner.tell(waiting[0], waiting.pop(0).matrix @ v)
        elif len(waiting) > 20:
            learner.cancel(waiting.pop(0))
    assert np.mean(exploring[500:]) < 0.1
    assert learner.recommend().solution.items == [(0, 0), (1, 1), (2, 2)]


class RunnerUpNeverProved:
    n = 2

    def __init__(self, slack):
        self.slack = slack

    def best(self, weights):
        return Solution(np.eye(2)[np.argmax(weights)], max(weights))

    def second_best(self, weights):
        x = 1 - self.best(weights).x
        return Solution(x, x @ weights, optimal=False, bound=x @ weights + self.slack)


@pytest.mark.parametrize(("slack", "exploits"), [(0.1, True), (1.0, False)])
def test_an_unproved_second_best_counts_at_its_bound(slack, exploits):
    learner = cpm.GCB(cpm.Game(RunnerUpNeverProved(slack), cpm.SemiBandit()), alpha=0.01)
    assert any(not action.exploring for action in play(learner, [np.array([1.0, 0.0])] * 40)) == exploits


def test_a_single_solution_is_exploited_after_one_round():
    learner = cpm.GCB(cpm.Game(Explicit([[1, 2]]), cpm.TotalReward()))
    assert [action.exploring for action in play(learner, np.ones((3, 2)))] == [True, False, False]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: cpm.GCB(paper_game(), alpha=0), "alpha"),
        (lambda: cpm.GCB(paper_game(), tolerance=np.nan), "tolerance"),
        (lambda: cpm.GCB(Assignment(3, 3)), "game must be"),
        (lambda: cpm.GCB(paper_game(), observers=[1]), "observers must come from"),
        (
            lambda: cpm.GCB(
                cpm.Game(Subset(9, 2), cpm.SemiBandit()), observers=cpm.GCB(paper_game()).observers
            ),
            "another game",
        ),
        (
            lambda: cpm.GCB(cpm.Game(Custom(np.sign, 2, binary=False), cpm.TotalReward())),
            "Learner, Thompson and PEGE",
        ),
        (lambda: cpm.GCB(paper_game()).ask(unavailable=[0]), "fixed set of observers"),
        (lambda: cpm.GCB(paper_game()).observe([(0, 0)], 1), "fixed set of observers"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()


def test_the_bounds_hold_for_a_milp_with_no_worst_solution():
    overtime = MILP(
        ([2, 3, 1, -1], -np.inf, 4),
        integrality=[1, 1, 1, 0],
        bounds=(0, [1, 1, 1, np.inf]),
        unknown=[0, 1, 2],
        objective=[0, 0, 0, -0.4],
    )
    game, means = cpm.Game(overtime, cpm.SemiBandit()), [0.9, 0.1, 0.5]
    learner = cpm.GCB(game)
    assert learner.regret_bound(1) >= 2.2 * len(learner.observers)  # all three, less the overtime, or none
    assert math.isfinite(learner.regret_bound(1000, means))
    assert cpm.PEGE2(game, horizon=100).ask().exploring
