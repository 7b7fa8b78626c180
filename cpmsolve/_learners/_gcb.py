"""Global Confidence Bound: Algorithm 1 of Lin, Abrahao, Kleinberg, Lui and Chen, ICML 2014."""

from __future__ import annotations

import math

from numpy.typing import ArrayLike

from .._game import Game
from ..observers import ObserverSet
from ..oracles._checks import as_count, as_number
from ._lead import lead_drift, proved_lead, require_second_best
from ._rounds import RoundLearner, last_true
from ._theorems import instance_regret, largest_gap, worst_case_regret


class GCB(RoundLearner):
    """Explores in rounds until the best solution leads the second best by more than a confidence radius.

    `alpha` scales the radius and refers to the unit cube. The default is the paper's 24 L² β², which
    explores for a very long time: see `first_exploit`. `tolerance`, in reward units, is added to the
    lead, so that tied or nearly tied optima do not keep it exploring. GCB draws nothing at random.
    """

    _remembered = (*RoundLearner._remembered, "_lead", "_lead_is_exact")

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
        self._paper_alpha = 24 * (game._lipschitz * self.observers.beta) ** 2
        self.alpha = self._paper_alpha if alpha is None else alpha
        self._log_size = game.oracle.log_size
        self._lead, self._lead_is_exact = 0.0, False

    def first_exploit(self, gap: float | None = None, *, means: ArrayLike | None = None) -> int:
        """About how many steps a fresh GCB explores before it first exploits.

        That depends on the `gap` between the best and the second-best solution, in reward units. Give a
        guess, or `means` to take it from. With neither, the answer is the earliest that any means allow.
        """
        if means is not None:
            if gap is not None:
                raise ValueError("give gap or means, not both")
            lead = proved_lead(self.game, self.game._checked_means(means))[1]
        else:
            lead = largest_gap(self.game, self.observers) if gap is None else as_number(gap, "gap", zero=True)
        size = len(self.observers)
        return size * last_true(lambda rounds: not self._test(lead, rounds - 1, (rounds - 1) * size), 10**60)

    def regret_bound(self, horizon: int, means: ArrayLike | None = None) -> float:
        """The most expected regret over `horizon` steps: Theorem 4.1, or Theorem 4.2 for given `means`."""
        horizon = as_count(horizon, "horizon")
        if self.tolerance:
            raise ValueError(f"the theorems need tolerance = 0, not {self.tolerance:g}")
        if self.alpha < self._paper_alpha * (1 - 1e-12):
            raise ValueError(f"the theorems need alpha >= {self._paper_alpha:g}, not {self.alpha:g}")
        if means is None:
            return worst_case_regret(self.game, self.observers, horizon)
        return instance_regret(
            self.game, self.observers, self.alpha, horizon, self.game._checked_means(means)
        )

    def _check_game(self) -> None:
        require_second_best(self.game, "GCB")

    def _replan(self) -> None:
        self._leader, self._lead, self._lead_is_exact = proved_lead(self.game, self._evidence.estimate)

    def _exploits(self, steps: int) -> bool:
        return self._test(self._lead, self.rounds, steps)

    def _test(self, lead: float, rounds: int, steps: int) -> bool:
        """Line 8: the lead exceeds the radius (equation 33), or the rounds exceed their ceiling (35)."""
        frequency = math.log(steps) + 2 * self._log_size
        radius = self.game._scale * math.sqrt(self.alpha * frequency / rounds)
        return lead + self.tolerance > radius or rounds > steps ** (2 / 3) * frequency

    def _sure_rounds(self, limit: int) -> int:
        def still_fails(count: int) -> bool:
            lead = self._lead + lead_drift(self.game, self.observers, self.rounds, count - 1)
            return not self._test(lead, self.rounds + count - 1, self._steps)

        return last_true(still_fails, limit) if self._lead_is_exact else 1
