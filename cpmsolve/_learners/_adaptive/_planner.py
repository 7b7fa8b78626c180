"""Choose what to play: information-directed sampling on a small pool of solutions.

Of the actions whose feedback can repay their cost in the steps left, it takes the one with the least
expected regret per unit of information.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..._belief import TUNING
from ..._problem import Choice, Rows, Step
from ..._state import Stateful
from ...observers._span import listed_observer
from ...oracles import Solution
from ._appraisal import Appraisal, Situation
from ._pool import Candidates, Pool, candidates, is_allowed, is_surely_allowed
from ._search import Search, lottery, observers_of

_FIRST_DRAWS = 6
_OBSERVERS_TRIED = 24
_ENDLESS = 1e250  # steps, over which any feedback at all repays its cost
Way = Callable[[], list[Solution]]


class Planner(Stateful):
    """It changes only when a plan succeeds. A step `recurs` if it has the standing game's oracle."""

    _remembered = ("_pool", "_turn", "_target", "_sees_all", "_reliance", "_observers")

    def __init__(
        self, standing: Step, rng: np.random.Generator, solves: int | None, baseline: Solution | None
    ) -> None:
        self._standing, self._rng, self._solves, self._baseline = standing, rng, solves or math.inf, baseline
        self._pool, self._turn = Pool(standing), 0
        self._target: int | None = None  # an item that the leader lacks, and that is worth seeing
        self._sees_all = False  # the last leader's feedback covered all its items
        self._reliance = 1.0  # on the rivals, as a guide to what is worth learning
        self._views: dict[float, Rows] = {}  # what the pool's solutions show in the standing game
        hints = standing.view.informative
        self._observers = None if hints is None else [listed_observer(standing.game, x) for x in hints]
        if baseline is not None:
            self._pool.keep(candidates(standing, [baseline]).values())

    def plan(self, situation: Situation, is_safe: Callable[[Solution], bool]) -> Choice:
        step, recurs = situation.step, self._pool.serves(situation.step)
        # It aims as if changes had no limit, and keeps one solve to go as far as the limit lets it.
        free = step.unlimited() if self._solves > 2 else step
        search = Search(situation.prediction, situation.lasting, self._rng, self._solves - (free is not step))
        pool, strays = self._gather(
            situation, free.priced(step.price / situation.steps_held), search, recurs=recurs
        )
        appraisal, pick = self._pick(situation, pool, strays, recurs=recurs)
        if not is_allowed(free, pool[appraisal.keys[pick]]):
            pool = {key: each for key, each in pool.items() if is_surely_allowed(free, each)}
            appraisal, pick = self._pick(situation, search.nonempty(pool), strays, recurs=recurs)

        exploring, wanted = pick != appraisal.greedy, appraisal.solutions[pick]
        if self._baseline is not None and not is_safe(wanted):
            exploring, wanted = False, self._baseline
        if wanted is not appraisal.solutions[pick] or not step.within_limit(wanted):
            substitute = candidates(step, [self._nearest(situation, wanted, pool, search, recurs=recurs)])
            pool |= substitute
            appraisal = self._appraise(situation, pool)
            pick = appraisal.keys.index(next(iter(substitute)))
        choice = appraisal.choice(pick, situation.prediction.mean, exploring=exploring)
        self._remember(situation, appraisal, pool, pick, recurs=recurs)
        return choice

    def _gather(
        self, situation: Situation, step: Step, search: Search, *, recurs: bool
    ) -> tuple[Candidates, Candidates]:
        """The kept solutions and some new ones; and apart, one that the action must stray at least as far as."""
        scarce = step.game.n >= TUNING.slow_from or search.budget < 4
        kept = self._pool.offer(step) if recurs else {}
        if scarce or self._solves < math.inf:  # no solve is spent on checking them
            kept = {
                key: each
                for key, each in kept.items()
                if is_surely_allowed(step, each) and step.within_limit(each.solution)
            }
        stray = self._stray(situation, step, search, recurs=recurs)
        long_shot = partial(search.long_shot, step.priced(0))
        pushed = partial(search.pushed, step, self._target) if recurs else long_shot
        ways: list[Way] = [partial(search.greedy, step), long_shot, pushed]
        if stray and not self._reliance:
            ways = ways[: 0 if scarce and kept and self._turn % 4 else 1]
        elif scarce and kept:  # they take turns, and rare ones if straying needs a solve too
            ways = [] if stray and self._turn % 4 else ways[self._turn % 3 :][: 1 if search.budget > 3 else 3]
        elif not self._turn and not scarce:
            ways += ways[1:] * _FIRST_DRAWS
        elif not kept and not stray and not scarce:
            ways.append(long_shot)
        found = [solution for way in ways for solution in way()]
        strays = candidates(step, stray() if stray else [])

        if found:  # one of another size was found under other restrictions, and will not do
            size = len(found[0].indices)
            kept = {
                key: each
                for key, each in kept.items()
                if len(each.solution.indices) == size or is_surely_allowed(step, each)
            }
        new = candidates(step, [*found, *(self._some_observers(step) if recurs else [])])
        kept = {key: each for key, each in kept.items() if key not in new}
        return search.nonempty(new | kept | strays), strays

    def _stray(self, situation: Situation, step: Step, search: Search, *, recurs: bool) -> Way | None:
        """A pool weighs a few changes at a time. Where every item is seen, many are worth trying at once."""
        if not self._sees_all or not situation.steps_left:
            return None
        if recurs and _takes_bonuses(step):
            return partial(search.hopeful, step, situation.steps_left, situation.claims)
        # Long sums stray less once they have touched more effects than the reports to come could settle.
        to_come = situation.steps_left * (situation.reports + 1) / (situation.steps + 1)
        reach = min(to_come / (1 + np.count_nonzero(~situation.prediction.unseen)), 1)
        scale = self._reliance * TUNING.straying + (1 - self._reliance) * TUNING.long_straying * math.sqrt(
            reach
        )
        future = math.sqrt(min(situation.steps_left / (situation.steps + 1), 1))
        return partial(search.sampled, step, (scale if recurs else TUNING.one_off_straying) * future)

    def _some_observers(self, step: Step) -> list[Solution]:
        observers = self._observers or []
        if len(observers) > _OBSERVERS_TRIED:
            observers = [observers[i] for i in self._rng.permutation(len(observers))[:_OBSERVERS_TRIED]]
        return [solution for solution in observers if step.allows(solution)]

    def _pick(
        self, situation: Situation, pool: Candidates, strays: Candidates, *, recurs: bool
    ) -> tuple[Appraisal, int]:
        """What settles a one-off problem repays nothing later, unless what looks best there shows nothing."""
        appraisal = self._appraise(situation, pool)
        silent = not len(situation.step.view.rows(appraisal.solutions[appraisal.greedy]).indices)
        steps = situation.steps_left * (recurs or silent) * self._reliance
        if silent and situation.unsized:  # the first report may be worth anything
            steps = _ENDLESS
        picks = [*map(appraisal.keys.index, strays), appraisal.best(steps)]  # a tie goes to the stray
        return appraisal, max(picks, key=appraisal.costs.__getitem__)

    def _appraise(self, situation: Situation, pool: Candidates) -> Appraisal:
        step = situation.step
        known = self._views if step.game is self._standing.game else {}
        for key in known.keys() - pool.keys():
            del known[key]

        def view(key: float) -> Rows:
            if key not in known:
                known[key] = step.view.rows(pool[key].solution)
            return known[key]

        return Appraisal(situation, pool, view)

    def _nearest(
        self, situation: Situation, wanted: Solution, pool: Candidates, search: Search, *, recurs: bool
    ) -> Solution:
        """Of the solutions that the step allows. One that is held will do if the oracle runs out of time."""
        step = situation.step
        if wanted is self._baseline:
            if recurs and step.allows(wanted):
                return wanted
            wanted = step.named_alike(wanted)
        search.budget += 1
        for solution in search.nearest(step, wanted):
            return solution
        held = {
            key: each
            for key, each in pool.items()
            if is_surely_allowed(step, each) and step.within_limit(each.solution)
        }
        return next(iter(search.nonempty(held).values())).solution

    def _remember(
        self, situation: Situation, appraisal: Appraisal, pool: Candidates, pick: int, *, recurs: bool
    ) -> None:
        information = appraisal.information
        leader = appraisal.solutions[information.leader]
        rows = situation.step.view.rows(leader)
        sees_all = len(rows.indices) >= len(leader.indices) > 0
        # Feedback that bears on the doubt settles about 1 / reports of it. This is far less.
        blind = appraisal.values.max() * (1 + situation.reports) < 1e-4 * appraisal.regret
        blind |= situation.unsized and not appraisal.values.any()
        if blind and recurs and self._observers is None and self._solves == math.inf:
            self._observers = observers_of(self._standing.game)
        self._turn, self._sees_all = self._turn + 1, sees_all
        self._reliance = 1.0
        if sees_all:  # items that are seen one by one need no rivals to tell their worth
            longest = int(rows.sizes.max(initial=TUNING.long_sum))
            self._reliance = 0.0 if _takes_bonuses(situation.step) else (TUNING.long_sum / longest) ** 2
        if recurs:
            room = max(3, min(TUNING.rivals, TUNING.rival_items // (1 + len(leader.indices))))
            rivals, teachers = (
                (-information.improvements).argsort()[:room],
                appraisal.ratios.argsort()[: room // 3],
            )
            self._pool.keep(
                pool[appraisal.keys[place]]
                for place in sorted({information.leader, pick, *rivals, *teachers})
            )
            odds, amounts = information.value_of_outcomes, leader.amounts
            odds[information.outcomes.searchsorted(leader.indices[amounts == amounts.max(initial=0)])] = 0
            self._target = int(information.outcomes[lottery(odds, self._rng)]) if odds.any() else None


def _takes_bonuses(step: Step) -> bool:
    """A bonus for a doubtful item makes sense if items are seen one by one, and are either in or out."""
    return step.view.itemised and step.game.oracle.binary
