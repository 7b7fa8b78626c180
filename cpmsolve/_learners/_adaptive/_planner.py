"""Choose what to play: information-directed sampling on a small pool of solutions.

Of the actions whose feedback can repay their cost in the steps left, it takes the one with the least
expected regret per unit of information.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..._belief import TUNING, Prediction, one_thread
from ..._model import Choice, Rows, Step
from ..._state import Stateful
from ...observers._span import listed_observer
from ...oracles import Solution
from ...oracles._arrays import Floats, Ints
from ...oracles._solution import altered
from ._information import Information
from ._pool import Candidates, Pool, candidates, is_allowed, is_surely_allowed
from ._search import Search, lottery, observers_of

_FIRST_DRAWS = 6
_OBSERVERS_TRIED = 24


@dataclass(frozen=True)
class Situation:
    """What a plan depends on, besides the solutions kept."""

    step: Step
    prediction: Prediction
    lasting: Any
    """Marks the effects that later steps will meet again."""
    claims: Ints
    reports: int
    steps: int
    steps_left: float
    """In which what is learned now can be used."""
    steps_held: float
    """How long a change that is made now can be expected to last."""


class Appraisal:
    """Some candidates' costs in this step, and the value of what they show."""

    def __init__(
        self, situation: Situation, pool: Candidates, price: float, view: Callable[[float], Rows]
    ) -> None:
        self.step = step = situation.step
        self.keys, self.solutions = list(pool), [each.solution for each in pool.values()]
        views = [] if step.view.audit_size else [view(key) for key in pool]
        with one_thread():
            self.information = found = Information(
                step, situation.prediction, self.solutions, views, situation.lasting, situation.claims
            )
            self.values, self._audits = found.value_of_feedback()
        self.regret, self.costs = float(found.improvements.sum()), found.gaps
        self.changes = np.zeros(len(pool))
        if step.previous is not None:
            self.changes = found.vectors @ ~np.isin(found.outcomes, step.previous)
            self.costs = self.costs + price * self.changes
        self.greedy = int(self.costs.argmin())
        self.ratios: Floats = (self.regret + self.costs) / (self.values + 1e-200)

    def best(self, steps_left: float) -> int:
        """Of those that repay their extra cost, the one with the least information ratio."""
        savings = TUNING.follow_up * steps_left * (self.values - self.values[self.greedy])
        repays = np.flatnonzero(savings > self.costs - self.costs[self.greedy])
        return min([self.greedy, *repays.tolist()], key=self.ratios.__getitem__)

    def choice(self, pick: int, means: Floats, *, exploring: bool) -> Choice:
        solution = altered(self.solutions[pick], value=self.step.value(self.solutions[pick], means))
        return self.step.play(
            solution, audit=None if self._audits is None else self._audits[pick], exploring=exploring
        )


