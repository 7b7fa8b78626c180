"""What GCB, PEGE and the best-solution search share: they explore in whole rounds of one observer set."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np

from .._action import Action
from .._game import Game
from ..observers import ObserverSet
from ..observers._default import default_observers, fitting
from ..oracles import Oracle, Solution
from ..oracles._arrays import Floats
from ..oracles._solution import altered
from ._base import BaseLearner, Choice
from ._certificate import Evidence
from ._recommendation import Recommendation
from ._tally import Tally


class RoundLearner(BaseLearner):
    """A subclass decides, between rounds, whether to exploit. Feedback on exploiting steps is ignored."""

    _adaptive = False
    _remembered: ClassVar[tuple[str, ...]] = (
        *BaseLearner._remembered,
        "_tally",
        "_in_round",
        "_planned_at",
        "_leader",
        "_carried",
    )

    def __init__(self, game: Game, *, observers: ObserverSet | None = None, seed: int | None = None) -> None:
        super().__init__(game, seed=seed)
        self._check_game()
        self.observers = default_observers(game) if observers is None else fitting(observers, game)
        self._tally = Tally(self.observers)
        self._in_round = True
        self._planned_at = 0  # the number of rounds that the plan knows of
        self._leader: Solution | None = None  # the solution to exploit, once a plan needs one
        self._carried: tuple[Floats, Floats] | None = None  # means from an earlier game, and their rounds
        self._cached_evidence = Evidence(game, self.observers, 0, self._tally.total)

    @property
    def rounds(self) -> int:
        """The completed rounds of exploration."""
        return self._tally.rounds

    @property
    def estimate(self) -> Floats:
        estimate = self._evidence.estimate
        if self._carried is None:
            return estimate
        # Means carried over prove nothing under these observers, so they give way as rounds come in.
        means, rounds = self._carried
        weight = (rounds - 2 * self.rounds).clip(min=0)
        blend: Floats = estimate + (means - estimate) * weight / (weight + self.rounds).clip(min=1e-9)
        return blend

    def recommend(self) -> Recommendation:
        solution = self.game._greedy(self.estimate)
        if self._carried is not None and not self.game.oracle.linear:
            # That bound reads the solution's shortfall under the evidence's own estimate.
            oracle, means = self.game.oracle, self._evidence.estimate
            judged = altered(
                solution, value=oracle.value(solution, means), optimal=False, bound=oracle.best(means).bound
            )
            return Recommendation(solution, True, partial(self._evidence.gap_bound, judged))
        return Recommendation(solution, True, partial(self._evidence.gap_bound, solution))

    def _check_game(self) -> None:
        """Refuse a game that the learner cannot play, before the search for observers."""

    @abstractmethod
    def _replan(self) -> None:
        """Take in a new estimate."""

    @abstractmethod
    def _exploits(self, steps: int) -> bool:
        """Whether to exploit after so many steps. Under one plan, once it is false it stays false."""

    @abstractmethod
    def _sure_rounds(self, limit: int) -> int:
        """How many rounds in a row, from 1 to `limit`, start now whatever their feedback."""

    @property
    def _evidence(self) -> Evidence:
        if self._cached_evidence.total is not self._tally.total:
            self._cached_evidence = Evidence(self.game, self.observers, self.rounds, self._tally.total)
        return self._cached_evidence

    def _intervals(self, confidence: float) -> tuple[Floats, Floats]:
        return self._evidence.intervals(confidence)

    def _to_exploit(self) -> Solution | None:
        """The solution for the next step, or None to explore. Solving here means that `tell` cannot fail."""
        if self._planned_at != self.rounds:
            self._leader = None
            self._replan()
            self._planned_at, self._in_round = self.rounds, False
        if self._in_round or not self._exploits(self._steps):
            return None
        self._leader = self._leader or self.game._greedy(self.estimate)
        return self._leader

    def _choose(self, oracle: Oracle) -> Choice:
        if solution := self._to_exploit():
            return Choice(solution, self.game._view(solution), exploring=False)
        observer = self._tally.next_observer
        choice = Choice(*self.observers._observer(observer), exploring=True, observer=observer)
        self._in_round = True
        self._tally.issue()
        return choice

    def _learn(self, action: Action, y: Floats) -> None:
        if action._observer is not None:
            self._tally.report(action._observer, y)

    def _forget(self, action: Action) -> None:
        if action._observer is not None:
            self._tally.lose(action._observer)

    def _recount(self, reports: list[tuple[int, Floats]], awaited: list[int]) -> None:
        """Count the rounds afresh, from observers' reports and the observers that are still pending."""
        self._tally, self._carried = Tally(self.observers), None
        for observer, y in reports:
            self._tally.report(observer, y)
        issued = np.array([observer for observer, _ in reports] + awaited, dtype=np.intp)
        self._tally.resume(np.bincount(issued, minlength=len(self.observers)))
        self._planned_at = -1 if self.rounds else 0

    def _carry(self, means: Floats, rounds: Floats) -> None:
        """Start from the means of an earlier game, each worth so many rounds."""
        clipped = np.where(self.observers._identified, np.clip(means, *self.game.bounds), means)
        self._carried = clipped, rounds

    def _fast_forward(
        self, limit: int, play_rounds: Callable[[ObserverSet, int], Floats]
    ) -> tuple[Solution | ObserverSet, int] | None:
        """Take up to `limit` steps at once, just as stepping would, and say what was played for how many."""
        played: Solution | ObserverSet
        if solution := self._to_exploit():
            played, steps = solution, last_true(lambda count: self._exploits(self._steps + count - 1), limit)
        elif self._tally.between_rounds and limit >= len(self.observers):
            rounds = self._sure_rounds(limit // len(self.observers)) if self.rounds else 1
            self._tally.add_rounds(rounds, play_rounds(self.observers, rounds))
            played, steps = self.observers, rounds * len(self.observers)
        else:
            return None
        self._steps += steps
        self._next_id += steps
        return played, steps


def last_true(holds: Callable[[int], bool], limit: int) -> int:
    """The largest count from 1 to `limit` for which a condition holds. It holds at 1, and fails for good."""
    good, bad = 1, 2
    while bad <= limit and holds(bad):
        good, bad = bad, 2 * bad
    bad = min(bad, limit + 1)
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if holds(middle) else (good, middle)
    return good
