"""The guard that keeps to a budget.

Spending has a shadow price, which rises when a step spends more than its share of what is left, and falls when it
spends less: the dual descent of Balseiro, Lu and Mirrokni (2023), "The best of many worlds: dual mirror descent
for online allocation problems".
"""

from __future__ import annotations

import math

import numpy as np

from .._models import Posterior
from .._problem import Choice, Played, Step
from ..oracles import Infeasible, Solution
from ..oracles._toolkit import dot
from ._budget import Purse, spend_of
from ._protocol import Outlook, Policy, audited, in_place_of
from ._tuning import TUNING

_MOST_DUAL = 10.0  # steps that play a dear baseline pay no heed to the price, and must not drive it up
_PROHIBITIVE = 1e6  # times the largest worth of an item: a price at which only the spending counts
_ROUNDING = 1e-10  # of the budget
_SEARCH = 8  # solves, to find a solution that fits when the budget is nearly spent


class Paced(Policy):
    """Charges another policy the shadow price, and never lets it pass the budget.

    The price is kept as a pure number, and scaled by running averages, so no unit of reward or of spending matters.
    It is a unit times (exp(dual) - 1), so it can be 0, and soon reaches any order of magnitude.
    """

    _remembered = ("_policy", "_steps", "_dual", "_spread", "_excess_squared")

    def __init__(self, policy: Policy, purse: Purse) -> None:
        self._policy, self._purse = policy, purse
        self._steps, self._dual, self._spread, self._excess_squared = 0, 0.0, 0.0, 0.0

    @property
    def price(self) -> float:
        """Of one unit of spending, in reward units."""
        if not self._dual:
            return 0.0
        return TUNING.price_unit * self._spread / math.sqrt(self._excess_squared) * math.expm1(self._dual)

    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        spend, purse = step.game.spend, self._purse
        left, to_come = purse.left(step.moment), purse.steps_to_come(step.moment)
        worth = step.volume * posterior.mean + step.known
        deviation = math.sqrt(worth.var() + (step.volume**2 * posterior.variance).mean())
        cheapest = None
        if spend.any():
            prohibitive = _PROHIBITIVE * (np.abs(worth).max() + deviation or 1) / np.median(spend[spend > 0])
            cheapest = step.charged(prohibitive * spend).solve(posterior.mean)
        least = 0.0 if cheapest is None else dot(cheapest, spend)
        rounding = _ROUNDING * purse.budget.amount
        if least > max(left, 0) + rounding:
            raise Infeasible(
                f"the budget has {max(left, 0):.6g} left {purse.name(purse.window(step.moment))}, and the "
                f"cheapest solution of this step spends {least:.6g}"
            )
        reserve = 0.0 if purse.budget.steps is None else to_come * least
        ceiling = max(left - reserve, least) + rounding

        charged = step.charged(self.price * spend) if self.price else step
        choice = self._policy.choose(charged, posterior, outlook, rng)
        if cheapest is not None and dot(choice.solution, spend) > ceiling:
            within = _best_within(step, posterior, ceiling, cheapest, deviation)
            choice = in_place_of(choice, audited(step, posterior, outlook, within))
        spread = deviation * float(np.abs(choice.solution.amounts).sum())
        pace = {"ceiling": ceiling, "share": max(left / (to_come + 1), least), "spread": spread, "left": left}
        return choice._replace(notes={**choice.notes, "budget": pace})

    def record(self, played: Played) -> None:
        self._policy.record(played)
        if (pace := played.notes.get("budget")) is None:
            return
        excess = spend_of(played) - pace["share"]
        if excess <= 0 and not self._dual:  # a budget that does not bind says nothing of the scales
            return
        self._steps = min(self._steps + 1, TUNING.pace_steps)
        self._spread += (pace["spread"] - self._spread) / self._steps
        self._excess_squared += (excess**2 - self._excess_squared) / self._steps
        self._excess_squared = max(self._excess_squared, 1e-200)
        move = TUNING.pace * excess / math.sqrt(self._steps * self._excess_squared)
        self._dual = min(max(self._dual + move, 0.0), _MOST_DUAL)


def is_affordable(step: Step, solution: Solution, choice: Choice) -> bool:
    """Whether a guard may play `solution` in place of a choice, which notes the budget's ceiling if there is one."""
    pace = choice.notes.get("budget")
    return pace is None or dot(solution, step.game.spend) <= pace["ceiling"]


def still_affordable(played: Played, purse: Purse) -> bool:
    """Whether a plan fits the budget, though other asks may have spent some since it was made."""
    pace = played.notes["budget"]
    return bool(spend_of(played) <= pace["ceiling"] - max(pace["left"] - purse.left(played.moment), 0))


def _best_within(
    step: Step, posterior: Posterior, ceiling: float, cheapest: Solution, deviation: float
) -> Solution:
    """Bisect on the logarithm of the price, for the lowest at which the best solution fits."""
    spend, best = step.game.spend, cheapest
    if dot(cheapest, spend) >= ceiling * (1 - 1e-6):
        return best
    unit, low, high = deviation / spend[spend > 0].mean(), -8.0, 8.0
    for _ in range(_SEARCH):
        middle = (low + high) / 2
        found = step.charged(unit * math.exp(middle) * spend).solve(posterior.mean)
        if dot(found, spend) <= ceiling:
            best, high = found, middle
        else:
            low = middle
    return best
