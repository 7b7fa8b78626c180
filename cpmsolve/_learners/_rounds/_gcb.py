"""Global Confidence Bound: Algorithm 1 of Lin, Abrahao, Kleinberg, Lui and Chen, ICML 2014.

1. Play one round: each observer once. The estimate is the mean of all the rounds' estimates.
2. Find the best and the second-best solution under the estimate.
3. If the best leads by more than the confidence radius, or the rounds exceed their ceiling, play the best
   for one step. Otherwise play a whole round. Go to 2.

Equation numbers are those of the paper's supplement.
"""

from __future__ import annotations

import math

from ..._problem import Game, checked_means
from ...observers import ObserverSet
from ...oracles._toolkit import Weights, as_count, as_number
from ._base import last_true
from ._lead import LeadLearner, proved_lead
from ._theorems import instance_regret, largest_gap, require_exact, worst_case_regret


class GCB(LeadLearner):
    """Explores in rounds until the best solution leads the second best by more than a confidence radius.

    Args:
        game: One with finite bounds and finitely many solutions, and with no features or limits on change.
        observers: The actions of one round. By default `rotation` where it applies, and else `rank_greedy`.
        alpha: The scale of the radius, for outcomes in the unit cube. The default is the paper's 24 L² β², which
            explores for a very long time: see `first_exploit`.
        tolerance: It is added to the lead, in reward units. Without it, tied optima keep GCB exploring.
        seed: Accepted as by any learner. Nothing is drawn at random.

    Raises:
        Unobservable: If the feedback cannot tell the solutions apart.
        ValueError: If the game is not as above, or its oracle has no second best.
    """

    def __init__(
        self,
        game: Game,
        *,
        observers: ObserverSet | None = None,
        alpha: float | None = None,
        tolerance: float = 0,
        seed: int | None = None,
    ) -> None:
        self.tolerance = as_number(tolerance, "tolerance", zero=True)
        alpha = None if alpha is None else as_number(alpha, "alpha")
        super().__init__(game, observers=observers, seed=seed)
        self._paper_alpha = 24 * (self._standing.lipschitz * self.observers.beta) ** 2
        self.alpha = self._paper_alpha if alpha is None else alpha
        self._log_size = game.oracle.log_size

    def _replan(self) -> None:
        """Step 2. The estimate changes only when a round ends, so the oracle runs once a round."""
        self._rank()

    def _exploits(self, steps: int) -> bool:
        """Step 3."""
        return self._passes(self._lead, self.rounds, steps)

    def _passes(self, lead: float, rounds: int, steps: int) -> bool:
        frequency = math.log(steps) + 2 * self._log_size  # f(t) = ln t + 2 ln |X|
        radius = self._standing.outcomes.scale * math.sqrt(self.alpha * frequency / rounds)  # equation 33
        ceiling = steps ** (2 / 3) * frequency  # equation 35
        return lead + self.tolerance > radius or rounds > ceiling

    def first_exploit(self, gap: float | None = None, *, means: Weights | None = None) -> int:
        """Work out about how many steps a fresh GCB explores before it first exploits.

        Args:
            gap: A guess at the lead of the best solution over the second best, in reward units.
            means: Or the means to take that lead from, in any layout that weights take.

        Returns:
            The number of steps. With neither argument, it is the fewest that any means allow.

        Raises:
            ValueError: If both are given, or `means` does not fit the game.
        """
        step, size = self._standing, len(self.observers)
        if means is not None:
            if gap is not None:
                raise ValueError("give gap or means, not both")
            lead = proved_lead(step, checked_means(self.game, means))[1]
        else:
            lead = largest_gap(step, self._tally.round) if gap is None else as_number(gap, "gap", zero=True)
        rounds = last_true(lambda count: not self._passes(lead, count - 1, (count - 1) * size), 10**60)
        return size * rounds

    def regret_bound(self, horizon: int, means: Weights | None = None) -> float:
        """Bound the expected regret by the paper's theorems.

        Args:
            horizon: The number of steps.
            means: The true means, for Theorem 4.2. Without them, Theorem 4.1 holds for any means.

        Returns:
            The bound, in reward units.

        Raises:
            ValueError: If the theorems do not apply: with a `tolerance`, a smaller `alpha` than the paper's, an
                inexact oracle, unproved observers, or `means` under which the best solution is not unique.
        """
        horizon = as_count(horizon, "horizon")
        if self.tolerance:
            raise ValueError(f"the theorems need tolerance = 0, not {self.tolerance:g}")
        if self.alpha < self._paper_alpha * (1 - 1e-12):
            raise ValueError(f"the theorems need alpha >= {self._paper_alpha:g}, not {self.alpha:g}")
        require_exact(self._standing)
        if not self.observers.proved:
            raise ValueError("the theorems need observers that are proved to tell all solutions apart")
        step, one_round = self._standing, self._tally.round
        if means is None:
            return worst_case_regret(step, one_round, horizon)
        return instance_regret(step, one_round, self.alpha, horizon, checked_means(self.game, means))
