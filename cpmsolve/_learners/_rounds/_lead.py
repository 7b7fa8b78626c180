"""The lead of the best solution over the second best, which GCB and PEGE2 test."""

import math
from abc import abstractmethod

from ..._problem import Step
from ...oracles import Solution, TimeLimit
from ...oracles._toolkit import Floats
from ._base import RoundLearner, last_true


class LeadLearner(RoundLearner):
    """Explores until the lead passes a test."""

    _lead, _lead_is_exact = 0.0, False

    @abstractmethod
    def _passes(self, lead: float, rounds: int, steps: int) -> bool:
        """It grows no harder with a larger lead or more rounds."""

    def _rank(self) -> None:
        """Find the best solution under the estimate, and its lead."""
        estimate = self._tally.certificate.estimate
        self._leader, self._lead, self._lead_is_exact = proved_lead(self._standing, estimate)

    def _check_game(self) -> None:
        oracle = self.game.oracle
        if math.isinf(oracle.log_size):
            need = "finitely many solutions, and the oracle's log_size is infinite"
        elif not oracle.ranks:
            need = "the second-best solution: give the oracle `second_best`"
        elif not oracle.linear and oracle.lipschitz is None:
            need = "a Lipschitz constant for a non-linear reward: give the oracle `lipschitz`"
        else:
            return
        others = "Learner, Thompson and PEGE take" if oracle.linear else "PEGE takes"
        raise ValueError(f"{type(self).__name__} needs {need}. {others} this game as it is")

    def _sure_rounds(self, limit: int) -> int:
        """Two rounds' estimates lie within 2β of each other, and a difference of rewards is 2L-Lipschitz."""
        swing = 4 * self._standing.lipschitz * self.observers.beta * self._standing.outcomes.scale

        def still_fails(count: int) -> bool:
            rounds = self.rounds + count - 1
            return not self._passes(self._lead + swing * (count - 1) / rounds, rounds, self.ledger.steps)

        return last_true(still_fails, limit) if self._lead_is_exact else 1


def proved_lead(step: Step, means: Floats) -> tuple[Solution, float, bool]:
    """The best solution, by how much at least it beats every other, and whether that figure is exact."""
    try:
        best, *others = step.oracle.top(step.weights(means), 2)
    except TimeLimit:  # which is not the same as having no second solution
        return step.oracle.best(step.weights(means)), -math.inf, False
    if not others:
        return (best, math.inf, True) if best.optimal else (best, -math.inf, False)
    second = others[0]
    lead = -math.inf if second.bound is None else step.sign * (best.value - second.bound)
    if not step.oracle.repeatable and abs(lead) <= 1e-9 * step.outcomes.scale:
        best = step.best(means)
    return best, lead, second.optimal
