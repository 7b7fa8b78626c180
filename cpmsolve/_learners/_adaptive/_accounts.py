"""The books behind a learner's promises: what it has played, gained and spent."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..._evidence import Experiment, Lead, StandingBaseline, Totals, same_oracle
from ..._models import Posterior
from ..._policies import Budget, Purse, spend_of
from ..._problem import Cancellation, Observation, Outcomes, Played, Step, positions_in
from ..._state import State, Stateful
from ...oracles import Solution
from ...oracles._toolkit import Floats, Labels, altered

_MOST_OPEN = 5000  # asks that `ran` or a cancellation can still correct; older ones count as they were asked


class Accounts(Stateful):
    """An ask counts from the moment that it is made. What really ran, or a cancellation, corrects it later.

    The books follow from the events alone, so they are the same in memory and when a study reads its log.

    Args:
        standing: The standing game's step.
        baseline: The standing baseline, if any.
        guesses: At the means of the standing game's named outcomes.
        budget: The budget, if any.
        holdout: Whether some steps are drawn to play the baseline.
    """

    _remembered = ("totals", "lead", "experiment", "purse", "own_baselines", "_open", "_last_baseline")

    def __init__(
        self,
        standing: Step,
        baseline: Solution | None,
        guesses: Floats,
        *,
        budget: Budget | None = None,
        holdout: bool = False,
    ) -> None:
        self._standing = standing
        self.baseline = StandingBaseline(standing.game, baseline)
        self.totals = Totals(standing.game.n)
        self.lead = Lead(standing.outcomes, standing.sign, guesses, baseline)
        self.experiment = Experiment(standing.sign) if holdout else None
        self.purse = None if budget is None else Purse(budget)
        self.own_baselines = False  # whether any ask has brought one
        self._usual = {name: getattr(standing.game, name) for name in ("volume", "known", "spend")}
        self._open: dict[int, State] = {}  # by id
        self._last_baseline = None if baseline is None else baseline.items

    def notes(self, step: Step, resolved: Step, solution: Solution, posterior: Posterior) -> dict[str, Any]:
        """What `record` will need of an ask, and cannot work out without its oracle and its posterior."""
        notes = self.baseline.notes(step, resolved.baseline)
        standing, oracle = self._standing.game.oracle, step.game.oracle
        if oracle.n == standing.n and not same_oracle(standing, oracle):
            notes["other_oracle"] = True
        if self.purse is not None:
            notes["window"] = self.purse.window(step.moment)
        if resolved.baseline is not None:
            notes |= self.lead.effects.notes(Played.of(resolved, solution), posterior)
        return notes

    def record(self, played: Played) -> None:
        number = played.id
        assert number is not None
        baseline, notes = self.baseline.recall(played), dict(played.notes)
        if baseline is not None and played.price:  # the old rule would have paid for its own changes
            kept = positions_in(played.outcomes.labels, self._last_baseline or baseline.items)
            notes["baseline_paid"] = played.price * len(np.setdiff1d(baseline.indices, kept))
            self._last_baseline = baseline.items
        self.own_baselines |= played.baseline is not None
        if self.purse is not None:
            notes["window"] = self.purse.add(played)
        played = played._replace(baseline=baseline, notes=notes)
        self._count(played, 1)
        self._open[number] = self._packed(played)
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]

    def learn(self, observation: Observation) -> None:
        asked = observation.asked
        played = None if asked is None else self._closed(asked.id, observation.outcomes)
        if played is not None and observation.ran is not None:
            played = self._corrected(played, observation.ran)
        if played is None or played.baseline is None:
            if self.baseline.solution is not None or self.lead.steps:
                self.lead.learn(observation, None)
            return
        self.lead.learn(observation, played)
        if self.experiment is not None:
            self.experiment.count(_net(played), -1)
            self.experiment.count(_net(played), 1, observation)

    def forget(self, cancellation: Cancellation, *, used: bool) -> None:
        played = self._closed(cancellation.asked.id, cancellation.asked.outcomes)
        if played is None or used:
            return
        self._count(played, -1)
        if self.purse is not None:
            self.purse.correct(played.notes["window"], -spend_of(played), asks=-1)

    def _packed(self, played: Played) -> State:
        """An open ask goes into every snapshot, so it leaves out the large parts that `_closed` can put back."""
        fields = _with_labels(played, self._standing.outcomes.labels)._asdict()
        del fields["outcomes"]
        for name, usual in self._usual.items():
            if np.array_equal(fields[name], usual):
                del fields[name]
        return fields

    def _closed(self, number: int, outcomes: Outcomes) -> Played | None:
        """Take an ask out of the open ones."""
        if (fields := self._open.pop(number, None)) is None:
            return None
        fields = self._usual | fields
        fields["outcomes"] = outcomes
        return _with_labels(Played(**fields), outcomes.labels)

    def _corrected(self, asked: Played, ran: Solution) -> Played:
        played = asked._replace(solution=ran)
        if asked.previous is not None:
            played = played._replace(paid=asked.price * len(np.setdiff1d(ran.indices, asked.previous)))
        self._count(asked, -1)
        self._count(played, 1)
        if self.purse is not None:
            self.purse.correct(played.notes["window"], spend_of(played) - spend_of(asked))
        return played

    def _count(self, played: Played, times: int) -> None:
        if self._has_standing_oracle(played):
            self.totals.count(played, times)
        if played.baseline is None:
            return
        self.lead.count(_net(played), times)
        if self.experiment is not None:
            self.experiment.count(_net(played), times)

    def _has_standing_oracle(self, played: Played) -> bool:
        labels, standing = played.outcomes.labels, self._standing.outcomes.labels
        if played.notes.get("other_oracle") or len(labels) != len(standing):
            return False
        return labels is standing or np.array_equal(positions_in(standing, labels), np.arange(len(labels)))


def _with_labels(played: Played, labels: Labels) -> Played:
    """Its solutions also lose a MILP's variables, which the books never read."""
    relabelled = partial(altered, labels=labels, variables=None)
    baseline = None if played.baseline is None else relabelled(played.baseline)
    return played._replace(solution=relabelled(played.solution), baseline=baseline)


def _net(played: Played) -> Played:
    """With the price of its changes less that of the baseline's."""
    return played._replace(paid=played.paid - played.notes.get("baseline_paid", 0))
