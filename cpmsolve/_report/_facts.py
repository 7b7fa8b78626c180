"""All that is read of a study, read once."""

from __future__ import annotations

import time
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .._learners import BaseLearner, BayesianLearner, Gain, Recommendation, RoundLearner
from .._policies import Spending
from .._problem import Step, TotalReward, as_amounts, positions_in
from .._wording import decimals
from ..oracles import Infeasible, Solution, SolverError
from ..oracles._toolkit import Floats, Label
from ._levels import at_random, item_mean
from ._source import Latest, Source, Status
from ._stream import is_stream, job_side
from ._trend import Period, reported_periods, valued_periods
from ._words import Words, key_name

if TYPE_CHECKING:
    from pandas import DataFrame

_RECENT_PLANS = 20
_QUICK_SOLVE = 0.02  # seconds; a believed gap takes a hundred solves or so


class Facts:
    """What the findings and the page are written from.

    `game` is the latest step's, unless the study was updated since. `belief` is the learner, if it has a model.
    """

    def __init__(self, study: Source, status: Status) -> None:
        self.status, self.learner = status, study.learner
        self.history, self.pending = study.history(split=True), study.pending()
        latest, standing = status.latest, self.learner.game
        self.belief = self.learner if isinstance(self.learner, BayesianLearner) else None
        self.game, self.stream = standing, False
        if latest and latest.own_game:
            played, has_baseline = latest.action.solution, self.baseline is not None
            self.stream = is_stream(standing, latest.game, played, has_baseline=has_baseline)
            if self.stream or not latest.outdated:
                self.game = latest.game
        self._solving_time = 0.0
        self.advice, self.failure = self._advice()
        if self.failure and self.game is not standing:  # it may hold a function that is no longer at hand
            self.game = standing
            self.advice, self.failure = self._advice()
        self.step, self.means = Step(self.game), self.learner.predict(self.game)
        self.in_force = _in_force(self.learner, latest)
        self.words = self._words()

    @property
    def plan(self) -> Solution | None:
        """What is recommended, or in a stream, what was last asked for."""
        if self.advice is not None:
            return self.advice.solution
        return self.status.latest.action.solution if self.stream and self.status.latest else None

    @property
    def testing(self) -> bool:
        """Whether it is in a round of exploration, as GCB and its kin play them."""
        latest = self.status.latest
        return isinstance(self.learner, RoundLearner) and latest is not None and latest.action.exploring

    @property
    def baseline(self) -> Solution | None:
        return None if self.belief is None else self.belief.baseline

    @cached_property
    def as_standing(self) -> bool:
        """Whether the latest step had the standing game's outcomes, at the same worth."""
        game, standing = self.game, self.learner.game
        return game is standing or (
            game.oracle.labels == standing.oracle.labels
            and np.array_equal(game.volume, standing.volume)
            and np.array_equal(game.known, standing.known)
        )

    @cached_property
    def gain(self) -> Gain | None:
        """The gain of the recommended plan in the latest step, where that has a baseline."""
        if self.belief is None or self.so_far is None or self.advice is None:
            return None
        try:
            return self.belief.gain(game=self.game)
        except ValueError:  # the baseline is no solution of that step
            return None

    @cached_property
    def so_far(self) -> Gain | None:
        """The gain of all the steps that had a baseline. None if there has been none."""
        return None if self.belief is None else self.belief.gain_so_far()

    @cached_property
    def spending(self) -> Spending | None:
        return None if self.belief is None else self.belief.spending()

    @cached_property
    def job_side(self) -> int:
        return job_side(self.learner.game, self.game)

    def average(self, mean: float) -> str:
        """An average of the results, as the periods have it."""
        if self.per_item:
            return self.words.result(mean)
        return f"{mean:{decimals(abs(mean), 3)}}"

    @cached_property
    def per_item(self) -> bool:
        """Whether results are best averaged by item. A route's or a model's total means more."""
        words = self.words
        total = isinstance(self.game.feedback, TotalReward) and not words.pairs and not words.percent
        whole_route = words.route and self.step.view.audit_size is None
        return not total and not whole_route

    @cached_property
    def results(self) -> DataFrame:
        """The history, with the `name` that each record goes by."""
        records = self.history[["key", "id", "kind", "time"]].itertuples(index=False)
        names = [
            key_name(key, number) if kind == "tell" else f"{day:%Y-%m-%d}"
            for key, number, kind, day in records
        ]
        return self.history.assign(name=names)

    @cached_property
    def reported(self) -> list[Period]:
        return reported_periods(self.results, per_item=self.per_item)

    @cached_property
    def valued(self) -> list[Period]:
        """The plans that were used, by today's estimates. It stands in where audits show only a part of each."""
        if self.belief is None or self.step.view.audit_size is None:
            return []
        return valued_periods(self.results, lambda id: self._levels(id)[0], first_apart=not self.stream)

    @cached_property
    def against_random(self) -> tuple[float, float] | None:
        """The average item of the plan, or of a stream's recent plans, and of the same work handed out at random."""
        if self.belief is None or self.plan is None or self.history.empty or self.game.known.any():
            return None
        if self.stream and self.words.pairs:
            recent = np.unique(self.history["id"].dropna().to_numpy(int))[-_RECENT_PLANS:]
            levels = np.array([self._levels(int(number)) for number in recent]).reshape(-1, 2)
        else:
            both = self.means, at_random(self.game, self.means, 1)
            levels = np.array([[item_mean(self.game, means, self.plan) for means in both]])
        if not len(levels := levels[np.isfinite(levels).all(axis=1)]):
            return None
        own, chance = levels.mean(axis=0).tolist()
        shows = self.words.result(own) != self.words.result(chance)
        return (own, chance) if shows and self.step.sign * (own - chance) > 0 else None

    @cached_property
    def intervals(self) -> tuple[Floats, Floats]:
        """An interval for each of this game's outcomes, which is infinite if the standing game lacks it."""
        if self.stream:
            return np.full(self.game.n, -np.inf), np.full(self.game.n, np.inf)
        low, high = self.learner.intervals()
        own, labels = self.learner.game.oracle.labels, self.game.oracle.labels
        if own is labels or self.game is self.learner.game:
            return low, high
        places = positions_in(own, labels)
        return np.where(places < 0, -np.inf, low[places]), np.where(places < 0, np.inf, high[places])

    @cached_property
    def solves_quickly(self) -> bool:
        """The first solve may have had libraries to load, so a short one is timed again."""
        if self.advice is None or self._solving_time > 100 * _QUICK_SOLVE:
            return False
        start = time.perf_counter()
        self.learner.recommend(game=self.game)
        return time.perf_counter() - start < _QUICK_SOLVE

    @cached_property
    def _ran(self) -> dict[int, list[Label]]:
        return dict(self.history.groupby("id")["ran"].first().dropna())

    def _words(self) -> Words:
        told = self.history["key"].groupby(self.history["id"]).first()
        keys = [*told, *(action.key for action in self.pending)]
        shown = self.means if self.plan is None else self.means[self.plan.indices]
        typical = float(np.abs(shown).mean()) if len(shown) else 0
        return Words(self.game, keys, typical, stream=self.stream)

    def _levels(self, number: int) -> tuple[float, float]:
        """The average item of an earlier step's plan, and of its work handed out at random."""
        items = self._ran[number] if number in self._ran else self.status.solution_of(number)
        if not self.stream:
            return item_mean(self.game, self.means, items), np.nan
        means = self.learner.predict(game := self.status.game_of(number))
        return item_mean(game, means, items), item_mean(game, at_random(game, means, self.job_side), items)

    def _advice(self) -> tuple[Recommendation | None, str]:
        if self.stream:
            return None, ""
        start = time.perf_counter()
        try:
            advice = self.learner.recommend(game=self.game)
        except (Infeasible, SolverError, ValueError) as error:  # the rest of the report still holds
            return None, str(error)
        self._solving_time = time.perf_counter() - start
        return advice, ""


def _in_force(learner: BaseLearner, latest: Latest | None) -> dict[Label, float] | None:
    """Its items, with their amounts. Those are on record only for the solution that was asked for."""
    if (items := learner.ledger.items_in_force) is None:
        return None
    names, amounts = as_amounts(latest.action.solution if latest else [], "items")
    if names != items:
        return dict.fromkeys(items, np.nan)
    return dict(zip(names, amounts, strict=True))
