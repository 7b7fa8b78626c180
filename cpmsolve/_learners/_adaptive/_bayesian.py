"""What `Learner` and `Thompson` share: a belief, and the answers that follow from it."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from statistics import NormalDist
from typing import Any

import numpy as np

from ..._belief import Belief, Catalogue, Change, changes_in
from ..._problem import (
    Cancellation,
    Choice,
    Game,
    History,
    Observation,
    Played,
    Step,
    as_features,
    checked_means,
    positions_in,
    require_alike,
)
from ...oracles import Solution
from ...oracles._toolkit import Floats, Ints, altered, as_number, frozen, is_mapping
from .._base import BaseLearner
from .._baseline import as_played
from .._recommendation import Recommendation, as_confidence
from ._account import Account, Gain, believed
from ._gap import BelievedGap, draws_for

MOST_OUTCOMES = 10_000_000  # at about 700 bytes each
_RECENT_ASKS = 64
_QUICK = 2.0  # seconds, within which a gap bound is worked out just to be printed


class BayesianLearner(BaseLearner):
    """A learner whose estimates and bounds are a model's belief. A subclass only chooses the actions."""

    def __init__(
        self,
        game: Game,
        *,
        prior: Any = None,
        features: Any = None,
        seed: int | None = None,
        half_life: float | timedelta | None = None,
        baseline: Any = None,
    ) -> None:
        super().__init__(game, seed=seed)
        self._require_fit(game)
        self._baseline = None if baseline is None else as_played(baseline, game, "baseline")
        self.ledger.in_force = self._baseline
        self.ledger.clock.real = isinstance(half_life, timedelta)
        catalogue = Catalogue(
            game.outcomes,
            None if prior is None else as_prior(prior, game),
            as_features(features, game.oracle.labels, "features"),
            None if self._baseline is None else self._standing.sign * _marks(self._baseline),
        )
        self._belief, self._account = Belief(catalogue, _as_half_life(half_life)), Account(game.n)

    @property
    def baseline(self) -> Solution | None:
        """The solution that was in use before this learner, if one was given."""
        return self._baseline

    def predict(self, game: Game) -> Floats:
        game = require_alike(self.game, game)
        self._require_fit(game)
        return frozen(self._informed().predict(game.outcomes, self.ledger.clock.now).mean)

    def gain(self, against: Any = None, confidence: float = 0.95, *, game: Game | None = None) -> Gain:
        """How much better a step of the recommended solution is than one of `against`, by default the baseline.

        Its `so_far` says the same of all the steps played. Both are beliefs. With a `game`, the step is one of
        that game, and `against`, which is a solution of the standing game, keeps as much as that game allows.
        """
        z, sign = _z(as_confidence(confidence)), self._standing.sign
        other = self._baseline if against is None else as_played(against, self.game, "against")
        if other is None:
            raise ValueError(
                "gain needs a solution to compare with: give `against`, or the learner a `baseline`"
            )
        best, belief, account = self.recommend(game=game).solution, self._informed(), self._account
        step, old = self._standing if game is None else Step(game), other
        if (game := step.game).oracle is not self.game.oracle:
            old = step.nearest(step.named_alike(other).indices, self.predict(game))
        change = sign * (best.x - old.x)
        known = float(change @ game.known) + sign * (best.offset - old.offset)
        now = belief.predict(step.outcomes, self.ledger.clock.now)
        then = belief.predict(self._standing.outcomes, account.time / max(account.steps, 1))
        so_far = believed(then, *account.lead(other, sign), z)
        return replace(believed(now, change * game.volume, known, z), so_far=so_far)

    def drift(self) -> list[Change]:
        """The rows, columns and outcomes whose means seem to have changed, clearest first."""
        return changes_in(self._informed(), [self._standing.outcomes, self.latest_step.outcomes])

    def choose(self, step: Step) -> Choice:
        self._require_fit(step.game)
        return self._choose(step)

    def record(self, played: Played) -> None:
        self._account.add(played, self._belief.catalogue)

    def learn(self, observation: Observation) -> None:
        self._learn(observation)
        if (asked := observation.asked) is not None:
            self._account.close(asked.id, observation.ran, observation.outcomes, self._belief.catalogue)

    def forget(self, cancellation: Cancellation) -> None:
        if not cancellation.used:
            self._account.cancel(cancellation.asked.id)

    def relearn(self, history: History) -> None:
        self._belief.learn(history.observations)
        for event in history.events:
            if isinstance(event, Played):
                self.record(event)
            elif isinstance(event, Cancellation):
                self.forget(event)
            elif event.asked is not None:
                self._account.close(event.asked.id, event.ran, event.outcomes, self._belief.catalogue)

    def _choose(self, step: Step) -> Choice:
        raise NotImplementedError

    def _learn(self, observation: Observation) -> None:
        self._belief.learn([observation])

    def _informed(self) -> Belief:
        """The belief given all the feedback so far, only to be read."""
        return self._belief

    def _recommend(self, step: Step) -> Recommendation:
        self._require_fit(step.game)
        belief = self._informed().copy()
        means, start = belief.predict(step.outcomes, step.time).mean, time.perf_counter()
        best = step.solve(means)
        quick = (time.perf_counter() - start) * draws_for(step.game.n) < _QUICK and step.game.n < 100_000
        solution = altered(best, value=step.value(best, means))
        relative = not (step.oracle.exact and best.optimal)
        return Recommendation(solution, False, BelievedGap(step, solution, belief), relative, quick)

    def _intervals(self, confidence: float) -> tuple[Floats, Floats]:
        belief, outcomes, now = self._informed(), self._standing.outcomes, self.ledger.clock.now
        if belief.unsized:
            return outcomes.low, outcomes.high
        ends = [each.predict(outcomes, now).interval(_z(confidence)) for each in {belief, belief.wary()}]
        return np.min(ends, axis=0)[0], np.max(ends, axis=0)[1]

    def _awaited(self, step: Step) -> Ints:
        """The step's outcomes in the feedback that recent asks still wait for, sorted, with repeats."""
        labels, parts = step.outcomes.labels, [np.empty(0, np.intp)]
        for asked, *_ in islice(reversed(self.ledger.pending.values()), _RECENT_ASKS):
            if asked.id >= self.ledger.next_id - _RECENT_ASKS:
                items, theirs = asked.rows.indices, asked.outcomes.labels
                parts.append(items if theirs is labels else positions_in(labels, theirs.take(items)))
        return np.sort(np.concatenate(parts))

    def _require_fit(self, game: Game) -> None:
        if not game.oracle.linear:
            raise ValueError(
                f"{type(self).__name__} needs a reward that is linear in the outcomes, but this oracle "
                "has its own `reward`: use GCB or PEGE"
            )
        if game.n > MOST_OUTCOMES:
            raise ValueError(
                f"{type(self).__name__} is limited to {MOST_OUTCOMES:,} outcomes, by memory, and this game has "
                f"{game.n:,}: list the pairs that matter as allowed"
            )

    def _changing(self) -> Iterable[str]:
        return [name for name in super()._changing() if name != "_baseline"]


def as_prior(prior: Any, game: Game) -> Floats:
    """Flat, with NaN where there is no guess, as for the names that a mapping lacks."""
    if is_mapping(prior) and all(name in game.oracle.labels for name in prior):
        prior = dict.fromkeys(game.oracle.labels, math.nan) | dict(prior)
    flat = game.oracle.as_flat(prior, "prior")
    gaps = np.isnan(flat)
    return np.where(gaps, np.nan, checked_means(game, np.where(gaps, game.outcomes.middle, flat), "prior"))


def _marks(baseline: Solution) -> Floats:
    """How much use the baseline makes of each outcome, up to 1."""
    return baseline.x / (np.abs(baseline.x).max(initial=0) or 1)


def _as_half_life(half_life: Any) -> float | None:
    if isinstance(half_life, timedelta):
        half_life = half_life / timedelta(days=1)
    if half_life is None or (isinstance(half_life, float) and half_life == math.inf):
        return half_life
    return as_number(half_life, "half_life")


def _z(confidence: float) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)
