"""What `Learner` and `Thompson` share: a model, a policy, and the answers that follow from the model."""

from __future__ import annotations

import copy
import math
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from ..._evidence import (
    BelievedGap,
    Gain,
    Intervals,
    believed_gain,
    draws_for,
    lead_of,
    solution_in_step,
)
from ..._models import Additive, Change, Model, Outlier, Posterior, one_thread
from ..._policies import Budget, Outlook, Policy, Spending, outdated, still_affordable
from ..._problem import (
    Cancellation,
    Choice,
    Game,
    Guesses,
    History,
    Items,
    Observation,
    Played,
    Step,
    positions_in,
    require_alike,
    require_game,
)
from ..._state import State
from ...oracles import Solution
from ...oracles._toolkit import NO_INDICES, Floats, Ints, Weights, altered, frozen
from .._base import BaseLearner, changes_nothing
from .._baseline import as_played
from .._recommendation import Recommendation, as_confidence
from ._accounts import Accounts

MOST_OUTCOMES = 10_000_000
_RECENT_ASKS = 64  # whose pending feedback a policy allows for
_QUICK = 2.0  # seconds, within which a gap bound is worked out just to be printed
_UNKNOWN = Gain(0.0, -math.inf, math.inf, steps=0)


class BayesianLearner(BaseLearner):
    """A learner whose estimates and bounds are a model's belief. A subclass sets `model` and `_policy`."""

    model: Model
    _policy: Policy
    horizon: int | None = None
    max_loss: float | None = None
    holdout: float = 0.0
    budget: Budget | None = None

    def __init__(
        self, game: Game, *, prior: Weights | None, baseline: Items | None, seed: int | None
    ) -> None:
        require_game(game)
        self._has_prior = prior is not None
        self._require_fit(game)
        super().__init__(game, seed=seed)
        self._prior = None if prior is None else Guesses(prior, game.oracle, game.outcomes)
        self._baseline = None if baseline is None else as_played(baseline, game, "baseline")
        self.ledger.in_force, self.ledger.has_budget = self._baseline, self.budget is not None
        self._accounts = Accounts(
            self._standing,
            self._baseline,
            self._first_guesses(),
            budget=self.budget,
            holdout=self.holdout > 0,
        )
        self._observations = self._reports = 0  # an observation has a report for each of its rows
        self._report_count = 1.0  # the draws behind each report on the latest ask that was answered
        self._ends = Intervals(game.outcomes)
        self._cached: tuple[Game, float, Posterior] | None = None

    @property
    def baseline(self) -> Solution | None:
        """The solution that was in use before this learner, if one was given."""
        return self._baseline

    def predict(self, game: Game) -> Floats:
        game = require_alike(self.game, game)
        self._require_fit(game)
        return frozen(self._posterior(self._now(game)).mean.clip(*game.bounds))

    def gain(
        self, against: Items | None = None, confidence: float = 0.95, *, game: Game | None = None
    ) -> Gain:
        """How much better a step of the recommended solution is than one of another solution.

        Args:
            against: That solution, as items or a `Solution`. By default it is the standing baseline. With only
                the baselines of single asks, the gain is that of the latest step.
            confidence: That of the intervals. It allows for reading them after every step.
            game: The game of that step, in place of the standing one. A solution of the standing game gets
                stand-ins for items that it lacks.

        Returns:
            The gain in one step, which is the model's belief, and in `so_far` that of all the steps played.

        Raises:
            ValueError: If there is nothing to compare with, or it is no solution of the game.
        """
        confidence = as_confidence(confidence)
        if against is None and self._baseline is None and not self._accounts.lead.steps:
            raise ValueError(
                "gain needs a solution to compare with: give `against`, or a `baseline` to the learner or to ask"
            )
        step = self.ledger.step(self.game, game, (), ())
        self._require_fit(step.game)
        if against is not None:
            old, standing = self._against(against, step)
            so_far = None if standing is None else self._gain_over(standing, confidence)
            return replace(self._step_gain(step, old, confidence), so_far=so_far)
        if game is None and self._baseline is None:
            step = copy.copy(self.latest_step.unlimited().priced(0))
            step.time = self.ledger.clock.now
            if step.baseline is None:
                return replace(_UNKNOWN, so_far=self.gain_so_far(confidence))
        gain = self._step_gain(step, self._baseline_in(step), confidence)
        return replace(gain, so_far=self.gain_so_far(confidence))

    def gain_so_far(self, confidence: float = 0.95) -> Gain | None:
        """The gain of the steps played over their baselines, as in `gain().so_far`. It solves nothing.

        Args:
            confidence: That of the interval. It allows for reading it after every step.

        Returns:
            The gain, or None if there has been no baseline.
        """
        confidence, accounts = as_confidence(confidence), self._accounts
        lead, experiment = accounts.lead, accounts.experiment
        if self._baseline is None and not lead.steps:
            return None
        if experiment is not None and (proved := experiment.gain(confidence)) is not None:
            return proved
        if self._baseline is not None and not lead.effects.covers_baseline and not accounts.own_baselines:
            # Without an effect for each, the regression takes the items that were dropped for better than they are.
            return self._gain_over(self._baseline, confidence)
        posterior = self._posterior(self._now(self.game))
        with one_thread:
            return lead.gain(self.game.outcomes, posterior, 1 - confidence)

    def spending(self) -> Spending | None:
        """Where the budget stands in the period, or the run of steps, of the latest ask. Pending actions count.

        Returns:
            None if there is no budget. Otherwise its `amount`, what is `spent` and `left`, the `window` in words,
            and whether that is over, so that the budget has `renewed`.
        """
        return None if self._accounts.purse is None else self._accounts.purse.spending()

    def drift(self) -> list[Change]:
        """The rows, columns and outcomes whose means seem to have changed. It is a belief, not a proof.

        Returns:
            The changes, clearest first. Each has a `kind` ("row", "column", "outcome" or "all"), a `name`, the
            `time` as the number of a step, and the typical mean `before` and `after`.
        """
        with one_thread:
            return self.model.drift([self._now(self.game), self._now(self.latest_step.game)])

    def outliers(self) -> list[Outlier]:
        """The reports that are so far from what was expected that someone should check them.

        Returns:
            Those reports, wildest first. Each has its `items`, the value `y`, the value that was `expected`, and
            the `time` as the number of a step.
        """
        with one_thread:
            return self.model.outliers([self._now(self.game), self._now(self.latest_step.game)])

    @changes_nothing
    def choose(self, step: Step) -> Choice:
        self._require_fit(step.game)
        posterior, resolved = self._posterior(step), step
        if step.baseline is not None or self._baseline is not None:
            resolved = copy.copy(step)
            resolved.baseline = self._accounts.baseline.resolve(step, posterior)
        if resolved.baseline is None and (self.max_loss is not None or self.holdout):
            raise ValueError(self._lacks_baseline())
        with one_thread:
            choice = self._policy.choose(resolved, posterior, self._outlook(step, posterior), self.rng)
        notes = {**choice.notes, **self._accounts.notes(step, resolved, choice.solution, posterior)}
        if choice.solution is self.ledger.in_force and not step.price:
            return choice._replace(notes=notes)  # a repeated action spares the work of the posterior's means
        solution = altered(choice.solution, value=step.value(choice.solution, posterior.mean))
        return choice._replace(solution=solution, notes=notes, means=posterior.mean)

    def record(self, played: Played) -> None:
        self._accounts.record(played)
        self._policy.record(played)

    def learn(self, observation: Observation) -> None:
        self._cached = None
        with one_thread:
            self.model.learn(observation)
            self._count(observation)

    def forget(self, cancellation: Cancellation) -> None:
        used = cancellation.used
        if used is None:  # a promise must hold in case it was
            used = self.max_loss is not None or self.holdout > 0 or self.budget is not None
        self._accounts.forget(cancellation, used=used)

    def relearn(self, history: History) -> None:
        self._cached = None
        with one_thread:
            self.model.relearn(history.observations)
            for event in history.events:
                if isinstance(event, Observation):
                    self._count(event)
                elif isinstance(event, Played):
                    self.record(outdated(event))
                else:
                    self.forget(event)

    def admits(self, played: Played) -> bool:
        if self.max_loss is not None or self.holdout:  # plans that win races would not be a fair draw
            return False
        if (purse := self._accounts.purse) is None:
            return True
        # A plan for the end of one run of steps has kept nothing back for the rest of the next.
        return played.notes.get("window") == purse.window(played.moment) and still_affordable(played, purse)

    def restore(self, state: State) -> None:
        self._cached = None
        with one_thread:
            super().restore(state)

    def _count(self, observation: Observation) -> None:
        self._observations += 1
        self._reports += len(observation.y)
        if observation.asked is not None and len(observation.y):
            self._report_count = float(observation.count.mean())
        self._ends.learn(observation)
        self._accounts.learn(observation)

    def _now(self, game: Game) -> Step:
        return Step(game, time=self.ledger.clock.now)

    def _posterior(self, step: Step) -> Posterior:
        """The last one is kept until there is more to learn, as estimates, intervals and asks all read it."""
        if (cached := self._cached) is not None and cached[0] is step.game and cached[1] == step.time:
            return cached[2]
        with one_thread:
            posterior = self.model.posterior(Step(step.game, time=step.time))
        if not isinstance(self.model, Additive) and not _fits(posterior, step):
            raise TypeError(
                f"{type(self.model).__name__}.posterior must return a Posterior with one mean for each of the "
                f"step's {step.game.n:,} items, flat"
            )
        self._cached = step.game, step.time, posterior
        return posterior

    def _outlook(self, step: Step, posterior: Posterior) -> Outlook:
        steps = self.ledger.steps
        left = steps + 10 * self.game.n  # as long again, and long enough to learn something
        if self.horizon is not None and steps < self.horizon:
            left = self.horizon - steps - 1
        useful = min(left, posterior.memory)
        return Outlook(steps, useful, self._awaited(step), self._observations, self._report_count)

    def _awaited(self, step: Step) -> Ints:
        """The step's items in the feedback that recent asks still wait for, sorted, with repeats."""
        labels, parts = step.outcomes.labels, [NO_INDICES]
        for asked, *_ in islice(reversed(self.ledger.pending.values()), _RECENT_ASKS):
            if asked.id >= self.ledger.next_id - _RECENT_ASKS:
                items, theirs = asked.rows.indices, asked.outcomes.labels
                parts.append(items if theirs is labels else positions_in(labels, theirs.take(items)))
        items = np.concatenate(parts)
        return np.sort(items[items >= 0])

    def _recommend(self, step: Step) -> Recommendation:
        self._require_fit(step.game)
        posterior, start = self._posterior(step), time.perf_counter()
        best = step.solve(posterior.mean)
        quick = (time.perf_counter() - start) * draws_for(step.game.n) < _QUICK and step.game.n < 100_000
        solution = altered(best, value=step.value(best, posterior.mean))
        relative = not (step.oracle.exact and best.optimal)
        gap = BelievedGap(step, solution, posterior, self._reports)
        return Recommendation(solution, False, gap, relative, quick)

    def _intervals(self, confidence: float) -> tuple[Floats, Floats]:
        posterior = self._posterior(self._now(self.game))
        with one_thread:
            return self._ends.of(posterior, confidence)

    def _against(self, against: Items, step: Step) -> tuple[Solution, Solution | None]:
        """A user's solution in the step's game, and in the standing game if it is one there."""
        try:
            standing = as_played(against, self.game, "against")
        except ValueError:
            return as_played(against, step.game, "against"), None
        old = solution_in_step(standing, self.game, step.unlimited(), self._posterior(step))
        return old or as_played(against, step.game, "against"), standing

    def _baseline_in(self, step: Step) -> Solution:
        """The step's own or the standing one, or else the latest step's if it is a solution here."""
        posterior, latest = self._posterior(step), self.latest_step
        old = self._accounts.baseline.resolve(step, posterior)
        if old is None:
            old = solution_in_step(latest.baseline, latest.game, step.unlimited(), posterior)
        if old is None:
            raise ValueError("the baseline is no solution of this game: give `against`")
        return old

    def _step_gain(self, step: Step, old: Solution, confidence: float) -> Gain:
        posterior = self._posterior(step)
        best = Played.of(step.priced(0), step.solve(posterior.mean))
        with one_thread:
            return believed_gain(posterior, *lead_of(best, old, step.sign), 1 - confidence)

    def _gain_over(self, against: Solution, confidence: float) -> Gain:
        """Of the steps that had the standing game's oracle, over playing one of its solutions in all of them."""
        totals, posterior = self._accounts.totals, self._posterior(self._now(self.game))
        weights, known = totals.lead(against, self._standing.sign)
        items = np.flatnonzero(weights)
        with one_thread:
            gain = believed_gain(posterior, items, weights[items], known, 1 - confidence)
        return replace(gain, steps=totals.steps)

    def _first_guesses(self) -> Floats:
        """For each named outcome of the standing game. One with no guess gets the others' average."""
        named = self.game.outcomes.named
        own = None if self._prior is None else self._prior.over(self.game.outcomes)
        for guesses in named.prior, own, named.objective:
            if guesses is not None and not np.isnan(guesses).all():
                return np.where(np.isnan(guesses), np.nanmean(guesses), guesses)
        return named.middle

    def _lacks_baseline(self) -> str:
        option = "holdout" if self.max_loss is None else "max_loss"
        if self._baseline is None:
            return f"{option} needs a baseline: give `baseline` to the learner, or to each ask"
        return (
            f"{option} needs a baseline, and the standing one is no solution of this step's game: "
            "say what the old rule would do here, with ask(baseline=...)"
        )

    def _require_fit(self, game: Game) -> None:
        if not game.oracle.linear:
            raise ValueError(
                f"{type(self).__name__} needs a reward that is linear in the outcomes, but this oracle "
                "has its own `reward`: use GCB or PEGE"
            )
        if game.n > MOST_OUTCOMES:
            raise ValueError(
                f"{type(self).__name__} is limited to {MOST_OUTCOMES:,} outcomes, by memory, and this game has "
                f"{game.n:,}: leave out the items that cannot matter"
            )
        if not self._has_prior:
            game.require_usable_objective()

    def _changing(self) -> Iterable[str]:
        given = {"_baseline", "_prior", "_has_prior", "_cached", "budget"}
        return dict.fromkeys(["model", *(name for name in super()._changing() if name not in given)])


def _fits(posterior: object, step: Step) -> bool:
    return isinstance(posterior, Posterior) and posterior.mean.shape == (step.game.n,)