class Planner(Stateful):
    """It changes only when a plan succeeds."""

    _remembered = ("_pool", "_turn", "_target", "_sees_all", "_observers")

    def __init__(
        self, standing: Step, rng: np.random.Generator, solves: int | None, baseline: Solution | None
    ) -> None:
        self._standing, self._rng, self._solves, self._baseline = standing, rng, solves, baseline
        self._pool, self._turn = Pool(standing), 0
        self._target: int | None = None  # an item that the leader lacks, and that is worth seeing
        self._sees_all = False  # the last leader's feedback covered all its items
        self._views: dict[float, Rows] = {}  # of the pool, in the standing game
        hints = standing.view.informative
        self._observers = None if hints is None else [listed_observer(standing.game, x) for x in hints]
        if baseline is not None:
            self._pool.keep(candidates(standing, [baseline]).values())

    def plan(self, situation: Situation, is_safe: Callable[[Solution], bool] | None) -> Choice:
        step, recurs = situation.step, self._pool.serves(situation.step)
        search = Search(situation.prediction, situation.lasting, self._rng, self._solves or math.inf)
        # It aims as if changes had no limit, and then goes as far as the limit lets it.
        free = step.unlimited() if search.budget > 2 else step
        priced = free.priced(step.price / max(situation.steps_held, 1))
        steps_left = situation.steps_left * (1 if recurs else TUNING.recurrence)
        pool, strays = self._gather(situation, priced, search, recurs=recurs)
        appraise = partial(self._appraise, situation, priced.price)

        while True:
            appraisal = appraise(pool)
            pick = max(
                [appraisal.best(steps_left), *(appraisal.keys.index(key) for key in strays)],
                key=appraisal.costs.__getitem__,
            )
            if is_allowed(free, pool[appraisal.keys[pick]]):
                break
            pool = self._nonempty(
                {key: each for key, each in pool.items() if is_surely_allowed(free, each)}, search
            )
        exploring, solution = pick != appraisal.greedy, appraisal.solutions[pick]
        played = self._permitted(step, solution, pool, search, is_safe, appraisal.solutions[appraisal.greedy])
        if played is solution:
            choice = appraisal.choice(pick, situation.prediction.mean, exploring=exploring)
        else:
            ((key, _),) = (extra := candidates(step, [played])).items()
            pool |= extra
            appraisal = appraise(pool)
            pick = appraisal.keys.index(key)
            choice = appraisal.choice(
                pick, situation.prediction.mean, exploring=exploring and pick != appraisal.greedy
            )
        self._remember(situation, appraisal, pool, pick, recurs=recurs)
        return choice

    def _gather(
        self, situation: Situation, step: Step, search: Search, *, recurs: bool
    ) -> tuple[Candidates, Candidates]:
        """The kept solutions and some new ones; and apart, one that the action must stray at least as far as."""
        kept = self._pool.offer(step) if recurs else {}
        if self._solves:
            kept = {
                key: each
                for key, each in kept.items()
                if is_surely_allowed(step, each) and step.within_limit(each.solution)
            }
        ways: list[Callable[[], list[Solution]]] = [
            partial(search.greedy, step),
            partial(search.long_shot, step.priced(0)),
            partial(search.pushed, step, self._target) if recurs else partial(search.long_shot, step),
        ]
        # A pool weighs a few changes at a time. Where every item is seen, many are worth trying at once.
        straying = (
            TUNING.straying * self._sees_all * math.sqrt(min(situation.steps_left / (situation.steps + 1), 1))
        )
        scarce = step.game.n >= TUNING.slow_from or search.budget < 4
        if not kept:
            ways += (
                [] if scarce else ways[1:] * _FIRST_DRAWS if not self._turn else ways[1:2] * (not straying)
            )
        elif scarce:  # the ways take turns, and rare ones if straying needs a solve too
            ways = [] if straying and self._turn % 4 else ways[self._turn % 3 :][: self._solves or 1]
        search.budget -= (
            reserve := int(
                bool(
                    step.previous is not None
                    and step is not situation.step
                    and situation.step.restrictions.max_changes is not None
                    and search.budget > 2
                )
            )
        )
        found = [solution for way in ways for solution in way()]
        strays = candidates(step, search.sampled(step, straying) if straying else [])
        search.budget += reserve * (search.timeout is None)
        if found and kept:  # one of another size was found under other restrictions, and will not do
            size = len(found[0].indices)
            kept = {
                key: each
                for key, each in kept.items()
                if len(each.solution.indices) == size or is_surely_allowed(step, each)
            }
        new = candidates(step, [*found, *(self._some_observers(step) if recurs else [])])
        return self._nonempty(new | kept | new | strays, search), strays

    def _nonempty(self, pool: Candidates, search: Search) -> Candidates:
        if not pool and search.timeout is not None:
            raise search.timeout
        return pool

    def _some_observers(self, step: Step) -> list[Solution]:
        observers = self._observers or []
        if len(observers) > _OBSERVERS_TRIED:
            observers = [observers[i] for i in self._rng.permutation(len(observers))[:_OBSERVERS_TRIED]]
        return [solution for solution in observers if step.allows(solution)]

    def _appraise(self, situation: Situation, price: float, pool: Candidates) -> Appraisal:
        step = situation.step
        known = self._views if step.game is self._standing.game else {}
        for key in known.keys() - pool.keys():
            del known[key]

        def view(key: float) -> Rows:
            if key not in known:
                known[key] = step.view.rows(pool[key].solution)
            return known[key]

        return Appraisal(situation, pool, price, view)

    def _permitted(
        self,
        step: Step,
        wanted: Solution,
        pool: Candidates,
        search: Search,
        is_safe: Callable[[Solution], bool] | None,
        greedy: Solution,
    ) -> Solution:
        """The wanted solution if it is safe, or else the baseline; or what comes nearest within the step's limits."""
        if is_safe is not None and self._baseline is not None and not is_safe(wanted):
            wanted = self._baseline
            if self._pool.serves(step) and step.allows(wanted):
                return wanted
            wanted = step.named_alike(wanted)
        elif step.within_limit(wanted):
            return wanted
        held = (
            each.solution
            for each in pool.values()
            if is_allowed(step, each) and step.within_limit(each.solution)
        )
        if solution := next(iter(search.nearest(step, wanted)), None) or next(held, None):
            return solution
        return step.nearest(wanted.indices, np.zeros(step.game.n))

    def _remember(
        self, situation: Situation, appraisal: Appraisal, pool: Candidates, pick: int, *, recurs: bool
    ) -> None:
        step, information = situation.step, appraisal.information
        leader = appraisal.solutions[information.leader]
        sees_all = len(step.view.rows(leader).indices) >= len(leader.indices) > 0
        # Feedback that bears on the doubt settles about 1 / reports of it. This is far less.
        blind = appraisal.values.max() * (1 + situation.reports) < 1e-4 * appraisal.regret
        if blind and recurs and self._observers is None and not self._solves:
            self._observers = observers_of(self._standing.game)
        self._turn, self._sees_all = self._turn + 1, sees_all
        if recurs:
            room = max(3, min(TUNING.rivals, TUNING.rival_items // (1 + len(leader.indices))))
            useful = {
                information.leader,
                pick,
                *(-information.improvements).argsort()[:room],
                *appraisal.ratios.argsort()[: room // 3],
            }
            self._pool.keep(pool[appraisal.keys[place]] for place in sorted(useful))
            odds, amounts = information.value_of_outcomes, leader.amounts
            odds[information.outcomes.searchsorted(leader.indices[amounts == amounts.max(initial=0)])] = 0
            self._target = int(information.outcomes[lottery(odds, self._rng)]) if odds.any() else None
