"""Asks that race. An oracle lets a second handle act in the middle of the first one's plan, so nothing is timed."""

import threading

import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve._problem import Played
from cpmsolve.oracles import Custom, Subset
from tests.study.helpers import exact, play, seen


class Race:
    def __init__(self, path, n=6, k=1, learner=cpm.Thompson, options=None, **arguments):
        self.interruptions, self._is_interrupted = [], False
        subset = Subset(n, k)

        def best(weights, include=(), exclude=()):
            if self.interruptions and not self._is_interrupted:
                self._is_interrupted = True
                self.interruptions.pop(0)()
                self._is_interrupted = False
            return subset.best(weights, include=include, exclude=exclude).x

        self.game = cpm.Game(Custom(best, n), cpm.SemiBandit(), **arguments)
        self.mine, self.other = (
            cpm.Study(path, self.game, learner=learner, options=options, seed=0, timeout=0) for _ in range(2)
        )

    def ask_during(self, *interruptions, **arguments):
        self.interruptions += interruptions
        action = self.mine.ask(**arguments)
        assert not self.interruptions
        return action


def test_feedback_during_a_plan_waits_for_nothing_and_spoils_nothing(path):
    race = Race(path)
    first, expected = race.other.ask(), race.other.learner.ask()
    action = race.ask_during(lambda: race.other.tell(first, 1))
    assert seen(action) == seen(expected)
    assert race.mine.estimate.tolist() == race.other.estimate.tolist()


def test_two_asks_with_one_key_make_one_action(path):
    race, theirs = Race(path), []
    action = race.ask_during(lambda: theirs.append(race.other.ask("monday")), key="monday")
    assert [action] == theirs == race.mine.pending()


def test_an_ask_that_is_overtaken_again_and_again_gets_through_with_random_numbers_of_its_own(path):
    race = Race(path, n=200, k=5)
    assert race.ask_during(race.other.ask, race.other.ask).id == 2
    assert len({action.solution for action in race.mine.pending()}) == 3


def test_a_limit_on_changes_counts_from_the_ask_that_won(path):
    race = Race(path, n=8, k=2, max_changes=0)
    action = race.ask_during(lambda: race.other.ask(pin=[3, 5]))
    assert (action.id, action.solution.items) == (1, [3, 5])


def test_a_budget_holds_when_the_ask_that_won_has_spent_it(path):
    options = {"budget": cpm.Budget(2, period="month")}
    race = Race(path, n=2, learner=cpm.Learner, options=options, spend=[0, 1], prior=[0.1, 0.9])
    spend = lambda: race.other.ask(pin=[1])  # noqa: E731
    with pytest.raises(ValueError, match="budget"):
        race.ask_during(spend, spend, pin=[1])
    assert race.mine.learner.spending().spent == 2


def test_a_plan_is_not_admitted_to_the_next_run_of_a_budgets_steps():
    """There it would spend what the last step needs."""
    game = cpm.Game(Subset(3, 1), cpm.SemiBandit(), ([0, 1, 0], [0, 1, 0]), spend=[1, 3, 6])
    learner = cpm.Learner(game, budget=cpm.Budget(9, steps=3), seed=0)
    learner.ask(pin=[0])
    learner.ask(pin=[0])
    step = learner.ledger.step(game, None, (), ())
    plan = Played.chosen(step, learner.choose(step))
    assert plan.solution.items == [1]
    assert learner.admits(plan)
    learner.ask(pin=[0])
    learner.ask(pin=[2])
    assert not learner.admits(plan)


def test_a_plan_for_a_game_that_has_been_replaced_is_made_again(path):
    race = Race(path)
    smaller = cpm.Game(Subset([4, 5], 2), cpm.SemiBandit())
    assert race.ask_during(lambda: race.other.update(smaller)).solution.items == [4, 5]


def test_an_update_solves_with_the_database_free_and_keeps_what_another_stored_meanwhile(path):
    race = Race(path, learner=cpm.Learner)
    race.interruptions.append(lambda: race.other.update(race.game, options={"horizon": 50}))
    race.mine.update(race.game.replace(volume=2))
    assert not race.interruptions
    assert (race.mine.learner.horizon, race.mine.game.volume[0]) == (50, 2)


class Cycle(cpm.BaseLearner):
    """It counts in `choose`, with attributes of every kind, and draws in `learn`."""

    def __init__(self, game, *, seed=None):
        super().__init__(game, seed=seed)
        self.plays, self.log, self.last, self.noise = np.zeros(game.n), [], {}, 0.0
        self.table = pd.DataFrame({"plays": [0.0]})

    def choose(self, step):
        turn = getattr(self, "turn", 0)
        solution = step.solve(np.arange(step.game.n) == turn % step.game.n)
        self.turn = turn + 1
        self.plays[solution.indices] += 1
        self.log.append((turn, self.rng.random()))
        self.table.loc[0, "plays"] += 1
        self.last = {turn: solution}
        return step.play(solution)

    def learn(self, observation):
        if observation.y[0] == 0:
            raise ValueError("Cycle takes no zero")
        self.noise += self.rng.random()

    def predict(self, game):
        return self.plays / (1 + self.plays.sum())


def attributes(learner):
    return (
        learner.turn,
        learner.plays.tolist(),
        learner.log,
        learner.last,
        learner.noise,
        learner.table.to_dict(),
    )


def test_what_a_learner_changes_in_choose_counts_once_for_each_ask_on_every_handle(path):
    race = Race(path, learner=Cycle)
    plain = Cycle(race.game, seed=0)
    # The last of these plans is made under the lock, so that the ask cannot lose for ever.
    actions = [race.ask_during(*[race.other.ask] * 3), *play(race.other, 2)]
    assert [action.solution.items for action in actions] == [[3], [4], [5]]
    for _ in range(4):
        plain.ask()
    play(plain, 2)
    with pytest.raises(ValueError, match="no zero"):
        race.mine.tell(actions[0], 0)
    for study in race.mine, race.other, cpm.Study(path, race.game, learner=Cycle):
        assert attributes(study.learner) == attributes(plain)
    race.mine.tell(actions[0], exact(actions[0]))


def test_a_thread_gets_its_turn_beside_a_busy_one_on_the_same_study(file):
    study, done, asks = cpm.Study(file, cpm.Game(Subset(3, 1), cpm.SemiBandit())), threading.Event(), []

    def keep_asking():
        while not done.is_set() and len(asks) < 500:
            asks.append(study.ask())

    (busy := threading.Thread(target=keep_asking)).start()
    for _ in range(5):
        study.observe([0], 1)
    done.set()
    busy.join()
    assert len(asks) < 500
