"""Find solutions that may be best, or may teach much, in a few calls of the oracle."""

from __future__ import annotations

import contextlib
from typing import ClassVar

import numpy as np

from ..._belief import DENSE_LIMIT, Posterior
from ..._model import Rows, Step, tie_break
from ..._state import Stateful
from ...observers import Unobservable
from ...observers._default import default_observers
from ...observers._span import listed_observer
from ...oracles import Solution, TimeLimit
from ...oracles._arrays import Floats, Ints
from ...oracles._solution import dot

Entry = tuple[float, Solution, Rows]
"""A fingerprint, which is far quicker to compare than a solution; the solution; and what it shows."""

_DRAW_SCALES = 0.7, 2.5  # wide draws find the long shots
_PUSH = 4  # in ranges of an outcome
_FIRST_DRAWS = 6
_OBSERVERS_TRIED = 24
_SLOW_FROM = 50_000  # outcomes


class Scout(Stateful):
    """Proposes solutions for the pool."""

    _remembered: ClassVar[tuple[str, ...]] = ("_turn", "_target", "_observers")

    def __init__(self, standing: Step, posterior: Posterior, rng: np.random.Generator) -> None:
        self._standing, self._game = standing, standing.game
        self._posterior, self._rng = posterior, rng
        self._turn = 0
        self._target: int | None = None
        hints = standing.view.informative
        self._observers = (
            None if hints is None else [self._entry(listed_observer(self._game, x)) for x in hints]
        )

    def find(self, step: Step, *, fresh: bool, busy: bool) -> list[Entry]:
        """The best solution under the mean, under a draw, and with one item pushed in; and some observers.

        A `fresh` pool needs more. Where solves are slow they take turns, and rare ones if the step is
        `busy` with another solve.
        """
        ways = [self._greedy, self._long_shot, self._pushed]
        self._turn += 1
        if self._game.n < _SLOW_FROM:
            ways += ways[1:] * _FIRST_DRAWS * fresh
        elif not fresh:
            ways = [] if busy and self._turn % 4 else [ways[self._turn % 3]]
        return [way(step) for way in ways] + self._some_observers(step)

    def drawn(self, step: Step, scale: float) -> Entry:
        return self._best(self._posterior.mean + scale * self._posterior.draw(self._rng), step)

    def aim(self, outcomes: Ints, worth: Floats, leader: Solution) -> None:
        """Pick the next item to push in: one that the leader lacks or ranks low, and that is worth seeing."""
        odds, amounts = worth.copy(), leader.amounts
        odds[outcomes.searchsorted(leader.indices[amounts == amounts.max(initial=0)])] = 0
        self._target = int(outcomes[self._lottery(odds)]) if odds.any() else None

    def search_for_observers(self) -> None:
        """For when nothing found so far shows what is in doubt. It is tried once, and may find none."""
        if self._observers is None:
            found: list[Solution] = []
            if self._game.n <= DENSE_LIMIT:
                with contextlib.suppress(Unobservable, TimeLimit):
                    found = [action.solution for action in default_observers(self._game).actions]
            self._observers = [self._entry(solution) for solution in dict.fromkeys(found)]

    def _greedy(self, step: Step) -> Entry:
        return self._best(self._posterior.mean, step)

    def _long_shot(self, step: Step) -> Entry:
        return self.drawn(step, self._rng.uniform(*_DRAW_SCALES))

    def _pushed(self, step: Step) -> Entry:
        """A bonus brings an item in, or up, under any oracle. Half the time the item is any doubtful one."""
        item, self._target = self._target, None
        if item is None or self._rng.random() < 0.5:
            item = self._lottery(self._posterior.variance)
        weights = self._posterior.mean.copy()
        weights[item] += step.sign * _PUSH * step.outcomes.scale
        return self._best(weights, step)

    def _some_observers(self, step: Step) -> list[Entry]:
        observers = self._observers or []
        if len(observers) > _OBSERVERS_TRIED:
            observers = [observers[i] for i in self._rng.permutation(len(observers))[:_OBSERVERS_TRIED]]
        return [entry for entry in observers if step.allows(entry[1])]

    def _lottery(self, odds: Floats) -> int:
        totals = odds.cumsum()
        return int(totals.searchsorted(self._rng.random() * totals[-1]))

    def _best(self, weights: Floats, step: Step) -> Entry:
        return self._entry(step.solve(weights))

    def _entry(self, solution: Solution) -> Entry:
        return dot(solution, tie_break(self._game.n)), solution, self._standing.view.rows(solution)
