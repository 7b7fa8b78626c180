"""Pure exploration: find a solution that is provably close to the best."""

from __future__ import annotations

from ..._problem import Game
from ...observers import ObserverSet
from ...oracles._toolkit import as_number
from .._recommendation import as_confidence
from ._base import RoundLearner

_ROUNDS_PER_CHECK = 0.02  # of the rounds so far: a check takes two solves


class BestSearch(RoundLearner):
    """Explores until `recommend()` is proved to be close to the best solution, and plays that from then on.

    Ask and tell until `done`. It needs no second best, and ties do it no harm.

    Args:
        game: One with finite bounds, and with no features or limits on change.
        epsilon: How far the recommendation may be from the best, in reward units.
        confidence: The least probability that it is within `epsilon`.
        observers: The actions of one round. By default `rotation` where it applies, and else `rank_greedy`.
        seed: Accepted as by any learner. Nothing is drawn at random.

    Raises:
        Unobservable: If the feedback cannot tell the solutions apart.
        ValueError: If the game is not as above, or nothing can be proved: the oracle is a heuristic with no bound,
            or has a non-linear reward with no `lipschitz`.
    """

    def __init__(
        self,
        game: Game,
        *,
        epsilon: float,
        confidence: float = 0.95,
        observers: ObserverSet | None = None,
        seed: int | None = None,
    ) -> None:
        self.epsilon, self.confidence = as_number(epsilon, "epsilon"), as_confidence(confidence)
        super().__init__(game, observers=observers, seed=seed)
        self._done, self._check_at = False, 1

    @property
    def done(self) -> bool:
        """True once `recommend().gap_bound(confidence)` is at most `epsilon`."""
        return self._to_exploit() is not None

    def _check_game(self) -> None:
        if not self.game.oracle.linear and self.game.oracle.lipschitz is None:
            raise ValueError("BestSearch can prove nothing about a non-linear reward without `lipschitz`")
        if not self.game.oracle.exact and self._standing.best(self._standing.outcomes.middle).bound is None:
            raise ValueError("BestSearch can prove nothing with a heuristic that gives no bound: use Learner")

    def _replan(self) -> None:
        if self._done or self.rounds >= self._check_at:
            self._done = self.recommend().gap_bound(self.confidence) <= self.epsilon
            self._check_at = self.rounds + 1 + int(_ROUNDS_PER_CHECK * self.rounds)

    def _exploits(self, steps: int) -> bool:
        return self._done

    def _sure_rounds(self, limit: int) -> int:
        return min(self._check_at - self.rounds, limit)
