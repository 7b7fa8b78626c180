"""Each policy alone, on a posterior that is given."""

import copy
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

import cpmsolve as cpm
from cpmsolve._policies import Outlook, Policy, ThompsonSampling, audited
from cpmsolve._policies._changes import Amortised, Gradual
from cpmsolve._policies._information import Information
from cpmsolve._policies._information_directed import InformationDirected
from cpmsolve._policies._optimistic import Optimistic
from cpmsolve._policies._repeating import Repeating
from cpmsolve._policies._tuning import TUNING
from cpmsolve._problem import Played, Step
from cpmsolve.oracles import Assignment, Subset

NONE = np.empty(0, np.intp)
TWO = Step(cpm.Game(Subset(2, 1), cpm.SemiBandit(), (None, None)))


def outlook(left=1000, done=0, pending=NONE, observations=1):
    return Outlook(done, left, np.asarray(pending, np.intp), observations)


def chosen(policy, step, posterior, ahead=None, seed=0):
    return policy.choose(step, posterior, ahead or outlook(), np.random.default_rng(seed))


def played(step, choice):
    return Played.of(step, choice.solution)._replace(notes=choice.notes)


class Greedy(Policy):
    """Counts its plans."""

    plans = 0

    def choose(self, step, posterior, outlook, rng):
        self.plans += 1
        return audited(step, posterior, outlook, step.solve(posterior.mean))


@pytest.mark.parametrize("tempering", [None, 0.2])
def test_thompson_sampling_plays_each_solution_as_often_as_it_may_be_best(tempering):
    posterior, policy = cpm.Posterior([0, 0.5], [0.5, 0.5], 1), ThompsonSampling(TWO, 2, tempering)
    scale = tempering * math.sqrt(math.log(2 + 1000 / 3)) if tempering else 1
    choices = [chosen(policy, TWO, posterior, seed=seed) for seed in range(600)]
    assert np.mean([each.solution.items == [0] for each in choices]) == pytest.approx(
        norm.cdf(-0.5 / scale), abs=0.05
    )
    assert all(each.exploring == (each.solution.items == [0]) for each in choices)


@pytest.mark.parametrize(("left", "count"), [(0, 1), (50, 1), (5000, 1), (50, 10)])
def test_the_optimistic_index_is_lais(left, count):
    reports, ahead = 1 + 2 / count / 0.25, replace(outlook(left), count=count)
    bonus = 0.5 * TUNING.bonus * math.sqrt(2 * math.log(1 + TUNING.bonus_steps * left / 2**0.25 / reports))
    for margin, item in (0.01, 0), (-0.01, 1):
        posterior = cpm.Posterior([bonus + margin, 0], [0, 0.25], 2)
        assert chosen(Optimistic(TWO, 1), TWO, posterior, ahead).solution.items == [item]


def test_optimism_keeps_trying_a_baseline_until_the_gain_over_it_is_clear():
    step = copy.copy(TWO)
    step.baseline = TWO.solve(np.array([0.0, 1.0]))
    for lead, item in (1.4, 1), (1.6, 0):  # three standard deviations are 1.5
        posterior = cpm.Posterior([lead, 0], [0, 0.25], 2)
        assert chosen(Optimistic(TWO, 1), step, posterior, outlook(50)).solution.items == [item]
        assert chosen(Optimistic(TWO, 1), TWO, posterior, outlook(50)).solution.items == [0]


def test_optimism_spreads_over_items_while_feedback_is_due():
    posterior = cpm.Posterior([0, 0], 1, 1)
    assert [
        chosen(Optimistic(TWO, 1), TWO, posterior, outlook(pending=[item])).solution.items for item in (0, 1)
    ] == [[1], [0]]


