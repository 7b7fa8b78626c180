"""Phased Exploration with Greedy Exploitation: Chaudhuri and Tewari, NeurIPS 2016."""

from __future__ import annotations

import math

from ..._problem import Game, History
from ...observers import ObserverSet
from ...oracles._toolkit import as_count, as_number
from ._base import RoundLearner
from ._lead import LeadLearner
from ._theorems import largest_gap

_SCHEDULES = ("worst_case", "instance_dependent", "gap_known")
_DEFAULT_RATE = 0.1


class PEGE(RoundLearner):
    """Alternates rounds of exploration with ever longer stretches of the greedy solution. It needs no second best.

    Args:
        game: One with finite bounds, and with no features or limits on change.
        schedule: What phase b plays. "worst_case" is one round and then sqrt(b) greedy steps,
            "instance_dependent" b rounds and exp(rate * b) steps, and "gap_known" one round and exp(rate * b) steps.
        rate: 0.1 by default for "instance_dependent". "gap_known" needs one that is small against gap² / (L² β²).
        observers: The actions of one round. By default `rotation` where it applies, and else `rank_greedy`.
        seed: Accepted as by any learner. Nothing is drawn at random.

    Raises:
        Unobservable: If the feedback cannot tell the solutions apart.
        ValueError: If the game is not as above, or `rate` does not go with the schedule.
    """

    def __init__(
        self,
        game: Game,
        *,
        schedule: str = "worst_case",
        rate: float | None = None,
        observers: ObserverSet | None = None,
        seed: int | None = None,
    ) -> None:
        if schedule not in _SCHEDULES:
            raise ValueError(f"schedule must be one of {_SCHEDULES}, not {schedule!r}")
        if schedule == "worst_case" and rate is not None:
            raise ValueError("the schedule 'worst_case' has no rate: use 'instance_dependent' or 'gap_known'")
        if schedule == "gap_known" and rate is None:
            raise ValueError("the schedule 'gap_known' needs a rate; PEGE2 estimates one")
        self.schedule = schedule
        if schedule == "instance_dependent" and rate is None:
            rate = _DEFAULT_RATE
        self.rate = None if rate is None else as_number(rate, "rate")
        super().__init__(game, observers=observers, seed=seed)
        self._phase = 1
        self._phase_ends_at = 1  # in rounds
        self._exploit_until: float = 0  # in steps

    def _replan(self) -> None:
        if self.rounds < self._phase_ends_at:
            return
        length = math.sqrt(self._phase) if self.rate is None else math.exp(min(self.rate * self._phase, 100))
        # Late reports can end a phase while the one before is still exploiting.
        self._exploit_until = max(self._exploit_until, self.ledger.steps) + math.ceil(length)
        self._start_phase(self.rounds)

    def _start_phase(self, rounds: int) -> None:
        self._phase += 1
        self._phase_ends_at = rounds + (self._phase if self.schedule == "instance_dependent" else 1)

    def relearn(self, history: History) -> None:
        super().relearn(history)
        awaits_rate = self.schedule == "gap_known" and self.rate is None
        while self._phase_ends_at < self.rounds and not awaits_rate:
            self._start_phase(self._phase_ends_at)

    def _exploits(self, steps: int) -> bool:
        return steps < self._exploit_until

    def _sure_rounds(self, limit: int) -> int:
        return min(self._phase_ends_at - self.rounds, limit)


class PEGE2(PEGE, LeadLearner):
    """Estimates the gap between the two best solutions, then runs PEGE's `"gap_known"` schedule with it.

    If the gap is too small to find within the horizon, it stays greedy from then on. Its attribute `rate` is
    None until the gap is found.

    Args:
        game: As for `GCB`.
        horizon: The number of steps that it will play.
        observers: The actions of one round. By default `rotation` where it applies, and else `rank_greedy`.
        seed: Accepted as by any learner. Nothing is drawn at random.

    Raises:
        Unobservable: If the feedback cannot tell the solutions apart.
        ValueError: If `GCB` would refuse the game.
    """

    def __init__(
        self, game: Game, *, horizon: int, observers: ObserverSet | None = None, seed: int | None = None
    ) -> None:
        self.horizon = as_count(horizon, "horizon")
        super().__init__(game, observers=observers, seed=seed)
        self.schedule, step = "gap_known", self._standing
        self._error_scale = step.lipschitz * self.observers.beta * step.outcomes.scale  # Lβ, in reward units
        round_cost = len(self.observers) * largest_gap(step, self._tally.round)
        affordable = 2 * self._error_scale * self.horizon / round_cost if round_cost else 0
        self._most_episodes = affordable ** (2 / 3)

    def _replan(self) -> None:
        if self.rate is not None:
            super()._replan()
            return
        self._rank()
        if self.rounds >= self._most_episodes or self._lead == math.inf:
            self._exploit_until = math.inf
        elif self._lead > 6 * self._width(self.rounds):
            self.rate = self._lead**2 / (18 * self._error_scale**2)
            self._phase_ends_at = self.rounds + 1

    def _passes(self, lead: float, rounds: int, steps: int) -> bool:
        return rounds >= self._most_episodes or lead > 6 * self._width(rounds)

    def _width(self, episodes: int) -> float:
        """w(b), with the factor 2 of Lemma A.3 in Lin et al., which the PEGE paper leaves out here and in h."""
        return self._error_scale * math.sqrt(2 * (2 + math.log(4 * episodes**2 * self.horizon)) / episodes)

    def _sure_rounds(self, limit: int) -> int:
        return LeadLearner._sure_rounds(self, limit) if self.rate is None else 1
