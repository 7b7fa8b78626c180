"""The guard that keeps the run within `max_loss` of its baselines.

A step is played only if a lower confidence bound on the total gain, with that step, is above the limit: Wu,
Shariff, Lattimore and Szepesvári (2016), "Conservative bandits". Where the whole of a step is too risky, a part
of it is tried, as in Katariya, Kveton, Wen and Potluru (2019), "Conservative exploration using interleaving".
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from .._evidence import Lead
from .._models import Posterior
from .._problem import Choice, Played, Step
from ..oracles import Solution, TimeLimit
from ..oracles._toolkit import Floats, altered
from ._pacing import is_affordable
from ._protocol import Outlook, Policy, audited, in_place_of
from ._tuning import TUNING

# The chance that the bound ever fails. It is under the promised 5%, as the regression's scales are only estimates,
# and one lucky look is enough to start large moves.
_ERROR = 0.02
_SEARCH = 5  # solves, to find a smaller move


class LossLimit(Policy):
    """Plays another policy's choice if that is safe, or else a smaller move from the baseline, or else the baseline.

    Args:
        policy: The policy to guard.
        lead: The books of the gain so far, pending steps included.
        max_loss: The limit.
        searches: Whether it may solve for smaller moves.
    """

    _remembered = ("_policy",)

    def __init__(self, policy: Policy, lead: Lead, max_loss: float, *, searches: bool = True) -> None:
        self._policy, self._lead, self._max_loss, self._searches = policy, lead, max_loss, searches

    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        baseline = step.baseline
        assert baseline is not None
        choice = self._policy.choose(step, posterior, outlook, rng)
        if choice.solution == baseline:
            return choice
        lower_end = self._lead.lower_ends(step.outcomes, posterior, _ERROR)
        room_after = cache(partial(self._room_after, step, lower_end))
        room = room_after(baseline)
        wanted_room = room - TUNING.stake * max(room, 0)
        if room_after(choice.solution) >= wanted_room:
            return choice

        moves = [choice.solution]
        if self._searches:
            means = posterior.mean
            if room > 0:  # with none, only a move that raises the bound will do, and a draw seldom finds one
                means = means + TUNING.straying * (posterior.draw(rng) - means)
            found = _smaller_moves(step, means, lambda move: room_after(move) >= wanted_room)
            moves += [move for move in found if is_affordable(step, move, choice)]
        rooms = [room_after(move) for move in moves]
        # The largest move that is within the stake, or else the least risky if it is within the limit.
        within = [move for move, left in zip(moves, rooms, strict=True) if left >= wanted_room]
        if within or max(rooms) >= 0:
            move = within[-1] if within else moves[int(np.argmax(rooms))]
            if move is choice.solution:
                return choice
            return in_place_of(choice, _audited_where_new(step, posterior, outlook, move))

        back = baseline if step.within_limit(baseline) else step.nearest(baseline.indices, posterior.mean)
        if not is_affordable(step, back, choice):
            return choice
        return in_place_of(choice, audited(step, posterior, outlook, back))

    def record(self, played: Played) -> None:
        self._policy.record(played)

    def _room_after(
        self, step: Step, lower_end: Callable[[Played, float], float], solution: Solution
    ) -> float:
        """How far the bound is above the limit after this solution, and after the way back to the baseline."""
        assert step.baseline is not None
        played, game = Played.of(step, solution), step.game
        low = lower_end(played, 1)
        if not game.change_cost and game.max_changes is None:
            return low + self._max_loss
        distance = len(np.setdiff1d(step.baseline.indices, solution.indices, assume_unique=True))
        if game.max_changes is not None and distance > game.max_changes:
            # One change of each step may go to closing a cycle. No step on the way is taken to lose more than this.
            steps = math.ceil(distance / max(game.max_changes - 1, 1))
            low = min(low, lower_end(played, steps))
        return low - game.change_cost * distance + self._max_loss


def _smaller_moves(step: Step, means: Floats, is_modest: Callable[[Solution], bool]) -> list[Solution]:
    """Solutions met by bisection on a charge for leaving the baseline. The last modest one is the largest."""
    assert step.baseline is not None
    uses = np.abs(step.baseline.x)
    outside = 1 - uses / (uses.max(initial=0) or 1)
    low, high, moves = 0.0, float(np.ptp(step.weights(means))), []
    for _ in range(_SEARCH):
        charge = (low + high) / 2
        try:
            move = step.charged(charge * outside).solve(means)
        except TimeLimit:
            break
        if move != step.baseline:
            moves.append(move)
        if move == step.baseline or is_modest(move):
            high = charge
        else:
            low = charge
    return moves


def _audited_where_new(step: Step, posterior: Posterior, outlook: Outlook, move: Solution) -> Choice:
    """The audit goes first to the items that the baseline lacks, as the risk lies there."""
    assert step.baseline is not None
    items = move.indices
    variance = posterior.variance[items] / (1 + outlook.times_pending(items))
    order = np.lexsort([-variance, np.isin(items, step.baseline.indices)])
    move = altered(move, value=step.value(move, posterior.mean))
    return step.play(move, audit=items[order], exploring=True)
