"""Every call, from several handles in a seeded order, against plain lists and a learner in memory."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment
from tests.conftest import at_release
from tests.study.helpers import TASKS, WORKERS, seen


class Averages(cpm.BaseLearner):
    """Its estimate does not depend on the order of the feedback, so it has a formula."""

    def __init__(self, game, *, seed=None):
        super().__init__(game, seed=seed)
        self.sums = {}

    def choose(self, step):
        return step.play(step.solve(self.rng.random(step.game.n)))

    def learn(self, observation):
        for (item,), y, count in zip(observation.observed, observation.y, observation.count, strict=True):
            total, draws = self.sums.get(item, (0, 0))
            self.sums[item] = total + y * count, draws + count

    def predict(self, game):
        sums = np.array([self.sums.get(item, (0, 0)) for item in game.oracle.labels])
        return sums[:, 0] / sums[:, 1].clip(min=1)


def game_of(workers):
    return cpm.Game(Assignment(workers, TASKS[:2]), cpm.SemiBandit(), max_changes=1)


@dataclass
class Reference:
    """What a study should hold. Each method makes a call on a study, and the same change here."""

    rng: np.random.Generator
    game: cpm.Game
    twin: cpm.BaseLearner | None
    """Given the same calls, until the study first relearns."""
    actions: list = field(default_factory=list)
    states: list = field(default_factory=list)
    keys: dict = field(default_factory=dict)
    records: list = field(default_factory=list)  # of [action, [(item, y, count), ...]]; None once retracted
    log: list = field(default_factory=list)
    observed: dict = field(default_factory=dict)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))] if choices else None

    def some(self, state):
        return self.pick([it for it, has in zip(self.actions, self.states, strict=True) if has == state])

    def score(self):
        return int(self.rng.integers(5)) / 4

    def ask(self, study):
        key = self.pick([None, None, int(self.rng.integers(12))])
        today = self.pick([None, self.game.replace(volume=2)])
        if key in self.keys:
            assert study.ask(key) == study.action(key) == self.keys[key]
            return
        action = study.ask(key, game=today)
        assert action.id == len(self.actions)
        in_force = [it for it, has in zip(self.actions, self.states, strict=True) if has != "withdrawn"][-1:]
        assert all(len({*action.solution.items} - {*it.solution.items}) <= 1 for it in in_force)
        assert self.twin is None or seen(self.twin.ask(game=today)) == seen(action)
        self.actions.append(action)
        self.states.append("pending")
        if key is not None:
            self.keys[key] = action

    def tell(self, study):
        if action := self.some("pending"):
            y, count = [self.score(), self.score()], self.pick([1, 7])
            for each in filter(None, [study, study, self.twin]):
                each.tell(action.id, y, count=count)
            self.states[action.id] = "told"
            self.records.append(
                [action.id, [(it, at, count) for (it,), at in zip(action.observed, y, strict=True)]]
            )

    def cancel(self, study):
        if action := self.some("pending"):
            used = self.pick([False, True])
            for each in filter(None, [study, study, self.twin]):
                each.cancel(action.id, used=used)
            self.states[action.id] = "cancelled" if used else "withdrawn"

    def expire(self, study):
        surplus = [number for number, state in enumerate(self.states) if state == "pending"][:-2]
        assert study.expire(keep=2, used=True) == surplus
        for number in surplus:
            self.states[number] = "cancelled"
            if self.twin:
                self.twin.cancel(number, used=True)

    def observe(self, study):
        key, report = int(self.rng.integers(15)), (self.pick(list(self.game.oracle.labels)), self.score(), 3)
        is_new, (item, y, count) = key not in self.observed, self.observed.setdefault(key, report)
        study.observe([item], y, count=count, key=key)
        if is_new:
            self.records.append([None, [report]])
            if self.twin:
                self.twin.observe([item], y, count=count)

    def refused(self, study):
        if action := self.some("told"):
            with pytest.raises(ValueError, match="already told"):
                study.tell(action, [0.1, 0.1])
        if action := self.some("pending"):
            with pytest.raises(ValueError, match="outside its possible range"):
                study.tell(action, [0, 7])
            with pytest.raises(ValueError, match="used="):
                study.cancel(action)

    def import_log(self, study):
        self.twin = None
        item, y = self.pick(list(self.game.oracle.labels)), self.score()
        self.log.append((f"r{len(self.log)}", *item, y))
        assert study.import_log(pd.DataFrame(self.log, columns=["id", "worker", "task", "score"])).added == 1
        self.records.append([None, [(item, y, 1)]])

    def amend(self, study):
        if record := self.pick([it for it in self.records if it and it[0] is not None]):
            self.twin, record[1] = None, [(item, self.score(), count) for item, _, count in record[1]]
            study.amend(record[0], [y for _, y, _ in record[1]])

    def retract(self, study):
        if number := self.pick([at for at, it in enumerate(self.records, 1) if it and it[0] is None]):
            self.twin = self.records[number - 1] = None
            study.retract([number])

    def update(self, study):
        workers = list(self.game.oracle.labels.rows)
        self.twin, self.game = None, game_of([f"new {len(workers)}", *workers])
        study.update(self.game)

    def check(self, study):
        assert study.pending() == [it for it in self.actions if self.states[it.id] == "pending"]
        history = study.history(split=True)
        reports = [(number, *each) for number, it in enumerate(self.records, 1) if it for each in it[1]]
        stored = zip(history.index, history["observed"].str[0], history["y"], history["count"], strict=True)
        assert list(stored) == reports
        if self.twin:
            assert study.estimate.tolist() == self.twin.estimate.tolist()
        if isinstance(study.learner, Averages):
            draws = [[(y, n) for _, of, y, n in reports if of == item] for item in self.game.oracle.labels]
            means = [sum(y * n for y, n in each) / max(sum(n for _, n in each), 1) for each in draws]
            assert study.estimate == pytest.approx(means)


@pytest.mark.parametrize("learner", [Averages, *at_release(cpm.Learner)])
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.release) for seed in range(1, 5))]
)
def test_any_mix_of_calls_and_handles_agrees_with_the_reference(path, learner, seed):
    rng, game = np.random.default_rng(seed), game_of(WORKERS)
    reference = Reference(rng, game, learner(game, seed=seed))
    studies = [cpm.Study(path, game, learner=learner, seed=seed) for _ in range(3)]
    plain = ["ask"] * 4 + ["tell"] * 3 + ["cancel", "expire", "observe", "refused", "reopen"]
    for turn in range(240):
        at = rng.integers(3)
        call = reference.pick(plain if turn < 140 else [*plain, "import_log", "amend", "retract", "update"])
        if call == "reopen":
            reference.pick([studies[at].close, list])()
            studies[at] = cpm.Study(path, learner=learner)
        else:
            getattr(reference, call)(studies[at])
        if turn % 20 == 19:
            reference.check(studies[rng.integers(3)])
            assert len({tuple(study.estimate) for study in studies}) == 1