def test_a_reports_value_is_the_fall_in_expected_improvement_that_its_variance_brings():
    def improvement(variance):
        gap, deviation = 0.3 / TUNING.optimism, math.sqrt(variance)
        return deviation * norm.pdf(gap / deviation) - gap * norm.cdf(-gap / deviation)

    solutions = [TWO.solve([1, 0]), TWO.solve([0, 1])]
    information = Information(TWO, cpm.Posterior([0.3, 0], [0.1, 0.4], 100), outlook(), solutions)
    assert (information.leader, information.regret) == (0, pytest.approx(improvement(0.5)))
    falls = [improvement(0.5) - improvement(0.5 - each**2 / (each + 100)) for each in (0.1, 0.4)]
    assert information.value_of_feedback()[0] == pytest.approx(falls, rel=0.01)


def test_the_audit_goes_to_the_items_that_decide_between_the_rivals():
    step = Step(cpm.Game(Subset(5, 3), cpm.AuditedItems(1)))
    # Item 0 is the least known, but is sure to be in the best solution.
    posterior = cpm.Posterior([0.95, 0.9, 0.5, 0.49, 0.1], [0.01, 1e-6, 0.004, 1e-6, 1e-6], 0.2)
    policy = InformationDirected(step, math.inf)
    for seed in range(8):  # it gathers its rivals as it goes
        policy.record(played(step, chosen(policy, step, posterior, seed=seed)))
    assert chosen(policy, step, posterior).rows.indices.tolist() == [2]


@pytest.mark.parametrize(("left", "item"), [(0, 0), (10_000, 1)])
def test_information_is_bought_only_if_the_steps_left_repay_it(left, item):
    policy, posterior = InformationDirected(TWO, math.inf), cpm.Posterior([1, 0], [1e-9, 1], 1)
    choice = chosen(policy, TWO, posterior, outlook(left))
    assert (choice.solution.items, choice.exploring) == ([item], bool(item))


@pytest.mark.parametrize(
    ("lead", "variance", "changes"), [(0.02, 1, True), (0.005, 1, False), (0.005, 0, True)]
)
def test_a_change_must_repay_its_price_in_as_long_again_or_else_beyond_doubt(lead, variance, changes):
    game = cpm.Game(Subset(2, 1), cpm.SemiBandit(), (None, None), change_cost=10)
    step, posterior = Step(game, previous=np.array([0])), cpm.Posterior([0, lead], variance, 1)
    policy = Amortised(Greedy(), Greedy(), step, searches=True)
    assert step.changes(chosen(policy, step, posterior, outlook(10_000, 1000)).solution) == changes


def test_a_plan_is_made_once_an_epoch():
    step, planner = Step(TWO.game.replace(change_cost=1), previous=np.array([0])), Greedy()
    policy = Amortised(Greedy(), planner, step, searches=True)
    for _ in range(90):
        policy.record(played(step, chosen(policy, step, cpm.Posterior([1, 0], 1, 1), outlook(done=1000))))
    assert planner.plans == math.ceil(90 / (1000 * TUNING.epoch))


def test_a_limit_on_changes_is_kept_on_the_way_to_a_solution_beyond_it():
    means = np.array(
        [[0.5, 0.7, 0], [0, 0.5, 0.7], [0.7, 0, 0.5]]
    ).ravel()  # each swap is worse, but two are better
    learner = cpm.Learner(
        cpm.Game(Assignment(3, 3), cpm.SemiBandit(), max_changes=2), baseline=[(0, 0), (1, 1), (2, 2)]
    )
    step, posterior = learner.ledger.step(learner.game, None, (), ()), cpm.Posterior(means, 0, 1)
    assert step.changes(chosen(Greedy(), step, posterior).solution) == 0
    assert step.changes(chosen(Gradual(Greedy()), step, posterior).solution) == 2


@pytest.mark.parametrize(("heard_a_step", "plans"), [(1, 3), (2, 45)])
def test_an_action_is_repeated_until_it_has_added_its_share_unless_more_is_heard(heard_a_step, plans):
    inner, posterior = Greedy(), cpm.Posterior([1, 0], TUNING.repeat_precision / 15.5, 1)
    policy = Repeating(inner, TWO)
    for step in range(45):
        choice = chosen(policy, TWO, posterior, outlook(done=1000 + step, observations=heard_a_step * step))
        policy.record(played(TWO, choice))
    assert inner.plans == plans
