"""What GCB, PEGE and the best-solution search share: they explore in whole rounds of one observer set."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..._problem import FEATURES, Asked, Cancellation, Choice, Game, History, Observation, Step
from ...observers import ObserverSet
from ...observers._default import default_observers, fitting
from ...observers._set import Round
from ...oracles import Solution
from ...oracles._toolkit import Floats, altered
from .._base import BaseLearner
from .._recommendation import Recommendation
from ._carry import Carried
from ._tally import Tally


class RoundLearner(BaseLearner):
    """The base of the learners that explore in rounds.

    A subclass decides, between rounds, whether to exploit. Feedback on exploiting steps is ignored.

    Attributes:
        observers: The actions of one round.
    """

    def __init__(self, game: Game, *, observers: ObserverSet | None = None, seed: int | None = None) -> None:
        super().__init__(game, seed=seed)
        game.require_usable_objective()
        self._check_fixed()
        self._check_game()
        self.observers = default_observers(game) if observers is None else fitting(observers, game)
        self._tally = Tally(self._standing, self.observers.round)
        self._planned_at = 0  # the number of rounds that the plan knows of
        self._leader: Solution | None = None  # the solution to exploit, once a plan needs one
        self._carried = Carried(self._standing.outcomes, self._tally.round)

    @property
    def rounds(self) -> int:
        """The completed rounds of exploration."""
        return self._tally.rounds

    def predict(self, game: Game) -> Floats:
        if game is not self.game:
            require_adaptive(self, "predict another game")
        return self._carried.blend(self._tally.certificate.estimate, self.rounds)

    def choose(self, step: Step) -> Choice:
        self._require_standing(step)
        if solution := self._to_exploit():
            return step.play(solution)
        observer = self._tally.next_observer
        choice = Choice(*self._tally.round.observer(observer), exploring=True, observer=observer)
        self._tally.issue()
        return choice

    def learn(self, observation: Observation) -> None:
        if (asked := observation.asked) is None:
            require_adaptive(self, "learn from feedback that it did not ask for")
        elif (report := _as_asked(observation, asked)) is None:
            doing = "learn from a part of the feedback that it asked for, or from other feedback"
            require_adaptive(self, doing)
        elif asked.observer is not None:
            if (observer := self._observer_of(report)) is not None:
                self._tally.report(observer, report.y)
            if report.outcomes is not self._standing.outcomes:
                self._carried.add(report)

    def forget(self, cancellation: Cancellation) -> None:
        asked = cancellation.asked
        if asked.observer is not None and asked.outcomes is self._standing.outcomes:
            self._tally.lose(asked.observer)

    def relearn(self, history: History) -> None:
        # The rounds are counted afresh. An earlier game's report counts if a present observer shows its rows.
        if history.earlier is not None:  # it keeps its place in its schedule
            self.restore(history.earlier)
        outcomes, one_round = self._standing.outcomes, self._tally.round
        self._tally, self._carried = Tally(self._standing, one_round), Carried(outcomes, one_round)
        reports = [
            report
            for each in history.observations
            if each.asked and each.asked.observer is not None and (report := _as_asked(each, each.asked))
        ]
        issued = [asked.observer for asked in history.pending if asked.observer is not None]
        for report in reports:
            if (observer := self._observer_of(report)) is not None:
                self._tally.report(observer, report.y)
                issued.append(observer)
        self._tally.resume(np.bincount(np.array(issued, dtype=np.intp), minlength=len(one_round)))
        self._planned_at = -1 if self.rounds else 0
        if any(report.outcomes is not outcomes for report in reports):
            self._carried.fit(reports)

    def _recommend(self, step: Step) -> Recommendation:
        self._require_standing(step)
        certificate = self._tally.certificate
        judged = solution = step.best(self.estimate)
        if self._carried and not step.oracle.linear:
            # That bound reads the solution's shortfall under the certificate's own estimate.
            value, bound = step.value(solution, certificate.estimate), step.best(certificate.estimate).bound
            judged = altered(solution, value=value, optimal=False, bound=bound)
        # The proof needs to know how good any solution can be, which a heuristic does not say.
        proved = solution.bound is not None and self.observers.proved
        return Recommendation(solution, proved, partial(certificate.gap_bound, judged))

    def _check_fixed(self) -> None:
        game, name = self.game, type(self).__name__
        if math.isinf(self._standing.outcomes.scale):
            raise ValueError(f"{name} needs finite bounds, on which its proofs rest. Use Learner or Thompson")
        if game.change_cost or game.max_changes is not None:
            require_adaptive(self, "take change_cost or max_changes")
        if any(getattr(game, features) is not None for features in FEATURES):
            require_adaptive(self, "learn from features")

    def _require_standing(self, step: Step) -> None:
        if step.game is not self.game:
            require_adaptive(self, "play another game than its own")
        if step.restrictions or step.previous is not None:
            require_adaptive(self, "leave anything out of a decision, pin anything, or count changes")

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

    def _intervals(self, confidence: float) -> tuple[Floats, Floats]:
        return self._tally.certificate.intervals(confidence)

    def _to_exploit(self) -> Solution | None:
        """The solution for the next step, or None to explore. Solving here means that `tell` cannot fail."""
        if self._planned_at != self.rounds:
            self._leader = None
            self._replan()
            self._planned_at = self.rounds
        if self._tally.in_round or not self._exploits(self.ledger.steps):
            return None
        self._leader = self._leader or self._standing.best(self.estimate)
        return self._leader

    def _observer_of(self, report: Observation) -> int | None:
        if report.asked and report.outcomes is self._standing.outcomes:
            return report.asked.observer
        return self._tally.round.observer_showing(report.renumbered(self._standing.outcomes))


def _as_asked(observation: Observation, asked: Asked) -> Observation | None:
    """With the rows that were asked for, if it has just those, or each of their outcomes apart."""
    rows = observation.rows
    if rows is asked.rows or rows.same_as(asked.rows):
        return observation
    each_apart = (rows.sizes == 1).all() and (rows.data == 1).all()
    if not each_apart or not np.array_equal(np.sort(rows.indices), np.unique(asked.rows.indices)):
        return None
    order = rows.indices.argsort()
    values = observation.y[order[rows.indices.searchsorted(asked.rows.indices, sorter=order)]]
    return replace(observation, rows=asked.rows, y=asked.rows.add_up(asked.rows.data * values))


def require_adaptive(learner: BaseLearner, doing: str) -> None:
    if isinstance(learner, RoundLearner):
        raise ValueError(
            f"{type(learner).__name__} cannot {doing}: its guarantee rests on playing a fixed set of "
            "observers, each equally often. Use Learner or Thompson"
        )


def skip_ahead(
    learner: RoundLearner, limit: int, play_rounds: Callable[[Round, int], Floats]
) -> tuple[Solution | Round, int] | None:
    """Take up to `limit` steps at once, just as stepping would, and say what was played for how many."""
    tally, done = learner._tally, learner.ledger.steps
    played: Solution | Round
    if solution := learner._to_exploit():
        played, steps = solution, last_true(lambda count: learner._exploits(done + count - 1), limit)
    elif tally.between_rounds and limit >= len(tally.round):
        rounds = learner._sure_rounds(limit // len(tally.round)) if tally.rounds else 1
        tally.add_rounds(rounds, play_rounds(tally.round, rounds))
        played, steps = tally.round, rounds * len(tally.round)
    else:
        return None
    learner.ledger.skip(steps)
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
