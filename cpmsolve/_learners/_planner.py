"""Choose what to play: information-directed sampling on a small pool of solutions from the oracle."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np

from .._game import Game
from .._rows import Rows
from ..observers._default import default_observers
from ..oracles import Oracle, Solution
from ..oracles._arrays import Floats, Ints
from ._base import Choice, Stateful
from ._bayesian import solve
from ._information import Contest
from ._posterior import DENSE_LIMIT, Posterior, one_thread

_RIVALS, _PROBES = 24, 8  # solutions kept because they may be best, and because they teach cheaply
_FIRST_DRAWS = 6
_ONE_SOLVE_FROM = 50_000
_DRAW_SCALES = 0.7, 2.5  # wide draws find the long shots
_OBSERVERS_TRIED = 24
_PAYBACK = 2.0
_RHO = 1.0
_POWER = 1.0
_FV = 0.5
_SHAKE = 0.5
_LEAST_SHAKE = 0.2
_FADE = 1


class Planner(Stateful):
    """Each plan takes three solves: under the mean, under a draw, and with one item pushed in."""

    _remembered: ClassVar[tuple[str, ...]] = ("_pool", "_turn", "_seen_share", "_next_push", "_observers")

    def __init__(
        self, game: Game, posterior: Posterior, rng: np.random.Generator, awaited: Callable[[Ints], Floats]
    ) -> None:
        self._game, self._posterior, self._rng, self._awaited = game, posterior, rng, awaited
        self._pool: list[tuple[float, Solution, Rows]] = []
        self._turn = 0
        self._seen_share = 0.0
        self._next_push: int | None = None
        hints = game.feedback._informative
        self._observers = None if hints is None else [self._entry(game.oracle.solution(x)) for x in hints]

    def plan(self, oracle: Oracle, steps: int, steps_left: int) -> Choice:
        """The action with the least regret per unit of information, of those that can repay their cost."""
        game, whole = self._game, oracle is self._game.oracle
        kept = self._pool if whole else []
        entries = [*map(self._entry, self._proposals(oracle, fresh=not kept)), *kept]
        shake = _SHAKE * self._seen_share * min(1.0, _FADE * steps_left / (steps + 1)) ** 0.5
        shaken = None
        if shake > _LEAST_SHAKE:
            shaken = self._entry(solve(game, self._mean() + shake * self._posterior.draw(self._rng), oracle))
            entries.append(shaken)
        pool = list({entry[0]: entry for entry in [*entries, *self._some_observers(oracle)]}.values())
        _, solutions, views = zip(*pool, strict=True)
        size = game.feedback._audit_size
        with one_thread():
            contest = Contest(self._posterior, solutions, () if size else views, game._sign, self._awaited)
            audits, worth = contest.best_audits(size) if size else (None, contest.worth_of_views())
        regret, leader = contest.stakes.sum(), contest.leader
        price = (_RHO * regret + contest.gaps) ** _POWER / (worth + 1e-200)
        repays = _PAYBACK * steps_left * (worth - worth[leader]) > contest.gaps
        pick = int(np.where(repays, price, np.inf).argmin()) if repays.any() else leader
        pick = leader if price[leader] <= price[pick] else pick
        if shaken is not None:
            place = [entry[0] for entry in pool].index(shaken[0])
            pick = place if contest.gaps[place] > contest.gaps[pick] else pick

        if self._observers is None and worth.max() * (1 + self._posterior.count) < 1e-4 * regret:
            self._search_observers()
        if whole:
            useful = leader, *np.argsort(-contest.stakes)[:_RIVALS], *np.argsort(price)[:_PROBES]
            self._pool = [pool[place] for place in sorted(set(useful))]
            self._next_push = self._promising(contest, solutions[leader])
        solution, rows = solutions[pick], views[pick]
        if audits is not None and len(rows):
            rows = Rows.total(np.sort(audits[pick]))
        self._seen_share = min(len(rows.indices) / max(len(solution.indices), 1), 1) if game.feedback._searchable else 0
        value = game.oracle.value(solution, self._posterior.mean)
        return Choice(solution._replace(value=value), rows, pick != leader)

    def _entry(self, solution: Solution) -> tuple[float, Solution, Rows]:
        """A number that tells it from other solutions far faster than comparing them, itself, and its view."""
        return solution._dot(self._game._jitter), solution, self._game._view(solution)

    def _proposals(self, oracle: Oracle, *, fresh: bool) -> Iterator[Solution]:
        """A pool that is `fresh` needs more of them. Where solves are slow, a plan gets only one."""
        kinds = [self._mean, self._drawn, self._pushed]
        if self._game.n > _ONE_SOLVE_FROM:
            kinds = [self._mean, self._drawn] if fresh else [kinds[self._turn % 3]]
        elif fresh:
            kinds += kinds[1:] * _FIRST_DRAWS
        self._turn += 1
        return (solve(self._game, weights(), oracle) for weights in kinds)

    def _mean(self) -> Floats:
        return self._posterior.mean

    def _drawn(self) -> Floats:
        return self._mean() + self._rng.uniform(*_DRAW_SCALES) * self._posterior.draw(self._rng)

    def _pushed(self) -> Floats:
        """A bonus brings an item in, or up, under any oracle. Half the time it is one that no rival has yet."""
        item, self._next_push = self._next_push, None
        if item is None or self._rng.random() < _FV:
            item = self._pick(self._posterior.variance)
        weights = self._mean().copy()
        weights[item] += self._game._sign * 4 * self._game._scale
        return weights

    def _pick(self, odds: Floats) -> int:
        totals = odds.cumsum()
        return int(totals.searchsorted(self._rng.random() * totals[-1]))

    def _promising(self, contest: Contest, leader: Solution) -> int | None:
        """An item that the leader lacks or ranks low, drawn in proportion to the worth of seeing it."""
        outcomes, worth = contest.worth_of_each_outcome()
        amounts = leader.amounts
        worth[outcomes.searchsorted(leader.indices[amounts == amounts.max(initial=0)])] = 0
        return int(outcomes[self._pick(worth)]) if worth.any() else None

    def _some_observers(self, oracle: Oracle) -> Iterator[tuple[float, Solution, Rows]]:
        observers = self._observers or []
        if len(observers) > _OBSERVERS_TRIED:
            observers = [observers[i] for i in self._rng.choice(len(observers), _OBSERVERS_TRIED, False)]
        for entry in observers:
            with contextlib.suppress(ValueError):  # it uses something that is unavailable
                if oracle is not self._game.oracle:
                    oracle.solution(entry[1].x)
                yield entry

    def _search_observers(self) -> None:
        """Nothing in the pool shows what is in doubt, so look further, once. Without luck, play on."""
        found: list[Solution] = []
        if self._game.n <= DENSE_LIMIT:
            with contextlib.suppress(ValueError):
                found = [action.solution for action in default_observers(self._game).actions]
        self._observers = [self._entry(solution) for solution in dict.fromkeys(found)]
